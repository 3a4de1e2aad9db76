"""Internal: a module per command, which takes options, calls a workflow and returns a report."""
