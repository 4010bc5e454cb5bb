"""The manual's examples run, its links resolve, and its table of limits is true."""

import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import pytest

import rasplang as rl
from rasplang import limits
from rasplang.cli import main
from rasplang.errors import Source
from rasplang.repl.console import Console

pytestmark = pytest.mark.usefixtures("in_a_temporary_folder")

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"((printf|echo) .*\| )?rasp\b")


def text_of(page):
    return page.read_text(encoding="utf-8")


def blocks(page, language):
    """Each block's first line in the page, and its code."""
    text = text_of(page)
    return [(text.count("\n", 0, x.start(2)) + 1, dedent(x[2])) for x in FENCE.finditer(text) if x[1] == language]


def pages_with(language):
    return [pytest.param(page, id=page.name) for page in PAGES if blocks(page, language)]


def anchors(page):
    headings = re.findall(r"^#+ (.*)$", FENCE.sub("", text_of(page)), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", pages_with("rasp"))
def test_rasp_blocks_run_without_errors_or_warnings(page):
    program = rl.Program()
    for line, code in blocks(page, "rasp"):
        assert program.interpreter.run(Source(str(page), code, line))
    assert list(map(str, program.warnings)) == []


@pytest.mark.parametrize("page", pages_with("python"))
def test_python_blocks_run(page):
    names = {"__name__": "__main__"}
    for line, code in blocks(page, "python"):
        exec(compile("\n" * (line - 1) + code, str(page), "exec"), names)
    assert names.get("rl") is rl, "a page's examples import rasplang as rl"


def commands(page):
    """The lines of the shell blocks that call only `rasp`. Others install things, or start a cluster."""
    lines = [code.replace("\\\n", " ").splitlines() for _, code in blocks(page, "sh")]
    lines = [[line for line in block if line.strip() and not line.startswith("#")] for block in lines]
    return [line for block in lines if all(map(COMMAND.match, block)) for line in block]


@pytest.mark.parametrize("page", list(filter(commands, PAGES)), ids=lambda page: page.name)
def test_commands_run(page):
    """In a copy of the checkout's programs. A command whose comment says that it fails must give status 1."""
    for folder in ("stdlib", "examples"):
        shutil.copytree(ROOT / folder, folder)
    for line in commands(page):
        words = shlex.split(line, comments=True)
        if words[1:] and words[0] == "rasp" and set(words).isdisjoint("|<>"):
            status = main(words[1:])
        else:
            shell = ["sh", "-c", f'rasp() {{ "$0" -m rasplang "$@"; }}; {line}', sys.executable]
            status = subprocess.run(shell, stdin=subprocess.DEVNULL).returncode
        assert status == ("# fails" in line), line


def test_the_repl_shows_what_its_page_does(capsys):
    lines = blocks(ROOT / "docs" / "repl.md", "text")[0][1].splitlines()
    Console().feed(line[3:] for line in lines if line.startswith(">> "))
    assert capsys.readouterr().out.split() == " ".join(line for line in lines if not line.startswith(">> ")).split()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_resolve(page):
    prose = re.sub(r"`[^`\n]*`", "", FENCE.sub("", text_of(page)))
    broken = []
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and target.suffix == ".md" and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []


def test_every_limit_is_listed_with_its_value_or_a_link():
    listed = dict(re.findall(r"^\| `([A-Z_]+)` \| (.*?) \|", text_of(ROOT / "docs" / "limits.md"), re.MULTILINE))
    actual = {name: f"{value:,}" for name, value in vars(limits).items() if name.isupper()}
    assert listed.keys() == actual.keys()
    for name, cell in listed.items():
        link = re.fullmatch(r"\[.*\]\(([^#]+).*\)", cell)
        assert actual[name] in (text_of(ROOT / "docs" / link[1]) if link else [cell]), name


def test_the_printed_model_is_what_the_page_shows():
    page, names = ROOT / "docs" / "compiler.md", {}
    exec(blocks(page, "python")[0][1], names)
    assert f"{names['model']}\n" in [text for _, text in blocks(page, "text")]


@pytest.mark.parametrize("name", ["language", "compiler"])
def test_the_tours_hold(name):
    program = rl.load(ROOT / "examples" / f"{name}.rasp")
    assert program.interpreter.assertions >= 2 and not program.warnings


def test_the_ground_truth_example_runs(capsys):
    runpy.run_path(str(ROOT / "examples" / "ground_truth.py"))
    assert "L0.H0 -> L1.H0 (key)" in capsys.readouterr().out
