from .engines.scenery import Scenery
from .run import evolve, open_run
from .tasks import Trajectory, task

__all__ = ["Scenery", "Trajectory", "evolve", "open_run", "task"]
