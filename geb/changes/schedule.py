"""A scenario's `[[events]]`: when each is due, and what its settings have become by a step. This compiles nothing."""

import itertools
import logging
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Self, TypeVar

from pydantic import Field, ValidationError, model_validator

from geb.scenario import GebScenario
from neurogeny.errors import InputError
from neurogeny.runs.protocol import Simulator
from neurogeny.runs.scenarios import INHERITED, Draft, draft_of
from neurogeny.runs.settings import MAX_CLOCK, InputFile, Name, SettingsTable, first_problem

Step = Annotated[int, Field(ge=0, le=MAX_CLOCK)]
Table = TypeVar("Table", bound=SettingsTable)
TIMING_KEYS = "do", "at", "every", "from", "until"
_FIXED = "simulator", "description", "steps", "events", "defaults", "record.checkpoint_every", "world.length"
_PLUGIN_TABLES = tuple(f"{tables}." for _, tables in GebScenario.plugin_tables)


class _Timing(SettingsTable):
    do: Name
    at: Step | None = None
    every: Annotated[Step, Field(ge=1)] | None = None
    start: Step | None = Field(default=None, alias="from")
    until: Step | None = None

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if (self.at is None) == (self.every is None):
            raise ValueError("give one of `at` and `every`")
        if self.every is None and (self.start, self.until) != (None, None):
            raise ValueError("`from` and `until` go with `every`, not with `at`")
        return self


class InRegion(SettingsTable):
    region: Annotated[list[Annotated[int, Field(ge=0)]], Field(min_length=4, max_length=4)] | None = None
    """Its first column and row, its width and its height."""


class Kill(InRegion):
    share: float = Field(ge=0, le=1)


class Introduce(InRegion):
    file: InputFile
    count: int | None = Field(default=None, ge=1)


class _Map(SettingsTable):
    file: InputFile | None = None


_BUILT_IN: dict[str, type[SettingsTable]] = {"kill": Kill, "introduce": Introduce, "map": _Map}
BUILT_IN = (*_BUILT_IN, "set")


def _parsed(kind: type[Table], table: Mapping[str, Any], place: str) -> Table:
    try:
        return kind.model_validate(table)
    except ValidationError as error:
        key, problem = first_problem(error, kind)
        raise InputError(f"{place}: {key}: {problem}" if key else f"{place}: {problem}") from None


@dataclass(frozen=True)
class Event:
    table: Mapping[str, Any]
    """As the scenario has it."""
    number: int
    do: str
    steps: range

    @property
    def place(self) -> str:
        """To start a message with."""
        return f"events: number {self.number} ({self.do})"

    @property
    def given(self) -> dict[str, Any]:
        return {key: value for key, value in self.table.items() if key not in TIMING_KEYS}

    def options(self) -> Any:
        """Those of a `kill`, an `introduce` or a `map`."""
        return _parsed(_BUILT_IN[self.do], self.given, self.place)

    def settings(self) -> dict[str, Any]:
        """Those that it changes."""
        if self.do == "map":
            return {"world.map": "" if self.given == {"file": ""} else self.options().file or ""}
        return self.given if self.do == "set" else {}

    def steps_after(self, step: int) -> range:
        return self.steps[max(0, (step - self.steps.start) // self.steps.step + 1) :]

    def steps_by(self, step: int) -> range:
        return self.steps[: len(self.steps) - len(self.steps_after(step))]


def _check_set(event: Event) -> None:
    if not event.given:
        raise InputError(f"{event.place}: it sets nothing. Add lines such as breeding.mutations = 2")
    for key, value in event.given.items():
        if f"{key}.".startswith(tuple(f"{fixed}." for fixed in (*_FIXED, *GebScenario.founding_keys))):
            raise InputError(f"{event.place}: {key} cannot change in mid-run")
        if value == "" and not (GebScenario.file_keys.fullmatch(key) or key.startswith(_PLUGIN_TABLES)):
            raise InputError(f"{event.place}: {key}: it needs a value")
        if isinstance(value, list) and INHERITED in value and len(event.steps) > 1:
            raise InputError(f"{event.place}: {key}: an event that repeats must give the whole list")


def events_of(scenario: GebScenario) -> list[Event]:
    events = []
    for number, table in enumerate(scenario.events, start=1):
        timing = _parsed(_Timing, {key: table[key] for key in TIMING_KEYS if key in table}, f"events: number {number}")
        first = next(step for step in (timing.at, timing.start, timing.every) if step is not None)
        last = next(step for step in (timing.at, timing.until, MAX_CLOCK) if step is not None)
        events.append(event := Event(table, number, timing.do, range(first, last + 1, timing.every or 1)))
        if not event.steps:
            raise InputError(f"{event.place}: it would never happen, as it starts at step {first:,}, after `until`")
        if event.do == "set":
            _check_set(event)
    return events


def in_order_of_trial(events: list[Event]) -> list[Event]:
    """Each at its first time; and those that change settings repeatedly, also around every other's first."""
    firsts = {event.steps[0] for event in events}
    times = {(event.steps[0], event.number) for event in events}
    for event, step in itertools.product([one for one in events if len(one.steps) > 1 and one.settings()], firsts):
        nearby = *event.steps_by(step)[-1:], *event.steps_after(step)[: 1 + 1000 // len(events)]
        times |= {(time, event.number) for time in nearby}
    return [events[number - 1] for _, number in sorted(times)]


def _changed_by(draft: Draft, event: Event) -> Draft:
    """A plugin that is switched off keeps its settings, as it may be switched on again."""
    settings = {key: value for key, value in event.settings().items() if value != "" or key in draft.settings}
    return draft.changed(settings, event.place, keeps_tables=True)


def after_event(simulator: Simulator, scenario: GebScenario, event: Event) -> GebScenario:
    """With its settings changed, and no events."""
    return _changed_by(draft_of(simulator, scenario.model_copy(update={"events": []}), event.place), event).parsed()


def _still_to_come(events: Iterable[Event], step: int) -> list[dict[str, Any]]:
    left = [(event, steps) for event in events if (steps := event.steps_after(step))]
    return [dict(event.table) | ({} if steps == event.steps else {"from": steps[0]}) for event, steps in left]


def scenario_at(simulator: Simulator, scenario: GebScenario, step: int) -> GebScenario:
    """As its events have left it after a step, with only those that are still to come."""
    events = events_of(scenario)
    if not (past := sorted((steps[-1], place) for place, one in enumerate(events) if (steps := one.steps_by(step)))):
        return scenario
    # A setting has the value that it was last given, so only each event's latest time counts.
    whole = draft_of(simulator, scenario)
    draft = whole.changed({"events": []}, whole.source, keeps_tables=True)
    for _, place in past:
        draft = _changed_by(draft, events[place])
    return whole.replaced_by(draft.settings | {"events": _still_to_come(events, step)}).parsed()


def scenario_of_fork(scenario: GebScenario, parent: GebScenario, step: int) -> GebScenario:
    events = events_of(scenario)
    for event in events:
        if not event.steps_after(step) and event.table not in parent.events:
            raise InputError(
                f"{event.place}: it would never happen, as the fork starts after step {step:,} and its events. "
                f"The first step that it can have is {step + 1:,}"
            )
    coming = _still_to_come(events, step)
    if lost := sum(table not in coming for table in _still_to_come(events_of(parent), step)) * bool(coming):
        logging.getLogger("neurogeny").warning(
            'The new events replace %d that were still to come. To keep those, start the list with "...".', lost
        )
    return scenario.model_copy(update={"events": coming})
