"""Watching spiders. `playback` is the model, `scene` and `painter` draw it, and `controls` takes input."""
