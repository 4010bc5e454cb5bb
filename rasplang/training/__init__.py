"""Fits a network to any target."""
