import random
import tracemalloc
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from neurogeny.errors import InputError
from neurogeny.grammars.bitstring import Brain, Rule, breed, kept_rules, read_rules
from neurogeny.grammars.bitstring.bits import unpack
from neurogeny.grammars.bitstring.genotypes import rules_of_text, text_of_rules
from twins import bitstring as twin

quick = settings(max_examples=150, deadline=None, derandomize=True)


@st.composite
def genotypes(draw):
    """Random bits, some of them mostly 0s so that labels are long."""
    chance = random.Random(draw(st.integers(0, 2**32)))
    ones = draw(st.sampled_from([0.5, 0.5, 0.3, 0.1]))
    size = draw(st.sampled_from([1, 20, 63, 64, 65, 200, 511, 512, 513, 1500, 4000]))
    return "".join("1" if chance.random() < ones else "0" for _ in range(size))


def plain(rules):
    return [Rule(*rule[2:]) for rule in rules]


def test_the_papers_example_gives_its_two_rules():
    assert read_rules("111011001011100000") == [Rule("", "1", "0", "011100"), Rule("1", "0", "1", "100000")]


def test_forbidding_overlaps_drops_the_examples_second_rule():
    assert len(kept_rules("111011001011100000", overlapping=True)) == 2
    assert kept_rules("111011001011100000", overlapping=False) == [Rule("", "1", "0", "011100")]


@quick
@given(genotypes(), st.booleans())
def test_decoding_and_filtering_equal_the_twin(genotype, overlapping):
    assert read_rules(genotype) == plain(twin.read_rules(genotype))
    assert kept_rules(genotype, overlapping) == plain(twin.kept_rules(genotype, overlapping))


@pytest.mark.parametrize("overlapping", [False, True])
def test_a_long_chain_of_rules_is_kept_whole(overlapping):
    labels = ["0", *(f"1{n:07b}0" for n in range(40))]
    rules = [Rule(label, following, "", "000000") for label, following in pairwise(labels)]
    random.Random(0).shuffle(rules)
    genotype = "".join(f"11{rule.bits}" for rule in rules)
    assert kept_rules(genotype, overlapping) == plain(twin.kept_rules(genotype, overlapping))
    assert len(kept_rules(genotype, overlapping)) > (32 if overlapping else 8)


def test_labels_that_differ_only_in_their_300th_symbol_are_told_apart():
    stem = "0" * 299
    rules = (
        Rule("0", stem + "1", "", "000000"),
        Rule(stem + "0", "100", "", "000000"),
        Rule(stem + "1", "111", "", "000000"),
    )
    genotype = "".join(f"11{rule.bits}" for rule in rules)
    kept = kept_rules(genotype)
    assert rules[2] in kept
    assert kept == plain(twin.kept_rules(genotype, True))
    assert Brain(rules).develop(2).neurons[0].label == "111"
    assert rules_of_text(text_of_rules(rules).tobytes()) == rules


@quick
@given(genotypes(), st.booleans(), st.sampled_from([3, 20, 33, 70]), st.integers(0, 2**40))
def test_development_and_updates_equal_the_twin(genotype, overlapping, max_neurons, seed):
    brain = Brain(kept_rules(genotype, overlapping), max_neurons, seed=seed)
    expected, chance = twin.Brain(twin.kept_rules(genotype, overlapping), max_neurons), random.Random(seed)
    for tick in range(9):
        brain.develop(1), expected.develop()
        assert [neuron[:3] for neuron in brain.neurons] == [(n.number, n.label, n.role) for n in expected.nodes]
        kinds = ["excitatory", "inhibitory"]
        assert brain.links == sorted((a.number, b.number, kinds[inhibits]) for a, b, inhibits in expected.links)
        for node in expected.nodes:
            node.sensed = chance.randrange(3000) * (node.role == "input")
        outputs = brain.update({node.number: node.sensed / 1024 for node in expected.nodes})
        expected.update(twin.draw(seed, tick))
        assert [(outputs[n.number] * 1024, brain.vetoes[n.number]) for n in expected.nodes] == [
            (n.output, n.veto) for n in expected.nodes
        ]


def test_a_brain_that_always_divides_stops_at_512_neurons():
    graph = Brain([Rule("", "1", "0", "000100")], max_neurons=512).develop().to_networkx()
    assert sorted(graph) == list(range(512))


@quick
@given(genotypes(), genotypes(), st.integers(0, 2**62), st.integers(0, 70), st.integers(0, 3))
def test_breeding_equals_the_twin(mother, father, seed, offset, flips):
    assert breed(mother, father, seed, offset, flips) == twin.breed(mother, father, seed, offset, flips)


def test_breeding_takes_numbers_as_people_have_them():
    parents = "0" * 300, "1" * 300
    child = breed(*parents, 8, 100, 2)
    assert breed(*parents, np.uint8(8), np.int8(100), np.float32(2)) == breed(*parents, 8.0, 1e2, 2.0) == child
    assert len({breed(*parents, seed) for seed in ("a", "a", 2**70, 0.5, np.random.default_rng(1))}) == 4
    for seed in range(8):
        assert breed("0000", "111", seed, 10**12) == twin.breed("0000", "111", seed, 10**12, 1)
    for wrong in {"offset": -1}, {"flips": 0.5}:
        with pytest.raises(InputError, match=next(iter(wrong))):
            breed(*parents, 1, **wrong)


def test_rules_of_every_length_are_read_from_their_text():
    rules = tuple(Rule("1" * (length % 3), "0" * length, "", "000001") for length in range(70))
    assert rules_of_text(text_of_rules(rules).tobytes()) == rules
    assert rules_of_text(b"") == ()


def test_a_long_rule_is_unpacked_once_and_not_held(monkeypatch):
    rules = (Rule("", "01" * 20_000, "1", "000000"), Rule("0", "1", "", "111111"))
    text, unpacked = text_of_rules(rules).tobytes(), []
    rules_of_text(text[-8:])
    monkeypatch.setattr(f"{Rule.__module__}.unpack", lambda words, size: unpacked.append(size) or unpack(words, size))
    tracemalloc.start()
    same = rules_of_text(text) == rules
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (same, sum(unpacked)) == (True, 8 * len(text))
    assert held < 2 * len(text)


def test_a_genotype_holds_only_bits():
    with pytest.raises(ValueError, match="only 0s and 1s"):
        kept_rules("01_1")
