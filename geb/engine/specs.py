"""The plain data that goes into the engine and comes out of it. Importing this compiles nothing."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from geb.scenario import GebScenario

if TYPE_CHECKING:
    from neurogeny.grammars.bitstring import Rule

Position = tuple[float, float]
"""x and y, in squares."""
LARGEST_AMOUNT = 1e300
"""Of a quantity, so that a whole world's can be summed."""


@dataclass(frozen=True)
class Quantity:
    """A number that a plugin keeps for each organism or square. It is checkpointed, recorded and drawn."""

    start: float = 0.0
    each_step: Callable[..., float] | None = None
    """Takes an amount, then the plugin's parameters, and gives the amount one step later."""
    signal: str | None = None
    """A label of up to three symbols. Neighbours sense the amount, cut to 0..1, like an output with that label.

    They sense a square's amount while an organism stands on it.
    """
    shared: bool = False
    """Another plugin may declare the same name, and then that declaration stands in place of this one."""


@dataclass(frozen=True, eq=False)
class PluginSpec:
    """An action, a process or a sense with all of its settings. With no function, it never fires and senses 0."""

    noun: str
    name: str
    function: Callable[..., object] | None = None
    prefix: str = ""
    threshold: float = 1.0
    gain: float = 0.0
    reach: int = 0
    parameters: dict[str, bool | int | float] = field(default_factory=dict)
    on_squares: bool = False
    interpreted: bool = False


class QuantitySpec(NamedTuple):
    name: str
    declared: Quantity
    on_organisms: bool
    owner: PluginSpec
    grid: np.ndarray | None = None
    """Its starting amounts, by row and column."""


@dataclass(frozen=True)
class WorldSpec:
    """A scenario with the plugins and files that it names."""

    scenario: GebScenario
    actions: Sequence[PluginSpec]
    processes: Sequence[PluginSpec] = ()
    senses: Sequence[PluginSpec] = ()
    quantities: Sequence[QuantitySpec] = ()
    walls: np.ndarray | None = None
    """By row and column, if there are any."""

    @cached_property
    def plugins(self) -> list[PluginSpec]:
        """In the order in which compiled code numbers them."""
        return [*self.actions, *sorted(self.processes, key=lambda one: one.on_squares), *self.senses]

    @cached_property
    def in_turns(self) -> list[PluginSpec]:
        """Those that an organism's turn may call to change the world."""
        return [*self.actions, *(one for one in self.processes if not one.on_squares)]

    def wall_grid(self) -> np.ndarray:
        return np.zeros((self.scenario.world.length,) * 2, bool) if self.walls is None else self.walls.copy()

    @cached_property
    def islands(self) -> np.ndarray | None:
        """If walls part the world, each open square's island, as a number that changes if the island does."""
        if self.walls is None:
            return None
        from scipy.sparse import coo_array, csgraph

        squares, is_open = np.arange(self.walls.size).reshape(self.walls.shape), ~self.walls.ravel()
        pairs = np.hstack([[squares.ravel(), np.roll(squares, 1, axis).ravel()] for axis in range(2)])
        pairs = pairs[:, is_open[pairs].all(axis=0)]
        parts = csgraph.connected_components(coo_array((np.ones(pairs.shape[1]), tuple(pairs)), (squares.size,) * 2))[1]
        _, firsts, sizes = np.unique(parts, return_index=True, return_counts=True)
        return (firsts * (squares.size + 1) + sizes)[parts] if is_open[firsts].sum() > 1 else None

    @cached_property
    def open_squares(self) -> np.ndarray:
        return np.arange(self.scenario.world.length**2) if self.walls is None else np.flatnonzero(~self.walls)


class Organisms(NamedTuple):
    """A copy of the living, row by row of the world. Each array has a row for each."""

    squares: np.ndarray
    ids: np.ndarray
    birth_steps: np.ndarray
    parents: np.ndarray
    """The ids of the one that acted and of its mate, with -1 for each that it lacks."""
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

    @cached_property
    def texts(self) -> list[bytes]:
        """A key for each rule set that is the same in every census."""
        text, ends = self.text.tobytes(), (8 * np.cumsum(self.lengths)).tolist()
        return [text[start:end] for start, end in zip([0, *ends], ends, strict=False)]

    @cached_property
    def places(self) -> dict[bytes, int]:
        return {text: place for place, text in enumerate(self.texts)}

    @classmethod
    def of(cls, texts: Sequence[bytes], counts: Sequence[int] | np.ndarray) -> "Census":
        lengths = np.array([len(text) // 8 for text in texts], int)
        return cls(np.array(counts, int), lengths, np.frombuffer(b"".join(texts), np.int64))

    def part(self, chosen: np.ndarray) -> "Census":
        """Just these of its rule sets, given by a mask or by their places."""
        places = np.arange(len(self.counts))[chosen]
        return self.of([self.texts[place] for place in places.tolist()], self.counts[places])

    def rules(self, index: int) -> "tuple[Rule, ...]":
        from neurogeny.grammars.bitstring.genotypes import rules_of_text

        return rules_of_text(self.texts[index])
