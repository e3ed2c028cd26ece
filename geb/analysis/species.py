"""Species as one snapshot shows them: their names, origins and counts. `tracking` finds them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from geb.analysis.grouping import Sorter
from geb.recording.encounters import Encounters

_ONSETS, _VOWELS, _CODAS = "bdfgklmnprstvz", "aeiou", ("", "n", "r", "s", "x")
_TAKEN = {"gone", "more", "none", "putin", "rose", "same", "some", "virus"}
"""These would be misread in a sentence."""


def species_name(species: int) -> str:
    """A name that can be said aloud. Each id has its own."""
    count = len(_ONSETS) ** 2 * len(_VOWELS) ** 2 * len(_CODAS)
    number, name = (species * 7919 + 3001) % count, ""
    for letters in (_ONSETS, _VOWELS, _ONSETS, _VOWELS, _CODAS):
        number, place = divmod(number, len(letters))
        name += letters[place]
    return name.capitalize() + "l" * (name in _TAKEN) + (str(species // count + 1) if species >= count else "")


class Origin(NamedTuple):
    species: int
    kind: str
    """`founding`, `arrival`, `split`, `succession` or `hybrid`."""
    parents: list[int]
    step: int
    """The snapshot by which half of its defining rules had appeared."""
    rules: list[str]
    colour: str
    """No two that are alive together have the same."""


class SpeciesCounts(NamedTuple):
    """What one snapshot shows. All of it is plain JSON."""

    step: int
    species: list[int]
    sizes: list[int]
    places: str
    """For each rule set of the census, a letter for its species' place in `species`."""
    origins: list[Origin]
    merges: list[list[int]]
    """Each species that has just merged, and the one that it joined."""
    rules: dict[str, int]
    """The carriers of each working rule that has `tracking.LISTED_SHARE`."""
    first_steps: dict[str, int]
    """For each that most have, in the world or on an island, the snapshot since which someone has always had it."""
    interactions: list[int]
    encounters: list[list[int]]
    """The sample's kinds, the species of actor and other, and counts."""

    @property
    def counts(self) -> dict[int, int]:
        return dict(zip(self.species, self.sizes, strict=True))

    @property
    def members(self) -> np.ndarray:
        """The species of each rule set."""
        return np.array(self.species, int)[np.frombuffer(self.places.encode(), np.uint8) - ord("a")]


def majorities(species_counts: Sequence[SpeciesCounts]) -> list[dict[str, Any]]:
    """The rules that rose to one, in order. One that vanished and rose again has a second row."""
    found: dict[tuple[str, int], dict[str, Any]] = {}
    for seen, following in zip(species_counts, [*species_counts[1:], None], strict=True):
        for rule, first in seen.first_steps.items():
            if (rule, first) not in found:
                found[rule, first] = {"rule": rule, "first_step": first, "majority_step": seen.step, "snapshots": 0}
            row = found[rule, first]
            row.update(end_step=following and following.step, snapshots=row["snapshots"] + 1)
    return [row for row in found.values() if row["majority_step"] > species_counts[0].step]


def tally_encounters(encounters: Encounters, sorter: Sorter) -> list[list[int]]:
    census, rows = encounters
    actors, others = sorter.species_at(census, rows[:, 1:3].ravel(), rows[:, 3].repeat(2)).reshape(-1, 2).T
    base = max(sorter.profiles) + 1
    keys, counts = np.unique((rows[:, 0] * base + actors) * base + others, return_counts=True)
    return np.column_stack([keys // base**2, keys // base % base, keys % base, counts]).tolist()
