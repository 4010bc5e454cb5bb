"""Odd files and calls that must get a message, and neither a traceback nor a crash."""

from pathlib import Path

import pytest

import rasplang as rl


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ('read("deep.json");', "nested too deeply"),
        ('x = [1]; for i in range(100000) { x = [x]; } write(x, "out.json");', "JSON cannot hold"),
        ('read("nameless.dot");', 'a node is named ""'),
        ("dfa d { start (10 ^ 5000); }", "10,000 bits"),
        ("x = tokens == ``a'';", "double quotes"),
        ('ngram(regex("a*"), count=0);', "count must be"),
        ("train(tokens, supervise=sort(tokens, tokens), layers=1);", "takes layers="),
    ],
)
def test_each_is_refused(text, says, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("deep.json").write_text("[" * 200_000)
    Path("nameless.dot").write_text('digraph { "" -> a; }')
    with pytest.raises(rl.RaspError, match=says):
        rl.loads(text)
