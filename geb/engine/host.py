"""The Python side of the engine: it owns the arrays, and makes room when compiled code runs out."""

from collections.abc import Sequence

import numpy as np

from geb.engine import layout, step, upkeep
from geb.engine.linking import Interpreter, compiled_address
from geb.engine.shadow import Shadow
from geb.engine.state import MAX_ACTIONS, NOBODY, PLACES, PLANES
from geb.limits import check_memory
from geb.repertoire import ChosenAction
from geb.scenario import GebScenario
from neurogeny.compiled.structs import grown
from neurogeny.errors import NeurogenyError

_LIBRARY_BYTES = 16 * 2**20
_BYTES_PER_BLUEPRINT = 2048


class Engine:
    """An empty world at step 0, to be founded or loaded."""

    def __init__(self, scenario: GebScenario, actions: list[ChosenAction], bits: int) -> None:
        self.scenario, self.actions, self.broken = scenario, actions, False
        bits += MAX_ACTIONS * scenario.breeding.crossover_offset
        check_memory(scenario, bits)
        self.world = layout.make_world(scenario, actions, layout.make_pool(scenario, 1, bits))
        self.worker = layout.make_worker(scenario, self.world, self.world.squares)
        pool = layout.make_pool(scenario, 1, bits if scenario.record.shadow else 0)
        self.shadow = Shadow(
            enabled=int(scenario.record.shadow),
            seed=(scenario.seed or 0) ^ scenario.record.shadow_seed,
            pool=pool,
            rows=np.arange(self.world.squares + 1, dtype=np.int32),
        )
        self._library_bytes = max(_LIBRARY_BYTES, 4096 * self.world.squares)
        self._library_shape = (0, 0)
        self.quantities = [(name, on_organisms) for one in actions for name, _, on_organisms in one.quantities]
        self._interpreter = Interpreter()
        self._link_actions()

    def _link_actions(self) -> None:
        def address(one: ChosenAction, function: object, tends: bool) -> int:
            assert callable(function)
            parameters = tuple(one.parameters.values())
            if one.action.interpreted:
                return self._interpreter.address(function, parameters, tends, self.worker)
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
        while not upkeep.add_founders(self.worker):
            self._library_bytes *= 2
            self.regrow()

    def advance(self, until: int) -> None:
        """Go on to a step, or to extinction."""
        self.require_whole_step()
        try:
            while not step.advance(self.worker, self.shadow, until):
                self._make_room()
        except KeyboardInterrupt:
            self._finish_step()
            raise
        except Exception as error:
            self.broken = True
            if self.worker.action == NOBODY:
                raise
            cause, name = self._interpreter.error or error, self.actions[self.worker.action].name
            raise NeurogenyError(f"the action {name} failed in step {self.world.step + 1}: {cause!r}") from cause

    def _finish_step(self) -> None:
        """An interrupt can come while room is being made in mid-step. Leave the world whole."""
        self.broken = True
        self._make_room()
        while not step.advance(self.worker, self.shadow, self.world.order_step):
            self._make_room()
        self.broken = False

    def require_whole_step(self) -> None:
        if self.broken:
            raise NeurogenyError(f"this world stopped in the middle of step {self.world.step + 1}, and cannot go on")

    def _make_room(self) -> None:
        world, worker, shadow = self.world, self.worker, self.shadow
        needed = worker.longest + MAX_ACTIONS * world.pool.offset
        if worker.event_count + world.events_in_a_turn > worker.event_room:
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
        """Empty the library and develop the living again. It grows until they fill no more than a part of it."""
        world, worker = self.world, self.worker
        worker.longest = max(worker.longest, int(world.pool.sizes.max()))
        while True:
            if self._library_shape != (self._library_bytes, world.pool.capacity):
                check_memory(self.scenario, world.pool.capacity, self._library_bytes)
                self._library_shape = self._library_bytes, world.pool.capacity
                worker.library = layout.make_library(
                    self.scenario, world.growth, world.pool.capacity, self._library_bytes, _BYTES_PER_BLUEPRINT
                )
            library = worker.library
            layout.empty_library(library)
            fits = upkeep.regrow(worker)
            used = max(
                1 - (library.arena.end - library.arena.free) / library.arena.size,
                1 - 2 * library.vacancies / len(library.table),
            )
            if fits and used < 0.25:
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
