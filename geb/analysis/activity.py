"""Evolutionary activity (Channon 2001) and MODES (Dolson et al. 2019), from each snapshot's components."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import NamedTuple

import numpy as np
import pandas as pd

CHANNONS_THRESHOLD = 30
_STATISTICS = ("total", "mean", "median")


class Presence(NamedTuple):
    """The components at one snapshot."""

    step: int
    real: Set[int]
    shadow: Set[int] | None
    """The shadow's, before it was reset."""
    scored: Set[int] | None = None
    """Those to score in place of the real ones, such as a second shadow's."""


def interpolated_median(values: Sequence[int]) -> float:
    """Channon's median of whole numbers, which moves smoothly as they do."""
    below, half = 0, len(values) / 2
    for value, count in sorted(Counter(values).items()):
        below += count
        if below >= half:
            return value - (below - half) / count
    return np.nan


def _statistics(values: Sequence[int]) -> tuple[float, float, float]:
    return sum(values), sum(values) / len(values) if values else np.nan, interpolated_median(values)


def activity_table(presences: Iterable[Presence], threshold: int | None = None) -> pd.DataFrame:
    """Diversity, activity, normalised activity and new activity at each snapshot.

    The threshold of new activity is by default 30, or the size of the most negative activity if that is more. It is
    kept in `attrs`. Without a shadow, the normalised columns are empty.
    """
    plain, normalised, highest = Counter[int](), Counter[int](), Counter[int]()
    rows, records, lowest = [], [], 0
    before: Set[int] = frozenset()
    for row, now in enumerate(presences):
        persistent = (now.real if now.scored is None else now.scored) & before
        plain.update(persistent)
        figures = [now.step, len(persistent), *_statistics([plain[component] for component in persistent])]
        if now.shadow is not None:
            neutral = now.shadow & before
            for component in neutral - persistent:
                normalised[component] -= 1
                lowest = min(lowest, normalised[component])
            for component in persistent - neutral:
                normalised[component] += 1
                if normalised[component] > highest[component]:
                    highest[component] = normalised[component]
                    records.append((row, normalised[component]))
            figures += _statistics([normalised[component] for component in persistent])
        rows.append(figures + [np.nan] * (8 - len(figures)))
        before = now.real
    names = [f"{name}_{kind}" for kind in ("activity", "normalised") for name in _STATISTICS]
    table = pd.DataFrame(rows, columns=["step", "diversity", *names])
    threshold = max(CHANNONS_THRESHOLD, -lowest) if threshold is None else threshold
    # Activity moves by one at a time, so a component first reaches the threshold when it sets that very record.
    reached = np.bincount([row for row, value in records if value == threshold], minlength=len(rows)) * threshold
    table["new_activity"] = (reached / table["diversity"].clip(lower=1)).where(table["total_normalised"].notna())
    table.attrs = {"threshold": threshold, "lowest": lowest}
    return table


class Carriers(NamedTuple):
    """For each rule of a census: its component, its rule set, and how many organisms have it."""

    step: int
    components: np.ndarray
    rule_sets: np.ndarray
    counts: np.ndarray


def modes_table(censuses: Iterable[Carriers]) -> pd.DataFrame:
    """Change, novelty, complexity and ecology, adapted to a sexual world.

    MODES filters by asexual descent. Here the filter is persistence: being in two snapshots running. Change counts the
    persistent components that were not so at the last snapshot, and novelty those that never were. Complexity is the
    most that one organism has, and ecology the entropy of their abundances, in bits.
    """
    rows: list[Mapping[str, float]] = []
    present, persistent, ever = np.zeros(0, np.int64), set[int](), set[int]()
    for census in censuses:
        lasting = np.isin(census.components, present)
        components, which = np.unique(census.components[lasting], return_inverse=True)
        shares = np.bincount(which, census.counts[lasting]) / max(1, census.counts[lasting].sum())
        now = set(components.tolist())
        rows.append(
            {
                "step": census.step,
                "change": len(now - persistent),
                "novelty": len(now - ever),
                "complexity": np.bincount(census.rule_sets[lasting]).max(initial=0),
                "ecology": float(np.sum(shares * np.log2(1 / shares))),
            }
        )
        present, persistent = census.components, now
        ever |= now
    return pd.DataFrame(rows)
