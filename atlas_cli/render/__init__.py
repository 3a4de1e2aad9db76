"""Internal: text and JSON, both made from the same result records."""
