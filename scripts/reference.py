"""Write docs/reference.md from the registry, the docstrings and the library's comments: python scripts/reference.py"""

from __future__ import annotations

import re
from collections.abc import Iterator
from inspect import cleandoc, getdoc, isclass, isfunction, isroutine
from pathlib import Path
from typing import Any

import rasplang as rl
from rasplang import registry
from rasplang.errors import Source, Span
from rasplang.files import write_bytes
from rasplang.lang.functions import Function, comment_above, signature_of
from rasplang.lang.interpreter import STDLIB
from rasplang.lang.program import classic_library
from rasplang.lang.scopes import CORE
from rasplang.nets.base import Net

PAGE = Path(__file__).parents[1] / "docs" / "reference.md"
TOPICS = {
    "S-ops and selectors": "sops protocol generation",
    "Automata, grammars and samples": "automata",
    "Compiling": "compiler",
    "Nets and training": "training nets sweeps",
    "Learning automata": "learning",
    "Analysis": "analysis",
    "Pictures and files": "views storage",
}
MEMBERS = "run batch answers named tables encode beliefs trajectories untrained size text to_dict"
"""Those that are for users. The others are how the package's own parts talk to each other."""
OPENING = """\
# Reference

Every built-in, the Python API and the library. A built-in has the same name and arguments in
[the language](language.md) and in [Python](python.md), as `rl.NAME`. In the REPL, `help NAME` shows the same text.
`python scripts/reference.py` writes this page from the source, so make changes there."""


def prose(text: str | None) -> str:
    """Plain text as Markdown, in which only `code` is markup."""
    parts = re.split(r"(`[^`]*`)", text or "")
    parts[::2] = [re.sub(r"[\\*<]|(?<=\])\(|^[-+#>]|(?<!\w)_", r"\\\g<0>", x, flags=re.MULTILINE) for x in parts[::2]]
    return "".join(parts)


def entry(name: str, value: Any) -> str:
    if isclass(value):
        return "\n\n".join(filter(None, [f"### {name}", prose(cleandoc(value.__doc__ or "")), *members(value)]))
    call = f"`{signature_of(value)}`\n\n" if isroutine(value) else ""
    return f"### {name}\n\n{call}{prose(getdoc(value))}"


def members(kind: type) -> Iterator[str]:
    rows = []
    for name in MEMBERS.split():
        member = getattr(kind, name, None)
        if member is not None and (text := getdoc(member)):
            call = re.sub(r"\(self(, )?", "(", signature_of(member)) if isfunction(member) else name
            rows.append(row(call, text.split("\n\n")[0]))
    if rows:
        yield "\n".join(["| Member | Meaning |", "|---|---|", *rows])


def row(code: str, text: str) -> str:
    cells = f"`{code}`", " ".join(prose(text).split())
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def module(path: Path) -> str:
    """The names that a library file defines itself, each with the comment above it, or else its definition."""
    text = path.read_text(encoding="utf-8")
    values = classic_library() if path.stem == "classic" else rl.load(path)
    rows = []
    for match in re.finditer(r"^(?:[a-z]+ )?([A-Za-z]\w*)(?:\(| [={])", text, re.MULTILINE):
        value = values[match[1]]
        comment = comment_above(Span(Source("", text), match.start(), match.end()))
        line = text[match.start() :].partition("\n")[0]
        comment = comment or (f"`{line.partition(' = ')[2][:-1]}`" if line.endswith(";") and " = " in line else "")
        rows.append(row(value.signature if isinstance(value, Function) else match[1], comment))
    about = " ".join(re.sub(r"(?m)^# ?", "", text.split("\n\n")[0]).split())
    title = "The classic library" if path.stem == "classic" else f'load "{path.stem}"'
    return "\n".join([f"### {title}", "", prose(about), "", "| Name | Meaning |", "|---|---|", *rows])


def page() -> str:
    topic_of = {package: topic for topic, packages in TOPICS.items() for package in packages.split()}
    sections: dict[str, dict[str, Any]] = {topic: {} for topic in TOPICS}
    for name, place in registry.BUILTINS.items():
        sections[topic_of[place.split(".")[0]]][name] = registry.resolve(name)
    sections["In the language only"] = {name: value for name, value in CORE.items() if callable(value)}
    sections["In the language only"]["print"] = rl.Program()["print"]
    sections["In Python only"] = {name: registry.resolve(name) for name in registry.PYTHON_ONLY} | {"Net": Net}
    contents = [
        f"| {topic} | {', '.join(f'`{name}`' for name in values)} |" for topic, values in sections.items() if values
    ]
    parts = [OPENING, "\n".join(["| Section | Names |", "|---|---|", *contents])]
    for topic, values in sections.items():
        parts += [f"## {topic}", *(entry(name, value) for name, value in values.items())]
    files = sorted(STDLIB.glob("*.rasp"), key=lambda path: (path.stem != "classic", path.stem))
    return "\n\n".join([*parts, "## The library", *map(module, files)]) + "\n"


if __name__ == "__main__":
    write_bytes(PAGE, page().encode())
