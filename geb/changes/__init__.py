"""Changing a world from outside: by the events of its scenario, or from Python."""
