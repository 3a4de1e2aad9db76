"""Internal: from a linked design and its constraints to a timing problem.

`lower` takes the stages in the order `graph`, `clocking`, `tagging`, `packing` and `checking`.
"""
