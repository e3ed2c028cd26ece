"""The world as a Mesa space, for drawing it and for questions of distance."""

from typing import Any

import mesa
import numpy as np
from mesa.experimental.continuous_space import ContinuousSpace

from geb.model.organism import Organism


class WorldSpace(ContinuousSpace):
    """A torus that holds the living, and any `ContinuousSpaceAgent` that is made in it.

    The engine owns the organisms' positions. So the space is emptied at each change, and filled when it is next read.
    """

    def __init__(self, world: mesa.Model) -> None:
        self._world, self._others, self._filled = world, list[tuple[mesa.Agent, np.ndarray]](), list[str]()

    def __getstate__(self) -> dict[str, Any]:
        """Without what Mesa's own space holds, but for the other agents and their places."""
        state = {name: value for name, value in vars(self).items() if name not in self._filled}
        if self._filled:
            placed = zip(self.active_agents, self.agent_positions, strict=True)
            state["_others"] = [(agent, place.copy()) for agent, place in placed if not isinstance(agent, Organism)]
        return state | {"_filled": []}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__ = state

    def forget(self) -> None:
        if self._filled:
            self.__dict__ = self.__getstate__()

    def _fill(self) -> None:
        """It changes in one go, so that an interrupt never leaves it half full."""
        living, side = self._world.organisms, self._world.settings.world.length
        organisms = list(self._world.agents_by_type[Organism])
        room = len(self._others) + len(organisms) + 100
        space = ContinuousSpace([[0, side], [0, side]], torus=True, random=self._world.random, n_agents=room)
        for agent in *(agent for agent, _ in self._others), *organisms:
            space._add_agent(agent)
        positions = np.column_stack([living.x, living.y])[[living.places[one.unique_id] for one in organisms]]
        space.agent_positions = space._agent_positions[: len(space.active_agents)]  # Before 3.5, unset if it is empty.
        space.agent_positions[:] = np.vstack([*(place for _, place in self._others), positions])
        self.__dict__ = vars(self) | vars(space) | {"_filled": list(vars(space))}

    def __getattr__(self, name: str) -> Any:
        """Python calls this only for an attribute that is missing."""
        if name.startswith("__") or vars(self).get("_filled", True):
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        self._fill()
        return getattr(self, name)

    def _remove_agent(self, agent: mesa.Agent) -> None:
        if not self._filled:
            self._fill()  # Mesa reads the agent's index first, which filling changes.
        super()._remove_agent(agent)
