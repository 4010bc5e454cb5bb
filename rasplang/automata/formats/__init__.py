"""Automata and samples as the text of files. Each module has a reader and a writer."""
