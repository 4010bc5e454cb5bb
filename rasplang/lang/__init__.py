"""Parses and runs the language."""
