"""Every picture in a run's report, as a matplotlib figure."""

import functools

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from neurogeny.errors import InputError
from neurogeny.reports.run_figures import RunFigures
from neurogeny.runs.progress import figure_text
from spider.analysis.neurons import SpiderBrainGraph
from spider.body import Body
from spider.report import brain_charts, charts, sentences, trial_charts
from spider.run import SpiderRun


class Figures(RunFigures[SpiderRun]):
    """All but `scores`, `population` and `archive` are of the champion."""

    @functools.cached_property
    def _brain(self) -> SpiderBrainGraph:
        return self._run.brain()

    @functools.cached_property
    def _traces(self) -> pd.DataFrame:
        return self._run.traces()

    @property
    def _body(self) -> Body:
        return self._run.as_made().scenario.body.shape

    def scores(self) -> Figure:
        return charts.scores_figure(self._run.series, self._run.demes())

    def descent(self) -> Figure:
        """Its ancestors' scores. This breeds the run again."""
        return charts.descent_figure(self._run.descent(), self._run.series)

    def population(self, deme: int = 0) -> Figure:
        """A deme from above, before and after its trial."""
        return charts.population_figure(self._run.population(deme), self._body)

    def archive(self) -> Figure:
        """That of a selection such as MAP-Elites."""
        return charts.archive_figure(self._run.archive_grid())

    def paths(self, count: int = 16) -> Figure:
        """From evenly spaced headings."""
        paths = self._run.paths(count)
        if np.isnan(paths.x).any():
            raise InputError(f"the champion of {self._run.name} explodes in the physics")
        return trial_charts.paths_figure(paths, self._run.evaluator().task.goals(paths.last()))

    def footfalls(self) -> Figure:
        return trial_charts.footfall_figure(self._traces["contact"][:480].to_numpy(), self._body.legs)

    def joints(self) -> Figure:
        return trial_charts.joints_figure(self._traces, self._body)

    def brain(self) -> Figure:
        """Its functional core."""
        return self._brain.figure()

    def space(self) -> Figure:
        """An L-brain where it grew."""
        if not brain_charts.is_in_space(self._brain):
            raise InputError("only an L-brain lies in space")
        return brain_charts.space_figure(self._brain)

    def development(self) -> Figure:
        return brain_charts.development_figure(self._run.development())

    def neurons(self) -> Figure:
        """Each one's value through a trial."""
        return trial_charts.neurons_figure(self._traces, self._brain)

    def activity(self) -> Figure:
        """An L-brain at four moments of a stride."""
        return brain_charts.activity_figure(self._brain, self._traces)

    def lesions(self, table: pd.DataFrame | None = None) -> Figure:
        """The greatest losses in `run.lesions()`, or in such a table."""
        shown = (self._run.lesions() if table is None else table)[: trial_charts.MOST_ROWS]
        if shown.empty:
            raise InputError("no neuron drives a joint")
        return trial_charts.losses_figure(shown, list(shown["name"]), "With one neuron silent", shown["intact"].iloc[0])

    def robustness(self, table: pd.DataFrame | None = None) -> Figure:
        """The losses in `run.robustness()`, or in such a table."""
        changes = self._run.robustness() if table is None else table
        tried, names = changes.dropna(subset="rate"), sentences.change_names(changes)
        labels = [
            name if pd.isna(score) else f"{name}: {figure_text(score)}"
            for name, score in zip(names[tried.index], tried["score"], strict=True)
        ]
        return trial_charts.losses_figure(tried, labels, "With one setting changed", changes["score"].iloc[0])
