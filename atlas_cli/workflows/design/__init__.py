"""Internal: a design from its source files, to a problem file or to a session that is edited by name."""
