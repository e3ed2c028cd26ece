"""Every picture in a run's report, as a matplotlib figure."""

import pandas as pd
from matplotlib.figure import Figure

from geb.analysis.species_run import Species
from geb.analysis.typical import telling_age
from geb.report import charts, evidence_charts, species_graphs
from geb.run import GebRun
from neurogeny.errors import InputError, suggestion
from neurogeny.reports.run_figures import RunFigures

ACTS = {"mating_only": "mating only", "fighting": "fighting", "spinning": "spinning"}
CAUSES = {"event": "in events", "map": "under new walls", "python": "by removal from Python"}


def _title(column: str) -> str:
    kind, _, name = column.partition("_")
    titles = {"fired": f"Organisms that {name}", "mean": f"Mean {name}", "added": "Added from outside, in all"}
    return (titles | {"deaths": f"Deaths {CAUSES.get(name, f'of {name}')}, in all"}).get(kind, column)


def shown_age(run: GebRun, species: Species | None) -> int | None:
    """None, for fully grown, unless by then a species' brain has lost all its actions."""
    return telling_age(run.at(run.prime(species).step).as_made().brain_builder, run.rules(species))


class Figures(RunFigures[GebRun]):
    """A species is named by id or name, and left out it is the commonest."""

    def _through_time(self, figure: Figure) -> Figure:
        return charts.with_events(figure, self._run.events)

    def species(self) -> Figure:
        """A Muller plot, which names the leading species."""
        run = self._run
        if not len(run.lives):
            raise InputError(f"{run.name} has had no species by step {run.clock:,}")
        return self._through_time(charts.muller_figure(run.species, run.lives, run.leading_species()))

    def behaviour(self, species: Species | None = None) -> Figure:
        """What a species does, by age."""
        return evidence_charts.behaviour_figure(self._run.behaviour(species))

    def brain(self, species: Species | None = None, age: int | None = None) -> Figure:
        """A typical member's, by default at the age that the report shows. `run.brain()` is fully grown."""
        age = shown_age(self._run, species) if age is None else age
        return self._run.brain(species, age).figure()

    def circuit(self, species: Species | None = None, action: str = "fight") -> Figure:
        return self._run.circuit(species, action).figure()

    def innovations(self, tests: int | None = 150) -> Figure:
        """Each tested rule's advantage, at the step of its majority."""
        return self._through_time(evidence_charts.innovations_figure(self._run.innovations(tests), self._run.clock))

    def tournament(self) -> Figure:
        """A CIAO plot of the leading species."""
        if len(self._run.leading_species()) < 2:
            raise InputError(f"{self._run.name} has had only one species, and a tournament takes two")
        return evidence_charts.tournament_figure(self._run.tournament())

    def strategies(self, table: pd.DataFrame | None = None) -> Figure:
        """The shares in `run.strategies()`, or in such a table."""
        return self._through_time(charts.strategies_figure(self._run.strategies() if table is None else table))

    def descent(self) -> Figure:
        return species_graphs.descent_figure(self._run.descent(), self._run.clock)

    def ecology(self, window: int | None = None) -> Figure:
        return species_graphs.ecology_figure(self._run.ecology(window))

    def actions(self) -> Figure:
        """How many mate, fight and spin, as in the paper's Figure 5."""
        return self._through_time(charts.lines_figure(self._run.series, {"Organisms mating and fighting": ACTS}, 125))

    def growth(self) -> Figure:
        """The population, and the sizes of genotypes and brains."""
        panels = {"Population": {"population": ""}, "Genotype, mean bits": {"genotype_bits": ""}}
        panels["Brain, means"] = {"neurons": "neurons", "rules": "rules"}
        return self._through_time(charts.lines_figure(self._run.series, panels))

    def series(self, *columns: str) -> Figure:
        """A panel for each of these columns of the series, such as a plugin's."""
        known = list(self._run.series.columns.drop("step"))
        for column in columns or [""]:
            if column not in known:
                raise InputError(f"the series has no column {column!r}.{suggestion(str(column), known)}")
        return self._through_time(charts.lines_figure(self._run.series, {_title(one): {one: ""} for one in columns}))

    def activity(self) -> Figure:
        """Median activity, with and without the shadow's, and diversity."""
        medians = {"median_activity": "plain", "median_normalised": "less the shadow's"}
        panels = {"Median activity": medians, "Diversity": {"diversity": ""}}
        return self._through_time(charts.lines_figure(self._run.activity(), panels))

    def complexity(self) -> Figure:
        """New activity, summed, and the most rules that one organism used."""
        activity = self._run.activity()
        adapted = (activity["new_activity"] * activity["diversity"] / activity.attrs["threshold"]).cumsum()
        panels = {"New activity, summed": {"adapted": ""}, "Complexity": {"complexity": ""}}
        table = activity.assign(adapted=adapted).merge(self._run.complexity())
        return self._through_time(charts.lines_figure(table, panels))
