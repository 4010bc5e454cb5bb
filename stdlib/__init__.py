"""Library code written in the language."""
