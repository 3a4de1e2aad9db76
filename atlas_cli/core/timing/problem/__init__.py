"""Internal: the problem format: the nodes, arcs and tags that a backend propagates, with no netlist."""
