"""The hexapod's equations of motion, in its head's frame and in free fall.

Velocities are the head's spin and speed, and each leg's three joint rates. The mass matrix is factored leg by leg, and
then what is left of the head's 6x6 block. In the resulting *balanced* coordinates the mass matrix is the identity, so
an impulse along a balanced direction changes the balanced velocity by just that much.
"""

import math

import numpy as np

from neurogeny.compiled.kernels import inline, routine
from neurogeny.compiled.structs import Array, Constant, Rows, Struct
from neurogeny.compiled.vectors import Vector, multiply_add, where
from spider.body import BEARINGS, HEAD, HIP_RADIUS, KNEE, LIFT, POSE_ROWS, SHIN, SWING, THIGH
from spider.engines.lanes import (
    Space,
    Triple,
    along,
    clamp,
    cross,
    dot,
    every,
    get,
    get3,
    plus,
    put,
    put3,
    read,
    read3,
    sine_and_cosine,
    times,
)

SPIN, ANGLES, RATES, IMPULSES = POSE_ROWS, POSE_ROWS + 3, POSE_ROWS + 21, POSE_ROWS + 39
"""Rows of the state, after the pose."""
HIP, KNEE_POINT, FOOT, HINGE, FACTOR, COUPLING, CHANGE, LEG_SIZE = 0, 3, 6, 9, 12, 16, 34, 37
"""Places in a leg's working space. `CHANGE` is this step's change in its balanced velocity."""
HEAD_FACTOR, HEAD_CHANGE, HEAD_SIZE = 0, 36, 42

_FORWARD, _RIGHTWARD = tuple(map(math.cos, BEARINGS)), tuple(map(math.sin, BEARINGS))
_HEAD_MASS, (_HEAD_ABOUT, _HEAD_ACROSS) = HEAD.mass, HEAD.inertias
_THIGH, _THIGH_MASS, (_THIGH_ABOUT, _THIGH_ACROSS) = THIGH.length, THIGH.mass, THIGH.inertias
_SHIN, _SHIN_MASS, (_SHIN_ABOUT, _SHIN_ACROSS) = SHIN.length, SHIN.mass, SHIN.inertias
_LIMIT_STIFFNESS, _LIMIT_RECOVERY = 50_000.0, 0.1
"""A joint that is past its limit undoes only this share in a step. Any more and it rattles, and spiders creep."""


class Batch(Struct):
    """Spiders that never meet, and working space for one batch of them."""

    lanes: Constant
    substeps: Constant
    interval: float
    gravity: float
    friction: float
    stiffness: float
    damping: float
    limits: Rows[np.float64]
    commands: Rows[np.float32]
    state: Rows[np.float32]
    head: Array[np.float32]
    legs: Rows[np.float32]
    contacts: Rows[np.float32]


@inline
def _spun(direction: Triple, about: float, across: float, spin: Triple) -> Triple:
    """A capsule's inertia times a spin."""
    return along(times(spin, across), direction, (about - across) * dot(direction, spin))


@inline
def _torque(direction: Triple, about: float, across: float, spin: Triple, spin_rate: Triple) -> Triple:
    """Euler's equation for a capsule."""
    gyroscopic = times(cross(spin, direction), (about - across) * dot(direction, spin))
    return plus(_spun(direction, about, across, spin_rate), gyroscopic)


@inline
def _swept(arm: Triple, spin: Triple, spin_rate: Triple) -> Triple:
    """The acceleration of an arm's end."""
    return plus(cross(spin_rate, arm), cross(spin, cross(spin, arm)))


@inline
def _add_mass(head: Space, centre: Triple, mass: float, direction: Triple, about: float, across: float) -> None:
    """Add a capsule, as if it were fixed, to the lower triangle of the head's mass matrix: spin first, then speed."""
    moment, excess = times(centre, mass), times(direction, about - across)
    for row in range(3):
        put(head, 7 * row, get(head, 7 * row) + dot(moment, centre) + across)
        put(head, 7 * (row + 3), get(head, 7 * (row + 3)) + mass)
        for column in range(row + 1):
            value = multiply_add(excess[row], direction[column], get(head, 6 * row + column))
            put(head, 6 * row + column, multiply_add(-moment[row], centre[column], value))
        following, last = (row + 1) % 3, (row + 2) % 3
        put(head, 6 * (row + 3) + following, get(head, 6 * (row + 3) + following) + moment[last])
        put(head, 6 * (row + 3) + last, get(head, 6 * (row + 3) + last) - moment[following])


@inline
def _spring(batch: Batch, first: int, leg: int, axis: int, angle: Vector, rate: Vector) -> tuple[Vector, Vector]:
    """A joint's torque, and the inertia to add that makes its stiff limits implicit.

    The damping is explicit, as in PyBullet. If it were implicit, the engines would rank gaits less alike.
    """
    low, high, interval = batch.limits[axis][0], batch.limits[axis][1], batch.interval
    target = multiply_add(clamp(read(batch.commands, 3 * leg + axis, first), -1, 1), (high - low) / 2, (high + low) / 2)
    coming = multiply_add(rate, interval, angle) - (1 - _LIMIT_RECOVERY) * (angle - clamp(angle, low, high))
    excess = coming - clamp(coming, low, high)
    torque = batch.stiffness * (target - angle) - batch.damping * rate - _LIMIT_STIFFNESS * excess
    return torque, where(excess != 0, every(_LIMIT_STIFFNESS * interval**2), 0)


@inline
def balanced(leg: Space, lift: Vector, swing: Vector, knee: Vector) -> Triple:
    """Joint impulses in balanced coordinates. The swing is at right angles to the other two, so it stands alone."""
    first = lift * get(leg, FACTOR)
    return first, swing * get(leg, FACTOR + 1), (knee - first * get(leg, FACTOR + 3)) * get(leg, FACTOR + 2)


@inline
def joint_rates(leg: Space, velocity: Triple) -> Triple:
    """The reverse, for a balanced velocity from which the head's part has been taken."""
    knee = velocity[2] * get(leg, FACTOR + 2)
    return (velocity[0] - knee * get(leg, FACTOR + 3)) * get(leg, FACTOR), velocity[1] * get(leg, FACTOR + 1), knee


@inline
def _couple(leg: Space, first: int, lift: Triple, swing: Triple, knee: Triple) -> None:
    """Store three components of the momentum that each joint gives the whole, in balanced coordinates."""
    for index in range(3):
        put3(leg, COUPLING + 3 * (first + index), balanced(leg, lift[index], swing[index], knee[index]))


@routine
def _prepare_leg(batch: Batch, first: int, number: int) -> None:
    """Place a leg, factor its mass matrix, and add its inertia and its reaction to the head's."""
    leg, head, zero = batch.legs[number], batch.head, every(0)
    angles, rates = read3(batch.state, ANGLES + 3 * number, first), read3(batch.state, RATES + 3 * number, first)
    forward, rightward, up = _FORWARD[number], _RIGHTWARD[number], (zero, every(1), zero)
    sine, cosine = sine_and_cosine(angles[SWING])
    outward = (forward * cosine + rightward * sine, zero, rightward * cosine - forward * sine)
    hinge, hip = (outward[2], zero, -outward[0]), (every(HIP_RADIUS * forward), zero, every(HIP_RADIUS * rightward))
    sine, cosine = sine_and_cosine(angles[LIFT])
    thigh = (outward[0] * cosine, -sine, outward[2] * cosine)
    sine, cosine = sine_and_cosine(angles[LIFT] + angles[KNEE])
    shin = (-outward[0] * sine, -cosine, -outward[2] * sine)
    thigh_arm, knee_arm, lower_arm = times(thigh, _THIGH / 2), times(thigh, _THIGH), times(shin, _SHIN / 2)
    shin_arm = plus(knee_arm, lower_arm)
    put3(leg, HIP, hip)
    put3(leg, KNEE_POINT, plus(hip, knee_arm))
    put3(leg, FOOT, along(plus(hip, knee_arm), shin, _SHIN))
    put3(leg, HINGE, hinge)
    _add_mass(head, plus(hip, thigh_arm), _THIGH_MASS, thigh, _THIGH_ABOUT, _THIGH_ACROSS)
    _add_mass(head, plus(hip, shin_arm), _SHIN_MASS, shin, _SHIN_ABOUT, _SHIN_ACROSS)

    # Newton and Euler: the force and the moment about the hip that the present motion needs.
    spin = read3(batch.state, SPIN, first)
    swung = along(spin, up, rates[SWING])
    thigh_spin = along(swung, hinge, rates[LIFT])
    shin_spin = along(thigh_spin, hinge, rates[KNEE])
    thigh_spin_rate = along(times(cross(spin, up), rates[SWING]), cross(swung, hinge), rates[LIFT])
    shin_spin_rate = along(thigh_spin_rate, cross(thigh_spin, hinge), rates[KNEE])
    at_hip, at_knee = cross(spin, cross(spin, hip)), _swept(knee_arm, thigh_spin, thigh_spin_rate)
    thigh_force = times(along(at_hip, at_knee, 0.5), _THIGH_MASS)
    shin_force = times(plus(plus(at_hip, at_knee), _swept(lower_arm, shin_spin, shin_spin_rate)), _SHIN_MASS)
    knee_moment = plus(
        _torque(shin, _SHIN_ABOUT, _SHIN_ACROSS, shin_spin, shin_spin_rate), cross(lower_arm, shin_force)
    )
    hip_moment = plus(knee_moment, _torque(thigh, _THIGH_ABOUT, _THIGH_ACROSS, thigh_spin, thigh_spin_rate))
    hip_moment = plus(hip_moment, cross(knee_arm, along(shin_force, thigh_force, 0.5)))
    force = plus(thigh_force, shin_force)
    put3(head, HEAD_CHANGE, along(get3(head, HEAD_CHANGE), plus(hip_moment, cross(hip, force)), -batch.interval))
    put3(head, HEAD_CHANGE + 3, along(get3(head, HEAD_CHANGE + 3), force, -batch.interval))

    # The momentum, and its moment about the hip, from a unit rate of each joint.
    centre = along(times(thigh_arm, _THIGH_MASS), shin_arm, _SHIN_MASS)
    knee_push, lift_push, swing_push = (
        times(cross(hinge, lower_arm), _SHIN_MASS),
        cross(hinge, centre),
        cross(up, centre),
    )
    thigh_inertia, shin_distance = _THIGH_ACROSS + _THIGH_MASS * _THIGH**2 / 4, _SHIN_MASS * dot(shin_arm, shin_arm)
    lift_inertia = shin_distance + (thigh_inertia + _SHIN_ACROSS)
    shared_inertia = _SHIN_MASS * dot(shin_arm, lower_arm) + _SHIN_ACROSS
    swing_moment = plus(_spun(thigh, _THIGH_ABOUT, thigh_inertia, up), _spun(shin, _SHIN_ABOUT, _SHIN_ACROSS, up))
    swing_moment = along(along(swing_moment, up, shin_distance), shin_arm, -_SHIN_MASS * shin_arm[1])

    lift_torque, lift_extra = _spring(batch, first, number, LIFT, angles[LIFT], rates[LIFT])
    swing_torque, swing_extra = _spring(batch, first, number, SWING, angles[SWING], rates[SWING])
    knee_torque, knee_extra = _spring(batch, first, number, KNEE, angles[KNEE], rates[KNEE])
    lift_factor = 1 / np.sqrt(lift_inertia + lift_extra)
    shared = shared_inertia * lift_factor
    knee_factor = 1 / np.sqrt(knee_extra + (_SHIN_ACROSS + _SHIN_MASS * _SHIN**2 / 4) - shared * shared)
    put3(leg, FACTOR, (lift_factor, 1 / np.sqrt(swing_moment[1] + swing_extra), knee_factor))
    put(leg, FACTOR + 3, shared)
    lift_moment = along(cross(hip, lift_push), hinge, lift_inertia)
    knee_turn = along(cross(hip, knee_push), hinge, shared_inertia)
    _couple(leg, 0, lift_moment, plus(cross(hip, swing_push), swing_moment), knee_turn)
    _couple(leg, 3, lift_push, swing_push, knee_push)
    torques = lift_torque - dot(hinge, hip_moment), swing_torque - hip_moment[1], knee_torque - dot(hinge, knee_moment)
    put3(leg, CHANGE, times(balanced(leg, torques[0], torques[1], torques[2]), batch.interval))


@inline
def take_leg_part(leg: Space, impulse: Triple, space: Space, index: int) -> None:
    """From six components of an impulse on the head, take what a balanced impulse on a leg accounts for."""
    for row in range(6):
        put(space, index + row, get(space, index + row) - dot(get3(leg, COUPLING + 3 * row), impulse))


@inline
def balance_head(head: Space, space: Space, index: int) -> None:
    """Forward substitution, in place. The factor's diagonal is kept inverted."""
    for row in range(6):
        value = get(space, index + row)
        for column in range(row):
            value = multiply_add(-get(head, 6 * row + column), get(space, index + column), value)
        put(space, index + row, value * get(head, 7 * row))


@inline
def unbalance_head(head: Space) -> None:
    """Back substitution: turn the head's balanced change into one of spin and speed."""
    for row in range(5, -1, -1):
        value = get(head, HEAD_CHANGE + row)
        for later in range(row + 1, 6):
            value = multiply_add(-get(head, 6 * later + row), get(head, HEAD_CHANGE + later), value)
        put(head, HEAD_CHANGE + row, value * get(head, 7 * row))


@routine
def prepare(batch: Batch, first: int) -> None:
    """Factor a batch's mass matrices, and find the change in velocity that it would have in the air."""
    head, zero = batch.head, every(0)
    for index in range(HEAD_SIZE):
        put(head, index, zero)
    up, spin, none = (zero, every(1), zero), read3(batch.state, SPIN, first), (zero, zero, zero)
    _add_mass(head, none, _HEAD_MASS, up, _HEAD_ABOUT, _HEAD_ACROSS)
    put3(head, HEAD_CHANGE, times(_torque(up, _HEAD_ABOUT, _HEAD_ACROSS, spin, none), -batch.interval))
    for number in range(6):
        _prepare_leg(batch, first, number)
        leg = batch.legs[number]
        take_leg_part(leg, get3(leg, CHANGE), head, HEAD_CHANGE)
        for row in range(6):
            for column in range(row + 1):
                part = dot(get3(leg, COUPLING + 3 * row), get3(leg, COUPLING + 3 * column))
                put(head, 6 * row + column, get(head, 6 * row + column) - part)
    for row in range(6):  # Cholesky's factorisation.
        for column in range(row + 1):
            value = get(head, 6 * row + column)
            for earlier in range(column):
                value = multiply_add(-get(head, 6 * row + earlier), get(head, 6 * column + earlier), value)
            put(head, 6 * row + column, 1 / np.sqrt(value) if row == column else value * get(head, 7 * column))
    balance_head(head, head, HEAD_CHANGE)
