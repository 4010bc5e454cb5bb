"""Numbers for symbols and states."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from rasplang.atoms import ATOM_TYPES, Atom, as_atom
from rasplang.errors import RaspError


class Names:
    """Atoms in order of first mention. One is found by its value or else by its text, so 1 and "1" are one name."""

    def __init__(self, role: str, atoms: Iterable[Any] = ()) -> None:
        self.role = role
        self.atoms: list[Atom] = []
        self._numbers: dict[Atom, int] = {}
        for atom in atoms:
            self.add(atom)

    def __len__(self) -> int:
        return len(self.atoms)

    def find(self, atom: Atom) -> int:
        """The atom's number, or the first unused number if it has none."""
        number = self._numbers.get(atom)
        if number is None and not (isinstance(atom, int) and atom.bit_length() > 10_000):  # too long to spell
            number = self._numbers.get(str(atom))
        return len(self.atoms) if number is None else number

    def add(self, atom: Any) -> int:
        if type(atom) not in ATOM_TYPES:
            atom = as_atom(atom, self.role)
        number = self.find(atom)
        if number == len(self.atoms):
            if isinstance(atom, int) and atom.bit_length() > 10_000:
                raise RaspError(f"{self.role} cannot be an int of over 10,000 bits")
            self.atoms.append(atom)
            self._numbers[atom] = self._numbers[str(atom)] = number
        return number


def natural(atom: Atom) -> tuple[int, str]:
    """A key that sorts "2" before "10", and letters as the alphabet does."""
    return len(str(atom)), str(atom)


def fresh(name: str, taken: Iterable[Atom]) -> str:
    """`name`, with underscores added until it is not taken."""
    texts = set(map(str, taken))
    while name in texts:
        name += "_"
    return name
