"""A Geb run, as tables and networkx graphs."""

import bisect
import functools
import logging
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, cast

import numpy as np

from geb.analysis.species import SpeciesCounts, Tracker, species_name
from geb.engine import Census
from geb.plugins.choosing import recorded_prefixes
from geb.recording.snapshots import Snapshot
from neurogeny.errors import InputError, suggestion
from neurogeny.runs.protocol import Resources, Simulator
from neurogeny.runs.reader import Run
from neurogeny.runs.store import Store
from neurogeny.values import as_seed, plain, whole

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd

    from geb.organisms.brains import BrainBuilder
    from geb.recording.simulation import GebSimulation
    from neurogeny.grammars.bitstring import Rule

Species = int | str
"""An id or a name."""


class GebRun(Run):
    """Whatever is about one moment is about the run's last step. For an earlier one, use `run.at(step)`."""

    def __init__(
        self,
        simulator: Simulator,
        store: Store,
        folder: Path | None = None,
        make_world: Callable[..., Any] | None = None,
        tracker: Tracker | None = None,
    ) -> None:
        """The Mesa model lies above runs, and gives them `make_world`.

        A live world passes the same `tracker` each time, so that each snapshot is sorted only once.
        """
        super().__init__(simulator, store, folder)
        self.make_world, self._tracker = make_world, tracker or Tracker()

    def reopened(self) -> Self:
        run = super().reopened()
        run.make_world = self.make_world
        return run

    def simulation_at(self, clock: int, resources: Resources | None = None) -> "GebSimulation":
        return cast("GebSimulation", super().simulation_at(clock, resources))

    def world(self, **settings: Any) -> Any:
        """A live copy, as a `geb.World`, with any changed settings."""
        assert self.make_world, "open the run with geb.open_run"
        return self.make_world(self, **settings)

    def snapshots(self, first: int = 0, columns: tuple[str, ...] | None = None) -> Iterator[Snapshot]:
        """Those taken every `record.snapshot_every` steps."""
        return (Snapshot(row["clock"], row) for row in self.rows("snapshots", first, columns, closed=False))

    @functools.cached_property
    def brain_builder(self) -> "BrainBuilder":
        from geb.organisms.brains import BrainBuilder

        scenario, noted = self.scenario_now, self.facts["notes"]["prefixes"]
        return BrainBuilder(scenario, *(recorded_prefixes(scenario, noun, noted) for noun in ("action", "sense")))

    @functools.cached_property
    def series(self) -> "pd.DataFrame":
        """A count that gains its column in mid-run is 0 before that."""
        table = self.table("series")
        counts = [name for name in table if name.startswith("deaths_") or name == "added"]
        return table.fillna(dict.fromkeys(counts, 0)).astype(dict.fromkeys(counts, int))

    @functools.cached_property
    def events(self) -> "pd.DataFrame":
        """`step, do, detail, died, added`: each event, each step's changes from Python, and each fork."""
        from geb.analysis.events import event_table

        return event_table(self)

    @functools.cached_property
    def _tracked(self) -> Tracker:
        shared = self._tracker
        tracker = shared if shared.step <= self.clock else shared.rewound(self.clock)
        for snapshot in self.snapshots(tracker.step + 1, ("census", "interactions")):
            tracker.see(snapshot)
        tracker = tracker.branch()
        if row := self.closing_row("snapshots"):
            tracker.see(Snapshot(self.clock, row))
        return tracker

    @property
    def species_counts(self) -> list[SpeciesCounts]:
        return self._tracked.species_counts

    def species_of_rule_sets(self) -> np.ndarray:
        return self._tracked.members

    def species_in(self, census: Census) -> np.ndarray:
        """Of the rule sets of another census: as they were recorded now, or else the likeliest."""
        recorded = dict(zip(self._census_at(self.clock).texts, self._tracked.members.tolist(), strict=True))
        likeliest = self._tracked.recognise(census).tolist() if census.texts else []
        return np.array([recorded.get(*pair) for pair in zip(census.texts, likeliest, strict=True)], int)

    def census(self) -> tuple[Census, np.ndarray]:
        """The living rule sets, and each one's species."""
        return self._census_at(self.clock), self._tracked.members

    def _census_at(self, step: int) -> Census:
        return Snapshot(step, next(self.rows("snapshots", step, ("census",)))).census

    @functools.cached_property
    def species(self) -> "pd.DataFrame":
        """`step, species, count, name`: how many of each there were at every snapshot."""
        from geb.analysis.networks import abundance_table

        return abundance_table(self.species_counts)

    @functools.cached_property
    def lives(self) -> "pd.DataFrame":
        """By id: each species' name, parent, origin, end, merger, peak, and share of all organisms counted."""
        from geb.analysis.networks import life_table

        return life_table(self.species_counts)

    def species_id(self, species: Species | None = None) -> int:
        """The id for an id or a name. With neither, the commonest species at the last snapshot that had any."""
        if species is None:
            counts = next(seen.counts for seen in reversed(self.species_counts) if seen.counts)
            return max(counts, key=counts.__getitem__)
        names = {species_name(known): known for seen in self.species_counts for known in seen.parents}
        for name, known in names.items():
            if str(plain(species)).lower() in (name.lower(), str(known)):
                return known
        raise InputError(
            f"there is no species {species} by step {self.clock:,}.{suggestion(str(species), list(names)[-20:])}"
        )

    def prime(self, species: Species | None = None) -> SpeciesCounts:
        """The last snapshot at which a species was at least half as common as at its peak."""
        known = self.species_id(species)
        peak = max(seen.counts.get(known, 0) for seen in self.species_counts)
        return next(seen for seen in reversed(self.species_counts) if 2 * seen.counts.get(known, 0) >= peak)

    def _typical(self, species: Species | None) -> tuple[int, int]:
        """The step and rule set that stand for a species: now if it is alive, or else in its prime."""
        known, latest = self.species_id(species), self.species_counts[-1]
        seen = latest if known in latest.counts else self.prime(known)
        return seen.step, seen.typical[known]

    def rules(self, species: Species | None = None) -> "tuple[Rule, ...]":
        """The kept rules of a species' most typical member: now if it is alive, or else in its prime."""
        step, rule_set = self._typical(species)
        return self._census_at(step).rules(rule_set)

    def brain(self, species: Species | None = None) -> "nx.MultiDiGraph":
        """That member's brain, fully grown."""
        known, (step, _) = self.species_id(species), self._typical(species)
        graph = self.at(step).as_made().brain_builder.grow(self.rules(known)).to_networkx()
        graph.graph.update(name=species_name(known), species=known, step=step)
        return graph

    def genotype(self, species: Species | None = None) -> str:
        """That member's genotype, rebuilt by replay."""
        step, rule_set = self._typical(species)
        genotypes, rule_sets = self.at(step).genotypes_and_rule_sets()
        if rule_set not in rule_sets:
            raise InputError(f"that organism was lost to a fork's new walls at step {step:,}: choose another step")
        return genotypes[rule_sets.tolist().index(rule_set)]

    def genotypes_and_rule_sets(self) -> tuple[list[str], np.ndarray]:
        """Of the living, with each one's place in the recorded census."""
        simulation = self.simulation_at(self.clock)
        if (made := self.as_made()) is self:
            return simulation.engine.genotypes(), simulation.engine.census()[1]
        # A fork may decode genotypes otherwise, and its map may have left some out.
        settings = simulation.scenario.model_copy(update={"brain": made.scenario_now.brain})
        engine = cast("GebSimulation", self.simulator.restore(settings, simulation.save(), Resources())).engine
        places, (census, members) = self._census_at(self.clock).places, engine.census()
        return engine.genotypes(), np.array([places[text] for text in census.texts], int)[members]

    def genotypes(self, species: Species | None = None) -> list[str]:
        """Of all the living, row by row of the world; or of one species, in its prime if it has ended."""
        self.require_started()
        if species is None:
            return self.simulation_at(self.clock).engine.genotypes()
        known, then = self.species_id(species), self.at(self._typical(species)[0])
        genotypes, rule_sets = then.genotypes_and_rule_sets()
        members = then.species_of_rule_sets()[rule_sets]
        return [genotype for genotype, member in zip(genotypes, members, strict=True) if member == known]

    def ethograms(self, sample: int | None = 400, seed: int = 0) -> "pd.DataFrame":
        """For a sample of the living: what each one's grown brain does, its strategy and its species."""
        census, species = self.census()
        table = self.ethograms_in(census, sample, seed)
        return table.assign(species=species[table["rule_set"].to_numpy(int)])

    def ethograms_in(self, census: Census, sample: int | None, seed: int = 0) -> "pd.DataFrame":
        import pandas as pd

        from geb.analysis.behaviour import MEASURES, ethograms

        chosen = np.repeat(np.arange(len(census.counts)), census.counts)
        if not len(chosen):
            return pd.DataFrame(columns=[*MEASURES, "strategy", "rule_set"])
        sample, seed, made = None if sample is None else whole(sample, "sample", 1), as_seed(seed), self.as_made()
        chosen = np.sort(np.random.default_rng(seed).permutation(chosen)[:sample])
        distinct, which = np.unique(chosen, return_inverse=True)
        table = ethograms(made.brain_builder, census, distinct.tolist(), seed)
        return table.iloc[which].assign(rule_set=chosen).reset_index(drop=True)

    def ethogram(self) -> "pd.DataFrame":
        """By living species: the means of `ethograms`, its commonest strategy and the share that has it."""
        from geb.analysis.behaviour import MEASURES

        groups = self.ethograms().groupby("species")
        table = groups[list(MEASURES)].mean()
        table["strategy"] = groups["strategy"].agg(lambda names: names.value_counts().index[0])
        table["strategy_share"] = groups["strategy"].agg(lambda names: names.value_counts(normalize=True).iloc[0])
        return table.assign(name=[species_name(known) for known in table.index])

    def strategies(self, moments: int = 50, sample: int = 60) -> "pd.DataFrame":
        """By step: each strategy's share of a sample of the population, at evenly spaced snapshots."""
        import pandas as pd

        from geb.analysis.behaviour import STRATEGIES

        steps = [seen.step for seen in self.species_counts if seen.counts]
        if known_from := self.timeline.known_from:
            steps = [step for step in steps if step >= known_from]
            logging.getLogger("neurogeny").warning(
                "Strategies start at step %d, as the parent of %s cannot be found.", known_from, self.name
            )
        places = np.linspace(0, len(steps) - 1, whole(moments, "moments", 1) if steps else 0)
        chosen = sorted({steps[round(place)] for place in places})
        named = {step: self.at(step).ethograms_in(self._census_at(step), sample)["strategy"] for step in chosen}
        shares = pd.DataFrame({step: names.value_counts(normalize=True) for step, names in named.items()})
        return shares.reindex(STRATEGIES).fillna(0).T.rename_axis(index="step", columns=None)

    def ecology(self, window: int | None = None) -> "nx.MultiDiGraph":
        """Who kills, mates with, replaces and listens to whom: ever, or in the snapshots that cover the last steps."""
        from geb.analysis.networks import ecology_graph

        start = 0 if window is None else self.clock - whole(window, "window")
        first = bisect.bisect_right(self.species_counts, start, key=lambda seen: seen.step) - 1
        return ecology_graph(self.species_counts[max(first, 0) :])

    def descent(self) -> "nx.DiGraph":
        """Species, with their splits and merges."""
        from geb.analysis.networks import descent_graph

        return descent_graph(self.lives)

    def phylogeny(self) -> "pd.DataFrame":
        """Species in the ALife Data Standards' form."""
        from geb.analysis.ancestry import phylogeny_table

        return phylogeny_table(self.lives)

    def pedigree(self, window: int = 100) -> "pd.DataFrame":
        """Every organism of the last steps, with its parents, in the same form. It is rebuilt by replay."""
        from geb.analysis.ancestry import pedigree_table

        self.require_started()
        wanted = max(0, self.clock - whole(window, "window"))
        if (first := max(self.timeline.checkpoints[0].clock, wanted)) > wanted:
            logging.getLogger("neurogeny").warning(
                "The pedigree starts at step %d, where %s was forked.", first, self.name
            )
        (replay := self.replay(min(first, self.clock))).advance_to(first)
        return pedigree_table(replay, self.clock)

    def activity(self, threshold: int | None = None, control: "GebRun | None" = None) -> "pd.DataFrame":
        """Channon's evolutionary activity statistics.

        `control` is the same run with another `record.shadow_seed`. Its shadow is then scored as if it were real.
        """
        from geb.analysis.activity import Presence, activity_table

        def as_set(components: np.ndarray | None) -> set[int] | None:
            return None if components is None else set(components.tolist())

        def presences() -> Iterator[Presence]:
            columns = "components", "shadow_components"
            others = control.snapshots(columns=columns) if control else None
            for snapshot in self.snapshots(columns=columns):
                other = next(others, None) if others else None
                if control and not (other and other.row["components"] == snapshot.row["components"]):
                    raise InputError("a control is the same run, as long, with another record.shadow_seed")
                real, shadow = set(snapshot.components[0].tolist()), as_set(snapshot.shadow_components)
                yield Presence(snapshot.step, real, shadow, as_set(other.shadow_components) if other else None)

        return activity_table(presences(), None if threshold is None else whole(threshold, "threshold", 1))

    def complexity(self) -> "pd.DataFrame":
        """`step, complexity`: the most rules that any one organism had used in its development (Channon 2019)."""
        import pandas as pd

        rows = [(row["clock"], row["complexity"]) for row in self.rows("snapshots", columns=("complexity",))]
        return pd.DataFrame(rows, columns=["step", "complexity"])

    def modes(self) -> "pd.DataFrame":
        """The MODES measures, adapted to persistent components."""
        from geb.analysis.activity import Carriers, modes_table
        from geb.engine import components_of

        def carriers(snapshot: Snapshot) -> Carriers:
            components, rule_sets = components_of(snapshot.census.text, snapshot.census.lengths)
            return Carriers(snapshot.step, components, rule_sets, snapshot.census.counts[rule_sets])

        return modes_table(map(carriers, self.snapshots(columns=("census",))))
