"""Internal: the `atlas timing` commands and their Python counterparts, from start to finish."""
