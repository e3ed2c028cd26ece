"""How a child's genotype was made. Every draw follows from the child's id, so the step need not log them."""

from typing import NamedTuple

from geb.engine.births import BREEDING_DRAW
from geb.engine.host import Host
from geb.engine.state import FIRST_PLUGIN_DRAW, MAX_ACTIONS, TURN_STREAM
from geb.engine.step import step_key
from neurogeny.compiled.draws import draw
from neurogeny.compiled.kernels import kernel
from neurogeny.grammars.bitstring.breeding import Pool, choose_cut, choose_flip


class Crossing(NamedTuple):
    """The child is one parent up to `cut`, and the other from `resume`, with `flips` flipped."""

    mate_is_first: bool
    cut: int
    resume: int
    bits: int
    flips: tuple[int, ...]


@kernel
def _cross(pool: Pool, seed: int, squares: int, child: int, actor: int, mate: int) -> tuple[bool, int, int, int]:
    turn, plugin = divmod(child, MAX_ACTIONS)
    turn_key = draw(step_key(seed, TURN_STREAM, turn // squares), turn % squares)
    key = draw(draw(turn_key, FIRST_PLUGIN_DRAW + 2 * plugin), BREEDING_DRAW)
    swapped, cut, resume = choose_cut(pool, actor, mate, key)
    return swapped, cut, resume, key


@kernel
def _flip(key: int, flip: int, bits: int) -> int:
    return choose_flip(key, flip, bits)


class Crossings:
    """Under a world's present seed and settings."""

    def __init__(self, host: Host) -> None:
        self._pool, self._flips = host.world.pool, range(host.world.pool.flips)
        self._seed, self._squares = host.world.seed, host.world.squares

    def of(self, child: int, actor_bits: int, mate_bits: int) -> Crossing:
        swapped, cut, resume, key = _cross(self._pool, self._seed, self._squares, child, actor_bits, mate_bits)
        bits = cut + (actor_bits if swapped else mate_bits) - resume
        return Crossing(swapped, cut, resume, bits, tuple([_flip(key, flip, bits) for flip in self._flips]))
