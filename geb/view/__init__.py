"""Watching Geb. `playback` and `history` are the model, `torus` and `painter` draw it, and `controls` takes input."""

import neurogeny.view  # noqa: F401 (it must be before pygame, to silence its greeting)
