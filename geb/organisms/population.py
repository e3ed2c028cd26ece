"""A copy of all the organisms at one step, in users' units. It stays as it is while the world moves on."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from geb.engine import Engine
from geb.organisms.brains import BrainBuilder, GebBrain
from neurogeny.grammars.bitstring import Rule
from neurogeny.grammars.bitstring.bits import unpack

if TYPE_CHECKING:
    import pandas as pd


class Population:
    """Organisms are numbered by their place in it, row by row of the world."""

    def __init__(self, engine: Engine, brain_builder: BrainBuilder, squares: np.ndarray | None = None) -> None:
        """Of all the living, or of those in some occupied squares."""
        self._brain_builder, self.step, self.actions = brain_builder, engine.step, list(engine.action_names)
        self.length = engine.spec.scenario.world.length
        self._living = living = engine.organisms(squares)
        self.squares, self.ids, self.ages = living.squares, living.ids, self.step - living.birth_steps
        self.x, self.y, self.headings = living.x, living.y, living.headings
        self.genotype_bits, self.fired, self.drives = living.genotype_bits, living.fired, living.drives
        self.quantities = {name: engine.amounts(name, self.squares) for name in engine.quantities}
        for values in (*vars(self).values(), *self.quantities.values()):
            if isinstance(values, np.ndarray):
                values.flags.writeable = False  # Changing a copy would not change the world.

    def __repr__(self) -> str:
        return f"<Population of {len(self):,}, at step {self.step:,}>"

    def _repr_html_(self) -> str:
        from neurogeny.reports.notebooks import as_html

        return as_html(repr(self), [self.to_frame()])

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def places(self) -> dict[int, int]:
        """Each id's place."""
        return dict(zip(self.ids.tolist(), range(len(self)), strict=True))

    def parents(self, place: int) -> tuple[int, ...]:
        """The ids of the one that acted and of any mate. A founder has none."""
        return tuple(parent for parent in self._living.parents[place].tolist() if parent >= 0)

    def children_of(self, parent: int) -> np.ndarray:
        return np.flatnonzero((self._living.parents == parent).any(axis=1))

    def genotype(self, place: int) -> str:
        return unpack(self._living.genotype_words[place], self.genotype_bits[place])

    def rules(self, place: int) -> tuple[Rule, ...]:
        return self._brain_builder.rules_of(self.genotype(place))

    def brain(self, place: int) -> GebBrain:
        """As far as it has developed, with its present activity."""
        brain = self._brain_builder.grow(self.rules(place), int(self._living.passes[place]))
        brain.set_activity(self._living.outputs[place], self._living.vetoes[place])
        return brain

    def to_frame(self) -> "pd.DataFrame":
        """An action or a quantity whose name is taken gets a column `drive_NAME` or `quantity_NAME`."""
        import pandas as pd

        columns = {"id": self.ids, "x": self.x, "y": self.y, "heading": self.headings, "age": self.ages}
        drives = dict(zip(self.actions, self.drives.T, strict=True))
        columns["genotype_bits"] = self.genotype_bits
        for kind, named in ("drive", drives), ("quantity", self.quantities):
            columns |= {f"{kind}_{name}" if name in columns else name: values for name, values in named.items()}
        return pd.DataFrame(columns)
