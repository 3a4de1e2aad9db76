"""Internal: `atlas doctor` from start to finish: find the code, survey the machines, and judge."""
