"""Counting what lives. Nothing here changes a world."""
