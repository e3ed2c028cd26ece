"""The evolutionary algorithm. `generations` is its loop, and `breeding` makes one generation from the last."""
