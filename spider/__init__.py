"""Palmer's L-brain hexapods, evolved for tasks."""
