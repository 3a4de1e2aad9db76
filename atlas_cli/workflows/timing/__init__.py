"""Internal: `atlas timing run` from start to finish: problem files, backends and output files."""
