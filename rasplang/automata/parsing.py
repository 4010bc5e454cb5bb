"""`parse`: a derivation of a string, by Earley's algorithm."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from rasplang.atoms import as_tokens, show
from rasplang.automata.cfg import Grammar, as_grammar
from rasplang.automata.notation import spelled_symbol
from rasplang.automata.stacks import Budget
from rasplang.errors import RaspError, printable
from rasplang.protocol import Shown

_Item = tuple[int, int, int]  # a rule, how many of its parts are done, and where it began
_Column = dict[_Item, Any]  # each item with the place and the finished item, or None for a symbol, that led to it


@dataclass(frozen=True, repr=False)
class Derivation(Shown):
    """A tree as lists, parents first, so that depth is no trouble. A leaf is a symbol, or "" for the empty string."""

    noun = "a derivation"
    picture = "machines.derivation"

    labels: list[Any]
    parents: list[int]
    """The root's is -1."""

    def to_dict(self) -> dict[str, Any]:
        return {"labels": self.labels, "parents": self.parents}

    def __str__(self) -> str:
        """As S[a S[ε] b]."""
        words: list[str] = []
        opened, inner = [-1], set(self.parents)
        for node, (label, parent) in enumerate(zip(self.labels, self.parents)):
            while opened[-1] != parent:
                words.append("]")
                opened.pop()
            words.append(" " * (parent != node - 1))
            if node in inner:
                words.append(f"{label}[")
                opened.append(node)
            else:
                words.append(spelled_symbol(label, ("[", "]")) or "ε")
        return printable("".join(words) + "]" * (len(opened) - 1))


def parse(grammar: Any, input: Any) -> Derivation:
    """A derivation of the input by a grammar, to print or draw. If there is none, the error says where that shows."""
    grammar, tokens = as_grammar(grammar, "parse's first argument"), as_tokens(input)
    columns = _columns(grammar, grammar.columns(list(tokens)))
    done = (x for x in columns[-1] if not x[2] and grammar.rules[x[0]][0] == 0 and x[1] == len(grammar.rules[x[0]][1]))
    if (root := next(done, None)) is None or len(columns) <= len(tokens):
        at, parts = len(columns) - 1, {grammar.rules[rule][1][dot : dot + 1] for rule, dot, _ in columns[-1]}
        expected = [grammar.alphabet[part[0]] for part in sorted(parts) if part and part[0] >= 0]
        problem = f"{show(tokens[at])} cannot come at position {at}" if at < len(tokens) else "it ends too early"
        hint = f"there it takes {show(expected)}" if expected else None
        raise RaspError(f"the grammar does not derive this input: {problem}", hint=hint)
    labels: list[Any] = []
    parents, waiting = [], [(-1, len(tokens), root, None)]
    while waiting:
        parent, end, item, label = waiting.pop()
        parents.append(parent)
        labels.append(label if item is None else grammar.names[grammar.rules[item[0]][0]])
        if item is not None:
            rule, parts_done, origin = item
            children: list[Any] = [] if parts_done else [(len(labels) - 1, end, None, "")]
            for dot in range(parts_done, 0, -1):
                start, child = columns[end][rule, dot, origin]
                children.append((len(labels) - 1, end, child, None if child else tokens[start]))
                end = start
            waiting += children
    return Derivation(labels, parents)


def _columns(grammar: Grammar, symbols: list[int]) -> list[_Column]:
    """One for each prefix, as far as the grammar goes along. An item keeps the first way that led to it."""
    rules, budget = grammar.rules, Budget(sum(len(option) + 1 for _, option in grammar.rules))
    options: list[list[int]] = [[] for _ in grammar.names]
    for rule, (name, _) in enumerate(rules):
        options[name].append(rule)
    columns: list[_Column] = [{(rule, 0, 0): None for rule in options[0]}]
    awaiting: list[dict[int, list[_Item]]] = []
    for at, column in enumerate(columns):
        awaiting.append({})
        items, empty, steps = list(column), dict[int, _Item](), 0
        for item in items:
            (rule, dot, origin), new = item, list[tuple[_Item, Any]]()
            name, option = rules[rule]
            if dot == len(option):
                new = [((x[0], x[1] + 1, x[2]), (origin, item)) for x in awaiting[origin].get(~name, ())]
                if origin == at:
                    empty.setdefault(~name, item)
            else:
                if (part := option[dot]) < 0 and part not in awaiting[at]:
                    new = [((other, 0, at), None) for other in options[~part]]
                awaiting[at].setdefault(part, []).append(item)
                new += [((rule, dot + 1, origin), (at, empty[part]))] if part in empty else []
            steps += len(new)
            for reached, way in new:
                if reached not in column:
                    column[reached] = way
                    items.append(reached)
        budget.spend(3 * steps)  # these steps are all kept in memory
        if at < len(symbols) and symbols[at] in awaiting[at]:
            columns.append({(rule, dot + 1, origin): (at, None) for rule, dot, origin in awaiting[at][symbols[at]]})
    return columns
