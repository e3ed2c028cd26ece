"""The rules that do a rule set's work: those that its development uses."""

from typing import NamedTuple

import numpy as np

from geb.engine.brains.knock_outs import text_hash
from geb.engine.specs import Census
from geb.scenario import BrainSettings
from neurogeny.compiled.kernels import inline, kernel
from neurogeny.compiled.memory import Allocator
from neurogeny.compiled.structs import Array, Struct
from neurogeny.grammars.bitstring import development
from neurogeny.grammars.bitstring.bits import Words
from neurogeny.grammars.bitstring.decoding import rule_end
from neurogeny.grammars.bitstring.development import AXIOM_NODES, RuleSet

PASSES = 12
"""Few organisms live to have more."""


class WorkingRules(NamedTuple):
    """A row for each that a census's rule sets use."""

    codes: np.ndarray
    """The same for rules that differ only in link bits that do nothing."""
    rule_sets: np.ndarray
    places: np.ndarray
    """Among its rule set's rules."""


class _Search(Struct):
    allocator: Allocator
    text: Words
    lengths: Array[np.int64]
    codes: Array[np.int64]
    rule_sets: Array[np.int64]
    places: Array[np.int64]


@inline
def _code(rule_set: RuleSet, index: int) -> int:
    rule, replacement, new = (
        rule_set.rules[index],
        rule_set.labels[AXIOM_NODES + 2 * index],
        rule_set.labels[AXIOM_NODES + 2 * index + 1],
    )
    links = development.working_links(rule.links, replacement.symbols > 0, new.symbols > 0)
    return text_hash(rule_set.text, rule.position, new.position + 2 * new.symbols + 1 - rule.position, links)


@kernel
def _find(search: _Search, sets: int, max_neurons: int, passes: int) -> int:
    allocator, start, found, empty = search.allocator, 0, 0, search.allocator.free
    for number in range(sets):
        text, words, count, begin = search.text[start:], search.lengths[number], 0, 0
        while begin < 64 * words:
            begin, count = (rule_end(text, 64 * words, begin) + 63) & ~63, count + 1
        allocator.free = empty
        rule_set, network = development.read_rule_set(allocator, text, words, count), development.axiom(allocator)
        while network.passes < passes and network.count < max_neurons and not network.settled:
            network = development.develop(allocator, rule_set, network, max_neurons)
        for index in range(count):
            if rule_set.rules[index].first_pass:
                search.codes[found], search.rule_sets[found], search.places[found] = (
                    _code(rule_set, index),
                    number,
                    index,
                )
                found += 1
        start += words
    return found


def working_rules(census: Census, settings: BrainSettings) -> WorkingRules:
    words, neurons = int(census.lengths.max(initial=0)), settings.max_neurons
    room = development.rule_set_bytes.py_func(words, words)  # type: ignore[attr-defined]
    room += (PASSES + 1) * development.network_bytes.py_func(neurons)  # type: ignore[attr-defined]
    codes, rule_sets, places = np.empty((3, len(census.text)), np.int64)
    search = _Search(
        allocator=Allocator(room), text=np.append(census.text, [0, 0]), lengths=census.lengths.astype(np.int64)
    )
    search.codes, search.rule_sets, search.places = codes, rule_sets, places
    found = _find(search, len(census.lengths), neurons, min(PASSES, settings.max_passes))
    return WorkingRules(codes[:found], rule_sets[:found], places[:found])
