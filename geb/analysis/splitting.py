"""When one population has become two, and when two have become one."""

import itertools
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from geb.analysis.grouping import Halves, Profile, Traits, kinship, likeness

MOST_GROUPS = 11
_SMALLEST_COUNT = 6
_SMALLEST_SHARE = 0.1
_UNLIKE, _UNMIXED = 0.09, 0.06
_ALIKE, _MIXED = 0.6, 0.25
_STRAYS = 0.03
"""Islands are alike while more than this share have rule sets that are on both."""
_CLOSE_KNIT = 0.8
"""Rules that two members have in common. Organisms that share fewer are not a kind."""


class Evidence(NamedTuple):
    """A foreign group has at most this likeness to the natives, and at least this kinship within itself."""

    likeness: float
    kinship: float


RULES_ALONE = Evidence(0.02, _CLOSE_KNIT)
OWN_GENES = Evidence(0.45, 0.25)
"""A gene pool may have found some of the natives' rules on its own."""
ALL_ADDED = Evidence(0.45, 0)
"""As many have been added as are alive."""


def two_kinds(traits: Traits, group: np.ndarray) -> Halves | None:
    """The two kinds in a group, if it has two."""
    smallest = max(_SMALLEST_COUNT, _SMALLEST_SHARE * traits.counts.sum())
    if traits.size(group) < 2 * smallest or min(map(traits.size, halves := traits.halves(group))) < smallest:
        return None
    profiles = [traits.profile(half) for half in halves]
    is_apart = likeness(*profiles) < _UNLIKE or traits.mixing(*halves) < _UNMIXED
    return halves if is_apart and max(map(kinship, profiles)) >= _CLOSE_KNIT else None


def by_island(traits: Traits, group: np.ndarray, islands: np.ndarray) -> Halves | None:
    """A part of a group that has an island to itself and has drifted from the rest, and that rest."""
    if traits.size(group & (islands == 0)) > _STRAYS * traits.size(group):
        return None
    for island in np.unique(islands[group & (islands > 0)]):
        halves = group & (islands == island), group & (islands != island)
        if min(traits.size(half & (islands > 0)) for half in halves) >= _SMALLEST_COUNT:
            has_own_rule = abs(traits.profile(halves[0]) - traits.profile(halves[1])).max(initial=0) > 0.9
            if has_own_rule or traits.mixing(*halves) < _MIXED:
                return halves
    return None


def one_kind(traits: Traits, groups: list[np.ndarray], islands: np.ndarray) -> tuple[int, int] | None:
    """The places of two groups that have become one, if any have."""
    for first, second in itertools.combinations(range(len(groups)), 2):
        if islands.any() and not np.intersect1d(islands[groups[first]], islands[groups[second]]).any():
            continue
        alike = likeness(traits.profile(groups[first]), traits.profile(groups[second]))
        if alike > _ALIKE or (alike > 2 * _UNLIKE and traits.mixing(groups[first], groups[second]) > _MIXED):
            return first, second
    return None


def is_foreign(traits: Traits, group: np.ndarray, earlier: Iterable[Profile], evidence: Evidence = RULES_ALONE) -> bool:
    """Whether a group owes nothing to any of the last snapshot's species."""
    profile = traits.profile(group)
    overlaps = (
        (np.sqrt(profile * traits.recall(one)).sum(), np.sqrt(profile.sum() * one.shares.sum())) for one in earlier
    )
    return kinship(profile) >= evidence.kinship and all(shared <= evidence.likeness * most for shared, most in overlaps)
