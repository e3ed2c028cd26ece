"""Following species from snapshot to snapshot. What is found at one never depends on later ones."""

import copy
from typing import NamedTuple

import numpy as np

from geb.analysis.grouping import Profile, Traits, likeness
from geb.engine import Census
from geb.recording.snapshots import Snapshot

_ONSETS, _VOWELS, _CODAS = "bdfgklmnprstvz", "aeiou", ("", "n", "r", "s", "x")
_FEWEST_MEMBERS = 3
_MARK_EVERY = 100


def species_name(species: int) -> str:
    """A name that can be said aloud. Each id has its own."""
    count = len(_ONSETS) ** 2 * len(_VOWELS) ** 2 * len(_CODAS)
    number, name = (species * 7919 + 3001) % count, ""
    for letters in (_ONSETS, _VOWELS, _ONSETS, _VOWELS, _CODAS):
        number, place = divmod(number, len(letters))
        name += letters[place]
    return name.capitalize() + (str(species // count + 1) if species >= count else "")


class SpeciesCounts(NamedTuple):
    """The species at one snapshot."""

    step: int
    counts: dict[int, int]
    typical: dict[int, int]
    """For each species, a rule set of the census."""
    parents: dict[int, int | None]
    """Of the species that are new."""
    merges: dict[int, int]
    """For each species that has just merged, the one that it joined."""
    interactions: np.ndarray
    """Counts by kind, actor and other since the snapshot before, in the order of that one's `counts`."""


class Tracker:
    def __init__(self) -> None:
        self.species_counts: list[SpeciesCounts] = []
        self.members = np.zeros(0, int)
        """The species of each rule set of the latest census."""
        self._profiles: dict[int, Profile] = {}
        self._landmarks = np.zeros((0, 0), np.int64)
        self._next_id = 1
        self._marks: list[tuple[Tracker, int]] = []

    @property
    def step(self) -> int:
        return self.species_counts[-1].step if self.species_counts else -1

    def branch(self) -> "Tracker":
        """A tracker that can see more without changing this one."""
        other = copy.copy(self)
        other.species_counts = self.species_counts.copy()
        return other

    def rewound(self, step: int) -> "Tracker":
        """A tracker that has seen what this one had at some time before a step, so that it need not start afresh."""
        marks = [(mark, seen) for mark, seen in self._marks if self.species_counts[seen - 1].step <= step]
        earlier, seen = (copy.copy(marks[-1][0]), marks[-1][1]) if marks else (Tracker(), 0)
        earlier._marks, earlier.species_counts = marks, self.species_counts[:seen]
        return earlier

    def see(self, snapshot: Snapshot) -> None:
        counts = snapshot.interactions if self.species_counts else np.zeros((4, 0, 0), np.int64)
        interactions = self._landmarks.T @ counts @ self._landmarks
        counted = self.sort(snapshot.census, snapshot.step)._replace(interactions=interactions)
        self._landmarks = (self.members[snapshot.census.landmarks][:, None] == list(counted.counts)).astype(np.int64)
        self.species_counts.append(counted)
        if len(self.species_counts) % _MARK_EVERY == 0:
            self._marks = [*self._marks, (copy.copy(self), len(self.species_counts))]
            self._marks[-1][0]._marks = []

    def sort(self, census: Census, step: int) -> SpeciesCounts:
        """Sort a census into the known species and any new ones."""
        traits = Traits(census)
        parents: dict[int, int | None] = {}
        groups = self._inherit(traits, parents) if len(census.counts) else {}
        self._split(traits, groups, parents)
        merges = self._merge(traits, groups, parents)
        for species in [known for known in groups if known in self._profiles]:
            if traits.has_turned_over(groups[species], self._profiles[species]):
                groups[self._new_species(species, parents)] = groups.pop(species)
        groups = dict(sorted(groups.items()))
        if not self._profiles:
            parents = dict.fromkeys(groups)  # Species that were there from the start are not each other's parents.
        self.members = np.zeros(len(census.counts), int)
        for species, group in groups.items():
            self.members[group] = species
        self._profiles = {species: Profile(traits.words, traits.profile(group)) for species, group in groups.items()}
        counts = {species: int(traits.size(group)) for species, group in groups.items()}
        typical = {species: traits.typical(group) for species, group in groups.items()}
        return SpeciesCounts(step, counts, typical, parents, merges, np.zeros(0))

    def recognise(self, census: Census) -> np.ndarray:
        """The likeliest known species of each rule set. No new one is looked for."""
        traits = Traits(census)
        return np.array(list(self._profiles))[
            traits.nearest([traits.recall(known) for known in self._profiles.values()])
        ]

    def _new_species(self, parent: int | None, parents: dict[int, int | None]) -> int:
        # A parent that is new itself may yet merge away, so a species descends from one that has been seen.
        species, self._next_id = self._next_id, self._next_id + 1
        parents[species] = parents.get(parent, parent) if parent else None
        return species

    def _inherit(self, traits: Traits, parents: dict[int, int | None]) -> dict[int, np.ndarray]:
        if not self._profiles:
            return {self._new_species(None, parents): np.ones(len(traits.counts), bool)}
        return _settled(traits, {species: traits.recall(profile) for species, profile in self._profiles.items()})

    def _split(self, traits: Traits, groups: dict[int, np.ndarray], parents: dict[int, int | None]) -> None:
        waiting, before = list(groups), len(groups)
        while waiting:
            species = waiting.pop(0)
            if halves := traits.split(groups[species], list(groups.values()), thorough=not self._profiles):
                # The name stays with the half that is more like the species as it was.
                was = traits.recall(self._profiles[species]) if species in self._profiles else 0 * traits.words
                first, second = sorted(
                    halves, key=lambda half: (likeness(traits.profile(half), was), traits.size(half))
                )
                new = self._new_species(species, parents)
                groups[new], groups[species] = first, second
                waiting += [species, new]
        if len(groups) > before:
            settled = _settled(traits, {species: traits.profile(group) for species, group in groups.items()})
            for species in groups.keys() - settled.keys():
                del groups[species]
                parents.pop(species, None)
            groups.update(settled)

    def _merge(self, traits: Traits, groups: dict[int, np.ndarray], parents: dict[int, int | None]) -> dict[int, int]:
        merges: dict[int, int] = {}
        while pair := traits.twins(list(groups.values())):
            both = [list(groups)[place] for place in pair]
            gone, kept = sorted(both, key=lambda species: (species not in parents, traits.size(groups[species])))
            groups[kept] = groups[kept] | groups.pop(gone)
            merges = {species: kept if into == gone else into for species, into in merges.items()}
            if gone in parents:
                del parents[gone]
            else:
                merges[gone] = kept
        return merges


def _settled(traits: Traits, profiles: dict[int, np.ndarray]) -> dict[int, np.ndarray]:
    """Give each rule set to its likeliest species, and again with the profiles that result. Remnants are given up."""
    for _ in range(3 if len(profiles) > 1 else 1):
        nearest = traits.nearest(list(profiles.values()))
        groups = {species: nearest == place for place, species in enumerate(profiles)}
        fewest = min(_FEWEST_MEMBERS, max(map(traits.size, groups.values())))
        profiles = {species: traits.profile(group) for species, group in groups.items() if traits.size(group) >= fewest}
    nearest = traits.nearest(list(profiles.values()))
    return {species: nearest == place for place, species in enumerate(profiles) if (nearest == place).any()}
