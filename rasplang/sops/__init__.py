"""S-ops and selectors as users hold them: a graph node with its name and its place in the source."""
