"""Totals over the living, for the series, and their complexity."""

from geb.engine.brains.structs import CacheEntry, Stage
from geb.engine.sensing import is_alive
from geb.engine.state import ThreadState, WorldState
from neurogeny.compiled.kernels import inline, kernel
from neurogeny.compiled.memory import at
from neurogeny.grammars.bitstring.decoding import keep_reachable

TOTALS = "population", "births", "kills", "turns", "genotype_bits", "neurons", "mating_only", "fighting", "spinning"


@inline
def _drive(world: WorldState, square: int, action: int) -> int:
    return world.drives[square][action] if action >= 0 else 0


@kernel
def tally(
    world: WorldState, sharp: int, reproduce: int, fight: int, anticlockwise: int, clockwise: int
) -> tuple[int, ...]:
    """The totals in `TOTALS`. To spin is to mate and fight while turning sharply. An action that is absent is -1."""
    bits = neurons = mating_only = fighting = spinning = 0
    for square in range(world.squares):
        if is_alive(world, square):
            organism = world.organisms[square]
            bits += world.pool.sizes[organism.genotype]
            neurons += at(Stage, organism.stage).network.count
            mates, fights = organism.fired << 1 >> reproduce + 1 & 1, organism.fired << 1 >> fight + 1 & 1
            turns = abs(_drive(world, square, clockwise) - _drive(world, square, anticlockwise)) > sharp
            mating_only += mates & ~fights
            fighting += fights
            spinning += mates & fights & turns
    return world.population, world.births, world.kills, world.turns, bits, neurons, mating_only, fighting, spinning


@kernel
def count_rules(thread: ThreadState) -> int:
    """The kept rules of all the living. Those that have had no turn are decoded in working space."""
    world, decoder, rules = thread.world, thread.cache.decoder, 0
    for square in range(world.squares):
        organism = world.organisms[square]
        if is_alive(world, square) and organism.entry:
            rules += at(CacheEntry, organism.entry).count
        elif is_alive(world, square):
            keep_reachable(decoder, world.pool.words[organism.genotype], world.pool.sizes[organism.genotype])
            rules += decoder.count
    return rules


@kernel
def decode(thread: ThreadState, square: int) -> int:
    """Leave an organism's kept rules in the thread's decoder, and say how many there are."""
    pool, row = thread.world.pool, thread.world.organisms[square].genotype
    keep_reachable(thread.cache.decoder, pool.words[row], pool.sizes[row])
    return thread.cache.decoder.count


@kernel
def complexity(world: WorldState) -> int:
    """The most rules that any living organism has used in its development."""
    most = 0
    for square in range(world.squares):
        organism = world.organisms[square]
        if is_alive(world, square) and at(Stage, organism.stage).network.passes:
            rule_set, used = at(CacheEntry, organism.entry).rule_set, 0
            for rule in range(rule_set.count):
                used += 0 < rule_set.rules[rule].first_pass <= organism.passes
            most = max(most, used)
    return most
