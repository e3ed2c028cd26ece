"""A run as a series of segments, each made under one scenario. Every fork begins a new one."""

import contextlib
import functools
import tomllib
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from neurogeny.errors import InputError, NeurogenyError
from neurogeny.inputs import InputFile
from neurogeny.runs.folders import open_store
from neurogeny.runs.protocol import Simulator
from neurogeny.runs.scenarios import Draft, with_files, with_implied_settings
from neurogeny.runs.store import Checkpoint, Store

_SEGMENT_FACTS = "version", "dynamics_version", "plugins", "notes", "scenario", "forked_from"


@dataclass(eq=False)
class Segment:
    timeline: "Timeline"
    facts: dict[str, Any]
    last: int
    """The clock at which the run was forked again, or has got to."""
    checked: set[tuple[int, int]] = field(default_factory=set)
    """Spans of it that the present code has been seen to repeat."""
    vouched_at: set[int] = field(default_factory=set)
    """Clocks at which the present plugins have been seen to act as they did."""

    @property
    def first(self) -> int:
        origin = self.facts["forked_from"]
        return origin[self.timeline.simulator.unit] if origin else 0

    @functools.cached_property
    def checkpoints(self) -> list[Checkpoint]:
        """The one at a fork belongs to the segment that begins there."""
        end = self.last + (self is self.timeline.latest)
        return [one for one in self.timeline.checkpoints if self.first <= one.clock < end]

    @functools.cached_property
    def digests(self) -> dict[int, str]:
        ending = {self.last: self.facts["end_digest"]} if self.facts.get("end_digest") else {}
        return {one.clock: one.digest for one in self.checkpoints} | ending

    @functools.cached_property
    def draft(self) -> Draft:
        run = self.timeline
        source = str(run.folder or run.name)
        try:
            table = with_implied_settings(tomllib.loads(self.facts["scenario"]))
        except (tomllib.TOMLDecodeError, TypeError):
            raise run.store.db.damaged("its scenario is garbled") from None
        draft = Draft(run.simulator, source).changed(table, source, run.folder or Path())

        def kept(key: str, file: InputFile) -> InputFile:
            if file.name in self.facts["files"]:
                file.source = functools.partial(run.store.file, self.facts["files"][file.name])
            return file

        return replace(draft, settings=with_files(run.simulator.scenario_type, draft.settings, kept))

    @functools.cached_property
    def scenario(self) -> Any:
        return self.draft.parsed()


class Timeline:
    """As the store stood when this was made."""

    def __init__(self, simulator: Simulator, store: Store, folder: Path | None) -> None:
        self.simulator, self.store, self.folder = simulator, store, folder
        self.name = folder.resolve().name if folder else "unsaved"
        self.facts, self.checkpoints, self.closing_rows = store.overview()
        if (kind := self.facts["simulator"]) != simulator.name:
            raise InputError(f"{folder} is a run of {kind}: use that command, not {simulator.name}")
        self.clock = self.checkpoints[-1].clock if self.checkpoints else 0
        own = {name: self.facts[name] for name in _SEGMENT_FACTS}
        self.latest = Segment(
            self, own | {"code": self.facts.get("code", []), "files": self.facts.get("files", {})}, self.clock
        )

    @functools.cached_property
    def segments(self) -> list[Segment]:
        """Oldest first. A fork in format 1 did not keep its parent's, which are known only while that can be found."""
        listed = [*self.facts.get("earlier", []), self.latest.facts]
        if origin := listed[0]["forked_from"]:
            listed = [*self._parents_segments(origin), *listed]
        ends = [facts["forked_from"][self.simulator.unit] for facts in listed[1:]]
        return [*(Segment(self, facts, end) for facts, end in zip(listed[:-1], ends, strict=True)), self.latest]

    def _parents_segments(self, origin: dict[str, Any]) -> list[dict[str, Any]]:
        clock, named = origin[self.simulator.unit], Path(origin["run"])
        for folder in (named, *([self.folder.absolute().parent / named.name] if self.folder else [])):
            with contextlib.suppress(NeurogenyError, OSError):
                parent = Timeline(self.simulator, open_store(folder), folder)
                is_earlier = parent.latest.facts != self.latest.facts and parent.latest.first <= clock <= parent.clock
                if is_earlier and parent._series(clock) == self._series(clock):
                    return [{**segment.facts, "files": {}} for segment in parent.segments]
        return []

    def _series(self, last: int) -> list[dict[str, Any]]:
        rows = self.store.rows("series", 0, last)
        return [{name: value for name, value in row.items() if value is not None} for row in rows]

    @property
    def known_from(self) -> int:
        """The first clock whose settings are known."""
        return self.segments[0].first

    def segment_at(self, clock: int) -> Segment:
        """The one that goes on from this clock."""
        if clock >= self.latest.first:
            return self.latest
        if clock < self.known_from:
            unit, origin = self.simulator.unit, self.segments[0].facts["forked_from"]
            raise InputError(
                f"{self.name} does not hold the settings that it had before it was forked at {unit} {origin[unit]:,}, "
                f"and its parent is no longer at {origin['run']}: put that beside it, or ask about a later {unit}"
            )
        return next(segment for segment in reversed(self.segments) if segment.first <= clock)

    def segment_that_made(self, clock: int) -> Segment:
        """The same, but at a fork the one that ended there."""
        segment = self.segment_at(clock)
        if clock > segment.first or not segment.facts["forked_from"]:
            return segment
        return next(one for one in self.segments if one.last >= clock)
