"""Power, SDF and timing models of a timed design, for the command line, the shell and Python alike."""
