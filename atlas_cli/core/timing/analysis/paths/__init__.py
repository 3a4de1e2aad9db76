"""Internal: timing paths: which are asked for, the search for them, and their description."""
