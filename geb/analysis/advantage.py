"""Whether a rule helps its carriers: they are set against themselves with the rule that it displaced put back."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from geb.analysis import contests, mechanisms, watching
from geb.analysis.species_run import SpeciesRun
from geb.analysis.staging import Stage, bits_of_rules, tags_in
from geb.analysis.variants import best_rules, carriers_of, census_of, form_in
from geb.engine import Census, working_rules
from neurogeny.errors import InputError
from neurogeny.grammars.bitstring import Rule

RuleSet = tuple[Rule, ...]
SCREENING, CONTESTS, _PROMISING = 6, 16, 0.55
_FEW, _MANY, _WATCHED = 10, 60, 100


class Displaced(NamedTuple):
    rule: Rule | None
    followers: RuleSet = ()
    """The rules that its successors' labels had."""


def _sample(census: Census, chosen: np.ndarray, most: int) -> list[RuleSet]:
    """Of organisms, evenly spaced."""
    everyone = np.repeat(np.flatnonzero(chosen), census.counts[chosen])
    places = everyone[np.linspace(0, len(everyone) - 1, min(most, len(everyone))).astype(int)].tolist()
    rules = {place: census.rules(place) for place in set(places)}
    return [rules[place] for place in places]


def carriers(run: SpeciesRun, rule: Rule, most: int = _FEW) -> list[RuleSet]:
    census = run.census()[0]
    if not (found := _sample(census, carriers_of(rule, census, run.as_made().scenario_now.brain), most)):
        raise InputError(f"no organism at step {run.clock:,} uses the rule {rule}: try run.at(its majority_step)")
    return found


def displaced_by(rule: Rule, having: Sequence[RuleSet], earlier: Census) -> Displaced:
    """What most often rewrote, in those who lacked a rule, the first label that it now rewrites."""
    forms = [(best_rules(rules), form_in(rules, rule)) for rules in having]
    label = Counter(next((label for label in best if best[label] == form), "") for best, form in forms).most_common(1)[
        0
    ][0]
    lacking = _sample(earlier, ~carriers_of(rule, earlier), 2 * _FEW)
    served = [(best[label], rules) for rules in lacking if label in (best := best_rules(rules))]
    if not served or not (old := Counter(old for old, _ in served).most_common(1)[0][0]):
        return Displaced(None)
    return with_followers(old, [rules for one, rules in served if one == old])


def as_asked(rule: Rule, replaced: Rule | None, having: Sequence[RuleSet], displaced: Displaced) -> Displaced:
    """The rule that a user wants put back. One that could not take the place would make it a mere knock-out."""
    if replaced == displaced.rule:
        return displaced
    labels = [label for rules in having for label, best in best_rules(rules).items() if best == form_in(rules, rule)]
    if replaced and not any(label.startswith(replaced.predecessor) for label in labels):
        raise InputError(f'{replaced} rewrites no label that {rule} does. To test it against no rule, give "none"')
    return Displaced(replaced)


def with_followers(rule: Rule, having: Sequence[RuleSet]) -> Displaced:
    following = Counter(tuple(filter(None, best_rules(rules, rule[1:3]).values())) for rules in having)
    return Displaced(rule, following.most_common(1)[0][0] if having else ())


def put_back(rules: RuleSet, rule: Rule, displaced: Displaced) -> RuleSet:
    """A genotype still holds rules that it no longer keeps, so the old rule's followers return with it."""
    form = form_in(rules, rule)
    kept = [one for one in rules if one != form]
    if displaced.rule:
        kept = [displaced.rule, *(one for one in kept if one.predecessor != displaced.rule.predecessor)]
    reached = best_rules(rules)
    for follower in displaced.followers:
        # One that would take a label from another rule cannot have been in this genotype.
        start = follower.predecessor
        is_better = any(
            label.startswith(start) and len(start) > (len(best.predecessor) if best else -1)
            for label, best in reached.items()
        )
        kept += [follower] * (
            not is_better and all(start != one.predecessor for one in kept) and start != form.predecessor
        )
    return tuple(kept)


def share_unchanged(run: SpeciesRun, new: Sequence[RuleSet], old: Sequence[RuleSet]) -> float:
    """Of the pairs whose brains are the same at every age."""
    builder = run.as_made().brain_builder
    symbols = max(4, *map(len, [*builder.prefixes.values(), *builder.senses.values(), ""]))
    ours, theirs = (working_rules(census_of(side), builder.scenario.brain, symbols).brains for side in (new, old))
    return float((ours == theirs).mean())


def try_rule(run: SpeciesRun, rule: Rule, displaced: Displaced, seed: int, replicates: int | None) -> dict[str, Any]:
    """With no `replicates`, a few contests screen it, and only if they are promising do fresh ones decide."""
    new = carriers(run, rule, _MANY)
    old = [put_back(rules, rule, displaced) for rules in new]
    sides = [[bits_of_rules(rules, tag) for rules in side] for tag, side in enumerate((new, old))]
    stage, rng = Stage(run.world_spec, sum(run.species_counts[-1].sizes)), np.random.default_rng(seed)

    def played(count: int) -> dict[str, float]:
        return contests.outcome(
            [contests.first_sides_share(stage, sides, rng, contests.STEPS, True) for _ in range(count)]
        )

    result = played(replicates or SCREENING)
    if not replicates:
        result = played(CONTESTS) if result["share"] >= _PROMISING else result | {"p": 1.0}
    scenario, builder = run.world_spec.scenario, run.as_made().brain_builder
    turns = watching.watch(watching.steps_of(stage.reenact([*sides[0], *sides[1]], rng), _WATCHED), tags_in)
    is_silent = share_unchanged(run, new, old) >= 0.9
    return {
        "advantage": result.pop("share"),
        **result,
        "brain": "is the same" if is_silent else mechanisms.brain_difference(builder, new, old),
        "behaviour": mechanisms.behaviour_difference(
            turns, watching.verbs(turns, scenario.world.actions, scenario.breeding.parents)
        ),
    }
