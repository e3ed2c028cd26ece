"""Measuring a live world: rows of the series, and snapshots."""

import math
from typing import Any

import numpy as np

from geb.engine import census, layout, upkeep
from geb.engine.blueprints import SIGNATURE_WORDS
from geb.engine.host import Engine
from geb.engine.state import LANDMARKS, Library
from geb.scenario import PAPER_ACTIONS
from geb.snapshots import INTERACTIONS, Census, Snapshot, to_blob
from neurogeny.grammars.bitstring.breeding import Pool
from neurogeny.neurons.levels import ONE, THRESHOLD

_SHARP_TURN = round(THRESHOLD * ONE)


class Surveyor:
    def __init__(self, engine: Engine) -> None:
        self._engine, self._library_bytes = engine, 2**16 + 256 * engine.world.squares
        self._library: Library | None = None
        self._bits = 0
        names = [one.name for one in engine.actions]
        self._watched: Any = [names.index(name) if name in names else -1 for name in PAPER_ACTIONS[:4]]

    def sample(self) -> dict[str, int | float | None]:
        """A row of the series. The mean of an extinct world is None."""
        self._engine.decode_newborn()
        return self.glance() | self._plugin_figures()

    def glance(self) -> dict[str, int | float | None]:
        """The same for less work, but without plugins' figures, and with `rules` too low unless all are decoded."""
        world = self._engine.world
        bits, rules, neurons, mating_only, fighting, spinning = census.tally(world, _SHARP_TURN, *self._watched)
        population = world.population
        means = [total / population if population else None for total in (bits, rules, neurons)]
        return {
            "population": population,
            "births": world.births,
            "kills": world.kills,
            "turns": world.turns,
            **dict(zip(("genotype_bits", "rules", "neurons"), means, strict=True)),
            "mating_only": mating_only,
            "fighting": fighting,
            "spinning": spinning,
        }

    def _plugin_figures(self) -> dict[str, int | float | None]:
        """How many organisms fired each action that the paper lacks, and the mean of each quantity."""
        engine = self._engine
        figures: dict[str, int | float | None] = {}
        added = [(index, one.name) for index, one in enumerate(engine.actions) if one.name not in PAPER_ACTIONS]
        if added or engine.quantities:
            living = engine.living
            fired = engine.world.organisms["fired"][living]
            figures = {f"fired_{name}": int(np.count_nonzero(fired >> index & 1)) for index, name in added}
            for amounts, (name, on_organisms) in zip(engine.world.amounts, engine.quantities, strict=True):
                counted = amounts[living] if on_organisms else amounts
                figures[f"mean_{name}"] = math.fsum(counted.tolist()) / len(counted) if len(counted) else None
        return figures

    def _call_roll(self, pool: Pool, rows: np.ndarray) -> census.Roll:
        size = len(rows)
        roll = census.Roll(
            size=size,
            rows=rows.astype(np.int64),
            members=np.empty(size, np.int32),
            distinct=np.empty(size, np.int64),
            lengths=np.empty(size, np.int32),
            signatures=np.empty((size, SIGNATURE_WORDS), np.int64),
            distances=np.empty(size, np.int64),
            landmarks=np.zeros(LANDMARKS, np.int64),
        )
        while True:
            if self._library is None or self._bits < pool.capacity:
                self._bits, engine = pool.capacity, self._engine
                self._library = layout.make_library(
                    engine.scenario, engine.world.growth, self._bits, self._library_bytes, 256
                )
            layout.empty_library(self._library)
            if census.call_roll(self._library, pool, roll):
                break
            self._library, self._library_bytes = None, 2 * self._library_bytes
        roll.lengths = roll.lengths[: roll.sets]
        roll.text = np.empty(roll.lengths.sum(), np.int64)
        census.write_roll(roll)
        roll.counts = np.bincount(roll.members)
        return roll

    def _real_roll(self) -> census.Roll:
        world = self._engine.world
        return self._call_roll(world.pool, world.organisms["genotype"][self._engine.living])

    def census(self) -> tuple[Census, np.ndarray]:
        """The rule sets now alive, and which of them each organism has, row by row of the world."""
        roll = self._real_roll()
        return Census(roll.counts, roll.lengths, roll.text, roll.landmarks[:0]), roll.members

    def snapshot(self, begin_period: bool) -> Snapshot:
        """If this begins a period, interactions count from zero under new landmarks, and the shadow is reset."""
        engine, world, shadow = self._engine, self._engine.world, self._engine.shadow
        census.count_listening(engine.worker)
        counts = world.interactions.reshape(len(INTERACTIONS), LANDMARKS, LANDMARKS)
        interactions = counts[:, : world.growth.landmark_count, : world.growth.landmark_count].copy()
        counts[-1] = 0
        shadow_components = None
        if shadow.enabled:
            bag = self._call_roll(shadow.pool, shadow.rows[: shadow.count])
            shadow_components = to_blob(np.unique(census.components_of(bag.text, bag.lengths)[0]))

        roll, landmarks = self._real_roll(), 0
        if begin_period and roll.sets:
            counts[:] = 0
            census.choose_landmarks(world.growth, roll)
            landmarks = world.growth.landmark_count
            engine.decode_newborn()
            upkeep.assign_landmarks(engine.worker)
            if shadow.enabled:
                engine.reset_shadow()
        listed, owners = census.components_of(roll.text, roll.lengths)
        components, which = np.unique(listed, return_inverse=True)
        carriers = roll.counts[owners]
        row = {
            "complexity": census.complexity(world),
            "census": to_blob(roll.counts, roll.lengths, roll.text, roll.landmarks[:landmarks]),
            "components": to_blob(components, np.bincount(which, carriers).astype(np.int64)),
            "shadow_components": shadow_components,
            "interactions": to_blob(np.array(interactions.shape), interactions),
        }
        return Snapshot(world.step, row)
