"""Internal: a design in memory that is asked about and edited by name."""
