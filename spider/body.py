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
    """Of its cylinder."""
    mass: float

    @property
    def inertias(self) -> tuple[float, float]:
        """As a solid: about its axis, and across it through its centre."""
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
"""Of each leg, from the front toward the right."""
AXES = ("j0a0", "j0a1", "j1a0")
LIFT, SWING, KNEE = range(3)
"""The hip turns down, the hip swings to the left as seen along the leg, and the knee turns inward."""
JOINTS = tuple(leg + axis for leg in LEGS for axis in AXES)
SENSES = ("velX", "velY", "velZ", "xFront", "zFront", "yUp", "xFrontVel", "zFrontVel", "yUpVel")

POSITION, ORIENTATION, VELOCITY, POSE_ROWS = 0, 3, 7, 10
"""Rows of a pose: the head's position, its quaternion (x, y, z, w) and its velocity. Each column is a spider."""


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
    """For each column, points in the world: the two ends of the head's axis, then each leg's hip, knee and foot."""
    lift, swing, knee = (angles[axis::3].T[..., None] for axis in (LIFT, SWING, KNEE))

    def level(bearing: np.ndarray) -> np.ndarray:
        return np.concatenate([np.cos(bearing), 0 * bearing, np.sin(bearing)], axis=-1)

    bearings, up = np.array(BEARINGS)[:, None], np.array([0, 1, 0])
    hips, outward = HIP_RADIUS * level(bearings + 0 * swing), level(bearings - swing)
    knees = hips + THIGH.length * (outward * np.cos(lift) - up * np.sin(lift))
    feet = knees - SHIN.length * (outward * np.sin(lift + knee) + up * np.cos(lift + knee))
    head = np.broadcast_to([-up * HEAD.length / 2, up * HEAD.length / 2], (len(hips), 2, 3))
    points = np.concatenate([head, np.stack([hips, knees, feet], axis=2).reshape(len(hips), -1, 3)], axis=1)
    return rotated(points, poses[ORIENTATION:VELOCITY].T[:, None]) + poses[:3].T[:, None]
