"""Internal: all that is asked of propagated values: slacks, paths, clocks and design rules."""
