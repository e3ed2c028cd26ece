"""The Mesa model: a world, with its organisms as agents."""
