from .engine import Quantity, Turn
from .experiments import contest, knock_out
from .model.organism import Organism
from .model.runs import open_run
from .model.world import World
from .plugins.interface import action

__all__ = ["Organism", "Quantity", "Turn", "World", "action", "contest", "knock_out", "open_run"]
