"""Working through a run's snapshots once, and keeping what they show beside the run."""

import bisect
import hashlib
from collections.abc import Iterator

from geb.analysis.species import SpeciesCounts
from geb.analysis.tracking import Tracker
from geb.recording.snapshots import Snapshot
from geb.scenario import BrainSettings
from neurogeny.runs.memo import Memo
from neurogeny.runs.progress import with_progress
from neurogeny.runs.reader import Run

TRACKED = "census", "interactions"
_PAGE, _FEWEST_KEPT = 1000, 200


def snapshot_mark(run: Run, step: int) -> str:
    """Of the snapshot at a step, so that what was found in one run is never taken for another's."""
    row = next(run.store.rows("snapshots", step, step, ("census",)), None)
    return hashlib.sha256(row["census"]).hexdigest() if row else run.timeline.segment_at(step).digests.get(step, "")


def brain_settings(run: Run, step: int) -> BrainSettings:
    """Those that led up to a step; or if a fork's parent is lost, the earliest that are known."""
    step = max(step, run.timeline.known_from + bool(run.timeline.known_from))
    segment = run.timeline.segment_that_made(step) if step <= run.timeline.clock else run.timeline.latest
    if not any(key.startswith("brain.") for event in segment.scenario.events for key in event):
        return segment.scenario.brain
    return run.simulator.scenario_at(segment.scenario, step).brain


class History:
    """It is shared by all of one run's moments, and by a live world's successive histories."""

    def __init__(self, memo: Memo) -> None:
        self.memo, self.tracker, self._kept = memo, Tracker(), 0

    def __reduce__(self) -> tuple[type, tuple[Memo]]:
        return History, (Memo(None, ""),)

    def recall(self, run: Run) -> None:
        """Start from what has been kept."""
        if self.tracker.species_counts or not (state := self.memo.read("species")):
            return
        pages = [self.memo.read("species", page) or [] for page in range(-(-state["count"] // _PAGE))]
        rows = [row for page in pages for row in page][: state["count"]]
        if len(rows) == state["count"] and [snapshot_mark(run, rows[-1][0]), run.timeline.known_from] == state["mark"]:
            self.tracker.restore(state["tracker"], rows)
            self._kept = len(rows)

    def unseen(self, run: Run) -> Iterator[Snapshot]:
        rows = run.store.rows("snapshots", self.tracker.step + 1, run.clock, TRACKED)
        return (Snapshot(row["clock"], row) for row in rows)

    def see(self, run: Run, snapshot: Snapshot) -> None:
        if snapshot.step > self.tracker.step:
            self.tracker.see(snapshot, brain_settings(run, snapshot.step))

    def up_to(self, run: Run) -> list[SpeciesCounts]:
        """At each of the run's regular snapshots."""
        self.recall(run)
        seen, count = (
            self.tracker.species_counts,
            (run.clock - self.tracker.step) // run.timeline.latest.scenario.record.snapshot_every,
        )
        for snapshot in with_progress(self.unseen(run), count, "Following species through the snapshots"):
            self.see(run, snapshot)
            if len(seen) % (5 * _PAGE) == 0:
                self._keep(run)
        self._keep(run)
        return seen[: bisect.bisect_right(seen, run.clock, key=lambda one: one.step)]

    def _keep(self, run: Run) -> None:
        seen = self.tracker.species_counts
        if run.folder and len(seen) - self._kept >= _FEWEST_KEPT:
            for page in range(self._kept // _PAGE, -(-len(seen) // _PAGE)):
                self.memo.write(seen[page * _PAGE : (page + 1) * _PAGE], "species", page)
            self.memo.write(
                {
                    "count": len(seen),
                    "mark": [snapshot_mark(run, seen[-1].step), run.timeline.known_from],
                    "tracker": self.tracker.state(),
                },
                "species",
            )
            self._kept = len(seen)
