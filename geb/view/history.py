"""A run's past, for the viewer's charts and species. It is read a little at a time, so the window never waits."""

import time
from collections import deque
from collections.abc import Iterable, Iterator

import numpy as np

from geb.analysis.species import Tracker
from geb.recording.snapshots import Snapshot
from neurogeny.runs.protocol import EDITS, Record
from neurogeny.runs.store import Row, Store

CHARTED = ("population", "mating_only", "fighting", "spinning")
_POINTS = 160
_TRACKED = ("census", "interactions")


class RunHistory:
    def __init__(self, store: Store, period: int) -> None:
        """`period` is the steps between snapshots."""
        self._store, self._period, self.whole, self._local = store, period, Tracker(), Tracker()
        self._sums, self._rows, self._rows_in_a_bin, self._last_sample = np.zeros((_POINTS, 2 + len(CHARTED))), 0, 1, -1
        self.edited: list[int] = []
        """The steps after which the world was changed from Python."""
        self._unread: deque[Iterator[tuple[str, Row]]] = deque()

    @property
    def reading(self) -> bool:
        return bool(self._unread)

    def read_to(self, store: Store, step: int) -> None:
        """Queue the stored records that it lacks."""
        self._store = store

        def rows() -> Iterator[tuple[str, Row]]:
            yield from (
                (EDITS, row) for row in self._store.rows(EDITS, max(self.edited[-1:], default=-2) + 2, step, ())
            )
            yield from (("series", row) for row in self._store.rows("series", self._last_sample + 1, step, CHARTED))
            yield from (
                ("snapshots", row) for row in self._store.rows("snapshots", self.whole.step + 1, step, _TRACKED)
            )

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
                self.whole.see(Snapshot(row["clock"], row))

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

    def shares(self) -> tuple[np.ndarray, dict[int, np.ndarray]]:
        """Some evenly spaced snapshots' steps, and each species' share at them, commonest first."""
        species_counts = self.whole.species_counts
        chosen = species_counts[:: 1 + len(species_counts) // _POINTS]
        shares: dict[int, np.ndarray] = {}
        for place, seen in enumerate(chosen):
            for species, count in seen.counts.items():
                shares.setdefault(species, np.zeros(len(chosen)))[place] = count / sum(seen.counts.values())
        return np.array([seen.step for seen in chosen]), dict(sorted(shares.items(), key=lambda item: -item[1].sum()))

    def tracker_at(self, step: int) -> Tracker | None:
        """One that has seen the snapshots up to a step, or None if they are still being read."""
        if not self.whole.species_counts:
            return None
        if self.whole.step <= step:
            return self.whole if self.whole.step > step - self._period or not self.reading else None
        if not step - 2 * self._period < self._local.step <= step:
            self._local = self.whole.rewound(step)
        if self._local.step <= step - self._period or self._local.step < 0:
            for row in self._store.rows("snapshots", self._local.step + 1, step, _TRACKED):
                self._local.see(Snapshot(row["clock"], row))
        return self._local
