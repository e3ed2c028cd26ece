"""Rebuilding a moment of a run from a checkpoint, and making sure that it is the moment that was recorded.

Each replayed row of the series and each checkpoint's digest must equal the stored one. If a plugin's code has changed,
replay first goes on to the next checkpoint, whose digest covers the whole state. So an edit that changes nothing locks
nobody out, and one that changes something is refused by name.
"""

import contextlib
import json
import logging
import math
from collections.abc import Iterator
from typing import Any, cast

from neurogeny.errors import DamageError, InputError
from neurogeny.runs import packing
from neurogeny.runs.progress import progress_display
from neurogeny.runs.protocol import EDITS, Arrays, Editable, Record, Resources, Simulation, never
from neurogeny.runs.provenance import Changes, is_bundled, plugin_title, present_code, unpackaged
from neurogeny.runs.settings import defaults_key
from neurogeny.runs.tables import LAST
from neurogeny.runs.timeline import Segment, Timeline

_EVIDENCE_SECONDS = 1.0
"""How much of a run's past changed code must repeat before it may go on with the run."""
_REPEATS = "It repeats the run's latest work, so the run goes on. Earlier work is checked when it is replayed."
log = logging.getLogger("neurogeny")


class MismatchError(InputError):
    """Replay gave something other than what was recorded."""


def changes_at(segment: Segment, clock: int, resources: Resources) -> Changes:
    """Also refuses a segment that cannot be simulated at all."""
    simulator, name, facts = segment.timeline.simulator, segment.timeline.name, segment.facts
    if (recorded := facts["dynamics_version"]) > simulator.dynamics_version:
        raise InputError(
            f"{name} has dynamics version {recorded}, and this neurogeny goes up to {simulator.dynamics_version}. "
            f"Its records can be read, but to go on or replay it, install neurogeny {facts['version']}"
        )
    try:
        return Changes.since(facts, clock, present_code(simulator, segment.scenario, resources))
    except InputError as error:
        needed = f"It was recorded with {', '.join(sorted(set(facts['plugins'].values())))}."
        if given := unpackaged(simulator, facts):
            needed = f"It needs {given}, as defined when it was recorded."
        raise InputError(f"{name} cannot be simulated, as {error} {needed}") from None


def saved_before(segment: Segment, clock: int) -> tuple[int, Arrays] | None:
    """The latest sound checkpoint up to a clock."""
    for known in reversed([one.clock for one in segment.checkpoints if one.clock <= clock]):
        try:
            if packed := segment.timeline.store.packed_state(known):
                return known, packing.unpack(packed)
        except DamageError:
            unit = segment.timeline.simulator.unit
            log.warning("The checkpoint at %s %s is damaged: using the one before.", unit, known)
    return None


def _is_same(replayed: Any, stored: Any) -> bool:
    if isinstance(replayed, float) and isinstance(stored, float):
        return math.isclose(replayed, stored, rel_tol=1e-12)  # numpy's releases may add up a mean in another order.
    return replayed == stored or (stored is None and replayed != replayed)


class _Rerun:
    """A simulation that starts at a segment's last sound checkpoint up to `clock`, and is compared with the records."""

    def __init__(self, segment: Segment, clock: int, resources: Resources) -> None:
        self._resources = resources
        self._begin(segment, clock)

    def _begin(self, segment: Segment, clock: int) -> None:
        self.segment, run = segment, segment.timeline
        self._changes = changes_at(segment, clock, self._resources)
        if saved := saved_before(segment, clock):
            self.simulation: Simulation = run.simulator.restore(segment.scenario, saved[1], self._resources)
        elif origin := segment.facts["forked_from"] or (not segment.checkpoints and run.latest.facts["forked_from"]):
            unit = run.simulator.unit
            raise InputError(
                f"{run.name} was forked at {unit} {origin[unit]:,} and has no sound checkpoint by {unit} {clock:,}: "
                f"look in {origin['run']}"
            )
        else:
            self.simulation = run.simulator.start(segment.scenario, self._resources)
        self.restored_from = saved[0] if saved else None
        self._rows = run.store.rows("series", 0 if saved is None else saved[0] + 1, segment.last)
        self._edits = self._edits_from(self.simulation.clock)
        self._next_edits = next(self._edits)
        self._check()

    def _edits_from(self, clock: int) -> Iterator[tuple[int, list[Any]]]:
        """Each clock that edits follow, with those edits."""
        run = self.segment.timeline
        for row in run.store.rows(EDITS, clock + 1, self.segment.last):
            yield row["clock"] - 1, json.loads(row["changes"])
        if self.segment is run.latest:
            yield run.clock, run.facts.get(EDITS, [])
        yield LAST, []

    def onward(self) -> Simulation:
        """The simulation that goes on from here. At a fork, it is another than the one that came here."""
        run, clock = self.segment.timeline, self.simulation.clock
        if clock == self.segment.last and self.segment is not run.latest:
            self.simulation.close()
            self._begin(run.segment_at(clock), clock)
        return self.simulation

    def advance(self, until: int) -> list[Record]:
        """One slice of work, which may go past the run's end. Gives the new records."""
        run, clock = self.segment.timeline, self.onward().clock
        self._prepare(clock)
        if clock == self._next_edits[0] < until:
            for change in self._next_edits[1]:
                cast(Editable, self.simulation).edit(change)
            self._next_edits = next(self._edits)
        stops = [
            self._next_edits[0],
            *self.segment.digests,
            *([] if self.segment is run.latest else [self.segment.last]),
        ]
        self.simulation.advance(min([until, *(stop for stop in stops if stop > clock)]), never)
        return self._check()

    def _prepare(self, clock: int) -> None:
        """Called before it advances from a clock."""

    def advance_to(self, clock: int) -> Simulation:
        first, unit = self.simulation.clock, self.segment.timeline.simulator.unit
        with progress_display() as show:
            while self.simulation.clock < clock and self.simulation.state != "extinct":
                self.advance(clock)
                show(lambda: ((self.simulation.clock - first) / (clock - first), f"Replaying to {unit} {clock:,}"))
        return self.simulation

    def _check(self) -> list[Record]:
        simulation, records = self.simulation, self.simulation.take_records()
        for record in records:
            if record.table == "series" and record.clock <= self.segment.last:
                row = next(self._rows, {})
                alike = (_is_same(value, row[name]) for name, value in record.values.items() if name in row)
                if row.get("clock") != record.clock or not all(alike):
                    raise self._mismatch(record.clock)
        if simulation.clock in self.segment.digests and simulation.digest() != self.segment.digests[simulation.clock]:
            raise self._mismatch(simulation.clock)
        return records

    def _mismatch(self, clock: int) -> MismatchError:
        self.simulation.close()
        run, facts, changes = self.segment.timeline, self.segment.facts, self._changes
        simulator, unit = run.simulator, run.simulator.unit
        causes = [
            f"the code of the {plugin_title(simulator, name)} (from {facts['plugins'][name]})"
            for name in changes.plugins
        ]
        causes += ["the processor"] * changes.processor
        if not causes and changes.own_code:
            causes = [f"the code of neurogeny (from {facts['version']})"]
        others = [
            plugin_title(simulator, name) for name, provider in facts["plugins"].items() if not is_bundled(provider)
        ]
        cause = (
            f"What may have changed since: {' and '.join(causes)}"
            if causes
            else f"The {' or the '.join(others)} may read a file, keep state or draw random numbers of its own"
            if others
            else "It may have been made on other processors"
        )
        return MismatchError(
            f"{run.name} does not replay as it was recorded, by {unit} {clock:,}. {cause}. Its records can be read. "
            f"To replay it, undo that. To go on from its end as things are, use `{simulator.name} fork RUN --new-code "
            "--for 1h --out RUN2` with the same plugins (in Python, `new_code=True`)"
        )


class Replay(_Rerun):
    """If a plugin has changed, it makes sure of each span between checkpoints before it enters that span."""

    def _prepare(self, clock: int) -> None:
        if self._changes.plugins and clock < self.segment.last:
            _repeat(self.segment, clock, clock + 1, self._resources)


def _repeat(segment: Segment, first: int, last: int, resources: Resources) -> None:
    """Run again from the checkpoint before `first` to the one after `last`, only to check it."""
    start = max((one.clock for one in segment.checkpoints if one.clock <= first), default=-1)
    end = min((clock for clock in segment.digests if clock >= last), default=segment.last)
    if not any(known[0] <= start and end <= known[1] for known in segment.checked):
        _Rerun(segment, first, resources).advance_to(end).close()
        segment.checked.add((start, end))


def _repeat_latest(segment: Segment, clock: int, resources: Resources) -> None:
    """Check the work that led up to a clock, and that which follows it."""
    if segment.first == segment.last and segment.facts["forked_from"]:
        earlier = segment.timeline.segment_that_made(clock)
        codes = [[code["plugins"] for _, code in one.facts["code"]] for one in (earlier, segment)]
        if earlier is not segment and earlier.checkpoints and codes[0][-1:] == codes[1][:1]:
            _repeat_latest(earlier, clock, resources)
        return
    before = [one for one in segment.checkpoints if one.clock <= clock]
    early = [one.clock for one in before if one.seconds <= before[-1].seconds - _EVIDENCE_SECONDS]
    first = max(early, default=segment.first if segment.facts["forked_from"] or clock else -1)
    _repeat(segment, first, min(clock + 1, segment.last), resources)


def _require_same_code(segment: Segment, clock: int, resources: Resources, changes: Changes) -> None:
    try:
        _repeat_latest(segment, clock, resources)
    except MismatchError:
        if not changes.processor:
            raise
        with contextlib.closing(_Rerun(segment, clock, resources).simulation) as restored:
            if not restored.is_same_but_for_rounding():
                raise


def require_same_plugins(segment: Segment, clock: int) -> None:
    """For work that uses a run's plugins beyond its records, such as new trials of a champion."""
    if clock not in segment.vouched_at and (changes := changes_at(segment, clock, Resources())).plugins:
        _require_same_code(segment, clock, Resources(), changes)
        segment.vouched_at.add(clock)


def continued(timeline: Timeline, clock: int, resources: Resources) -> Replay:
    """At `clock`, to go on from. Code that has changed must first repeat the recent past."""
    segment = timeline.segment_at(clock)
    changes = changes_at(segment, clock, resources)
    if changes.plugins or (changes.own_code and not changes.processor):
        _require_same_code(segment, clock, resources, changes)
    (replay := Replay(segment, clock, resources)).advance_to(clock)
    for name, plugin in timeline.simulator.plugins(segment.scenario).items():
        if name in changes.plugins and (before := segment.facts["plugins"].get(name)) != plugin.provider:
            log.warning("The plugin %s was from %s and is now from %s. %s", name, before, plugin.provider, _REPEATS)
        elif name in changes.plugins and plugin.fingerprint and segment.facts["code"]:
            log.warning("The plugin %s has been edited. %s", name, _REPEATS)
        for key, kept in segment.scenario.defaults.get(defaults_key(name), {}).items():
            if name in changes.plugins and plugin.defaults.get(key, kept) != kept:
                log.warning("Its default for %s stays %r in this run and its forks, unless --set gives one.", key, kept)
    if changes.processor and segment.facts["code"]:
        log.warning("%s goes on with another processor, which may round differently from here on.", timeline.name)
    return replay
