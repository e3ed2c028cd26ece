"""Agent sets that follow the world, as a Mesa model's do, without any work at each step."""

import copy
import inspect
from collections.abc import Callable, Iterable
from typing import Any

import mesa
from mesa.agent import AgentSet


class LiveAgents(AgentSet):
    """Every call goes to the ordinary set that one of the world's attributes has at that moment."""

    def __init__(self, world: mesa.Model, attribute: str) -> None:
        self._world, self._attribute = world, attribute

    def _now(self) -> AgentSet:
        return getattr(self._world, self._attribute)

    @property
    def random(self) -> Any:
        return self._world.random

    def _from_iterable(self, agents: Iterable[mesa.Agent]) -> AgentSet:
        """Python's set operators make their results with this."""
        return AgentSet(agents, self.random)

    def __copy__(self) -> AgentSet:
        return copy.copy(self._now())

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._world, self._attribute)

    def __repr__(self) -> str:
        return f"<AgentSet of {len(self):,} agents>"


def _passed_on(name: str) -> Callable[..., Any]:
    return lambda self, *arguments, **keywords: getattr(self._now(), name)(*arguments, **keywords)


for _name, _ in inspect.getmembers(AgentSet, inspect.isfunction):
    if not _name.startswith("_") or _name in ("__len__", "__iter__", "__contains__", "__getitem__", "__reversed__"):
        setattr(LiveAgents, _name, _passed_on(_name))
