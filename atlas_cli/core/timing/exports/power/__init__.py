"""Power without vectors: activities are spread from the inputs, and priced by the libraries."""
