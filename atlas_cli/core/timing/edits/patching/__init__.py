"""Internal: bringing a lowered problem up to date with edits, at a cost that depends only on what they touch.

`live` is the copy of the problem that is changed, with the spare nodes of `room`. The `patcher` reads the
log, and has `swaps`, `rewiring`, `sinks` and `loads` make the changes. The result is a `patch` for the
backend, after which `latches` may move windows. Where a change could reach the `tags`, the constants or the
clocks, they raise `NoPatchError`, and the design is lowered again.
"""
