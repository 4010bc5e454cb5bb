"""Evaluates a graph on a batch of inputs with NumPy."""
