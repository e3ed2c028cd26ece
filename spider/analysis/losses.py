"""What a change costs: the same trials with and without it, compared in pairs."""

import numpy as np

from spider.trials.individuals import interval_over_headings


def loss(before: np.ndarray, after: np.ndarray) -> dict[str, float]:
    """The mean fall in score, and its 95% interval. They are nan if any trial exploded."""
    return dict(zip(("loss", "low", "high"), interval_over_headings(before - after), strict=True))
