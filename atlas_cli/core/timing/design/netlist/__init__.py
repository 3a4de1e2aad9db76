"""The linked, flat design, with the hierarchy and the names that it came from."""
