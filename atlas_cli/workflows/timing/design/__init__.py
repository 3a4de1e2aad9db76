"""Internal: reading the source files of a design."""
