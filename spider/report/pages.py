"""The reports on one run and on a sweep."""

from typing import Any

import numpy as np
import pandas as pd

from neurogeny.errors import InputError
from neurogeny.graphs import functional_core
from neurogeny.reports import curves, page
from neurogeny.reports.page import Section, picture
from neurogeny.runs.progress import figure_text
from neurogeny.runs.sweeps import Sweep
from spider.report import charts
from spider.run import SpiderRun, open_run

_MEASURES = {
    "mean_score": "Mean score",
    "mean_distance": "Mean final distance, metres",
    "mean_north": "Mean metres north",
}
_MATTERS = 0.05
"""The share of its score that a champion must lose without a sense for it to count as used."""
_ENGINES = {"batched": "the batched engine", "pybullet": "PyBullet"}


def _progress_sentences(run: SpiderRun) -> str:
    first, last = run.series.iloc[0], run.series.iloc[-1]
    text = f"At first {np.nan_to_num(first['moving']):.0%} of them travelled a metre or more."
    if run.clock:
        text += (
            f" Now {last['moving']:.0%} do, and on average they end {last['mean_distance']:.1f} m from the start and "
            f"{last['mean_north']:z.1f} m to the north."
        )
    text += (
        f" The champion scores {figure_text(last['best_score'])} in {_ENGINES[run.as_made().facts['notes']['engine']]}"
    )
    again = last.get("pybullet_score")
    return text + ("." if pd.isna(again) else f", and {figure_text(again)} in PyBullet.")


def _explosions_sentence(series: pd.DataFrame) -> str:
    count = int(series["exploded"].sum()) if "exploded" in series else 0
    return f" Spiders that exploded in the physics are left out: {count:,} in all." if count else ""


def _senses_sentence(senses: pd.DataFrame) -> str:
    used = senses.index[senses["intact"] - senses["cut"] > _MATTERS * senses["intact"].abs()]
    if len(unknown := senses.index[senses["cut"].isna()]):
        return f"It explodes in the physics without any one of these senses: {', '.join(unknown)}."
    if len(used):
        return f"It depends on these senses: {', '.join(used)}."
    if senses["wired"].any():
        return "Some of its senses reach its joints, but it loses little without any one of them."
    return "None of its senses reaches its joints."


def _trial_sections(run: SpiderRun) -> tuple[str, list[Section]]:
    count = 16 if run.as_made().facts["notes"]["engine"] == "batched" else 6
    paths, senses = run.paths(count), run.senses(count)
    if np.isnan(paths.x).any():
        raise InputError("it explodes in the physics, so its score should not be trusted.")
    goals = run.evaluator().task.goals(paths.last())
    gait = [
        picture(
            charts.paths_figure(paths, goals),
            f"From {count} evenly spaced headings." + " Stars are goals." * (goals is not None),
        ),
        picture(
            charts.footfall_figure(run.footfalls(), paths.body.legs),
            "A bar is a foot on the ground. Legs are numbered from the front.",
        ),
    ]
    rows = [
        {"sense": name, "wired to a joint": "yes" if wired else "no", "mean score": intact, "with it cut": cut}
        for name, wired, intact, cut in senses.astype(object).where(senses.notna(), "exploded").itertuples()
    ]
    sentence = _senses_sentence(senses)
    return sentence, [
        Section("How the champion moves", gait),
        Section("Which senses it uses", [sentence, page.table(rows)]),
    ]


def _champion_sections(run: SpiderRun) -> tuple[str, list[Section]]:
    if pd.isna(run.series["best_score"].iloc[-1]):
        return "Every spider of the last generation exploded, so there is no champion.", []
    try:
        brain = run.brain()
    except InputError as error:
        return f"The champion's brain cannot be grown here: {error}", []
    try:
        senses, trials = _trial_sections(run)
    except InputError as error:
        senses, trials = f"The champion cannot be tried again here: {error}", []
    core = functional_core(brain)
    hidden = [sum(role == "hidden" for _, role in graph.nodes(data="role")) for graph in (brain, core)]
    blocks: list[Any] = [f"Hidden neurons: {hidden[0]}, of which {hidden[1]} can reach a joint."]
    if run.as_made().scenario.brain.grammar == "l-brain":
        blocks.append(picture(charts.space_figure(brain), "Faint neurons reach no joint. Dashed links are negative."))
    blocks.append(picture(charts.core_figure(brain), "The functional core."))
    return f"{_progress_sentences(run)} {senses}", [*trials, Section("Its brain", blocks)]


def run_report(run: SpiderRun, best: bool = False) -> str:
    run.require_started()
    settings = run.as_made().scenario
    subject = f"This population of {settings.evolution.population:,} spiders, scored on {settings.task.name},"
    findings, champion = _champion_sections(run.best() if best else run)
    scores = picture(charts.scores_figure(run.series, run.demes()), "The champion is each generation's best spider.")
    sections = [Section("Evolution", [scores]), *champion, page.about(run)]
    lead = [page.opening(run, subject), findings + _explosions_sentence(run.series)]
    return page.render(f"Spiders: {run.name}", lead, sections)


def sweep_report(sweep: Sweep) -> str:
    def measures(run: SpiderRun) -> pd.DataFrame:
        return run.series.set_index("generation")[list(_MEASURES)]

    columns = ["generation", "mean_score", "best_score", "pybullet_score", "mean_distance", "exploded"]
    return curves.sweep_page(sweep, open_run, measures, _MEASURES, "mean_distance", 0.1, columns)
