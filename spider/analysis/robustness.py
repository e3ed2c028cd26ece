"""How a champion's score holds up under other friction, other springs, a finer step and the other engine."""

import contextlib
from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd

from neurogeny.errors import InputError
from neurogeny.runs.progress import with_progress
from spider.analysis.losses import loss
from spider.engines import has_pybullet
from spider.scenario import DYNAMICS_VERSION
from spider.trials.evaluator import Evaluator
from spider.trials.individuals import Individual

FACTORS = {"friction": (0.5, 2.0), "stiffness": (0.75, 1.25), "damping": (0.75, 1.25)}


def _stable(evaluator_with: Callable[..., Evaluator], rate: int, change: dict[str, Any]) -> Evaluator | None:
    """At this rate or, if that is refused, at twice or four times it. Version 1 gave PyBullet's legs one friction."""
    for times in 1, 2, 4:
        with contextlib.suppress(InputError):
            return evaluator_with(**{"dynamics_version": DYNAMICS_VERSION, "rate": times * rate} | change)
    return None


def robustness(evaluator_with: Callable[..., Evaluator], copies: Sequence[Individual]) -> pd.DataFrame:
    """A change that is refused has no rate or score. Each raised rate has a row too, to show what it does alone."""
    if not (usual := _stable(evaluator_with, evaluator_with().scenario.arena.rate, {})):
        raise InputError("its springs are refused as unstable, even at four times its arena.rate")
    physics = usual.scenario.physics
    changes: list[tuple[str, Any]] = [
        (name, factor * value) for name in FACTORS if (value := getattr(physics, name)) for factor in FACTORS[name]
    ]
    changes += [("engine", "pybullet")] * (usual.task.engine != "pybullet" and has_pybullet())
    tried = {(name, value): _stable(evaluator_with, physics.rate, {name: value}) for name, value in changes}
    rates = {2 * physics.rate, *(one.scenario.arena.rate for one in tried.values() if one)} - {physics.rate}
    tried |= {("rate", rate): _stable(evaluator_with, rate, {"rate": rate}) for rate in sorted(rates)}

    before = usual.outcome(copies).scores
    rows = [{"setting": "none", "value": "", "rate": physics.rate, "score": before.mean(), **loss(before, before)}]
    for (name, value), evaluator in with_progress(tried.items(), len(tried), "Trying other physics"):
        rows.append({"setting": name, "value": value})
        if evaluator:
            after = evaluator.outcome(copies).scores
            rows[-1] |= {"rate": evaluator.scenario.arena.rate, "score": after.mean(), **loss(before, after)}
    return pd.DataFrame(rows).astype({"rate": "Int64"})
