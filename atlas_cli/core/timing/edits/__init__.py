"""Internal: editing a design, and keeping its lowered problem in step.

`operations` has the edits, which change a `netlist` and its `parasitics`. The package `patching` then brings a
lowered problem up to date, wherever that gives what lowering the edited design again would.
"""
