"""Taking a step with several threads, one for each strip."""

import functools
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

import numpy as np

from geb.engine.shadow import Shadow
from geb.engine.state import BIRTH, KILL, Event, ThreadState
from geb.engine.step import DONE, NO_ROOM, WAITING, finish_step, shuffle, take_turns
from geb.engine.strips import plan
from neurogeny.compiled.kernels import kernel
from neurogeny.compiled.structs import grown
from neurogeny.compiled.vectors import load, store, vector_type
from neurogeny.compiled.words import publish
from neurogeny.errors import NeurogenyError
from neurogeny.runs.stopping import in_abandonable_threads

Result = TypeVar("Result")
_EVENT = vector_type("int64", Event.dtype.itemsize // 8)
_REST_SECONDS = 20


@kernel
def _begin(thread: ThreadState) -> None:
    shuffle(thread.world)
    for rank in range(thread.world.ranked):
        thread.strip.starts[rank] = thread.world.order[rank]


@kernel
def _take_share(thread: ThreadState, tiles: int) -> int:
    if thread.strip.count < 0:
        plan(thread.strip, thread.world.ranked, tiles)
    outcome = take_turns(thread)
    if outcome == DONE:
        publish(thread.strip.progress[thread.strip.number], thread.world.ranked)
    return outcome


@kernel
def _merge(into: ThreadState, other: ThreadState) -> None:
    """Take over another thread's events, keeping them in order of rank, and its counts."""
    ours, theirs = into.log.count - 1, other.log.count - 1
    while theirs >= 0:
        is_ours = ours >= 0 and into.log.events[ours].rank > other.log.events[theirs].rank
        source = into.log.events[ours:] if is_ours else other.log.events[theirs:]
        store(into.log.events, ours + theirs + 1, load(_EVENT, source, 0))
        ours, theirs = ours - is_ours, theirs - (not is_ours)
    into.log.count += other.log.count
    into.log.population_change += other.log.population_change
    into.turns += other.turns
    into.longest = max(into.longest, other.longest)
    other.log.count = other.log.population_change = other.turns = 0


@kernel
def _finish(thread: ThreadState, shadow: Shadow) -> bool:
    return finish_step(thread, shadow)


def _require_floor_kept(thread: ThreadState) -> None:
    """One thread alone would have stopped killing there."""
    world, kinds = thread.world, thread.log.events["kind"][: thread.log.count]
    if world.population - np.count_nonzero(kinds == KILL) < world.population_floor:
        changes = (kinds == BIRTH).astype(int) - (kinds == KILL)
        if world.population + changes.cumsum().min() < world.population_floor:
            raise NeurogenyError("seven eighths of the population was killed in one step: resume with --workers 1")


class StripThreads:
    def __init__(self, threads: list[ThreadState], may_loop: bool) -> None:
        """`may_loop` says that a plugin might never return."""
        self._may_loop = may_loop
        self._threads, self._halted, self._resting_until = threads, False, 0.0
        self._helpers = ThreadPoolExecutor(len(threads) - 1) if len(threads) > 1 else None
        self._wall, self._cpu, self._has_stepped = 0.0, 0.0, False

    def each(self, job: Callable[[ThreadState], Result]) -> list[Result]:
        """Do a job for every thread at once."""
        others = [self._helpers.submit(job, thread) for thread in self._threads[1:] if self._helpers]
        try:
            first = job(self._threads[0])
        finally:
            wait(others)
        return [first, *(other.result() for other in others)]

    def _watched(self, job: Callable[[ThreadState], Result], count: int) -> list[Result]:
        """Do a job that calls plugins, for the first threads at once."""
        if self._may_loop:
            return in_abandonable_threads([functools.partial(job, thread) for thread in self._threads[:count]])
        return self.each(job) if count > 1 else [job(self._threads[0])]

    def is_worthwhile(self) -> bool:
        """No thread knows the whole population in mid-step, so it must also be far above its floor."""
        world = self._threads[0].world
        return (
            bool(self._helpers)
            and world.population > 2000 + 8 * world.population_floor
            and time.monotonic() > self._resting_until
        )

    def _take_turns(self, thread: ThreadState) -> int:
        outcome = NO_ROOM
        try:
            while (outcome := _take_share(thread, len(thread.strip.beside))) == WAITING and not self._halted:
                time.sleep(0)
        finally:
            self._halted |= outcome != DONE
        return outcome

    def take_step(self, shadow: Shadow, make_room: Callable[[], None]) -> None:
        first, wall, cpu = self._threads[0], time.perf_counter(), time.process_time()
        _begin(first)
        first.strip.progress[:] = 0
        for thread in self._threads:
            thread.uses_strip, thread.taken, thread.log.count, thread.strip.count = 1, 0, 0, -1
            thread.strip.seen_progress[:], thread.turn.population_floor = 0, -(2**62)
        self._halted = False
        while any(outcome != DONE for outcome in self._watched(self._take_turns, len(self._threads))):
            make_room()
            self._halted = False
        if (
            events := sum(thread.log.count for thread in self._threads) + first.world.events_in_a_turn
        ) > first.log.room:
            first.log.events, first.log.room = grown(first.log.events, 2 * events), 2 * events
        for thread in self._threads[1:]:
            _merge(first, thread)
        first.uses_strip, first.turn.population_floor = 0, first.world.population_floor
        _require_floor_kept(first)
        while not self._watched(lambda thread: _finish(thread, shadow), 1)[0]:
            make_room()
        self._notice_crowding(time.perf_counter() - wall, time.process_time() - cpu)

    def _notice_crowding(self, wall: float, cpu: float) -> None:
        """On a busy machine threads mostly wait for each other, and one alone does better."""
        if not self._has_stepped:  # The first step may have waited for the compiler.
            self._has_stepped = True
            return
        self._wall, self._cpu = self._wall + wall, self._cpu + cpu
        if self._wall > 1:
            if self._cpu < 0.6 * min(len(self._threads), 4) * self._wall:
                self._resting_until = time.monotonic() + _REST_SECONDS
            self._wall = self._cpu = 0.0
