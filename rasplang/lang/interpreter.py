"""Runs statements. It prints nothing: what there is to show goes to a `Listener`."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from rasplang import limits
from rasplang.atoms import Tokens, as_tokens, describe, show
from rasplang.errors import Caution, RaspError, Source, Span, did_you_mean
from rasplang.files import as_path, names_picture, package_folder, read_text
from rasplang.graph import scalar
from rasplang.lang import operators, syntax
from rasplang.lang.cautions import cautions
from rasplang.lang.expressions import Evaluation
from rasplang.lang.functions import Function, call_builtin
from rasplang.lang.parser import parse
from rasplang.lang.scopes import Scope
from rasplang.lang.syntax import Name, Statement
from rasplang.protocol import Model
from rasplang.sops.handles import Handle
from rasplang.stack import deep_stack

STDLIB = package_folder("stdlib")
_LIBRARY = "stdlib/classic.rasp"


class Settings:
    """What the console commands set. `example` and `examples_on` are kept by kind: s-op and selector."""

    def __init__(self) -> None:
        self.example: dict[str, Tokens] = {"s-op": "hello", "selector": "hello"}
        self.examples_on = {"s-op": True, "selector": True}
        self.full_display = False


class Listener:
    """Hears what the top level of a program does."""

    def computed(self, name: str | None, value: Any) -> None:
        """A name was bound or, without one, an expression statement gave a value."""

    def ran(self, model: Any, tokens: Tokens, result: Any) -> None:
        """A statement ran an s-op, selector, automaton or net on an input."""

    def loaded(self, names: dict[str, Any]) -> None: ...

    def asked_for_example(self, kind: str | None) -> None: ...

    def printed(self, values: tuple[Any, ...]) -> None: ...

    def warned(self, caution: Caution) -> None: ...

    def goes_on_after(self, error: RaspError) -> bool:
        """Whether it has dealt with a statement's error, so that the next statement may run."""
        return False


class Interpreter(Evaluation):
    def __init__(self, listener: Listener, library: Scope | None) -> None:
        self.listener = listener
        self.settings = Settings()
        self.assertions = 0
        self._outermost = Scope(library)
        self._outermost.names["print"] = self.print
        self.scope = Scope(self._outermost)
        self._depth = 0
        self._loading: list[Path] = []
        self._last_run: tuple[Any, ...] = (None,)

    def print(self, *values: Any) -> None:
        """Show values on one line, also from inside a loop or a function."""
        self.listener.printed(values)

    def run(self, source: Source) -> bool:
        """Run a text at the top level. Gives False if it asked to exit."""
        with deep_stack():
            return self._run(source, self.scope, True)

    def run_file(self, path: Any) -> None:
        with self._inside(as_path(path)):
            self.run(Source(os.fspath(path), read_text(path)))

    def _run(self, source: Source, scope: Scope, heard: bool) -> bool:
        statements = parse(source)
        for caution in cautions(statements):
            self.listener.warned(caution)
        for statement in statements:
            if isinstance(statement, syntax.Command) and statement.verb == "exit":
                return False
            try:
                self.execute(statement, scope, heard)
            except RaspError as error:
                if not (heard and self.listener.goes_on_after(error)):
                    raise
        return True

    def execute(self, statement: Statement, scope: Scope, heard: bool = False) -> None:
        try:
            match statement:
                case syntax.Assignment():
                    self._assign(statement, scope, heard)
                case syntax.Definition():
                    self._bind(statement.name, Function(statement, scope, self), scope, heard)
                case syntax.Loop():
                    for _ in self.rounds(statement, scope):
                        for inner in statement.body:
                            self.execute(inner, scope)
                case syntax.Load():
                    self._load(statement, scope, heard)
                case syntax.Assertion():
                    self._assert(statement.condition, statement.message, scope)
                case syntax.Block():
                    from rasplang.lang.blocks import build_automaton

                    self._bind(statement.name, build_automaton(statement, self, scope), scope, heard)
                case syntax.Command():
                    self._command(statement, scope, heard)
        except RaspError as error:
            error.span = error.span or self.site or statement.span
            raise
        except RecursionError:
            raise RaspError("this is nested too deeply", span=statement.span, hint="name its inner parts") from None
        except MemoryError:
            raise RaspError("there is not enough memory for this statement", span=statement.span) from None

    def rounds(self, loop: syntax.Loop, scope: Scope) -> Iterator[None]:
        """Bind a loop's variables for each round in turn."""
        for element in operators.elements(self.evaluate(loop.source, scope), "a loop"):
            yield scope.names.update(zip([name.text for name in loop.names], self.unpack(loop.names, element)))

    def _assign(self, statement: syntax.Assignment, scope: Scope, heard: bool) -> None:
        node = statement.value
        if not statement.names and _calls(node, "assert") and not scope.binds("assert") and 0 < len(node.arguments) < 3:
            self._assert(node.arguments[0], node.arguments[1] if node.arguments[1:] else None, scope)
            return
        value = self.evaluate(node, scope)
        if statement.names:
            for name, part in zip(statement.names, self.unpack(statement.names, value)):
                self._bind(name, part, scope, heard)
        elif heard and self._last_run[0] is node:
            self.listener.ran(self._last_run[1], self._last_run[2], value)
        elif heard and not (value is None and (_calls(node, "print") or _calls(node, "write"))):
            self.listener.computed(None, value)
        scope.names["out"], self._last_run = value, (None,)

    def _bind(self, name: Name, value: Any, scope: Scope, heard: bool) -> None:
        if isinstance(value, Handle):
            value = value.named(scope.prefix + name.text, self.site or name.span)
        elif isinstance(value, Model):
            value.name = value.name or name.text
            if getattr(value, "span", ...) is None:  # an automaton's, for the compiler's messages
                value.span = self.site or name.span  # type: ignore[attr-defined]
        scope.names[name.text] = value
        if heard:
            self.listener.computed(name.text, value)

    def call(self, node: syntax.Call, callee: Any, arguments: list[Any], keywords: dict[str, Any]) -> Any:
        if isinstance(callee, Function):
            return self._call_function(callee, arguments, keywords, node.span)
        if isinstance(callee, Handle | Model):
            if len(arguments) != 1 or keywords:
                raise RaspError(f"{describe(callee)} is run on one input", hint='write it as "abc" or [1, 2, 3]')
            try:
                result = callee.run(arguments[0])
            except RaspError as error:
                if error.span and error.span.place.rpartition(":")[0] != node.span.place.rpartition(":")[0]:
                    error.notes.append(f"run at {node.span.place}")
                raise
            if not isinstance(result, Handle):
                self._last_run = (node, callee, arguments[0])
            return result
        if not callable(callee):
            hint = "index it with [ ]" if isinstance(callee, list | dict) else "a product needs its sign: 2 * (x + 1)"
            raise RaspError(f"{describe(callee)} cannot be called", span=node.callee.span, hint=hint)
        if _calls(node, "draw") and arguments and isinstance(arguments[0], Handle):
            if len(arguments) == 2 and "to" not in keywords and names_picture(arguments[1]):
                keywords["to"] = arguments.pop()
            if len(arguments) == 1:
                keywords.setdefault("input", self.settings.example["s-op"])
        return call_builtin(callee, arguments, keywords)

    def call_from_python(self, function: Function, arguments: list[Any], keywords: dict[str, Any], site: Any) -> Any:
        with deep_stack():
            return self._call_function(function, arguments, keywords, site)

    def _call_function(self, function: Function, arguments: list[Any], keywords: dict[str, Any], at: Span) -> Any:
        definition, site = function.definition, self.site
        in_library = definition.span.source.name == _LIBRARY
        scope = Scope(function.scope, f"{function.__name__}." if in_library else "")
        scope.names = function.bind(arguments, keywords)
        if self._depth >= limits.CALL_DEPTH:
            hint = "a recursion stops only at a ternary whose condition is a constant, not an s-op"
            raise RaspError(f"`{function.__name__}` is more than {limits.CALL_DEPTH:,} calls deep", hint=hint)
        self._depth += 1
        self.site = (site or at) if in_library else None
        try:
            for statement in definition.body:
                self.execute(statement, scope)
            return self.evaluate(definition.result, scope)
        except RaspError as error:
            note = f"in {function.signature}" + ("" if in_library or not at else f", called at {at.place}")
            if len(error.notes) < 4 and note not in error.notes:
                error.notes.append(note)
            error.__traceback__ = None
            raise
        finally:
            self._depth -= 1
            self.site = site

    def _assert(self, condition: syntax.Expression, message: syntax.Expression, scope: Scope) -> None:
        while isinstance(condition, syntax.Group):
            condition = condition.inner
        if isinstance(condition, syntax.Binary) and condition.symbol in scalar.COMPARISONS:
            sides = self.evaluate(condition.left, scope), self.evaluate(condition.right, scope)
            holds = operators.binary(condition.symbol, *sides)
            notes = [f"the {side} side is {show(value, 200)}" for side, value in zip(("left", "right"), sides)]
        else:
            holds = self.evaluate(condition, scope)
            notes = [] if isinstance(holds, int | float | str) else str(holds).splitlines()[:3]
        if isinstance(holds, Handle | list | dict):
            hint = 'compare a result with what you expect: assert hist("aab") == [2, 2, 1];'
            raise RaspError(f"assert needs True or False, but got {describe(holds)}", span=condition.span, hint=hint)
        if not holds:
            reason = self.evaluate(message, scope) if message else ""
            reason = reason if isinstance(reason, str) else show(reason)
            error = RaspError("assertion failed" + f": {reason}" * bool(reason), span=condition.span)
            error.notes += notes
            raise error
        self.assertions += 1

    def _command(self, command: syntax.Command, scope: Scope, heard: bool) -> None:
        kinds = [command.kind] if command.kind else list(self.settings.example)
        if command.verb == "set":
            tokens = as_tokens(self.evaluate(command.value, scope))
            if not tokens:
                raise RaspError("the example cannot be empty", hint='write: set example "hello"')
            self.settings.example.update(dict.fromkeys(kinds, tokens))
        elif command.verb == "examples":
            self.settings.examples_on.update(dict.fromkeys(kinds, command.value))
        elif command.verb == "full":
            self.settings.full_display = command.value
        elif heard:
            self.listener.asked_for_example(command.kind)

    def _load(self, statement: syntax.Load, scope: Scope, heard: bool) -> None:
        path, module = _find(statement), Scope(self._outermost)
        with self._inside(path):
            try:
                self._run(Source(os.fspath(path), read_text(path)), module, False)
            except RaspError as error:
                error.notes += [f"loaded at {statement.span.place}"] * (error.span is not None and len(error.notes) < 6)
                raise
        scope.names.update(module.public())
        if heard:
            self.listener.loaded(module.public())

    @contextmanager
    def _inside(self, path: Path) -> Iterator[None]:
        path = Path(os.path.realpath(path))
        if path in self._loading:
            cycle = " -> ".join(file.name for file in [*self._loading[self._loading.index(path) :], path])
            raise RaspError(f"files load each other in a circle: {cycle}", hint="move what they share to a third file")
        self._loading.append(path)
        try:
            yield
        finally:
            self._loading.pop()


@cache
def library() -> Scope:
    """The classic library, which every program sees."""
    interpreter = Interpreter(Listener(), None)
    interpreter.run(Source(_LIBRARY, read_text(STDLIB / "classic.rasp")))
    interpreter.scope.names.pop("out")
    for value in interpreter.scope.names.values():
        if isinstance(value, Handle):
            value.__doc__, value.parts, value.span = "The selector that selects every key.", (), None
    return interpreter.scope


def _find(statement: syntax.Load) -> Path:
    """The first match in the working directory, beside the loading file, or in the standard library."""
    loader = Path(statement.span.source.name)
    folders = [Path(), loader.parent, STDLIB]
    names = [f"{statement.path}.rasp", *[statement.path] * statement.path.lower().endswith(".rasp")]
    for path in (folder / as_path(name) for name in names for folder in folders):
        if os.path.isfile(path) and (path.parent == STDLIB or path != loader or not (STDLIB / path.name).is_file()):
            return path
    known = [file.stem for folder in folders for file in folder.glob("*.rasp")]
    hint = "load looks in the working directory, beside the loading file, and in the standard library"
    raise RaspError(f"there is no file {names[-1]}", hint=did_you_mean(statement.path, known) or hint)


def _calls(node: syntax.Expression, name: str) -> bool:
    return isinstance(node, syntax.Call) and isinstance(node.callee, Name) and node.callee.text == name
