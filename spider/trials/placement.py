"""Where spiders start a trial. A set of places has two rows, metres north and east, and a column for each spider."""

import math
from collections.abc import Sequence
from random import Random

import numpy as np

from spider.body import ORIENTATION, POSE_ROWS, VELOCITY, Body, upright
from spider.engines import padded
from spider.engines.scenery import Scenery

_COVER = 0.4
"""The share of a deme's square that spiders cover. Discs that are dropped at random run out of room at 0.55."""


def start_spacing(body: Body) -> float:
    """The least distance between two spiders at the start."""
    return body.span + 0.1


def scattered(count: int, spacing: float, rng: Random) -> np.ndarray:
    """Random places in a square about the centre, where no two spiders touch."""
    side, places, misses = spacing * math.sqrt(count * math.pi / 4 / _COVER), np.zeros((0, 2)), 0
    while len(places) < count:
        place = np.array([rng.random() - 0.5, rng.random() - 0.5]) * side
        if (((places - place) ** 2).sum(axis=1) >= spacing**2).all():
            places, misses = np.vstack([places, place]), 0
        elif (misses := misses + 1) > 1000:  # Rarely, the earlier spiders leave no gap.
            side *= 1.001
    return places.T


def lattice(count: int, spacing: float) -> np.ndarray:
    """Places on a square grid about the centre."""
    side = math.ceil(math.sqrt(count))
    return (np.array(np.divmod(np.arange(count), side)) - (side - 1) / 2) * spacing


def standing_poses(body: Body, places: np.ndarray, headings: Sequence[float], scenery: Scenery) -> np.ndarray:
    """The poses of spiders that stand at rest on the ground, padded to whole vectors."""
    count, lanes = len(headings), padded(len(headings))
    pose = np.zeros((POSE_ROWS, lanes), np.float32)
    pose[[0, 2], :count] = places
    pose[1] = body.standing_height
    if scenery.heights is not None:
        pose[1] += [scenery.height_near(x, z, body.span / 2) for x, z in pose[[0, 2]].T]
    pose[ORIENTATION:VELOCITY] = upright(np.array([*headings, *[0.0] * (lanes - count)]))
    return pose
