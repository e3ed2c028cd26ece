"""The rules that do a rule set's work: those that its development uses."""

from typing import NamedTuple

import numpy as np

from geb.engine.brains.knock_outs import text_hash
from geb.engine.specs import Census
from geb.scenario import BrainSettings
from neurogeny.compiled.draws import draw
from neurogeny.compiled.kernels import inline, kernel, routine
from neurogeny.compiled.memory import Allocator
from neurogeny.compiled.structs import Array, Struct
from neurogeny.grammars.bitstring import development
from neurogeny.grammars.bitstring.bits import Words
from neurogeny.grammars.bitstring.decoding import rule_end
from neurogeny.grammars.bitstring.development import AXIOM_NODES, HIDDEN, INPUT, Network, RuleSet

PASSES = 12
"""Few organisms live to have more."""


class WorkingRules(NamedTuple):
    """A row for each rule that a census's rule sets use."""

    codes: np.ndarray
    """The same for rules that differ only in link bits that do nothing."""
    rule_sets: np.ndarray
    places: np.ndarray
    """Among its rule set's rules."""
    brains: np.ndarray
    """For each rule set, a hash of its brain at every age. Labels count only as far as the world reads them."""


class _Search(Struct):
    allocator: Allocator
    text: Words
    lengths: Array[np.int64]
    codes: Array[np.int64]
    rule_sets: Array[np.int64]
    places: Array[np.int64]
    brains: Array[np.int64]


@inline
def _code(rule_set: RuleSet, index: int) -> int:
    rule, labels = rule_set.rules[index], rule_set.labels[AXIOM_NODES + 2 * index :]
    links = development.working_links(rule.links, labels[0].symbols > 0, labels[1].symbols > 0)
    return text_hash(
        rule_set.text, rule.position, labels[1].position + 2 * labels[1].symbols + 1 - rule.position, links
    )


@routine
def _network_hash(rule_set: RuleSet, network: Network, symbols: int) -> int:
    code, links = 0, network.links
    for place in range(network.count):
        node = network.order[place]
        label, role = rule_set.labels[network.nodes[node].label], network.nodes[node].role
        read = min(label.symbols, (symbols + (role == INPUT)) * (role != HIDDEN))
        code = draw(code, text_hash(rule_set.text, label.position, 2 * read, role) + node)
        for block in range(links.blocks):
            code = draw(
                draw(code, links.excites[32 * links.blocks * block + node]),
                links.inhibits[32 * links.blocks * block + node],
            )
    return code


@kernel
def _find(search: _Search, sets: int, max_neurons: int, passes: int, symbols: int, everything: bool) -> int:
    allocator, start, found, empty = search.allocator, 0, 0, search.allocator.free
    for number in range(sets):
        text, words, count, begin = search.text[start:], search.lengths[number], 0, 0
        while begin < 64 * words:
            begin, count = (rule_end(text, 64 * words, begin) + 63) & ~63, count + 1
        allocator.free = empty
        rule_set, network = development.read_rule_set(allocator, text, words, count), development.axiom(allocator)
        search.brains[number] = 0
        for _ in range(passes):
            if network.count < max_neurons and not network.settled:
                network = development.develop(allocator, rule_set, network, max_neurons)
            if symbols:
                search.brains[number] = draw(search.brains[number], _network_hash(rule_set, network, symbols))
        for index in range(count):
            if rule_set.rules[index].first_pass or everything:
                search.codes[found], search.rule_sets[found] = _code(rule_set, index), number
                search.places[found], found = index, found + 1
        start += words
    return found


def working_rules(census: Census, settings: BrainSettings, symbols: int = 0, everything: bool = False) -> WorkingRules:
    """Brains are hashed only if outputs' labels have `symbols` that count. `everything` lists unused rules too."""
    words, neurons, sets = int(census.lengths.max(initial=0)), settings.max_neurons, len(census.lengths)
    room = development.rule_set_bytes.py_func(words, words)  # type: ignore[attr-defined]
    room += (PASSES + 1) * development.network_bytes.py_func(neurons)  # type: ignore[attr-defined]
    codes, rule_sets, places = np.empty((3, len(census.text)), np.int64)
    search = _Search(allocator=Allocator(room), codes=codes, rule_sets=rule_sets, places=places)
    search.text, search.lengths = np.append(census.text, [0, 0]), census.lengths.astype(np.int64)
    search.brains = np.empty(sets, np.int64)
    found = _find(search, sets, neurons, min(PASSES, settings.max_passes), symbols, everything)
    return WorkingRules(codes[:found], rule_sets[:found], places[:found], search.brains)
