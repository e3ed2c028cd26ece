"""An organism as a Mesa agent. The engine's arrays own the state, and this is a view of them."""

import itertools
from typing import Any

import mesa

from geb.organisms.brains import GebBrain
from geb.organisms.population import Population
from neurogeny.grammars.bitstring import Rule


class _NoIds:
    def __getitem__(self, model: object) -> Any:
        return itertools.repeat(0)


class Organism(mesa.Agent):
    """It follows its organism from step to step. Once that has died, it shows what it last saw."""

    _ids: Any = _NoIds()  # Mesa 3.3 keeps every model that has made an agent alive in this mapping.

    def __init__(self, model: mesa.Model, population: Population, place: int, unique_id: int) -> None:
        super().__init__(model)
        self.unique_id, self._seen, self._place = unique_id, population, place
        self._looked = population

    def _now(self) -> Population:
        current, changed = self.model.copies
        if changed:
            current = changed.get(self.unique_id, current)
        if current is not self._looked and self._seen is self._looked:
            if (place := current.places.get(self.unique_id)) is not None:
                self._seen, self._place = current, place
            self._looked = current
        return self._seen

    def __repr__(self) -> str:
        return f"<Organism {self.unique_id}>"

    def _repr_html_(self) -> str:
        from neurogeny.reports.notebooks import as_html
        from neurogeny.reports.page import Code

        (x, y), parents = self.position, " and ".join(map(str, self.parents))
        origin = f"It is a child of {parents}" if parents else "It has no parents"
        amounts = ", ".join(f"{name} {amount:.2f}" for name, amount in (self.drives | self.quantities).items())
        facts = (
            f"{'It is' if self.alive else 'It has died. When last seen it was'} of age {self.age:,}, at ({x:.1f}, "
            f"{y:.1f}), heading {self.heading:.0f}°. {origin}. "
            f"Its drives{' and quantities' * bool(self.quantities)}: {amounts}."
        )
        genes = f"Of its {len(self.genotype):,} bits come these rules, and so far this brain:"
        rules = Code("\n".join(map(str, self.rules)) or "no rules")
        return as_html(repr(self), [facts, genes, rules, self.brain.to_networkx().figure()])

    def remove(self) -> None:
        """End its life, if it still has one."""
        if self.alive:
            self.model.remove_organism(self)

    @property
    def alive(self) -> bool:
        return self._now() is self._looked

    @property
    def position(self) -> tuple[float, float]:
        """In squares, x to the right and y down."""
        seen = self._now()
        return seen.x.item(self._place), seen.y.item(self._place)

    @property
    def pos(self) -> tuple[float, float]:
        return self.position

    @pos.setter
    def pos(self, value: object) -> None:
        if value is not None:  # Mesa sets None in every new agent.
            raise AttributeError("to move an organism, use world.move_organism")

    @property
    def heading(self) -> float:
        """In degrees, clockwise from up."""
        return self._now().headings.item(self._place)

    @property
    def age(self) -> int:
        """Steps since the one in which it was born."""
        return self._now().ages.item(self._place)

    @property
    def parents(self) -> tuple[int, ...]:
        """The ids of the one that acted and of any mate. A founder has none."""
        return self._now().parents(self._place)

    @property
    def genotype(self) -> str:
        return self._now().genotype(self._place)

    @property
    def rules(self) -> tuple[Rule, ...]:
        """Its kept rules, in genotype order."""
        return self._now().rules(self._place)

    @property
    def drives(self) -> dict[str, float]:
        """Each action's drive in its latest turn, from 0 to 1."""
        seen = self._now()
        return dict(zip(seen.actions, seen.drives[self._place].tolist(), strict=True))

    @property
    def quantities(self) -> dict[str, float]:
        """What plugins keep for it and for its square."""
        return {name: amounts.item(self._place) for name, amounts in self._now().quantities.items()}

    @property
    def brain(self) -> GebBrain:
        """A copy, as far as it has developed, with its present activity."""
        return self._now().brain(self._place)

    @property
    def species(self) -> int | None:
        """The id of its species in `world.history`, or None once it has died."""
        return self.model.member_species.item(self.model.organisms.places[self.unique_id]) if self.alive else None
