"""Internal: the tags that clocks, exceptions and latches give to arrivals."""
