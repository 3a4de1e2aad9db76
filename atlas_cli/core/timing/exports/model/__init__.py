"""A timing model: a block reduced to one library cell, with arcs and checks between its ports."""
