"""Internal: each clock's latency, skew and minimum period."""
