from .analysis.brain_samples import sweep_brain_measures
from .changes.editor import Editor
from .engine import Quantity, Turn
from .experiments import contest, knock_out
from .model.organism import Organism
from .model.runs import open_run, open_sweep
from .model.world import World
from .organisms.brains import encode
from .organisms.population import Population
from .plugins.interface import action, event, measure, process, sense

__all__ = [
    "Editor",
    "Organism",
    "Population",
    "Quantity",
    "Turn",
    "World",
    "action",
    "contest",
    "encode",
    "event",
    "knock_out",
    "measure",
    "open_run",
    "open_sweep",
    "process",
    "sense",
    "sweep_brain_measures",
]
