"""What a run stores: rows for its `tables`, and `checkpoints`. Both encode spiders with `arrays`."""
