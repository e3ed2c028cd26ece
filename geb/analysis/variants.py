"""Rules as analysis counts them: those that differ only in link bits that do nothing are one."""

import functools
from collections.abc import Iterable, Sequence

import numpy as np

from geb.engine import Census, working_rules
from geb.scenario import BrainSettings
from neurogeny.grammars.bitstring import Rule
from neurogeny.grammars.bitstring.decoding import AXIOM_LABELS, LINK_BITS
from neurogeny.grammars.bitstring.genotypes import text_of_rules

_ANY = BrainSettings(max_passes=0)


def as_rule(rule: Rule | str) -> Rule:
    return Rule.from_text(str(rule))


@functools.lru_cache(maxsize=2**16)
def _text(rule: Rule) -> bytes:
    return text_of_rules((rule,)).tobytes()


def text_of(rules: Iterable[Rule]) -> bytes:
    """As a census has it."""
    return b"".join(map(_text, rules))


def census_of(rule_sets: Iterable[Sequence[Rule]]) -> Census:
    texts = list(map(text_of, rule_sets))
    return Census.of(texts, [1] * len(texts))


@functools.lru_cache(maxsize=2**16)
def code_of(rule: Rule) -> int:
    return working_rules(census_of([[rule]]), _ANY, everything=True).codes.item()


def form_in(rules: Iterable[Rule], rule: Rule) -> Rule:
    """The variant of a rule that a rule set has."""
    return next(one for one in rules if one[:3] == rule[:3] and code_of(one) == code_of(rule))


def name_among(names: Iterable[str], rule: Rule) -> str:
    """The one that is a variant of a rule, or `""`."""
    start = str(rule)[:-LINK_BITS]
    return next((name for name in names if name.startswith(start) and code_of(as_rule(name)) == code_of(rule)), "")


def carriers_of(rule: Rule, census: Census, settings: BrainSettings | None = None) -> np.ndarray:
    """Which rule sets keep it; or given the brain's settings, use it."""
    found = working_rules(census, settings or _ANY, everything=settings is None)
    return np.isin(np.arange(len(census.counts)), found.rule_sets[found.codes == code_of(rule)])


def best_rules(rules: Sequence[Rule], labels: Iterable[str] = AXIOM_LABELS) -> dict[str, Rule | None]:
    """For each label that development can reach from these, soonest first."""
    best: dict[str, Rule | None] = {}
    for label in (waiting := list(labels)):
        if label and label not in best:
            matching = [rule for rule in rules if label.startswith(rule.predecessor)]
            best[label] = rule = max(matching, key=lambda rule: len(rule.predecessor), default=None)
            waiting += rule[1:3] if rule else ()
    return best
