"""The batched engine: this body alone on flat ground, with one spider in each vector lane."""

import numpy as np

from neurogeny.compiled.kernels import inline, kernel
from neurogeny.compiled.structs import aligned_zeros
from spider.body import CONTROL_RATE, JOINTS, ORIENTATION, POSE_ROWS, POSITION, VELOCITY, joint_limits
from spider.engines import LANE_COUNT
from spider.engines.contacts import solve_contacts
from spider.engines.dynamics import back_substitute_head, back_substitute_leg, prepare
from spider.engines.lanes import (
    Triple,
    along,
    cross,
    dot,
    get3,
    plus,
    read3,
    read_quaternion,
    times,
    world_axes,
    write3,
    write_quaternion,
)
from spider.engines.stability import Physics
from spider.engines.state import CONTACT, CONTACT_COUNT, HEAD, LEG, LEG_COUNT, STATE, Batch, angles_row, rates_row


@inline
def _turn_head(batch: Batch, first: int, spin: Triple) -> None:
    vector, w = read_quaternion(batch.state, ORIENTATION, first)
    half = times(spin, batch.interval / 2)
    vector, w = along(plus(vector, cross(vector, half)), half, w), w - dot(vector, half)
    scale = 1 / np.sqrt(dot(vector, vector) + w * w)
    write_quaternion(batch.state, ORIENTATION, first, times(vector, scale), w * scale)


@inline
def _substep(batch: Batch, first: int) -> None:
    """Semi-implicit Euler: new velocities, and then positions from those."""
    state, head, interval = batch.state, batch.head, batch.interval
    axes = north, up, east = world_axes(read_quaternion(state, ORIENTATION, first))
    velocity = read3(state, VELOCITY, first)
    velocity = velocity[0], velocity[1] - batch.gravity * interval, velocity[2]
    prepare(batch, first)
    solve_contacts(batch, first, axes, velocity)
    back_substitute_head(head)
    for leg in range(LEG_COUNT):
        rates = plus(read3(state, rates_row(leg), first), back_substitute_leg(batch.legs[leg], head))
        write3(state, rates_row(leg), first, rates)
        write3(state, angles_row(leg), first, along(read3(state, angles_row(leg), first), rates, interval))
    spin = plus(read3(state, STATE.spin, first), get3(head, HEAD.spin_change))
    change = get3(head, HEAD.velocity_change)
    velocity = plus(velocity, (dot(north, change), dot(up, change), dot(east, change)))
    write3(state, STATE.spin, first, spin)
    write3(state, VELOCITY, first, velocity)
    write3(state, POSITION, first, along(read3(state, POSITION, first), velocity, interval))
    _turn_head(batch, first, spin)


@kernel
def _step(batch: Batch) -> None:
    for first in range(0, batch.lanes, LANE_COUNT):
        for _ in range(batch.substeps):
            _substep(batch, first)


class BatchedArena:
    def __init__(self, physics: Physics, pose: np.ndarray, commands: np.ndarray) -> None:
        state = aligned_zeros((STATE.size, pose.shape[1]), np.float32)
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
            head=aligned_zeros(HEAD.size * LANE_COUNT, np.float32),
            legs=aligned_zeros((LEG_COUNT, LEG.size * LANE_COUNT), np.float32),
            contacts=aligned_zeros((CONTACT_COUNT, CONTACT.size * LANE_COUNT), np.float32),
        )

    def step(self) -> None:
        _step(self._batch)

    def angles(self) -> np.ndarray:
        return self._batch.state[STATE.angles : STATE.angles + len(JOINTS)].copy()

    def place(self, spider: int, pose: np.ndarray) -> None:
        self.pose[:, spider] = pose

    def solids(self) -> np.ndarray:
        return np.zeros((0, 7))

    def close(self) -> None:
        """It holds nothing but memory."""
