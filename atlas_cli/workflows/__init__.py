"""Internal: each job from start to finish. Paths, environment and network belong here."""
