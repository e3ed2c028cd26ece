"""The batched engine: spiders alone on flat ground, with one spider in each vector lane."""

import numpy as np

from neurogeny.compiled.kernels import inline, kernel, routine
from neurogeny.compiled.structs import aligned_zeros, tuple_of
from spider.body import CONTROL_RATE, ORIENTATION, POSE_ROWS, POSITION, VELOCITY, Capsule
from spider.engines.contacts import begin_contacts, keep_impulses, solve_contacts
from spider.engines.dynamics import back_substitute_head, back_substitute_leg, prepare
from spider.engines.lanes import (
    LANE_COUNT,
    Triple,
    along,
    broadcast,
    cross,
    dot,
    get3,
    plus,
    read3,
    read_quaternion,
    times,
    world_axes,
    write,
    write3,
    write_quaternion,
)
from spider.engines.stability import Physics
from spider.engines.state import CONTACT, HEAD, LEG, LEG_JOINTS, STATE, Batch, Link, angles_row, rates_row

_GROUPS = 32 // LANE_COUNT
"""That are stepped together. The working space of more would not fit in the fastest cache."""
_Batches = tuple_of(Batch, _GROUPS)


@inline
def _turn_head(batch: Batch, first: int, spin: Triple) -> None:
    vector, w = read_quaternion(batch.state, ORIENTATION, first)
    half = times(spin, batch.interval / 2)
    vector, w = along(plus(vector, cross(vector, half)), half, w), w - dot(vector, half)
    scale = 1 / np.sqrt(dot(vector, vector) + w * w)
    write_quaternion(batch.state, ORIENTATION, first, times(vector, scale), w * scale)


@inline
def _falling(batch: Batch, first: int) -> tuple[tuple[Triple, Triple, Triple], Triple]:
    """The world's axes, and the head's velocity after this step's gravity."""
    north, up, east = read3(batch.state, VELOCITY, first)
    axes = world_axes(read_quaternion(batch.state, ORIENTATION, first))
    return axes, (north, up - batch.gravity * batch.interval, east)


@routine
def _begin_substep(batch: Batch, first: int) -> None:
    axes, velocity = _falling(batch, first)
    prepare(batch, first)
    begin_contacts(batch, first, axes, velocity)


@routine
def _finish_substep(batch: Batch, first: int) -> None:
    """Semi-implicit Euler: new velocities, and then positions from those."""
    state, head, interval = batch.state, batch.head, batch.interval
    (north, up, east), velocity = _falling(batch, first)
    keep_impulses(batch, first)
    back_substitute_head(head)
    for leg in range(batch.leg_count):
        rates = plus(read3(state, rates_row(batch, leg), first), back_substitute_leg(batch.legs[leg], head))
        write3(state, rates_row(batch, leg), first, rates)
        write3(state, angles_row(leg), first, along(read3(state, angles_row(leg), first), rates, interval))
    spin = plus(read3(state, STATE.spin, first), get3(head, HEAD.spin_change))
    change = get3(head, HEAD.velocity_change)
    velocity = plus(velocity, (dot(north, change), dot(up, change), dot(east, change)))
    write3(state, STATE.spin, first, spin)
    write3(state, VELOCITY, first, velocity)
    write3(state, POSITION, first, along(read3(state, POSITION, first), velocity, interval))
    _turn_head(batch, first, spin)


@kernel
def _step(batches: tuple[Batch, ...]) -> None:
    any_batch = batches[0]
    for first in range(0, any_batch.lanes, len(batches) * LANE_COUNT):
        groups = min(len(batches), (any_batch.lanes - first) // LANE_COUNT)
        for group in range(groups):
            for joint in range(LEG_JOINTS * any_batch.leg_count):
                write(any_batch.torques, joint, first + group * LANE_COUNT, broadcast(0))
        for _ in range(any_batch.substeps):
            for group in range(groups):
                _begin_substep(batches[group], first + group * LANE_COUNT)
            solve_contacts(batches, groups)
            for group in range(groups):
                _finish_substep(batches[group], first + group * LANE_COUNT)


def _link(capsule: Capsule) -> Link:
    return Link(**capsule._asdict(), about=capsule.inertias[0], across=capsule.inertias[1])


class BatchedArena:
    def __init__(self, physics: Physics, pose: np.ndarray, commands: np.ndarray) -> None:
        body, lanes = physics.body, pose.shape[1]
        legs, joints, contacts = len(body.legs), len(body.joints), 2 * len(body.legs) + 1
        state = aligned_zeros((STATE.joints + 2 * joints + 3 * contacts, lanes), np.float32)
        self.pose, self._angles, self._rates, impulses = (
            state[:POSE_ROWS],
            *np.split(state[STATE.joints :], [joints, 2 * joints]),
        )
        self.pose[:], self._supports = pose, impulses[: 3 * legs : 3]
        self._torques, self._strengths = (aligned_zeros((joints, lanes), np.float32) for _ in range(2))
        self._strengths[:] = 1
        self._batches = _Batches(
            Batch(
                lanes=lanes,
                substeps=physics.rate // CONTROL_RATE,
                interval=1 / physics.rate,
                gravity=physics.gravity,
                friction=physics.friction,
                stiffness=physics.stiffness,
                damping=physics.damping,
                limits=np.array([(low, high, (high + low) / 2, (high - low) / 2) for low, high in body.ranges], "f4"),
                leg_count=legs,
                outward=body.outward,
                head_link=_link(body.head),
                thigh=_link(body.thigh),
                shin=_link(body.shin),
                commands=commands,
                torques=self._torques,
                is_impaired=int(np.isfinite(body.torque_limit)),
                torque_limit=body.torque_limit,
                strengths=self._strengths,
                state=state,
                head=aligned_zeros(HEAD.size * LANE_COUNT, np.float32),
                legs=aligned_zeros((legs, LEG.size * LANE_COUNT), np.float32),
                contacts=aligned_zeros((contacts, CONTACT.size * LANE_COUNT), np.float32),
            )
            for _ in range(_GROUPS)
        )

    def step(self) -> None:
        _step(self._batches)

    def angles(self) -> np.ndarray:
        return self._angles

    def rates(self) -> np.ndarray:
        return self._rates

    def torques(self) -> np.ndarray:
        return self._torques / np.float32(self._batches[0].substeps)

    def contacts(self) -> np.ndarray:
        return self._supports > 0

    def place(self, spider: int, pose: np.ndarray) -> None:
        self.pose[:, spider] = pose

    def shove(self, changes: np.ndarray) -> None:
        self.pose[VELOCITY:, : changes.shape[1]] += changes

    def impair(self, strengths: np.ndarray) -> None:
        self._strengths[:, : strengths.shape[1]] = strengths
        for batch in self._batches:
            batch.is_impaired = 1

    def solids(self) -> np.ndarray:
        return np.zeros((0, 7))

    def close(self) -> None:
        """It holds nothing but memory."""
