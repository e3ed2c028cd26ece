"""Finding plugins through entry points. Only those that a scenario names are ever imported for a run."""

import functools
import inspect
import math
import typing
from collections.abc import Callable, Mapping
from importlib.metadata import Distribution, EntryPoint, entry_points
from types import MappingProxyType, SimpleNamespace
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import ValidationError, create_model

from neurogeny.errors import InputError, suggestion
from neurogeny.fingerprints import Fingerprint
from neurogeny.runs.protocol import UNPACKAGED, PluginFacts
from neurogeny.runs.settings import Scenario, SettingsTable, defaults_key, first_problem
from neurogeny.values import plain


class Listing(NamedTuple):
    name: str
    distribution: str
    version: str
    source: str
    plugin: Any
    """None if it failed to load."""
    problem: str


class PluginGroup(NamedTuple):
    """An entry-point group, whose plugins are all instances of one class."""

    group: str
    noun: str
    kind: type
    given: Mapping[str, Any] = MappingProxyType({})
    """Plugins from Python, by `plain_name`, which are found before those that are installed."""
    if_missing: str = ""
    """A sentence for when none has a name."""

    def load(self, name: str) -> Any:
        if plugin := self.given.get(plain_name(name)):
            return plugin
        point = self._find(name)
        try:
            plugin = point.load()
        except (Exception, SystemExit) as error:
            raise InputError(f"the {self.noun} {name} failed to load from {point.value}: {error!r}") from error
        if not isinstance(plugin, self.kind):
            raise InputError(f"the {self.noun} {name} is a {type(plugin).__name__}, not made with @{self.noun}")
        return plugin

    def facts(self, name: str, settings: type[SettingsTable], *parts: Any) -> PluginFacts:
        """`parts` are the functions and values that decide what the plugin does."""
        fields = settings.model_fields.items()
        defaults = {key: field.default for key, field in fields if not field.is_required()}
        if plugin := self.given.get(plain_name(name)):
            provider = f"{UNPACKAGED}{plugin.function.__module__}.{plugin.function.__name__}"
        else:
            provider = " ".join(_provider(self._find(name)))
        fingerprint = Fingerprint(*parts)
        return PluginFacts(provider, fingerprint.hex if fingerprint.is_exact else None, defaults)

    def names(self) -> list[str]:
        return [*self.given, *(point.name for point in _installed(self.group))]

    def listings(self) -> list[Listing]:
        """Every installed plugin, whether or not it loads."""
        listings = []
        for point in _installed(self.group):
            try:
                plugin, problem = self.load(point.name), ""
            except InputError as error:
                plugin, problem = None, str(error)
            listings.append(Listing(point.name, *_provider(point), point.value, plugin, problem))
        return listings

    def _find(self, name: str) -> EntryPoint:
        points = [point for point in _installed(self.group) if point.name.lower() == name.lower()]
        if not points:
            raise InputError(
                f"no {self.noun} called {name} is installed.{suggestion(name, self.names())}{self.if_missing}"
            )
        if len(points) > 1:
            providers = " and ".join(_provider(point)[0] for point in points)
            raise InputError(f"the {self.noun} {name} is provided by both {providers}: uninstall or rename one")
        return points[0]


def plain_name(name: str) -> str:
    """A function called `turn_left` answers to `turn-left` too."""
    return name.lower().replace("_", "-")


@functools.cache
def _installed(group: str) -> list[EntryPoint]:
    return sorted(entry_points(group=group), key=lambda point: point.name)


def _provider(point: EntryPoint) -> tuple[str, str]:
    assert point.dist
    return _name_and_version(point.dist)


@functools.cache
def _name_and_version(distribution: Distribution) -> tuple[str, str]:
    metadata = distribution.metadata
    return metadata["Name"], metadata["Version"]


def settings_type(plugin: str, function: Callable[..., Any], leading: int, **more: Any) -> type[SettingsTable]:
    """A schema of a plugin's parameters, which follow its function's `leading` arguments, and of `more` fields."""
    fields: dict[str, Any] = {}
    for parameter in list(inspect.signature(function).parameters.values())[leading:]:
        default = parameter.default.item() if isinstance(parameter.default, np.generic) else parameter.default
        hint = type(default) if parameter.annotation is parameter.empty else parameter.annotation
        if isinstance(hint, str):
            holder = SimpleNamespace(__annotations__={"hint": hint})
            hint = typing.get_type_hints(holder, function.__globals__, include_extras=True)["hint"]
        kind, name = typing.get_args(hint)[0] if typing.get_origin(hint) is Annotated else hint, parameter.name.lower()
        if kind not in (bool, int, float):
            raise InputError(f"{plugin} cannot have the parameter {name}: it must be a float, int or bool")
        if name in more or name in fields:
            raise InputError(f"{plugin} cannot have the parameter {name}: that name is taken, in some letter case")
        if default is not parameter.empty and (not isinstance(plain(default), int | float) or math.isnan(default)):
            raise InputError(f"{plugin} gives its parameter {name} the default {default!r}, which is not a number")
        fields[name] = (hint, ... if default is parameter.empty else kind(default))
    return create_model("Settings", __base__=SettingsTable, **more, **fields)


def checked_settings(
    kind: type[SettingsTable], scenario: Scenario, plugin: str, given: Mapping[str, Any], table: str
) -> dict[str, Any]:
    """What a scenario's `table` gives a plugin, with its defaults, in the order of its function's parameters."""
    recorded = scenario.defaults.get(defaults_key(plugin), {})
    changed = {
        key: recorded[key]
        for key, field in kind.model_fields.items()
        if recorded.get(key, field.default) != field.default
    }
    # With no annotation a parameter has its default's type, so an edit from 22.5 to 45 has made it an int.
    fractions = {
        key: changed.pop(key)
        for key, field in kind.model_fields.items()
        if field.annotation is int and not field.metadata and type(changed.get(key)) is float and key not in given
    }
    try:
        return kind(**{**changed, **given}).model_dump() | fractions
    except ValidationError as error:
        key, problem = first_problem(error, kind)
        raise InputError(f"{table}.{key}: {problem}") from None


class ConfiguredPlugin:
    """One whose function takes one argument and then parameters, which a scenario has under `[<noun>s.<name>]`."""

    def __init__(self, group: PluginGroup, name: str, scenario: Scenario, key: str) -> None:
        """`key` is the setting that names it."""
        try:
            self.plugin = group.load(name)
        except InputError as error:
            raise InputError(f"{key}: {error}") from error.__cause__
        self._group, self._name, self.title = group, name, f"{group.noun} {name}"
        self._settings = settings_type(f"the {self.title}", self.plugin.function, 1)
        given, table = getattr(scenario, f"{group.noun}s").get(name, {}), f"{group.noun}s.{name}"
        self.parameters = list(checked_settings(self._settings, scenario, self.title, given, table).values())

    def facts(self) -> PluginFacts:
        return self._group.facts(self._name, self._settings, *vars(self.plugin).values())
