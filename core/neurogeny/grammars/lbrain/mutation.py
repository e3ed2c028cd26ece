"""Random genotypes, and the mutations of the paper's section 4.1.

Only `Random.random` is drawn from, as that alone is promised to stay the same in later Pythons.
"""

import bisect
import itertools
from random import Random

from neurogeny.grammars.lbrain.rules import CLASSES, CODES, TOKENS, Genotype, Rule, Token
from neurogeny.grammars.lbrain.settings import MAX_RULES, MAX_TOKENS, LBrainSettings

_CLASS_OF = {CODES[name]: index for index, names in enumerate(CLASSES) for name in names}


def pick(rng: Random, count: int) -> int:
    return int(rng.random() * count)


class Breeder:
    def __init__(self, settings: LBrainSettings, wanted_types: int) -> None:
        """`wanted_types` counts those of cells, inputs and outputs."""
        self._settings, self._cell_types, self._wanted_types = settings, sum(settings.type_counts), wanted_types
        self._class_bounds = list(itertools.accumulate(settings.token_classes))

    def _token(self, rng: Random, token_class: int | None = None) -> Token:
        if token_class is None:
            token_class = bisect.bisect(self._class_bounds, rng.random() * self._class_bounds[-1])
        code = CODES[CLASSES[token_class][pick(rng, len(CLASSES[token_class]))]]
        match TOKENS[code]:
            case "float":
                return code, round((2 * rng.random() - 1) * self._settings.constant_range, 4)
            case "bool":
                return code, pick(rng, 2)
            case "in" | "out":
                return code, pick(rng, self._wanted_types)
        return code, 0

    def _rule(self, rng: Random) -> bytes:
        predicate, first, second = (pick(rng, self._cell_types) for _ in range(3))
        return Rule(predicate, (first, second), tuple(self._token(rng) for _ in range(self._settings.tokens))).packed()

    def random(self, rng: Random) -> Genotype:
        return tuple(self._rule(rng) for _ in range(self._settings.rules))

    def changed_rule(self, rule: Rule, rng: Random) -> Rule:
        """One of eight changes, equally likely."""
        types, tokens = [rule.predicate, *rule.successors], list(rule.condition)
        change, place = pick(rng, 8), pick(rng, len(tokens))
        if change < 3:
            types[change] = pick(rng, self._cell_types)
        elif change == 3 and len(tokens) < MAX_TOKENS:
            tokens.insert(pick(rng, len(tokens) + 1), self._token(rng))
        elif change == 4 and tokens:
            tokens[place] = self._token(rng, _CLASS_OF[int(tokens[place][0])])
        elif change == 5 and tokens:
            tokens[place] = self._token(rng)
        elif change == 6 and tokens:
            del tokens[place]
        elif change == 7 and tokens:
            other = pick(rng, len(tokens))
            tokens[place], tokens[other] = tokens[other], tokens[place]
        return Rule(types[0], (types[1], types[2]), tuple(tokens))

    def child(self, parent: Genotype, mate: Genotype | None, rng: Random) -> Genotype:
        """With a mate, the parents' lists of rules are first crossed at one point."""
        settings = self._settings
        if mate is not None:
            cut = pick(rng, min(len(parent), len(mate)) + 1)
            parent = parent[:cut] + mate[cut:]
        rate, draw = settings.mutation_rate, rng.random
        rules = [self.changed_rule(Rule.unpacked(rule), rng).packed() if draw() < rate else rule for rule in parent]
        if draw() < settings.add_rule_rate and len(rules) < MAX_RULES:
            rules.append(self._rule(rng))
        if draw() < settings.clone_rule_rate and len(rules) < MAX_RULES:
            rules.append(rules[pick(rng, len(rules))])
        if draw() < settings.delete_rule_rate and len(rules) > 1:
            del rules[pick(rng, len(rules))]
        return tuple(rules)
