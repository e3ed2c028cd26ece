"""A body, described once for both engines, the grammars and the viewer.

X is north, Y is up and Z is east. In the body's own frame, X is the front and Z the right.
"""

import functools
import math
from dataclasses import dataclass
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


AXES = ("j0a0", "j0a1", "j1a0")
LIFT, SWING, KNEE = range(3)
"""A positive angle turns the thigh down, swings the leg to the left as seen along it, or turns the shin inward."""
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


class Bone(NamedTuple):
    """A capsule between two points of a skeleton."""

    start: int
    end: int
    capsule: Capsule
    leg: int | None
    """None for the head."""


def even_bearings(legs: int) -> tuple[float, ...]:
    """In degrees: the right side from the front, and then the left. The front lies between two legs."""
    right = [(place + 0.5) * 360 / legs for place in range((legs + 1) // 2)]
    return (*right, *(-bearing for bearing in right[: legs // 2]))


_HEAD, _THIGH, _SHIN = Capsule(0.25, 0.10, 1.0), Capsule(0.10, 0.45, 1.0), Capsule(0.08, 0.75, 1.0)


@dataclass(frozen=True)
class Body:
    """A head with like legs on its rim. By default it is the hexapod of Bullet's demo, which the paper borrowed."""

    degrees: tuple[float, ...] = even_bearings(6)
    """The direction of each leg, from the front toward the right."""
    head: Capsule = _HEAD
    thigh: Capsule = _THIGH
    shin: Capsule = _SHIN
    ranges: tuple[tuple[float, float], ...] = ((-0.589, 0.393), (-math.pi / 8, math.pi / 8), (-0.393, 0.2))
    """The least and greatest angle of each of a leg's axes."""
    torque_limit: float = math.inf

    @functools.cached_property
    def legs(self) -> tuple[str, ...]:
        """Their names: the side, and the place on it from the front. One straight ahead or behind is on the right."""
        return tuple(
            "RL"[own < 0] + str(sum((other < 0) == (own < 0) and abs(other) < abs(own) for other in self.degrees))
            for own in self.degrees
        )

    @property
    def joints(self) -> tuple[str, ...]:
        return tuple(leg + axis for leg in self.legs for axis in AXES)

    @property
    def bearings(self) -> tuple[float, ...]:
        """`degrees`, in radians."""
        return tuple(map(math.radians, self.degrees))

    @functools.cached_property
    def outward(self) -> np.ndarray:
        """The same, as unit vectors in the body's frame."""
        return np.array([(math.cos(bearing), 0.0, math.sin(bearing)) for bearing in self.bearings])

    @property
    def hips(self) -> np.ndarray:
        return self.head.radius * self.outward

    @property
    def segments(self) -> tuple[LegSegment, LegSegment]:
        """Every leg, from its hip to its foot. `SWING` turns the whole of it about an upright axis through the hip.

        The skeleton, the viewer's bones and PyBullet's model are built from this. The batched engine takes its sizes
        from here, but `engines.dynamics` has the equations for this one chain written out.
        """
        return LegSegment("thigh", self.thigh, LIFT, (1, 0)), LegSegment("shin", self.shin, KNEE, (0, -1))

    @property
    def standing_height(self) -> float:
        return self.shin.length + self.shin.radius

    @property
    def span(self) -> float:
        return 2 * (self.head.radius + self.thigh.length + self.thigh.radius)

    @property
    def steadiness(self) -> float:
        """How far inside its feet its centre of mass stands, as a share of its height."""
        reach, (x, _, z) = self.head.radius + self.thigh.length, self.outward[np.argsort(self.degrees)].T
        moment = self.thigh.mass * (reach - self.thigh.length / 2) + self.shin.mass * reach
        centre = moment * (x + 1j * z).sum() / (self.head.mass + len(x) * (self.thigh.mass + self.shin.mass))
        edges = np.roll(feet := reach * (x + 1j * z), -1) - feet
        return float(((centre - feet) * edges.conj() / abs(edges)).imag.min() / self.standing_height)

    @property
    def limits(self) -> np.ndarray:
        """A row of least angles and a row of greatest, with a column for each joint."""
        return np.tile(np.transpose(self.ranges), len(self.legs))

    @functools.cached_property
    def bones(self) -> list[Bone]:
        """A skeleton has the two ends of the head's axis, and then for each leg its hip and each segment's end."""
        hips = range(2, 2 + len(self.legs) * (stride := 1 + len(self.segments)), stride)
        return [Bone(0, 1, self.head, None)] + [
            Bone(hip + number, hip + number + 1, segment.capsule, leg)
            for leg, hip in enumerate(hips)
            for number, segment in enumerate(self.segments)
        ]

    @property
    def feet(self) -> list[int]:
        """Their points in a skeleton."""
        return [bone.end for bone in self.bones[len(self.segments) :: len(self.segments)]]

    def skeletons(self, poses: np.ndarray, angles: np.ndarray) -> np.ndarray:
        """Points in the world, by spider, point and coordinate."""
        by_axis = [angles[axis :: len(AXES)].T[..., None] for axis in range(len(AXES))]
        bearings, up = np.array(self.bearings)[:, None] - by_axis[SWING], np.array([0, 1, 0])
        outward = np.concatenate([np.cos(bearings), 0 * bearings, np.sin(bearings)], axis=-1)
        ends, pitch = [np.broadcast_to(self.hips, outward.shape)], np.zeros_like(by_axis[SWING])
        for segment in self.segments:
            pitch = pitch + by_axis[segment.axis]
            (out, rise), sine, cosine = segment.direction, np.sin(pitch), np.cos(pitch)
            direction = outward * (out * cosine + rise * sine) + up * (rise * cosine - out * sine)
            ends.append(ends[-1] + segment.capsule.length * direction)
        head = np.broadcast_to([-up * self.head.length / 2, up * self.head.length / 2], (len(outward), 2, 3))
        points = np.concatenate([head, np.stack(ends, axis=2).reshape(len(outward), -1, 3)], axis=1)
        return rotated(points, poses[ORIENTATION:VELOCITY].T[:, None]) + poses[POSITION:ORIENTATION].T[:, None]


HEXAPOD = Body()


def upright(heading: np.ndarray | float) -> np.ndarray:
    """The quaternion of an upright body that faces this many radians east of north."""
    half = np.asarray(heading) / 2
    return np.array([0 * half, -np.sin(half), 0 * half, np.cos(half)])


def rotated(points: np.ndarray, quaternion: np.ndarray) -> np.ndarray:
    twice = 2 * np.cross(quaternion[..., :3], points)
    return points + quaternion[..., 3:] * twice + np.cross(quaternion[..., :3], twice)
