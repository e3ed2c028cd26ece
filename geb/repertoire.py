"""The actions that a scenario names, found among the plugins and given their settings."""

import difflib
import functools
import inspect
import itertools
import typing
from dataclasses import dataclass
from importlib.metadata import entry_points
from typing import Annotated, Any

from pydantic import Field, ValidationError, create_model

from geb.actions import Action, Quantity
from geb.scenario import GebScenario
from neurogeny.errors import InputError
from neurogeny.runs.settings import Section

GROUP = "geb.actions"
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
def _load(name: str) -> Action:
    return entry_points(group=GROUP)[name].load()


def _parameter_fields(name: str, action: Action) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for parameter in list(inspect.signature(action.function).parameters.values())[2:]:
        hint = type(parameter.default) if parameter.annotation is parameter.empty else parameter.annotation
        if isinstance(hint, str):
            hint = eval(hint, action.function.__globals__)  # The plugin's own source, as `typing` would read it.
        kind = typing.get_args(hint)[0] if typing.get_origin(hint) is Annotated else hint
        if kind not in (bool, int, float) or parameter.name in ("prefix", "threshold"):
            raise InputError(
                f"the action {name} cannot have the parameter {parameter.name}: "
                "it must be a float, int or bool, and not be called prefix or threshold"
            )
        fields[parameter.name] = (hint, ... if parameter.default is parameter.empty else kind(parameter.default))
    return fields


@functools.cache
def _settings_type(name: str) -> type[Section]:
    action = _load(name)
    return create_model(
        name,
        __base__=Section,
        prefix=(str, Field(action.prefix, pattern="^[01]{1,32}$", validate_default=True)),
        threshold=(float, Field(action.threshold, ge=0, le=1, validate_default=True)),
        **_parameter_fields(name, action),
    )


def _choose(name: str, scenario: GebScenario) -> ChosenAction:
    action, kind = _load(name), _settings_type(name)
    try:
        parameters = kind(**scenario.actions.get(name, {})).model_dump()
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(f"actions.{name}.{problem['loc'][0]}: {problem['msg']}") from None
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
            near = difflib.get_close_matches(name, scenario.world.actions, 1)
            raise InputError(
                f"actions.{name}: world.actions has no {name}" + "".join(f". Did you mean {n}?" for n in near)
            )
    chosen = [_choose(name, scenario) for name in scenario.world.actions]
    _check_together(chosen)
    return chosen
