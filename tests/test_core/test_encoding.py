import gzip
import random
from itertools import repeat

import pytest

from commands import ROOT
from neurogeny.errors import InputError
from neurogeny.grammars.bitstring import Brain, Rule, encode, kept_rules
from twins import bitstring as twin

FIGHTER = ["01 -> 010, 100, 000000", "010 -> 010, 010, 000000", "100 -> 100, 110, 000000"]


def kept(genotype, overlapping):
    return [Rule(*rule[2:]) for rule in twin.kept_rules(genotype, overlapping)]


def parsed(lines):
    return [Rule.from_text(line) for line in lines]


def refusal(rules, overlapping=True):
    with pytest.raises(InputError) as error:
        encode(rules, overlapping)
    return str(error.value)


def grown(rules):
    """The labels, roles and links of the brain."""
    brain = twin.Brain(rules)
    for _ in range(12):
        brain.develop()
    links = [(source.number, target.number, inhibitory) for source, target, inhibitory in brain.links]
    return [node.label for node in brain.nodes], [node.role for node in brain.nodes], links


@pytest.mark.parametrize("rule", [Rule("", "1", "0", "011100"), Rule("01", "", "", "000000")])
def test_a_rule_is_read_as_it_prints(rule):
    assert Rule.from_text(str(rule)) == rule
    assert Rule.from_text(f"\t{str(rule).upper().replace(' ', '')} \n") == rule


@pytest.mark.parametrize(
    "text", ["", "01 -> 1, 0", "01 -> 1, 0, 00000", "01 -> 1, 0, 0000000", "01 -> 2, 0, 000000", "0 -> , 1, 000000", 7]
)
def test_other_text_is_not_a_rule(text):
    with pytest.raises(InputError, match=f"^{text!r} is not a rule"):
        Rule.from_text(text)


def test_the_papers_two_rules_overlap_as_they_do_there():
    assert encode(["any -> 1, 0, 011100", "1 -> 0, 1, 100000"]) == "111011001011100000"


def test_the_given_order_is_changed_only_if_it_must_be():
    first, second, third = FIGHTER
    assert kept(encode(FIGHTER, False), False) == parsed([first, second, third])
    assert kept(encode(FIGHTER, True), True) == parsed([second, first, third])  # The first spells a rule for 010.


def test_the_same_rules_give_the_same_genotype_in_any_form():
    genotype = "1100010010001001000100100000011000110001001010000100000011010000101000010101001000000"
    rules = parsed(FIGHTER)
    for form in (FIGHTER, rules, map(tuple, rules), map(list, rules), "\n  " + "\r\n\n  ".join(FIGHTER) + "\n"):
        assert encode(form) == genotype
    assert {neuron.label for neuron in Brain(kept(genotype, True)).develop().neurons} >= {"010", "100", "110"}


def test_one_rule_needs_no_list():
    assert encode(Rule("01", "1", "", "001100")) == encode("01 -> 1, none, 001100") == "11000110111001100"


@pytest.mark.parametrize("rules", [[], "", " \n"])
def test_no_rules_give_the_founders_genotype(rules):
    assert encode(rules) == "0"


@pytest.mark.parametrize("overlapping", [True, False])
def test_the_rules_of_random_genotypes_come_back_from_any_order(overlapping):
    chance, sizes = random.Random(1), []
    for size in [30, 100, 300, 1000, 3000] * 30:
        rules = kept("".join(chance.choice("01") for _ in range(size)), overlapping)
        shuffled = sorted(rules, key=lambda _: chance.random())
        assert sorted(kept(encode(shuffled, overlapping), overlapping)) == sorted(rules)
        sizes.append(len(rules))
    assert max(sizes) >= 12


def test_the_evolved_populations_rules_come_back_in_order():
    genotypes = gzip.decompress((ROOT / "scenarios/geb/evolved.txt.gz").read_bytes()).decode().split()
    rule_sets = {tuple(kept_rules(genotype, False)) for genotype in genotypes}
    assert len(rule_sets) > 50
    for rules in rule_sets:
        assert tuple(kept(encode(rules, False), False)) == rules


def test_a_refusal_names_the_accident_and_lists_rules_that_grow_the_same_brain():
    rules = ["01 -> 101, none, 000000", "101 -> 110, none, 000000", "110 -> 101, none, 000000"]
    reason, *cure = refusal(rules).splitlines()
    assert "`110 -> 101, none, 000000` also spell `any -> 0001, 101, 010100`" in reason
    assert "would be kept for the label 000. These rules grow the same brain" in reason
    assert cure == [*rules, "000 -> 000, none, 000000", "001 -> 001, none, 000000"]


def test_rules_that_spell_each_others_predecessors_are_offered_longer_labels():
    reason, *cure = refusal(["01 -> 101, none, 000000", "101 -> 01, none, 000000"]).splitlines()
    assert "a 0 added" in reason
    assert cure == ["01 -> 1010, none, 000000", "010 -> 1010, none, 000000", "1010 -> 010, none, 000000"]


def test_a_refusal_with_no_cure_says_what_to_change():
    rules = ["01 -> 101, 010, 000000", "101 -> 01, 1010, 000000"]  # The longer labels are taken.
    assert refusal(rules).endswith("Change one of these in that rule, or forbid overlapping rules.")
    assert kept(encode(rules, False), False) == parsed(rules)


def test_every_cure_can_be_encoded_and_keeps_the_brain():
    chance, labels, offers = random.Random(2), ["01", "100", "101", "110", "111", "000", "00"], []
    for _ in range(15):
        drawn = [
            Rule(predecessor, chance.choice(labels), chance.choice([*labels, ""]), chance.choice(["000000", "001100"]))
            for predecessor in ["0", "01", "1", "10", "110"]
        ]
        brain = twin.Brain(drawn)
        for _ in range(3):
            brain.develop()
        rules = [rule for rule in drawn if rule in brain.used]  # Development reaches these.
        try:
            encode(rules)
        except InputError as error:
            reason, *cure = str(error).splitlines()
            if cure:
                (old, *wiring), (new, *cured_wiring) = grown(rules), grown(kept(encode(cure), True))
                offers.append(zeros := "a 0 added" in reason)
                assert cured_wiring == wiring
                assert all(after in (before, before + "0" * zeros) for before, after in zip(old, new, strict=True))
    assert set(offers) == {True, False}


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        (["01 -> 1, 0, 000000", "11 -> 0, 0, 000000"], "`11 -> 0, 0, 000000` cannot be kept"),
        (["0 -> 0, 0, 000000", "any -> 1, 1, 000000"], "`any -> 1, 1, 000000` cannot be kept"),
        (["0 -> 0, 0, 000000", "0 -> 1, 1, 000000"], "`0 -> 0, 0, 000000` and `0 -> 1, 1, 000000` have the same"),
        ("01 -> 1, 0, 000000\n1 -> 0", "'1 -> 0' is not a rule"),
        ([("01", "1", "x", "000000")], "'01 -> 1, x, 000000' is not a rule"),
        ([(1, 1, 0, "000000")], "(1, 1, 0, '000000') is not a rule"),
        (None, "None is not a rule"),
        (repeat("0 -> 0, 0, 000000"), "have the same predecessor"),
        ([f"{number:b} -> 0, 0, 000000" for number in range(101)], "limit of 100 rules"),
        ([Rule("01", "0" * 101, "", "000000")], "100 bits a label"),
    ],
)
def test_rules_that_can_never_be_kept_are_refused_by_name(rules, message):
    assert message in refusal(rules)


def test_a_word_is_not_taken_for_true():
    assert "True or False, not 'false'" in refusal(FIGHTER, "false")
