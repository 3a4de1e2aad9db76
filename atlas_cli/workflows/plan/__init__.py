"""Internal: `atlas plan` from start to finish: find the model's files, read their directories, and plan."""
