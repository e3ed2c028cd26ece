"""Gathering the plugins and files that a scenario names, and checking all that its events will do."""

from collections.abc import Callable
from operator import attrgetter
from typing import Any

import numpy as np

from geb.changes.events import introduced_by, region_of
from geb.changes.schedule import BUILT_IN, TIMING_KEYS, Event, after_event, events_of, in_order_of_trial
from geb.engine import QuantitySpec, WorldSpec, check_memory
from geb.inputs.grids import read_amounts, read_map
from geb.plugins.choosing import MOST_ACTIONS_AND_PROCESSES, PLACES, choose, choose_measures
from geb.plugins.finding import Plugins
from geb.scenario import GebScenario
from neurogeny.errors import InputError, suggestion
from neurogeny.inputs import InputFile
from neurogeny.plugins import plain_name
from neurogeny.runs.protocol import Simulator
from neurogeny.runs.scenarios import listed


def _grid(key: str, file: InputFile, read: Callable[[InputFile, int], np.ndarray], length: int) -> np.ndarray:
    try:
        return file.parsed(read, length)
    except InputError as error:
        raise InputError(f"{key}: {error}") from None


def world_spec(plugins: Plugins, scenario: GebScenario) -> WorldSpec:
    world, (actions, processes, senses, quantities) = scenario.world, choose(plugins, scenario)

    def with_grid(quantity: QuantitySpec) -> QuantitySpec:
        file = world.amounts.get(name := quantity.name.lower())
        return quantity._replace(grid=file and _grid(f"world.amounts.{name}", file, read_amounts, world.length))

    walls = world.map and _grid("world.map", world.map, read_map, world.length)
    has_walls = walls is not None and walls.any()
    return WorldSpec(
        scenario, actions, processes, senses, list(map(with_grid, quantities)), walls if has_walls else None
    )


def event_plugin(plugins: Plugins, scenario: GebScenario, event: Event) -> tuple[Callable[..., Any], list[Any]]:
    """The function that an event calls, and its parameters."""
    if plain_name(event.do) not in map(plain_name, names := plugins.names("event")):
        hint = suggestion(event.do, [*BUILT_IN, *names])
        raise InputError(f"events: number {event.number}: do: there is no event called {event.do}.{hint}")
    try:
        plugin, kind = plugins.load("event", event.do)
        if taken := kind.model_fields.keys() & TIMING_KEYS:
            raise InputError(f"its parameter cannot be called {min(taken)}, which says when it happens")
        return plugin.function, list(plugins.settings("event", event.do, scenario, event.given, event.do).values())
    except InputError as error:
        raise InputError(f"{event.place}: {error}") from error.__cause__


def plugins_named(scenario: GebScenario) -> list[tuple[str, str, str]]:
    """For each that it uses at any time: the setting that names it, its noun and its name."""
    named = []
    for noun, (listing, _) in PLACES.items():
        first, later = attrgetter(listing)(scenario), sorted(listed({"events": scenario.events}, listing))
        named += [(listing, noun, name) for name in dict.fromkeys([*first, *later])]
    return named + [
        ("events", "event", do) for do in dict.fromkeys(one.do for one in events_of(scenario)) if do not in BUILT_IN
    ]


def _check_event(simulator: Simulator, plugins: Plugins, spec: WorldSpec, event: Event) -> WorldSpec:
    """Gives the world as the event leaves it."""
    scenario = spec.scenario
    if event.do in ("set", "map"):
        scenario = after_event(simulator, scenario, event)
        try:
            check_memory(scenario, 1)
            choose_measures(plugins, scenario)
            return world_spec(plugins, scenario)
        except InputError as error:
            raise InputError(f"{event.place}: {error}") from error.__cause__
    if event.do in ("kill", "introduce"):
        inside = region_of(event, event.options(), scenario.world.length)
        if not (room := int(inside[spec.open_squares].sum())):
            raise InputError(f"{event.place}: region: it has no open square")
        if event.do == "introduce":
            check_memory(scenario, max(map(len, introduced_by(event, room))))
            if len(spec.in_turns) == MOST_ACTIONS_AND_PROCESSES:
                raise InputError(
                    f"{event.place}: a world with {len(spec.in_turns)} actions and processes has no ids for it"
                )
    else:
        event_plugin(plugins, scenario, event)
    return spec


def _check_tables(scenario: GebScenario, named: list[tuple[str, str, str]], quantities: set[str]) -> None:
    """Settings for something that the world never has are likely to be a slip."""
    for noun, (listing, tables) in PLACES.items():
        used = [name for _, kind, name in named if kind == noun]
        for name in (name for name in getattr(scenario, tables) if name not in used):
            raise InputError(f"{tables}.{name}: {listing} has no {name}.{suggestion(name, used)}")
    # A grid that comes from a run may be for a plugin that an event has switched off.
    for name in (name for name, file in scenario.world.amounts.items() if name not in quantities and not file.source):
        raise InputError(
            f"world.amounts.{name}: no action or process in this world keeps {name}.{suggestion(name, quantities)}"
        )


def check_whole_run(simulator: Simulator, plugins: Plugins, scenario: GebScenario) -> WorldSpec:
    """Gives the world as it starts."""
    first = spec = world_spec(plugins, scenario)
    choose_measures(plugins, scenario)
    after: dict[tuple[int, str], WorldSpec] = {}
    """By event, and the settings that it met."""
    events = events_of(scenario)
    for event in in_order_of_trial(events):
        if (key := (event.number, repr(spec.scenario.model_copy(update={"events": []})))) not in after:
            after[key] = _check_event(simulator, plugins, spec, event)
        spec = after[key]
    quantities = {one.name.lower() for spec in (first, *after.values()) for one in spec.quantities}
    _check_tables(scenario, named := plugins_named(scenario), quantities)
    for (number, _), spec in after.items():
        try:
            _check_tables(spec.scenario, named, quantities)
        except InputError as error:
            raise InputError(f"{events[number - 1].place}: {error}") from None
    return first
