"""A spider's equations of motion, in its head's frame and in free fall.

A spider's velocities are three joint rates for each leg, and the head's spin (3) and speed (3). A step solves
`M dv = p` for their change `dv`, where `M` is the mass matrix and `p` the impulse of springs, inertial forces and
contacts. Gravity accelerates every part alike, so `batched` just adds it to the head's velocity.

Legs touch each other only through the head, so `M` has the shape of an arrowhead, and so has its Cholesky factor:

        | A0          B0' |               | L0              |      A  3x3  a leg's block
    M = |    ...      ... |  = L L',  L = |    ...          |      B  6x3  its coupling to the head
        |         A5  B5' |               |         L5      |      H  6x6  the spider as one rigid body
        | B0 ...  B5  H   |               | C0 ...  C5   Lh |

with `Li Li' = Ai`, `Ci = Bi inv(Li')` and `Lh Lh' = H - sum(Ci Ci')`. We call `inv(L) p` a *normalised* impulse,
and `L' dv` a normalised change in velocity. The two are equal: in these coordinates the mass matrix is the identity, so
the contact solver needs only dot products. One physics step is:

1. `prepare` builds `M` from composite rigid bodies and the inertial forces by Newton and Euler's equations, factors
   `M`, and normalises the impulse that the spider would have in the air.
2. `contacts.solve_contacts` adds the ground's impulses. `forward_substitute_leg`, `less_coupling` and
   `forward_substitute_head`, in that order, normalise each.
3. `back_substitute_head` and `back_substitute_leg` give `dv`.

Every number here is a vector of a group of spiders' values, and `first` is the column of the first of those spiders.
`state` names the fields: `LEG.*_factor` is `Li`, `LEG.coupling` is `Ci`, and `HEAD.matrix` is `H` and then `Lh`.
Runs must repeat bit for bit, so the order of the arithmetic matters, and so does each `multiply_add`.
"""

import numpy as np

from neurogeny.compiled.kernels import inline, routine
from neurogeny.compiled.vectors import Vector, multiply_add, where
from spider.body import KNEE, LIFT, SWING
from spider.engines.lanes import (
    Space,
    Triple,
    add,
    along,
    broadcast,
    clamp,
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
    sine_and_cosine,
    subtract,
    times,
    write,
)
from spider.engines.state import (
    FREEDOMS,
    HEAD,
    LEG,
    LEG_JOINTS,
    STATE,
    Batch,
    Link,
    angles_row,
    coupling_row,
    matrix_entry,
    rates_row,
)

SPIN, SPEED = 0, 3
"""The first of each among the head's six freedoms."""
_LIMIT_STIFFNESS = 50_000.0
_LOCK_INERTIA = 10_000.0
"""A locked joint is given so much, and the torque to stop that in one step."""
_LIMIT_RECOVERY = 0.1
"""The share of its excess that a joint past its limit undoes in a step. With more it rattles, and spiders creep."""


@inline
def _angular_momentum(direction: Triple, about: float, across: float, spin: Triple) -> Triple:
    """The inertia of a capsule that points in a direction, times a spin."""
    return along(times(spin, across), direction, (about - across) * dot(direction, spin))


@inline
def _torque(direction: Triple, link: Link, spin: Triple, spin_rate: Triple) -> Triple:
    """Euler's equation for a capsule."""
    gyroscopic = times(cross(spin, direction), (link.about - link.across) * dot(direction, spin))
    return plus(_angular_momentum(direction, link.about, link.across, spin_rate), gyroscopic)


@inline
def _end_acceleration(arm: Triple, spin: Triple, spin_rate: Triple) -> Triple:
    """The acceleration of a turning arm's end, relative to its start."""
    return plus(cross(spin_rate, arm), cross(spin, cross(spin, arm)))


@inline
def _add_mass(head: Space, centre: Triple, direction: Triple, link: Link) -> None:
    """Add a capsule, as if it were fixed to the head, to the lower triangle of the head's block."""
    moment, excess = times(centre, link.mass), times(direction, link.about - link.across)
    for axis in range(3):
        spin, speed = SPIN + axis, SPEED + axis
        put(head, matrix_entry(spin, spin), get(head, matrix_entry(spin, spin)) + dot(moment, centre) + link.across)
        add(head, matrix_entry(speed, speed), link.mass)
        for other in range(axis + 1):
            entry = matrix_entry(spin, SPIN + other)
            value = multiply_add(excess[axis], direction[other], get(head, entry))
            put(head, entry, multiply_add(-moment[axis], centre[other], value))
        following, last = (axis + 1) % 3, (axis + 2) % 3
        add(head, matrix_entry(speed, SPIN + following), moment[last])
        subtract(head, matrix_entry(speed, SPIN + last), moment[following])


@inline
def _spring(batch: Batch, first: int, leg: int, axis: int, angle: Vector, rate: Vector) -> tuple[Vector, Vector]:
    """A joint's torque, and the inertia to add that makes its stiff limits implicit.

    The damping is explicit, as in PyBullet. If it were implicit, the engines would rank gaits less alike.
    """
    low, high, interval = batch.limits[axis][0], batch.limits[axis][1], batch.interval
    joint = LEG_JOINTS * leg + axis
    target = multiply_add(
        clamp(read(batch.commands, joint, first), -1, 1), batch.limits[axis][3], batch.limits[axis][2]
    )
    coming = multiply_add(rate, interval, angle) - (1 - _LIMIT_RECOVERY) * (angle - clamp(angle, low, high))
    excess = coming - clamp(coming, low, high)
    pull, extra = batch.stiffness * (target - angle), where(excess != 0, broadcast(_LIMIT_STIFFNESS * interval**2), 0)
    spring = pull - batch.damping * rate
    torque = spring - _LIMIT_STIFFNESS * excess
    if batch.is_impaired:
        strength = read(batch.strengths, joint, first)
        is_locked = strength < 0
        spring = clamp(pull * strength - batch.damping * rate, -batch.torque_limit, batch.torque_limit)
        spring = where(is_locked, broadcast(0), spring)
        torque = where(is_locked, rate * (-_LOCK_INERTIA / interval), spring - _LIMIT_STIFFNESS * excess)
        extra = where(is_locked, broadcast(_LOCK_INERTIA), extra)
    write(batch.torques, joint, first, read(batch.torques, joint, first) + spring)
    return torque, extra


@inline
def forward_substitute_leg(leg: Space, lift: Vector, swing: Vector, knee: Vector) -> Triple:
    """Normalise impulses on a leg's joints. The swing is at right angles to the other two, so it is separate."""
    normalised_lift = lift * get(leg, LEG.lift_factor)
    normalised_knee = (knee - normalised_lift * get(leg, LEG.shared_factor)) * get(leg, LEG.knee_factor)
    return normalised_lift, swing * get(leg, LEG.swing_factor), normalised_knee


@inline
def back_substitute_leg(leg: Space, head: Space) -> Triple:
    """This step's change in a leg's joint rates. Call `back_substitute_head` first."""
    change, head_change = get3(leg, LEG.change), part(head, HEAD.spin_change)
    for freedom in range(FREEDOMS):
        change = along(change, get3(leg, coupling_row(freedom)), -get(head_change, freedom))
    knee = change[KNEE] * get(leg, LEG.knee_factor)
    lift = (change[LIFT] - knee * get(leg, LEG.shared_factor)) * get(leg, LEG.lift_factor)
    return lift, change[SWING] * get(leg, LEG.swing_factor), knee


@inline
def _couple(leg: Space, freedom: int, lift: Triple, swing: Triple, knee: Triple) -> None:
    """Store the momentum that each joint gives the whole, normalised, for three of the head's freedoms."""
    for axis in range(3):
        put3(leg, coupling_row(freedom + axis), forward_substitute_leg(leg, lift[axis], swing[axis], knee[axis]))


@routine
def _prepare_leg(batch: Batch, first: int, number: int) -> None:
    """Place a leg, factor its mass matrix, and add its inertia and its reaction to the head's."""
    leg, head, zero = batch.legs[number], batch.head, broadcast(0)
    angles, rates = read3(batch.state, angles_row(number), first), read3(batch.state, rates_row(batch, number), first)
    forward, rightward, up = batch.outward[number][0], batch.outward[number][2], (zero, broadcast(1), zero)
    thigh_link, shin_link = batch.thigh, batch.shin

    # Where the leg is: `Body.segments`, written out. `thigh` and `shin` are directions, and offsets such as
    # `hip_to_thigh` end at a segment's centre.
    sine, cosine = sine_and_cosine(angles[SWING])
    outward = (forward * cosine + rightward * sine, zero, rightward * cosine - forward * sine)
    hinge = outward[2], zero, -outward[0]
    hip = broadcast(batch.head_link.radius * forward), zero, broadcast(batch.head_link.radius * rightward)
    sine, cosine = sine_and_cosine(angles[LIFT])
    thigh = (outward[0] * cosine, -sine, outward[2] * cosine)
    sine, cosine = sine_and_cosine(angles[LIFT] + angles[KNEE])
    shin = (-outward[0] * sine, -cosine, -outward[2] * sine)
    hip_to_thigh, hip_to_knee = times(thigh, thigh_link.length / 2), times(thigh, thigh_link.length)
    knee_to_shin = times(shin, shin_link.length / 2)
    hip_to_shin = plus(hip_to_knee, knee_to_shin)
    put3(leg, LEG.hip, hip)
    put3(leg, LEG.knee, plus(hip, hip_to_knee))
    put3(leg, LEG.foot, along(plus(hip, hip_to_knee), shin, shin_link.length))
    put3(leg, LEG.hinge, hinge)
    _add_mass(head, plus(hip, hip_to_thigh), thigh, thigh_link)
    _add_mass(head, plus(hip, hip_to_shin), shin, shin_link)

    # Newton and Euler: the force and the moment about the hip that the present motion needs.
    spin = read3(batch.state, STATE.spin, first)
    swung = along(spin, up, rates[SWING])
    thigh_spin = along(swung, hinge, rates[LIFT])
    shin_spin = along(thigh_spin, hinge, rates[KNEE])
    thigh_spin_rate = along(times(cross(spin, up), rates[SWING]), cross(swung, hinge), rates[LIFT])
    shin_spin_rate = along(thigh_spin_rate, cross(thigh_spin, hinge), rates[KNEE])
    at_hip, at_knee = cross(spin, cross(spin, hip)), _end_acceleration(hip_to_knee, thigh_spin, thigh_spin_rate)
    thigh_force = times(along(at_hip, at_knee, 0.5), thigh_link.mass)
    at_shin = plus(plus(at_hip, at_knee), _end_acceleration(knee_to_shin, shin_spin, shin_spin_rate))
    shin_force = times(at_shin, shin_link.mass)
    knee_moment = plus(_torque(shin, shin_link, shin_spin, shin_spin_rate), cross(knee_to_shin, shin_force))
    hip_moment = plus(knee_moment, _torque(thigh, thigh_link, thigh_spin, thigh_spin_rate))
    hip_moment = plus(hip_moment, cross(hip_to_knee, along(shin_force, thigh_force, 0.5)))
    force = plus(thigh_force, shin_force)
    moment = plus(hip_moment, cross(hip, force))
    put3(head, HEAD.spin_change, along(get3(head, HEAD.spin_change), moment, -batch.interval))
    put3(head, HEAD.velocity_change, along(get3(head, HEAD.velocity_change), force, -batch.interval))

    # The linear and angular momentum from a unit rate of each joint.
    mass_moment = along(times(hip_to_thigh, thigh_link.mass), hip_to_shin, shin_link.mass)
    lift_momentum, swing_momentum = cross(hinge, mass_moment), cross(up, mass_moment)
    knee_momentum = times(cross(hinge, knee_to_shin), shin_link.mass)
    thigh_inertia = thigh_link.across + thigh_link.mass * thigh_link.length**2 / 4
    shin_offset_inertia = shin_link.mass * dot(hip_to_shin, hip_to_shin)
    lift_inertia = shin_offset_inertia + (thigh_inertia + shin_link.across)
    shared_inertia = shin_link.mass * dot(hip_to_shin, knee_to_shin) + shin_link.across
    swing_angular = plus(
        _angular_momentum(thigh, thigh_link.about, thigh_inertia, up),
        _angular_momentum(shin, shin_link.about, shin_link.across, up),
    )
    swing_angular = along(swing_angular, up, shin_offset_inertia)
    swing_angular = along(swing_angular, hip_to_shin, -shin_link.mass * hip_to_shin[1])

    # Factor the leg's block, and find the change that its springs and its own motion make.
    lift_torque, lift_extra = _spring(batch, first, number, LIFT, angles[LIFT], rates[LIFT])
    swing_torque, swing_extra = _spring(batch, first, number, SWING, angles[SWING], rates[SWING])
    knee_torque, knee_extra = _spring(batch, first, number, KNEE, angles[KNEE], rates[KNEE])
    lift_factor = 1 / np.sqrt(lift_inertia + lift_extra)
    shared = shared_inertia * lift_factor
    knee_factor = 1 / np.sqrt(
        knee_extra + (shin_link.across + shin_link.mass * shin_link.length**2 / 4) - shared * shared
    )
    put(leg, LEG.lift_factor, lift_factor)
    put(leg, LEG.swing_factor, 1 / np.sqrt(swing_angular[1] + swing_extra))
    put(leg, LEG.knee_factor, knee_factor)
    put(leg, LEG.shared_factor, shared)
    lift_angular = along(cross(hip, lift_momentum), hinge, lift_inertia)
    knee_angular = along(cross(hip, knee_momentum), hinge, shared_inertia)
    _couple(leg, SPIN, lift_angular, plus(cross(hip, swing_momentum), swing_angular), knee_angular)
    _couple(leg, SPEED, lift_momentum, swing_momentum, knee_momentum)
    torques = lift_torque - dot(hinge, hip_moment), swing_torque - hip_moment[1], knee_torque - dot(hinge, knee_moment)
    put3(leg, LEG.change, times(forward_substitute_leg(leg, torques[0], torques[1], torques[2]), batch.interval))


@inline
def less_coupling(leg: Space, on_joints: Triple, freedom: int, on_head: Triple) -> Triple:
    """Three components of an impulse on the head, less what a normalised impulse on a leg accounts for."""
    return (
        on_head[0] - dot(get3(leg, coupling_row(freedom)), on_joints),
        on_head[1] - dot(get3(leg, coupling_row(freedom + 1)), on_joints),
        on_head[2] - dot(get3(leg, coupling_row(freedom + 2)), on_joints),
    )


@inline
def _less_known(head: Space, row: int, known: tuple[Vector, ...], value: Vector) -> Vector:
    for column in range(len(known)):
        value = multiply_add(-get(head, matrix_entry(row, column)), known[column], value)
    return value * get(head, matrix_entry(row, row))


@inline
def forward_substitute_head(head: Space, spin: Triple, speed: Triple) -> tuple[Triple, Triple]:
    """Normalise an impulse on the head."""
    a = spin[0] * get(head, matrix_entry(0, 0))
    b = _less_known(head, 1, (a,), spin[1])
    c = _less_known(head, 2, (a, b), spin[2])
    d = _less_known(head, 3, (a, b, c), speed[0])
    e = _less_known(head, 4, (a, b, c, d), speed[1])
    return (a, b, c), (d, e, _less_known(head, 5, (a, b, c, d, e), speed[2]))


@inline
def back_substitute_head(head: Space) -> None:
    """Turn the head's normalised change into one of spin and speed, in place."""
    change = part(head, HEAD.spin_change)
    for row in range(FREEDOMS - 1, -1, -1):
        value = get(change, row)
        for later in range(row + 1, FREEDOMS):
            value = multiply_add(-get(head, matrix_entry(later, row)), get(change, later), value)
        put(change, row, value * get(head, matrix_entry(row, row)))


@inline
def _factor_head(head: Space) -> None:
    """Cholesky's factorisation, in place. The diagonal is kept inverted, so that substitution needs no division."""
    for row in range(FREEDOMS):
        for column in range(row + 1):
            value = get(head, matrix_entry(row, column))
            for earlier in range(column):
                left, right = get(head, matrix_entry(row, earlier)), get(head, matrix_entry(column, earlier))
                value = multiply_add(-left, right, value)
            value = 1 / np.sqrt(value) if row == column else value * get(head, matrix_entry(column, column))
            put(head, matrix_entry(row, column), value)


@routine
def prepare(batch: Batch, first: int) -> None:
    """Factor the mass matrix, and find the normalised change in velocity that a spider would have in the air."""
    head, zero = batch.head, broadcast(0)
    for index in range(HEAD.size):
        put(head, index, zero)
    up, spin, none = (zero, broadcast(1), zero), read3(batch.state, STATE.spin, first), (zero, zero, zero)
    _add_mass(head, none, up, batch.head_link)
    put3(head, HEAD.spin_change, times(_torque(up, batch.head_link, spin, none), -batch.interval))
    for number in range(batch.leg_count):
        _prepare_leg(batch, first, number)
        leg = batch.legs[number]
        for freedom in SPIN, SPEED:
            on_head = get3(head, HEAD.spin_change + freedom)
            put3(head, HEAD.spin_change + freedom, less_coupling(leg, get3(leg, LEG.change), freedom, on_head))
        # Subtract the leg's `C C'`. With this in a helper, LLVM unrolls the legs and the code is four times as long.
        for row in range(FREEDOMS):
            coupling = get3(leg, coupling_row(row))
            for column in range(row + 1):
                subtract(head, matrix_entry(row, column), dot(coupling, get3(leg, coupling_row(column))))
    _factor_head(head)
    spin, speed = forward_substitute_head(head, get3(head, HEAD.spin_change), get3(head, HEAD.velocity_change))
    put3(head, HEAD.spin_change, spin)
    put3(head, HEAD.velocity_change, speed)
