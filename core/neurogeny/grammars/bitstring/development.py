"""Growing a network from kept rules, one pass at a time.

A node keeps its number for life. A new node takes the lowest free number, or its parent's if the parent goes.
"""

import numpy as np

from neurogeny.compiled.kernels import inline, routine
from neurogeny.compiled.memory import Allocator, take
from neurogeny.compiled.structs import Array, Element, Int16, Int32, Struct
from neurogeny.compiled.vectors import Vector, load, splat, store, vector_type
from neurogeny.compiled.words import lowest_bit
from neurogeny.grammars.bitstring.bits import Words, pack, same_bits, word_at
from neurogeny.grammars.bitstring.decoding import AXIOM_TEXT, LINK_BITS, segment_end
from neurogeny.neurons.veto import MASKS, Links

OUTPUT, HIDDEN, INPUT = range(3)
ROLES = ("output", "hidden", "input")
AXIOM_NODES = 3
"""Node n of the axiom has role n and label n."""
HEAD_SYMBOLS = 15
NO_RULE, _NOT_SOUGHT = -1, -2

_LAST = 2**32 - 1
"""Rules are ranked by their symbols, and then by this less their place."""
_SOURCES = vector_type(np.uint32, 16)
_AXIOM_WORD = int(pack(AXIOM_TEXT)[0])
_FLIP_INPUTS, _FLIP_OUTPUTS, _PARENT_INHIBITS, _PARENT_EXCITES, _NEW_INHIBITS, _NEW_EXCITES = (1 << b for b in range(6))


class Label(Element):
    """Where a label lies in a rule set's text, and the best rule for it."""

    position: Int32
    symbols: Int32
    head: Int32
    """Its first `HEAD_SYMBOLS` symbols as they are written, with its end if it has fewer."""
    rule: Int32


class KeptRule(Element):
    """A rule's predecessor and link bits, and the first pass that used it (0 until then)."""

    position: Int32
    symbols: Int32
    head: Int32
    links: Int16
    first_pass: Int16


class Node(Element):
    label: Int32
    role: Int32


class RuleSet(Struct, allocated=True):
    """Kept rules, ready for use. The axiom's labels come first, then each rule's replacement and new label."""

    count: int
    text: Words
    rules: Array[KeptRule]
    labels: Array[Label]


class Network(Struct, allocated=True):
    """A brain's structure after some passes. It never changes once made."""

    count: int
    passes: int
    settled: int
    """No further pass would change it."""
    nodes: Array[Node]
    order: Array[np.int16]
    """Node numbers in the order of rewriting."""
    fresh: Array[np.uint32]
    """The nodes that the latest pass made."""
    links: Links


@inline
def rule_set_bytes(count: int, words: int) -> int:
    return 144 + 8 * words + 48 * count


@inline
def network_bytes(nodes: int) -> int:
    blocks = (nodes + 31) >> 5
    return 192 + blocks * (8 + 32 * 10 + 2 * 128 * blocks)


@inline
def _read_label(rule_set: RuleSet, label: Label | KeptRule, position: int) -> int:
    end = segment_end(rule_set.text, 2**62, position)
    label.position, label.symbols = position, (end - position) >> 1
    label.head = word_at(rule_set.text, position) & (1 << min(end - position, 2 * HEAD_SYMBOLS)) - 1
    return end


@routine
def read_rule_set(allocator: Allocator, text: Words, words: int, count: int) -> RuleSet:
    """Take in what `write_rules` wrote."""
    rule_set = take(allocator, RuleSet, 1)
    rule_set.count, rule_set.text = count, take(allocator, np.int64, words + 2)
    rule_set.rules, rule_set.labels = take(allocator, KeptRule, count), take(allocator, Label, AXIOM_NODES + 2 * count)
    rule_set.text[0] = _AXIOM_WORD
    for word in range(words):
        rule_set.text[1 + word] = text[word]

    position = 0
    for label in range(AXIOM_NODES):
        position = _read_label(rule_set, rule_set.labels[label], position)
    for index in range(count):
        rule = rule_set.rules[index]
        position = _read_label(rule_set, rule, (position + 63) & ~63)
        position = _read_label(rule_set, rule_set.labels[AXIOM_NODES + 2 * index], position)
        position = _read_label(rule_set, rule_set.labels[AXIOM_NODES + 2 * index + 1], position)
        rule.links, rule.first_pass = word_at(rule_set.text, position) & 63, 0
        position += LINK_BITS

    for label in range(AXIOM_NODES + 2 * count):
        rule_set.labels[label].rule = _NOT_SOUGHT
    return rule_set


@inline
def heads_match(prefix: int, symbols: int, head: int) -> bool:
    """Whether a label starts with so many symbols of another, as far as their heads show."""
    return (prefix ^ head) & (1 << 2 * min(symbols, HEAD_SYMBOLS)) - 1 == 0


@inline
def _best_rule(rule_set: RuleSet, label: Label) -> int:
    best, text = -1, rule_set.text
    for index in range(rule_set.count):
        rule = rule_set.rules[index]
        starts = heads_match(rule.head, rule.symbols, label.head)
        if rule.symbols > HEAD_SYMBOLS and starts:
            starts = same_bits(text, rule.position, text, label.position, 2 * min(rule.symbols, label.symbols + 1))
        best = max(best, (rule.symbols << 32 | _LAST - index) if starts else -1)
    return NO_RULE if best < 0 else _LAST - (best & _LAST)


@inline
def _rule_for(rule_set: RuleSet, label: Label) -> int:
    """Most organisms die before they reach most of their labels, so a label's rule is sought when first needed."""
    if label.rule == _NOT_SOUGHT:
        label.rule = _best_rule(rule_set, label)
    return label.rule


@inline
def make_idle(rule_set: RuleSet, rule: int) -> None:
    """Knock out a rule: the nodes that it is best for stay as they are."""
    for index in range(AXIOM_NODES + 2 * rule_set.count):
        if _rule_for(rule_set, rule_set.labels[index]) == rule:
            rule_set.labels[index].rule = NO_RULE


@inline
def _blank_network(allocator: Allocator, nodes: int) -> Network:
    """A network with no nodes, and room for this many."""
    network, links, blocks = take(allocator, Network, 1), take(allocator, Links, 1), (nodes + 31) >> 5
    links.blocks, links.present = blocks, take(allocator, np.uint32, blocks)
    links.excites = take(allocator, np.uint32, 32 * blocks * blocks)
    links.inhibits = take(allocator, np.uint32, 32 * blocks * blocks)
    network.links, network.fresh = links, take(allocator, np.uint32, blocks)
    network.nodes, network.order = take(allocator, Node, nodes), take(allocator, np.int16, nodes)
    for block in range(blocks):
        links.present[block] = network.fresh[block] = 0
    for first in range(0, 32 * blocks * blocks, 32):
        store(links.excites, first, splat(MASKS, 0))
        store(links.inhibits, first, splat(MASKS, 0))
    return network


@routine
def axiom(allocator: Allocator) -> Network:
    """Input, hidden and output, linked in that order."""
    network = _blank_network(allocator, AXIOM_NODES)
    network.count, network.links.width, network.passes, network.settled = AXIOM_NODES, AXIOM_NODES, 0, 0
    network.links.present[0] = 0b111
    for node in range(AXIOM_NODES):
        network.nodes[node].label = network.nodes[node].role = network.order[node] = node
    _link(network.links, network.links.excites, INPUT, HIDDEN, 1)
    _link(network.links, network.links.excites, HIDDEN, OUTPUT, 1)
    return network


@inline
def _link(links: Links, kind: Array[np.uint32], source: int, target: int, wanted: int) -> None:
    kind[(target >> 5) * 32 * links.blocks + source] |= (wanted != 0) << (target & 31)


@inline
def _with_bit(masks: Vector, target: int, lowest: Vector) -> Vector:
    return masks & ~(1 << (target & 31)) | lowest << (target & 31)


@inline
def _copy_inputs(links: Links, parent: int, child: int, flip: int, wanted: int) -> None:
    """Give the child its parent's incoming links in place of its own, or none if they are not wanted."""
    for first in range(0, links.width, 16):
        old, new = (parent >> 5) * 32 * links.blocks + first, (child >> 5) * 32 * links.blocks + first
        excites = load(_SOURCES, links.excites, old) >> (parent & 31) & wanted
        inhibits = load(_SOURCES, links.inhibits, old) >> (parent & 31) & wanted
        swap = (excites ^ inhibits) & (flip != 0)
        store(links.excites, new, _with_bit(load(_SOURCES, links.excites, new), child, excites ^ swap))
        store(links.inhibits, new, _with_bit(load(_SOURCES, links.inhibits, new), child, inhibits ^ swap))


@inline
def _copy_outputs(links: Links, parent: int, child: int, flip: int, wanted: int) -> None:
    """The same for outgoing links."""
    for first in range(0, 32 * links.blocks * links.blocks, 32 * links.blocks):
        excites, inhibits = links.excites[first + parent] * wanted, links.inhibits[first + parent] * wanted
        swap = (excites ^ inhibits) * (flip != 0)
        links.excites[first + child], links.inhibits[first + child] = excites ^ swap, inhibits ^ swap


@inline
def _connect(links: Links, parent: int, child: int, bits: int) -> None:
    """The paper's six link bits. A direct link between parent and child stands in for the inherited ones."""
    _copy_inputs(links, parent, child, bits & _FLIP_INPUTS, int(not bits & (_PARENT_INHIBITS | _PARENT_EXCITES)))
    _copy_outputs(links, parent, child, bits & _FLIP_OUTPUTS, int(not bits & (_NEW_INHIBITS | _NEW_EXCITES)))
    _link(links, links.inhibits, parent, child, bits & _PARENT_INHIBITS)
    _link(links, links.excites, parent, child, bits & _PARENT_EXCITES)
    _link(links, links.inhibits, child, parent, bits & _NEW_INHIBITS)
    _link(links, links.excites, child, parent, bits & _NEW_EXCITES)


@inline
def working_links(bits: int, stays: bool, divides: bool) -> int:
    """A rule's link bits, less those that can have no effect."""
    bits &= (_FLIP_INPUTS | _FLIP_OUTPUTS if not stays else -1) * divides
    idle = _FLIP_INPUTS * (bits & (_PARENT_INHIBITS | _PARENT_EXCITES) != 0)
    return bits & ~(idle | _FLIP_OUTPUTS * (bits & (_NEW_INHIBITS | _NEW_EXCITES) != 0))


@inline
def _claim_number(links: Links) -> int:
    block = 0
    while links.present[block] == 0xFFFFFFFF:
        block += 1
    node = 32 * block + lowest_bit(~np.int64(links.present[block]))
    links.present[block] |= 1 << (node & 31)
    links.width = max(links.width, node + 1)
    return node


@inline
def _roomy_copy(allocator: Allocator, old: Network, max_neurons: int) -> Network:
    network = _blank_network(allocator, max(old.links.width, min(2 * old.count, max_neurons)))
    links = network.links
    network.count, network.passes, links.width = old.count, old.passes, old.links.width
    blocks = (links.width + 31) >> 5
    for target in range(blocks):
        links.present[target] = old.links.present[target]
        for first in range(0, 32 * blocks, 32):
            source, copy = target * 32 * old.links.blocks + first, target * 32 * links.blocks + first
            store(links.excites, copy, load(MASKS, old.links.excites, source))
            store(links.inhibits, copy, load(MASKS, old.links.inhibits, source))
    return network


@routine
def develop(allocator: Allocator, rule_set: RuleSet, old: Network, max_neurons: int) -> Network:
    """The network after one more pass: each node in turn is rewritten by its best rule."""
    network = _roomy_copy(allocator, old, max_neurons)
    links, nodes = network.links, network.nodes
    network.passes += 1
    placed, changed = 0, False
    for place in range(old.count):
        parent = old.order[place]
        label, role = old.nodes[parent].label, old.nodes[parent].role
        nodes[parent].label, nodes[parent].role = label, role
        network.order[placed] = parent
        index = _rule_for(rule_set, rule_set.labels[label])
        if index == NO_RULE or network.count >= max_neurons:
            placed += 1
            continue

        rule, replacement = rule_set.rules[index], AXIOM_NODES + 2 * index
        rule.first_pass = rule.first_pass or network.passes
        stays, divides = rule_set.labels[replacement].symbols > 0, rule_set.labels[replacement + 1].symbols > 0
        changed |= divides or label != replacement
        nodes[parent].label = replacement
        placed += stays
        if divides:
            child = _claim_number(links) if stays else parent
            _connect(links, parent, child, rule.links if stays else rule.links & (_FLIP_INPUTS | _FLIP_OUTPUTS))
            nodes[child].label, nodes[child].role = replacement + 1, role
            network.fresh[child >> 5] |= 1 << (child & 31)
            network.order[placed] = child
            placed += 1
        elif not stays:
            _copy_inputs(links, parent, parent, 0, 0)
            _copy_outputs(links, parent, parent, 0, 0)
            links.present[parent >> 5] &= ~(1 << (parent & 31))
        network.count += stays + divides - 1
    network.settled = network.count >= max_neurons or not changed
    return network
