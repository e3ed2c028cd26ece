"""The rules that rose to a majority: when, in place of what, and whether they helped."""

import zlib
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from geb.analysis import advantage
from geb.analysis.species import SpeciesCounts, majorities
from geb.analysis.species_run import SpeciesRun
from geb.analysis.tournament import leading_species
from geb.analysis.variants import as_rule, carriers_of, code_of, name_among
from neurogeny.grammars.bitstring import Rule
from neurogeny.runs.progress import with_progress
from neurogeny.statistics import false_discovery_rates

_COLUMNS = "rule first_step majority_step end_step replaced snapshots variants defines"
_TESTED = "advantage low high wins contests p q adaptive brain behaviour"
_STILL_RARE, _SAME, _TESTED_OF_A_LEADER = 0.2, 0.9, 3


def rule_shares(species_counts: Sequence[SpeciesCounts]) -> pd.DataFrame:
    rows = [
        (seen.step, rule, count, count / sum(seen.sizes))
        for seen in species_counts
        for rule, count in seen.rules.items()
    ]
    return pd.DataFrame(rows, columns=["step", "rule", "count", "share"])


def displaced_at(run: SpeciesRun, rule: Rule, having: Sequence[advantage.RuleSet]) -> advantage.Displaced:
    """Judged from the last snapshot at which the rule was still rare."""
    counts, now = run.regular_counts, run.snapshot()
    name, carrying = name_among(counts[-1].rules, rule), carriers_of(rule, now.census) * now.census.counts
    # If it is rising on one island, the others have no part in that.
    homes = [
        one
        for one in np.unique(now.islands[now.islands > 0])
        if carrying[now.islands == one].sum() > 0.8 * carrying.sum()
    ]
    share = now.census.counts[now.islands == homes[0]].sum() / now.census.counts.sum() if homes else 1
    is_rare = (seen for seen in reversed(counts) if seen.rules.get(name, 0) < _STILL_RARE * share * sum(seen.sizes))
    then = run.at(next(is_rare, counts[0]).step).snapshot()
    is_near = np.isin(then.islands, homes)
    return advantage.displaced_by(rule, having, then.census.part(is_near) if is_near.any() else then.census)


def _listed(run: SpeciesRun) -> list[dict[str, Any]]:
    """A rule that only took over from another with the same brain joins that one's row."""
    rows, found = list[dict[str, Any]](), majorities(run.regular_counts)
    by_code: dict[int, dict[str, Any]] = {}
    for row in with_progress(found, len(found), "Finding what each new rule displaced"):
        if row["majority_step"] <= run.timeline.known_from:
            continue
        then, rule = run.at(row["majority_step"]), as_rule(name := row["rule"])
        having = advantage.carriers(then, rule)
        displaced = displaced_at(then, rule, having)
        earlier = by_code.get(code_of(displaced.rule)) if displaced.rule else None
        if (
            earlier
            and advantage.share_unchanged(then, having, [advantage.put_back(one, rule, displaced) for one in having])
            >= _SAME
        ):
            ends = earlier["end_step"], row["end_step"]
            earlier.update(
                end_step=None if None in ends else max(ends), snapshots=earlier["snapshots"] + row["snapshots"]
            )
            earlier["variants"] = "; ".join(sorted({*earlier["variants"].split("; "), name} - {"", earlier["rule"]}))
        else:
            rows.append(earlier := {**row, "replaced": displaced.rule and str(displaced.rule), "variants": ""})
        by_code[code_of(rule)] = earlier
    return rows


def tested(run: SpeciesRun, name: str) -> dict[str, Any]:
    """At the run's last step. Its seed depends on nothing else, so a longer run gives the same result."""
    rule = as_rule(name)

    def work() -> dict[str, Any]:
        displaced = displaced_at(run, rule, advantage.carriers(run, rule))
        return advantage.try_rule(run, rule, displaced, zlib.crc32(f"{name} {run.clock}".encode()), None)

    return run.remembered(work, "advantage", name)


def _mark_defining(rows: list[dict[str, Any]], lives: pd.DataFrame) -> None:
    """Give each row the first species that it defines: one with that rule, which lived while it had its majority."""
    by_name = defaultdict(list)
    for row in rows:
        for name in (row["rule"], *filter(None, row["variants"].split("; "))):
            by_name[name].append(row)
    for species, life in lives.fillna({"end": 2**62}).to_dict("index").items():
        for named in (by_name[name] for name in life["rules"].split("; ")):
            lasting = (row for row in named if (row["end_step"] or 2**62) > life["first_counted"])
            if (row := next(lasting, {})) and row["majority_step"] < life["end"]:
                row.setdefault("defines", species)


def innovation_table(run: SpeciesRun, tests: int | None) -> pd.DataFrame:
    rows = [dict(row) for row in run.at(run.regular_counts[-1].step).remembered(lambda: _listed(run), "innovations")]
    _mark_defining(rows, run.lives)
    ranked = sorted(rows, key=lambda row: -row["snapshots"])
    chosen = ranked[:tests]
    for species in leading_species(run) if tests else ():
        defining = [row for row in ranked if row.get("defines") == species][:_TESTED_OF_A_LEADER]
        chosen += [row for row in defining if row not in chosen]
    for row in with_progress(chosen, len(chosen), "Testing the new rules in contests"):
        row |= tested(run.at(row["majority_step"]), row["rule"])
    for row, q in zip(chosen, false_discovery_rates([row["p"] for row in chosen]), strict=True):
        row |= {"q": q, "adaptive": q <= 0.05 and row["low"] > 0.5}
    table = pd.DataFrame(rows, columns=[*_COLUMNS.split(), *_TESTED.split()])
    figures = dict.fromkeys(("advantage", "low", "high", "p", "q"), float) | dict.fromkeys(
        ("end_step", "defines", "wins", "contests"), "Int64"
    )
    return table.astype(figures).assign(adaptive=table["adaptive"].eq(True))
