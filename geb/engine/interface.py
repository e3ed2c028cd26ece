"""The engine as the rest of Geb sees it. Its methods for measuring a world change nothing, and give copies."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from types import MappingProxyType
from typing import Self

import numpy as np

from geb.engine import saving
from geb.engine.allocation import places_in
from geb.engine.changes import Changes
from geb.engine.crossing import Crossings
from geb.engine.host import Host
from geb.engine.measuring import listening, totals
from geb.engine.measuring.census import CensusTaker
from geb.engine.specs import Census, Organisms, PluginSpec, Position, WorldSpec
from geb.engine.state import FULL_TURN, LISTENING, MAX_ACTIONS, NOBODY, SQUARE
from geb.scenario import PAPER_ACTIONS, GebScenario
from neurogeny.grammars.bitstring.breeding import Pool
from neurogeny.neurons.levels import ONE, THRESHOLD
from neurogeny.runs.protocol import Arrays

_INTERPRETED_COST = 50
_SHARP_TURN = round(THRESHOLD * ONE)
_EVENT = np.dtype([(name, np.int64) for name in ("kind", "parents", "plugin", "actor", "other", "child", "square")])


def _loaded(spec: WorldSpec, saved: Arrays, threads: int) -> Host:
    host = Host(spec, int(saved["genotype_sizes"].max(initial=1)), threads)
    saving.load(host, saved)
    return host


class Engine:
    """One world. Make it with `founded`, `restored`, `staged` or `held_still`."""

    def __init__(self, host: Host) -> None:
        self._changes = Changes(from_python=False)
        self._earlier_events, self._later_events = list[tuple[int, ...]](), self._changes.events
        """Those of the latest step that come before and after what the host has logged."""
        self._earlier_arrivals: dict[int, str] = {}
        self._use(host)

    def _use(self, host: Host) -> None:
        self._host, self._world, self.spec = host, host.world, host.spec
        self._census_taker = CensusTaker(host.scenario, host.world.growth)
        self.action_names = tuple(one.name for one in self.spec.actions)
        self.quantities = MappingProxyType({one.name: one.on_organisms for one in self.spec.quantities})
        """For each that its plugins keep, whether it belongs to organisms and not to squares."""
        self._tallied = [
            self.action_names.index(name) if name in self.action_names else -1 for name in PAPER_ACTIONS[:4]
        ]
        self._is_interpreted = any(one.interpreted for one in self.spec.plugins)
        if self.spec.walls is not None:
            for square in np.flatnonzero(self.spec.walls & (places_in(self._world) != NOBODY)).tolist():
                self.remove(square, "map")
        self._read_counts()

    @classmethod
    def founded(cls, spec: WorldSpec, genotypes: Sequence[str], threads: int) -> Self:
        """At step 0, with these genotypes in its first open squares."""
        host, squares = Host(spec, max(map(len, genotypes)), threads), spec.open_squares[: len(genotypes)].tolist()
        by_square = dict(zip(squares, genotypes, strict=True))
        host.add_founders([by_square.get(square, "") for square in range(squares[-1] + 1)])
        return cls(host)

    @classmethod
    def restored(cls, spec: WorldSpec, saved: Arrays, threads: int) -> Self:
        """Any who stand where the map now has a wall die."""
        return cls(_loaded(spec, saved, threads))

    @classmethod
    def staged(cls, spec: WorldSpec, rule_texts: Sequence[str], stock: Sequence[str] = ()) -> Self:
        """A world whose squares are given the bits of a census's rule sets in place of genotypes, or `""` for none.

        Each child is a copy of one of the `stock`, or with none, of one parent. Up to 63 zeros may follow a rule set,
        and its `genotype_bits` then tell who is who.
        """
        breeding = spec.scenario.breeding.model_copy(update={"crossover_offset": 0, "mutations": 0})
        record = spec.scenario.record.model_copy(update={"shadow": False})
        scenario = spec.scenario.model_copy(update={"breeding": breeding, "record": record})
        host = Host(replace(spec, scenario=scenario), max(map(len, [*rule_texts, *stock])), stock=len(stock))
        host.world.growth.listed_rules = host.world.pool.keeps_length = 1
        host.add_founders([*rule_texts, *[""] * (host.world.squares + 1 - len(rule_texts)), *stock])
        return cls(host)

    @classmethod
    def held_still(
        cls, scenario: GebScenario, actions: Mapping[str, str], senses: Mapping[str, str], rule_texts: Sequence[str]
    ) -> Self:
        """A staged world whose organisms face up and have drives, but never act. Their senses read 0.

        Actions and senses are given by their prefixes.
        """
        idle = [PluginSpec("action", name, prefix=prefix) for name, prefix in actions.items()]
        blank = [PluginSpec("sense", name, prefix=prefix) for name, prefix in senses.items()]
        engine = cls.staged(WorldSpec(scenario, idle, senses=blank), rule_texts)
        engine._world.organisms["heading"] = 0
        return engine

    @staticmethod
    def step_of(saved: Arrays) -> int:
        return int(saved["counters"][0])

    # Changing it.

    def compile_step(self) -> None:
        """So that the first step does not have to."""
        self._host.compile_step()

    def advance(self, until: int) -> None:
        """Go on to a later step, or to the first that ends with nobody alive."""
        changes, before = self._changes, self.step
        try:
            self._host.advance(until)
        finally:
            self._read_counts()
        self._earlier_events = changes.events if changes.from_python and self.step == before + 1 else []
        self._earlier_arrivals = changes.arrivals
        if changes.is_used:
            self._changes = Changes(from_python=False)
            self._later_events = self._changes.events

    def change_to(self, spec: WorldSpec, refilled: Iterable[str] = ()) -> None:
        """Go on under other settings, as a fork would. `refilled` are quantities to take from their grids again."""
        saved, events = self.save(), self.events().tolist()
        for quantity in refilled:
            saved.pop(saving.grid_key(quantity), None)
        host = _loaded(spec, saved, self._host.threads)
        self._earlier_events = events[: len(events) - len(self._later_events)]
        self._use(host)

    def begin_edits(self) -> None:
        """The changes from here to the next step are made from Python, and count among that step's events."""
        self._host.require_whole_step()
        if not self._changes.from_python:
            self._changes = Changes(from_python=True)

    def random(self, count: int) -> np.ndarray:
        """Numbers in [0, 1) for changes, which depend only on the seed, the step and the changes before."""
        return self._changes.random(self._host, count)

    def check_room(self, bits: int, count: int) -> None:
        """Raise `InputError` unless this many genotypes, of up to this length, can be added."""
        self._changes.check_room(self._host, bits, count)

    def add(self, genotype: str, position: Position, heading: float | None) -> int:
        """In a free square. Gives its id."""
        identity = self._changes.add(self._host, genotype, position, heading)
        self.population += 1
        return identity

    def remove(self, square: int, cause: str) -> None:
        self._changes.remove(self._host, square, cause)
        self.population = self._world.population

    def move(self, square: int, position: Position, heading: float | None) -> None:
        """Within its square, or to a free one."""
        self._changes.move(self._host, square, position, heading)

    def set_amounts(self, quantity: str, squares: np.ndarray, amounts: np.ndarray) -> None:
        self._changes.set_amounts(self._host, list(self.quantities).index(quantity), squares, amounts)

    def begin_period(self) -> None:
        """Count interactions afresh, and reset the shadow."""
        self._host.begin_period()

    def _read_counts(self) -> None:
        """`World.step()` reads these many times, and a struct's fields are slow to read from Python."""
        self.step, self.population, self.last_birth = self._world.step, self._world.population, self._world.last_birth

    # Measuring it.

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

        `other` has died unless the kind is `BIRTH` or `ARRIVAL`. `child` is -1 unless one has come, with this many
        `parents`: the actor, and then `other`. `plugin` is a place in `spec.plugins`, or -1 for a change from outside.
        """
        log, (earlier, later) = self._host.thread.log, (self._earlier_events, self._later_events)
        logged = log.events[: log.count][list(_EVENT.names or ())].astype(_EVENT)
        return (
            np.concatenate([np.array(earlier, _EVENT), logged, np.array(later, _EVENT)]) if earlier or later else logged
        )

    def living(self) -> np.ndarray:
        """The occupied squares."""
        return self._host.living

    def is_taken(self, square: int) -> bool:
        return places_in(self._world)[divmod(square, self._world.length)] != NOBODY

    def ids(self, among: np.ndarray | None = None) -> np.ndarray:
        """Of the living, row by row of the world, as in all that follows; or of any that are in these squares."""
        if among is None:
            return self._world.organisms["id"][self._host.living]
        return self._world.organisms["id"][
            among[places_in(self._world)[np.divmod(among, self._world.length)] != NOBODY]
        ]

    def birth_steps(self, ids: np.ndarray) -> np.ndarray:
        """An id tells this, even of the dead."""
        return ids // (self._world.squares * MAX_ACTIONS)

    def genotype_bits(self) -> np.ndarray:
        return self._world.pool.sizes[self._world.organisms["genotype"][self._host.living]]

    def arrivals(self) -> dict[int, str]:
        """The genotypes of those that have been added since the step before the latest, by id."""
        return self._earlier_arrivals | self._changes.arrivals

    def fired(self) -> np.ndarray:
        return self._world.organisms["fired"][self._host.living].astype(int)

    def genotypes(self) -> list[str]:
        return [self._world.pool.read(row) for row in self._world.organisms["genotype"][self._host.living]]

    def organisms(self, squares: np.ndarray | None = None) -> Organisms:
        """All the living, or those in these occupied squares."""
        self._host.require_whole_step()
        world, squares = self._world, self._host.living if squares is None else squares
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

    def amounts(self, quantity: str, squares: np.ndarray | None = None) -> np.ndarray:
        """In every square, or in these."""
        amounts = self._world.amounts[list(self.quantities).index(quantity)]
        return amounts.copy() if squares is None else amounts[squares]

    def sensed_squares(self, square: int) -> np.ndarray:
        """Those of the neighbours from whom a square's occupant now senses something."""
        return listening.sensed_squares(self._host.thread, square)

    def totals(self) -> dict[str, int]:
        """Counts since step 0, and sums over the living, under the names that the series gives them."""
        return dict(zip(totals.TOTALS, totals.tally(self._world, _SHARP_TURN, *self._tallied), strict=True))

    def deaths(self) -> dict[str, int]:
        """Other than kills and replacements, since step 0, by cause."""
        return self._host.deaths

    def added(self) -> int:
        """How many have been added from outside since step 0."""
        return self._host.added

    def total_rules(self) -> int:
        """It takes longer than the other totals, as the newborn have to be decoded."""
        return totals.count_rules(self._host.thread)

    def rule_spans(self) -> list[list[tuple[int, int]]]:
        """For each of the living, where each of its kept rules begins and ends in its genotype."""
        decoder, spans = self._host.thread.cache.decoder, []
        for square in self._host.living.tolist():
            count = totals.decode(self._host.thread, square)
            spans.append(list(zip(decoder.begins[:count].tolist(), decoder.ends[:count].tolist(), strict=True)))
        return spans

    def complexity(self) -> int:
        return totals.complexity(self._world)

    def census(self) -> tuple[Census, np.ndarray]:
        """The rule sets now alive, and which of them each organism has."""
        return self._census_taker.take(self._world.pool, self._world.organisms["genotype"][self._host.living])

    def shadow_census(self) -> tuple[Census | None, np.ndarray]:
        shadow = self._host.shadow
        if not shadow.enabled:
            return None, np.zeros(0, int)
        return self._census_taker.take(shadow.pool, shadow.rows[: shadow.count])

    def islands_at(self, squares: np.ndarray) -> np.ndarray:
        """0 for each, if walls do not part the world."""
        return np.zeros(len(squares), int) if self.spec.islands is None else self.spec.islands[squares]

    def islands_of(self, rule_sets: np.ndarray) -> np.ndarray:
        """Of each rule set of a census, given each organism's. One that is on several has 0."""
        homes = self.islands_at(self.living())
        islands = homes[np.unique(rule_sets, return_index=True)[1]]
        islands[rule_sets[islands[rule_sets] != homes]] = 0
        return islands

    def census_of(self, genotypes: Sequence[tuple[int, int]]) -> tuple[Census, np.ndarray]:
        """The same for any genotypes, each given as a number, first bit lowest, and a length."""
        pool = Pool(len(genotypes), max((bits for _, bits in genotypes), default=1))
        size = 8 * pool.words.shape[1]
        joined = b"".join([number.to_bytes(size, "little") for number, _ in genotypes])
        pool.words[:] = np.frombuffer(joined, np.int64).reshape(pool.words.shape)
        pool.sizes[:] = [bits for _, bits in genotypes]
        return self._census_taker.take(pool, np.arange(len(genotypes)))

    def crossings(self) -> Crossings:
        """Take this before a step, to ask how that step's children were made."""
        return Crossings(self._host)

    def interactions(self) -> np.ndarray:
        """Counts of each of kind of interaction in this period. Listening is the pairs who do so now."""
        counts = self._world.interactions.copy()
        counts[LISTENING] = self.count_sources().sum()
        return counts

    def count_sources(self) -> np.ndarray:
        """For each square, how many `sensed_squares` it has."""
        return listening.count_sources(self._host.thread)

    def crowding(self) -> np.ndarray:
        """For each square's occupant, the sum of gain over distance for its neighbours: on its left, and its right."""
        return listening.crowding(self._host.thread)

    def inputs_of(self, square: int) -> np.ndarray:
        """What would now arrive at each of its occupant's neurons, by number, where `ONE` is 1."""
        return listening.inputs_of(self._host.thread, square)
