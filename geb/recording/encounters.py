"""A sample of one step's kills, births and listening, with the rules of both sides of each."""

from typing import NamedTuple

import numpy as np

from geb.engine import BIRTH, KILL, LISTENING, LONE_REPLACEMENT, REPLACEMENT, Census, Engine
from geb.organisms.heredity import Heredity

RECORDED = {KILL: 60, BIRTH: 12, REPLACEMENT: 16, LISTENING: 16, LONE_REPLACEMENT: 16}
"""The most of each kind that a snapshot keeps."""


class Encounters(NamedTuple):
    rule_sets: Census
    rows: np.ndarray
    """For each: its kind, the places in `rule_sets` of the actor and the other, and its island."""


def _spread(count: int, most: int, step: int) -> np.ndarray:
    """Evenly spaced places. The first changes with the step, so that each place has the same chance."""
    return (
        np.arange(count) if count <= most else ((np.arange(most) + step * 0.6180339887 % 1) * count / most).astype(int)
    )


def _listening(engine: Engine, most: int) -> np.ndarray:
    ends = engine.count_sources().cumsum()
    chosen = _spread(ends[-1], most, engine.step)
    listeners = np.searchsorted(ends, chosen, "right")
    pairs = zip(listeners.tolist(), (chosen - ends[listeners]).tolist(), strict=True)
    squares = np.array([(square, engine.sensed_squares(square)[place]) for square, place in pairs], int)
    return np.column_stack([engine.ids(squares.ravel()).reshape(-1, 2), engine.islands_at(squares.ravel()[::2])])


def sample_encounters(heredity: Heredity, most: dict[int, int]) -> Encounters:
    """`heredity` has seen the latest step."""
    engine, events = heredity.engine, heredity.events
    kinds = np.where(
        events["parents"] == 1, np.where(events["kind"] == REPLACEMENT, LONE_REPLACEMENT, -1), events["kind"]
    )
    kinds[events["kind"] > REPLACEMENT] = -1
    everyone, rows = np.column_stack([events["actor"], events["other"], engine.islands_at(events["square"])]), []
    for kind, limit in most.items():
        pairs = _listening(engine, limit) if kind == LISTENING else everyone[kinds == kind]
        pairs = pairs[_spread(len(pairs), limit, engine.step)]
        rows.append(np.column_stack([np.full(len(pairs), kind), pairs]))
    table = np.concatenate(rows)
    ids, which = np.unique(table[:, 1:3], return_inverse=True)
    census, members = engine.census_of([heredity.genotype(identity) for identity in ids.tolist()])
    table[:, 1:3] = members[which].reshape(-1, 2)
    return Encounters(census, table)
