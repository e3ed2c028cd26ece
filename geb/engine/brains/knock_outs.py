"""Knocking out rules and neurons. Each is known by a hash of its bits, in `GrowthSettings.knocked_out`."""

import numpy as np

from geb.engine.brains.structs import Stage
from geb.engine.state import BrainCache, GrowthSettings
from geb.scenario import BrainSettings
from neurogeny.compiled.draws import draw
from neurogeny.compiled.kernels import inline, kernel
from neurogeny.compiled.memory import take
from neurogeny.compiled.structs import Struct
from neurogeny.compiled.words import low_bits
from neurogeny.grammars.bitstring import Rule, development
from neurogeny.grammars.bitstring.bits import Words, pack, word_at
from neurogeny.grammars.bitstring.decoding import LINK_BITS
from neurogeny.grammars.bitstring.development import AXIOM_NODES, RuleSet
from neurogeny.neurons.veto import Links

_RULE_SALT = len(development.ROLES)
"""A neuron's salt is its role."""


@inline
def text_hash(text: Words, position: int, bits: int, salt: int) -> int:
    """Names a rule or a label in `GrowthSettings.knocked_out`."""
    code = draw(salt, bits)
    for offset in range(0, bits, 64):
        code = draw(code, word_at(text, position + offset) & low_bits(bits - offset))
    return code


@inline
def _is_knocked_out(growth: GrowthSettings, code: int) -> bool:
    found = False
    for index in range(growth.knock_outs):
        found |= growth.knocked_out[index] == code
    return found


@inline
def idle_knocked_out_rules(growth: GrowthSettings, rule_set: RuleSet) -> None:
    for index in range(rule_set.count):
        begin, new = rule_set.rules[index].position, rule_set.labels[AXIOM_NODES + 2 * index + 1]
        bits = new.position + 2 * new.symbols + 1 + LINK_BITS - begin
        if _is_knocked_out(growth, text_hash(rule_set.text, begin, bits, _RULE_SALT)):
            development.make_idle(rule_set, index)


@inline
def silence_knocked_out_neurons(cache: BrainCache, rule_set: RuleSet, stage: Stage) -> None:
    """Give the stage links of its own in which knocked-out neurons are absent."""
    network, links = stage.network, take(cache.allocator, Links, 1)
    links.blocks, links.width = network.links.blocks, network.links.width
    links.excites, links.inhibits = network.links.excites, network.links.inhibits
    links.present = take(cache.allocator, np.uint32, links.blocks)
    for block in range(links.blocks):
        links.present[block] = network.links.present[block]
    for place in range(network.count):
        node = network.order[place]
        label, role = rule_set.labels[network.nodes[node].label], network.nodes[node].role
        if _is_knocked_out(cache.growth, text_hash(rule_set.text, label.position, 2 * label.symbols, role)):
            links.present[node >> 5] &= ~(1 << (node & 31))
    stage.links = links


class _Text(Struct):
    words: Words


@kernel
def _hash_of(text: _Text, bits: int, salt: int) -> int:
    return text_hash(text.words, 0, bits, salt)


def knock_out_hashes(settings: BrainSettings) -> np.ndarray:
    rules = [Rule.from_text(text).bits for text in settings.knocked_out_rules]
    texts = [(bits, _RULE_SALT) for bits in rules]
    for name in settings.knocked_out_neurons:
        texts.append(("".join(f"0{symbol}" for symbol in name[1:]), "ohi".index(name[0])))
    return np.array([_hash_of(_Text(words=pack(bits)), len(bits), salt) for bits, salt in texts], np.int64)
