"""Internal: the report of a timing run."""
