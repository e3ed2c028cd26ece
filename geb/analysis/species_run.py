"""A run as far as its species, on which every other analysis builds."""

import bisect
import dataclasses
import functools
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from geb.analysis.grouping import Sorter
from geb.analysis.history import History, brain_settings, snapshot_mark
from geb.analysis.species import SpeciesCounts, species_name
from geb.analysis.tracking import sorted_into
from geb.engine import Census, WorldSpec
from geb.plugins.choosing import recorded_prefixes
from geb.recording.setting_up import world_spec
from geb.recording.snapshots import Snapshot
from geb.recording.startup import GebSimulator
from neurogeny.errors import InputError, suggestion
from neurogeny.runs.memo import Memo
from neurogeny.runs.protocol import Resources, Simulator
from neurogeny.runs.provenance import source_digest
from neurogeny.runs.reader import Run
from neurogeny.runs.replay import require_same_plugins
from neurogeny.runs.store import Store
from neurogeny.values import plain

if TYPE_CHECKING:
    import pandas as pd

    from geb.organisms.brains import BrainBuilder
    from geb.recording.simulation import GebSimulation

Species = int | str
"""An id or a name."""


def _most_typical(snapshots: list[SpeciesCounts]) -> SpeciesCounts:
    """Of some in the middle half, the one whose rules' shares are nearest to their means."""
    middle = snapshots[len(snapshots) // 4 : len(snapshots) - len(snapshots) // 4]
    chosen = middle[:: 1 + len(middle) // 40]
    rules = sorted({rule for seen in chosen for rule in seen.rules})
    shares = np.array([[seen.rules.get(rule, 0) / sum(seen.sizes) for rule in rules] for seen in chosen])
    distances = np.abs(shares - shares.mean(axis=0)).sum(axis=1).round(6)
    return chosen[min(range(len(chosen)), key=lambda place: (distances[place], abs(2 * place - len(chosen))))]


class SpeciesRun(Run):
    def __init__(
        self, simulator: Simulator, store: Store, folder: Path | None = None, history: History | None = None
    ) -> None:
        """A live world passes the same `history` each time, so that each snapshot is sorted only once."""
        super().__init__(simulator, store, folder)
        self.history = history or History(Memo(folder, source_digest("neurogeny", "geb")))

    def remembered(self, work: Callable[[], Any], *key: Any) -> Any:
        """Plain JSON about this moment, which is worked out once and then kept beside the run."""
        return self.history.memo.get(work, self.clock, snapshot_mark(self, self.clock), self.timeline.known_from, *key)

    def simulation_at(self, clock: int, resources: Resources | None = None) -> "GebSimulation":
        return cast("GebSimulation", super().simulation_at(clock, resources))

    def replay_seconds(self, clock: int) -> float:
        """About how long it takes to rebuild a step."""
        known = self.timeline.segment_at(clock).checkpoints
        before = [one.seconds for one in known if one.clock <= clock]
        if not before:
            return np.inf
        return float(np.interp(clock, [one.clock for one in known], [one.seconds for one in known])) - before[-1]

    def snapshots(self, first: int = 0, columns: tuple[str, ...] | None = None) -> Iterator[Snapshot]:
        """Those taken every `record.snapshot_every` steps."""
        return (Snapshot(row["clock"], row) for row in self.rows("snapshots", first, columns, closed=False))

    def snapshot(self) -> Snapshot:
        """That of this moment."""
        return Snapshot(self.clock, next(self.rows("snapshots", self.clock)))

    @functools.cached_property
    def brain_builder(self) -> "BrainBuilder":
        from geb.organisms.brains import BrainBuilder

        scenario, noted = self.scenario_now, self.facts["notes"]["prefixes"]
        return BrainBuilder(scenario, *(recorded_prefixes(scenario, noun, noted) for noun in ("action", "sense")))

    @functools.cached_property
    def world_spec(self) -> WorldSpec:
        """For experiments: the world that led up to this moment, with its plugins and without its events."""
        made = self.as_made()
        require_same_plugins(made.segment, made.segment.last)
        spec = world_spec(cast(GebSimulator, self.simulator).available, made.scenario_now)
        return dataclasses.replace(spec, scenario=spec.scenario.model_copy(update={"events": []}))

    @functools.cached_property
    def regular_counts(self) -> list[SpeciesCounts]:
        self.require_started()
        return self.history.up_to(self)

    @functools.cached_property
    def species_counts(self) -> list[SpeciesCounts]:
        """At each snapshot, and at this moment if it lies between two."""
        seen = self.regular_counts
        if seen[-1].step == self.clock:
            return seen
        return [
            *seen,
            sorted_into(self.snapshot(), self.at(seen[-1].step).sorter, seen, brain_settings(self, self.clock)),
        ]

    def counts_by(self, step: int) -> SpeciesCounts:
        """At the last snapshot up to a step."""
        return self.species_counts[bisect.bisect_right(self.species_counts, step, key=lambda seen: seen.step) - 1]

    @functools.cached_property
    def _census(self) -> Census:
        return self.snapshot().census

    def census(self) -> tuple[Census, np.ndarray]:
        """The living rule sets, and each one's species."""
        return self._census, self.species_counts[-1].members

    @functools.cached_property
    def sorter(self) -> Sorter:
        """Gives any rule set the likeliest of the living species; or in an extinct world, of the last."""
        if self.species_counts[-1].species or len(self.species_counts) == 1:
            return Sorter(*self.census(), self.snapshot().islands)
        return self.at(self.species_counts[-2].step).sorter

    @functools.cached_property
    def species(self) -> "pd.DataFrame":
        """`step, species, count, name`: how many of each there were at every snapshot."""
        from geb.analysis.lives import abundance_table

        return abundance_table(self.species_counts)

    @functools.cached_property
    def lives(self) -> "pd.DataFrame":
        """By id: each species' name, how and when it arose, its end, its peak, and its share of all counted."""
        from geb.analysis.lives import life_table

        return life_table(self.species_counts)

    def species_id(self, species: Species | None = None) -> int:
        """The id for an id or a name. With neither, the commonest species at the last snapshot that had any."""
        if species is None:
            if not (counts := next((seen.counts for seen in reversed(self.species_counts) if seen.species), None)):
                raise InputError(f"{self.name} has no species, as nobody was alive at any snapshot")
            return max(counts, key=counts.__getitem__)
        if (known := self._ids.get(str(plain(species)).lower())) is None:
            names = [species_name(one) for one in sorted(set(self._ids.values()))[-20:]]
            raise InputError(f"there is no species {species} by step {self.clock:,}.{suggestion(str(species), names)}")
        return known

    @functools.cached_property
    def _ids(self) -> dict[str, int]:
        ids = [origin.species for seen in self.species_counts for origin in seen.origins]
        return {name: one for one in ids for name in (str(one), species_name(one).lower())}

    @functools.cached_property
    def _lifetimes(self) -> dict[int, list[SpeciesCounts]]:
        lifetimes: dict[int, list[SpeciesCounts]] = {}
        for seen in self.species_counts:
            for species in seen.species:
                lifetimes.setdefault(species, []).append(seen)
        return lifetimes

    def heyday(self, species: Species | None = None) -> list[SpeciesCounts]:
        """The snapshots at which a species' share of the population was at least half of its greatest."""
        known = self.species_id(species)
        shares = [(seen, seen.counts[known] / sum(seen.sizes)) for seen in self._lifetimes[known]]
        greatest = max(share for _, share in shares)
        return [seen for seen, share in shares if 2 * share >= greatest]

    @functools.cached_property
    def _primes(self) -> dict[int, SpeciesCounts]:
        return {}

    def prime(self, species: Species | None = None) -> SpeciesCounts:
        """The snapshot that stands for a species: the latest if it is alive, and else its heyday's most typical."""
        if (known := self.species_id(species)) in self.species_counts[-1].species:
            return self.species_counts[-1]
        if known not in self._primes:
            self._primes[known] = _most_typical(self.heyday(known))
        return self._primes[known]

    def members(self, species: Species | None = None) -> Census:
        """The rule sets of a species, in its prime."""
        census, members = self.at(self.prime(species).step).census()
        return census.part(members == self.species_id(species))

    def homes(self, species: Species | None = None) -> list[int]:
        """The islands that a species has in its prime, if it is confined to some."""
        then = self.at(self.prime(species).step)
        islands, members = then.snapshot().islands, then.census()[1] == self.species_id(species)
        own = np.setdiff1d(islands[members], [0])
        return own.tolist() if len(own) < len(np.setdiff1d(islands, [0])) else []
