"""Internal: static timing. Each package imports only those before it:

`problem`, `design`, `analysis`, `lowering`, `sdc`, then `exports`, `edits` and `sweep`.
"""
