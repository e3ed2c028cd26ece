"""Spiders for other people's optimisers and learners, outside any run: `evaluation` and Gymnasium's `environments`."""
