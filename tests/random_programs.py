"""Seeded random programs that use all of the language. The last s-op is called `r`."""

import random

VOCABULARIES = (list("abc"), list("ab"), [0, 1, 2, 3], [-2, 0, 1, 5], ["the", "cat", "a", "sat", "on"], [0.5, 1.0, 2.5])
COMPARISONS = ("==", "==", "!=", "<", "<=", ">", ">=")


class Writer:
    """With `wild`, it also writes what often has no value, or leaves 64 bits."""

    def __init__(self, seed, wild=False):
        self.random = random.Random(seed)
        self.vocab = self.random.choice(VOCABULARIES)
        self.wild = wild
        self.names = {"int": ["indices", "indices", "length"], "float": [], "bool": [], "text": ["tokens"], "sel": []}
        if not isinstance(self.vocab[0], str):
            self.names["int" if isinstance(self.vocab[0], int) else "float"] += [
                f"tokens_{type(self.vocab[0]).__name__}"
            ] * 2

    def program(self):
        lines = []
        for number in range(self.random.randint(0, 4)):
            kind = self.random.choice(list(self.names))
            lines.append(f"v{number} = {self.make(kind, self.random.randint(1, 2))};")
            self.names[kind] += [f"v{number}"] * 3
        kind = self.random.choice(["int", "int", "float", "bool", "text"])
        return "\n".join([*lines, f"r = {self.make(kind, self.random.randint(1, 3))};"])

    def make(self, kind, depth):
        if kind == "number":
            kind = self.random.choice(["int", "int", "float"] + ["bool"] * self.wild)
        if depth <= 0 and self.names[kind]:
            return self.random.choice(self.names[kind])
        forms = (BASE if depth <= 0 else FORMS)[kind] + (WILD.get(kind, []) if self.wild and depth > 0 else [])
        return "(" + self.random.choice(forms).format_map(Holes(self, depth - 1)) + ")"

    def inputs(self, count, max_len):
        lengths = [self.random.choice([1, 2, 3, max_len, self.random.randint(1, max_len)]) for _ in range(count)]
        pools = [self.random.sample(self.vocab, self.random.randint(1, len(self.vocab))) for _ in lengths]
        return [self.random.choices(pool, k=min(length, max_len)) for pool, length in zip(pools, lengths)]


class Holes:
    def __init__(self, writer, depth):
        self.writer, self.depth = writer, depth

    def __getitem__(self, hole):
        pick = self.writer.random.choice
        constants = {
            "k": (-2, -1, 0, 1, 1, 2, 3),
            "m": (2, 3, 4),
            "x": (0.5, -0.5, 0.25, 1.5, 2.0, 0.1),
            "op": COMPARISONS,
            "word": [f'"{token}"' for token in self.writer.vocab],
            "narrow": ("first", "last"),
        }
        if hole in constants:
            return pick(constants[hole])
        return self.writer.make(hole, self.depth - pick((0, 0, 1)))


BASE = {
    "float": ["aggregate({sel}, indicator({bool}))", "{int} / 2"],
    "bool": ["tokens == {word}", "{int} {op} {k}"],
    "sel": ["select(indices, indices + {k}, {op})", "select(tokens, tokens, {op})", "select(tokens, {word}, {op})"],
}
FORMS = {
    "int": [
        *("{int} + {int}", "{int} - {int}", "{int} * {k}", "{int} * {int}", "{int} % {m}", "{int} // {m}", "-{int}"),
        *("indicator({bool})", "round({float})", "{int} if {bool} else {int}", "max({int}, {int})", "{bool} + {k}"),
        *("selector_width({sel})", "selector_width({sel})", "total({sel}, {int})", "count({text}, {word})"),
        *("aggregate({narrow}({sel}), {int}, {k})", "aggregate(best({sel}, {int}), {int})", "shift({int}, {k}, {k})"),
        *("load_from_location({int}, {int})", "[3, -1, 4][{int} % 3]", "{int}[{k}]", "sort({int}, {text})"),
    ],
    "float": [
        *("aggregate({sel}, {int}, {x})", "aggregate({sel}, indicator({bool}))", "aggregate({sel}, {float}, {k})"),
        *("average({number})", "{float} + {number}", "{float} - {number}", "{float} * {x}", "{float} * {number}"),
        *("{number} / length", "{number} / (indices + 1)", "{float} if {bool} else {number}", "total({sel}, {float})"),
        *("aggregate({narrow}({sel}), {float}, {x})", "min({float}, {x})", "{int} / {m}"),
    ],
    "bool": [
        *("{int} {op} {int}", "{int} {op} {k}", "{float} {op} {x}", "{number} {op} {number}", "{text} {op} {text}"),
        *("{text} == {word}", "{bool} and {bool}", "{bool} or {bool}", "not {bool}", "has_focus({sel})"),
        *("{int} in [0, 2, 3]", "{word} in {text}", "aggregate({narrow}({sel}), {bool}, True)", "{bool} == {bool}"),
        "mark_first_instance({text}, {word})",
    ],
    "text": [
        *("{text} if {bool} else {text}", '{text} + "!"', "{text} + {text}", '"xyz"[{int} % 3]', "sort({text}, {int})"),
        *('aggregate({narrow}({sel}), {text}, "_")', 'aggregate(select(indices, {int}, ==), {text}, "")'),
        *('shift({text}, {k}, "#")', 'aggregate(best({sel}, {text}), {text}, "_")', 'aggregate({sel}, {text}, "-")'),
    ],
    "sel": [
        *BASE["sel"] * 2,
        *("select({int}, {int}, {op})", "select({int}, {int}, {op})", "select({text}, {text}, {op})", "full_s"),
        *("select({bool}, True, ==)", "select({k}, {int}, {op})", "select({number}, {number}, {op})", "not {sel}"),
        *("{sel} and {sel}", "{sel} and {sel}", "{sel} and {sel}", "{sel} or {sel}", "{sel} or {sel}"),
        *("{narrow}({sel})", "best({sel}, {number})", "select_from_last({text}, {word})"),
    ],
}
WILD = {
    "int": ["{int} * 2 ^ 61", "{int} ^ {m}", "{number} // {number}", "{number} % {number}", "total({sel}, {bool})"],
    "float": ["{number} / {number}", "{number} ^ {x}", "{float} * 10.0 ^ 300", "{bool} if {bool} else {number}"],
    "bool": ["{text} {op} {int}", "{number} and {text}", "aggregate({sel}, {bool})"],
    "text": ["aggregate({sel}, {text})", "{text} * ({int} % 3)", '"abc"[{int}]', "{text} if {bool} else {int}"],
    "sel": ["select({text}, {int}, {op})", "best({sel}, {text})"],
}
