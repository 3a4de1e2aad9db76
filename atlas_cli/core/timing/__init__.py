"""Internal: the timing task, which knows nodes, arcs and tags but no netlist."""
