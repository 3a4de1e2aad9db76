"""Internal: what each SDC command and query does to the constraints of a design."""
