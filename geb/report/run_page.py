"""The report on one run."""

import logging
from collections.abc import Callable
from typing import Any

import networkx as nx
import pandas as pd

from geb.analysis.behaviour import PAPER_STRATEGIES
from geb.recording.measuring import COLUMNS
from geb.report import sentences
from geb.report.chapters import chapter
from geb.report.figures import ACTS, CAUSES, Figures
from geb.run import GebRun
from neurogeny.errors import DamageError, InputError
from neurogeny.reports import page
from neurogeny.reports.page import Section, picture
from neurogeny.runs.progress import each_with_progress
from neurogeny.values import counted

_LISTED_INNOVATIONS = 25
_ENOUGH_SNAPSHOTS = 500
_NOTATION = page.Prose(
    "How to read the chapters.",
    "The rule `01 -> 000, 01, 010001` turns a neuron whose label starts with `01` into two, and its last six bits say "
    "how they are linked. Rules that differ only in link bits that do nothing count as one. In a brain, `i`, `h` and "
    "`o` mark inputs, hidden neurons and outputs, and `*` any further bits. An input hears its neighbours' outputs on "
    "one side, and an output that drives no action is only a signal to them.",
)


def _life_sentence(run: GebRun) -> str:
    first, last = run.series.iloc[0], run.series.iloc[-1]
    events = f"There were {last['births']:,.0f} births and {last['kills']:,.0f} kills."
    causes = {name.removeprefix("deaths_"): last[name] for name in last.index if name.startswith("deaths_")}
    if deaths := [f"{count:,.0f} {CAUSES.get(cause, f'of {cause}')}" for cause, count in causes.items() if count]:
        events += f" Others died: {', '.join(deaths)}."
    if last.get("added"):
        events += f" {last['added']:,.0f} came from outside."
    if run.state == "extinct":
        return f"{events} It died out at step {run.clock:,}."
    frozen = " It is frozen: nothing has been born for a long time." * run.is_frozen
    return (
        f"{events} The population is {last['population']:,.0f}, and the mean genotype has gone from "
        f"{first['genotype_bits']:,.0f} to {last['genotype_bits']:,.0f} bits.{frozen}"
    )


def species_sentence(run: GebRun) -> str:
    lives, counts = run.lives, run.species_counts[-1].counts
    seen = "Only one species has been seen." if len(lives) == 1 else f"{len(lives):,} species have been seen."
    if len(lives) == 1 or not counts:
        return seen
    leader = run.species_id()
    share, origin = counts[leader] / sum(counts.values()), lives["origin"][leader]
    since = f"which dates from step {origin:,}" if origin else "which was there from the start"
    return f"{seen} {lives['name'][leader]}, {since}, is now {share:.0%} of the population."


def _strategy_sentence(shares: pd.DataFrame) -> str:
    risen = sorted(
        (shares.index[shares[name] >= 0.1][0], name) for name in PAPER_STRATEGIES if shares[name].max() >= 0.1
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
            f"With {counted(len(activity), 'snapshot')} it is too short to say anything about "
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
    series, figures = run.series, Figures(run)
    blocks = [picture(figures.growth(), "Running averages over the living, grown or not.")]
    if series[list(ACTS)].any(axis=None):
        caption = (
            "Running averages, as in the paper's Figure 5. Spinning is mating, fighting and turning sharply at once."
        )
        blocks.insert(0, picture(figures.actions(), caption))
    added = [column for column in series if column not in ("step", *COLUMNS) and series[column].any()]
    for first in range(0, len(added), 3):
        columns = added[first : first + 3]
        blocks.append(picture(figures.series(*columns), f"From plugins and events: {', '.join(columns)}."))
    return Section("Mating, fighting and growth", blocks)


def _activity_section(run: GebRun) -> Section:
    activity = run.activity()
    blocks: list[Any] = [_activity_sentence(activity)]
    if len(activity) > 2:
        blocks += [
            picture(
                Figures(run).activity(),
                "A component, a rule's predecessor and link bits, gains activity while it persists. The shadow breeds "
                "with no selection, so what is left after subtracting it is due to adaptation.",
            ),
            picture(
                Figures(run).complexity(),
                f"Left: components whose normalised activity has reached {activity.attrs['threshold']}. "
                "Right: the most rules that one organism used in its development.",
            ),
        ]
    return Section("Is evolution open-ended?", blocks)


def _descent_section(run: GebRun) -> Section:
    strategies = run.strategies()
    caption = "Samples of 60, grown in full and held still among their own kind. Most of the living are far younger."
    blocks: list[Any] = [_strategy_sentence(strategies), picture(Figures(run).strategies(strategies), caption)]
    if len(run.lives) > 1:
        blocks.append(
            picture(
                Figures(run).descent(),
                "A bar is thin until its species is counted, and then thicker the more members it ever had.",
            )
        )
    return Section("Strategies and descent", blocks)


def _ecology_section(run: GebRun) -> Section:
    caption = (
        "Arrows run from the actor, and a ring is a species acting on itself. Totals are exact, and a sample shares "
        "them out among species. Chance is from abundance alone."
    )
    if max(len(seen.species) for seen in run.species_counts) < 2:
        return Section("Ecology", ["No two species were ever counted together, so each met only its own kind."])
    return Section("Ecology", [picture(Figures(run).ecology(), caption)])


def _innovations_section(run: GebRun, innovations: pd.DataFrame) -> Section:
    blocks: list[Any] = [sentences.of_innovations(innovations)]
    if innovations["advantage"].notna().any():
        caption = (
            "With 95% intervals. In these contests a child takes one parent's whole rule set, and nothing mutates. "
            "A rule is tested as it stood at its majority, so rules that rose together may owe their advantage to "
            "each other."
        )
        blocks.append(picture(Figures(run).innovations(), caption))
    strongest = innovations[innovations["adaptive"]].nlargest(_LISTED_INNOVATIONS, "low").sort_index()
    rows = [
        {"step": one.majority_step, "rule": one.rule, "share": f"{one.advantage:.0%}", "a carrier": one.behaviour}
        for one in strongest.itertuples()
    ]
    part = f"The {len(rows)} surest:" if len(rows) < innovations["adaptive"].sum() else "The adaptive ones:"
    return Section("The innovations", blocks + [part, page.table(rows)] * bool(rows))


def _tournament_section(run: GebRun, graph: nx.DiGraph) -> Section:
    caption = (
        f"A CIAO plot. Each match is {graph.graph['contests']} contests of up to {graph.graph['steps']} steps, in "
        "which a child takes one parent's whole rule set. Bold results are beyond chance."
    )
    return Section("Is it progress?", [sentences.of_tournament(graph), picture(Figures(run).tournament(), caption)])


def _others_section(run: GebRun, species: list[int]) -> Section:
    rows = [
        {
            "name": run.lives["name"][one],
            "alive": run.species_counts[-1].counts.get(one, 0),
            "what they do": run.behaviour(one).attrs["description"],
        }
        for one in species
    ]
    return Section("The other living species", [page.table(rows)])


def _why_not_simulated(run: GebRun) -> str:
    """Nothing, if it can be."""
    try:
        for segment in run.timeline.segments:
            run.at(min(segment.last, run.clock)).world_spec  # noqa: B018
    except InputError as error:
        if isinstance(error, DamageError):
            raise
        return str(error)
    return ""


def _kept(run: GebRun, section: Callable[[GebRun], Section]) -> Section:
    key = section.__name__, len(run.events), not _why_not_simulated(run)
    return page.from_json(run.remembered(lambda: page.as_json(section(run)), *key))


def _story(run: GebRun) -> tuple[list[str], list[Section]]:
    """Its opening sentences, and its sections."""
    if reason := _why_not_simulated(run):
        lack = f"{page.INCOMPLETE} Nothing was watched or tested, since {reason.removesuffix('.')}."
        logging.getLogger("neurogeny").warning(lack)
    can_simulate, living = not reason, run.species_counts[-1].species
    innovations, told = run.innovations() if can_simulate else run.innovations(tests=0), run.leading_species()
    tournament = run.tournament() if can_simulate else None
    cards = each_with_progress(
        lambda one: chapter(run, one, told, innovations, tournament), told, "Writing the chapters"
    )
    muller = picture(Figures(run).species(), "A Muller plot. Those that have chapters are named.")
    sections = [Section("The story", [muller, _NOTATION, *cards]), _innovations_section(run, innovations)]
    sections += [_tournament_section(run, tournament)] if tournament and len(tournament) > 1 else []
    if can_simulate and (others := [one for one in living if one not in told]):
        sections.append(_others_section(run, others))
    lead = [species_sentence(run), sentences.of_innovations(innovations)]
    lead.append(lack if tournament is None else sentences.of_tournament(tournament))
    return lead, [*sections, _kept(run, _descent_section), _kept(run, _ecology_section)]


def opening(run: GebRun) -> str:
    side = run.scenario.world.length
    return f"{page.opening(run, f'This {side} by {side} world')} {_life_sentence(run)}"


def run_report(run: GebRun) -> str:
    run.require_started()
    activity = _kept(run, _activity_section)
    said, sections = _story(run) if len(run.lives) else ([], [])
    lead = [opening(run), " ".join(said)]
    if run.timeline.known_from:
        lead.append("Its parent cannot be found, so brains and strategies from before the fork are left out.")
    events = [_events_section(run)] if len(run.events) else []
    return page.render(
        f"Geb: {run.name}", lead, [*events, *sections, _kept(run, _series_section), activity, page.about(run)]
    )
