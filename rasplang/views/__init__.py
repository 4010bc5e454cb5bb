"""Draws values and reports: terminal text, Graphviz diagrams and figures."""
