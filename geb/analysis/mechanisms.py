"""In words, what a rule changes: in its carriers' brains, and in what they do."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from geb.analysis import watching
from geb.organisms.brains import BrainBuilder
from neurogeny.grammars.bitstring import Rule

_AGES, _BRAINS = 6, 12
_SURE, _LARGE = 4.0, 0.08
"""A difference is told if it is this many standard errors, and this large."""
_LEVELS = "turning", "moving"


def _neurons_by_age(builder: BrainBuilder, rule_sets: Sequence[Sequence[Rule]]) -> list[Counter[str]]:
    """The mean number of each sort, and of links, at each age from 1."""
    counts, chosen = [Counter[str]() for _ in range(_AGES)], rule_sets[:: 1 + len(rule_sets) // _BRAINS]
    for rules in chosen:
        brain = builder.grow(rules, 0)
        for count in counts[: builder.scenario.brain.max_passes]:
            for _, label, role, _ in brain.develop(1).neurons:
                action = role == "output" and (builder.action_of(label) or "signal")
                count[f"{action} outputs" if action else f"{role} neurons"] += 1
            count.update(f"{kind} links" for *_, kind in brain.links)
    return [Counter({sort: total / len(chosen) for sort, total in count.items()}) for count in counts]


def _counts_in_words(sort: str, new: float, old: float) -> str:
    return f"{round(new, 1):g} {sort.removesuffix('s' * (round(new, 1) == 1))}, not {round(old, 1):g}"


def _level_in_words(column: str, new: float, old: float, when: str) -> str:
    if column == "moving":
        return f"moves with a drive of {new:.2f} {when}, not {old:.2f}"
    ours, theirs = ("clockwise" if drive > 0 else "anticlockwise" for drive in (new, old))
    other = f"{theirs} with " if theirs != ours and abs(old) >= 0.005 else ""
    return f"turns {ours} with a drive of {abs(new):.2f} {when}, not {other}{abs(old):.2f}"


def brain_difference(builder: BrainBuilder, new: Sequence[Sequence[Rule]], old: Sequence[Sequence[Rule]]) -> str:
    """The greatest differences at the first age that has any. Outputs that act come first, and links last."""
    for age, (ours, theirs) in enumerate(
        zip(_neurons_by_age(builder, new), _neurons_by_age(builder, old), strict=True), 1
    ):
        differing = [sort for sort in sorted({*ours, *theirs}) if abs(ours[sort] - theirs[sort]) >= 0.5]
        differing.sort(
            key=lambda sort: (
                sort.endswith("links"),
                sort.startswith(("signal", "hidden", "input")),
                -abs(ours[sort] - theirs[sort]),
            )
        )
        if parts := [_counts_in_words(sort, ours[sort], theirs[sort]) for sort in differing[:2]]:
            return f"at age {age} has {'; and '.join(parts)}"
    return f"has much the same numbers of neurons and links up to age {_AGES}"


def _contrast(first: pd.Series, second: pd.Series) -> float:
    """The difference of their means, or 0 unless it is both sure and large."""
    if min(len(first), len(second)) < watching.FEWEST_TURNS:
        return 0.0
    difference, error = first.mean() - second.mean(), np.hypot(first.sem(), second.sem())
    return difference if abs(difference) >= max(_LARGE, _SURE * error) else 0.0


def _differing_ages(sides: Sequence[pd.DataFrame], column: str) -> tuple[float, int, int]:
    """The run of ages with a difference of one sign that touches the most turns, after how much it touches."""
    # The old are seen in many turns, which are not independent.
    means = [side.groupby(["age", "id"])[column].mean() for side in sides]
    by_age = [dict(list(side.groupby(level="age"))) for side in means]
    contrasts = {
        age: _contrast(values, by_age[1][age]) for age, values in by_age[0].items() if age and age in by_age[1]
    }
    best, total, first = (0.0, 0, 0), 0.0, 0
    for age, contrast in contrasts.items():
        if contrast * total <= 0:
            total, first = 0.0, age
        total += contrast * np.sqrt(len(by_age[0][age]))
        best = max(best, (abs(total), first, age))
    return best


def behaviour_difference(turns: pd.DataFrame, verbs: dict[str, str]) -> str:
    """Of group 0 from group 1: the two greatest."""
    sides, found = [turns[turns["group"] == group] for group in (0, 1)], []
    tables = [watching.by_age(side) for side in sides]
    for column in [*verbs, *_LEVELS]:
        weight, first, last = _differing_ages(sides, column)
        if not weight:
            continue
        new, old = (side[column][side["age"].between(first, last)].mean() for side in sides)
        when = watching.ages_in_words(first, last)
        if column in _LEVELS:
            found.append((weight / 2, _level_in_words(column, new, old, when)))
            continue
        verb = f"{verbs[column]}s" if not column.startswith("fired_") else f"uses {verbs[column]}"
        ours, theirs = (watching.active_ages(table, column) for table in tables)
        if ours and theirs and (first, last) == (min(ours[0], theirs[0]), max(ours[0], theirs[0]) - 1):
            found.append((weight, f"{verb} from age {ours[0]}, not {theirs[0]}"))
        else:
            found.append((weight, f"{verb} in {new:.0%} of turns {when}, not {old:.0%}"))
    return "; and ".join(words for _, words in sorted(found, reverse=True)[:2]) or "shows no clear difference"
