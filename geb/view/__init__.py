"""Watching Geb. `playback` and `chronicle` are the model, `torus` and `painter` draw it, and `controls` takes input."""
