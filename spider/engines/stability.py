"""Where both engines can be trusted: the settings that they keep stable, and the speed that no real motion reaches.

The bounds are fitted to spiders that throw their joints from end to end, which `tests/slow` does again.
"""

import functools
import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from spider.body import CONTROL_RATE, HEXAPOD, KNEE, LIFT, POSE_ROWS, SWING, Body, upright
from spider.engines.scenery import Scenery

MOST_RATE = 1920
_HEXAPODS_LIFT = HEXAPOD.ranges[LIFT][1] - HEXAPOD.ranges[LIFT][0]
_TOP_SPEED = 40.0
"""In metres a second. The strongest accepted spring throws a head at little over half this."""


def speed_limit(gravity: float, scenery: Scenery) -> float:
    """The head speed past which a spider has exploded, allowing for a fall from the terrain or a blow from a solid."""
    ground = 0.0 if scenery.heights is None else scenery.heights.max()
    loose = max([0.0, *(solid.centre[1] + max(solid.size) for solid in scenery.solids if solid.mass)])
    return _TOP_SPEED + math.sqrt(2 * gravity * ground) + 2 * math.sqrt(2 * gravity * loose)


def _inertias_of(body: Body) -> np.ndarray:
    """At rest and in the air: the least that any motion of the joints meets, and the least of any one joint alone."""
    count, nudge = len(body.joints), 1e-6
    poses = np.zeros((POSE_ROWS, 1 + count))
    poses[3:7] = upright(0)[:, None]
    points = body.skeletons(poses, nudge * np.eye(count, 1 + count, 1))
    # Each point's velocity from a unit rate of each joint, then of the head's spin, and then of its velocity.
    slides = np.broadcast_to(np.eye(3)[:, None], (3, *points[0].shape))
    velocities = np.concatenate([(points[1:] - points[0]) / nudge, np.cross(slides, points[0]), slides])
    matrix = np.zeros((len(velocities),) * 2)
    for start, end, capsule, _ in body.bones:
        middle, turn = (velocities[:, start] + velocities[:, end]) / 2, velocities[:, end] - velocities[:, start]
        matrix += capsule.mass * middle @ middle.T + capsule.inertias[1] / capsule.length**2 * turn @ turn.T
    matrix[count + 1, count + 1] += body.head.inertias[0]
    mobility = np.linalg.inv(matrix)[:count, :count]
    return np.array([1 / np.linalg.eigvalsh(mobility)[-1], 1 / mobility.diagonal().max()])


@functools.lru_cache(maxsize=64)
def inertia_ratios(body: Body) -> tuple[float, float]:
    """Those two as shares of the hexapod's, to which the bounds were fitted. A spring acts in inverse proportion."""
    lightest, single = (_inertias_of(body) / _inertias_of(HEXAPOD)).round(3).tolist()
    # The hexapod's own spring is near the edge, so a lighter body is given some margin.
    return max(min(lightest, lightest**1.5), 1e-3), max(single, 1e-3)


class Physics(NamedTuple):
    """The settings that an engine needs, under the names that a scenario gives them."""

    stiffness: float
    damping: float
    body: Body
    rate: int
    gravity: float
    friction: float
    steps: int

    @property
    def fault(self) -> str | None:
        """Why spiders could explode, if they could."""
        stiffness, damping, body, rate, gravity, friction, steps = self
        (lightest, single), widths = inertia_ratios(body), [high - low for low, high in body.ranges]
        # The spring is explicit, so it must not reverse the lightest joint in a step.
        # A stiffness below 60 allows no more damping than 60 does.
        if damping / lightest + max(stiffness / lightest, 60) / rate / 2 > rate / 55 + 0.62:
            return "body.damping and body.stiffness are too strong"
        # Roughly how fast a joint crosses its range. PyBullet caps joint speeds at about three times our bound.
        joint_speed = stiffness / (damping + math.sqrt(0.17 * single * stiffness))
        joint_speed *= max(1, max(widths[LIFT], widths[KNEE]) / _HEXAPODS_LIFT)
        if joint_speed > min(math.sqrt(1.5 * rate), 30):
            return "body.stiffness is too high for body.damping"
        # Each step's error adds a little spin to a flailing body. The ground must brake it, or the trial end first.
        drift = joint_speed**2 * max(joint_speed, 10) * (widths[SWING] / 2 + 0.2) / rate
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
