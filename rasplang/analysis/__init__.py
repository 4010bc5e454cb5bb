"""Compares models. Everything here returns plain data."""
