"""The Python side of the engine: it owns the arrays, and makes room when compiled code runs out."""

import contextlib
import itertools
from collections.abc import Sequence

import numpy as np

from geb.engine import layout, step, upkeep
from geb.engine.linking import Interpreter, compiled_address, may_loop
from geb.engine.shadow import Shadow
from geb.engine.state import MAX_ACTIONS, NOBODY, PLACES, PLANES, Worker
from geb.engine.strips import make_strips
from geb.engine.team import Team
from geb.limits import check_memory
from geb.repertoire import ChosenAction
from geb.scenario import GebScenario
from neurogeny.compiled.structs import grown
from neurogeny.errors import NeurogenyError
from neurogeny.runs.stopping import abandonable, in_abandonable_thread, interrupts_deferred

_LIBRARY_BYTES = 8 * 2**20
_BYTES_PER_SQUARE = 4096
_BYTES_PER_BLUEPRINT = 2048


def _refill(worker: Worker) -> bool:
    """Whether a strip's organisms fit in its library with plenty to spare."""
    library = worker.library
    layout.empty_library(library)
    fits = upkeep.regrow(worker, worker.strip.first_square, worker.strip.end_square)
    spare = min(
        (library.allocator.end - library.allocator.free) / library.allocator.size,
        2 * library.vacancies / len(library.table),
    )
    return fits and spare > 0.75


class Engine:
    """An empty world at step 0, to be founded or loaded."""

    def __init__(self, scenario: GebScenario, actions: list[ChosenAction], bits: int, threads: int = 1) -> None:
        self.scenario, self.actions, self.broken = scenario, actions, False
        bits += MAX_ACTIONS * scenario.breeding.crossover_offset
        check_memory(scenario, bits)
        strips = make_strips(scenario, actions, threads)
        self.world = world = layout.make_world(scenario, actions, layout.make_pool(scenario, len(strips), bits))
        self._workers = [layout.make_worker(scenario, world, world.squares + one.number, one) for one in strips]
        self.worker, self._team = self._workers[0], Team(self._workers)
        pool = layout.make_pool(scenario, 1, bits if scenario.record.shadow else 0)
        self.shadow = Shadow(
            enabled=int(scenario.record.shadow),
            seed=(scenario.seed or 0) ^ scenario.record.shadow_seed,
            pool=pool,
            rows=np.arange(self.world.squares + 1, dtype=np.int32),
        )
        self._library_bytes = max(_LIBRARY_BYTES, _BYTES_PER_SQUARE * world.squares // len(strips))
        self._library_shape = (0, 0)
        self.quantities = [(name, on_organisms) for one in actions for name, _, on_organisms in one.quantities]
        self._interpreter = Interpreter(self.worker, lambda: self.living)
        self._may_loop = False
        self._link_actions()

    def _link_actions(self) -> None:
        def address(one: ChosenAction, function: object, tends: bool) -> int:
            assert callable(function)
            parameters = tuple(one.parameters.values())
            if one.action.interpreted:
                return self._interpreter.address(function, parameters, tends)
            self._may_loop |= may_loop(function)
            return compiled_address(one.name, function, parameters, tends)

        self.world.growth.actions["function"] = [address(one, one.action.function, False) for one in self.actions]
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

    @property
    def events(self) -> np.ndarray:
        """The kills and births of the latest step, in order."""
        return self.worker.events[: self.worker.event_count]

    def found(self, genotypes: Sequence[str]) -> None:
        """Fill the first squares, row by row. An empty genotype leaves its square empty."""
        self.world.pool.write(genotypes)
        self.regrow()
        upkeep.add_founders(self.worker)

    def advance(self, until: int) -> None:
        """Go on to a step, or to extinction."""
        self.require_whole_step()
        with interrupts_deferred():
            try:
                while self.world.step < until and self._team.is_worthwhile():
                    self._team.take_step(self.shadow, self._make_room)
                while not self._go_alone(until):
                    self._make_room()
            except BaseException as error:
                self.broken, action = True, self.worker.action
                if action == NOBODY or not isinstance(error, Exception):
                    raise
                cause, name = self._interpreter.error or error, self.actions[action].name
                raise NeurogenyError(f"the action {name} failed in step {self.world.step + 1}: {cause!r}") from cause

    def _go_alone(self, until: int) -> bool:
        """False if it stopped for lack of room."""
        if self._may_loop and until > self.world.step:
            return in_abandonable_thread(lambda: step.advance(self.worker, self.shadow, until))
        with abandonable() if self._interpreter.is_used else contextlib.nullcontext():
            return step.advance(self.worker, self.shadow, until)

    def decode_newborn(self) -> None:
        for attempt in itertools.count():
            if upkeep.decode_newborn(self.worker):
                return
            self._library_bytes <<= min(attempt, 1)
            with interrupts_deferred():
                self.regrow()

    def require_whole_step(self) -> None:
        if self.broken:
            raise NeurogenyError(f"this world stopped in the middle of step {self.world.step + 1}, and cannot go on")

    def _make_room(self) -> None:
        world, shadow = self.world, self.shadow
        needed = max(worker.longest for worker in self._workers) + MAX_ACTIONS * world.pool.offset
        if cramped := [one for one in self._workers if one.event_count + world.events_in_a_turn > one.event_room]:
            for worker in cramped:
                worker.events = grown(worker.events, 2 * worker.event_room)
                worker.event_room *= 2
        elif shadow.enabled and shadow.longest + shadow.pool.offset > shadow.pool.capacity:
            check_memory(self.scenario, shadow.longest)
            shadow.pool.reserve(shadow.longest + shadow.pool.offset)
        else:
            if needed > world.pool.capacity:
                check_memory(self.scenario, needed)
                world.pool.reserve(needed)
            self.regrow()

    def regrow(self) -> None:
        """Empty the libraries and develop the living again. They grow until the living fill only a part of them."""
        world, longest = self.world, int(self.world.pool.sizes.max())
        while True:
            if self._library_shape != (self._library_bytes, world.pool.capacity):
                check_memory(self.scenario, world.pool.capacity, self._library_bytes * len(self._workers))
                self._library_shape = self._library_bytes, world.pool.capacity
                for worker in self._workers:
                    worker.longest = max(worker.longest, longest)
                    worker.library = layout.make_library(
                        self.scenario, world.growth, world.pool.capacity, self._library_bytes, _BYTES_PER_BLUEPRINT
                    )
            if all(self._team.each(_refill)):
                return
            self._library_bytes *= 2

    def reset_shadow(self) -> None:
        """Make the shadow a copy of the real population."""
        rows = self.world.organisms["genotype"][self.living]
        self.fill_shadow(*self.world.pool.packed(rows))

    def fill_shadow(self, words: np.ndarray, sizes: np.ndarray) -> None:
        shadow = self.shadow
        shadow.count, shadow.longest = len(sizes), int(sizes.max(initial=0))
        shadow.pool.fill(words, sizes)
        shadow.rows[:] = np.arange(len(shadow.rows))
