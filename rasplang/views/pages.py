"""One HTML page that holds all it shows, and fetches nothing."""

from __future__ import annotations

import base64
import json
from collections.abc import Callable, Sequence
from html import escape
from importlib.resources import files
from typing import Any

from rasplang.analysis.state_graph import StateGraph
from rasplang.analysis.tables import Result, Table
from rasplang.errors import printable
from rasplang.views.scenes import scene_of

Renderer = Callable[[str], bytes]

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'"
_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #222; background: #fff; max-width: 1320px; margin: 1em auto; }
body { padding: 0 1em; } img { display: block; max-width: 100%; margin: 1em 0; }
table { border-collapse: collapse; margin-top: 1.5em; font-variant-numeric: tabular-nums; }
caption { text-align: left; font-weight: 600; white-space: nowrap; } p { margin: 0.3em 0; color: #555; }
th, td { padding: 2px 18px 2px 0; text-align: left; white-space: pre; } th { border-bottom: 1px solid #999; }
figure { display: inline-block; vertical-align: top; margin: 1em 0 0; width: min(420px, 100%); text-align: center; }
canvas { width: 100%; cursor: grab; touch-action: none; } figure p { font-size: 13px; }
"""


def page(values: Sequence[Any], picture: Callable[[Any], Renderer]) -> str:
    """A string is a heading, and the first one is the title too. `picture` draws whatever is not a result."""
    title = next((value for value in values if isinstance(value, str)), "rasplang")
    parts = [_part(value, picture) for value in values]
    if any(isinstance(value, StateGraph) for value in values):
        parts.append(f"<script>\n{files('rasplang.views').joinpath('report.js').read_text('utf-8')}</script>")
    head = f'<meta charset="utf-8"><meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
    head += f'<meta name="viewport" content="width=device-width"><title>{_text(title)}</title><style>{_STYLE}</style>'
    return "\n".join(
        ['<!doctype html>\n<html lang="en">', f"<head>{head}</head>", "<body>", *parts, "</body></html>\n"]
    )


def fragment(result: Result) -> str:
    """Its tables and plots. Heat maps say all that attention tables would."""
    from rasplang.views.panels import plots_of, rendering

    plots = plots_of(result)
    tables = [] if hasattr(result, "cumulative") else result.tables()
    return "\n".join([*map(_table, tables), *([_image(rendering(plots), result)] if plots else [])])


def _part(value: Any, picture: Callable[[Any], Renderer]) -> str:
    if isinstance(value, str):
        return f"<h2>{_text(value)}</h2>"
    if isinstance(value, StateGraph):
        return _scene(scene_of(value))
    return fragment(value) if isinstance(value, Result) else _image(picture(value), value)


def _scene(scene: dict[str, Any]) -> str:
    legend = " ".join(f'<span style="color:{colour}">●</span> {_text(label)}' for label, colour in scene["legend"])
    data = escape(json.dumps(scene, separators=(",", ":")))
    canvas = f'<canvas tabindex="0" role="img" aria-label="{_text(scene["title"])}" data-scene="{data}"></canvas>'
    return f"<figure><b>{_text(scene['title'])}</b>{canvas}<p>{legend}</p><p>{scene['note']}; drag to turn</p></figure>"


def _table(table: Table) -> str:
    rows = [
        "<tr>" + "".join(f"<{tag}>{_text(text)}</{tag}>" for text in row) + "</tr>"
        for tag, row in zip(["th"] + ["td"] * len(table.rows), table.cells())
    ]
    return f"<table><caption>{_text(table.title)}</caption>{''.join(rows)}</table><p>{_text(table.note)}</p>"


def _image(render: Renderer, value: Any) -> str:
    """As an image, an SVG keeps its ids and styles to itself."""
    data, label = base64.b64encode(render("svg")).decode(), getattr(value, "noun", "a picture")
    return f'<img alt="{_text(label)}" src="data:image/svg+xml;base64,{data}">'


def _text(text: str) -> str:
    return escape(printable(text))
