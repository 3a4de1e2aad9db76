"""Routed wires: from parasitics to loads, wire delays and slew degradation."""
