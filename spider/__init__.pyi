from .run import evolve, open_run
from .tasks import Scenery, Trajectory, task

__all__ = ["Scenery", "Trajectory", "evolve", "open_run", "task"]
