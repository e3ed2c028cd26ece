"""The world that a viewer shows, and the organism that it follows. It draws nothing and knows no keys."""

import time
from typing import cast

import numpy as np

from geb.changes.schedule import events_of
from geb.engine import DEATH, KILL, REPLACEMENT
from geb.organisms.population import Population
from geb.recording.simulation import GebSimulation
from geb.run import GebRun
from geb.view.history import RunHistory
from neurogeny.runs.recorder import Recorder
from neurogeny.runs.replay import require_same_plugins
from neurogeny.view.chrome import Marks
from neurogeny.view.speed import FLAT_OUT, PlaybackSpeed

_ENDINGS = KILL, REPLACEMENT, DEATH
_MOST_MARKS = 1000
_SPEEDS = (0.5, 1, 2, 5, 10, 30, 60, 300, FLAT_OUT)
UNKNOWN = 0
"""The species of everyone while the run's past is still being read."""


class Followed:
    """An organism as it was last seen, and once it is dead, how it died."""

    def __init__(self, population: Population, place: int, species: int) -> None:
        self.id, self.seen, self.place, self.species, self.fate = (
            int(population.ids[place]),
            population,
            place,
            species,
            "",
        )


class GebPlayback:
    """With a recorder it shows a run as that is made. Without, it plays a copy, and can jump about."""

    def __init__(self, run: GebRun, recorder: Recorder | None = None, start: int | None = None) -> None:
        self.run, self.recorder, self.speed = run, recorder, PlaybackSpeed(_SPEEDS, 30 if recorder else 10)
        self.followed: Followed | None = None
        self.pauses_at_death, self.keeps_up = True, start is None and not recorder
        self.history = RunHistory(run)
        self.history.read_to(run)
        self.target = run.clock if start is None else start
        if not recorder:  # It plays on past the end, where no record could show that a plugin has changed.
            require_same_plugins(run.at(self.target).segment, self.target)
        self._source = recorder or run.replay(self.target)
        self._looked, self._steps_a_second = time.monotonic(), 100.0
        self._population: Population | None = None
        self._species: tuple[Population, np.ndarray] | None = None
        self._marks: tuple[object, Marks] = None, Marks.of({})
        self._warm_up()

    def _warm_up(self) -> None:
        """Compile what following an organism needs now, so that the window does not freeze at the first click."""
        self.run.brain_builder.grow(self.run.brain_builder.rules_of("1" * 20)).to_networkx()
        for square in self.population.squares[:1].tolist():
            self.simulation.engine.sensed_squares(square)

    @property
    def simulation(self) -> GebSimulation:
        return cast(GebSimulation, self._source.simulation)

    @property
    def step(self) -> int:
        return self.simulation.clock

    @property
    def end(self) -> int:
        return max(self.run.clock, self.step, (self.recorder.until if self.recorder else None) or 0)

    @property
    def label(self) -> str:
        return f"{self.run.name}-step-{self.step}"

    @property
    def replaying(self) -> bool:
        return self.step < self.target and self.simulation.state != "extinct"

    @property
    def population(self) -> Population:
        if self._population is None or self._population.step != self.step:
            self._population = Population(self.simulation.engine, self.simulation.brain_builder)
        return self._population

    @property
    def species(self) -> np.ndarray:
        """Of each organism: the likeliest of those at the last snapshot."""
        if self._species is None or self._species[0] is not self.population:
            sorter = self.history.sorter_at(self.step)
            if sorter is None or not len(self.population):
                return np.full(len(self.population), UNKNOWN)
            self._species = self.population, sorter.species_in(self.simulation.engine)
        return self._species[1]

    def seek(self, share: float) -> None:
        self.keeps_up, first = share > 0.99, self.run.timeline.checkpoints[0].clock
        self._jump(self.run.clock if self.keeps_up else max(round(share * self.end), first))

    def _jump(self, step: int) -> None:
        nearest = max(checkpoint.clock for checkpoint in self.run.timeline.checkpoints if checkpoint.clock <= step)
        if not nearest <= self.step <= step:
            self._source = self.run.replay(min(step, self.run.clock))
        self.target, self.followed = step, None

    def _look_for_more(self) -> None:
        """Another process may be writing the run."""
        self._looked, latest = time.monotonic(), self.run.reopened()
        if latest.clock > self.run.clock:
            self.history.read_to(latest)
        self.run = latest
        if self.keeps_up and latest.clock > self.step and not self.followed and not self.speed.paused:
            self._jump(latest.clock)

    def work(self, elapsed: float, budget: float) -> bool:
        deadline = time.perf_counter() + budget
        if not self.recorder and time.monotonic() - self._looked > 1:
            self._look_for_more()
        self.history.catch_up(budget / 2)
        until = self.target if self.replaying else self.step + self.speed.due(elapsed)
        if self.recorder and self.recorder.until is not None:
            until = min(until, self.recorder.until)
        while self.step < until and self.simulation.state != "extinct":
            started, before, following = time.perf_counter(), self.step, self.followed and not self.followed.fate
            stride = 1 if following else max(1, int(self._steps_a_second * (deadline - started) / 2))
            self.advance(min(until, before + stride))
            self._steps_a_second = (self.step - before) / (time.perf_counter() - started)
            if time.perf_counter() > deadline - budget / 10 or (following and self.speed.paused):
                break
        return (self.replaying or self.speed.flat_out) and self.simulation.state != "extinct"

    def advance(self, until: int) -> None:
        self.history.add_records(self._source.advance(until))
        if self.followed and not self.followed.fate:
            events = self.simulation.engine.events()
            for event in events[(events["other"] == self.followed.id) & np.isin(events["kind"], _ENDINGS)]:
                self.followed.fate = f"{self._fate(event)} in step {self.step:,}."
                self.speed.paused |= self.pauses_at_death

    def _fate(self, event: np.void) -> str:
        if event["kind"] == KILL:
            return f"Killed by #{event['actor']}"
        if event["kind"] == REPLACEMENT:
            return f"Replaced by {'its own child with' if event['parents'] == 2 else 'a child of'} #{event['actor']}"
        causes = {place: one.name for place, one in enumerate(self.simulation.engine.spec.plugins)}
        return f"Died of {causes[event['plugin']]}" if event["plugin"] in causes else "Removed from outside"

    def marks(self) -> Marks:
        """The steps at which something is done to the world, up to `end` and somewhat beyond, and what."""
        key = 2 ** self.end.bit_length(), len(self.history.edited)
        if self._marks[0] != key:
            marks = dict.fromkeys(self.history.edited[:: 1 + key[1] // _MOST_MARKS], "changed from Python")
            for segment in self.run.timeline.segments:
                last = key[0] if segment is self.run.timeline.latest else segment.last
                marks |= {segment.first: "fork"} if segment.facts["forked_from"] else {}
                for event in events_of(segment.scenario):
                    steps = event.steps_by(last)
                    marks |= dict.fromkeys(steps[:: 1 + len(steps) // _MOST_MARKS], event.do)
            self._marks = key, Marks.of(marks)
        return self._marks[1]

    def see_followed(self) -> Followed | None:
        """Bring it up to date, if it lives."""
        followed = self.followed
        if followed and not followed.fate and followed.seen is not self.population:
            if len(places := np.flatnonzero(self.population.ids == followed.id)):
                followed.seen, followed.place = self.population, int(places[0])
            else:
                followed.fate = f"Lost to a fork's new walls by step {self.step:,}."
        return followed

    def sensed_squares(self, followed: Followed) -> np.ndarray:
        """Those of the neighbours that it senses."""
        return self.simulation.engine.sensed_squares(int(followed.seen.squares[followed.place]))

    def follow(self, place: int | None) -> None:
        self.followed = None if place is None else Followed(self.population, place, int(self.species[place]))

    def _follow_oldest(self, places: np.ndarray) -> bool:
        if len(places):
            self.follow(int(places[self.population.ages[places].argmax()]))
        return bool(len(places))

    def follow_oldest(self) -> bool:
        return self._follow_oldest(np.arange(len(self.population)))

    def children(self) -> np.ndarray:
        return self.population.children_of(self.followed.id) if self.followed else np.zeros(0, int)

    def follow_child(self) -> bool:
        return self._follow_oldest(self.children())

    def follow_kin(self) -> bool:
        """The oldest other member of its species."""
        if not self.followed:
            return self.follow_oldest()
        kin = (self.species == self.followed.species) & (self.population.ids != self.followed.id)
        return self._follow_oldest(np.flatnonzero(kin))
