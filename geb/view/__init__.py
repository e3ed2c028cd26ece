"""Watching Geb. `playback` and `history` are the model, `torus` and `painter` draw it, and `controls` takes input."""
