"""The actions that a scenario names, found among the plugins and given their settings."""

import functools
import itertools
import re
from collections.abc import Callable
from typing import Annotated

from pydantic import BeforeValidator, Field

from geb.engine import LARGEST_AMOUNT, ActionSpec, Quantity
from geb.plugins.interface import Action
from geb.scenario import GebScenario
from neurogeny.errors import InputError, suggestion
from neurogeny.plugins import PluginGroup, checked_settings, settings_type
from neurogeny.runs.protocol import PluginFacts
from neurogeny.runs.settings import SettingsTable
from neurogeny.values import plain

ACTIONS = PluginGroup("geb.actions", "action", Action)
MAX_REACH = 16
# Typed without quotes, a prefix such as 110 arrives as a number.
_Prefix = Annotated[
    str, Field(pattern="^[01]{1,32}$"), BeforeValidator(lambda bits: str(bits) if type(bits) is int else bits)
]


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


def _load(name: str) -> tuple[Action, type[SettingsTable]]:
    try:
        action = ACTIONS.load(name)
    except InputError as error:
        raise InputError(f"world.actions: {error}") from error.__cause__
    for quantities in (action.organisms, action.squares):
        for key, quantity in quantities.items():
            if problem := _problem_with(key, quantity):
                raise InputError(f"the action {name} gives its quantity {key!r} {problem}")
    function = getattr(action.function, "py_func", action.function)
    return action, _settings_type(name, function, action.prefix, plain(action.threshold))


@functools.cache
def _settings_type(name: str, function: Callable[..., object], prefix: str, threshold: float) -> type[SettingsTable]:
    return settings_type(
        f"the action {name}",
        function,
        2,
        prefix=(_Prefix, Field(default=prefix, validate_default=True)),
        threshold=(float, Field(default=threshold, ge=0, le=1, validate_default=True)),
    )


def action_facts(name: str) -> PluginFacts:
    action, kind = _load(name)
    quantities = [
        (key, *vars(one).values()) for kept in (action.organisms, action.squares) for key, one in kept.items()
    ]
    functions = [action.function, *(part for quantity in quantities for part in quantity)]
    return ACTIONS.facts(name, kind, *functions)


def _choose(name: str, scenario: GebScenario) -> ActionSpec:
    action, kind = _load(name)
    parameters = checked_settings(kind, scenario, name, scenario.actions.get(name, {}), f"actions.{name}")
    prefix, threshold = parameters.pop("prefix"), parameters.pop("threshold")
    try:
        reach = plain(action.reach(**parameters) if callable(action.reach) else action.reach)
    except Exception as error:
        raise InputError(f"the action {name} failed to give its reach: {error!r}") from error
    most = min(MAX_REACH, scenario.world.length - 1)
    if not isinstance(reach, int) or not 0 <= reach <= most:
        raise InputError(f"the action {name} reaches {reach} squares, but in this world that must be from 0 to {most}")
    kinds = (action.organisms, True), (action.squares, False)
    quantities = [(key, quantity, on_organisms) for kept, on_organisms in kinds for key, quantity in kept.items()]
    return ActionSpec(name, prefix, action.function, threshold, reach, parameters, quantities, action.interpreted)


def _check_together(chosen: list[ActionSpec]) -> None:
    for first, second in itertools.combinations(chosen, 2):
        if first.name == second.name:
            raise InputError(f"world.actions names {first.name} twice")
        if first.prefix.startswith(second.prefix) or second.prefix.startswith(first.prefix):
            raise InputError(
                f"the prefixes of the actions {first.name} ({first.prefix}) and {second.name} ({second.prefix}) clash, "
                f"since one output would drive both: set actions.{second.name}.prefix"
            )
    owners: dict[str, str] = {}
    for one in chosen:
        for name, _, _ in one.quantities:
            if name.lower() in owners:
                raise InputError(
                    f"the actions {owners[name.lower()]} and {one.name} both declare the quantity {name}, "
                    "in this or another letter case"
                )
            owners[name.lower()] = one.name


def choose_actions(scenario: GebScenario) -> list[ActionSpec]:
    for name in scenario.actions:
        if name not in scenario.world.actions:
            raise InputError(f"actions.{name}: world.actions has no {name}.{suggestion(name, scenario.world.actions)}")
    chosen = [_choose(name, scenario) for name in scenario.world.actions]
    _check_together(chosen)
    return chosen


def action_prefixes(scenario: GebScenario) -> dict[str, str]:
    return {one.name: one.prefix for one in choose_actions(scenario)}
