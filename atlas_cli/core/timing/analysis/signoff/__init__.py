"""Internal: the names, clocks and checks that travel beside a problem, and their arrays in its file."""
