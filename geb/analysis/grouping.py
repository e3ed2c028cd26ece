"""Sorting one census into groups that share rules. `species` follows the groups through time.

A trait is a kept rule (or 64 bits of a longer one) that several organisms have. A group's profile is how common each
trait is in it. Sums go in a fixed order, so that every machine finds the same groups.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from geb.engine import Census, Engine
from neurogeny.compiled.kernels import kernel
from neurogeny.compiled.structs import Array, Struct

_FEWEST_CARRIERS = 2

Halves = tuple[np.ndarray, np.ndarray]


class Profile(NamedTuple):
    traits: np.ndarray
    shares: np.ndarray


def likeness(first: np.ndarray, second: np.ndarray) -> float:
    """From 0, for profiles with no trait in common, to 1 (the Bhattacharyya coefficient)."""
    scale = np.sqrt(first.sum() * second.sum())
    return round(float(np.sqrt(first * second).sum() / scale), 9) if scale else 0.0


def kinship(profile: np.ndarray) -> float:
    """How many rules two members have in common, on average."""
    return round(float((profile**2).sum()), 9)


class _Links(Struct):
    """Between rule sets and their traits."""

    count: int
    sets: Array[np.int64]
    traits: Array[np.int64]
    weights: Array[np.float64]
    """Of each rule set."""
    scales: Array[np.float64]
    rarities: Array[np.float64]
    """Of each trait."""
    places: Array[np.float64]
    sums: Array[np.float64]


@kernel
def _principal_axis(links: _Links, sets: int, traits: int) -> None:
    """By power iteration, from and into `places`."""
    for left in range(20, -1, -1):
        mean = largest = 0.0
        for one in range(sets):
            mean += links.places[one] * links.weights[one]
            largest = max(largest, abs(links.places[one]))
        for one in range(sets):
            links.places[one] = (links.places[one] - mean) / (largest + 1e-300)
        if not left:
            return
        for trait in range(traits):
            links.sums[trait] = 0.0
        for link in range(links.count):
            one = links.sets[link]
            links.sums[links.traits[link]] += links.places[one] * links.weights[one] * links.scales[one]
        for one in range(sets):
            links.places[one] = 0.0
        for link in range(links.count):
            one, trait = links.sets[link], links.traits[link]
            links.places[one] += links.sums[trait] * links.rarities[trait] * links.scales[one]


def _odds(shares: np.ndarray) -> np.ndarray:
    """The log odds that a member has a trait. None is certain, and none impossible."""
    return np.log((0.002 + 0.9 * shares) / (0.998 - 0.9 * shares))


class Traits:
    """Which rule sets of a census have which traits. A group is a mask over the rule sets."""

    def __init__(self, census: Census, fewest: int = _FEWEST_CARRIERS) -> None:
        self.counts = census.counts.astype(float)
        owners = np.repeat(np.arange(len(self.counts)), census.lengths)
        words, columns = np.unique(census.text, return_inverse=True)
        shared = np.bincount(columns, self.counts[owners], len(words)) >= fewest
        kept = shared[columns]
        self.words, self._sets, self._traits = words[shared], owners[kept], (np.cumsum(shared) - 1)[columns[kept]]
        self._lengths = np.maximum(census.lengths, 1)

    def _by_set(self, values: np.ndarray) -> np.ndarray:
        """The sum of a value for each of its traits."""
        return np.bincount(self._sets, values, len(self.counts))

    def size(self, group: np.ndarray) -> float:
        return float(self.counts[group].sum())

    def profile(self, group: np.ndarray) -> np.ndarray:
        carriers = np.bincount(self._traits, (self.counts * group)[self._sets], len(self.words))
        return np.minimum(carriers / max(self.size(group), 1), 1)

    def mixing(self, first: np.ndarray, second: np.ndarray) -> float:
        """How often two carriers of a trait are in different groups: 1 if as often as chance gives, and 0 if never.

        Each trait counts once, so populations that have found the same few rules apart still score little.
        """
        sizes = self.size(first), self.size(second)
        ours, theirs = self.profile(first) * sizes[0], self.profile(second) * sizes[1]
        if not (counted := (carriers := ours + theirs) > 2.5).any():
            return 1.0
        apart = (ours * theirs)[counted] / (carriers * (carriers - 1))[counted]
        return round(float(apart.mean() * sum(sizes) ** 2 / (sizes[0] * sizes[1])), 9)

    def recall(self, earlier: Profile) -> np.ndarray:
        """A profile from another census, over this one's traits."""
        if not len(earlier.traits):
            return np.zeros(len(self.words))
        places = np.minimum(np.searchsorted(earlier.traits, self.words), len(earlier.traits) - 1)
        return np.where(earlier.traits[places] == self.words, earlier.shares[places], 0.0)

    def nearest(self, profiles: list[Profile]) -> np.ndarray:
        """For each rule set, the profile under which the traits that it has and lacks are likeliest."""
        if len(profiles) == 1:
            return np.zeros(len(self.counts), int)
        fits = [
            self._by_set(_odds(self.recall(one))[self._traits]) + np.log1p(-0.9 * one.shares).sum() for one in profiles
        ]
        return np.argmax(np.round(fits, 6), axis=0)

    def resorted(self, groups: list[np.ndarray], rounds: int) -> list[np.ndarray]:
        """Each member goes to the group that it is likeliest in. It is no evidence for its own."""
        everyone = np.any(groups, axis=0)
        for _ in range(rounds if len(groups) > 1 else 0):
            fits = []
            for group in groups:
                profile, own = self.profile(group), (group / max(self.size(group), 1))[self._sets]
                others = np.maximum(profile[self._traits] - own, 0)
                fits.append(self._by_set(_odds(others)) + np.log1p(-0.9 * profile).sum() - 1e9 * (not group.any()))
            nearest = np.argmax(np.round(fits, 6), axis=0)
            groups, before = [everyone & (nearest == place) for place in range(len(groups))], groups
            if np.array_equal(groups, before):
                break
        return groups

    def halves(self, group: np.ndarray) -> Halves:
        """A group cut along its first principal component, and then refined."""
        links = _Links(count=len(self._sets), sets=self._sets, traits=self._traits, sums=np.zeros(len(self.words)))
        links.weights, links.scales = self.counts * group / self.size(group), 1 / np.sqrt(self._lengths)
        links.rarities = 1 / np.sqrt(self.profile(group) + 0.03)
        links.places = np.arange(len(group), dtype=float) * 0.6180339887 % 1
        _principal_axis(links, len(group), len(self.words))
        side = np.round(links.places, 9) > 0
        first, second = self.resorted([group & ~side, group & side], 4)
        return first, second


def natives_of(island: int, profiles: dict[int, Profile], homes: Mapping[int, Sequence[int]]) -> dict[int, Profile]:
    """The species that one on an island can be of: all, unless some are known to live there."""
    return {one: profile for one, profile in profiles.items() if island and island in homes[one]} or profiles


class Sorter:
    """Gives any rule set the likeliest of the species at one snapshot."""

    def __init__(self, census: Census, members: np.ndarray, islands: np.ndarray, traits: Traits | None = None) -> None:
        traits, self._census, self._members = traits or Traits(census), census, members
        species = np.unique(members).tolist()
        self.profiles = {one: Profile(traits.words, traits.profile(members == one)) for one in species}
        self.homes = {one: np.unique(islands[members == one]).tolist() for one in species}

    def on_island(self, census: Census, island: int) -> np.ndarray:
        """For each of a census's rule sets, if it is there."""
        if len(natives := natives_of(island, self.profiles, self.homes)) == 1:
            return np.full(len(census.counts), min(natives))
        likeliest = np.array(list(natives))[Traits(census, 1).nearest(list(natives.values()))]
        places = np.array([self._census.places.get(text, -1) for text in census.texts], int)
        return np.where((places >= 0) & np.isin(self._members[places], list(natives)), self._members[places], likeliest)

    def species_at(self, census: Census, rule_sets: np.ndarray, islands: np.ndarray) -> np.ndarray:
        """Of organisms, given each one's place in a census and its island."""
        species = np.zeros(len(rule_sets), int)
        for island in np.unique(islands).tolist():
            species[islands == island] = self.on_island(census, island)[rule_sets[islands == island]]
        return species

    def species_of(self, census: Census, islands: np.ndarray | None = None) -> np.ndarray:
        places = np.arange(len(census.counts))
        return self.species_at(census, places, 0 * places if islands is None else islands)

    def species_in(self, engine: Engine) -> np.ndarray:
        """Of the living."""
        return self.species_at(*engine.census(), engine.islands_at(engine.living()))
