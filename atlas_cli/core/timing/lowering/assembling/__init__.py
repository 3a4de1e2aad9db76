"""Internal: the finished graph as the arrays of a problem."""
