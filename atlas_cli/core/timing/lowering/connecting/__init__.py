"""Internal: the timing graph: cells' arcs, wires, constants and loops."""
