"""The batched engine's memory: each spider's state, and the working space for stepping a group of them.

Each class below gives its fields' widths, in vectors, and `layout` turns those into places. So `get3(leg, LEG.foot)` is
the position of a leg's foot. `dynamics` explains *normalised* coordinates and the factors of the mass matrix.
"""

from typing import NamedTuple

import numpy as np

from neurogeny.compiled.kernels import inline
from neurogeny.compiled.structs import Array, Constant, FixedFloat, Rows, Struct
from spider.body import AXES, POSE_ROWS
from spider.engines.lanes import layout

LEG_JOINTS = len(AXES)
FREEDOMS = 6
"""The head's degrees of freedom: three of spin, and then three of velocity."""


class StateFields(NamedTuple):
    """The rows of `Batch.state`, which is all that lasts from one physics step to the next."""

    pose: int = POSE_ROWS
    """This comes first, so `body`'s `POSITION`, `ORIENTATION` and `VELOCITY` are rows of the state too."""
    spin: int = 3
    """The head's angular velocity, in its own frame."""
    joints: int = 0
    """From here on, rows depend on the number of legs. See `angles_row`, `rates_row` and `impulses_row`."""


class HeadFields(NamedTuple):
    """The head's working space."""

    matrix: int = FREEDOMS * FREEDOMS
    """The lower triangle of its block of the mass matrix, and later of its Cholesky factor. See `matrix_entry`."""
    spin_change: int = 3
    velocity_change: int = 3
    """These two are this step's change in its velocity: first `p`, then `inv(L) p`, and last `dv`."""
    size: int = 0


class LegFields(NamedTuple):
    """A leg's working space. Points and directions are in the head's frame."""

    hip: int = 3
    knee: int = 3
    foot: int = 3
    hinge: int = 3
    """The direction of the lift's axis, which is also the knee's."""
    lift_factor: int = 1
    swing_factor: int = 1
    knee_factor: int = 1
    """These three are the inverted diagonal of the Cholesky factor of the leg's block of the mass matrix."""
    shared_factor: int = 1
    """That factor's only other entry, which joins the lift to the knee."""
    coupling: int = FREEDOMS * LEG_JOINTS
    """The momentum that each normalised joint rate gives the whole spider. See `coupling_row`."""
    change: int = LEG_JOINTS
    """This step's change in the leg's normalised velocity."""
    size: int = 0


class ConstraintFields(NamedTuple):
    """The working space for one direction, such as up, of one contact."""

    on_spin: int = 3
    on_velocity: int = 3
    on_joints: int = LEG_JOINTS
    """These three are the change in normalised velocity that a unit impulse makes."""
    initial_speed: int = 1
    """The point's speed in this direction before this step's changes. Upward, the speed that it may sink is added."""
    response: int = 1
    """The change in the point's speed that a unit impulse makes."""
    effective_mass: int = 1
    """The inverse of the response, as the solver uses it. It is 0 for a contact that is far from the ground."""
    impulse: int = 1
    """The impulse that has been applied so far."""
    size: int = 0


STATE, HEAD, LEG = layout(StateFields()), layout(HeadFields()), layout(LegFields())
CONSTRAINT = layout(ConstraintFields())


class ContactFields(NamedTuple):
    """A contact's working space: a constraint for each direction."""

    up: int = CONSTRAINT.size
    north: int = CONSTRAINT.size
    east: int = CONSTRAINT.size
    size: int = 0


CONTACT = layout(ContactFields())


class Link(Struct):
    """A capsule, with its moments of inertia about its axis and across it."""

    radius: FixedFloat
    length: FixedFloat
    mass: FixedFloat
    about: FixedFloat
    across: FixedFloat


class Batch(Struct):
    """Spiders that never meet, and working space for one group of them. Several batches share the same spiders."""

    lanes: Constant
    """The number of spiders, padded to a multiple of sixteen."""
    substeps: Constant
    """Physics steps in a control step."""
    interval: FixedFloat
    """Seconds in a physics step."""
    gravity: FixedFloat
    friction: FixedFloat
    stiffness: FixedFloat
    damping: FixedFloat
    limits: Rows[np.float32]
    """For each of a leg's joints: its least and greatest angle, their middle, and half the way between them."""
    leg_count: Constant
    """The spheres that can touch the ground, or contacts, are in this order: the feet, the knees and the head."""
    outward: Rows[np.float64]
    """For each leg, its direction."""
    head_link: Link
    thigh: Link
    shin: Link
    commands: Rows[np.float32]
    """A row for each joint and a column for each spider."""
    torques: Rows[np.float32]
    """The same: each spring's, summed over the physics steps of the last control step."""
    is_impaired: Constant
    """Whether the next two apply."""
    torque_limit: float
    strengths: Rows[np.float32]
    """The same: the share of its stiffness that each joint has, or `LOCKED`."""
    state: Rows[np.float32]
    """The rows of `STATE`, and a column for each spider."""
    head: Array[np.float32]
    """The fields of `HEAD`."""
    legs: Rows[np.float32]
    """For each leg, the fields of `LEG`."""
    contacts: Rows[np.float32]
    """For each contact, the fields of `CONTACT`."""
    near_ground: int
    """A bit for each contact that is, in some lane."""


@inline
def angles_row(leg: int) -> int:
    """The first of a leg's three angles in the state."""
    return STATE.joints + LEG_JOINTS * leg


@inline
def rates_row(batch: Batch, leg: int) -> int:
    """The first of a leg's three joint rates in the state."""
    return angles_row(batch.leg_count + leg)


@inline
def impulses_row(batch: Batch, contact: int) -> int:
    """The first of a contact's three last impulses in the state: up, north and east."""
    return angles_row(2 * batch.leg_count) + 3 * contact


@inline
def matrix_entry(row: int, column: int) -> int:
    """Where the head's working space has an entry of its matrix."""
    return HEAD.matrix + FREEDOMS * row + column


@inline
def coupling_row(freedom: int) -> int:
    """Where a leg's working space has the three joints' coupling to one of the head's freedoms."""
    return LEG.coupling + LEG_JOINTS * freedom
