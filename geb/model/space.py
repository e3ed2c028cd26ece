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
        self._world, self._others = world, list[tuple[mesa.Agent, np.ndarray]]()

    def _kept(self) -> dict[str, Any]:
        if "active_agents" in vars(self):
            placed = zip(self.active_agents, self.agent_positions, strict=True)
            self._others = [(agent, place.copy()) for agent, place in placed if not isinstance(agent, Organism)]
        return {"_world": self._world, "_others": self._others}

    def forget(self) -> None:
        self.__dict__ = self._kept()

    def __getstate__(self) -> dict[str, Any]:
        return self._kept()

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__ = state

    def __getattr__(self, name: str) -> Any:
        """Python calls this only for an attribute that is missing."""
        if name.startswith("__") or "random" in vars(self) or "_world" not in vars(self):
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        living, side = self._world.organisms, self._world.settings.world.length
        agents = [*(agent for agent, _ in self._others), *self._world.agents_by_type[Organism]]
        super().__init__([[0, side], [0, side]], torus=True, random=self._world.random, n_agents=len(agents) + 100)
        for agent in agents:
            self._add_agent(agent)
        places = [living.places[agent.unique_id] for agent in agents[len(self._others) :]]
        positions = np.column_stack([living.x, living.y])[places]
        self.agent_positions[:] = np.vstack([*(place for _, place in self._others), positions])
        return getattr(self, name)
