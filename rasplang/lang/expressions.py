"""Evaluates expressions."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, ClassVar

from rasplang import registry
from rasplang.atoms import describe, is_atom
from rasplang.errors import RaspError, Span
from rasplang.graph import scalar
from rasplang.lang import operators, syntax
from rasplang.lang.scopes import Scope
from rasplang.lang.syntax import Expression, Name
from rasplang.sops.handles import Handle, Selector, SOp, elementwise


class Evaluation:
    """The half of the interpreter that has no effects. Calls are left to the other half."""

    site: Span | None = None
    """While a function of the preloaded library runs: the user's call, which errors and new s-ops point at."""

    def evaluate(self, node: Expression, scope: Scope) -> Any:
        try:
            value = self._RULES[type(node)](self, node, scope)
        except RaspError as error:
            error.span = error.span or self.site or node.span
            raise
        if isinstance(value, Handle) and value.span is None and value.name is None:
            value.span = self.site or node.span
        return value

    def call(self, node: syntax.Call, callee: Any, arguments: list[Any], keywords: dict[str, Any]) -> Any:
        raise NotImplementedError

    def unpack(self, names: list[Name], value: Any) -> list[Any]:
        if len(names) == 1:
            return [value]
        values = operators.elements(value, f"unpacking into {len(names)} names")
        if len(values) != len(names):
            raise RaspError(f"cannot unpack {len(values)} values into {len(names)} names", hint="the counts must match")
        return values

    def _literal(self, node: syntax.Literal, scope: Scope) -> Any:
        return node.value

    def _name(self, node: Name, scope: Scope) -> Any:
        return scope.lookup(node.text)

    def _group(self, node: syntax.Group, scope: Scope) -> Any:
        return self.evaluate(node.inner, scope)

    def _unary(self, node: syntax.Unary, scope: Scope) -> Any:
        return operators.unary(node.symbol, self.evaluate(node.operand, scope))

    def _binary(self, node: syntax.Binary, scope: Scope) -> Any:
        return operators.binary(node.symbol, self.evaluate(node.left, scope), self.evaluate(node.right, scope))

    def _conditional(self, node: syntax.Conditional, scope: Scope) -> Any:
        condition = self.evaluate(node.condition, scope)
        if isinstance(condition, Selector):
            raise RaspError(
                "a selector cannot be a condition", hint="has_focus(sel) tells whether a row selects any key"
            )
        if not isinstance(condition, SOp):
            return self.evaluate(node.then if condition else node.otherwise, scope)
        then, otherwise = self.evaluate(node.then, scope), self.evaluate(node.otherwise, scope)
        return elementwise(scalar.CHOOSE, then, condition, otherwise)

    def _index(self, node: syntax.Index, scope: Scope) -> Any:
        return operators.index(self.evaluate(node.container, scope), self.evaluate(node.position, scope))

    def _call(self, node: syntax.Call, scope: Scope) -> Any:
        callee = registry.resolve(node.callee.text) if _is_classic_call(node) else self.evaluate(node.callee, scope)
        arguments, keywords = [], {}
        for keyword, argument in zip(node.keywords, node.arguments):
            if keyword is None:
                arguments.append(self.evaluate(argument, scope))
            else:
                keywords[keyword] = self.evaluate(argument, scope)
        return self.call(node, callee, arguments, keywords)

    def _collection(self, node: syntax.Collection, scope: Scope) -> Any:
        keys, values = [], []
        rounds = operators.elements(self.evaluate(node.source, scope), "a comprehension") if node.names else [None]
        for element in rounds:
            inner = scope
            if node.names:
                inner = Scope(scope)
                inner.names.update(zip([name.text for name in node.names], self.unpack(node.names, element)))
            for key in node.keys or ():
                keys.append(self.evaluate(key, inner))
                if not is_atom(keys[-1]):
                    message = f"a dict's key must be a number, bool or string, but got {describe(keys[-1])}"
                    raise RaspError(message, span=key.span, hint="to look an s-op up, index the dict with it")
            for value in node.values:
                values.append(self.evaluate(value, inner))
        return values if node.keys is None else dict(zip(keys, values))

    _RULES: ClassVar[dict[type, Callable[..., Any]]] = {
        syntax.Literal: _literal,
        syntax.Name: _name,
        syntax.Group: _group,
        syntax.Unary: _unary,
        syntax.Binary: _binary,
        syntax.Conditional: _conditional,
        syntax.Index: _index,
        syntax.Call: _call,
        syntax.Collection: _collection,
    }


def _is_classic_call(node: syntax.Call) -> bool:
    """`select(` and `aggregate(` are the built-ins even where those names are bound to something else."""
    callee = node.callee
    return (
        isinstance(callee, Name)
        and callee.text in ("select", "aggregate")
        and callee.span.source.text[callee.span.end] == "("
    )
