"""Wiring a network to the world: which channels and actions each output feeds, and what each input senses.

A channel sums the outputs whose labels start with one label of up to three symbols. Its number is those symbols, first
one lowest, under a leading 1. So the output `100` feeds channels 1 (any label), 3 (`1`), 5 (`10`) and 9 (`100`). The
input `0100` senses channel 9 of its neighbours on the left, since an input's first symbol is its side.
"""

import numpy as np

from geb.engine.brains.structs import FIRST_SENSE, LONG, CacheEntry, InputGroup, LabelWiring, OutputNeuron, Stage
from geb.engine.state import CHANNEL_SYMBOLS, CHANNELS, SHORT_SYMBOLS, BrainCache, GrowthSettings, PluginState
from neurogeny.compiled.kernels import inline, kernel, routine
from neurogeny.compiled.memory import free_span, take
from neurogeny.compiled.structs import Array
from neurogeny.compiled.vectors import load, store, vector_type
from neurogeny.compiled.words import low_bits
from neurogeny.grammars.bitstring.bits import Words, label_number, leading_symbols
from neurogeny.grammars.bitstring.development import INPUT, OUTPUT, Label

_FILTERED_SYMBOLS = 8
_WIRING = vector_type(np.int64, 2)


@inline
def _channels_fed(symbols: int, count: int) -> int:
    """A bit for each channel whose label starts this one."""
    channels = 0
    for length in range(CHANNEL_SYMBOLS + 1):
        channels |= (length <= count) << label_number(symbols, length)
    return channels


@kernel
def channels_fed(symbols: int, count: int) -> int:
    return _channels_fed(symbols, count)


@inline
def _filter_bit(symbols: int, count: int) -> int:
    return 1 << (label_number(symbols, count) * 0x9E3779B1 >> 27 & 31)


@inline
def _has_prefix(symbols: int, count: int, plugin: PluginState) -> bool:
    return (plugin.symbols <= count) & (symbols & low_bits(plugin.symbols) == plugin.prefix)


@routine
def _wire_label(growth: GrowthSettings, wiring: LabelWiring, symbols: int, count: int) -> None:
    feeds, long_labels, needs = _channels_fed(symbols, count), 0, 0
    for index in range(growth.action_count):
        feeds |= _has_prefix(symbols, count, growth.plugins[index]) << CHANNELS + index
    for length in range(CHANNEL_SYMBOLS + 1, min(count, _FILTERED_SYMBOLS) + 1):
        long_labels |= _filter_bit(symbols, length)
        needs |= (length < count) * _filter_bit(symbols >> 1, length)
    wiring.feeds, wiring.long_labels, wiring.needs, wiring.side = feeds, long_labels, needs, symbols & 1
    wiring.channel = label_number(symbols >> 1, max(count - 1, 0)) if count <= CHANNEL_SYMBOLS + 1 else LONG
    for index in range(growth.first_sense, growth.plugin_count):
        if _has_prefix(symbols, count, growth.plugins[index]):
            wiring.side, wiring.channel = 0, FIRST_SENSE + index


@inline
def wire_label(cache: BrainCache, into: Array[LabelWiring], text: Words, label: Label) -> None:
    """Fill in the first of `into`. A short label's wiring is worked out once, and then copied."""
    is_long = label.symbols > SHORT_SYMBOLS
    known = cache.wirings[0 if is_long else 2 * label.head :]
    if is_long or not known[0]:
        _wire_label(cache.growth, into[0], leading_symbols(text, label.position), label.symbols)
        store(known, 0, load(_WIRING, into, 0))
    store(into, 0, load(_WIRING, known, 0))


@inline
def _add_input(stage: Stage, wiring: LabelWiring, label: int, node: int) -> None:
    label = label if wiring.channel == LONG else 0
    for index in range(stage.group_count):
        group = stage.input_groups[index]
        if (
            (group.side == wiring.side)
            & (group.channel == wiring.channel)
            & (group.block == node >> 5)
            & (group.label == label)
        ):
            group.nodes |= 1 << (node & 31)
            return
    group = stage.input_groups[stage.group_count]
    group.side, group.channel, group.label = wiring.side, wiring.channel, label
    group.block, group.nodes = node >> 5, 1 << (node & 31)
    stage.group_count += 1


@inline
def wire_stage(cache: BrainCache, entry: CacheEntry, stage: Stage) -> None:
    """List its output neurons and its groups of inputs."""
    network, stage.group_count = stage.network, 0
    # Lists of unknown length are written in the allocator's free room, and taken once they are whole.
    stage.output_neurons = free_span(cache.allocator, OutputNeuron)
    count = feeds = long_labels = 0
    for place in range(network.count):
        node = network.order[place]
        label, is_output = network.nodes[node].label, network.nodes[node].role == OUTPUT
        neuron, wiring = stage.output_neurons[count], entry.wiring[label]
        neuron.node, neuron.label, neuron.feeds = node, label, wiring.feeds
        neuron.head = entry.rule_set.labels[label].head
        feeds |= wiring.feeds * is_output
        long_labels |= wiring.long_labels * is_output
        count += is_output
    stage.output_count, stage.feeds, stage.long_labels = count, feeds, long_labels
    stage.output_neurons = take(cache.allocator, OutputNeuron, count)

    stage.input_groups = free_span(cache.allocator, InputGroup)
    for place in range(network.count):
        node = network.order[place]
        if network.nodes[node].role == INPUT:
            _add_input(stage, entry.wiring[network.nodes[node].label], network.nodes[node].label, node)
    stage.input_groups = take(cache.allocator, InputGroup, stage.group_count)
