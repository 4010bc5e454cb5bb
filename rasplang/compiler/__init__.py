"""Turns a graph into exact transformer weights, or refuses."""
