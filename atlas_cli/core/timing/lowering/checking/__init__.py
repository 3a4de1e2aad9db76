"""Internal: the checks between the tags that reach each endpoint."""
