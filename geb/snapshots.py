"""A snapshot: what a run records now and then for species, ecology and activity, and the form in which it is stored."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from neurogeny.errors import DamageError
from neurogeny.grammars.bitstring import Rule
from neurogeny.grammars.bitstring.genotypes import rules_of_text

INTERACTIONS = ("kill", "birth", "replacement", "listening")


def to_blob(*parts: np.ndarray) -> bytes:
    """Integer arrays, after their count and lengths, as compressed little-endian 64-bit words."""
    words = np.concatenate([[len(parts)], [part.size for part in parts], *(part.ravel() for part in parts)])
    return zlib.compress(words.astype("<i8").tobytes(), 4)


def from_blob(blob: bytes) -> list[np.ndarray]:
    try:
        words = np.frombuffer(zlib.decompress(blob), "<i8")
    except (zlib.error, TypeError):
        raise DamageError("the run is damaged: one of its snapshots is garbled") from None
    return np.split(words[1 + words[0] :], np.cumsum(words[1 : words[0]]))


@dataclass(frozen=True)
class Census:
    """A population's distinct rule sets, in order of first appearance row by row."""

    counts: np.ndarray
    lengths: np.ndarray
    text: np.ndarray
    landmarks: np.ndarray
    """The rule sets under which interactions are counted until the next snapshot."""

    @cached_property
    def texts(self) -> list[bytes]:
        """A key for each rule set that is the same in every census."""
        text, ends = self.text.tobytes(), (8 * np.cumsum(self.lengths)).tolist()
        return [text[start:end] for start, end in zip([0, *ends], ends, strict=False)]

    def rules(self, index: int) -> tuple[Rule, ...]:
        return rules_of_text(self.texts[index])


@dataclass(frozen=True)
class Snapshot:
    """A row of the `snapshots` table. Each part is unpacked when it is first read."""

    step: int
    row: Mapping[str, Any]

    @cached_property
    def census(self) -> Census:
        return Census(*from_blob(self.row["census"]))

    @cached_property
    def components(self) -> tuple[np.ndarray, np.ndarray]:
        """The real population's components in rising order, and how many kept rules have each."""
        components, counts = from_blob(self.row["components"])
        return components, counts

    @cached_property
    def shadow_components(self) -> np.ndarray | None:
        """The shadow's, before it was reset. None if there was no shadow."""
        blob = self.row["shadow_components"]
        return None if blob is None else from_blob(blob)[0]

    @cached_property
    def interactions(self) -> np.ndarray:
        """Counts by kind, actor and other, since the snapshot before.

        Each organism counts as the nearest of that earlier snapshot's landmarks. A birth's other is the mate, and
        `birth` leaves out replacements. Listening is counted once, at this snapshot.
        """
        shape, counts = from_blob(self.row["interactions"])
        return counts.reshape(shape)

    @property
    def complexity(self) -> int:
        """The most rules that any organism had used in its development (Channon 2019)."""
        return self.row["complexity"]
