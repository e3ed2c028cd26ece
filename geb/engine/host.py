"""The Python side of the engine: it owns the arrays, and makes room when compiled code runs out."""

import contextlib
import itertools
from collections.abc import Sequence

import numpy as np

from geb.engine import allocation, between_turns, step
from geb.engine.brains.cache import bytes_left
from geb.engine.brains.landmarks import choose_landmarks
from geb.engine.limits import check_memory
from geb.engine.linking import Interpreter, compiled_address, may_loop
from geb.engine.shadow import Shadow
from geb.engine.specs import ActionSpec, Census
from geb.engine.state import MAX_ACTIONS, NOBODY, PLACES, PLANES, ThreadState
from geb.engine.strips import make_strips
from geb.engine.threads import StripThreads
from geb.scenario import GebScenario
from neurogeny.compiled.structs import grown
from neurogeny.errors import NeurogenyError
from neurogeny.runs.stopping import abandonable, in_abandonable_thread, interrupts_deferred

_CACHE_BYTES = 8 * 2**20
_BYTES_PER_SQUARE = 4096
_BYTES_PER_ENTRY = 2048


def _refill(thread: ThreadState) -> bool:
    """Whether a strip's organisms fit in its cache with plenty to spare."""
    cache = thread.cache
    allocation.empty_cache(cache)
    fits = between_turns.regrow(thread, thread.strip.first_square, thread.strip.end_square)
    spare_bytes = bytes_left(cache) / cache.allocator.size
    return fits and min(spare_bytes, 2 * cache.vacancies / len(cache.table)) > 0.75


class Host:
    """An empty world at step 0, to be founded or loaded."""

    def __init__(self, scenario: GebScenario, actions: list[ActionSpec], bits: int, threads: int = 1) -> None:
        self.scenario, self.actions, self.broken = scenario, actions, False
        bits += MAX_ACTIONS * scenario.breeding.crossover_offset
        check_memory(scenario, bits)
        strips = make_strips(scenario, actions, threads)
        self.world = world = allocation.make_world(scenario, actions, allocation.make_pool(scenario, len(strips), bits))
        self._threads = [allocation.make_thread(scenario, world, world.squares + one.number, one) for one in strips]
        self.thread, self._strip_threads = self._threads[0], StripThreads(self._threads)
        pool = allocation.make_pool(scenario, 1, bits if scenario.record.shadow else 0)
        self.shadow = Shadow(
            enabled=int(scenario.record.shadow),
            seed=(scenario.seed or 0) ^ scenario.record.shadow_seed,
            pool=pool,
            rows=np.arange(self.world.squares + 1, dtype=np.int32),
        )
        self._cache_bytes = max(_CACHE_BYTES, _BYTES_PER_SQUARE * world.squares // len(strips))
        self._cache_shape = (0, 0)
        self.quantities = [(name, on_organisms) for one in actions for name, _, on_organisms in one.quantities]
        self._interpreter = Interpreter(self.thread.turn, lambda: self.living)
        self._may_loop = False
        self._link_actions()

    def _link_actions(self) -> None:
        def address(one: ActionSpec, function: object, each_step: bool) -> int:
            assert callable(function)
            parameters = tuple(one.parameters.values())
            if one.interpreted:
                return self._interpreter.address(function, parameters, each_step)
            self._may_loop |= may_loop(function)
            return compiled_address(one.name, function, parameters, each_step)

        self.world.growth.actions["function"] = [
            address(one, one.function, False) if one.function else 0 for one in self.actions
        ]
        self.world.quantities["each_step"] = [
            address(one, quantity.each_step, True) if quantity.each_step else 0
            for one in self.actions
            for _, quantity, _ in one.quantities
        ]

    @property
    def places(self) -> np.ndarray:
        """For each row and column, where in its square an organism stands, or NOBODY."""
        world = self.world
        planes = world.planes[: world.length * PLANES * world.plane_stride]
        return planes.reshape(world.length, PLANES, world.plane_stride)[:, PLACES, : world.length]

    @property
    def living(self) -> np.ndarray:
        """The occupied squares, row by row."""
        return np.flatnonzero(self.places != NOBODY)

    def add_founders(self, genotypes: Sequence[str]) -> None:
        """Fill the first squares, row by row. An empty genotype leaves its square empty."""
        self.world.pool.write(genotypes)
        self.regrow()
        between_turns.add_founders(self.thread)
        if self.shadow.enabled:
            self.reset_shadow()

    def advance(self, until: int) -> None:
        """Go on to a step, or to extinction."""
        self.require_whole_step()
        with interrupts_deferred():
            try:
                while self.world.step < until and self._strip_threads.is_worthwhile():
                    self._strip_threads.take_step(self.shadow, self._make_room)
                while not self._advance_on_one_thread(until):
                    self._make_room()
            except BaseException as error:
                self.broken, action = True, self.thread.turn.action
                if action == NOBODY or not isinstance(error, Exception):
                    raise
                cause, name = self._interpreter.error or error, self.actions[action].name
                raise NeurogenyError(f"the action {name} failed in step {self.world.step + 1}: {cause!r}") from cause

    def _advance_on_one_thread(self, until: int) -> bool:
        """False if it stopped for lack of room."""
        if self._may_loop and until > self.world.step:
            return in_abandonable_thread(lambda: step.advance(self.thread, self.shadow, until))
        with abandonable() if self._interpreter.is_used else contextlib.nullcontext():
            return step.advance(self.thread, self.shadow, until)

    def begin_period(self, census: Census) -> np.ndarray:
        """Count interactions from zero under new landmarks, which it returns, and reset the shadow."""
        self.world.interactions[:] = 0
        landmarks = choose_landmarks(self.world.growth, census)
        for attempt in itertools.count():
            if between_turns.assign_landmarks(self.thread):
                break
            self._cache_bytes <<= min(attempt, 1)
            self.regrow()
        if self.shadow.enabled:
            self.reset_shadow()
        return landmarks

    def require_whole_step(self) -> None:
        if self.broken:
            raise NeurogenyError(f"this world stopped in the middle of step {self.world.step + 1}, and cannot go on")

    def _make_room(self) -> None:
        world, shadow = self.world, self.shadow
        needed = max(thread.longest for thread in self._threads) + MAX_ACTIONS * world.pool.offset
        if cramped := [one for one in self._threads if one.log.count + world.events_in_a_turn > one.log.room]:
            for thread in cramped:
                thread.log.events = grown(thread.log.events, 2 * thread.log.room)
                thread.log.room *= 2
        elif shadow.enabled and shadow.longest + shadow.pool.offset > shadow.pool.capacity:
            check_memory(self.scenario, shadow.longest)
            shadow.pool.reserve(shadow.longest + shadow.pool.offset)
        else:
            if needed > world.pool.capacity:
                check_memory(self.scenario, needed)
                world.pool.reserve(needed)
            self.regrow()

    def regrow(self) -> None:
        """Empty the caches and develop the living again. They grow until the living fill only a part of them."""
        world, longest = self.world, int(self.world.pool.sizes.max())
        while True:
            if self._cache_shape != (self._cache_bytes, world.pool.capacity):
                check_memory(self.scenario, world.pool.capacity, self._cache_bytes * len(self._threads))
                self._cache_shape = self._cache_bytes, world.pool.capacity
                for thread in self._threads:
                    thread.longest = max(thread.longest, longest)
                    thread.cache = allocation.make_cache(
                        self.scenario, world.growth, world.pool.capacity, self._cache_bytes, _BYTES_PER_ENTRY
                    )
            if all(self._strip_threads.each(_refill)):
                return
            self._cache_bytes *= 2

    def reset_shadow(self) -> None:
        """Make the shadow a copy of the real population."""
        rows = self.world.organisms["genotype"][self.living]
        self.fill_shadow(*self.world.pool.packed(rows))

    def fill_shadow(self, words: np.ndarray, sizes: np.ndarray) -> None:
        shadow = self.shadow
        shadow.count, shadow.longest = len(sizes), int(sizes.max(initial=0))
        shadow.pool.fill(words, sizes)
        shadow.rows[:] = np.arange(len(shadow.rows))
