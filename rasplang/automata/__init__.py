"""DFAs, NFAs and weighted automata."""
