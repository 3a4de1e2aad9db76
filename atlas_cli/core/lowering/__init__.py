"""Internal: from a linked design and its constraints to a timing problem."""
