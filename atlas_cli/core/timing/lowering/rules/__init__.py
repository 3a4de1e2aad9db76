"""Internal: from the limits in libraries and constraints to the design rules of a problem."""
