"""One language for what sequence models compute: run RASP and automata, compile them, train on them, compare.

Names are imported when they are first used, so that running a program never pays for torch.
"""

from importlib.util import find_spec
from typing import Any

from rasplang.registry import BUILTINS, PYTHON_ONLY, resolve
from rasplang.version import __version__ as __version__

__all__ = [*BUILTINS, *PYTHON_ONLY]


def load_ipython_extension(shell: Any) -> None:
    """What `%load_ext rasplang` calls."""
    from rasplang.repl.notebook import Notebook

    Notebook().join(shell)


def __getattr__(name: str) -> Any:
    if name in __all__:
        return resolve(name)
    if not name.startswith("_") and find_spec(f"rasplang.{name}") is None:  # `from rasplang import limits` asks too
        from rasplang.lang.program import classic_library

        if name in classic_library():
            return classic_library()[name]
    raise AttributeError(f"module 'rasplang' has no attribute {name!r}")


def __dir__() -> list[str]:
    from rasplang.lang.program import classic_library

    return sorted([*__all__, *classic_library()])
