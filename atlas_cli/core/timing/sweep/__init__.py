"""Internal: corners and Monte Carlo samples, from their slacks to what is reported of them."""
