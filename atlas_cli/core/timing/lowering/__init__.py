"""Internal: from a linked design and its constraints to a timing problem.

`lower` takes the stages in the order `connecting`, `clocking`, `tagging`, `assembling` and `checking`.
"""
