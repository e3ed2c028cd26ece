"""Worlds made from a census alone, for experiments that need no replay."""

import dataclasses
from collections import Counter
from collections.abc import Sequence

import numpy as np

from geb.analysis.species_run import SpeciesRun
from geb.analysis.variants import text_of
from geb.engine import Census, Engine, WorldSpec
from neurogeny.grammars.bitstring import Rule
from neurogeny.grammars.bitstring.bits import unpack

_LONGEST, _STOCK = 24, 1000
_PILOTS, _PILOT_STEPS = 3, range(20, 120, 5)


def bits_of(text: bytes, tag: int = 0) -> str:
    """A census's rule set as a staged world takes it, with a tag below 63 that `tags_in` reads back."""
    return unpack(np.frombuffer(text, np.int64), 8 * len(text)) + "0" * (tag + 1)


def bits_of_rules(rules: Sequence[Rule], tag: int = 0) -> str:
    return bits_of(text_of(rules), tag)


def tags_in(engine: Engine) -> np.ndarray:
    return engine.genotype_bits() % 64 - 1


def everyone_in(census: Census, tags: Sequence[int] | np.ndarray | int = 0) -> list[str]:
    """One for each organism. `tags` are its rule sets'."""
    tagged = zip(census.texts, np.broadcast_to(tags, len(census.counts)).tolist(), census.counts.tolist(), strict=True)
    return [bits for text, tag, count in tagged for bits in [bits_of(text, tag)] * count]


class Stage:
    """The world of one moment of a run, as crowded as that was. A large one with no map or grid is cut down."""

    def __init__(self, spec: WorldSpec, population: int) -> None:
        density, world = population / len(spec.open_squares), spec.scenario.world
        if world.length > _LONGEST and spec.walls is None and all(one.grid is None for one in spec.quantities):
            smaller = spec.scenario.model_copy(update={"world": world.model_copy(update={"length": _LONGEST})})
            spec = dataclasses.replace(spec, scenario=smaller)
        self._spec, self.size = spec, min(max(round(density * len(spec.open_squares)), 2), len(spec.open_squares))

    def start(self, founders: Sequence[str], rng: np.random.Generator, stock: Sequence[str] = ()) -> Engine:
        """With up to `size` founders in random squares. Children copy one of the `stock`, or else one parent."""
        scenario = self._spec.scenario.model_copy(update={"seed": int(rng.integers(2**62))})
        squares = [""] * scenario.world.length**2
        for square, bits in zip(rng.permutation(self._spec.open_squares).tolist(), founders, strict=False):
            squares[square] = bits
        return Engine.staged(dataclasses.replace(self._spec, scenario=scenario), squares, stock)

    def reenact(self, everyone: Sequence[str], rng: np.random.Generator) -> Engine:
        """A population that stays as it is, since each child is drawn afresh from it."""
        founders = [everyone[place] for place in rng.integers(len(everyone), size=self.size)]
        return self.start(founders, rng, everyone[:: 1 + (len(everyone) - 1) // _STOCK])

    def newborns_for(self, everyone: Sequence[str], rng: np.random.Generator) -> list[str]:
        """Those whose re-enactment has `everyone` as its living, among whom the long-lived are overrepresented."""
        sorts, wanted = np.unique(everyone, return_counts=True)
        weights, newborns = wanted.astype(float), list(everyone)
        for _ in range(_PILOTS):
            engine, seen = self.reenact(newborns, rng), Counter[str]()
            for step in _PILOT_STEPS:
                engine.advance(step)
                seen.update(engine.genotypes())
            expected = wanted * seen.total() / wanted.sum()
            weights *= (expected + 2) / (np.array([seen[one] for one in sorts]) + 2)
            newborns = sorts[
                np.searchsorted(weights.cumsum() / weights.sum(), (np.arange(_STOCK) + 0.5) / _STOCK)
            ].tolist()
        return newborns


def surroundings(run: SpeciesRun, species: int) -> tuple[Stage, Census, np.ndarray]:
    """In a species' prime: a stage of its own islands, the rule sets there, and which of those are its own."""
    then, homes = run.at(run.prime(species).step), run.homes(species)
    (census, members), spec = then.census(), then.world_spec
    if spec.islands is None or not (is_home := np.isin(spec.islands, homes)).any():
        return Stage(spec, census.counts.sum()), census, members == species
    near = np.isin(then.snapshot().islands, homes) | (members == species)
    spec = dataclasses.replace(spec, walls=~is_home.reshape(spec.wall_grid().shape))
    return Stage(spec, census.counts[near].sum()), census.part(near), members[near] == species
