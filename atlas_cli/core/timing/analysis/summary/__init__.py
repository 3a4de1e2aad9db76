"""Internal: what a timing run found, in records small enough to print."""
