"""Contests between two sides' rule sets, in which a child takes one parent's whole set. They need no replay."""

from collections.abc import Sequence

import numpy as np

from geb.analysis.staging import Stage, tags_in
from neurogeny.statistics import mean_interval, sign_flip_chance

STEPS, _LOOK_EVERY = 200, 20


def first_sides_share(
    stage: Stage, sides: Sequence[Sequence[str]], rng: np.random.Generator, steps: int, paired: bool
) -> float:
    """At the end of one contest, in which they start evenly mixed. The first side's tag is 0, and the other's 1.

    If `paired`, the sides list the same organisms in two forms, and each that is drawn enters in both.
    """
    chances = [rng.random(stage.size // 2) for _ in range(2)]
    drawn = [
        side[int(chance * len(side))] for place, side in enumerate(sides) for chance in chances[place * (not paired)]
    ]
    engine, share = stage.start(drawn, rng), 0.5
    while engine.step < steps and 0 < share < 1 and engine.population:
        engine.advance(min(engine.step + _LOOK_EVERY, steps))
        share = 1 - tags_in(engine).mean() if engine.population else 0.5
    return float(share)


def outcome(shares: Sequence[float]) -> dict[str, float]:
    """`p` is the chance of so large a share if the sides are equal."""
    share, low, high = map(float, mean_interval(shares))
    wins, p = sum(one > 0.5 for one in shares), sign_flip_chance(np.subtract(shares, 0.5))
    return {"share": share, "low": max(low, 0.0), "high": min(high, 1.0), "wins": wins, "contests": len(shares), "p": p}
