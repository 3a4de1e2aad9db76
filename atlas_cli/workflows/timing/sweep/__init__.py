"""Internal: `atlas timing sweep` from start to finish, in this process or on a cluster."""
