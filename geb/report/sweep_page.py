"""The report on a sweep."""

from functools import partial

import pandas as pd

from geb.run import GebRun
from neurogeny.reports import curves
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


def sweep_report(sweep: Sweep) -> str:
    listed = ["step", "population", "births", "kills", "genotype_bits"]
    return curves.sweep_page(
        sweep, partial(GebRun.open, sweep.simulator), _measures, _MEASURES, "complexity", 0.5, listed
    )
