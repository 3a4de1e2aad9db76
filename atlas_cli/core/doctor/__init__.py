"""Internal: the checks of `atlas doctor`, as pure functions of what was found on a machine."""
