"""Delays and checks as SDF 3.0 (IEEE 1497), without derates, which belong to the constraints."""
