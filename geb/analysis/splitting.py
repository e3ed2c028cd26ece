"""When one population has become two, and when two have become one."""

import itertools
from collections.abc import Iterable

import numpy as np

from geb.analysis.grouping import Halves, Profile, Traits, kinship, likeness

MOST_GROUPS = 12
_SMALLEST_COUNT = 6
_SMALLEST_SHARE = 0.1
_UNLIKE, _UNMIXED = 0.09, 0.06
_ALIKE, _MIXED = 0.6, 0.25
_CLOSE_KNIT = 0.8
"""Rules that two members have in common. Organisms that share fewer are not a kind."""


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
    for island in np.unique(islands[group]):
        halves = group & (islands == island), group & (islands != island)
        if min(map(traits.size, halves)) >= _SMALLEST_COUNT and traits.mixing(*halves) < _MIXED:
            return halves
    return None


def one_kind(traits: Traits, groups: list[np.ndarray], islands: np.ndarray) -> tuple[int, int] | None:
    """The places of two groups that have become one, if any have."""
    for first, second in itertools.combinations(range(len(groups)), 2):
        if not np.intersect1d(islands[groups[first]], islands[groups[second]]).size:
            continue
        alike = likeness(traits.profile(groups[first]), traits.profile(groups[second]))
        if alike > _ALIKE or (alike > 2 * _UNLIKE and traits.mixing(groups[first], groups[second]) > _MIXED):
            return first, second
    return None


def is_foreign(traits: Traits, group: np.ndarray, earlier: Iterable[Profile], has_own_genes: bool) -> bool:
    """Whether a group owes nothing to any of the last snapshot's species.

    One that `has_own_genes` needs less evidence from its rules, some of which may have evolved twice.
    """
    profile, (most, fewest) = traits.profile(group), (0.45, 0.25) if has_own_genes else (0.02, _CLOSE_KNIT)
    return kinship(profile) >= fewest and all(
        np.sqrt(profile * traits.recall(one)).sum() <= most * np.sqrt(profile.sum() * one.shares.sum())
        for one in earlier
    )
