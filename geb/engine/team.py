"""Taking a step with several threads, one for each strip."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from geb.engine.shadow import Shadow
from geb.engine.state import KILL, Worker
from geb.engine.step import DONE, NO_ROOM, WAITING, finish_step, shuffle, take_turns
from geb.engine.strips import plan
from neurogeny.compiled.kernels import kernel
from neurogeny.compiled.structs import grown
from neurogeny.compiled.vectors import load, store, vector_type
from neurogeny.compiled.words import publish
from neurogeny.errors import NeurogenyError

Result = TypeVar("Result")
_EVENT = vector_type("int64", 5)
_REST_SECONDS = 20


@kernel
def _begin(worker: Worker) -> None:
    shuffle(worker.world)
    for rank in range(worker.world.due):
        worker.strip.starts[rank] = worker.world.order[rank]


@kernel
def _take_share(worker: Worker, tiles: int) -> int:
    if worker.strip.count < 0:
        plan(worker.strip, worker.world.due, tiles)
    outcome = take_turns(worker)
    if outcome == DONE:
        publish(worker.strip.progress[worker.strip.number], worker.world.due)
    return outcome


@kernel
def _merge(into: Worker, other: Worker) -> None:
    """Take over another worker's events, keeping them in order of rank, and its counts."""
    ours, theirs = into.event_count - 1, other.event_count - 1
    while theirs >= 0:
        is_ours = ours >= 0 and into.events[ours].rank > other.events[theirs].rank
        source = into.events[ours:] if is_ours else other.events[theirs:]
        store(into.events, ours + theirs + 1, load(_EVENT, source, 0))
        ours, theirs = ours - is_ours, theirs - (not is_ours)
    into.event_count += other.event_count
    into.growth_in_step += other.growth_in_step
    into.turns += other.turns
    into.longest = max(into.longest, other.longest)
    other.event_count = other.growth_in_step = other.turns = 0


@kernel
def _finish(worker: Worker, shadow: Shadow) -> bool:
    return finish_step(worker, shadow)


class Team:
    def __init__(self, workers: list[Worker]) -> None:
        self._workers, self._halted, self._resting_until = workers, False, 0.0
        self._helpers = ThreadPoolExecutor(len(workers) - 1) if len(workers) > 1 else None
        self._wall = self._cpu = 0.0

    def each(self, job: Callable[[Worker], Result]) -> list[Result]:
        """Do a job for every worker at once."""
        others = [self._helpers.submit(job, worker) for worker in self._workers[1:] if self._helpers]
        return [job(self._workers[0]), *(other.result() for other in others)]

    def is_worthwhile(self) -> bool:
        """No thread knows the whole population in mid-step, so it must also be far above its floor."""
        world = self._workers[0].world
        return (
            bool(self._helpers)
            and world.population > 2000 + 8 * world.population_floor
            and time.monotonic() > self._resting_until
        )

    def _take_turns(self, worker: Worker) -> int:
        outcome = NO_ROOM
        try:
            while (outcome := _take_share(worker, len(worker.strip.beside))) == WAITING and not self._halted:
                time.sleep(0)
        finally:
            self._halted |= outcome != DONE
        return outcome

    def take_step(self, shadow: Shadow, make_room: Callable[[], None]) -> None:
        first, wall, cpu = self._workers[0], time.perf_counter(), time.process_time()
        _begin(first)
        first.strip.progress[:] = 0
        for worker in self._workers:
            worker.shares, worker.taken, worker.event_count, worker.strip.count = 1, 0, 0, -1
            worker.strip.seen_progress[:] = 0
        self._halted = False
        while any(outcome != DONE for outcome in self.each(self._take_turns)):
            make_room()
            self._halted = False
        if (
            events := sum(worker.event_count for worker in self._workers) + first.world.events_in_a_turn
        ) > first.event_room:
            first.events, first.event_room = grown(first.events, 2 * events), 2 * events
        for worker in self._workers[1:]:
            _merge(first, worker)
        first.shares = 0
        kills = (first.events["kind"][: first.event_count] == KILL).sum()
        if first.world.population - kills <= first.world.population_floor:
            raise NeurogenyError("seven eighths of the population died in one step: resume with --workers 1")
        while not _finish(first, shadow):
            make_room()
        self._notice_crowding(time.perf_counter() - wall, time.process_time() - cpu)

    def _notice_crowding(self, wall: float, cpu: float) -> None:
        """On a busy machine threads mostly wait for each other, and one alone does better."""
        self._wall, self._cpu = self._wall + wall, self._cpu + cpu
        if self._wall > 1:
            if self._cpu < 0.6 * min(len(self._workers), 4) * self._wall:
                self._resting_until = time.monotonic() + _REST_SECONDS
            self._wall = self._cpu = 0.0
