"""What a spider senses of its own motion, and what a task sees of it, from the pose that either engine gives."""

import numpy as np

from neurogeny.compiled.kernels import kernel
from neurogeny.compiled.structs import Constant, Rows, Struct
from neurogeny.compiled.vectors import where
from spider.body import ORIENTATION, POSITION, VELOCITY
from spider.engines import LANE_COUNT
from spider.engines.lanes import along, clamp, dot, every, read, read3, times, world_axes, write3
from spider.tasks import FRAME_ROWS


class Sensors(Struct):
    lanes: Constant
    speed_gain: float
    rate_gain: float
    limit_gain: float
    """The inverse of the speed past which a spider has exploded."""
    pose: Rows[np.float32]
    origin: Rows[np.float32]
    senses: Rows[np.float32]
    frames: Rows[np.float32]
    """Frame after frame, each with the rows of a `Trajectory`."""


@kernel
def sense(sensors: Sensors, frame: int, previous: int) -> None:
    """Write a frame and the nine senses. Rates are changes since the frame `previous`, which may be the same one.

    Once a spider has exploded, its place is nan in every frame.
    """
    pose, frames, row = sensors.pose, sensors.frames, frame * FRAME_ROWS
    for first in range(0, sensors.lanes, LANE_COUNT):
        north, up, east = world_axes(read3(pose, ORIENTATION, first), read(pose, ORIENTATION + 3, first))
        velocity, attitude = read3(pose, VELOCITY, first), (north[0], east[0], up[1])
        place = along(read3(pose, POSITION, first), read3(sensors.origin, 0, first), -1)
        # Anything nan or infinite, now or in the last place, makes this nan.
        haste = times(velocity, sensors.limit_gain)
        strain = dot(haste, haste) + 0 * (read(frames, previous * FRAME_ROWS, first) + up[1])
        write3(frames, row, first, times(place, where(strain <= 1, every(1), every(np.nan))))
        write3(frames, row + 3, first, velocity)
        write3(frames, row + 6, first, attitude)
        change = along(attitude, read3(frames, previous * FRAME_ROWS + 6, first), -1)
        readings = times(velocity, sensors.speed_gain), attitude, times(change, sensors.rate_gain)
        for group in range(3):
            x, y, z = readings[group]
            write3(sensors.senses, 3 * group, first, (clamp(x, -1, 1), clamp(y, -1, 1), clamp(z, -1, 1)))
