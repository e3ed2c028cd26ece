"""Bundled actions and tasks. They use the public API alone, and are found through entry points."""
