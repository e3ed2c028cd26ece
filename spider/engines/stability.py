"""Where both engines can be trusted: the settings that they keep stable, and the speed that no real motion reaches.

The bounds are fitted to spiders that throw their joints from end to end, which `tests/slow` does again.
"""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

from spider.body import CONTROL_RATE
from spider.engines.scenery import Scenery

MOST_RATE = 1920
_TOP_SPEED = 40.0
"""In metres a second. The strongest accepted spring throws a head at little over half this."""


def speed_limit(gravity: float, scenery: Scenery) -> float:
    """The head speed past which a spider has exploded, allowing for a fall from the terrain or a blow from a solid."""
    ground = 0.0 if scenery.heights is None else scenery.heights.max()
    loose = max([0.0, *(solid.centre[1] + max(solid.size) for solid in scenery.solids if solid.mass)])
    return _TOP_SPEED + math.sqrt(2 * gravity * ground) + 2 * math.sqrt(2 * gravity * loose)


class Physics(NamedTuple):
    """The settings that an engine needs, under the names that a scenario gives them."""

    stiffness: float
    damping: float
    hip_swing: float
    rate: int
    gravity: float
    friction: float
    steps: int

    @property
    def fault(self) -> str | None:
        """Why spiders could explode, if they could."""
        stiffness, damping, hip_swing, rate, gravity, friction, steps = self
        # The spring is explicit, so it must not reverse the lightest joint in a step.
        # A stiffness below 60 allows no more damping than 60 does.
        if damping + max(stiffness, 60) / rate / 2 > rate / 55 + 0.62:
            return "body.damping and body.stiffness are too strong"
        # Roughly how fast a joint crosses its range. PyBullet caps joint speeds at about three times our bound.
        joint_speed = stiffness / (damping + math.sqrt(0.17 * stiffness))
        if joint_speed > min(math.sqrt(1.5 * rate), 30):
            return "body.stiffness is too high for body.damping"
        # Each step's error adds a little spin to a flailing body. The ground must brake it, or the trial end first.
        drift = joint_speed**2 * max(joint_speed, 10) * (hip_swing + 0.2) / rate
        if drift > gravity * min(2 * friction, 1) + 1200 / steps:
            return (
                "arena.gravity and arena.friction grip too little for body.stiffness, body.damping and body.hip_swing"
            )
        return None

    def remedies(self) -> list[str]:
        """For each setting that could alone make this stable, the nearest round value that does."""
        choices: dict[str, Iterable[Any]] = {
            "arena.rate": range(2 * CONTROL_RATE, MOST_RATE + 1, CONTROL_RATE),
            "body.damping": [tenths / 10 for tenths in range(1, 501)],
            "body.stiffness": range(1, 2001),
        }
        found = []
        for key, values in choices.items():
            name = key.partition(".")[2]
            if stable := [value for value in values if not self._replace(**{name: value}).fault]:
                found.append(f"{key} = {min((abs(value - getattr(self, name)), value) for value in stable)[1]}")
        return found
