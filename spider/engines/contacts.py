"""Feet, knees and head against flat ground: warm-started projected Gauss-Seidel, with a friction cone.

A contact that is far from the ground in every lane is skipped. In any one lane, a far contact gives exactly no impulse,
so a spider moves the same whatever its neighbours in the batch do.
"""

import numpy as np

from neurogeny.compiled.kernels import inline, routine
from neurogeny.compiled.vectors import Vector, bits_of, maximum, minimum, multiply_add, where
from neurogeny.compiled.words import lowest_bit
from spider.body import HEAD, KNEE, LIFT, POSITION, SHIN, SWING, THIGH
from spider.engines.dynamics import (
    CHANGE,
    FOOT,
    HEAD_CHANGE,
    HINGE,
    HIP,
    IMPULSES,
    KNEE_POINT,
    RATES,
    SPIN,
    Batch,
    balance_head,
    balanced,
    take_leg_part,
)
from spider.engines.lanes import (
    Space,
    Triple,
    along,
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
    write3,
)

CONTACTS = 13
"""Six feet, six knees and the head."""
_LEG_PART, _OFFSET, _RESPONSE, _IMPULSE, _ROW_SIZE = 6, 9, 10, 11, 12
"""A contact has a row for up, north and east. Each starts with the balanced direction of its impulse on the head."""
_UP, _NORTH, _EAST = 0, _ROW_SIZE, 2 * _ROW_SIZE
CONTACT_SIZE = 3 * _ROW_SIZE

_SWEEPS = 6
_NEAR = 0.1
_RECOVERY = 0.2
"""The share of any overlap with the ground that is undone in a step."""
_FOOT_RADIUS, _KNEE_RADIUS, _HEAD_RADIUS, _HEAD_LENGTH = SHIN.radius, THIGH.radius, HEAD.radius, HEAD.length

Motion = tuple[Triple, Triple, Triple]
"""Balanced changes in the head's spin and speed, and in one leg's joint rates."""


@inline
def _sphere(batch: Batch, contact: int, up: Triple) -> tuple[Triple, float]:
    if contact < 6:
        return get3(batch.legs[contact], FOOT), _FOOT_RADIUS
    if contact < 12:
        return get3(batch.legs[contact - 6], KNEE_POINT), _KNEE_RADIUS
    return (every(0), where(up[1] > 0, every(-_HEAD_LENGTH / 2), _HEAD_LENGTH / 2), every(0)), _HEAD_RADIUS


@routine
def _set_row(batch: Batch, first: int, contact: int, row: int, point: Triple, direction: Triple) -> None:
    """Fill in a row's balanced direction, its response to its own impulse, and its speed from spin and joints."""
    space, leg = batch.contacts[contact], batch.legs[contact % 6]
    hinge, moment = get3(leg, HINGE), cross(point, direction)
    at_hip = plus(moment, cross(direction, get3(leg, HIP)))
    at_knee = plus(moment, cross(direction, get3(leg, KNEE_POINT)))
    lift, swing, knee = (
        dot(hinge, at_hip) * (contact < 12),
        at_hip[1] * (contact < 12),
        dot(hinge, at_knee) * (contact < 6),
    )
    rates, on_leg = read3(batch.state, RATES + 3 * (contact % 6), first), balanced(leg, lift, swing, knee)
    speed = (
        dot(moment, read3(batch.state, SPIN, first)) + lift * rates[LIFT] + swing * rates[SWING] + knee * rates[KNEE]
    )
    put3(space, row, moment)
    put3(space, row + 3, direction)
    take_leg_part(leg, on_leg, space, row)
    balance_head(batch.head, space, row)
    put3(space, row + _LEG_PART, on_leg)
    put(space, row + _OFFSET, speed)
    put(space, row + _RESPONSE, _speed_from(space, row, (get3(space, row), get3(space, row + 3), on_leg)))


@inline
def _speed_from(space: Space, row: int, motion: Motion) -> Vector:
    on_head = dot(get3(space, row), motion[0]) + dot(get3(space, row + 3), motion[1])
    return on_head + dot(get3(space, row + _LEG_PART), motion[2])


@inline
def _pushed(motion: Motion, space: Space, row: int, impulse: Vector) -> Motion:
    return (
        along(motion[0], get3(space, row), impulse),
        along(motion[1], get3(space, row + 3), impulse),
        along(motion[2], get3(space, row + _LEG_PART), impulse),
    )


@inline
def _wanted(space: Space, row: int, motion: Motion) -> Vector:
    """The impulse that would stop a row."""
    speed = _speed_from(space, row, motion) + get(space, row + _OFFSET)
    return multiply_add(-speed, get(space, row + _RESPONSE), get(space, row + _IMPULSE))


@inline
def _settle(motion: Motion, space: Space, row: int, impulse: Vector) -> Motion:
    change = impulse - get(space, row + _IMPULSE)
    put(space, row + _IMPULSE, impulse)
    return _pushed(motion, space, row, change)


@inline
def _begin_contact(
    batch: Batch, first: int, contact: int, axes: tuple[Triple, Triple, Triple], velocity: Triple
) -> bool:
    """Set up a contact with last step's impulses. False if it is far from the ground in every lane."""
    (north, up, east), space, leg = axes, batch.contacts[contact], batch.legs[contact % 6]
    centre, radius = _sphere(batch, contact, up)
    gap = read(batch.state, POSITION + 1, first) + dot(centre, up) - radius
    near = gap < _NEAR
    if not bits_of(near):
        write3(batch.state, IMPULSES + 3 * contact, first, (every(0), every(0), every(0)))
        return False
    point = along(centre, up, -radius)
    allowed = where(gap > 0, gap, gap * _RECOVERY) * (1 / batch.interval)
    directions, speeds = (up, north, east), (velocity[1] + allowed, velocity[0], velocity[2])
    motion = get3(batch.head, HEAD_CHANGE), get3(batch.head, HEAD_CHANGE + 3), get3(leg, CHANGE)
    for index in range(3):
        row = index * _ROW_SIZE
        _set_row(batch, first, contact, row, point, directions[index])
        put(space, row + _OFFSET, get(space, row + _OFFSET) + speeds[index])
        put(space, row + _IMPULSE, where(near, read(batch.state, IMPULSES + 3 * contact + index, first), 0))
        motion = _pushed(motion, space, row, get(space, row + _IMPULSE))
    # One response for both sliding directions keeps friction against the slide, whichever way that is.
    sliding = where(near, 1 / maximum(get(space, _NORTH + _RESPONSE), get(space, _EAST + _RESPONSE)), 0)
    put(space, _UP + _RESPONSE, where(near, 1 / get(space, _UP + _RESPONSE), 0))
    put(space, _NORTH + _RESPONSE, sliding)
    put(space, _EAST + _RESPONSE, sliding)
    put3(batch.head, HEAD_CHANGE, motion[0])
    put3(batch.head, HEAD_CHANGE + 3, motion[1])
    put3(leg, CHANGE, motion[2])
    return True


@routine
def meet_ground(batch: Batch, first: int, axes: tuple[Triple, Triple, Triple], velocity: Triple) -> None:
    """Add the ground's impulses to a batch's balanced changes. `velocity` is the head's, with this step's fall."""
    touching = 0
    for contact in range(CONTACTS):
        touching |= _begin_contact(batch, first, contact, axes, velocity) << contact
    spin, speed = get3(batch.head, HEAD_CHANGE), get3(batch.head, HEAD_CHANGE + 3)
    for _ in range(_SWEEPS):
        left = touching
        while left:
            contact = lowest_bit(left)
            space, leg = batch.contacts[contact], batch.legs[contact % 6]
            motion = spin, speed, get3(leg, CHANGE)
            support = maximum(_wanted(space, _UP, motion), 0)
            motion = _settle(motion, space, _UP, support)
            north, east = _wanted(space, _NORTH, motion), _wanted(space, _EAST, motion)
            grip = minimum(support * batch.friction / np.sqrt(multiply_add(north, north, east * east + 1e-20)), 1)
            spin, speed, joints = _settle(_settle(motion, space, _NORTH, north * grip), space, _EAST, east * grip)
            put3(leg, CHANGE, joints)
            left &= left - 1
    put3(batch.head, HEAD_CHANGE, spin)
    put3(batch.head, HEAD_CHANGE + 3, speed)
    while touching:
        contact = lowest_bit(touching)
        space = batch.contacts[contact]
        impulses = get(space, _UP + _IMPULSE), get(space, _NORTH + _IMPULSE), get(space, _EAST + _IMPULSE)
        write3(batch.state, IMPULSES + 3 * contact, first, impulses)
        touching &= touching - 1
