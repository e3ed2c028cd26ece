"""Feet, knees and head against flat ground: warm-started projected Gauss-Seidel, with a friction cone.

Each contact is a sphere, with three constraints: up, north and east. `begin_contacts` starts them from the last physics
step's impulses, and `solve_contacts` sweeps over them. A sweep gives each the impulse that would stop it, except that
the ground may only push, and friction is at most its coefficient times that push. Coordinates are normalised, as in
`dynamics`.

A contact that is far from the ground in every lane is skipped. In any one lane, a far contact gives exactly no impulse,
so a spider moves the same whatever its neighbours in the batch do.
"""

import numpy as np

from neurogeny.compiled.kernels import inline, routine
from neurogeny.compiled.vectors import Vector, bits_of, maximum, minimum, multiply_add, where
from neurogeny.compiled.words import lowest_bit
from spider.body import KNEE, LIFT, POSITION, SWING
from spider.engines.dynamics import SPEED, SPIN, forward_substitute_head, forward_substitute_leg, less_coupling
from spider.engines.lanes import (
    Space,
    Triple,
    add,
    along,
    broadcast,
    cross,
    dot,
    get,
    get3,
    part,
    plus,
    put,
    put3,
    read,
    read3,
    write3,
)
from spider.engines.state import (
    CONSTRAINT,
    CONTACT,
    HEAD,
    LEG,
    STATE,
    Batch,
    impulses_row,
    rates_row,
)

_SWEEPS = 6
_NEAR = 0.1
"""Metres from the ground within which a contact is solved."""
_RECOVERY = 0.2
"""The share of any overlap with the ground that is undone in a physics step."""

Motion = tuple[Triple, Triple, Triple]
"""Normalised changes in the head's spin and speed, and in one leg's joint rates."""


@inline
def _leg_of(batch: Batch, contact: int) -> int:
    """The head's contact is given the first leg, on whose joints it has no effect."""
    return contact - batch.leg_count * ((contact >= batch.leg_count) + (contact >= 2 * batch.leg_count))


@inline
def _constraints(batch: Batch, contact: int) -> tuple[Space, Space, Space]:
    space = batch.contacts[contact]
    return part(space, CONTACT.up), part(space, CONTACT.north), part(space, CONTACT.east)


@inline
def _sphere(batch: Batch, contact: int, up: Triple) -> tuple[Triple, float]:
    """A contact's centre and radius. The head's is at whichever end of its capsule is lower."""
    if contact < batch.leg_count:
        return get3(batch.legs[contact], LEG.foot), batch.shin.radius
    if contact < 2 * batch.leg_count:
        return get3(batch.legs[contact - batch.leg_count], LEG.knee), batch.thigh.radius
    half = batch.head_link.length / 2
    return (broadcast(0), where(up[1] > 0, broadcast(-half), half), broadcast(0)), batch.head_link.radius


@routine
def _set_constraint(
    batch: Batch, first: int, contact: int, constraint: Space, point: Triple, direction: Triple
) -> None:
    """Fill in what a unit impulse at a point does, and the point's speed from the spin and the joints."""
    leg = batch.legs[_leg_of(batch, contact)]
    hinge, moment = get3(leg, LEG.hinge), cross(point, direction)
    at_hip = plus(moment, cross(direction, get3(leg, LEG.hip)))
    at_knee = plus(moment, cross(direction, get3(leg, LEG.knee)))
    is_on_leg, is_foot = contact < 2 * batch.leg_count, contact < batch.leg_count
    lift, swing, knee = dot(hinge, at_hip) * is_on_leg, at_hip[1] * is_on_leg, dot(hinge, at_knee) * is_foot
    spin, rates = (
        read3(batch.state, STATE.spin, first),
        read3(batch.state, rates_row(batch, _leg_of(batch, contact)), first),
    )
    speed = dot(moment, spin) + lift * rates[LIFT] + swing * rates[SWING] + knee * rates[KNEE]
    on_joints = forward_substitute_leg(leg, lift, swing, knee)
    put3(constraint, CONSTRAINT.on_spin, less_coupling(leg, on_joints, SPIN, moment))
    put3(constraint, CONSTRAINT.on_velocity, less_coupling(leg, on_joints, SPEED, direction))
    put3(constraint, CONSTRAINT.on_joints, on_joints)
    put(constraint, CONSTRAINT.initial_speed, speed)


@inline
def _normalise(head: Space, constraint: Space) -> None:
    """Finish `_set_constraint`. Each line here waits for the last, so a contact's three are best done together."""
    spin, speed = forward_substitute_head(
        head, get3(constraint, CONSTRAINT.on_spin), get3(constraint, CONSTRAINT.on_velocity)
    )
    put3(constraint, CONSTRAINT.on_spin, spin)
    put3(constraint, CONSTRAINT.on_velocity, speed)
    put(
        constraint,
        CONSTRAINT.response,
        _gain_in_speed(constraint, (spin, speed, get3(constraint, CONSTRAINT.on_joints))),
    )


@inline
def _gain_in_speed(constraint: Space, motion: Motion) -> Vector:
    """What a motion adds to the point's speed in the constraint's direction."""
    spin, speed, joints = motion
    of_head = dot(get3(constraint, CONSTRAINT.on_spin), spin) + dot(get3(constraint, CONSTRAINT.on_velocity), speed)
    return of_head + dot(get3(constraint, CONSTRAINT.on_joints), joints)


@inline
def _pushed(motion: Motion, constraint: Space, impulse: Vector) -> Motion:
    spin, speed, joints = motion
    return (
        along(spin, get3(constraint, CONSTRAINT.on_spin), impulse),
        along(speed, get3(constraint, CONSTRAINT.on_velocity), impulse),
        along(joints, get3(constraint, CONSTRAINT.on_joints), impulse),
    )


@inline
def _stopping_impulse(constraint: Space, motion: Motion) -> Vector:
    """The whole impulse that would leave the point no speed in the constraint's direction."""
    speed = _gain_in_speed(constraint, motion) + get(constraint, CONSTRAINT.initial_speed)
    return multiply_add(-speed, get(constraint, CONSTRAINT.effective_mass), get(constraint, CONSTRAINT.impulse))


@inline
def _set_impulse(motion: Motion, constraint: Space, impulse: Vector) -> Motion:
    """Replace a constraint's impulse, and return the motion that results."""
    change = impulse - get(constraint, CONSTRAINT.impulse)
    put(constraint, CONSTRAINT.impulse, impulse)
    return _pushed(motion, constraint, change)


@inline
def _motion(batch: Batch, leg: Space) -> Motion:
    return get3(batch.head, HEAD.spin_change), get3(batch.head, HEAD.velocity_change), get3(leg, LEG.change)


@inline
def _keep_motion(batch: Batch, leg: Space, motion: Motion) -> None:
    put3(batch.head, HEAD.spin_change, motion[0])
    put3(batch.head, HEAD.velocity_change, motion[1])
    put3(leg, LEG.change, motion[2])


@inline
def _begin_contact(
    batch: Batch, first: int, contact: int, axes: tuple[Triple, Triple, Triple], velocity: Triple
) -> bool:
    """Set up a contact with the last step's impulses. False if it is far from the ground in every lane."""
    (north, up, east), leg = axes, batch.legs[_leg_of(batch, contact)]
    centre, radius = _sphere(batch, contact, up)
    _, height, _ = read3(batch.state, POSITION, first)
    gap = height + dot(centre, up) - radius
    near = gap < _NEAR
    if not bits_of(near):
        write3(batch.state, impulses_row(batch, contact), first, (broadcast(0), broadcast(0), broadcast(0)))
        return False
    point = along(centre, up, -radius)
    allowed_sink_speed = where(gap > 0, gap, gap * _RECOVERY) * (1 / batch.interval)
    directions, head_speeds = (up, north, east), (velocity[1] + allowed_sink_speed, velocity[0], velocity[2])
    for index in range(3):
        constraint = part(batch.contacts[contact], index * CONSTRAINT.size)
        _set_constraint(batch, first, contact, constraint, point, directions[index])
        add(constraint, CONSTRAINT.initial_speed, head_speeds[index])
    for constraint in _constraints(batch, contact):
        _normalise(batch.head, constraint)
    motion = _motion(batch, leg)
    for index in range(3):
        constraint = part(batch.contacts[contact], index * CONSTRAINT.size)
        impulse = where(near, read(batch.state, impulses_row(batch, contact) + index, first), 0)
        put(constraint, CONSTRAINT.impulse, impulse)
        motion = _pushed(motion, constraint, impulse)
    upward, northward, eastward = _constraints(batch, contact)
    # One mass for both sliding directions keeps friction against the slide, whichever way that is.
    sliding_response = maximum(get(northward, CONSTRAINT.response), get(eastward, CONSTRAINT.response))
    sliding_mass = where(near, 1 / sliding_response, 0)
    put(upward, CONSTRAINT.effective_mass, where(near, 1 / get(upward, CONSTRAINT.response), 0))
    put(northward, CONSTRAINT.effective_mass, sliding_mass)
    put(eastward, CONSTRAINT.effective_mass, sliding_mass)
    _keep_motion(batch, leg, motion)
    return True


@routine
def begin_contacts(batch: Batch, first: int, axes: tuple[Triple, Triple, Triple], velocity: Triple) -> None:
    """`velocity` is the head's, after this step's gravity."""
    near_ground = 0
    for contact in range(2 * batch.leg_count + 1):
        near_ground |= _begin_contact(batch, first, contact, axes, velocity) << contact
    batch.near_ground = near_ground


@inline
def _solve_contact(batch: Batch, contact: int) -> None:
    (upward, northward, eastward), leg = _constraints(batch, contact), batch.legs[_leg_of(batch, contact)]
    motion = _motion(batch, leg)
    support = maximum(_stopping_impulse(upward, motion), 0)
    motion = _set_impulse(motion, upward, support)
    north, east = _stopping_impulse(northward, motion), _stopping_impulse(eastward, motion)
    friction_scale = minimum(support * batch.friction / np.sqrt(multiply_add(north, north, east * east + 1e-20)), 1)
    motion = _set_impulse(motion, northward, north * friction_scale)
    _keep_motion(batch, leg, _set_impulse(motion, eastward, east * friction_scale))


@routine
def solve_contacts(batches: tuple[Batch, ...], groups: int) -> None:
    """Add the ground's impulses to the normalised changes.

    Each contact must wait for the one before, so groups take turns, and the processor works on several at once.
    """
    near_ground = 0
    for group in range(groups):
        near_ground |= batches[group].near_ground
    for _ in range(_SWEEPS):
        remaining = near_ground
        while remaining:
            contact = lowest_bit(remaining)
            for group in range(groups):
                if batches[group].near_ground >> contact & 1:
                    _solve_contact(batches[group], contact)
            remaining &= remaining - 1


@inline
def keep_impulses(batch: Batch, first: int) -> None:
    """Store them in the state, for the next step to start from."""
    near_ground = batch.near_ground
    while near_ground:
        contact = lowest_bit(near_ground)
        upward, northward, eastward = _constraints(batch, contact)
        impulses = (
            get(upward, CONSTRAINT.impulse),
            get(northward, CONSTRAINT.impulse),
            get(eastward, CONSTRAINT.impulse),
        )
        write3(batch.state, impulses_row(batch, contact), first, impulses)
        near_ground &= near_ground - 1
