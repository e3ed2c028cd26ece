"""Copies of organisms and their brains, in users' units."""
