from .actions import Quantity, action
from .analysis.experiments import contest, knock_out
from .engine.turn import Turn
from .organism import Organism
from .run import open_run
from .world import World

__all__ = ["Organism", "Quantity", "Turn", "World", "action", "contest", "knock_out", "open_run"]
