"""A world with its series and snapshots, as the core records it in a run."""
