"""Making an empty world's arrays and tables from a scenario."""

import numpy as np

from geb.engine.brains.knock_outs import knock_out_hashes
from geb.engine.brains.landmarks import SIGNATURE_WORDS
from geb.engine.brains.wiring import channels_fed
from geb.engine.calls import name_code
from geb.engine.sensing import WEIGHT_BITS
from geb.engine.specs import ActionSpec
from geb.engine.state import (
    FULL_TURN,
    LANDMARKS,
    LISTENING,
    MAX_ACTIONS,
    NOBODY,
    PLACES,
    PLANES,
    SINE_BITS,
    SQUARE,
    ActionState,
    BrainCache,
    Event,
    EventLog,
    GrowthSettings,
    Neighbourhood,
    OrganismState,
    QuantityState,
    Strip,
    ThreadState,
    TurnState,
    WorldState,
)
from geb.scenario import GebScenario, WorldSettings
from neurogeny.compiled.memory import Allocator
from neurogeny.compiled.structs import aligned_zeros
from neurogeny.grammars.bitstring.breeding import Pool
from neurogeny.grammars.bitstring.decoding import Decoder
from neurogeny.neurons.veto import ONE, Neurons

_RUN = 8


def _neighbourhood(settings: WorldSettings) -> Neighbourhood:
    radius = min(settings.sensing_radius, (settings.length - 1) // 2)
    side = 2 * radius + 1
    runs = [(row, column) for row in range(side) for column in range(0, side, _RUN)]
    real = len(runs)
    rows, columns = np.array(runs + [(0, 0)] * (real % 2), np.int32).T.copy()
    dx = (columns[:, None] + np.arange(_RUN, dtype=np.int32) - radius).ravel()
    dy = np.repeat(rows - radius, _RUN)
    counted = (dx <= radius) & ((dx != 0) | (dy != 0)) & (np.arange(len(dx)) < _RUN * real)
    return Neighbourhood(
        patches=len(rows) // 2,
        radius=radius,
        wraps=int(side == settings.length),
        strength=settings.sensing_gain * SQUARE * 2**WEIGHT_BITS,
        nearest_squared=round(settings.nearest_distance * SQUARE) ** 2,
        rows=rows,
        columns=columns,
        dx=dx * SQUARE,
        dy=dy * SQUARE,
        counted=np.packbits(counted, bitorder="little").view(np.uint16).astype(np.int32),
    )


def _symbols(label: str) -> int:
    """As compiled code holds them, first one lowest."""
    return int(label[::-1], 2)


def _growth(scenario: GebScenario, actions: list[ActionSpec]) -> GrowthSettings:
    table = [(0, name_code(one.name), _symbols(one.prefix), len(one.prefix), one.reach) for one in actions]
    knocked_out = knock_out_hashes(scenario.brain)
    return GrowthSettings(
        max_neurons=scenario.brain.max_neurons,
        max_passes=scenario.brain.max_passes,
        action_count=len(actions),
        actions=np.array(table, ActionState.dtype),
        knock_outs=len(knocked_out),
        knocked_out=knocked_out,
        landmark_count=1,
        landmark_epoch=1,
        landmarks=aligned_zeros((SIGNATURE_WORDS, LANDMARKS), np.int64),
    )


def _channels(signal: str | None) -> int:
    return channels_fed(_symbols(signal), len(signal)) if signal else 0


def _quantities(actions: list[ActionSpec]) -> np.ndarray:
    table = [
        (name_code(name), quantity.start, 0, index, on_organisms, _channels(quantity.signal))
        for index, one in enumerate(actions)
        for name, quantity, on_organisms in one.quantities
    ]
    return np.array(table, QuantityState.dtype)


def _parameters(actions: list[ActionSpec]) -> np.ndarray:
    table = np.zeros((len(actions), max((len(one.parameters) for one in actions), default=0)))
    for row, one in zip(table, actions, strict=True):
        row[: len(one.parameters)] = list(one.parameters.values())
    return table


def make_pool(scenario: GebScenario, spare_rows: int, bits: int) -> Pool:
    breeding = scenario.breeding
    pool = Pool(scenario.world.length**2 + spare_rows, bits, breeding.crossover_offset, breeding.mutations)
    if scenario.dynamics_version == 1:
        pool.keeps_length = 0
    return pool


def make_world(scenario: GebScenario, actions: list[ActionSpec], pool: Pool) -> WorldState:
    length, squares, blocks = scenario.world.length, scenario.world.length**2, -(-scenario.brain.max_neurons // 32)
    neighbourhood, quantities = _neighbourhood(scenario.world), _quantities(actions)
    stride = length + 2 * neighbourhood.radius
    planes = aligned_zeros(length * PLANES * stride + _RUN, np.int32)
    planes[:-_RUN].reshape(length, PLANES, stride)[:, PLACES] = NOBODY
    organisms = aligned_zeros(squares, OrganismState.dtype)
    organisms["genotype"] = np.arange(squares)
    thresholds = [round(one.threshold * ONE) for one in actions] + [ONE] * (MAX_ACTIONS - len(actions))
    angles = np.arange(FULL_TURN * 5 // 4) * (2 * np.pi / FULL_TURN)
    return WorldState(
        length=length,
        squares=squares,
        seed=scenario.seed,
        dynamics_version=scenario.dynamics_version,
        blocks=blocks,
        population_floor=scenario.world.population_floor,
        priming_updates=scenario.brain.priming_updates,
        idle_drive=round(scenario.world.idle_drive * ONE),
        events_in_a_turn=sum((2 * one.reach + 1) ** 2 + 1 for one in actions),
        neighbourhood=neighbourhood,
        growth=_growth(scenario, actions),
        sines=np.rint(np.sin(angles) * 2**SINE_BITS).astype(np.int16),
        organisms=organisms,
        outputs=aligned_zeros((squares, 32 * blocks), np.int16),
        vetoes=aligned_zeros((squares, blocks), np.uint32),
        drives=aligned_zeros((squares, MAX_ACTIONS), np.int16),
        pool=pool,
        planes=planes,
        plane_stride=stride,
        row_starts=(np.arange(-neighbourhood.radius, length + neighbourhood.radius) % length * PLANES * stride).astype(
            np.int32
        ),
        order=np.zeros(squares + 1, np.int32),
        ranks=np.full(squares, squares, np.int32),
        thresholds=np.array(thresholds, np.int32),
        parameters=_parameters(actions),
        quantity_count=len(quantities),
        quantities=quantities,
        amounts=np.repeat(quantities["start"][:, None], squares, axis=1),
        interactions=np.zeros((LISTENING + 1) * LANDMARKS * LANDMARKS, np.int64),
    )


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
        turn=TurnState(world=world, log=log, action=NOBODY),
        strip=strip,
        neurons=Neurons(world.blocks, scenario.brain.noise, scenario.brain.veto_threshold),
        sensed=aligned_zeros(32 * world.blocks, np.int16),
        weights=aligned_zeros((2, 16 * world.neighbourhood.patches), np.float32),
        runs=np.zeros(2 * world.neighbourhood.patches, np.int64),
        spare_genotype=spare_genotype,
    )
