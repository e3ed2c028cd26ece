"""Bundled scenario files, in one folder for each simulator."""
