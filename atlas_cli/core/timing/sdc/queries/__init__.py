"""The commands that return something: `get_*` and `all_*`, with their filters and properties."""
