"""Internal: static timing. Each package imports only those before it:

`problem`, `design`, `analysis`, `lowering`, then `sdc`, `edits` and `sweep`.
"""
