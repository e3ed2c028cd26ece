"""The batched engine: this body alone on flat ground, with one spider in each vector lane."""

import numpy as np

from neurogeny.compiled.kernels import inline, kernel
from neurogeny.compiled.structs import aligned_zeros
from neurogeny.compiled.vectors import store
from spider.body import CONTROL_RATE, JOINTS, ORIENTATION, POSE_ROWS, POSITION, VELOCITY, joint_limits
from spider.engines import LANE_COUNT
from spider.engines.contacts import CONTACT_SIZE, CONTACTS, meet_ground
from spider.engines.dynamics import (
    ANGLES,
    CHANGE,
    COUPLING,
    HEAD_CHANGE,
    HEAD_SIZE,
    IMPULSES,
    LEG_SIZE,
    RATES,
    SPIN,
    Batch,
    joint_rates,
    prepare,
    unbalance_head,
)
from spider.engines.lanes import Triple, along, cross, dot, get, get3, plus, read, read3, times, world_axes, write3
from spider.engines.stability import Physics


@inline
def _turn(batch: Batch, first: int, spin: Triple) -> None:
    vector, w = read3(batch.state, ORIENTATION, first), read(batch.state, ORIENTATION + 3, first)
    half = times(spin, batch.interval / 2)
    vector, w = along(plus(vector, cross(vector, half)), half, w), w - dot(vector, half)
    scale = 1 / np.sqrt(dot(vector, vector) + w * w)
    write3(batch.state, ORIENTATION, first, times(vector, scale))
    store(batch.state[ORIENTATION + 3], first, w * scale)


@inline
def _substep(batch: Batch, first: int) -> None:
    """Semi-implicit Euler: new velocities, and then positions from those."""
    state, head, interval = batch.state, batch.head, batch.interval
    axes = world_axes(read3(state, ORIENTATION, first), read(state, ORIENTATION + 3, first))
    velocity = read3(state, VELOCITY, first)
    velocity = velocity[0], velocity[1] - batch.gravity * interval, velocity[2]
    prepare(batch, first)
    meet_ground(batch, first, axes, velocity)
    unbalance_head(head)
    for number in range(6):
        leg = batch.legs[number]
        change = get3(leg, CHANGE)
        for row in range(6):
            change = along(change, get3(leg, COUPLING + 3 * row), -get(head, HEAD_CHANGE + row))
        rates = plus(read3(state, RATES + 3 * number, first), joint_rates(leg, change))
        write3(state, RATES + 3 * number, first, rates)
        write3(state, ANGLES + 3 * number, first, along(read3(state, ANGLES + 3 * number, first), rates, interval))
    spin, push = plus(read3(state, SPIN, first), get3(head, HEAD_CHANGE)), get3(head, HEAD_CHANGE + 3)
    velocity = plus(velocity, (dot(axes[0], push), dot(axes[1], push), dot(axes[2], push)))
    write3(state, SPIN, first, spin)
    write3(state, VELOCITY, first, velocity)
    write3(state, POSITION, first, along(read3(state, POSITION, first), velocity, interval))
    _turn(batch, first, spin)


@kernel
def _step(batch: Batch) -> None:
    for first in range(0, batch.lanes, LANE_COUNT):
        for _ in range(batch.substeps):
            _substep(batch, first)


class BatchedArena:
    def __init__(self, physics: Physics, pose: np.ndarray, commands: np.ndarray) -> None:
        state = aligned_zeros((IMPULSES + 3 * CONTACTS, pose.shape[1]), np.float32)
        self.pose = state[:POSE_ROWS]
        self.pose[:] = pose
        self._batch = Batch(
            lanes=pose.shape[1],
            substeps=physics.rate // CONTROL_RATE,
            interval=1 / physics.rate,
            gravity=physics.gravity,
            friction=physics.friction,
            stiffness=physics.stiffness,
            damping=physics.damping,
            limits=joint_limits(physics.hip_swing),
            commands=commands,
            state=state,
            head=aligned_zeros(HEAD_SIZE * LANE_COUNT, np.float32),
            legs=aligned_zeros((6, LEG_SIZE * LANE_COUNT), np.float32),
            contacts=aligned_zeros((CONTACTS, CONTACT_SIZE * LANE_COUNT), np.float32),
        )

    def step(self) -> None:
        _step(self._batch)

    def angles(self) -> np.ndarray:
        return self._batch.state[ANGLES : ANGLES + len(JOINTS)].copy()

    def place(self, spider: int, pose: np.ndarray) -> None:
        self.pose[:, spider] = pose

    def solids(self) -> np.ndarray:
        return np.zeros((0, 7))

    def close(self) -> None:
        """It holds nothing but memory."""
