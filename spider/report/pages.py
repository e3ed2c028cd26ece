"""The reports on one run and on a sweep."""

import contextlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from neurogeny.errors import InputError
from neurogeny.reports import page
from neurogeny.reports.page import Section, picture
from neurogeny.reports.sweeps import Comparison, SweepResults
from neurogeny.runs.sweeps import Sweep
from spider.report import charts, sentences
from spider.report.figures import Figures
from spider.report.sections import ChampionSections
from spider.run import SpiderRun

_MEASURES = {
    "champion_score": "Champion's score in fresh trials",
    "mean_score": "Mean score",
    "mean_distance": "Mean final distance, metres",
    "mean_north": "Mean metres north",
}
_MOST_BRED = 60_000
"""The line of descent is shown if finding it takes breeding no more spiders than this."""


def _scores(run: SpiderRun) -> page.Picture:
    words, champions = "The best trial is a generation's highest score, luck and all.", run.champion_scores
    if len(champions):
        words += " A champion's score is its genotype's mean in fresh trials, with a 95% interval."
    if len(rescored := run.series.reindex(columns=["generation", "pybullet_score"]).dropna()):
        is_old = champions.empty or rescored["generation"].min() < champions.index[0]
        words += " Its score in PyBullet is that, plus the change that PyBullet makes to a few trials." * bool(
            len(champions)
        )
        words += " Where no champion was recorded, that in PyBullet is the best trial's." * bool(is_old)
    return picture(Figures(run).scores(), words)


def _descent(run: SpiderRun) -> list[Any]:
    """Nothing if it would be slow, as it is if the trials have to be run again, or if spiders have no parents."""
    has_scores = next(run.store.rows("scores", 0, 0), None)
    if has_scores and 0 < run.clock * run.as_made().scenario.evolution.population <= _MOST_BRED:
        with contextlib.suppress(InputError):
            words = "Each ancestor's own recorded score. Those that became parents tend to have been lucky."
            return [picture(Figures(run).descent(), words)]
    return []


def _population(run: SpiderRun) -> list[Any]:
    try:
        deme, scenario = run.population(), run.as_made().scenario
    except InputError:
        return []
    words = (
        f"Deme 0 of generation {run.clock:,}, from above. Front legs are orange, and the square is the first picture."
    )
    words += f" These are its first {charts.MOST_DRAWN} spiders." * (len(deme) > charts.MOST_DRAWN)
    if not scenario.arena.together:
        words += " Each was tried alone from the same place, and they are set apart only for this picture."
    return [picture(charts.population_figure(deme, scenario.body.shape), words)] if deme["score"].notna().any() else []


def _archive(run: SpiderRun) -> list[Any]:
    try:
        grid, elites, descriptors = run.archive_grid(), run.archive(), run.evaluator().task.descriptors
    except InputError:
        return []
    words = (
        f"Its archive fills {grid.count().sum():,} of these {grid.size:,} cells. "
        "Each shows the best score that it has had, luck and all."
    )
    ranges = [(name, low, high) for name, low, high in descriptors if name in elites]
    if others := [name for name, *_ in ranges[2:]]:
        words += f" That is the best at any {' or '.join(others)}; the whole archive has {len(elites):,} spiders."
    for name, low, high in ranges:
        if beyond := (~elites[name].between(low, high)).sum():
            words += f" Spiders whose {name} is not from {low:g} to {high:g} count in the cell at that end: {beyond:,}."
    return [picture(charts.archive_figure(grid), words)]


def _champion(run: SpiderRun) -> tuple[list[str], list[Section]]:
    """Paragraphs for the opening, and sections."""
    if pd.isna(run.series["best_score"].iloc[-1]):
        return ["Every spider of the last generation exploded, so there is no champion."], []
    try:
        described = ChampionSections(run)
    except InputError as error:
        return [sentences.champion(run), f"{page.INCOMPLETE} The champion's brain cannot be grown here: {error}"], []
    sections = described.all()
    return [sentences.champion(run), " ".join(filter(None, described.findings))], sections


def opening(run: SpiderRun) -> str:
    settings = run.as_made().scenario
    subject = f"This population of {settings.evolution.population:,} spiders, scored on {settings.task.name},"
    return f"{page.opening(run, subject)} {sentences.progress(run.series)} {sentences.task(run)}".strip()


def run_report(run: SpiderRun, best: bool = False) -> str:
    run.require_started()
    shown = run.best() if best else run
    findings, champion = _champion(shown)
    # An archive's spiders have no parents in the generation before.
    history = [_scores(run), *(_archive(run) or _descent(shown)), *_population(run)]
    lead = [opening(run), *findings, sentences.best_champion(run, best), sentences.without_pybullet(run)]
    sections = [Section("Evolution", history), *champion, page.about(run)]
    return page.render(f"Spiders: {run.name}", list(filter(None, lead)), sections)


def results_of(sweep: Sweep, open_run: Callable[[Path], SpiderRun]) -> SweepResults:
    has_champions = any(row.get("champion_score") is not None for row in sweep.summary())
    titles = {name: title for name, title in _MEASURES.items() if has_champions or name != "champion_score"}

    def measures(run: SpiderRun) -> pd.DataFrame:
        return run.series.set_index("generation").reindex(columns=list(titles))

    scores = ["mean_score", *["champion_score"] * has_champions, "best_score", "pybullet_score"]
    columns = ["generation", *scores, "mean_distance", "exploded"]
    headline = "champion_score" if has_champions else "mean_distance"
    return SweepResults(sweep, open_run, Comparison(measures, titles, headline, 0.1, columns))


def sweep_report(sweep: Sweep) -> str:
    return results_of(sweep, partial(SpiderRun.open, sweep.simulator)).page()
