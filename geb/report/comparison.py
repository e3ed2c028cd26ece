"""The report on a sweep."""

import pandas as pd

from geb.run import GebRun, open_run
from neurogeny.reports import curves, page
from neurogeny.reports.page import Section, picture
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
    rows, groups = sweep.summary(), curves.read_groups(sweep, open_run, _measures)
    lead, sections = [page.sweep_opening(rows)], []
    if groups:
        means = "Means over the second half of each run: the median of the replicates, and their range."
        dots = picture(curves.dot_figure(groups, "complexity", "Complexity", 0.5), "A dot is a replicate.")
        band = "The median, and the range of the replicates."
        lines = [picture(curves.spread_figure(groups, *measure, "step"), band) for measure in _MEASURES.items()]
        sections = [
            Section("The cells compared", [means, curves.spread_table(groups, list(_MEASURES), 0.5), dots]),
            Section("Through time", lines),
        ]
    sections.append(curves.runs_section(rows, ["step", "population", "births", "kills", "genotype_bits"]))
    return page.render(f"Geb sweep: {sweep.folder.resolve().name}", lead, sections)
