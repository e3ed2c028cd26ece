"""A snapshot: what a run records now and then for species, ecology and activity, and the form in which it is stored."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from geb.engine import Census
from neurogeny.runs.packing import unpack_integers


@dataclass(frozen=True)
class Snapshot:
    """A row of the `snapshots` table. Each part is unpacked when it is first read."""

    step: int
    row: Mapping[str, Any]

    @cached_property
    def census(self) -> Census:
        return Census(*unpack_integers(self.row["census"]))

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
        """Counts by kind (kill, birth, replacement, listening), actor and other, since the snapshot before.

        Each organism counts as the nearest of that earlier snapshot's landmarks. A birth's other is the mate, and
        `birth` leaves out replacements. Listening is counted once, at this snapshot. Births with one parent
        are left out, but for replacements, which are a fifth kind if there were any.
        """
        shape, counts = unpack_integers(self.row["interactions"])
        return counts.reshape(shape)

    @property
    def complexity(self) -> int:
        """The most rules that any organism had used in its development (Channon 2019)."""
        return self.row["complexity"]
