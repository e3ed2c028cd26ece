"""Developing an entry's stages, each when the first organism reaches it."""

from geb.engine.brains.cache import find_entry, has_room
from geb.engine.brains.knock_outs import idle_knocked_out_rules, silence_knocked_out_neurons
from geb.engine.brains.structs import CacheEntry, LabelWiring, Stage
from geb.engine.brains.wiring import wire_label, wire_stage
from geb.engine.state import BrainCache, OrganismState
from neurogeny.compiled.kernels import inline, routine
from neurogeny.compiled.memory import address_of, at, take
from neurogeny.grammars.bitstring import development
from neurogeny.grammars.bitstring.breeding import Pool
from neurogeny.grammars.bitstring.development import AXIOM_NODES, Network


@routine
def _prepare(cache: BrainCache, entry: CacheEntry) -> None:
    rule_set = development.read_rule_set(cache.allocator, entry.text, entry.words, entry.count)
    labels = AXIOM_NODES + 2 * rule_set.count
    entry.rule_set, entry.wiring = rule_set, take(cache.allocator, LabelWiring, labels)
    for index in range(labels):
        wire_label(cache, entry.wiring[index:], rule_set.text, rule_set.labels[index])
    if cache.growth.knock_outs:
        idle_knocked_out_rules(cache.growth, rule_set)
    entry.prepared = 1


@routine
def _make_stage(cache: BrainCache, entry: CacheEntry, network: Network) -> int:
    growth, stage = cache.growth, take(cache.allocator, Stage, 1)
    stage.network, stage.links = network, network.links
    stage.growing = not network.settled and network.passes < growth.max_passes and network.count < growth.max_neurons
    stage.next = 0
    if growth.knock_outs:
        silence_knocked_out_neurons(cache, entry.rule_set, stage)
    wire_stage(cache, entry, stage)
    return address_of(stage)


@routine
def open_cache(cache: BrainCache) -> None:
    """Make the axiom's stage, which every newborn shares, in an empty cache."""
    blank = take(cache.allocator, CacheEntry, 1)
    blank.text, blank.words, blank.count = cache.text, 0, 0
    _prepare(cache, blank)
    cache.axiom = _make_stage(cache, blank, development.axiom(cache.allocator))


@routine
def _develop(cache: BrainCache, entry: CacheEntry, stage: Stage) -> int:
    nodes = max(stage.links.width, min(2 * stage.network.count, cache.growth.max_neurons))
    size = development.network_bytes(nodes) + 256 + 36 * nodes
    if not entry.prepared:
        size += development.rule_set_bytes(entry.count, entry.words) + 64 + 32 * entry.count
    if not has_room(cache, size):
        return 0
    if not entry.prepared:
        _prepare(cache, entry)
    network = development.develop(cache.allocator, entry.rule_set, stage.network, cache.growth.max_neurons)
    return _make_stage(cache, entry, network)


@inline
def next_stage(cache: BrainCache, entry: CacheEntry, stage: Stage, passes: int) -> int:
    """The address of the stage after this one, which has had `passes`, or 0 if the cache is full."""
    known = stage.next if passes else entry.first_stage
    if known:
        return known
    made = _develop(cache, entry, stage)
    if passes:
        stage.next = made
    else:
        entry.first_stage = made
    return made


@routine
def attach_brain(cache: BrainCache, organism: OrganismState, pool: Pool) -> bool:
    """Give an organism an entry and a stage from this cache, as far as it has come. False if they do not fit."""
    if not has_room(cache, 0):
        return False
    entry = find_entry(cache, pool.words[organism.genotype], pool.sizes[organism.genotype])
    stage = cache.axiom
    for passes in range(organism.passes):
        if not at(Stage, stage).growing:
            break
        stage = next_stage(cache, at(CacheEntry, entry), at(Stage, stage), passes)
        if not stage:
            return False
    organism.entry, organism.stage = entry, stage
    return True
