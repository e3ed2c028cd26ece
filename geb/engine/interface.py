"""The engine as the rest of Geb sees it. Only `advance` and `begin_period` change a world: all else gives copies."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Self

import numpy as np

from geb.engine import saving
from geb.engine.host import Host
from geb.engine.measuring import listening, totals
from geb.engine.measuring.census import CensusTaker
from geb.engine.specs import ActionSpec, Census, Organisms
from geb.engine.state import FULL_TURN, LANDMARKS, LISTENING, MAX_ACTIONS, SQUARE
from geb.scenario import PAPER_ACTIONS, GebScenario
from neurogeny.neurons.levels import ONE, THRESHOLD
from neurogeny.runs.protocol import Arrays

_INTERPRETED_COST = 50
_SHARP_TURN = round(THRESHOLD * ONE)


class Engine:
    """One world. Make it with `founded`, `restored` or `held_still`."""

    def __init__(self, host: Host) -> None:
        self._host, self._world = host, host.world
        self._census_taker = CensusTaker(host.scenario, host.world.growth)
        self.prefixes = MappingProxyType({one.name: one.prefix for one in host.actions})
        self.action_names = tuple(self.prefixes)
        self.quantities = MappingProxyType(dict(host.quantities))
        """For each that its actions keep, whether it belongs to organisms and not to squares."""
        self._tallied = [
            self.action_names.index(name) if name in self.action_names else -1 for name in PAPER_ACTIONS[:4]
        ]
        self._is_interpreted = any(one.interpreted for one in host.actions)
        self._read_counts()

    @classmethod
    def founded(cls, scenario: GebScenario, actions: list[ActionSpec], genotypes: Sequence[str], threads: int) -> Self:
        """At step 0, with these genotypes in its first squares."""
        host = Host(scenario, actions, max(map(len, genotypes)), threads)
        host.add_founders(genotypes)
        return cls(host)

    @classmethod
    def restored(cls, scenario: GebScenario, actions: list[ActionSpec], saved: Arrays, threads: int) -> Self:
        host = Host(scenario, actions, int(saved["genotype_sizes"].max(initial=1)), threads)
        saving.load(host, saved)
        return cls(host)

    @classmethod
    def held_still(cls, scenario: GebScenario, prefixes: Mapping[str, str], rule_texts: Sequence[str]) -> Self:
        """A world for watching brains, whose organisms face up and have drives, but never act.

        Each square is given the bits of a census's rule set in place of a genotype, or `""` to stay empty.
        """
        actions = [ActionSpec(name, prefix) for name, prefix in prefixes.items()]
        host = Host(scenario, actions, max(map(len, rule_texts)))
        host.world.growth.listed_rules = 1
        host.add_founders(rule_texts)
        host.world.organisms["heading"] = 0
        return cls(host)

    def advance(self, until: int) -> None:
        """Go on to a step, or to extinction."""
        try:
            self._host.advance(until)
        finally:
            self._read_counts()

    def begin_period(self, census: Census) -> np.ndarray:
        """Count interactions afresh, under landmarks from the present census, and reset the shadow.

        Returns the landmarks' places in the census.
        """
        return self._host.begin_period(census)

    def _read_counts(self) -> None:
        """`World.step()` reads these many times, and a struct's fields are slow to read from Python."""
        self.step, self.population, self.last_birth = self._world.step, self._world.population, self._world.last_birth

    @property
    def broken(self) -> bool:
        """Whether an error has left it in the middle of a step."""
        return self._host.broken

    @property
    def step_cost(self) -> int:
        """Roughly how long a step takes, counted in turns of a young world's organisms."""
        world = self._world
        turn = (_INTERPRETED_COST if self._is_interpreted else world.blocks) + world.pool.capacity // 20_000
        return turn * world.squares

    def save(self) -> Arrays:
        return saving.save(self._host)

    def digest(self) -> str:
        return saving.digest(self._host)

    def events(self) -> np.ndarray:
        """The latest step's, in order: each one's `kind`, its `square`, and the ids of `actor`, `other` and `child`.

        The kind is `KILL`, `BIRTH`, or else a birth in which the child replaced `other`, the mate.
        """
        log = self._host.thread.log
        return log.events[: log.count].copy()[["kind", "actor", "other", "child", "square"]]

    def ids(self) -> np.ndarray:
        """Of the living, row by row of the world, as in all that follows."""
        return self._world.organisms["id"][self._host.living]

    def birth_steps(self, ids: np.ndarray) -> np.ndarray:
        """An id tells this, even of the dead."""
        return ids // (self._world.squares * MAX_ACTIONS)

    def fired(self) -> np.ndarray:
        return self._world.organisms["fired"][self._host.living].astype(int)

    def genotypes(self) -> list[str]:
        return [self._world.pool.read(row) for row in self._world.organisms["genotype"][self._host.living]]

    def organisms(self) -> Organisms:
        self._host.require_whole_step()
        world, squares = self._world, self._host.living
        living = world.organisms[squares]
        words, bits = world.pool.packed(living["genotype"])
        return Organisms(
            squares=squares,
            ids=living["id"],
            birth_steps=self.birth_steps(living["id"]),
            parents=np.column_stack([living["actor_parent"], living["mate_parent"]]),
            x=living["x"] / SQUARE,
            y=living["y"] / SQUARE,
            headings=living["heading"] * (360 / FULL_TURN),
            passes=living["passes"],
            fired=living["fired"].astype(int),
            drives=self.drives(squares),
            genotype_words=words,
            genotype_bits=bits,
            outputs=world.outputs[squares],
            vetoes=world.vetoes[squares],
        )

    def drives(self, squares: np.ndarray | list[int]) -> np.ndarray:
        """From 0 to 1, for these squares' occupants and each action."""
        return self._world.drives[squares, : len(self.action_names)] / ONE

    def amounts(self, quantity: str, of_living: bool = False) -> np.ndarray:
        """In each square, or only in those that are occupied."""
        amounts = self._world.amounts[list(self.quantities).index(quantity)]
        return amounts[self._host.living] if of_living else amounts.copy()

    def sensed_squares(self, square: int) -> np.ndarray:
        """Those of the neighbours from whom a square's occupant now senses something."""
        return listening.sensed_squares(self._host.thread, square)

    def totals(self) -> dict[str, int]:
        """Counts since step 0, and sums over the living, under the names that the series gives them."""
        return dict(zip(totals.TOTALS, totals.tally(self._world, _SHARP_TURN, *self._tallied), strict=True))

    def total_rules(self) -> int:
        """It takes longer than the other totals, as the newborn have to be decoded."""
        return totals.count_rules(self._host.thread)

    def complexity(self) -> int:
        return totals.complexity(self._world)

    def census(self) -> tuple[Census, np.ndarray]:
        """The rule sets now alive, and which of them each organism has."""
        return self._census_taker.take(self._world.pool, self._world.organisms["genotype"][self._host.living])

    def shadow_census(self) -> Census | None:
        shadow = self._host.shadow
        return self._census_taker.take(shadow.pool, shadow.rows[: shadow.count])[0] if shadow.enabled else None

    def interactions(self) -> np.ndarray:
        """Counts by kind and by the landmarks of actor and other: this period's events, and who is listening now."""
        counts = self._world.interactions.reshape(-1, LANDMARKS, LANDMARKS).copy()
        counts[LISTENING] = listening.count_listening(self._host.thread)
        return counts[:, : self._world.growth.landmark_count, : self._world.growth.landmark_count]
