"""Sorting one census into groups that share rules. `species` follows the groups through time.

A trait is a kept rule (or 64 bits of a longer one) that several organisms have. A group's profile is how common each
trait is in it. Sums go through `bincount`, in a fixed order, so that every machine finds the same groups.
"""

import itertools
from typing import NamedTuple

import numpy as np

from geb.engine import Census

SMALLEST_SHARE, SMALLEST_COUNT = 0.1, 6
"""A new group needs this much of the population."""
MOST_GROUPS = 12
_FEWEST_CARRIERS = 3
_DEEP, _SHALLOW, _MERGING = 0.1, 0.28, 0.5
_COHERENT = 0.25

Halves = tuple[np.ndarray, np.ndarray]


class Profile(NamedTuple):
    traits: np.ndarray
    shares: np.ndarray


def likeness(first: np.ndarray, second: np.ndarray) -> float:
    """From 0, for profiles with no trait in common, to 1 (the Bhattacharyya coefficient)."""
    scale = np.sqrt(first.sum() * second.sum())
    return round(float(np.sqrt(first * second).sum() / scale), 9) if scale else 0.0


class Traits:
    """Which rule sets of a census have which traits. A group is a mask over the rule sets."""

    def __init__(self, census: Census) -> None:
        self.counts = census.counts.astype(float)
        owners = np.repeat(np.arange(len(self.counts)), census.lengths)
        words, columns = np.unique(census.text, return_inverse=True)
        shared = np.bincount(columns, self.counts[owners], len(words)) >= _FEWEST_CARRIERS
        kept = shared[columns]
        self.words, self._sets, self._traits = words[shared], owners[kept], (np.cumsum(shared) - 1)[columns[kept]]
        self._lengths = np.maximum(census.lengths, 1)

    def _by_trait(self, weights: np.ndarray) -> np.ndarray:
        return np.bincount(self._traits, weights[self._sets], len(self.words))

    def _by_set(self, weights: np.ndarray) -> np.ndarray:
        return np.bincount(self._sets, weights[self._traits], len(self.counts))

    def size(self, group: np.ndarray) -> float:
        return float(self.counts[group].sum())

    def profile(self, group: np.ndarray) -> np.ndarray:
        return np.minimum(self._by_trait(self.counts * group) / max(self.size(group), 1), 1)

    def recall(self, earlier: Profile) -> np.ndarray:
        """A profile from another census, over this one's traits."""
        shares = np.zeros(len(self.words))
        _, here, there = np.intersect1d(self.words, earlier.traits, True, True)
        shares[here] = earlier.shares[there]
        return shares

    def nearest(self, profiles: list[np.ndarray]) -> np.ndarray:
        """For each rule set, the profile under which the traits that it has and lacks are likeliest."""
        fits = []
        for profile in profiles:
            probability = 0.002 + 0.9 * profile
            fits.append(self._by_set(np.log(probability / (1 - probability))) + np.log(1 - probability).sum())
        return np.argmax(np.round(fits, 6), axis=0)

    def coherence(self, group: np.ndarray) -> float:
        """The share of a member's rules that another member has too, on average."""
        held = self._by_set(self.profile(group)) / self._lengths
        return float((held * self.counts)[group].sum() / self.size(group))

    def typical(self, group: np.ndarray) -> int:
        """The member that has most of the group's common traits and fewest others."""
        fit = 2 * self._by_set(self.profile(group)) - self._lengths * 0.6
        return int(np.argmax(np.where(group, np.round(fit, 6), -np.inf)))

    def halves(self, group: np.ndarray) -> Halves:
        """A group cut along its first principal component, and then refined."""
        scale = 1 / np.sqrt(self._lengths)
        weights = self.counts * group / self.size(group)
        place = np.cos(np.arange(len(group)) * 2.4)
        rarity = 1 / np.sqrt(self.profile(group) + 0.03)
        for _ in range(20):
            place = self._by_set(rarity * self._by_trait((place - (place * weights).sum()) * weights * scale)) * scale
            place /= np.abs(place).max(initial=0) + 1e-300
        return self._refined(group, np.round(place - (place * weights).sum(), 9) > 0)

    def _refined(self, group: np.ndarray, side: np.ndarray) -> Halves:
        for _ in range(4):
            side = self.nearest([self.profile(group & ~side), self.profile(group & side)]) == 1
        return group & ~side, group & side

    def split(self, group: np.ndarray, groups: list[np.ndarray], thorough: bool) -> Halves | None:
        """The two kinds in one of the `groups`, if it has two.

        Among many kinds, the principal cut can go through one of them. A `thorough` search also tries setting each
        quarter against the rest.
        """
        smallest = max(SMALLEST_COUNT, SMALLEST_SHARE * self.counts.sum())
        if self.size(group) < 2 * smallest or len(groups) >= MOST_GROUPS:
            return None
        cuts = [self.halves(group)]
        if thorough:
            quarters = [quarter for half in cuts[0] if half.any() for quarter in self.halves(half)]
            cuts += [self._refined(group, quarter) for quarter in quarters]
        cuts = [cut for cut in cuts if min(map(self.size, cut)) >= smallest]
        if not cuts:
            return None
        halves = min(cuts, key=lambda cut: likeness(*map(self.profile, cut))) if thorough else cuts[0]
        profiles = [self.profile(half) for half in halves]
        if min(profile.sum() for profile in profiles) < 0.75:
            return None  # Organisms that share next to nothing are not a kind.
        # As with modularity, a deep division in the population makes shallower ones count for less.
        pairs = itertools.combinations([self.profile(other) for other in groups], 2)
        limit = min(_SHALLOW, _DEEP + 2 * min((likeness(*pair) for pair in pairs), default=1))
        looser, closer = sorted(map(self.coherence, halves))
        limit = _DEEP if closer < _COHERENT else _SHALLOW if looser > _COHERENT else limit
        return halves if likeness(*profiles) < limit else None

    def twins(self, groups: list[np.ndarray]) -> tuple[int, int] | None:
        """Two groups that have become one kind, or of which one has lost what held it together."""
        profiles = [self.profile(group) for group in groups]
        alike = {(a, b): likeness(profiles[a], profiles[b]) for a, b in itertools.combinations(range(len(groups)), 2)}
        loose = [self.coherence(group) < _COHERENT / 2 for group in groups]
        due = {
            (a, b): value
            for (a, b), value in alike.items()
            if value > (_SHALLOW if loose[a] and loose[b] else _MERGING)
        }
        return max(due, key=due.__getitem__, default=None)

    def has_turned_over(self, group: np.ndarray, earlier: Profile) -> bool:
        """Whether a close-knit group has next to nothing of what its forebears had at the last census."""
        profile = self.profile(group)
        shared = np.sqrt(profile * self.recall(earlier)).sum()
        return shared < _DEEP * np.sqrt(profile.sum() * earlier.shares.sum()) and self.coherence(group) > _COHERENT
