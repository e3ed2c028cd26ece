"""No plugin crashes the process or records nonsense."""

import math

import numba
import numpy as np
import pytest

import geb
from neurogeny.errors import InputError, NeurogenyError
from neurogeny.plugins import PluginGroup


@pytest.fixture
def world_with(monkeypatch):
    """A world with one more action, as if it were installed."""

    def make(action, **settings):
        find, load = PluginGroup._find, PluginGroup.load
        monkeypatch.setattr(PluginGroup, "_find", lambda group, name: find(group, "move" if name == "mine" else name))
        monkeypatch.setattr(PluginGroup, "load", lambda group, name: action if name == "mine" else load(group, name))
        return geb.World(rng=1, **{"length": 5, "world.actions": ["reproduce", "mine"], **settings})

    return make


def throw(turn, drive):
    if turn.heading() % 90 < 5:
        ahead = turn.ahead()
        turn.push((-3 * ahead[0], -3 * ahead[1]), 6.4)
    turn.rotate(7.0)


def test_a_push_longer_than_the_world_wraps_round(world_with):
    world = world_with(geb.action(prefix="000", reach=4, threshold=0)(throw), founders=8, **{"world.actions": ["mine"]})
    start = world.organisms.squares.tolist()
    for _ in range(300):
        world.advance(1)
        now = world.organisms
        assert (now.y.astype(int) * 5 + now.x.astype(int)).tolist() == now.squares.tolist()
    assert len(now) == 8
    assert now.squares.tolist() != start


def misbehave(turn, drive, how=0):
    if how == 0:
        turn.breed(turn.here(), turn.ahead())
    elif how == 1:
        turn.kill((-(2**63), 0))
    else:
        turn.set("age", turn.here(), 1e308)


@pytest.mark.parametrize(("how", "words"), [(0, "breed with itself"), (1, "beyond the reach"), (2, "huge")])
def test_a_request_that_cannot_be_met_raises(world_with, how, words):
    action = geb.action(prefix="000", reach=1, threshold=0, organisms={"age": geb.Quantity(5)})(misbehave)
    world = world_with(action, **{"actions.mine.how": how})
    assert world.organisms.to_frame()[["age", "quantity_age"]].iloc[0].tolist() == [0, 5]
    with pytest.raises(NeurogenyError, match=f"the action mine .*{words}"):
        world.advance(5)


@pytest.mark.parametrize(
    ("quantities", "words"),
    [
        ({"food": geb.Quantity(math.nan)}, "nan"),
        ({"food": geb.Quantity(1e308)}, "huge"),
        ({"food": geb.Quantity("lots")}, "not a number"),
        ({"food": geb.Quantity(), "Food": geb.Quantity()}, "letter case"),
        ({"a\0b": geb.Quantity()}, "printable"),
        ({"food": 1.0}, "geb.Quantity"),
        ({"food": geb.Quantity(signal=1)}, "signal"),
    ],
)
def test_a_quantity_that_would_spoil_a_run_is_refused(world_with, quantities, words):
    with pytest.raises(InputError, match=words):
        world_with(geb.action(prefix="000", reach=0, squares=quantities)(throw))


GAIN = 1.0
TABLE = np.arange(10**6, dtype=float)


def swell(turn, drive, limit=math.inf, place=np.int32(7)):  # noqa: B008
    turn.set("size", turn.here(), min(limit, GAIN * TABLE[place]))


def test_an_action_reads_large_arrays_and_the_present_value_of_a_constant(world_with, monkeypatch, tmp_path):
    action = geb.action(prefix="000", reach=np.int64(0), threshold=0, squares={"size": geb.Quantity()})(swell)
    for gain in 1.0, 2.0:
        monkeypatch.setitem(globals(), "GAIN", gain)
        (world := world_with(action)).advance(5)
        assert world.summary()["mean_size"] == 7 * gain
    world.save(tmp_path)
    assert geb.World.load(tmp_path, at=3).summary()["mean_size"] == 14


@numba.njit
def look_up(place):
    return TABLE[place]


def overreach(turn, drive):
    turn.rotate(look_up(10**12 * turn.step()))


def test_a_helpers_indices_are_checked_even_if_it_was_compiled_earlier(world_with):
    assert look_up(3) == 3
    with pytest.raises(NeurogenyError, match="IndexError"):
        world_with(geb.action(prefix="000", reach=0, threshold=0)(overreach)).advance(5)
