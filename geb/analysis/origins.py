"""Finding, by replay, the birth from which a rule's carriers have it."""

from collections import Counter
from typing import Any, NamedTuple, cast

import pandas as pd

from geb.analysis.species import species_name
from geb.analysis.species_run import SpeciesRun
from geb.analysis.variants import as_rule, carriers_of, form_in, name_among
from geb.engine import Crossing, Engine
from geb.organisms.heredity import Genotype, Heredity, as_text, take_step
from neurogeny.errors import InputError
from neurogeny.grammars.bitstring import Rule
from neurogeny.runs.progress import with_progress

_LATER_SNAPSHOTS, _NEARLY_ALL = 3, 0.99


class _Source(NamedTuple):
    """The first of a line to keep the rule. It has no parents if it was added, or was there when the replay began."""

    step: int
    ids: tuple[int, ...]
    genotypes: tuple[Genotype, ...]
    """Its own, and then the actor's and the mate's."""
    crossing: Crossing | None


class _Copy(NamedTuple):
    source: _Source
    start: int
    end: int
    """Where the rule lies in one genotype, from its leading `11`."""


def _inherited(copy: _Copy | None, is_first: bool, crossing: Crossing) -> _Copy | None:
    """A parent's copy in its child, if all of it was passed on and no bit of it was flipped."""
    if not copy or (copy.end > crossing.cut if is_first else copy.start < crossing.resume):
        return None
    shift = 0 if is_first else crossing.cut - crossing.resume
    start, end = copy.start + shift, copy.end + shift
    return None if any(start <= flip < end for flip in crossing.flips) else _Copy(copy.source, start, end)


class _Tracer:
    """Follows each copy of a rule through births, even where it is carried without being kept."""

    def __init__(self, rule: Rule, engine: Engine) -> None:
        self._rule = rule
        self.copies: dict[int, _Copy] = {}
        heredity = Heredity(engine)
        self._add_sources(engine, heredity, engine.ids().tolist())

    def _add_sources(self, engine: Engine, heredity: Heredity, ids: list[int]) -> None:
        """For those of these organisms that keep the rule and have no copy of it."""
        ids = [one for one in ids if one not in self.copies]
        census, rule_sets = engine.census_of([heredity.genotype(one) for one in ids])
        for one, rule_set in (
            zip(ids, rule_sets, strict=True) if (keeping := carriers_of(self._rule, census)).any() else ()
        ):
            if keeping[rule_set] and not self._inherit(heredity, one):
                bits = "11" + form_in(census.rules(rule_set), self._rule).bits
                parents, crossing = (
                    (heredity.births[one], heredity.crossing(one)) if one in heredity.births else ((), None)
                )
                # A variant that a flipped link bit made is no new source.
                elder = next((self.copies[parent].source for parent in parents if parent in self.copies), None)
                family = one, *parents
                source = elder or _Source(engine.step, family, tuple(map(heredity.genotype, family)), crossing)
                self.copies[one] = _Copy(
                    source, start := as_text(heredity.genotype(one)).index(bits), start + len(bits)
                )

    def _inherit(self, heredity: Heredity, child: int) -> bool:
        if child not in heredity.births or not any(
            copies := [self.copies.get(parent) for parent in heredity.births[child]]
        ):
            return False
        crossing = heredity.crossing(child)
        found = _inherited(copies[0], not crossing.mate_is_first, crossing) or _inherited(
            copies[1], crossing.mate_is_first, crossing
        )
        if found:
            self.copies[child] = found
        return bool(found)

    def see(self, heredity: Heredity) -> None:
        engine = heredity.engine
        newcomers = [*engine.arrivals(), *(child for child in heredity.births if not self._inherit(heredity, child))]
        self._add_sources(engine, heredity, newcomers)
        self.copies = {one: self.copies[one] for one in engine.ids().tolist() if one in self.copies}

    def sources(self, engine: Engine) -> Counter[_Source]:
        """Of those who keep it now."""
        census, rule_sets = engine.census()
        keepers = engine.ids()[carriers_of(self._rule, census)[rule_sets]].tolist()
        return Counter(self.copies[one].source for one in keepers if one in self.copies)


def _span(run: SpeciesRun, rule: Rule, by: int) -> tuple[int, int]:
    """From a snapshot at which nobody used it, to one at which its latest rise by a step was well under way."""
    counts = [seen for seen in run.regular_counts if seen.step <= by]
    if not (name := name_among({name for seen in counts for name in seen.first_steps}, rule)):
        raise InputError(
            f"the rule {rule} has not been in a majority by step {min(by, run.clock):,}: see innovations()"
        )
    first = next(seen.first_steps[name] for seen in reversed(counts) if name in seen.first_steps)
    risen = next(seen.step for seen in counts if seen.first_steps.get(name) == first)
    return run.counts_by(max(first - 1, 0)).step, risen


def _family_table(run: SpeciesRun, source: _Source, engine: Engine) -> dict[str, Any]:
    census, rule_sets = engine.census_of(source.genotypes)
    species = run.at(run.counts_by(source.step).step).sorter.species_of(census)[rule_sets].tolist()
    rules = [[str(rule) for rule in census.rules(rule_set)] for rule_set in rule_sets]
    row: dict[str, Any] = {}
    for place, role in enumerate(("child", "actor", "mate")):
        known = place < len(source.ids)
        row[role] = source.ids[place] if known else None
        row[f"{role}_species"] = species_name(species[place]) if known else None
        row[f"{role}_rules"] = rules[place] if known else None
    crossing = source.crossing
    return row | {
        "gained": [rule for rule in rules[0] if not any(rule in parent for parent in rules[1:])] if crossing else None,
        "first_parent": source.ids[1 + crossing.mate_is_first] if crossing else None,
        "cut": crossing and crossing.cut,
        "resume": crossing and crossing.resume,
        "mutation": crossing and list(crossing.flips),
    }


def _cause(source: _Source, rule: Rule, rules: list[str]) -> str:
    """What put the rule's bits there."""
    if not (crossing := source.crossing):
        return "added" if source.step else "founding"
    form = form_in(map(as_rule, rules), rule)
    start = as_text(source.genotypes[0]).index("11" + form.bits)
    if any(start <= flip < start + 2 + len(form.bits) for flip in crossing.flips):
        return "mutation"
    return "crossover" if start < crossing.cut < start + 2 + len(form.bits) else "unmasked"


def _trace(run: SpeciesRun, rule: Rule, start: int, risen: int) -> dict[str, Any]:
    last = min(run.clock, risen + _LATER_SNAPSHOTS * run.scenario_now.record.snapshot_every)
    replay = run.replay(start)
    for _ in with_progress(iter(lambda: replay.simulation.clock < start, False), 0, f"Replaying to step {start:,}"):
        replay.advance(start)
    engine = cast(Any, replay.simulation).engine
    tracer, sources, followed_to = _Tracer(rule, engine), Counter[_Source](), start
    for step in with_progress(range(start, last + 1), last - start, "Following the rule's copies"):
        if step > start:
            tracer.see(heredity := take_step(replay))
            engine = heredity.engine
        if step >= risen and ((step - risen) % 50 == 0 or step == last) and (now := tracer.sources(engine)):
            sources, followed_to = now, step
            if max(now.values()) >= _NEARLY_ALL * now.total():
                break
    source, count = sources.most_common(1)[0]
    family = _family_table(run, source, engine)
    cause = (
        "unmasked earlier"
        if 0 < source.step == start and not source.crossing
        else _cause(source, rule, family["child_rules"])
    )
    return {
        "rule": str(rule),
        "majority_step": risen,
        "step": source.step,
        "cause": cause,
        **family,
        "share": count / sources.total(),
        "followed_to": followed_to,
    }


def origin_of(run: SpeciesRun, rule: Rule | str, by: int) -> pd.Series:
    span = _span(run, rule := as_rule(rule), by)
    return pd.Series(run.remembered(lambda: _trace(run, rule, *span), "origin", str(rule), span), name="origin")
