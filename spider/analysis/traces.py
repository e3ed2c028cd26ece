"""One trial, step by step: what the neurons did, what the joints were asked for and did, and which feet were down."""

import contextlib

import networkx as nx
import numpy as np
import pandas as pd

from spider.analysis.neurons import core_slots
from spider.scenario import SpiderScenario
from spider.trials.evaluator import Evaluator
from spider.trials.individuals import Individual


def usual_steps(scenario: SpiderScenario) -> int:
    """The trial's own length, but enough to show three of the slowest strides, and no more than the paper's."""
    return min(max(scenario.arena.steps, 840), 2000)


def traces(evaluator: Evaluator, brain: nx.MultiDiGraph, individual: Individual) -> pd.DataFrame | None:
    """None if it explodes. A row has the neurons and targets during a step, and the angles and contacts at its end."""
    slots, levels, commands = core_slots(brain), list[np.ndarray](), list[np.ndarray]()
    with contextlib.closing(evaluator.trial([individual], reads=["angles", "contacts"])) as trial:
        for _ in range(evaluator.scenario.arena.steps):
            trial.step()
            levels.append(trial.brains.activity(0)[list(slots.values())])
            commands.append(trial.signals.outputs[:, 0].clip(-1, 1))
        if trial.exploded.any():
            return None
        path = trial.run()
    low, high = path.body.limits
    groups = {
        "neuron": pd.DataFrame(np.array(levels), columns=list(slots)),
        "target": pd.DataFrame((high + low) / 2 + np.array(commands) * (high - low) / 2, columns=path.body.joints),
        "angle": pd.DataFrame(path.angles[..., 0], columns=path.body.joints),
        "contact": pd.DataFrame(path.contacts[..., 0], columns=path.body.legs),
        "head": pd.DataFrame({name: getattr(path, name)[:, 0] for name in ("x", "y", "z", "y_up")}),
    }
    return pd.concat(groups, axis=1).set_axis(pd.RangeIndex(1, len(levels) + 1, name="step"))
