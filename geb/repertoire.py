"""The actions that a scenario names, found among the plugins and given their settings."""

import functools
import itertools
from collections.abc import Mapping
from dataclasses import dataclass

from pydantic import Field

from geb.actions import Action, Quantity, fight
from geb.scenario import GebScenario
from neurogeny.errors import InputError, suggestion
from neurogeny.plugins import PluginGroup, checked_settings, settings_type
from neurogeny.runs.settings import Section

ACTIONS = PluginGroup("geb.actions", "action", Action)
MAX_REACH = 16


@dataclass(frozen=True)
class ChosenAction:
    name: str
    action: Action
    prefix: str
    threshold: float
    reach: int
    parameters: dict[str, bool | int | float]

    @property
    def quantities(self) -> list[tuple[str, Quantity, bool]]:
        """Each quantity's name, its declaration, and whether it belongs to organisms."""
        kinds = (self.action.organisms, True), (self.action.squares, False)
        return [(name, quantity, on_organisms) for kind, on_organisms in kinds for name, quantity in kind.items()]


@functools.cache
def _load(name: str) -> tuple[Action, type[Section]]:
    try:
        action = ACTIONS.load(name)
    except InputError as error:
        raise InputError(f"world.actions: {error}") from error.__cause__
    prefix = str, Field(default=action.prefix, pattern="^[01]{1,32}$", validate_default=True)
    threshold = float, Field(default=action.threshold, ge=0, le=1, validate_default=True)
    return action, settings_type(f"the action {name}", action.function, 2, prefix=prefix, threshold=threshold)


def _choose(name: str, scenario: GebScenario) -> ChosenAction:
    action, kind = _load(name)
    parameters = checked_settings(kind, scenario.actions.get(name, {}), f"actions.{name}")
    prefix, threshold = parameters.pop("prefix"), parameters.pop("threshold")
    reach = action.reach(**parameters) if callable(action.reach) else action.reach
    most = min(MAX_REACH, scenario.world.length - 1)
    if not isinstance(reach, int) or not 0 <= reach <= most:
        raise InputError(f"the action {name} reaches {reach} squares, but in this world that must be from 0 to {most}")
    return ChosenAction(name, action, prefix, threshold, reach, parameters)


def _check_together(chosen: list[ChosenAction]) -> None:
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
        for name, quantity, _ in one.quantities:
            if name in owners:
                raise InputError(f"the actions {owners[name]} and {one.name} both declare the quantity {name}")
            if quantity.signal is not None and (quantity.signal.strip("01") or not 1 <= len(quantity.signal) <= 3):
                raise InputError(f"the action {one.name} gives {name} a signal that is not one to three 0s and 1s")
            owners[name] = one.name


def choose_actions(scenario: GebScenario) -> list[ChosenAction]:
    for name in scenario.actions:
        if name not in scenario.world.actions:
            raise InputError(f"actions.{name}: world.actions has no {name}.{suggestion(name, scenario.world.actions)}")
    chosen = [_choose(name, scenario) for name in scenario.world.actions]
    _check_together(chosen)
    return chosen


def action_prefixes(scenario: GebScenario) -> dict[str, str]:
    return {one.name: one.prefix for one in choose_actions(scenario)}


def held_actions(prefixes: Mapping[str, str]) -> list[ChosenAction]:
    """Actions that have drives but never take effect, so that they need no plugin."""
    return [ChosenAction(name, fight, prefix, threshold=1, reach=0, parameters={}) for name, prefix in prefixes.items()]
