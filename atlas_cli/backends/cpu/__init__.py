"""Internal: the CPU engine, the authority for every bit."""
