"""The Python side of the engine: it owns the arrays, and makes room when compiled code runs out."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

import numpy as np

from geb.engine import allocation, between_turns, step
from geb.engine.brains.cache import bytes_left
from geb.engine.limits import check_memory
from geb.engine.linking import EACH_STEP, Interpreter, abilities_of, compiled_address
from geb.engine.shadow import Shadow
from geb.engine.specs import PluginSpec, WorldSpec
from geb.engine.state import MAX_ACTIONS, NOBODY, ThreadState
from geb.engine.strips import make_strips
from geb.engine.threads import StripThreads
from neurogeny.compiled.structs import grown
from neurogeny.errors import NeurogenyError
from neurogeny.runs.stopping import abandonable, in_abandonable_threads, interrupts_deferred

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

    def __init__(self, spec: WorldSpec, bits: int, threads: int = 1, stock: int = 0) -> None:
        scenario = spec.scenario
        self.spec, self.scenario, self.threads, self.broken = spec, scenario, threads, False
        self.other_deaths, self.added = Counter[str](), 0
        """Deaths by cause that `world.deaths` does not count, and organisms that have come from outside."""
        bits += MAX_ACTIONS * scenario.breeding.crossover_offset
        check_memory(scenario, bits)
        self._abilities = {one: abilities_of(one.function, one.interpreted) for one in spec.plugins}
        strips = make_strips(spec, self._abilities, threads)
        self.world = world = allocation.make_world(spec, allocation.make_pool(scenario, len(strips) + stock, bits))
        world.stock = stock
        self._threads = [allocation.make_thread(scenario, world, world.squares + one.number, one) for one in strips]
        self.thread = self._threads[0]
        pool = allocation.make_pool(scenario, 1, bits if scenario.record.shadow else 0)
        self.shadow = Shadow(
            enabled=int(scenario.record.shadow),
            seed=(scenario.seed or 0) ^ scenario.record.shadow_seed,
            pool=pool,
            rows=np.arange(self.world.squares + 1, dtype=np.int32),
        )
        self._cache_bytes = max(_CACHE_BYTES, _BYTES_PER_SQUARE * world.squares // len(strips))
        self._cache_shape = (0, 0)
        self._interpreter = Interpreter(self.thread)
        self._may_loop = any(self._abilities[one].loops and not one.interpreted for one in spec.plugins)
        self._link_plugins()
        self._strip_threads = StripThreads(self._threads, self._may_loop)

    def _link_plugins(self) -> None:
        def address(plugin: PluginSpec, function: Callable[..., Any] | None, role: str) -> int:
            if function is None:
                return 0
            if plugin.interpreted:
                return self._interpreter.address(plugin, function, role)
            self._may_loop |= role == EACH_STEP and abilities_of(function, interpreted=False).loops
            return compiled_address(plugin, function, role)

        self.world.growth.plugins["function"] = [address(one, one.function, one.noun) for one in self.spec.plugins]
        self.world.quantities["each_step"] = [
            address(one.owner, one.declared.each_step, EACH_STEP) for one in self.spec.quantities
        ]

    @property
    def living(self) -> np.ndarray:
        return allocation.living_in(self.world)

    @property
    def deaths(self) -> dict[str, int]:
        """Since step 0, by cause: each process that can end a life, and any other that has."""
        plugins = zip(self.spec.plugins, self.world.deaths.tolist(), strict=True)
        now = {one.name: count for one, count in plugins if one.noun == "process" and self._abilities[one].kills}
        return {cause: now.get(cause, 0) + self.other_deaths[cause] for cause in sorted({*now, *self.other_deaths})}

    def add_founders(self, genotypes: Sequence[str]) -> None:
        """Fill the first squares, row by row. An empty genotype leaves its square empty."""
        self.world.pool.write(genotypes)
        self.regrow()
        self._fill_from_grids(on_organisms=False)
        self.call(between_turns.add_founders, self.thread)
        if self._fill_from_grids(on_organisms=True):
            self.regrow()  # Some may be signals, which this shows.
        if self.shadow.enabled:
            self.reset_shadow()

    def _fill_from_grids(self, on_organisms: bool) -> bool:
        filled = False
        for amounts, one in zip(self.world.amounts, self.spec.quantities, strict=True):
            if one.grid is not None and one.on_organisms == on_organisms:
                amounts[:], filled = one.grid.ravel(), True
        return filled

    def advance(self, until: int) -> None:
        """Go on to a step, or to extinction."""
        self.require_whole_step()
        with interrupts_deferred():
            try:
                while self.world.step < until and self._strip_threads.is_worthwhile():
                    self._strip_threads.take_step(self.shadow, self._make_room)
                    if not self.world.population:
                        return
                while not self._watched(step.advance, self.thread, self.shadow, until):
                    self._make_room()
            except BaseException as error:
                self._fail(error)

    def compile_step(self) -> None:
        step.advance(self.thread, self.shadow, self.world.step)

    def call(self, work: Callable[..., Any], *arguments: Any) -> None:
        """Do work between steps that may call plugins."""
        try:
            self._watched(work, *arguments)
        except BaseException as error:
            self._fail(error)

    def _watched(self, work: Callable[..., Any], *arguments: Any) -> Any:
        if self._may_loop:
            return in_abandonable_threads([lambda: work(*arguments)])[0]
        if not self._interpreter.is_used:
            return work(*arguments)
        with abandonable():
            return work(*arguments)

    def _fail(self, error: BaseException) -> NoReturn:
        """Blame the plugin that was running, if one was."""
        self.broken = True
        running = [
            turn.plugin for one in self._threads for turn in (one.sensing_turn, one.turn) if turn.plugin != NOBODY
        ]
        if not running or not isinstance(error, Exception):
            raise error
        cause, one = self._interpreter.error or error, self.spec.plugins[running[0]]
        raise NeurogenyError(f"the {one.noun} {one.name} failed in step {self.world.step + 1}: {cause!r}") from cause

    def begin_period(self) -> None:
        self.world.interactions[:] = 0
        if self.shadow.enabled:
            self.reset_shadow()

    def require_whole_step(self) -> None:
        if self.broken:
            raise NeurogenyError(f"this world stopped in the middle of step {self.world.step + 1}, and cannot go on")

    def _make_room(self) -> None:
        world, shadow = self.world, self.shadow
        needed = max(thread.longest for thread in self._threads) + MAX_ACTIONS * world.pool.offset
        events = max(world.events_in_a_turn, world.events_on_squares)
        if cramped := [one for one in self._threads if one.log.count + events > one.log.room]:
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

    def make_room_for(self, bits: int) -> None:
        """For a genotype that comes from outside."""
        for thread in self._threads:
            thread.longest = max(thread.longest, bits)
        if bits > min(self.world.pool.capacity, self.shadow.pool.capacity if self.shadow.enabled else bits):
            self.world.pool.reserve(bits)
            self.shadow.pool.reserve(bits * self.shadow.enabled)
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
