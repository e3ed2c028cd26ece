"""Palmer's L-brain hexapods, evolved for tasks in simulated physics."""

from typing import TYPE_CHECKING

from neurogeny.lazy import lazy_names

if TYPE_CHECKING:
    from spider.run import evolve, open_run
    from spider.tasks import Scenery, Trajectory, task

__all__ = ["Scenery", "Trajectory", "evolve", "open_run", "task"]
__getattr__ = lazy_names(
    __name__, {"Scenery": "tasks", "Trajectory": "tasks", "task": "tasks", "evolve": "run", "open_run": "run"}
)
