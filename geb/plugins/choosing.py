"""The plugins that a scenario's world has, with their settings, checked against each other."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from operator import attrgetter
from typing import Any, NamedTuple

from geb.engine import PluginSpec, QuantitySpec
from geb.plugins.finding import Plugins, recorded_name
from geb.plugins.interface import CompiledPlugin, Process
from geb.scenario import GebScenario
from neurogeny.errors import InputError
from neurogeny.runs.settings import defaults_key
from neurogeny.values import plain

MAX_REACH = 16
MOST_ACTIONS_AND_PROCESSES = 16
PLACES = dict(zip(("action", "process", "sense", "measure"), GebScenario.plugin_tables, strict=True))
"""For each kind of plugin, the setting that lists them and the table of their settings."""


class Chosen(NamedTuple):
    actions: list[PluginSpec]
    processes: list[PluginSpec]
    senses: list[PluginSpec]
    quantities: list[QuantitySpec]


class ChosenMeasure(NamedTuple):
    name: str
    function: Callable[..., Any]
    parameters: tuple[Any, ...]


def _listed(plugins: Plugins, scenario: GebScenario, noun: str) -> Iterator[tuple[str, Any, dict[str, Any]]]:
    """Each one's name, itself and its settings."""
    listing, tables = PLACES[noun]
    names = attrgetter(listing)(scenario)
    for place, name in enumerate(names):
        if name in names[:place]:
            raise InputError(f"{listing} names {name} twice")
        try:
            plugin, _ = plugins.load(noun, name)
        except InputError as error:
            raise InputError(f"{listing}: {error}") from error.__cause__
        given = getattr(scenario, tables).get(name, {})
        yield name, plugin, plugins.settings(noun, name, scenario, given, f"{tables}.{name}")


def _spec(name: str, plugin: CompiledPlugin, settings: dict[str, Any], length: int) -> PluginSpec:
    common = {key: settings.pop(key) for key in ("prefix", "threshold", "gain") if hasattr(plugin, key)}
    title, most = f"the {plugin.noun} {name}", min(MAX_REACH, length - 1)
    try:
        reach = plain(plugin.reach(**settings) if callable(plugin.reach) else plugin.reach)
    except Exception as error:
        raise InputError(f"{title} failed to give its reach: {error!r}") from error
    if not isinstance(reach, int) or not 0 <= reach <= most:
        raise InputError(f"{title} reaches {reach} squares, but in this world that must be from 0 to {most}")
    return PluginSpec(
        plugin.noun,
        name,
        plugin.function,
        reach=reach,
        parameters=settings,
        on_squares=isinstance(plugin, Process) and plugin.of == "squares",
        interpreted=plugin.interpreted,
        **common,
    )


def _check_prefixes(chosen: Sequence[PluginSpec], tables: str, reason: str) -> None:
    for first, second in itertools.combinations(chosen, 2):
        if first.prefix.startswith(second.prefix) or second.prefix.startswith(first.prefix):
            raise InputError(
                f"the prefixes of the {tables} {first.name} ({first.prefix}) and {second.name} ({second.prefix}) "
                f"clash, since {reason}: set {tables}.{second.name}.prefix"
            )


def _quantities(plugins: dict[PluginSpec, CompiledPlugin]) -> list[QuantitySpec]:
    kept: dict[str, QuantitySpec] = {}
    for owner, plugin in plugins.items():
        for quantities, on_organisms in (plugin.organisms, True), (plugin.squares, False):
            for name, declared in quantities.items():
                new = QuantitySpec(name, declared, on_organisms, owner)
                if (old := kept.setdefault(name.lower(), new)) is new:
                    continue
                if not (declared.shared or old.declared.shared) or (old.name, old.on_organisms) != (name, on_organisms):
                    raise InputError(
                        f"the {old.owner.noun} {old.owner.name} and the {owner.noun} {owner.name} both declare the "
                        f"quantity {name}, in this or another letter case"
                    )
                kept[name.lower()] = old if declared.shared else new
    for owner, plugin in plugins.items():
        for name in [plugin.needs] if isinstance(plugin.needs, str) else plugin.needs:
            if name not in (one.name for one in kept.values()):
                raise InputError(
                    f"{PLACES[owner.noun][0]}: the {owner.noun} {owner.name} needs the quantity {name}, "
                    "which no action or process in this world keeps"
                )
    return list(kept.values())


def choose(plugins: Plugins, scenario: GebScenario) -> Chosen:
    nouns = "action", "process", "sense"
    found = {
        _spec(name, plugin, settings, scenario.world.length): plugin
        for noun in nouns
        for name, plugin, settings in _listed(plugins, scenario, noun)
    }
    actions, processes, senses = ([one for one in found if one.noun == noun] for noun in nouns)
    if len(actions) + len(processes) > MOST_ACTIONS_AND_PROCESSES:
        raise InputError(f"world.processes: with the actions, there may be {MOST_ACTIONS_AND_PROCESSES} at most")
    _check_prefixes(actions, "actions", "one output would drive both")
    _check_prefixes(senses, "senses", "one input would sense both")
    return Chosen(actions, processes, senses, _quantities(found))


def choose_measures(plugins: Plugins, scenario: GebScenario) -> list[ChosenMeasure]:
    listed = _listed(plugins, scenario, "measure")
    return [ChosenMeasure(name, plugin.function, tuple(settings.values())) for name, plugin, settings in listed]


def recorded_prefixes(scenario: GebScenario, noun: str, otherwise: dict[str, str]) -> dict[str, str]:
    """Those of a run's actions or senses, found without its plugins. A run of format 1 has no defaults."""
    listing, tables = PLACES[noun]
    settings = {
        name: scenario.defaults.get(defaults_key(recorded_name(noun, name)), {})
        | getattr(scenario, tables).get(name, {})
        for name in attrgetter(listing)(scenario)
    }
    return {name: str(table.get("prefix", otherwise.get(name))) for name, table in settings.items()}
