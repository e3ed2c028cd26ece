"""Writing a genotype that keeps just the given rules.

Every `11` starts a rule, so the bits of one rule spell others by accident: `01 -> 100, none, 000000` holds one for
`100`. An accident does harm if it would be some label's best rule, unless overlaps are forbidden and it overlaps a rule
that was kept earlier. Rules end in the order that they start, so the genotype's end cuts off all in the last rule.

What remains to choose is the order of the rules, and each one's *lead*: the bits from its `11` to the next rule's `11`.
Given an order, each lead can be chosen alone. So the search moves rules about until every one has a harmless lead.
"""

import math
import random
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, pairwise, product
from typing import Any, NamedTuple

from neurogeny.errors import InputError
from neurogeny.grammars.bitstring.decoding import AXIOM_LABELS
from neurogeny.grammars.bitstring.genotypes import Rule, kept_rules, read_rules

MOST_RULES = 100
LONGEST_LABEL = 100
_WORK = 2_000_000
"""A search gives up after judging this many leads and accidents, which takes a second or two."""
_FILLERS = ["".join(bits) for size in range(4) for bits in product("01", repeat=size)]
_START = re.compile(r"(?=11((?:0.)*)1((?:0.)*1(?:0.)*1.{6})?)")
"""A rule's predecessor, and the rest of the rule if it is all there."""


class _Accident(NamedTuple):
    """A rule that starts inside a lead. Its host is the rule whose lead that is."""

    start: int
    predecessor: str
    overlaps_host: bool
    overlaps_next: bool


class _Fault(NamedTuple):
    """A harmful accident: the place in the order of the rule that spells it, its first bit and the label it takes."""

    place: int
    start: int
    label: str


def _best_rules(rules: Sequence[Rule]) -> dict[str, Rule | None]:
    """Each label that development can reach, with its best rule."""
    best: dict[str, Rule | None] = {}
    for label in (labels := list(AXIOM_LABELS)):
        if label and label not in best:
            matching = (rule for rule in rules if label.startswith(rule.predecessor))
            best[label] = rule = max(matching, key=lambda rule: len(rule.predecessor), default=None)
            labels += rule[1:3] if rule else ()
    return best


class _Search:
    def __init__(self, rules: list[Rule], overlapping: bool) -> None:
        self.rules, self.overlapping, self.best, self.work = rules, overlapping, _best_rules(rules), 0
        self.at_risk: dict[str, list[str]] = {}  # The labels that a rule with each predecessor could take.
        for label, rule in self.best.items():
            for size in range(len(rule.predecessor) if rule else 0, len(label) + 1):
                self.at_risk.setdefault(label[:size], []).append(label)
        self.leads = {rule: list(self._leads("11" + rule.bits)) for rule in rules}

    def _leads(self, bits: str) -> Iterator[tuple[str, str, list[_Accident]]]:
        """Each lead worth trying, shortest first, with the bits it shares with the next rule, and its accidents."""
        cuts = range(3 if self.overlapping else len(bits), len(bits) + 1)
        leads = [bits[:cut] for cut in cuts] + [bits + "1"] + [bits + filler + "11" for filler in _FILLERS]
        # This many 0s make an unfinished predecessor too long for any label.
        leads.append(bits + "00" * (1 + max(map(len, self.best))) + "11")
        seen: list[set[tuple[str, bool, bool]]] = []  # A lead with all the accidents of a shorter one is no use.
        for lead in (lead for lead in leads if lead.endswith("11")):
            found = ((match.start(), match[1][1::2], match[2]) for match in _START.finditer(lead, 1))
            accidents = [
                _Accident(start, predecessor, start + 2 < len(bits), not rest)
                for start, predecessor, rest in found
                if predecessor in self.at_risk
            ]
            shared, kinds = bits[len(lead) :], {accident[1:] for accident in accidents}
            if shared or not any(kinds >= earlier for earlier in seen):
                seen += [] if shared else [kinds]
                yield lead, shared, accidents

    def _schedule(self, order: list[Rule]) -> tuple[dict[str, int], dict[Rule | None, int]]:
        """When the decoder first looks each label up, and when it keeps each rule."""
        looked_up: dict[str, int] = {}
        kept: dict[Rule | None, int] = {}
        labels, waiting = list(AXIOM_LABELS), list(order)
        while True:
            for label in filter(None, labels):
                kept.setdefault(self.best[label], looked_up.setdefault(label, len(looked_up)))
            if not waiting:
                return looked_up, kept
            place = next(place for place, rule in enumerate(waiting) if rule in kept)
            labels, waiting = list(waiting[place][1:3]), waiting[place + 1 :] + waiting[:place]

    def lay_out(self, order: list[Rule]) -> tuple[str, list[_Fault]]:
        """The best genotype with the rules in this order, and the first fault of each rule that has any."""
        looked_up, kept = self._schedule(order)
        genotype, faults, written = "", [], set()
        for place, (host, following) in enumerate(pairwise(order)):
            written.add(host.predecessor)  # Later rules with this predecessor lose the tie.
            choices, bits = [], following.bits
            for lead, shared, accidents in self.leads[host]:
                self.work += 1 + len(accidents)
                if bits.startswith(shared):
                    harms = [
                        _Fault(place, len(genotype) + start, label)
                        for start, predecessor, overlaps_host, overlaps_next in accidents
                        if predecessor not in written
                        for label in self.at_risk[predecessor]
                        if self.overlapping
                        or not (
                            (overlaps_host and kept[host] < looked_up[label])
                            or (overlaps_next and kept[following] < looked_up[label])
                        )
                    ]
                    choices.append((lead, harms))
                    if not harms:
                        break
            lead, harms = min(choices, key=lambda choice: len(choice[1]))
            genotype += lead[:-2]
            faults += harms[:1]
        return genotype + "11" + order[-1].bits, faults

    def run(self, work: int) -> tuple[list[Rule], str, list[_Fault]]:
        """The order with the fewest faults that a random walk from the given one finds, with its layout."""
        chance, count = random.Random(0), len(self.rules)

        def below(limit: int) -> int:
            return int(chance.random() * limit)

        best = order, _, faults = self.rules, *self.lay_out(self.rules)
        for _ in range(20 * math.factorial(count)):
            if not faults or self.work > work:
                break
            # Move a run of rules, since those that overlap have to move together.
            first = faults[below(len(faults))].place + below(2) if below(2) else below(count)
            last = first + 1 + (below(count - first) if below(2) else 0)
            rest = order[:first] + order[last:]
            place = below(len(rest) + 1)
            tried = rest[:place] + order[first:last] + rest[place:]
            genotype, found = self.lay_out(tried)
            # An occasional step for the worse gets out of dead ends.
            if len(found) <= len(faults) or (len(found) == len(faults) + 1 and not below(30)):
                order, faults = tried, found
            if len(found) < len(best[2]):
                best = tried, genotype, found
        return best


def _read(given: Any) -> list[Rule]:
    """The rules, if development could keep them all."""
    if isinstance(given, str):
        given = (line for line in given.splitlines() if line.strip())
    elif isinstance(given, Rule) or not isinstance(given, Iterable):
        given = [given]
    rules: dict[str, Rule] = {}
    for item in islice(given, MOST_RULES + 1):
        four = isinstance(item, tuple | list) and len(item) == 4 and all(isinstance(part, str) for part in item)
        rule = Rule.from_text(str(Rule(*item)) if four else item)
        if len(rules) == MOST_RULES or max(map(len, rule[:3])) > LONGEST_LABEL:
            raise InputError(f"`{rule!s:.60}` is past the limit of {MOST_RULES} rules, or {LONGEST_LABEL} bits a label")
        if other := rules.get(rule.predecessor):
            raise InputError(f"`{other}` and `{rule}` have the same predecessor, so only one can be kept")
        rules[rule.predecessor] = rule
    best = _best_rules(list(rules.values()))
    for rule in rules.values():
        if rule not in best.values():
            raise InputError(
                f"`{rule}` cannot be kept: it is not the best rule of any label that development reaches, "
                f"and these are {', '.join(best):.500}"
            )
    return list(rules.values())


def _cure(rules: list[Rule], overlapping: bool) -> list[Rule] | None:
    """Rules that grow the same brain and can be encoded: each label that an accident takes gets a rule of its own."""
    for _ in range(6):
        best = _best_rules(rules)
        rules = [rule for rule in dict.fromkeys(rules) if rule in best.values()]
        *_, faults = _Search(rules, overlapping).run(_WORK // 10)
        if not faults:
            return rules if len(rules) <= MOST_RULES else None
        own = [(best[label] or Rule(label, label, "", "000000"))._replace(predecessor=label) for *_, label in faults]
        # With no new neuron, link bits do nothing but spell accidents.
        before, rules = set(rules), [rule if rule.new else rule._replace(links="000000") for rule in rules + own]
        if set(rules) == before:
            break
    return None


def _advice(rules: list[Rule], overlapping: bool) -> str:
    """How to change rules that cannot be encoded."""
    if cure := _cure(rules, overlapping):
        return "\n".join(["These rules grow the same brain, and can be encoded:", *map(str, cure)])
    best = _best_rules(rules)
    longer = {label: label + "0" for label in best if label.endswith("1") and label + "0" not in best}
    renamed = [
        Rule(predecessor, longer.get(rule.replacement, rule.replacement), longer.get(rule.new, rule.new), rule.links)
        for label, rule in best.items()
        for predecessor in (label, longer.get(label, label))
        if rule
    ]
    why = "A label that ends in 1 spells a rule, as do `none` and link bits with `11` or a leading 1."
    if cure := _cure(renamed, overlapping):
        offer = "These rules can be encoded, and grow the same brain but for a 0 added to such labels:"
        return "\n".join([f"{why} {offer}", *map(str, cure)])
    return f"{why} Change one of these in that rule{', or forbid overlapping rules' if overlapping else ''}."


def encode(rules: str | Iterable[str | Sequence[str]], overlapping_rules: bool = True) -> str:
    """A genotype whose kept rules are just these, in this order if possible. The same rules give the same genotype.

    Each rule is a `Rule`, its four strings, or its printed form; or all are one string, a rule a line. If the search
    finds no genotype, an `InputError` names the rule in the way, and usually lists rules to use instead.

    >>> encode(["01 -> 100, 110, 000000"])
    '110001101000010101001000000'
    """
    if overlapping_rules not in (True, False):
        raise InputError(f"overlapping_rules should be True or False, not {overlapping_rules!r}")
    if not (wanted := _read(rules)):
        return "0"
    order, genotype, faults = _Search(wanted, overlapping_rules).run(_WORK)
    if set(kept_rules(genotype, overlapping_rules)) == set(wanted):
        return genotype
    place, start, label = faults[0]
    raise InputError(
        f"found no genotype for these rules: the bits of `{order[place]}` also spell "
        f"`{read_rules(genotype[start:])[0]}`, which would be kept for the label {label}. "
        + _advice(wanted, overlapping_rules)
    )
