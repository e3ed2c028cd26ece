"""What differs between the versions of Mesa. 3.4 added `time`. 3.5 steps by events, and has observers and scenarios."""

import math
from typing import Any

import mesa

HAS_EVENTS = hasattr(mesa.Model, "schedule_recurring")

if HAS_EVENTS:
    from mesa.experimental.scenarios import Scenario
    from mesa.time import Priority, Schedule

    class NoScenario(Scenario):
        """If a model's `scenario` is true, Reset in `SolaraViz` passes a new one in place of the user's argument."""

        def __bool__(self) -> bool:
            return False


def is_scenario(value: object) -> bool:
    return HAS_EVENTS and isinstance(value, Scenario)


def set_scenario(model: Any, given: object) -> None:
    if HAS_EVENTS:
        model.scenario = given if is_scenario(given) else NoScenario(rng=model.scenario.rng)


def is_watched(model: Any) -> bool:
    """Whether an event, an observer such as a data recorder, or a simulator has to see every step."""
    has_listeners = HAS_EVENTS and (len(model._event_list) > 1 or any(model.subscribers.values()))
    return has_listeners or getattr(model, "_simulator", None) is not None


def skip_time(model: Any, steps: int) -> None:
    """Move Mesa's clock over steps that Mesa did not see."""
    if steps and hasattr(model, "time"):
        model.time += steps
        if HAS_EVENTS:
            model._default_schedule.cancel()
            schedule = Schedule(interval=1.0, start=math.floor(model.time) + 1.0)
            model._default_schedule = model.schedule_recurring(model._do_step, schedule, Priority.HIGH)
