"""The report on a sweep."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd

from geb.run import GebRun
from neurogeny.reports import curves
from neurogeny.reports.sweeps import Comparison, SweepResults
from neurogeny.runs.sweeps import Sweep

_MEASURES = {
    "population": "Population",
    "genotype_bits": "Genotype, mean bits",
    "fighting": "Organisms fighting",
    "spinning": "Organisms spinning",
    "complexity": "Complexity",
    "median_normalised": "Median normalised activity",
}


def _measures(run: GebRun) -> pd.DataFrame:
    tables = [table.set_index("step") for table in (run.series, run.complexity(), run.activity())]
    return curves.binned(pd.concat(tables, axis=1).sort_index()[list(_MEASURES)], 200)


def results_of(sweep: Sweep, open_run: Callable[[Path], GebRun]) -> SweepResults:
    listed = ["step", "population", "births", "kills", "genotype_bits"]
    return SweepResults(sweep, open_run, Comparison(_measures, _MEASURES, "complexity", 0.5, listed))


def sweep_report(sweep: Sweep) -> str:
    return results_of(sweep, partial(GebRun.open, sweep.simulator)).page()
