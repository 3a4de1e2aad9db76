"""Internal: bytes to records and back."""
