"""Finding objects of the design: names, patterns, filters and the `get_*` and `all_*` commands."""
