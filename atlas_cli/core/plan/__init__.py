"""Capacity planning: what a model weighs at each precision, what it needs to run, and which fits."""
