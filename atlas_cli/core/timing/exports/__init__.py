"""What a flow keeps of a timed design: its power, its delays as SDF, and a model of it as a block."""
