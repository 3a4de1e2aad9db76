"""Internal: a diagnosis as text and as JSON."""
