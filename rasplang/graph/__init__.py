"""Immutable, interned s-op and selector nodes, and the one definition of each scalar operation."""
