"""Finding plugins by name, among those that are installed or given from Python, and checking each on its own."""

import dis
import functools
import itertools
import random
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator, Field

from geb.engine import LARGEST_AMOUNT, Quantity
from geb.plugins.interface import Action, CompiledPlugin, Event, Measure, Plugin, Process, Sense
from geb.scenario import GebScenario
from neurogeny.errors import InputError
from neurogeny.plugins import PluginGroup, checked_settings, plain_name, settings_type
from neurogeny.runs.protocol import PluginFacts
from neurogeny.runs.settings import SettingsTable
from neurogeny.values import plain

GROUPS = (
    PluginGroup("geb.actions", Action.noun, Action),
    PluginGroup("geb.processes", Process.noun, Process),
    PluginGroup("geb.senses", Sense.noun, Sense),
    PluginGroup("geb.events", Event.noun, Event),
    PluginGroup("geb.measures", Measure.noun, Measure),
)
# Typed without quotes, a prefix such as 110 arrives as a number.
_Prefix = Annotated[
    str, Field(pattern="^[01]{1,32}$"), BeforeValidator(lambda bits: str(bits) if type(bits) is int else bits)
]


def recorded_name(noun: str, name: str) -> str:
    """Under this a run records a plugin, and its defaults."""
    return name if noun == Action.noun else f"{noun} {name}"


def _problem_with(name: object, quantity: object) -> str:
    if not (isinstance(name, str) and name and name.isprintable()):
        return "a name that is not printable text"
    if not isinstance(quantity, Quantity):
        return "something other than a geb.Quantity"
    if not (isinstance(start := plain(quantity.start), int | float) and abs(start) <= LARGEST_AMOUNT):
        return f"the start {quantity.start!r}, which is nan, infinite, huge or not a number"
    if quantity.signal is not None and not (
        isinstance(quantity.signal, str) and re.fullmatch("[01]{1,3}", quantity.signal)
    ):
        return "a signal that is not one to three 0s and 1s"
    return "" if quantity.each_step is None or callable(quantity.each_step) else "an each_step that is not a function"


@functools.lru_cache(maxsize=256)
def _draws_elsewhere(function: Any) -> bool:
    """Whether its own code uses Python's or numpy's `random` module."""
    reads = dis.get_instructions(function) if hasattr(function, "__code__") else ()
    for read, following in itertools.pairwise(reads):
        module = function.__globals__.get(read.argval) if read.opname == "LOAD_GLOBAL" else None
        if module is random or module is np.random or (module is np and following.argval == "random"):
            return True
    return False


def _check(title: str, plugin: Plugin) -> None:
    if not callable(plugin.function):
        raise InputError(f"{title} is made of {plugin.function!r}, not of a function: name the decorator's arguments")
    if isinstance(plugin, CompiledPlugin):
        for key, quantity in [*plugin.organisms.items(), *plugin.squares.items()]:
            if problem := _problem_with(key, quantity):
                raise InputError(f"{title} gives its quantity {key!r} {problem}")
    if isinstance(plugin, Process | Sense) and _draws_elsewhere(getattr(plugin.function, "py_func", plugin.function)):
        raise InputError(f"{title} draws random numbers that the seed does not decide: use turn.random()")
    if isinstance(plugin, Process) and plugin.of not in ("organisms", "squares"):
        raise InputError(f"{title} is of {plugin.of!r}, but must be of 'organisms' or of 'squares'")


@functools.lru_cache(maxsize=256)
def _settings_type(title: str, function: Callable[..., object], leading: int, **defaults: Any) -> type[SettingsTable]:
    limits: dict[str, Any] = {
        "prefix": (_Prefix, {}),
        "threshold": (float, {"ge": 0, "le": 1}),
        "gain": (float, {"ge": -1e6, "le": 1e6}),
    }
    fields: dict[str, Any] = {
        name: (limits[name][0], Field(default=default, validate_default=True, **limits[name][1]))
        for name, default in defaults.items()
    }
    return settings_type(title, function, leading, **fields)


class Plugins:
    """Those that are installed, and any that are given here, which are named after their functions."""

    def __init__(self, given: Plugin | Iterable[Plugin] = ()) -> None:
        self.given = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
        named: dict[str, dict[str, Plugin]] = {group.noun: {} for group in GROUPS}
        for plugin in self.given:
            if not isinstance(plugin, Plugin):
                raise InputError(f"plugins: {plugin!r} was not made with @geb.action, process, sense, event or measure")
            _check(f"plugins: one {plugin.noun}", plugin)
            if named[plugin.noun].setdefault(plain_name(plugin.function.__name__), plugin) is not plugin:
                raise InputError(f"plugins: two of them are called {plugin.function.__name__}")
        hint = "" if self.given else " One of your own needs --plugins FILE.py, or in Python plugins=[...]."
        self._groups = {group.noun: group._replace(given=named[group.noun], if_missing=hint) for group in GROUPS}

    def load(self, noun: str, name: str) -> tuple[Any, type[SettingsTable]]:
        """A plugin, and the schema of its settings."""
        plugin, title = self._groups[noun].load(name), f"the {noun} {name}"
        _check(title, plugin)
        defaults = {key: plain(getattr(plugin, key)) for key in ("prefix", "threshold", "gain") if hasattr(plugin, key)}
        function = getattr(plugin.function, "py_func", plugin.function)
        return plugin, _settings_type(title, function, plugin.leading, **defaults)

    def names(self, noun: str) -> list[str]:
        return self._groups[noun].names()

    def settings(
        self, noun: str, name: str, scenario: GebScenario, given: Mapping[str, Any], table: str
    ) -> dict[str, Any]:
        """All of a plugin's, from what a scenario's `table` gives it and its defaults."""
        return checked_settings(self.load(noun, name)[1], scenario, recorded_name(noun, name), given, table)

    def facts(self, noun: str, name: str) -> PluginFacts:
        plugin, kind = self.load(noun, name)
        parts = [plugin.function]
        if isinstance(plugin, CompiledPlugin):
            declared = [*plugin.organisms.items(), *plugin.squares.items()]
            parts += [part for key, one in declared for part in (key, *vars(one).values())]
        return self._groups[noun].facts(name, kind, *parts, *[plugin.of] if isinstance(plugin, Process) else [])
