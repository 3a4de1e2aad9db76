"""Internal: clocks: their waveforms, their networks and what they gate."""
