"""The console: prints results, edits lines, gives help."""
