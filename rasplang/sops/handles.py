"""What users hold: a graph node with the name and place that it was given."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, NoReturn, Self

from rasplang import limits
from rasplang.atoms import Tokens, as_atom, as_inputs, as_tokens, describe, plain, show_input
from rasplang.errors import RaspError, Runaway, Source, Span
from rasplang.graph import nodes, scalar
from rasplang.graph.nodes import Aggregate, Both, Complement, Const, Either, Map, Node, Select, in_order
from rasplang.graph.scalar import Op
from rasplang.graph.text import expression
from rasplang.protocol import Model
from rasplang.sops.origins import Origins

if TYPE_CHECKING:
    from rasplang.engine.run import Evaluator


class Handle:
    """`parts` are the handles that this one was made from; they lead to every name and place beneath it."""

    noun: str
    name: str | None = None
    __array_ufunc__ = None  # so that `numpy_number * sop` comes here

    def __init__(self, node: Node, parts: Iterable[object] = (), span: Span | None = None) -> None:
        self.node = node
        self.parts = tuple([part for part in parts if isinstance(part, Handle)])
        self.span = span or python_caller()
        self._evaluator: Evaluator | None = None

    def named(self, name: str, span: Span | None = None) -> Self:
        """The same computation under a name, which errors, pictures and compiled models use."""
        if not isinstance(name, str) or not name:
            raise RaspError(f"a name must be a string, but got {describe(name)}")
        handle = type(self)(self.node, [self], span)
        handle.name = name
        return handle

    def __call__(self, tokens: Any) -> Any:
        return self.run(tokens)

    def run(self, tokens: Any) -> Any:
        """The value on a string or a list of tokens. Given an s-op, the composition: this, run on its output."""
        if isinstance(tokens, SOp):
            return self._after(tokens)
        return self._lists([as_tokens(tokens)])[0]

    def batch(self, inputs: Any) -> Any:
        """The values on a list of inputs of any lengths."""
        return self._lists(as_inputs(inputs))

    def rebuilt(self, rule: Callable[[Handle, Handle], Handle]) -> Any:
        """Rewrite bottom-up, with names and places. `rule` gets each handle and its copy over rewritten parts."""
        new: dict[Handle, Handle] = {}
        for handle in in_order([self], lambda handle: handle.parts):
            copy = handle
            if any(new[part] is not part for part in handle.parts):
                changes = [(part.node, new[part].node) for part in reversed(handle.parts)]
                copy = type(handle)(_replaced(handle.node, changes), map(new.get, handle.parts), handle.span)
                copy.name = handle.name
            new[handle] = rule(handle, copy)
        return new[self]

    def _after(self, inner: SOp) -> Self:
        def read_inner(old: Handle, copy: Handle) -> Handle:
            reads_input = not old.parts and nodes.INPUT in old.node.children
            return SOp(old.node.with_children([inner.node]), [inner], inner.span) if reads_input else copy

        composed = self.rebuilt(read_inner)
        return type(self)(composed.node, [composed])

    def __repr__(self) -> str:
        origins = Origins(self)
        label = f" {self.name} =" if self.name else ""
        return f"<{type(self).__name__}{label} {expression(self.node, origins.names)}>"

    def __bool__(self) -> NoReturn:
        raise RaspError(
            f"{describe(self)} is neither true nor false until it has an input",
            hint="in Python write &, |, ~ and rl.where(condition, a, b) for and, or, not and if",
        )

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        """Flat, with parts before what is made of them, so that a deep program needs no deep recursion."""
        handles = in_order([self], lambda handle: handle.parts)
        number = {id(handle): at for at, handle in enumerate(handles)}
        rows = [(type(x), x.node, [number[id(part)] for part in x.parts], x.span, x.name) for x in handles]
        return _unpickled, (in_order([handle.node for handle in handles]), rows)

    def _lists(self, inputs: Sequence[Tokens]) -> list[Any]:
        return self._evaluate(lambda evaluator: evaluator.lists(inputs), inputs)

    def _evaluate(self, job: Callable[[Evaluator], Any], inputs: Any) -> Any:
        from rasplang.engine.run import Evaluator, NoValue

        if self._evaluator is None:
            self._evaluator = Evaluator(self.node)
        try:
            return job(self._evaluator)
        except NoValue as failure:
            error = Origins(self).locate(failure.error, failure.node or self.node)
            which = f"input {failure.row}, " if len(inputs) > 1 else "the input "
            error.notes.append(f"at position {failure.position} of {which}{show_input(plain(inputs[failure.row]))}")
            raise error from None
        except Runaway as error:
            error.span = error.span or self.span
            raise
        except MemoryError:
            raise RaspError("there is not enough memory for this input", span=self.span) from None


def _unpickled(graph: list[Node], rows: list[Any]) -> Handle:
    handles: list[Handle] = []
    for kind, node, parts, span, name in rows:
        handles.append(kind(node, [handles[at] for at in parts]))
        handles[-1].span, handles[-1].name = span, name
    return handles[-1]


def _operator(op: Op, reflected: bool = False) -> Callable[..., Any]:
    if reflected:
        return lambda self, other: elementwise(op, other, self)
    return lambda *operands: elementwise(op, *operands)


class SOp(Handle, Model):
    """A sequence operator: from an input to one atom a position."""

    noun = "an s-op"

    def batch(self, inputs: Any) -> Any:
        """Lists for a list of inputs of any lengths; an array of the same shape for a two-dimensional array."""
        if getattr(inputs, "ndim", 0) != 2:
            return super().batch(inputs)
        array = inputs.numpy(force=True) if hasattr(inputs, "numpy") else inputs.__array__()
        if array.dtype.kind not in "biufU":
            array = array.astype(object)
            array[:] = as_inputs(array)
        return self._evaluate(lambda evaluator: evaluator.array(array), array)

    def answers(self, inputs: Sequence[Tokens]) -> list[Any]:
        return self._evaluate(lambda evaluator: evaluator.lists(inputs, lenient=True), inputs)

    def __getitem__(self, index: Any) -> SOp:
        """The element at one position, everywhere; 0 if there is no such position."""
        index = plain(index)
        if not isinstance(index, int):
            hint = "round(x) gives an int" if isinstance(index, float) else "use load_from_location(seq, location)"
            raise RaspError(f"an s-op is indexed by a constant int, but got {describe(index)}", hint=hint)
        place = Const(int(index)) if index >= 0 else nodes.apply(scalar.ADD, nodes.LENGTH, index)
        there = Selector(Select(nodes.INDICES, place, scalar.EQUAL))
        return SOp(Aggregate(there.node, self.node, 0), [there, self])

    def __round__(self, digits: Any = None) -> SOp:
        if digits is not None:
            raise RaspError("round takes one argument, and gives ints", hint="write round(x * 10) / 10 for one digit")
        return elementwise(scalar.ROUND, self)

    def __abs__(self) -> SOp:
        return elementwise(scalar.CHOOSE, self, self >= -self, -self)

    def __xor__(self, other: object) -> NoReturn:
        raise RaspError("in Python, `^` does not apply to s-ops", hint="write ** for a power, and != for exclusive or")

    __rxor__ = __xor__

    def __iter__(self) -> NoReturn:
        raise RaspError("an s-op has no elements until it has an input", hint='run it first: sop("hello")')

    __hash__ = Handle.__hash__
    __add__, __radd__ = _operator(scalar.ADD), _operator(scalar.ADD, True)
    __sub__, __rsub__ = _operator(scalar.SUBTRACT), _operator(scalar.SUBTRACT, True)
    __mul__, __rmul__ = _operator(scalar.MULTIPLY), _operator(scalar.MULTIPLY, True)
    __truediv__, __rtruediv__ = _operator(scalar.DIVIDE), _operator(scalar.DIVIDE, True)
    __floordiv__, __rfloordiv__ = _operator(scalar.FLOOR_DIVIDE), _operator(scalar.FLOOR_DIVIDE, True)
    __mod__, __rmod__ = _operator(scalar.MODULO), _operator(scalar.MODULO, True)
    __pow__, __rpow__ = _operator(scalar.POWER), _operator(scalar.POWER, True)
    __and__, __rand__ = _operator(scalar.AND), _operator(scalar.AND, True)
    __or__, __ror__ = _operator(scalar.OR), _operator(scalar.OR, True)
    __eq__, __ne__ = _operator(scalar.EQUAL), _operator(scalar.NOT_EQUAL)
    __lt__, __le__ = _operator(scalar.LESS), _operator(scalar.LESS_EQUAL)
    __gt__, __ge__ = _operator(scalar.GREATER), _operator(scalar.GREATER_EQUAL)
    __neg__, __pos__ = _operator(scalar.NEGATE), _operator(scalar.POSITIVE)
    __invert__ = _operator(scalar.NOT)


class Selector(Handle):
    """From an input to a table of bools: a row for each query, a column for each key."""

    noun = "a selector"

    def __and__(self, other: object) -> Selector:
        return Selector(Both(self.node, as_selector(other, "what is combined with a selector").node), [self, other])

    def __or__(self, other: object) -> Selector:
        return Selector(Either(self.node, as_selector(other, "what is combined with a selector").node), [self, other])

    def __invert__(self) -> Selector:
        return Selector(Complement(self.node), [self])

    def tables(self, inputs: Sequence[Tokens]) -> list[Any]:
        """For each input an array [query, key], or None where the selector has no value."""
        return self._evaluate(lambda evaluator: evaluator.lists(inputs, lenient=True), inputs)

    def _lists(self, inputs: Sequence[Tokens]) -> list[Any]:
        if max(map(len, inputs), default=0) > limits.SELECTOR_TABLE_TOKENS:
            raise RaspError(
                f"a selector's table is given for at most {limits.SELECTOR_TABLE_TOKENS:,} tokens",
                hint="selector_width and aggregate work on inputs of any length",
            )
        return [plain(table) for table in super()._lists(inputs)]


def _replaced(node: Node, changes: list[tuple[Node, Node]]) -> Node:
    """A handle's node holds its parts' nodes in order. `changes` has each with its replacement, the first last."""
    if changes and node is changes[-1][0]:
        return changes.pop()[1]
    return node.with_children([_replaced(child, changes) for child in node.children]) if changes else node


def elementwise(op: Op, *operands: object) -> SOp:
    """`op` at each position. An atom stands for itself at every position."""
    return SOp(Map(op, tuple([as_node(operand, "what is combined with an s-op") for operand in operands])), operands)


def as_node(value: object, role: str) -> Node:
    """The node of an s-op or an atom."""
    if isinstance(value, SOp):
        return value.node
    try:
        return Const(as_atom(value, role))
    except RaspError:
        hint = None
        if isinstance(value, Selector):
            hint = "selector_width(sel) and aggregate(sel, values) turn a selector into an s-op"
        elif isinstance(value, list):
            hint = "to look values up, index the list: [10, 20, 30][indices]"
        message = f"{role} must be an s-op, a number, a bool or a string, but got {describe(value)}"
        raise RaspError(message, hint=hint) from None


def as_selector(value: object, role: str) -> Selector:
    if not isinstance(value, Selector):
        hint = "select(keys, queries, ==) makes a selector; select(test, True, ==) picks the keys where a test holds"
        raise RaspError(f"{role} must be a selector, but got {describe(value)}", hint=hint)
    return value


def python_caller(within: str = "rasplang.sops.") -> Span | None:
    """The line of a user's Python code that called the modules `within`. None if rasplang itself did."""
    frame: Any = sys._getframe(1)
    while frame and frame.f_globals.get("__name__", "").startswith(within):
        frame = frame.f_back
    if frame is None or frame.f_globals.get("__name__", "").startswith(("rasplang.", "importlib")):
        return None
    import linecache

    line = linecache.getline(frame.f_code.co_filename, frame.f_lineno).rstrip()
    return Span(Source(frame.f_code.co_filename, line, frame.f_lineno), len(line) - len(line.lstrip()), len(line))
