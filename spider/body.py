"""The hexapod, described once for both engines. Sizes are those of Bullet's demo, which the paper borrowed.

X is north, Y is up and Z is east. In the body's own frame, X is the front and Z the right.
"""

import math
from typing import NamedTuple

import numpy as np

CONTROL_RATE = 60


class Capsule(NamedTuple):
    radius: float
    length: float
    """The length of its cylinder, without the caps."""
    mass: float

    @property
    def inertias(self) -> tuple[float, float]:
        """Its moments of inertia as a solid: about its axis, and across that through its centre."""
        radius, length, mass = self
        caps = mass * 4 * radius / (4 * radius + 3 * length)
        tube = mass - caps
        across = tube * (radius**2 / 4 + length**2 / 12) + caps * (
            0.4 * radius**2 + length**2 / 4 + 0.375 * length * radius
        )
        return (tube / 2 + 0.4 * caps) * radius**2, across


HEAD, THIGH, SHIN = Capsule(0.25, 0.10, 1.0), Capsule(0.10, 0.45, 1.0), Capsule(0.08, 0.75, 1.0)
HIP_RADIUS = 0.25
STANDING_HEIGHT = SHIN.length + SHIN.radius
SPAN = 2 * (HIP_RADIUS + THIGH.length + THIGH.radius)

LEGS = ("R0", "R1", "R2", "L0", "L1", "L2")
BEARINGS = tuple(math.radians(degrees) for degrees in (30, 90, 150, -30, -90, -150))
"""The direction of each leg, from the front toward the right."""
OUTWARD = tuple((math.cos(bearing), 0.0, math.sin(bearing)) for bearing in BEARINGS)
"""The same, as unit vectors in the body's frame."""
HIPS = tuple((HIP_RADIUS * x, 0.0, HIP_RADIUS * z) for x, _, z in OUTWARD)
AXES = ("j0a0", "j0a1", "j1a0")
LIFT, SWING, KNEE = range(3)
"""A positive angle turns the thigh down, swings the leg to the left as seen along it, or turns the shin inward."""
JOINTS = tuple(leg + axis for leg in LEGS for axis in AXES)
SENSES = ("velX", "velY", "velZ", "xFront", "zFront", "yUp", "xFrontVel", "zFrontVel", "yUpVel")

POSITION, ORIENTATION, VELOCITY, POSE_ROWS = 0, 3, 7, 10
"""Rows of a pose: the head's position, its quaternion (x, y, z, w) and its velocity. Each column is a spider."""


class LegSegment(NamedTuple):
    """A part of a leg, hinged to the end of the part before."""

    name: str
    capsule: Capsule
    axis: int
    """The joint that pitches it, and all that follows it, within the leg's upright plane."""
    direction: tuple[int, int]
    """The way that it points when all angles are 0: (outward, up)."""


SEGMENTS = (LegSegment("thigh", THIGH, LIFT, (1, 0)), LegSegment("shin", SHIN, KNEE, (0, -1)))
"""Every leg, from its hip to its foot. `SWING` turns the whole of it about an upright axis through the hip.

The skeleton, the viewer's bones and PyBullet's model are built from this. The batched engine takes its sizes from here,
but `engines.dynamics` has the equations for this one chain written out.
"""


class Bone(NamedTuple):
    """A capsule between two points of a skeleton."""

    start: int
    end: int
    radius: float
    leg: int | None
    """None for the head."""


# A skeleton has the two ends of the head's axis, and then for each leg its hip and the end of each segment.
_HIP_POINTS = [2 + leg * (1 + len(SEGMENTS)) for leg in range(len(LEGS))]
FEET = [hip + len(SEGMENTS) for hip in _HIP_POINTS]
FOOT_RADIUS = SEGMENTS[-1].capsule.radius
BONES = [
    Bone(0, 1, HEAD.radius, None),
    *(
        Bone(hip + number, hip + number + 1, segment.capsule.radius, leg)
        for leg, hip in enumerate(_HIP_POINTS)
        for number, segment in enumerate(SEGMENTS)
    ),
]
FRONT_LEGS = (LEGS.index("R0"), LEGS.index("L0"))


def joint_limits(hip_swing: float) -> np.ndarray:
    """The least and greatest angle of each of a leg's axes."""
    return np.array([(-0.589, 0.393), (-hip_swing, hip_swing), (-0.393, 0.2)])


def upright(heading: np.ndarray | float) -> np.ndarray:
    """The quaternion of an upright body that faces this many radians east of north."""
    half = np.asarray(heading) / 2
    return np.array([0 * half, -np.sin(half), 0 * half, np.cos(half)])


def rotated(points: np.ndarray, quaternion: np.ndarray) -> np.ndarray:
    twice = 2 * np.cross(quaternion[..., :3], points)
    return points + quaternion[..., 3:] * twice + np.cross(quaternion[..., :3], twice)


def skeletons(poses: np.ndarray, angles: np.ndarray) -> np.ndarray:
    """Points in the world, by spider, point and coordinate. `BONES` and `FEET` say which point is which."""
    by_axis = [angles[axis :: len(AXES)].T[..., None] for axis in range(len(AXES))]
    bearings, up = np.array(BEARINGS)[:, None] - by_axis[SWING], np.array([0, 1, 0])
    outward = np.concatenate([np.cos(bearings), 0 * bearings, np.sin(bearings)], axis=-1)
    ends, pitch = [np.broadcast_to(HIPS, outward.shape)], np.zeros_like(by_axis[SWING])
    for segment in SEGMENTS:
        pitch = pitch + by_axis[segment.axis]
        (out, rise), sine, cosine = segment.direction, np.sin(pitch), np.cos(pitch)
        direction = outward * (out * cosine + rise * sine) + up * (rise * cosine - out * sine)
        ends.append(ends[-1] + segment.capsule.length * direction)
    head = np.broadcast_to([-up * HEAD.length / 2, up * HEAD.length / 2], (len(outward), 2, 3))
    points = np.concatenate([head, np.stack(ends, axis=2).reshape(len(outward), -1, 3)], axis=1)
    return rotated(points, poses[ORIENTATION:VELOCITY].T[:, None]) + poses[POSITION:ORIENTATION].T[:, None]
