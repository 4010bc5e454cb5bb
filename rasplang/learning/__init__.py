"""Learns automata from targets that can be queried."""
