"""A snapshot: what a run records now and then for species, ecology and activity, and the form in which it is stored."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from geb.engine import ADDED, Census
from geb.recording.encounters import Encounters
from neurogeny.runs.packing import unpack_integers


@dataclass(frozen=True)
class Snapshot:
    """A row of the `snapshots` table. Each part is unpacked when it is first read."""

    step: int
    row: Mapping[str, Any]

    @cached_property
    def _rule_sets(self) -> list[np.ndarray]:
        """Three arrays for each of the real, the shadow's and the encounters', the encounters, gene pools and islands.

        Format 1 has the first three, and one that is no longer used.
        """
        arrays = unpack_integers(self.row["census"])
        return arrays if len(arrays) > 4 else [*arrays[:3], *[np.zeros(0, int)] * 9]

    @cached_property
    def census(self) -> Census:
        return Census(*self._rule_sets[:3])

    @cached_property
    def shadow_sample(self) -> Census | None:
        """About 20 of the shadow's members, before it was reset. Format 1 has none."""
        return Census(*self._rule_sets[3:6]) if len(self._rule_sets[3]) else None

    @cached_property
    def encounters(self) -> Encounters | None:
        """A sample of this step's. Format 1 has none, nor has the snapshot that closes a run."""
        *arrays, rows = self._rule_sets[6:10]
        return Encounters(Census(*arrays), rows.reshape(-1, 4)) if len(rows) else None

    @property
    def gene_pools(self) -> np.ndarray:
        """For each rule set, if organisms have been planted since the snapshot before. Format 1 has none."""
        return self._rule_sets[10]

    @property
    def islands(self) -> np.ndarray:
        """For each rule set, its carriers'. It is 0 if they are on several, or if walls do not part the world."""
        return self._rule_sets[11] if len(self._rule_sets[11]) else np.zeros(len(self.census.counts), int)

    @cached_property
    def components(self) -> tuple[np.ndarray, np.ndarray]:
        """The real population's components in rising order, and how many kept rules have each."""
        components, counts = unpack_integers(self.row["components"])
        return components, counts

    @cached_property
    def shadow_components(self) -> np.ndarray | None:
        """The shadow's, before it was reset. None if there was no shadow."""
        blob = self.row["shadow_components"]
        return None if blob is None else unpack_integers(blob)[0]

    @cached_property
    def interactions(self) -> np.ndarray:
        """Since the snapshot before: kills; births with two parents that replace nobody, and those that do; pairs
        who are listening now; replacements with one parent; and organisms added from outside."""
        shape, counts = unpack_integers(self.row["interactions"])
        return np.pad(counts.reshape(shape).sum(axis=(1, 2)), (0, ADDED + 1 - shape[0]))

    @property
    def complexity(self) -> int:
        """The most rules that any organism had used in its development (Channon 2019)."""
        return self.row["complexity"]
