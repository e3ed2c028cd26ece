"""A copy of all the organisms at one step, in users' units. It stays as it is while the world moves on."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from geb.brains import GebBrain, Wiring
from geb.engine.host import Engine
from geb.engine.state import FULL_TURN, MAX_ACTIONS, NOBODY, SQUARE
from neurogeny.grammars.bitstring import Rule
from neurogeny.grammars.bitstring.bits import unpack
from neurogeny.neurons.levels import ONE

if TYPE_CHECKING:
    import pandas as pd


def birth_step(ids: Any, squares: int) -> Any:
    return ids // (squares * MAX_ACTIONS)


class Population:
    """Organisms are numbered by their place in it, row by row of the world."""

    def __init__(self, engine: Engine, wiring: Wiring) -> None:
        engine.require_whole_step()
        world, self.wiring, self.squares = engine.world, wiring, engine.living
        self.step, self.actions = world.step, [one.name for one in engine.actions]
        self._records = world.organisms[self.squares]
        self._outputs, self._vetoes = world.outputs[self.squares], world.vetoes[self.squares]
        self._words, self.genotype_bits = world.pool.packed(self._records["genotype"])
        self.ids, self.fired = self._records["id"], self._records["fired"].astype(int)
        self.x, self.y = self._records["x"] / SQUARE, self._records["y"] / SQUARE
        self.headings = self._records["heading"] * (360 / FULL_TURN)
        self.ages = self.step - birth_step(self.ids, world.squares)
        self.drives = world.drives[self.squares, : len(self.actions)] / ONE
        self.quantities = {
            name: amounts[self.squares] for amounts, (name, _) in zip(world.amounts, engine.quantities, strict=True)
        }
        for values in (*vars(self).values(), *self.quantities.values()):
            if isinstance(values, np.ndarray):
                values.flags.writeable = False  # Changing a copy would not change the world.

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def places(self) -> dict[int, int]:
        """Each id's place."""
        return dict(zip(self.ids.tolist(), range(len(self)), strict=True))

    def parents(self, place: int) -> tuple[int, ...]:
        """The ids of the one that acted and of its mate. A founder has none."""
        record = self._records[place]
        return () if record["actor_parent"] == NOBODY else (int(record["actor_parent"]), int(record["mate_parent"]))

    def children_of(self, parent: int) -> np.ndarray:
        return np.flatnonzero((self._records["actor_parent"] == parent) | (self._records["mate_parent"] == parent))

    def genotype(self, place: int) -> str:
        return unpack(self._words[place], self.genotype_bits[place])

    def rules(self, place: int) -> tuple[Rule, ...]:
        return self.wiring.rules_of(self.genotype(place))

    def brain(self, place: int) -> GebBrain:
        """As far as it has developed, with its present activity."""
        brain = self.wiring.grow(self.rules(place), int(self._records["passes"][place]))
        brain.set_activity(self._outputs[place], self._vetoes[place])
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
