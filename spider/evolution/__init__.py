"""The evolutionary algorithm. `generations` is its loop, and `champions` finds each generation's best."""
