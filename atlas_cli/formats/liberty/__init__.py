"""Liberty text to `Library` records."""
