"""Timing constraints: the record that lowering reads, and what each SDC command does to it."""
