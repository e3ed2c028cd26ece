"""A run's past, for the viewer's charts and species. It is read a little at a time, so the window never waits."""

import bisect
import time
from collections import deque
from collections.abc import Iterable, Iterator

import numpy as np

from geb.analysis.grouping import Sorter
from geb.analysis.history import TRACKED, History
from geb.analysis.species import majorities, species_name
from geb.recording.snapshots import Snapshot
from geb.run import GebRun
from neurogeny.palette import GREY
from neurogeny.runs.protocol import EDITS, Record
from neurogeny.runs.store import Row

CHARTED = ("population", "mating_only", "fighting", "spinning")
_POINTS, _MARKED_INNOVATIONS = 160, 60


class RunHistory:
    def __init__(self, run: GebRun) -> None:
        # Its own, since it sees snapshots past the run's end, which must never be kept.
        self._history = History(run.history.memo)
        self._history.recall(run)
        self._run, self._store, self.whole = run, run.store, self._history.tracker
        self._colours: dict[int, str] = {}
        self._innovations: tuple[int, dict[int, str]] = 0, {}
        self._latest: Snapshot | None = None
        self._sorter: tuple[int, Sorter] | None = None
        self._sums, self._rows, self._rows_in_a_bin, self._last_sample = np.zeros((_POINTS, 2 + len(CHARTED))), 0, 1, -1
        self.edited: list[int] = []
        """The steps after which the world was changed from Python."""
        self._unread: deque[Iterator[tuple[str, Row]]] = deque()

    @property
    def reading(self) -> bool:
        return bool(self._unread)

    def read_to(self, run: GebRun) -> None:
        """Queue the stored records that it lacks."""
        self._run, self._store, step = run, run.store, run.clock

        def rows() -> Iterator[tuple[str, Row]]:
            yield from (
                (EDITS, row) for row in self._store.rows(EDITS, max(self.edited[-1:], default=-2) + 2, step, ())
            )
            yield from (("series", row) for row in self._store.rows("series", self._last_sample + 1, step, CHARTED))
            yield from (("snapshots", row) for row in self._store.rows("snapshots", self.whole.step + 1, step, TRACKED))

        self._unread.append(rows())

    def add_records(self, records: Iterable[Record]) -> None:
        """Queue records that the viewer's own world has made."""
        if rows := [(record.table, {"clock": record.clock, **record.values}) for record in records]:
            self._unread.append(iter(rows))

    def catch_up(self, seconds: float) -> None:
        deadline = time.perf_counter() + seconds
        while self._unread and time.perf_counter() < deadline:
            table, row = next(self._unread[0], ("", {}))
            if not table:
                self._unread.popleft()
            elif table == EDITS and [row["clock"] - 1] > self.edited[-1:]:
                self.edited.append(row["clock"] - 1)
            elif table == "series" and row["clock"] > self._last_sample:
                self._add_sample(row)
            elif table == "snapshots" and row["clock"] > self.whole.step:
                self._latest = Snapshot(row["clock"], row)
                self._history.see(self._run, self._latest)

    def _add_sample(self, row: Row) -> None:
        if self._rows == _POINTS * self._rows_in_a_bin:
            halved = self._sums[::2] + self._sums[1::2]
            self._sums, self._rows_in_a_bin = np.concatenate([halved, 0 * halved]), 2 * self._rows_in_a_bin
        self._sums[self._rows // self._rows_in_a_bin] += [1, row["clock"], *(row[name] for name in CHARTED)]
        self._rows, self._last_sample = self._rows + 1, row["clock"]

    def series(self) -> np.ndarray:
        """Running averages: a row of steps, and one for each of `CHARTED`."""
        filled = self._sums[self._sums[:, 0] > 0]
        return (filled[:, 1:] / filled[:, :1]).T

    def key_of(self, species: int) -> tuple[str, str]:
        """Its colour and name."""
        if species not in self._colours:
            self._colours = {one.species: one.colour for seen in self.whole.species_counts for one in seen.origins}
        return (
            (self._colours[species], species_name(species))
            if species in self._colours
            else (GREY, "still reading the run")
        )

    def innovations(self) -> dict[int, str]:
        """By the step at which each rose to a majority: of very many, those that held it longest."""
        seen = self.whole.species_counts
        if len(seen) > 1.05 * self._innovations[0] and not self.reading:
            rows = sorted(majorities(seen), key=lambda row: row["snapshots"])[-_MARKED_INNOVATIONS:]
            self._innovations = len(seen), {row["majority_step"]: f"majority for {row['rule']}" for row in rows}
        return self._innovations[1]

    def shares(self) -> tuple[np.ndarray, dict[int, np.ndarray]]:
        """Some evenly spaced snapshots' steps, and each species' share at them, commonest first."""
        species_counts = self.whole.species_counts
        chosen = species_counts[:: 1 + len(species_counts) // _POINTS]
        shares: dict[int, np.ndarray] = {}
        for place, seen in enumerate(chosen):
            for species, count in seen.counts.items():
                shares.setdefault(species, np.zeros(len(chosen)))[place] = count / sum(seen.counts.values())
        return np.array([seen.step for seen in chosen]), dict(sorted(shares.items(), key=lambda item: -item[1].sum()))

    def sorter_at(self, step: int) -> Sorter | None:
        """For the species of the last snapshot up to a step, or None if that is still being read."""
        seen = self.whole.species_counts
        if not seen or (self.reading and self.whole.step <= step - self._run.scenario.record.snapshot_every):
            return None
        counted = seen[bisect.bisect_right(seen, step, key=lambda one: one.step) - 1]
        if not self._sorter or self._sorter[0] != counted.step:
            stored = (Snapshot(row["clock"], row) for row in self._store.rows("snapshots", counted.step, counted.step))
            snapshot = self._latest if self._latest and self._latest.step == counted.step else next(stored, None)
            self._sorter = (
                (counted.step, Sorter(snapshot.census, counted.members, snapshot.islands))
                if snapshot and counted.species
                else self._sorter
            )
        return self._sorter and self._sorter[1]
