"""Making an empty world's arrays and tables from a scenario."""

import numpy as np

from geb.engine.brains.knock_outs import knock_out_hashes
from geb.engine.brains.wiring import channels_fed
from geb.engine.calls import name_code
from geb.engine.sensing import WEIGHT_BITS
from geb.engine.specs import WorldSpec
from geb.engine.state import (
    FULL_TURN,
    INTERACTIONS,
    MAX_ACTIONS,
    NOBODY,
    PLACES,
    PLANES,
    SHORT_SYMBOLS,
    SINE_BITS,
    SQUARE,
    BrainCache,
    Event,
    EventLog,
    GrowthSettings,
    Neighbourhood,
    OrganismState,
    PluginState,
    QuantityState,
    Strip,
    ThreadState,
    TurnState,
    WorldState,
)
from geb.engine.walls import clearance_of, hide_behind_walls
from geb.scenario import GebScenario, WorldSettings
from neurogeny.compiled.memory import Allocator
from neurogeny.compiled.structs import aligned_zeros
from neurogeny.grammars.bitstring.breeding import Pool
from neurogeny.grammars.bitstring.decoding import Decoder
from neurogeny.neurons.veto import ONE, Neurons

_RUN = 8
_FEWEST_CLEAR_SQUARES = 4
"""Clearances are measured at least this far, which is past the reach of the paper's actions."""


def _row_starts(length: int, radius: int) -> np.ndarray:
    return (np.arange(-radius, length + radius) % length * PLANES * (length + 2 * radius)).astype(np.int32)


def _neighbourhood(settings: WorldSettings, has_walls: bool) -> Neighbourhood:
    radius = min(settings.sensing_radius, (settings.length - 1) // 2)
    side = 2 * radius + 1
    runs = [(row, column) for row in range(side) for column in range(0, side, _RUN)]
    real = len(runs)
    rows, columns = np.array(runs + [(0, 0)] * (real % 2), np.int32).T.copy()
    dx = (columns[:, None] + np.arange(_RUN, dtype=np.int32) - radius).ravel()
    dy = np.repeat(rows - radius, _RUN)
    counted = (dx <= radius) & ((dx != 0) | (dy != 0)) & (np.arange(len(dx)) < _RUN * real)
    masks = np.packbits(counted, bitorder="little").view(np.uint16)
    return Neighbourhood(
        patches=len(rows) // 2,
        radius=radius,
        wraps=int(side == settings.length),
        strength=settings.sensing_gain * SQUARE * 2**WEIGHT_BITS,
        nearest_squared=round(settings.nearest_distance * SQUARE) ** 2,
        runs=_row_starts(settings.length, radius)[np.arange(settings.length)[:, None] + rows] + columns,
        corners=(np.column_stack([dx, dy]) * SQUARE).astype(np.int16).ravel(),
        counted=np.tile(masks, settings.length**2 if has_walls else 1),
        masks_in_a_square=len(masks) * has_walls,
    )


def _symbols(label: str) -> int:
    """As compiled code holds them, first one lowest."""
    return int(label[::-1] or "0", 2)


def _growth(spec: WorldSpec) -> GrowthSettings:
    scenario = spec.scenario
    table = [
        (0, name_code(one.name), _symbols(one.prefix), len(one.prefix), one.reach, one.gain) for one in spec.plugins
    ]
    knocked_out = knock_out_hashes(scenario.brain)
    return GrowthSettings(
        max_neurons=scenario.brain.max_neurons,
        max_passes=scenario.brain.max_passes,
        action_count=len(spec.actions),
        first_square_process=len(spec.in_turns),
        first_sense=len(table) - len(spec.senses),
        plugin_count=len(table),
        plugins=np.array(table, PluginState.dtype),
        knock_outs=len(knocked_out),
        knocked_out=knocked_out,
    )


def _channels(signal: str | None) -> int:
    return channels_fed(_symbols(signal), len(signal)) if signal else 0


def _quantities(spec: WorldSpec) -> np.ndarray:
    table = [
        (name_code(name), declared.start, 0, spec.plugins.index(owner), on_organisms, _channels(declared.signal))
        for name, declared, on_organisms, owner, _ in spec.quantities
    ]
    return np.array(table, QuantityState.dtype)


def _parameters(spec: WorldSpec) -> np.ndarray:
    table = np.zeros((len(spec.plugins), max((len(one.parameters) for one in spec.plugins), default=0)))
    for row, one in zip(table, spec.plugins, strict=True):
        row[: len(one.parameters)] = list(one.parameters.values())
    return table


def _add_walls(world: WorldState, walls: np.ndarray) -> None:
    world.has_walls = 1
    world.clearance = clearance_of(walls, max(world.neighbourhood.radius + 1, _FEWEST_CLEAR_SQUARES))
    hide_behind_walls(world)


def make_pool(scenario: GebScenario, spare_rows: int, bits: int) -> Pool:
    breeding = scenario.breeding
    pool = Pool(scenario.world.length**2 + spare_rows, bits, breeding.crossover_offset, breeding.mutations)
    if scenario.dynamics_version == 1:
        pool.keeps_length = 0
    return pool


def make_world(spec: WorldSpec, pool: Pool) -> WorldState:
    scenario, actions = spec.scenario, spec.actions
    length, squares, blocks = scenario.world.length, scenario.world.length**2, -(-scenario.brain.max_neurons // 32)
    neighbourhood, quantities = _neighbourhood(scenario.world, spec.walls is not None), _quantities(spec)
    stride = length + 2 * neighbourhood.radius
    planes = aligned_zeros(length * PLANES * stride + _RUN, np.int32)
    planes[:-_RUN].reshape(length, PLANES, stride)[:, PLACES] = NOBODY
    organisms = aligned_zeros(squares, OrganismState.dtype)
    organisms["genotype"] = np.arange(squares)
    thresholds = [round(one.threshold * ONE) for one in actions] + [ONE] * (MAX_ACTIONS - len(actions))
    angles = np.arange(FULL_TURN * 5 // 4) * (2 * np.pi / FULL_TURN)
    world = WorldState(
        length=length,
        squares=squares,
        seed=scenario.seed,
        dynamics_version=scenario.dynamics_version,
        blocks=blocks,
        population_floor=scenario.world.population_floor,
        priming_updates=scenario.brain.priming_updates,
        idle_drive=round(scenario.world.idle_drive * ONE),
        parents=scenario.breeding.parents,
        processes=2 ** len(spec.in_turns) - 2 ** len(actions),
        events_in_a_turn=sum((2 * one.reach + 1) ** 2 + 1 for one in spec.in_turns),
        events_on_squares=squares * any(one.on_squares for one in spec.processes),
        deaths=np.zeros(len(spec.plugins), np.int64),
        neighbourhood=neighbourhood,
        growth=_growth(spec),
        sines=np.rint(np.sin(angles) * 2**SINE_BITS).astype(np.int16),
        organisms=organisms,
        outputs=aligned_zeros((squares, 32 * blocks), np.int16),
        vetoes=aligned_zeros((squares, blocks), np.uint32),
        drives=aligned_zeros((squares, MAX_ACTIONS), np.int16),
        pool=pool,
        planes=planes,
        plane_stride=stride,
        row_starts=_row_starts(length, neighbourhood.radius),
        order=np.zeros(squares + 1, np.int32),
        ranks=np.full(squares, squares, np.int32),
        thresholds=np.array(thresholds, np.int32),
        parameters=_parameters(spec),
        quantity_count=len(quantities),
        quantities=quantities,
        amounts=np.repeat(quantities["start"][:, None], squares, axis=1),
        interactions=np.zeros(INTERACTIONS, np.int64),
    )
    if spec.walls is not None:
        _add_walls(world, spec.walls)
    return world


def places_in(world: WorldState) -> np.ndarray:
    """For each row and column, where in its square an organism stands, or NOBODY."""
    planes = world.planes[: world.length * PLANES * world.plane_stride]
    return planes.reshape(world.length, PLANES, world.plane_stride)[:, PLACES, : world.length]


def living_in(world: WorldState) -> np.ndarray:
    """The occupied squares, row by row."""
    return np.flatnonzero(places_in(world) != NOBODY)


def make_cache(scenario: GebScenario, growth: GrowthSettings, bits: int, size: int, bytes_per_entry: int) -> BrainCache:
    """Of about `size` bytes, for genotypes of up to `bits`. Call `empty_cache` before each use."""
    text_room = bits // 8 + 1024
    reserve = 128 + 8 * text_room
    slots = 1 << (2 * size // bytes_per_entry + 4 * MAX_ACTIONS).bit_length()
    return BrainCache(
        growth=growth,
        decoder=Decoder(bits, scenario.brain.overlapping_rules),
        allocator=Allocator(size + reserve + 4096),
        text=np.zeros(text_room + 2, np.int64),
        text_room=text_room,
        table=np.zeros(slots, np.int64),
        table_mask=slots - 1,
        wirings=np.zeros(4 << 2 * SHORT_SYMBOLS, np.int64),
        reserve=reserve,
    )


def empty_cache(cache: BrainCache) -> None:
    cache.allocator.clear()
    cache.table.fill(0)
    cache.vacancies = len(cache.table) // 2


def make_thread(scenario: GebScenario, world: WorldState, spare_genotype: int, strip: Strip) -> ThreadState:
    """It still needs a cache."""
    events = np.zeros(world.squares // 2 + world.events_in_a_turn, Event.dtype)
    log = EventLog(events=events, room=len(events))
    return ThreadState(
        world=world,
        log=log,
        turn=TurnState(world=world, log=log, plugin=NOBODY, population_floor=world.population_floor),
        sensing_turn=TurnState(world=world, log=log, plugin=NOBODY),
        strip=strip,
        neurons=Neurons(world.blocks, scenario.brain.noise, scenario.brain.veto_threshold),
        sensed=aligned_zeros(32 * world.blocks, np.int16),
        weights=aligned_zeros((2, 16 * world.neighbourhood.patches), np.float32),
        spare_genotype=spare_genotype,
    )
