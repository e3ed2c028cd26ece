"""Walls. A straight line that touches one, even at a corner, is blocked: nothing moves, acts or is seen along it."""

import numpy as np

from geb.engine.sensing import square_of, wrapped
from geb.engine.state import SQUARE, SQUARE_BITS, WorldState
from neurogeny.compiled.kernels import inline, kernel, routine
from neurogeny.compiled.words import lowest_bit


def clearance_of(walls: np.ndarray, most: int) -> np.ndarray:
    """For each square, how many columns or rows away the nearest wall is, up to `most`."""
    clearance, near = np.zeros(walls.shape, np.uint8), walls
    for _ in range(most):
        clearance += ~near
        for axis in range(2):
            near = near | np.roll(near, 1, axis) | np.roll(near, -1, axis)
    return clearance.ravel()


@inline
def _is_wall(world: WorldState, column: int, row: int) -> bool:
    return not world.clearance[row * world.length + column]


@routine
def _walk_line(world: WorldState, x: int, y: int, dx: int, dy: int) -> bool:
    """Go from square to square along the line. False at a wall."""
    column, row = x >> SQUARE_BITS, y >> SQUARE_BITS
    columns, rows = abs(((x + dx) >> SQUARE_BITS) - column), abs(((y + dy) >> SQUARE_BITS) - row)
    # How far along the line the next column and the next row begin, in units that make both whole.
    to_column = (SQUARE - (x & SQUARE - 1) if dx > 0 else x & SQUARE - 1) * abs(dy)
    to_row = (SQUARE - (y & SQUARE - 1) if dy > 0 else y & SQUARE - 1) * abs(dx)
    while columns or rows:
        across = columns > 0 and (not rows or to_column <= to_row)
        down = rows > 0 and (not columns or to_row <= to_column)
        next_column = wrapped(column + across * (1 if dx > 0 else -1), world.length)
        next_row = wrapped(row + down * (1 if dy > 0 else -1), world.length)
        if (
            _is_wall(world, next_column, next_row)
            | _is_wall(world, next_column, row)
            | _is_wall(world, column, next_row)
        ):
            return False
        column, columns, to_column = next_column, columns - across, to_column + across * SQUARE * abs(dy)
        row, rows, to_row = next_row, rows - down, to_row + down * SQUARE * abs(dx)
    return True


@inline
def is_clear(world: WorldState, x: int, y: int, dx: int, dy: int) -> bool:
    """Whether a line from a position in an open square touches no wall. The world has walls."""
    clearance = world.clearance[square_of(world, x, y)]
    return max(abs(dx), abs(dy)) <= (clearance - 1) * SQUARE or _walk_line(world, x, y, dx, dy)


@inline
def is_in_sight(world: WorldState, column: int, row: int, columns: int, rows: int) -> bool:
    """From the centre of an open square to that of another."""
    return is_clear(world, column * SQUARE + SQUARE // 2, row * SQUARE + SQUARE // 2, columns * SQUARE, rows * SQUARE)


@kernel
def hide_behind_walls(world: WorldState) -> None:
    """Take out of each square's neighbourhood all that it cannot see."""
    neighbourhood = world.neighbourhood
    for square in range(world.squares):
        row, column = divmod(square, world.length)
        for patch in range(neighbourhood.patches if 0 < world.clearance[square] <= neighbourhood.radius else 0):
            index = square * neighbourhood.patches + patch
            lanes = np.int64(neighbourhood.counted[index])
            while lanes:
                lane = lowest_bit(lanes)
                corner = neighbourhood.corners[32 * patch + 2 * lane :]
                if not is_in_sight(world, column, row, corner[0] >> SQUARE_BITS, corner[1] >> SQUARE_BITS):
                    neighbourhood.counted[index] &= ~(1 << lane)
                lanes &= lanes - 1
