"""Counting what lives: the series, the rule sets of a population, and who listens to whom."""

import numpy as np

from geb.engine.blueprints import (
    LONG,
    SIGNATURE_WORDS,
    Blueprint,
    Stage,
    find_blueprint,
    has_room,
    sign,
    text_hash,
)
from geb.engine.sensing import long_signal, may_be_heard, neighbour_in, weigh_neighbours
from geb.engine.state import LANDMARKS, LISTENING, Growth, Library, Worker, World
from geb.engine.upkeep import is_alive
from neurogeny.compiled.kernels import inline, kernel, routine
from neurogeny.compiled.memory import at
from neurogeny.compiled.structs import Array, Rows, Struct
from neurogeny.compiled.words import count_bits, low_bits, lowest_bit
from neurogeny.grammars.bitstring.bits import Words, leading_symbols, word_at
from neurogeny.grammars.bitstring.breeding import Pool
from neurogeny.grammars.bitstring.decoding import LINK_BITS, rule_end, segment_end


@inline
def _drive(world: World, square: int, action: int) -> int:
    return world.drives[square][action] if action >= 0 else 0


@kernel
def tally(
    world: World, sharp: int, reproduce: int, fight: int, anticlockwise: int, clockwise: int
) -> tuple[int, int, int, int, int, int]:
    """Total genotype bits, rules and neurons; then who mated only, fought, and did both while turning sharply.

    An action that the world lacks is -1. Only organisms that have been decoded count toward the rules.
    """
    bits = rules = neurons = mating_only = fighting = spinning = 0
    for square in range(world.squares):
        if is_alive(world, square):
            organism = world.organisms[square]
            bits += world.pool.sizes[organism.genotype]
            rules += at(Blueprint, organism.blueprint).count if organism.blueprint else 0
            neurons += at(Stage, organism.stage).network.count
            mates, fights = organism.fired << 1 >> reproduce + 1 & 1, organism.fired << 1 >> fight + 1 & 1
            turns = abs(_drive(world, square, clockwise) - _drive(world, square, anticlockwise)) > sharp
            mating_only += mates & ~fights
            fighting += fights
            spinning += mates & fights & turns
    return bits, rules, neurons, mating_only, fighting, spinning


@kernel
def complexity(world: World) -> int:
    """The most rules that any living organism has used in its development."""
    most = 0
    for square in range(world.squares):
        organism = world.organisms[square]
        if is_alive(world, square) and at(Stage, organism.stage).network.passes:
            rule_set, used = at(Blueprint, organism.blueprint).rule_set, 0
            for rule in range(rule_set.count):
                used += 0 < rule_set.rules[rule].first_pass <= organism.passes
            most = max(most, used)
    return most


class _Squares(Struct):
    squares: Array[np.int64]


@routine
def _list_heard(worker: Worker, square: int, heard: _Squares) -> int:
    """The neighbours from whose outputs an organism's input neurons now get something. Returns how many."""
    world, count = worker.world, 0
    organism = world.organisms[square]
    stage = at(Stage, organism.stage)
    weigh_neighbours(worker, organism)
    for patch in range(world.window.patches):
        listed = 0
        for index in range(stage.ear_count):
            ear = stage.ears[index]
            speakers = may_be_heard(worker, organism, ear, patch) & ~listed
            while speakers:
                place = lowest_bit(speakers)
                other = neighbour_in(worker, organism, patch, place)
                if ear.channel != LONG or long_signal(world, organism, ear, other):
                    heard.squares[count], count, listed = other, count + 1, listed | 1 << place
                speakers &= speakers - 1
    return count


@kernel
def _heard_by(worker: Worker, square: int, heard: _Squares) -> int:
    return _list_heard(worker, square, heard)


@kernel
def _count_listening(worker: Worker, heard: _Squares) -> None:
    world = worker.world
    for square in range(world.squares):
        if is_alive(world, square):
            row = LISTENING * LANDMARKS + world.organisms[square].landmark
            for index in range(_list_heard(worker, square, heard)):
                speaker = world.organisms[heard.squares[index]].landmark
                world.interactions[row * LANDMARKS + speaker] += 1


def _room_for_neighbours(worker: Worker) -> _Squares:
    return _Squares(squares=np.empty(16 * worker.world.window.patches, np.int64))


def heard_by(worker: Worker, square: int) -> np.ndarray:
    heard = _room_for_neighbours(worker)
    return heard.squares[: _heard_by(worker, square, heard)]


def count_listening(worker: Worker) -> None:
    """Add every pair of a listener and one whom it hears to the world's interactions."""
    _count_listening(worker, _room_for_neighbours(worker))


class Roll(Struct):
    """Genotypes, and the distinct rule sets among them in order of first appearance."""

    size: int
    rows: Array[np.int64]
    members: Array[np.int32]
    """Each genotype's rule set."""
    sets: int
    distinct: Array[np.int64]
    lengths: Array[np.int32]
    """In words."""
    text: Array[np.int64]
    signatures: Rows[np.int64]
    counts: Array[np.int64]
    distances: Array[np.int64]
    landmarks: Array[np.int64]


@kernel
def call_roll(library: Library, pool: Pool, roll: Roll) -> bool:
    """Sort genotypes into rule sets, using an empty library. False if they do not fit in it."""
    roll.sets = 0
    for index in range(roll.size):
        if not has_room(library, 0):
            return False
        address = find_blueprint(library, pool.words[roll.rows[index]], pool.sizes[roll.rows[index]])
        blueprint = at(Blueprint, address)
        if not blueprint.number:
            roll.distinct[roll.sets], roll.lengths[roll.sets] = address, blueprint.words
            sign(blueprint, roll.signatures[roll.sets])
            roll.sets += 1
            blueprint.number = roll.sets
        roll.members[index] = blueprint.number - 1
    return True


@inline
def _component(text: Words, begin: int, end: int) -> int:
    """A rule's predecessor and link bits as a number: themselves under a leading 1, or if too long, a negative hash."""
    symbols = (segment_end(text, end, begin) - begin) >> 1
    links = word_at(text, end - LINK_BITS) & low_bits(LINK_BITS)
    if symbols > 32:
        return text_hash(text, begin, 2 * symbols, links) | -1 << 63
    return (1 << symbols | leading_symbols(text, begin) & low_bits(symbols)) << LINK_BITS | links


@kernel
def write_roll(roll: Roll) -> None:
    """Put the rule sets' texts end to end."""
    written = 0
    for index in range(roll.sets):
        blueprint = at(Blueprint, roll.distinct[index])
        for word in range(blueprint.words):
            roll.text[written + word] = blueprint.text[word]
        written += blueprint.words


class _Listing(Struct):
    text: Words
    components: Array[np.int64]
    starts: Array[np.int64]


@kernel
def _list_components(listing: _Listing, bits: int) -> int:
    begin = rules = 0
    while begin < bits:
        end = rule_end(listing.text, bits, begin)
        listing.components[rules], listing.starts[rules] = _component(listing.text, begin, min(end, bits)), begin >> 6
        begin, rules = (end + 63) & ~63, rules + 1
    return rules


def components_of(text: np.ndarray, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each rule in rule sets that are written end to end, its component and the place of its rule set."""
    components, starts = np.empty((2, len(text)), np.int64)
    rules = _list_components(
        _Listing(text=np.append(text, [0, 0]), components=components, starts=starts), 64 * len(text)
    )
    return components[:rules], np.repeat(np.arange(len(lengths)), lengths)[starts[:rules]]


@kernel
def choose_landmarks(growth: Growth, roll: Roll) -> None:
    """Take rule sets that are common and unlike those already taken, so that a rare species gets a landmark too."""
    growth.landmark_count = 0
    growth.landmark_epoch += 1
    for index in range(roll.sets):
        roll.distances[index] = 64 * SIGNATURE_WORDS
    while growth.landmark_count < LANDMARKS:
        chosen, most = 0, 0
        for index in range(roll.sets):
            merit = roll.counts[index] * roll.distances[index] ** 2
            if merit > most:
                chosen, most = index, merit
        if not most:
            break
        for word in range(SIGNATURE_WORDS):
            growth.landmarks[word][growth.landmark_count] = roll.signatures[chosen][word]
        roll.landmarks[growth.landmark_count] = chosen
        growth.landmark_count += 1
        for index in range(roll.sets):
            distance = 0
            for word in range(SIGNATURE_WORDS):
                distance += count_bits(roll.signatures[index][word] ^ roll.signatures[chosen][word])
            roll.distances[index] = min(roll.distances[index], distance)
