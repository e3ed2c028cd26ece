"""What a spider senses of its own motion, and what a task sees of it, from the pose that either engine gives."""

from typing import NamedTuple

import numpy as np

from neurogeny.compiled.kernels import inline, kernel
from neurogeny.compiled.structs import Constant, Rows, Struct
from neurogeny.compiled.vectors import where
from spider.body import ORIENTATION, POSITION, VELOCITY
from spider.engines.lanes import (
    LANE_COUNT,
    Triple,
    along,
    broadcast,
    clamp,
    dot,
    layout,
    read,
    read3,
    read_quaternion,
    times,
    world_axes,
    write3,
)


class _FrameFields(NamedTuple):
    """The rows of a frame, in the order of a `Trajectory`'s arrays."""

    place: int = 3
    velocity: int = 3
    attitude: int = 3
    """`x_front`, `z_front` and `y_up`."""
    size: int = 0


class _SenseFields(NamedTuple):
    """The rows of the senses, in the order of `body.SENSES`."""

    velocity: int = 3
    attitude: int = 3
    attitude_rate: int = 3


_FRAME, _SENSES = layout(_FrameFields()), layout(_SenseFields())


class Sensors(Struct):
    """What `sense` reads and writes. Each array has a column for each spider."""

    lanes: Constant
    speed_gain: float
    rate_gain: float
    limit_gain: float
    """The inverse of the speed past which a spider has exploded."""
    pose: Rows[np.float32]
    origin: Rows[np.float32]
    """Where each spider started, on the ground."""
    senses: Rows[np.float32]
    frames: Rows[np.float32]
    """Frame after frame, each with the rows of a `Trajectory`."""


@inline
def _clamped(reading: Triple) -> Triple:
    return clamp(reading[0], -1, 1), clamp(reading[1], -1, 1), clamp(reading[2], -1, 1)


@kernel
def sense(sensors: Sensors, frame: int, previous: int) -> None:
    """Write a frame and the nine senses. Rates are changes since the frame `previous`, which may be the same one.

    Once a spider has exploded, its place is nan in every frame.
    """
    pose, frames, senses = sensors.pose, sensors.frames, sensors.senses
    now, before = frame * _FRAME.size, previous * _FRAME.size
    for first in range(0, sensors.lanes, LANE_COUNT):
        north, up, east = world_axes(read_quaternion(pose, ORIENTATION, first))
        velocity, attitude = read3(pose, VELOCITY, first), (north[0], east[0], up[1])
        place = along(read3(pose, POSITION, first), read3(sensors.origin, 0, first), -1)
        share_of_limit = times(velocity, sensors.limit_gain)
        # This is 0, unless the last place or the orientation is nan or infinite. Then it is nan, and fails the test.
        zero_or_nan = 0 * (read(frames, before + _FRAME.place, first) + up[1])
        is_stable = dot(share_of_limit, share_of_limit) + zero_or_nan <= 1
        write3(frames, now + _FRAME.place, first, times(place, where(is_stable, broadcast(1), broadcast(np.nan))))
        write3(frames, now + _FRAME.velocity, first, velocity)
        write3(frames, now + _FRAME.attitude, first, attitude)
        change = along(attitude, read3(frames, before + _FRAME.attitude, first), -1)
        write3(senses, _SENSES.velocity, first, _clamped(times(velocity, sensors.speed_gain)))
        write3(senses, _SENSES.attitude, first, _clamped(attitude))
        write3(senses, _SENSES.attitude_rate, first, _clamped(times(change, sensors.rate_gain)))
