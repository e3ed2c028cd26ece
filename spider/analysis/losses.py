"""What a change costs: the same trials with and without it, compared in pairs."""

import numpy as np

from neurogeny.statistics import mean_interval


def loss(before: np.ndarray, after: np.ndarray) -> dict[str, float]:
    """The mean fall in score, and its 95% interval. They are nan if any trial exploded."""
    return dict(zip(("loss", "low", "high"), map(float, mean_interval(before - after)), strict=True))
