"""A sweep's results: as a table, as figures and as a page."""

import functools
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from neurogeny.errors import InputError, suggestion
from neurogeny.reports import curves, page
from neurogeny.reports.notebooks import as_html
from neurogeny.runs.progress import with_progress
from neurogeny.runs.sweeps import Sweep
from neurogeny.values import counted


@dataclass(frozen=True)
class Comparison:
    """What a simulator compares between the cells of a sweep."""

    read: Callable[[Any], pd.DataFrame]
    """Gives a run's measures, by clock."""
    titles: Mapping[str, str]
    headline: str
    share: float
    """The last part of each run, over which its means are taken."""
    listed: Sequence[str]
    """The figures of each run's status that the page lists."""


class SweepResults:
    """A measure is one of `measures`, and left out it is the report's headline."""

    def __init__(self, sweep: Sweep, open_run: Callable[[Path], Any], comparison: Comparison) -> None:
        self._sweep, self._open_run, self._comparison = sweep, open_run, comparison
        self.name, self.measures, self._rows = sweep.folder.resolve().name, list(comparison.titles), sweep.summary()

    @property
    def summary(self) -> pd.DataFrame:
        """A row for each run, as in `summary.csv`."""
        return pd.DataFrame(self._rows).set_index("run")

    def run(self, name: str) -> Any:
        """Open one of the runs that `summary` names."""
        if name not in (names := [row["run"] for row in self._rows]):
            raise InputError(f"{self.name} has no run {name}.{suggestion(str(name), names[:50])}")
        return self._open_run(self._sweep.folder / name)

    @functools.cached_property
    def _groups(self) -> curves.Groups:
        groups = defaultdict(list)
        for cell, _ in with_progress(self._sweep.runs(), len(self._rows), "Reading the runs"):
            groups[curves.group_name(cell)].append(
                self._comparison.read(self._open_run(self._sweep.folder / cell["name"]))
            )
        return groups

    def _titled(self, measure: str | None) -> tuple[str, str]:
        if (measure := measure or self._comparison.headline) not in self.measures:
            raise InputError(f"a sweep compares no {measure}.{suggestion(str(measure), self.measures)}")
        if not self._groups:
            raise InputError(f"no run of {self.name} has recorded anything yet")
        return measure, self._comparison.titles[measure]

    def cells_figure(self, measure: str | None = None) -> Figure:
        """A dot for each replicate's late mean."""
        return curves.dot_figure(self._groups, *self._titled(measure), self._comparison.share)

    def time_figure(self, measure: str | None = None) -> Figure:
        """Each cell's median through time, and the range of its replicates."""
        return curves.spread_figure(self._groups, *self._titled(measure), self._sweep.simulator.unit)

    def _states(self) -> str:
        states = [f"{count} {state}" for state, count in sorted(Counter(row["state"] for row in self._rows).items())]
        return f"This sweep has {counted(len(self._rows), 'run')}: {', '.join(states)}."

    def __repr__(self) -> str:
        return f"<{self._sweep.simulator.name.title()} sweep {self.name}, of {counted(len(self._rows), 'run')}>"

    def _repr_html_(self) -> str:
        words = f"A dot is a replicate's mean over the last {self._comparison.share:.0%} of its run."
        return as_html(repr(self), [self._states(), *([words, self.cells_figure()] if self._groups else [])])

    def page(self) -> str:
        rows, share, sections = self._rows, self._comparison.share, []
        if self._groups:
            means = f"Means over the last {share:.0%} of each run: the median of the replicates, and their range."
            dots, band = (
                page.picture(self.cells_figure(), "A dot is a replicate."),
                "The median, and the range of the replicates.",
            )
            spread = curves.spread_table(self._groups, self.measures, share)
            sections.append(page.Section("The cells compared", [means, spread, dots]))
            sections.append(
                page.Section("Through time", [page.picture(self.time_figure(one), band) for one in self.measures])
            )
        failures = [f"{row['run']} failed: {row['failure']}" for row in rows if row.get("failure")]
        columns = "run", "seed", "state", *self._comparison.listed
        table = page.table([{name: row.get(name) for name in columns} for row in rows])
        sections.append(page.Section("Every run", [*failures[:20], table]))
        return page.render(f"Sweep: {self.name}", [self._states()], sections)
