"""The report on one run."""

from collections import Counter
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from geb.analysis.behaviour import MEASURES, STRATEGIES, UNCLASSIFIED, UNDEVELOPED
from geb.organisms.brains import sensed_outputs
from geb.recording.measuring import COLUMNS
from geb.report import charts, species_graphs
from geb.run import GebRun
from geb.scenario import GebScenario
from neurogeny.graphs import brain_summary
from neurogeny.palette import category_colour
from neurogeny.reports import page
from neurogeny.reports.page import Card, Code, Picture, Section, picture

_NAMED, _CARDS, _RULES_ON_A_CARD = 10, 6, 24
_ENOUGH_SNAPSHOTS = 500
_NAMED_STRATEGIES = [name for name in STRATEGIES if name not in (UNCLASSIFIED, UNDEVELOPED)]


_CAUSES = {"event": "in events", "map": "under new walls", "python": "by removal from Python"}


def _chart(run: GebRun, figure: Figure, caption: str) -> Picture:
    """One that runs through time."""
    return picture(charts.with_events(figure, run.events), caption)


def _life_sentence(run: GebRun) -> str:
    first, last = run.series.iloc[0], run.series.iloc[-1]
    events = f"There were {last['births']:,.0f} births and {last['kills']:,.0f} kills."
    causes = {name.removeprefix("deaths_"): last[name] for name in last.index if name.startswith("deaths_")}
    if deaths := [f"{count:,.0f} {_CAUSES.get(cause, f'of {cause}')}" for cause, count in causes.items() if count]:
        events += f" Others died: {', '.join(deaths)}."
    if last.get("added"):
        events += f" {last['added']:,.0f} came from outside."
    if run.state == "extinct":
        return f"{events} It died out at step {run.clock:,}."
    frozen = " It is frozen: nothing has been born for a long time." * run.is_frozen
    return (
        f"{events} {last['population']:,.0f} organisms are alive, and the mean genotype has gone from "
        f"{first['genotype_bits']:,.0f} to {last['genotype_bits']:,.0f} bits.{frozen}"
    )


def _species_sentence(run: GebRun) -> str:
    lives, counts = run.lives, run.species_counts[-1].counts
    seen = "Only one species has been seen." if len(lives) == 1 else f"{len(lives):,} species have been seen."
    if len(lives) == 1 or not counts:
        return seen
    leader = run.species_id()
    share, origin = counts[leader] / sum(counts.values()), lives["origin"][leader]
    since = f"which arose at step {origin:,}" if origin else "which was there from the start"
    return f"{seen} {lives['name'][leader]}, {since}, is now {share:.0%} of the population."


def _strategy_sentence(shares: pd.DataFrame) -> str:
    risen = sorted(
        (shares.index[shares[name] >= 0.1][0], name) for name in _NAMED_STRATEGIES if shares[name].max() >= 0.1
    )
    if not risen:
        return "None of the paper's strategies reached a tenth of the population at the moments sampled."
    parts = [f"{name} by step {step:,}" for step, name in risen]
    return f"Of the paper's strategies, these reached a tenth of the population: {', '.join(parts)}."


def _activity_sentence(activity: pd.DataFrame) -> str:
    if activity["median_normalised"].isna().all() and activity["diversity"].any():
        return "It ran without the shadow, so nothing can be said about open-ended evolution."
    if len(activity) < _ENOUGH_SNAPSHOTS:
        return (
            f"With {len(activity):,} snapshot{'s' * (len(activity) != 1)} it is too short to say anything about "
            f"open-ended evolution, which takes {_ENOUGH_SNAPSHOTS} or more."
        )
    count = len(activity)
    earlier, later = activity[count // 4 : count // 2], activity[3 * count // 4 :]
    before, after = earlier["median_normalised"].mean(), later["median_normalised"].mean()
    diversity = earlier["diversity"].mean(), later["diversity"].mean()
    signs = {
        "rising median activity": after > max(1.25 * before, before + 3, 5),
        "new activity": activity["new_activity"][count // 2 :].sum() > 0,
        "bounded diversity": diversity[1] < 1.5 * diversity[0],
    }
    figures = (
        f"From the second quarter to the last, median normalised activity went from {before:.1f} to {after:.1f}, "
        f"and diversity from {diversity[0]:.0f} to {diversity[1]:.0f}."
    )
    if all(signs.values()):
        return (
            f"{figures} With new activity still appearing, that is evidence of unbounded evolution, though not proof."
        )
    missing = " or ".join(name for name, shown in signs.items() if not shown)
    return f"{figures} It does not show {missing}, so it is no evidence of unbounded evolution."


def _behaviour_sentences(members: pd.DataFrame, scenario: GebScenario) -> tuple[str, str]:
    """A tag and a description, from the ethograms of a species' members."""
    if members.empty:
        return "", "Too few to watch."
    named = Counter(name for name in members["strategy"] if name in _NAMED_STRATEGIES)
    common = [(name, count / len(members)) for name, count in named.most_common() if count >= 0.1 * len(members)]
    if (members["strategy"] == UNDEVELOPED).mean() > 0.5:
        return "no strategy", "Most have no rules, so their brains stay as the axiom."
    mean = members[list(MEASURES)].mean()
    side = "clockwise" if mean["turning"] > 0 else "anticlockwise"
    turning = f"mostly turn {side}" if abs(mean["turning"]) > 0.15 else "favour neither way of turning"
    acts = {
        "reproduce": ("mate" if scenario.breeding.parents == 2 else "breed", "mating"),
        "fight": ("fight", "fighting"),
    }
    tries = [
        f"to {verb} in {mean[column]:.0%} of turns"
        for name, (verb, column) in acts.items()
        if name in scenario.world.actions
    ]
    habits = f"try {' and '.join(tries)}, and {turning}" if tries else turning
    tag = ", ".join(f"{share:.0%} {name}" for name, share in common) or UNCLASSIFIED
    return tag, f"Fully grown{', and with their added senses at 0' * bool(scenario.world.senses)}, they {habits}."


def _card(run: GebRun, species: int, colour: str) -> Card:
    life, then = run.lives.loc[species], run.at(run.prime(species).step)
    watched = then.ethograms(sample=150)
    tag, habits = _behaviour_sentences(watched[watched["species"] == species], then.as_made().scenario_now)
    parent = "" if pd.isna(life["parent"]) else f", from {run.lives['name'][life['parent']]}"
    origin = f"arose by step {life['origin']:,}{parent}" if life["origin"] else "was there from the start"
    fate = "It is still alive" if pd.isna(life["end"]) else f"It was gone by step {life['end']:,}"
    if not pd.isna(life["merged_into"]) and life["merged_into"] in run.lives.index:
        fate += f", merged into {run.lives['name'][life['merged_into']]}"
    peak = f"peaked at {life['peak_count']:,} organisms at step {life['peak_step']:,}"
    brain, rules = then.brain(species), then.rules(species)
    parts = brain_summary(brain, sensed_outputs(brain, [brain]))
    lines = [str(rule) if len(str(rule)) < 70 else f"{str(rule)[:69]}…" for rule in rules[:_RULES_ON_A_CARD]]
    lines += [f"and {len(rules) - len(lines)} more"] * (len(rules) > len(lines))
    blocks: list[Any] = [
        f"It {origin}, and {peak}. {fate}.",
        habits,
        f"Neurons in its typical brain: {parts['neurons']}, with {parts['core_neurons']} in the functional core and "
        f"{parts['neurons_in_loops']} in loops. Generator units: {parts['generator_units']}.",
        Code("\n".join(lines) or "no rules"),
    ]
    caption = f"The brain of a typical member at step {then.clock:,}. Hollow neurons are outside the functional core."
    return Card(
        f"{life['name']} (species {species})", colour, tag, blocks, picture(charts.brain_figure(brain), caption)
    )


def _events_section(run: GebRun) -> Section:
    def when(steps: pd.Series) -> str:
        return f"{steps.min():,}" if len(steps) == 1 else f"{len(steps):,} times, {steps.min():,} to {steps.max():,}"

    rows = [
        {"after step": when(same["step"]), "do": do, "detail": detail, **same[["died", "added"]].dropna().sum()}
        if do != "fork"
        else {"after step": when(same["step"]), "do": do, "detail": ""}
        for (do, detail), same in run.events.groupby(["do", "detail"], sort=False)
    ]
    return Section(
        "Events", ["The charts mark these with dashed lines, or with ticks if there are many.", page.table(rows)]
    )


def _series_section(run: GebRun) -> Section:
    series = run.series
    acts = {"mating_only": "mating only", "fighting": "fighting", "spinning": "spinning"}
    sizes = {"Population": {"population": ""}, "Genotype, mean bits": {"genotype_bits": ""}}
    sizes["Brain, means"] = {"neurons": "neurons", "rules": "rules"}
    blocks = [_chart(run, charts.lines_figure(series, sizes), "Running averages over the living, grown or not.")]
    if series[list(acts)].any(axis=None):
        figure = charts.lines_figure(series, {"Organisms mating and fighting": acts}, 125)
        caption = (
            "Running averages, as in the paper's Figure 5. Spinning is mating, fighting and turning sharply at once."
        )
        blocks.insert(0, _chart(run, figure, caption))
    added = [column for column in series if column not in ("step", *COLUMNS)]
    for first in range(0, len(added), 3):
        columns = added[first : first + 3]
        figure = charts.lines_figure(series, {_title(column): {column: ""} for column in columns})
        blocks.append(_chart(run, figure, f"From plugins and events: {', '.join(columns)}."))
    return Section("Mating, fighting and growth", blocks)


def _title(column: str) -> str:
    kind, _, name = column.partition("_")
    titles = {"fired": f"Organisms that {name}", "mean": f"Mean {name}", "added": "Added from outside, in all"}
    return (titles | {"deaths": f"Deaths {_CAUSES.get(name, f'of {name}')}, in all"}).get(kind, column)


def _activity_section(run: GebRun, activity: pd.DataFrame) -> Section:
    blocks: list[Any] = [_activity_sentence(activity)]
    if len(activity) > 2:
        medians = {"median_activity": "plain", "median_normalised": "less the shadow's"}
        panels = {"Median activity": medians, "Diversity": {"diversity": ""}}
        measures = activity.merge(run.complexity()).assign(adapted=(activity["new_activity"] * activity["diversity"]))
        measures["adapted"] = (measures["adapted"] / activity.attrs["threshold"]).cumsum()
        blocks += [
            _chart(
                run,
                charts.lines_figure(activity, panels),
                "A component, a rule's predecessor and link bits, gains activity while it persists. The shadow breeds "
                "with no selection, so what is left after subtracting it is due to adaptation.",
            ),
            _chart(
                run,
                charts.lines_figure(
                    measures, {"New activity, summed": {"adapted": ""}, "Complexity": {"complexity": ""}}
                ),
                f"Left: components whose normalised activity has reached {activity.attrs['threshold']}. "
                "Right: the most rules that one organism used in its development.",
            ),
        ]
    return Section("Is evolution open-ended?", blocks)


def run_report(run: GebRun) -> str:
    run.require_started()
    lives, activity, strategies, side = run.lives, run.activity(), run.strategies(), run.scenario.world.length
    ranked = lives.nlargest(_NAMED, "share").index
    colours = {species: category_colour(place) for place, species in enumerate(sorted(ranked))}
    carded = sorted({*ranked[: _CARDS - 1], run.species_id()} | set(ranked[:_CARDS] if len(ranked) <= _CARDS else ()))
    carded = [species for species in carded if run.prime(species).step >= run.timeline.known_from]
    lead = [
        f"{page.opening(run, f'This {side} by {side} world')} {_life_sentence(run)}",
        f"{_species_sentence(run)} {_strategy_sentence(strategies)} {_activity_sentence(activity)}",
    ]
    if run.timeline.known_from:
        lead.append("Its parent cannot be found, so brains and strategies from before the fork are left out.")
    overview = [
        _chart(
            run,
            charts.muller_figure(run.species, lives, colours),
            "A Muller plot: each species arises inside its parent.",
        ),
        _chart(
            run, charts.strategies_figure(strategies), "Samples of 60, grown in full and watched among their own kind."
        ),
    ]
    if len(lives) > 1:
        overview.append(
            picture(species_graphs.descent_figure(run.descent(), run.clock), "Thicker bars are commoner species.")
        )
    ecology = "Arrows run from the actor, and a ring is a species acting on itself. Chance is from abundance alone."
    sections = [
        *([_events_section(run)] if len(run.events) else []),
        _series_section(run),
        Section("Species and strategies", overview),
        Section("The major species", [_card(run, species, colours.get(species, "#c9cfd6")) for species in carded]),
        Section("Ecology", [picture(species_graphs.ecology_figure(run.ecology(), colours), ecology)]),
        _activity_section(run, activity),
        page.about(run),
    ]
    return page.render(f"Geb: {run.name}", lead, sections)
