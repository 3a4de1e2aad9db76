"""Internal: editing a design, and keeping its lowered problem in step.

`operations` has the edits. Each changes an `EditedNetlist` and adds to its `log`. The `parasitics` follow
that log, and so does the package `patching`, which brings a lowered problem up to date wherever that gives
what lowering the edited design again would.
"""
