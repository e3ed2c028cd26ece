"""The library of rule sets: development depends only on kept rules, so organisms share its results."""

import numpy as np

from geb.engine.state import CHANNEL_SYMBOLS, CHANNELS, Growth, Library, Organism
from neurogeny.compiled.draws import draw
from neurogeny.compiled.kernels import inline, routine
from neurogeny.compiled.memory import address_of, at, room, take
from neurogeny.compiled.structs import Array, Element, Int16, Int32, Struct
from neurogeny.compiled.words import count_bits, low_bits
from neurogeny.errors import InputError
from neurogeny.grammars.bitstring import development
from neurogeny.grammars.bitstring.bits import Words, leading_symbols, word_at
from neurogeny.grammars.bitstring.breeding import Pool
from neurogeny.grammars.bitstring.decoding import LINK_BITS, keep_listed, keep_reachable, write_rules
from neurogeny.grammars.bitstring.development import AXIOM_NODES, INPUT, OUTPUT, Network, RuleSet
from neurogeny.neurons.veto import Links

SIGNATURE_WORDS = 4
LONG = 0
"""The channel of a label too long to have one. Its plane holds each organism's `long_labels`."""
_FILTERED_SYMBOLS = 8


class Wiring(Element):
    """How a label meets the world."""

    feeds: Int32
    """As an output: a bit for each channel, then for each action, whose label starts it."""
    long_labels: Int32
    """As an output: a Bloom filter of its prefixes that are too long for a channel."""
    side: Int16
    channel: Int16
    needs: Int32
    """As an input with no channel: the bits that a neighbour's `long_labels` must have for it to match."""


class Voice(Element):
    """An output neuron."""

    node: Int16
    label: Int32
    feeds: Int32


class Ear(Element):
    """The input neurons of one block that sense the same thing."""

    side: Int16
    channel: Int16
    block: Int32
    nodes: Int32
    label: Int32


class Stage(Struct, allocated=True):
    """A network, wired to the world."""

    links: Links
    growing: int
    next: int
    ear_count: int
    ears: Array[Ear]
    voice_count: int
    voices: Array[Voice]
    feeds: int
    long_labels: int
    network: Network


class Blueprint(Struct, allocated=True):
    """A rule set. Until it is first developed, it is only text."""

    hash: int
    words: int
    text: Words
    first_stage: int
    landmark: int
    landmark_epoch: int
    count: int
    rule_set: RuleSet
    wiring: Array[Wiring]
    prepared: int
    number: int
    """Its place in a census, from 1."""


@inline
def hash_words(words: Words, count: int) -> int:
    mixed = count
    for word in range(count):
        mixed = (mixed ^ mixed >> 29) * 0x2545F4914F6CDD1D + words[word]
    return draw(mixed, 0)


@inline
def has_room(library: Library, size: int) -> bool:
    """Whether this many bytes can be taken, and still leave enough for a blueprint."""
    return (room(library.allocator) >= size + library.reserve) & (library.vacancies > 0)


@routine
def find_blueprint(library: Library, genotype: Words, size: int) -> int:
    """The address of a genotype's blueprint. The library has room."""
    if library.growth.listed_rules:
        keep_listed(library.decoder, genotype, size)
    else:
        keep_reachable(library.decoder, genotype, size)
    words = write_rules(library.decoder, genotype, library.text, library.text_room)
    if words > library.text_room:
        raise InputError("a genotype's kept rules overlap so much that they are over eight times its length")
    code = hash_words(library.text, words)
    # A table entry is an offset into the allocator with the hash's high bits, so that a miss touches no blueprint.
    slot, tag = code & library.table_mask, code & ~low_bits(40)
    while library.table[slot]:
        entry = library.table[slot]
        if entry & ~low_bits(40) == tag:
            known = at(Blueprint, library.allocator.end - (entry & low_bits(40)))
            differences = known.words ^ words
            for word in range(min(words, known.words)):
                differences |= known.text[word] ^ library.text[word]
            if not differences:
                return address_of(known)
        slot = (slot + 1) & library.table_mask

    library.vacancies -= 1
    blueprint = take(library.allocator, Blueprint, 1)
    blueprint.hash, blueprint.words, blueprint.count = code, words, library.decoder.count
    blueprint.first_stage = blueprint.prepared = blueprint.number = blueprint.landmark_epoch = 0
    blueprint.text = take(library.allocator, np.int64, words)
    for word in range(words):
        blueprint.text[word] = library.text[word]
    library.table[slot] = tag | library.allocator.end - address_of(blueprint)
    return address_of(blueprint)


@inline
def _channel(symbols: int, count: int) -> int:
    return 1 << count | symbols & low_bits(count)


@inline
def _filter_bit(symbols: int, count: int) -> int:
    return 1 << (_channel(symbols, count) * 0x9E3779B1 >> 27 & 31)


@inline
def _wire(growth: Growth, wiring: Wiring, text: Words, position: int, count: int) -> None:
    symbols = leading_symbols(text, position)
    feeds = long_labels = needs = 0
    for length in range(CHANNEL_SYMBOLS + 1):
        feeds |= (length <= count) << _channel(symbols, length)
    for index in range(growth.action_count):
        action = growth.actions[index]
        drives = (action.symbols <= count) & (symbols & low_bits(action.symbols) == action.prefix)
        feeds |= drives << CHANNELS + index
    for length in range(CHANNEL_SYMBOLS + 1, min(count, _FILTERED_SYMBOLS) + 1):
        long_labels |= _filter_bit(symbols, length)
        needs |= (length < count) * _filter_bit(symbols >> 1, length)
    wiring.feeds, wiring.long_labels, wiring.needs, wiring.side = feeds, long_labels, needs, symbols & 1
    wiring.channel = _channel(symbols >> 1, max(count - 1, 0)) if count <= CHANNEL_SYMBOLS + 1 else LONG


@inline
def text_hash(text: Words, position: int, bits: int, salt: int) -> int:
    """Names a rule or a label in `Growth.knocked_out`."""
    code = draw(salt, bits)
    for offset in range(0, bits, 64):
        code = draw(code, word_at(text, position + offset) & low_bits(bits - offset))
    return code


@inline
def _is_knocked_out(growth: Growth, code: int) -> bool:
    found = False
    for index in range(growth.knock_outs):
        found |= growth.knocked_out[index] == code
    return found


RULE_SALT = len(development.ROLES)


@routine
def _prepare(library: Library, blueprint: Blueprint) -> None:
    rule_set = development.read_rule_set(library.allocator, blueprint.text, blueprint.words, blueprint.count)
    labels = AXIOM_NODES + 2 * rule_set.count
    blueprint.rule_set, blueprint.wiring = rule_set, take(library.allocator, Wiring, labels)
    for index in range(labels):
        label = rule_set.labels[index]
        _wire(library.growth, blueprint.wiring[index], rule_set.text, label.position, label.symbols)
    for index in range(rule_set.count if library.growth.knock_outs else 0):
        begin, new = rule_set.rules[index].position, rule_set.labels[AXIOM_NODES + 2 * index + 1]
        bits = new.position + 2 * new.symbols + 1 + LINK_BITS - begin
        if _is_knocked_out(library.growth, text_hash(rule_set.text, begin, bits, RULE_SALT)):
            development.make_idle(rule_set, index)
    blueprint.prepared = 1


@inline
def _add_ear(stage: Stage, wiring: Wiring, label: int, node: int) -> None:
    label = label if wiring.channel == LONG else 0
    for index in range(stage.ear_count):
        ear = stage.ears[index]
        if (
            (ear.side == wiring.side)
            & (ear.channel == wiring.channel)
            & (ear.block == node >> 5)
            & (ear.label == label)
        ):
            ear.nodes |= 1 << (node & 31)
            return
    ear = stage.ears[stage.ear_count]
    ear.side, ear.channel, ear.label, ear.block, ear.nodes = (
        wiring.side,
        wiring.channel,
        label,
        node >> 5,
        1 << (node & 31),
    )
    stage.ear_count += 1


@inline
def _silence_knocked_out(library: Library, rule_set: RuleSet, stage: Stage) -> None:
    """Give the stage links of its own in which knocked-out neurons are absent."""
    network, links = stage.network, take(library.allocator, Links, 1)
    links.blocks, links.width = network.links.blocks, network.links.width
    links.excites, links.inhibits = network.links.excites, network.links.inhibits
    links.present = take(library.allocator, np.uint32, links.blocks)
    for block in range(links.blocks):
        links.present[block] = network.links.present[block]
    for place in range(network.count):
        node = network.order[place]
        label, role = rule_set.labels[network.nodes[node].label], network.nodes[node].role
        if _is_knocked_out(library.growth, text_hash(rule_set.text, label.position, 2 * label.symbols, role)):
            links.present[node >> 5] &= ~(1 << (node & 31))
    stage.links = links


@routine
def _make_stage(library: Library, blueprint: Blueprint, network: Network) -> int:
    growth, stage = library.growth, take(library.allocator, Stage, 1)
    stage.network, stage.links = network, network.links
    stage.growing = not network.settled and network.passes < growth.max_passes and network.count < growth.max_neurons
    stage.next = stage.ear_count = 0
    if growth.knock_outs:
        _silence_knocked_out(library, blueprint.rule_set, stage)

    # Lists of unknown length are written in the allocator's free room, and taken once they are whole.
    stage.voices = take(library.allocator, Voice, 0)
    voices = feeds = long_labels = 0
    for place in range(network.count):
        node = network.order[place]
        label, is_output = network.nodes[node].label, network.nodes[node].role == OUTPUT
        voice, wiring = stage.voices[voices], blueprint.wiring[label]
        voice.node, voice.label, voice.feeds = node, label, wiring.feeds
        feeds |= wiring.feeds * is_output
        long_labels |= wiring.long_labels * is_output
        voices += is_output
    stage.voice_count, stage.feeds, stage.long_labels = voices, feeds, long_labels
    take(library.allocator, Voice, voices)

    stage.ears = take(library.allocator, Ear, 0)
    for place in range(network.count):
        node = network.order[place]
        if network.nodes[node].role == INPUT:
            _add_ear(stage, blueprint.wiring[network.nodes[node].label], network.nodes[node].label, node)
    take(library.allocator, Ear, stage.ear_count)
    return address_of(stage)


@routine
def open_library(library: Library) -> None:
    """Make the axiom's stage, which every newborn shares, in an empty library."""
    blank = take(library.allocator, Blueprint, 1)
    blank.text, blank.words, blank.count = library.text, 0, 0
    _prepare(library, blank)
    library.axiom = _make_stage(library, blank, development.axiom(library.allocator))


@routine
def _develop(library: Library, blueprint: Blueprint, stage: Stage) -> int:
    nodes = max(stage.links.width, min(2 * stage.network.count, library.growth.max_neurons))
    size = development.network_bytes(nodes) + 256 + 32 * nodes
    if not blueprint.prepared:
        size += development.rule_set_bytes(blueprint.count, blueprint.words) + 64 + 32 * blueprint.count
    if not has_room(library, size):
        return 0
    if not blueprint.prepared:
        _prepare(library, blueprint)
    network = development.develop(library.allocator, blueprint.rule_set, stage.network, library.growth.max_neurons)
    return _make_stage(library, blueprint, network)


@inline
def next_stage(library: Library, blueprint: Blueprint, stage: Stage, passes: int) -> int:
    """The address of the stage after this one, which has had `passes`, or 0 if the library is full."""
    known = stage.next if passes else blueprint.first_stage
    if known:
        return known
    made = _develop(library, blueprint, stage)
    if passes:
        stage.next = made
    else:
        blueprint.first_stage = made
    return made


@routine
def adopt(library: Library, organism: Organism, pool: Pool) -> bool:
    """Give an organism a blueprint and a stage from this library, as far as it has come. False if they do not fit."""
    if not has_room(library, 0):
        return False
    blueprint, stage = (
        find_blueprint(library, pool.words[organism.genotype], pool.sizes[organism.genotype]),
        library.axiom,
    )
    for passes in range(organism.passes):
        if not at(Stage, stage).growing:
            break
        stage = next_stage(library, at(Blueprint, blueprint), at(Stage, stage), passes)
        if not stage:
            return False
    organism.blueprint, organism.stage = blueprint, stage
    return True


@inline
def sign(blueprint: Blueprint, signature: Words) -> None:
    """A sketch of a rule set, in which like sets differ in few bits: one bit for each word of its rules."""
    for word in range(SIGNATURE_WORDS):
        signature[word] = 0
    for word in range(blueprint.words):
        bit = blueprint.text[word] * 0x2545F4914F6CDD1D >> 56 & 255
        signature[bit >> 6] |= 1 << (bit & 63)


@routine
def _find_landmark(library: Library, blueprint: Blueprint) -> None:
    growth, signature = library.growth, library.text
    sign(blueprint, signature)
    nearest = 2**31 - 1
    for landmark in range(growth.landmark_count):
        distance = 0
        for word in range(SIGNATURE_WORDS):
            distance += count_bits(growth.landmarks[word][landmark] ^ signature[word])
        nearest = min(nearest, distance << 8 | landmark)
    blueprint.landmark, blueprint.landmark_epoch = nearest & 255, growth.landmark_epoch


@inline
def landmark_of(library: Library, address: int) -> int:
    """The landmark rule set that is most like the blueprint at this address; on a tie, the first."""
    blueprint = at(Blueprint, address)
    if blueprint.landmark_epoch != library.growth.landmark_epoch:
        _find_landmark(library, blueprint)
    return blueprint.landmark
