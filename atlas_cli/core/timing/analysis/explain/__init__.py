"""Internal: why a pin has the slack that it has, or none."""
