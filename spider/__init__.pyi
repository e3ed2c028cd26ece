from .body import Body
from .engines.scenery import Scenery
from .grammars import Grammar, Robot, grammar
from .grammars.vectors import VectorGrammar
from .learning.evaluation import Evaluation, evaluate
from .report.runs import evolve, open_run, open_sweep
from .selections import Child, Elite, Generation, selection
from .tasks import task
from .tasks.trajectories import Effects, Trajectory

__all__ = [
    "Body",
    "Child",
    "Effects",
    "Elite",
    "Evaluation",
    "Generation",
    "Grammar",
    "Robot",
    "Scenery",
    "Trajectory",
    "VectorGrammar",
    "evaluate",
    "evolve",
    "grammar",
    "open_run",
    "open_sweep",
    "selection",
    "task",
]
