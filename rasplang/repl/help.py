"""The console's `help`."""

from __future__ import annotations

import re
from textwrap import fill

from rasplang import registry
from rasplang.files import read_text
from rasplang.lang.functions import Function, comment_above, signature_of
from rasplang.lang.interpreter import STDLIB, library
from rasplang.lang.scopes import Scope
from rasplang.repl import display

_OVERVIEW = """\
Statements end with `;`. An s-op maps an input to one value a position; a selector picks keys for each query.

  flip = select(indices, length - 1 - indices, ==);     define a selector
  reverse = aggregate(flip, tokens);                    define an s-op
  reverse("hello");                                     run it; an input is a string or a list
  def twice(x) { return x + x; }                        define a function
  for k in range(3) { print(k); }                       loop over a list
  dfa ones { start s; accept s; s -> s on "1"; }        define an automaton; also nfa, wfsa and counter
  assert reverse("ab") == ["b", "a"];                   check a result
  load "sorting";                                       run a file or a library module
  m = compile(reverse, vocab="abc", max_len=8);         exact transformer weights
  compare(m, train(reverse, vocab="abc", max_len=8));   beside a trained net

Commands take no `;`:  set example "abc"   show example   examples on|off   full seq display on|off   exit
Tab completes. Enter on an empty line ends a statement. Ctrl-C cancels, and Ctrl-D leaves.
`help NAME` explains any of these:
"""
_WORDS = {
    "load": 'load "name"; runs name.rasp from the working directory, from beside the loading file or from the library.',
    "def": "def f(a, b) { statements return result; } defines a function. `return` comes once, last.",
    "for": "for a, b in list { statements } runs over a list, a string or a dict's keys.",
    "if": "`a if condition else b` picks at each position. On an s-op condition, both branches are computed.",
    "assert": 'assert condition, "message"; is an error if the condition is false. `rasp test` runs such files.',
    "set": 'set example "abc" changes the sample input; `set s-op example` and `set selector example` change one kind.',
    "dfa": 'dfa name { start s; accept s, t; s -> t on "a", "b"; } defines a DFA. A missing transition rejects.',
    "nfa": 'nfa name { start s; accept t; s -> s on "a"; s -> t on "a"; t -> s; } is an NFA; its last move is empty.',
    "counter": 'counter name { start s; accept s when n == 0; s -> s on "a" do n + 1; } defines a counter machine.',
    "wfsa": 'wfsa name { start s; accept t: 2; s -> t on "a": 0.5; } defines a WFSA. A weight left out is 1.',
}


def topic_of(line: str) -> str | None:
    """The name in `help`, `help name` or `help(name)`; empty for the first."""
    match = re.fullmatch(r'\s*help\b\s*\(?\s*"?(\w*)"?\s*\)?\s*;?\s*', line)
    return match and match[1]


def help_text(topic: str, scope: Scope) -> str:
    if not topic:
        groups = {
            "built in": sorted([*registry.BUILTINS, "range", "zip", "len", "round", "print"]),
            "library": sorted(library().public()),
            "modules": _modules(),
        }
        lines = [fill(" ".join(x), 110, initial_indent=f"  {k}: ", subsequent_indent="    ") for k, x in groups.items()]
        return "\n".join([_OVERVIEW, *lines])
    if topic in _WORDS:
        return _WORDS[topic]
    if topic in _modules() and topic not in scope.visible():
        text = read_text(STDLIB / f"{topic}.rasp")
        names = re.findall(r"^(?:def |dfa |nfa |wfsa )?([A-Za-z]\w*(?:\(.*?\))?) [={]", text, re.MULTILINE)
        return (
            f'load "{topic}";\n' + re.sub(r"(?m)^# ?", "", text.split("\n\n")[0]) + "\n" + fill("  ".join(names), 110)
        )
    value = scope.lookup(topic)
    if isinstance(value, Function):
        return f"{value.signature}\n{comment_above(value.definition.span)}".rstrip()
    if hasattr(value, "__code__"):
        from inspect import getdoc

        return f"{signature_of(value)}\n{getdoc(value)}"
    return getattr(value, "__dict__", {}).get("__doc__") or display.named(topic, value, None)


def _modules() -> list[str]:
    return sorted(path.stem for path in STDLIB.glob("*.rasp") if path.stem != "classic")
