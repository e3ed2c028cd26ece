"""The L-brain in a spider: where its inputs and outputs lie, and their types."""

import functools
import math
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from neurogeny.errors import InputError
from neurogeny.grammars.lbrain.mutation import Breeder
from neurogeny.grammars.lbrain.rules import HEADER, TOKENS, Rule
from neurogeny.grammars.lbrain.settings import MAX_RULES, MAX_TOKENS
from spider.body import AXES, SENSES
from spider.grammars import Genotype, Robot, grammar

if TYPE_CHECKING:
    import networkx as nx

    from neurogeny.grammars.lbrain.brains import BrainGrower
    from neurogeny.neurons.signals import Brains

_PLANE = 4.5
_RADII = (1.5, 2.0, 2.5)
_INPUT_PLACES = [
    *((y, z) for y in (2, 0, -2) for z in (-2, 0, 2)),
    *((y, z) for y in (1, -1) for z in (-1, 1)),
    *((y, z) for y in (3, -3) for z in (-1, 1, -3, 3)),
]
"""The body's nine senses in a grid; then a task's, between and around them."""


class LBrainGrammar(Breeder):
    """Types are numbered in this order: cells, the body's nine senses, the three joint axes, and a task's senses.

    A task's come last so that a genotype means the same in any task.
    """

    def __init__(self, robot: Robot) -> None:
        super().__init__(robot.brain, sum(robot.brain.type_counts) + len(robot.senses) + len(AXES))
        self._senses, self._body = robot.senses, robot.body

    @functools.cached_property
    def _grower(self) -> "BrainGrower":
        from neurogeny.grammars.lbrain.brains import BrainGrower, Terminal

        inputs = [
            Terminal(
                name, self._cell_types + place + len(AXES) * (place >= len(SENSES)), (_PLANE, *_INPUT_PLACES[place])
            )
            for place, name in enumerate(self._senses)
        ]
        outputs = []
        for place, name in enumerate(self._body.joints):
            bearing, axis = self._body.bearings[place // len(AXES)], place % len(AXES)
            position = -_PLANE, _RADII[axis] * math.cos(bearing), _RADII[axis] * math.sin(bearing)
            outputs.append(Terminal(name, self._cell_types + len(SENSES) + axis, position))
        return BrainGrower(self._settings, inputs, outputs)

    def grow(self, genotypes: Sequence[Genotype], seeds: Sequence[int]) -> "Brains":
        return self._grower.grow(genotypes, seeds)

    def graph(self, genotype: Genotype, seed: int) -> "nx.MultiDiGraph":
        return self._grower.graph(genotype, seed)

    def stages(self, genotype: Genotype, seed: int) -> list[np.ndarray]:
        return self._grower.stages(genotype, seed)

    def write(self, genotype: Genotype) -> list[str]:
        return [str(Rule.unpacked(rule)) for rule in genotype]

    def read(self, line: str) -> bytes:
        self.check([packed := Rule.parse(line).packed()])
        return packed

    def check(self, parts: Iterable[bytes]) -> None:
        for count, part in enumerate(parts, start=1):
            numbers = np.frombuffer(part * (len(part) % 4 == 0), np.float32)
            if count > MAX_RULES or not HEADER <= len(numbers) == HEADER + 2 * numbers[3] <= HEADER + 2 * MAX_TOKENS:
                raise InputError(f"a genotype has up to {MAX_RULES:,} whole rules, of up to {MAX_TOKENS:,} tokens")
            codes = numbers[HEADER::2]
            if not (np.isfinite(numbers).all() and ((codes >= 0) & (codes < len(TOKENS))).all()):
                raise InputError("a rule has a token that does not exist")
            if not 0 <= numbers[:3].min() <= numbers[:3].max() < self._cell_types:
                raise InputError(
                    f"a rule names the cell type {numbers[:3].max():.0f}, and the last is {self._cell_types - 1}"
                )


@grammar
def l_brain(robot: Robot) -> LBrainGrammar:
    """Palmer's: rules divide cells in space, and axons seek their targets."""
    return LBrainGrammar(robot)
