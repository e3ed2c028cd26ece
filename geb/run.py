"""A Geb run, as tables and networkx graphs."""

import bisect
import functools
import logging
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, Self, cast

import numpy as np

from geb.analysis.species import species_name
from geb.analysis.species_run import Species, SpeciesRun
from geb.engine import Census
from geb.recording.snapshots import Snapshot
from neurogeny.errors import InputError
from neurogeny.runs.progress import each_with_progress
from neurogeny.runs.protocol import Resources
from neurogeny.values import as_seed, whole

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd

    from geb.recording.simulation import GebSimulation
    from neurogeny.grammars.bitstring import Rule
    from neurogeny.graphs.brains import BrainGraph


class GebRun(SpeciesRun):
    """Whatever is about one moment is about the run's last step. For an earlier one, use `run.at(step)`."""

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

    # A species' members.

    def _typical(self, species: Species | None) -> tuple[Self, Census, int, float]:
        """Its prime, its members then, the typical one's place among them, and the share that is wired like it."""
        from geb.analysis.typical import typical_member

        then, members = self.at(self.prime(species).step), self.members(species)
        builder, known = then.as_made().brain_builder, self.species_id(species)
        place, share = then.remembered(lambda: typical_member(builder, members), "typical", known)
        return then, members, place, share

    def rules(self, species: Species | None = None) -> "tuple[Rule, ...]":
        """The kept rules of a species' most typical member: now if it is alive, or else in its prime."""
        _, members, place, _ = self._typical(species)
        return members.rules(place)

    def brain(self, species: Species | None = None, age: int | None = None) -> "BrainGraph":
        """That member's brain, fully grown or at an age. `shared_by` is the share that is wired alike."""
        known, (then, members, place, share) = self.species_id(species), self._typical(species)
        builder = then.as_made().brain_builder
        passes = None if age is None else min(whole(age, "age"), builder.scenario.brain.max_passes)
        graph = builder.grow(members.rules(place), passes).to_networkx()
        graph.graph.update(name=species_name(known), species=known, step=then.clock, shared_by=share)
        return graph

    def genotype(self, species: Species | None = None) -> str:
        """That member's genotype, rebuilt by replay."""
        then, members, place, _ = self._typical(species)
        genotypes, rule_sets = then.genotypes_and_rule_sets()
        if (rule_set := then.census()[0].places[members.texts[place]]) not in rule_sets:
            raise InputError(
                f"that organism was lost to a fork's new walls at step {then.clock:,}: choose another step"
            )
        return genotypes[rule_sets.tolist().index(rule_set)]

    def genotypes_and_rule_sets(self) -> tuple[list[str], np.ndarray]:
        """Of the living, with each one's place in the recorded census."""
        simulation = self.simulation_at(self.clock)
        if (made := self.as_made()) is self:
            return simulation.engine.genotypes(), simulation.engine.census()[1]
        # A fork may decode genotypes otherwise, and its map may have left some out.
        settings = simulation.scenario.model_copy(update={"brain": made.scenario_now.brain})
        engine = cast("GebSimulation", self.simulator.restore(settings, simulation.save(), Resources())).engine
        places, (census, members) = self.census()[0].places, engine.census()
        return engine.genotypes(), np.array([places[text] for text in census.texts], int)[members]

    def genotypes(self, species: Species | None = None) -> list[str]:
        """Of all the living, row by row of the world; or of one species, in its prime if it has ended."""
        self.require_started()
        if species is None:
            return self.simulation_at(self.clock).engine.genotypes()
        known, then = self.species_id(species), self.at(self.prime(species).step)
        genotypes, rule_sets = then.genotypes_and_rule_sets()
        members = then.census()[1][rule_sets]
        return [genotype for genotype, member in zip(genotypes, members, strict=True) if member == known]

    def circuit(self, species: Species | None = None, action: str = "fight", seed: int = 0) -> "BrainGraph":
        """The smallest part of a typical member's brain that still produces an action.

        If that member grows no output for it but a tenth of the species do, one of those is taken: see `shared_by`.
        """
        from geb.analysis.circuits import circuit
        from geb.analysis.typical import actions_of, typical_member, with_output

        known, (then, members, place, _) = self.species_id(species), self._typical(species)
        builder, rules, action = then.as_made().brain_builder, members.rules(place), str(action).lower()
        able, share = with_output(builder, members, action)
        if share >= 0.1 and action not in actions_of(builder, builder.grow(rules)):
            rules = able.rules(typical_member(builder, able)[0])
        graph = circuit(then, known, rules, action, as_seed(seed))
        graph.graph.update(name=species_name(known), species=known, step=then.clock, shared_by=share)
        return graph

    def brains(
        self,
        sample: int | None = 50,
        seed: int = 0,
        species: Species | None = None,
        age: int | None = None,
        shadow: bool = False,
    ) -> "list[nx.MultiDiGraph]":
        """Those of a random sample of the living, or of the shadow. At a snapshot this needs no replay."""
        from geb.analysis.brain_samples import sample_brains

        return sample_brains(self, sample, seed, species, age, shadow)

    def brain_measures(
        self, sample: int | None = 50, seed: int = 0, species: Species | None = None, age: int | None = None
    ) -> "pd.DataFrame":
        """Counts, modularity and triads of such a sample's brains, beside rewired ones and the shadow's."""
        from geb.analysis.brain_samples import brain_measures

        return brain_measures(self, sample, seed, species, age)

    # What they do.

    def _habits(self, species: Species | None, replay: bool | None) -> dict[str, Any]:
        from geb.analysis.habits import habits_of, source_for

        source = source_for(self, known := self.species_id(species), replay)
        then = self.at(self.prime(known).step)
        return then.remembered(lambda: habits_of(self, known, source), "habits", known, source)

    def behaviour(self, species: Species | None = None, replay: bool | None = None) -> "pd.DataFrame":
        """By `age`: what a species does in the running world. `attrs` has its `description` and `strategy`.

        The world is replayed at the run's end or near its start, and else staged, unless `replay` says which.
        """
        import pandas as pd

        habits = dict(self._habits(species, replay))
        table = pd.DataFrame(habits.pop("table"))
        table.attrs.update(habits)
        return table

    def descriptions(self) -> "pd.DataFrame":
        """By id: every species' `name`, `strategy` and `description`, with its `behaviour`'s `source` and `step`."""
        import pandas as pd

        ids = [one for one in self.lives.index.tolist() if self.prime(one).step >= self.timeline.known_from]
        rows = each_with_progress(
            lambda one: {"name": species_name(one), **self._habits(one, None)}, ids, "Watching each species"
        )
        return pd.DataFrame(rows, pd.Index(ids, name="species"), ["name", "strategy", "description", "source", "step"])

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

        steps = [seen.step for seen in self.species_counts if seen.species]
        if known_from := self.timeline.known_from:
            steps = [step for step in steps if step >= known_from]
            logging.getLogger("neurogeny").warning(
                "Strategies start at step %d, as the parent of %s cannot be found.", known_from, self.name
            )
        places = np.linspace(0, len(steps) - 1, whole(moments, "moments", 1) if steps else 0)
        chosen = sorted({steps[round(place)] for place in places})
        named = {step: self.at(step).ethograms(sample)["strategy"] for step in chosen}
        shares = pd.DataFrame({step: names.value_counts(normalize=True) for step, names in named.items()})
        return shares.reindex(STRATEGIES).fillna(0).T.rename_axis(index="step", columns=None)

    # What changed, and why.

    def rule_shares(self) -> "pd.DataFrame":
        """`step, rule, count, share`: at each snapshot, every working rule that a twentieth of the living have."""
        from geb.analysis.innovations import rule_shares

        return rule_shares(self.regular_counts)

    def innovations(self, tests: int | None = 150) -> "pd.DataFrame":
        """A row for each rule that rose to a majority. The `tests` that held it longest, or all, are tested.

        Unless `tests` is 0, so are the leading species' defining rules.
        """
        from geb.analysis.innovations import innovation_table

        return innovation_table(self, None if tests is None else whole(tests, "tests"))

    def advantage(
        self, rule: "Rule | str", replaced: "Rule | str | None" = None, replicates: int = 16, seed: int = 0
    ) -> "pd.Series":
        """Set a rule's carriers against themselves with `replaced` in its place: by default, what it displaced."""
        import pandas as pd

        from geb.analysis import advantage, innovations, variants

        rule = variants.as_rule(rule)
        displaced = innovations.displaced_at(self, rule, having := advantage.carriers(self, rule))
        if replaced is not None:
            is_none = replaced != replaced or str(replaced).strip().lower() in ("none", "")  # A table has nan for none.
            displaced = advantage.as_asked(rule, None if is_none else variants.as_rule(replaced), having, displaced)
        result = advantage.try_rule(self, rule, displaced, as_seed(seed), whole(replicates, "replicates", 2))
        return pd.Series({"rule": str(rule), "replaced": displaced.rule and str(displaced.rule), **result})

    def origin(self, rule: "Rule | str", majority_step: int | None = None) -> "pd.Series":
        """The birth from which a rule's carriers have it, with both parents and what was cut and flipped. By replay.

        Of a rule that rose several times, it is for the latest rise, or the latest by `majority_step`.
        """
        from geb.analysis.origins import origin_of

        return origin_of(self, rule, self.clock if majority_step is None else whole(majority_step, "majority_step"))

    def leading_species(self, most: int = 12) -> list[int]:
        """In order of time: the commonest now and in each of several equal parts of the run, then the next."""
        from geb.analysis.tournament import leading_species

        return leading_species(self, whole(most, "most", 1))

    def tournament(
        self, species: "int | Sequence[Species]" = 12, replicates: int = 12, steps: int = 200, seed: int = 0
    ) -> "nx.DiGraph":
        """Play these species, or this many leading ones, against each other. An edge runs from the winner."""
        from geb.analysis.tournament import tournament_graph

        if isinstance(species, str):
            raise InputError(f"species is a list of them, or a number of leading ones, not {species!r}")
        is_list = isinstance(species, Iterable)
        ids = (
            {self.species_id(one) for one in cast(Any, species)}
            if is_list
            else self.leading_species(whole(species, "species", 1))
        )
        ordered = sorted(ids, key=lambda one: (self.prime(one).step, one))
        return tournament_graph(
            self, ordered, whole(replicates, "replicates", 2), whole(steps, "steps", 1), as_seed(seed)
        )

    # Networks and ancestry.

    def ecology(self, window: int | None = None) -> "nx.MultiDiGraph":
        """Who kills, mates with, replaces and listens to whom: ever, or in the snapshots that cover the last steps."""
        from geb.analysis.ecology import ecology_graph

        start = 0 if window is None else self.clock - whole(window, "window")
        first = bisect.bisect_right(self.species_counts, start, key=lambda seen: seen.step) - 1
        return ecology_graph(self, self.species_counts[max(first, 0) :])

    def descent(self) -> "nx.DiGraph":
        """Species, with their splits, successions, hybrids and merges."""
        from geb.analysis.lives import descent_graph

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
        return pedigree_table(self, min(first, self.clock))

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
