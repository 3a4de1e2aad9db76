"""Internal: what the source files say: libraries, netlist, resolved constraints and parasitics."""
