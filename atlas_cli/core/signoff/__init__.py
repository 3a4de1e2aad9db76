"""Internal: from the propagated values of an imported design to slacks, pin values and paths."""
