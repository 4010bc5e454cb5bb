"""Functions defined in the language, and the matching of arguments to parameters."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from rasplang.atoms import counted
from rasplang.errors import RaspError, Span, did_you_mean
from rasplang.lang.scopes import Scope
from rasplang.lang.syntax import Definition
from rasplang.sops.handles import python_caller

if TYPE_CHECKING:
    from rasplang.lang.interpreter import Interpreter


class Function:
    """A closure. Python can call it too."""

    noun = "a function"

    def __init__(self, definition: Definition, scope: Scope, interpreter: Interpreter) -> None:
        self.definition = definition
        self.scope = scope
        self.interpreter = interpreter
        self.__name__ = definition.name.text
        self.parameters = [parameter.text for parameter in definition.parameters]

    @property
    def signature(self) -> str:
        return f"{self.__name__}({', '.join(self.parameters)})"

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        site = python_caller("rasplang.lang.functions")
        return self.interpreter.call_from_python(self, list(arguments), keywords, site)

    def __repr__(self) -> str:
        return f"<function {self.signature}>"

    def bind(self, arguments: list[Any], keywords: dict[str, Any]) -> dict[str, Any]:
        bound = dict(zip(self.parameters, arguments))
        for keyword in keywords:
            if keyword not in self.parameters or keyword in bound:
                problem = "got two values for" if keyword in bound else "has no parameter"
                raise RaspError(f"`{self.__name__}` {problem} `{keyword}`", hint=f"it is called as {self.signature}")
        given, wanted = len(arguments) + len(keywords), len(self.parameters)
        if given != wanted:
            raise RaspError(
                f"`{self.__name__}` takes {counted(wanted, 'argument')}, but got {given}",
                hint=f"it is called as {self.signature}",
            )
        return bound | keywords


def comment_above(span: Span) -> str:
    """The comment lines right above a definition, which are its help."""
    lines = span.source.text[: span.start].split("\n")[:-1]
    comment: list[str] = []
    while lines and lines[-1].lstrip().startswith("#"):
        comment.insert(0, lines.pop().lstrip().removeprefix("#").strip())
    return "\n".join(comment)


def signature_of(function: Callable[..., Any]) -> str:
    """A built-in's name and parameters, as the language writes them."""
    from inspect import Parameter, signature

    parts = []
    for parameter in signature(function).parameters.values():
        stars = {Parameter.VAR_POSITIONAL: "...", Parameter.VAR_KEYWORD: "=..."}.get(parameter.kind, "")  # type: ignore[call-overload]
        default = "" if parameter.default is Parameter.empty else "=" + repr(parameter.default).replace("'", '"')
        parts.append(parameter.name + stars + default)
    return f"{function.__name__}({', '.join(parts)})"


def call_builtin(function: Callable[..., Any], arguments: list[Any], keywords: dict[str, Any]) -> Any:
    try:
        return function(*arguments, **keywords)
    except TypeError:
        from inspect import signature

        try:
            signature(function).bind(*arguments, **keywords)
        except TypeError as mismatch:
            known = signature(function).parameters
            close = [did_you_mean(keyword, known) for keyword in keywords if keyword not in known]
            hint = next(filter(None, close), None) or f"it is called as {signature_of(function)}"
            raise RaspError(f"`{function.__name__}`: " + str(mismatch).replace("'", "`"), hint=hint) from None
        raise
