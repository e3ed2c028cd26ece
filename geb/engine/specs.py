"""The plain data that goes into the engine and comes out of it. Importing this compiles nothing."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from neurogeny.grammars.bitstring import Rule

LARGEST_AMOUNT = 1e300
"""Of a quantity, so that a whole world's can be summed."""


@dataclass(frozen=True)
class Quantity:
    """A number that an action keeps for each organism or square. It is checkpointed, recorded and drawn."""

    start: float = 0.0
    each_step: Callable[..., float] | None = None
    """Takes an amount, then the action's parameters, and gives the amount one step later."""
    signal: str | None = None
    """A label of up to three symbols. Neighbours sense the amount, cut to 0..1, like an output with that label.

    They sense a square's amount while an organism stands on it.
    """


@dataclass(frozen=True)
class ActionSpec:
    """An action with all of its settings. With no function, it has a drive but never fires."""

    name: str
    prefix: str
    function: Callable[..., object] | None = None
    threshold: float = 1.0
    reach: int = 0
    parameters: dict[str, bool | int | float] = field(default_factory=dict)
    quantities: list[tuple[str, Quantity, bool]] = field(default_factory=list)
    """Each one's name, its declaration, and whether it belongs to organisms."""
    interpreted: bool = False


class Organisms(NamedTuple):
    """A copy of the living, row by row of the world. Each array has a row for each."""

    squares: np.ndarray
    ids: np.ndarray
    birth_steps: np.ndarray
    parents: np.ndarray
    """The ids of the one that acted and of its mate, or -1 twice for a founder."""
    x: np.ndarray
    y: np.ndarray
    """In squares."""
    headings: np.ndarray
    """In degrees."""
    passes: np.ndarray
    """Of development."""
    fired: np.ndarray
    """A bit for each action that fired in its latest turn."""
    drives: np.ndarray
    genotype_words: np.ndarray
    genotype_bits: np.ndarray
    outputs: np.ndarray
    vetoes: np.ndarray
    """Its neurons' state, as `Brain.set_activity` takes it."""


@dataclass(frozen=True)
class Census:
    """A population's distinct rule sets, in order of first appearance row by row."""

    counts: np.ndarray
    """How many organisms have each."""
    lengths: np.ndarray
    text: np.ndarray
    """Their rules end to end, each rule set taking its `length` in 64-bit words."""
    landmarks: np.ndarray
    """The rule sets under which interactions are counted until the next snapshot."""

    @cached_property
    def texts(self) -> list[bytes]:
        """A key for each rule set that is the same in every census."""
        text, ends = self.text.tobytes(), (8 * np.cumsum(self.lengths)).tolist()
        return [text[start:end] for start, end in zip([0, *ends], ends, strict=False)]

    def rules(self, index: int) -> "tuple[Rule, ...]":
        from neurogeny.grammars.bitstring.genotypes import rules_of_text

        return rules_of_text(self.texts[index])
