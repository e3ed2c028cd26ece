"""A gait in Hildebrand's terms, from footfalls: the stride's period, and each leg's duty factor and phase.

The cycle is the shortest time after which the footfalls repeat, found by their correlation with themselves. It is one
stride, or a few if the feet come down that often in it, as when long and short leaps alternate. A leg's phase is the
middle of its stance, as a share of a stride after that of the first leg that has one.

>>> steps = np.arange(600)
>>> legs = gait(pd.DataFrame({"R0": steps % 40 < 24, "L0": (steps - 12) % 40 < 24}))
>>> legs.loc["L0", ["duty", "phase", "period"]].round(1).tolist()
[0.6, 0.3, 40.0]
"""

import math

import numpy as np
import pandas as pd

from neurogeny.errors import InputError

SETTLING = 120
"""The first steps, which are left out: a spider starts at rest, and its delays are empty."""
REGULAR = 0.6
"""The least correlation of the footfalls with those one cycle later."""
STEADY = 0.6
"""The least steadiness of a leg that has a phase."""
_LEAST_SHARE = 0.02
"""A leg that is down, or up, for less of the time than this is not stepping."""
_LEAST_CYCLES, _MOST_STRIDES = 3, 4
_NEARLY = 0.8
"""A repeat that is this good beside the best is the cycle, and the best only a multiple of it."""
_CLEARLY = 1.5
"""A faster rhythm must have this much of the cycle's power to be the stride. Brief stances have strong overtones."""


def is_stepping(duty: np.ndarray) -> np.ndarray:
    return (duty >= _LEAST_SHARE) & (duty <= 1 - _LEAST_SHARE)


def _correlation(swings: np.ndarray, lag: int) -> float:
    early, late = swings[: len(swings) - lag], swings[lag:]
    return float((early * late).sum() / math.sqrt((early**2).sum() * (late**2).sum()))


def _waves(swings: np.ndarray, period: float) -> np.ndarray:
    """Each leg's Fourier coefficient, whose angle is the middle of its stance."""
    return np.exp(2j * np.pi * np.arange(len(swings)) / period) @ swings / len(swings)


def _rhythm(swings: np.ndarray) -> tuple[float, float, float]:
    """The stride and the cycle, or nan if none is regular; and the correlation there, or else at the best repeat."""
    likeness = np.array([_correlation(swings, lag) for lag in range(len(swings) // _LEAST_CYCLES + 2)])
    # A slow change resembles itself at every short lag, so a repeat counts only once the likeness has been lost.
    lost = np.logical_or.accumulate(likeness < 0)[1:-1]
    peaks = 1 + np.flatnonzero(lost & (likeness[1:-1] > likeness[:-2]) & (likeness[1:-1] >= likeness[2:]))
    if not len(peaks):
        return math.nan, math.nan, math.nan
    if (best := likeness[peaks].max()) < REGULAR:
        return math.nan, math.nan, best
    lag = peaks[likeness[peaks] >= max(REGULAR, _NEARLY * best)][0]

    def powers(cycle: float) -> np.ndarray:
        parts = range(1, min(_MOST_STRIDES, lag // 2) + 1)
        return np.array([(np.abs(_waves(swings, cycle / part)) ** 2).sum() for part in parts])

    # A period need not be whole, and over many strides a fraction of a step would blur the phases.
    cycle = max(np.linspace(lag - 1, lag + 1, 201), key=lambda cycle: powers(cycle).sum())
    power = powers(cycle)
    return cycle / (1 + power.argmax() if power.max() > _CLEARLY * power[0] else 1), cycle, likeness[lag]


def gait(contacts: pd.DataFrame) -> pd.DataFrame:
    """From a row for each step and a column for each leg.

    `steadiness` is 1 for a leg that has one stance a stride, always at the same time, and 0 for one that keeps no time.
    """
    if not len(down := contacts.to_numpy(float)[SETTLING:]):
        raise InputError(f"a gait needs more than the {SETTLING} steps that a spider is given to settle")
    duty = down.mean(axis=0)
    stepping, (phase, steadiness) = is_stepping(duty), np.full((2, len(duty)), np.nan)
    swings = (down - duty)[:, stepping]
    period, cycle, regularity = _rhythm(swings) if stepping.any() else (math.nan,) * 3
    if period == period:
        whole_strides = down[: round(len(down) // cycle * cycle), stepping]
        waves = _waves(whole_strides - whole_strides.mean(axis=0), period)
        steadiness[stepping] = np.minimum(np.abs(waves) * np.pi / np.sin(np.pi * duty[stepping]), 1)
        phase[stepping] = np.angle(waves) / (2 * np.pi)
        steady = steadiness >= STEADY
        phase = np.where(steady, (phase - phase[steady.argmax()]).round(6) % 1, np.nan)
    legs = pd.DataFrame(
        {"duty": duty, "phase": phase, "steadiness": steadiness}, pd.Index(contacts.columns, name="leg")
    )
    return legs.assign(period=period, cycle=cycle, regularity=regularity)
