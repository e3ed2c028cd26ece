"""Cutting a large world into strips of rows, whose turns threads can take at once with the same result.

Two turns can affect each other only if they start close together. So the rows near a border are cut into tiles, and a
turn there waits for the last turn of lower rank in the three tiles that it faces. All other turns go freely.
"""

from collections.abc import Mapping

import numpy as np

from geb.engine.linking import Abilities
from geb.engine.specs import PluginSpec, WorldSpec
from geb.engine.state import NOBODY, ScheduledTurn, Strip
from neurogeny.compiled.kernels import inline
from neurogeny.compiled.structs import aligned_zeros
from neurogeny.compiled.words import publish, published

_FEWEST_ROWS = 32
_MOST_SPINS = 100_000
_LEFT, _RIGHT, _OWNER = range(3)


def _range_of_influence(spec: WorldSpec, abilities: Mapping[PluginSpec, Abilities]) -> int:
    """Each of two turns may write as far as its plugins reach, and a child that one places senses further still."""
    moved = farthest = 0
    for one in spec.in_turns:
        farthest = max(farthest, moved + one.reach)
        moved += one.reach * abilities[one].moves
    return 2 * farthest + max([spec.scenario.world.sensing_radius, *(one.reach for one in spec.senses)])


def make_strips(spec: WorldSpec, abilities: Mapping[PluginSpec, Abilities], threads: int) -> list[Strip]:
    """A pushed organism starts its turn elsewhere than was planned, so a world with pushes is a single strip."""
    length, depth = spec.scenario.world.length, max(1, _range_of_influence(spec, abilities))
    count = min(threads, length // max(_FEWEST_ROWS, 2 * depth))
    if count < 2 or any(abilities[one].pushes for one in spec.in_turns) or any(one.interpreted for one in spec.plugins):
        return [Strip(end_square=length**2)]
    across, borders = length // depth, np.arange(count + 1) * length // count
    columns = np.minimum(np.arange(length) // depth, across - 1)
    progress, starts, strips = aligned_zeros((count, 16), np.int64), np.zeros(length**2, np.int32), []
    for number in range(count):
        tiles, beside = np.zeros((length, length), np.int16), np.zeros((1 + 2 * across, 3), np.int16)
        for side, partner in enumerate(((number - 1) % count, (number + 1) % count)):
            first, ring = 1 + side * across, np.arange(across)
            tiles[(borders[number + side] + np.arange(-depth, depth)) % length] = first + columns
            beside[first + ring] = np.column_stack(
                [first + (ring - 1) % across, first + (ring + 1) % across, 0 * ring + partner]
            )
        first_square, end_square = (int(border) * length for border in borders[number : number + 2])
        strip = Strip(number=number, first_square=first_square, end_square=end_square, progress=progress, starts=starts)
        strip.tiles, strip.beside, strip.latest = tiles.ravel(), beside, np.zeros(len(beside) + 1, np.int32)
        strip.seen_progress = aligned_zeros(count, np.int64)
        strip.schedule = aligned_zeros(end_square - first_square + 1, ScheduledTurn.dtype)
        strips.append(strip)
    return strips


@inline
def plan(strip: Strip, ranked: int, tiles: int) -> None:
    """List a strip's turns in this step, and what each must wait for. Owners come at random, so nothing branches."""
    for tile in range(tiles):
        strip.latest[tile] = NOBODY
    count = 0
    for rank in range(ranked):
        square = strip.starts[rank]
        tile, is_own = strip.tiles[square], (strip.first_square <= square) & (square < strip.end_square)
        beside, scheduled = strip.beside[tile], strip.schedule[count]
        scheduled.rank, scheduled.partner = rank, beside[_OWNER]
        scheduled.after = max(strip.latest[tile], strip.latest[beside[_LEFT]], strip.latest[beside[_RIGHT]])
        strip.latest[tiles if is_own | (tile == 0) else tile] = rank
        count += is_own
    strip.count = count


@inline
def may_go(strip: Strip, turn: int) -> bool:
    """Say that a strip's earlier turns are done, and wait a little for whatever this one depends on."""
    scheduled = strip.schedule[turn]
    publish(strip.progress[strip.number], scheduled.rank)
    for _ in range(_MOST_SPINS):
        if scheduled.after < strip.seen_progress[scheduled.partner]:
            return True
        strip.seen_progress[scheduled.partner] = published(strip.progress[scheduled.partner])
    return False
