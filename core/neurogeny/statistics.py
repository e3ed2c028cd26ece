"""Intervals and tests over replicates."""

from typing import Any

import numpy as np
from scipy.special import stdtrit

_MOST_SIGNS = 16


def mean_interval(values: Any, axis: int = 0) -> tuple[Any, Any, Any]:
    """The mean, and Student's 95% interval. With one value the interval is nan.

    >>> [round(float(figure), 2) for figure in mean_interval([1, 2, 3])]
    [2.0, -0.48, 4.48]
    """
    values = np.asarray(values, float)
    mean, count = values.mean(axis=axis), values.shape[axis]
    margin = stdtrit(count - 1, 0.975) * values.std(axis=axis, ddof=1) / np.sqrt(count) if count > 1 else np.nan
    return mean, mean - margin, mean + margin


def sign_flip_chance(differences: Any) -> float:
    """The chance of a sum at least this large, if each difference was as likely to have the other sign.

    >>> sign_flip_chance([0.1, 0.2, 0.3])
    0.125
    """
    differences = np.asarray(differences, float)
    if len(differences) <= _MOST_SIGNS:
        sums = np.zeros(1)
        for difference in differences:
            sums = np.concatenate([sums + difference, sums - difference])
    else:
        signs = np.random.default_rng(0).choice([-1, 1], (2**_MOST_SIGNS, len(differences)))
        sums = np.append(signs @ differences, differences.sum())
    return float((sums >= differences.sum() - 1e-12).mean())


def false_discovery_rates(chances: Any) -> np.ndarray:
    """Benjamini and Hochberg's q for each of many tests' p. Of those with q under 5%, 5% at most should be chance.

    >>> false_discovery_rates([0.01, 0.5, 0.02]).tolist()
    [0.03, 0.5, 0.03]
    """
    from scipy.stats import false_discovery_control

    return false_discovery_control(chances) if len(chances) else np.zeros(0)
