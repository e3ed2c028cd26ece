"""A world's state as plain arrays, which do not depend on how the engine happens to lay it out.

The digest is a hash of `simulated_state`, and stored runs must keep their digests. So a new array may join it only in
worlds that use something new, and `load` must accept a checkpoint that lacks it.
"""

import hashlib
from collections.abc import Iterable

import numpy as np

from geb.engine.allocation import places_in
from geb.engine.host import Host
from geb.engine.specs import QuantitySpec
from geb.engine.state import FULL_TURN, SQUARE_BITS
from neurogeny.errors import InputError
from neurogeny.runs import packing
from neurogeny.runs.protocol import Arrays

_COUNTERS = ("step", "population", "births", "kills", "turns", "last_birth")
_FIELDS = ("x", "y", "heading", "passes", "id", "actor_parent", "mate_parent")


def simulated_state(host: Host) -> Arrays:
    """One row for each organism, row by row of the world."""
    host.require_whole_step()
    world, living = host.world, host.living
    organisms = world.organisms[living]
    genotypes, sizes = world.pool.packed(organisms["genotype"])
    state = {
        "length": np.array([world.length], np.int64),
        "counters": np.array([getattr(world, name) for name in _COUNTERS], np.int64),
        **{name: np.ascontiguousarray(organisms[name]) for name in _FIELDS},
        "fired": organisms["fired"].astype(np.int32),
        "genotypes": genotypes,
        "genotype_sizes": sizes,
        "outputs": world.outputs[living],
        "vetoes": world.vetoes[living],
        "drives": world.drives[living, : len(host.spec.actions)],
        "actions": _as_array(one.name for one in host.spec.actions),
    }
    for amounts, one in zip(world.amounts, host.spec.quantities, strict=True):
        state[_quantity_key(one)] = amounts[living] if one.on_organisms else amounts.copy()
    if host.spec.walls is not None:
        state["walls"] = np.packbits(host.spec.walls)
    if deaths := {cause: count for cause, count in host.deaths.items() if count}:
        state["causes"], state["deaths"] = _as_array(deaths), np.array(list(deaths.values()), np.int64)
    if host.added:
        state["added"] = np.array([host.added], np.int64)
    return state


def _as_array(names: Iterable[str]) -> np.ndarray:
    return np.frombuffer("\n".join(names).encode(), np.uint8)


def _as_names(array: np.ndarray) -> list[str]:
    return array.tobytes().decode().split("\n")


def _quantity_key(quantity: QuantitySpec) -> str:
    return f"{'organisms' if quantity.on_organisms else 'squares'}.{quantity.name}"


def grid_key(quantity: str) -> str:
    """Under this, a checkpoint says which grid a quantity began with. If it is loaded with another, that is used."""
    return f"grid.{quantity.lower()}"


def _grid_hash(grid: np.ndarray) -> np.ndarray:
    return np.frombuffer(hashlib.sha256(grid.tobytes()).digest(), np.uint8)


def digest(host: Host) -> str:
    """Streams are keyed by the seed and the step, so those two stand for them."""
    return packing.digest(host.world.seed, simulated_state(host))


def save(host: Host) -> Arrays:
    world, shadow = host.world, host.shadow
    saved = simulated_state(host)
    saved["interactions"] = world.interactions.copy()
    saved |= {grid_key(one.name): _grid_hash(one.grid) for one in host.spec.quantities if one.grid is not None}
    if shadow.enabled:
        saved["shadow_genotypes"], saved["shadow_sizes"] = shadow.pool.packed(shadow.rows[: shadow.count])
    return saved


def _load_organisms(host: Host, saved: Arrays, squares: np.ndarray) -> None:
    world = host.world
    for name in _FIELDS:
        world.organisms[name][squares] = saved[name]
    world.pool.fill(saved["genotypes"], saved["genotype_sizes"])
    rows = np.concatenate([squares, np.setdiff1d(np.arange(world.squares), squares)])
    world.organisms["genotype"][rows] = np.arange(world.squares)
    # In a fork, brains may have another size, and actions may come, go or change places.
    for name in ("outputs", "vetoes"):
        array = getattr(world, name)
        width = min(array.shape[1], saved[name].shape[1])
        array[squares, :width] = saved[name][:, :width]
    before = _as_names(saved["actions"])
    world.organisms["fired"][squares] = 0
    for index, one in enumerate(host.spec.actions):
        if one.name in before:
            world.drives[squares, index] = saved["drives"][:, before.index(one.name)]
            world.organisms["fired"][squares] |= (saved["fired"] >> before.index(one.name) & 1).astype(
                np.uint16
            ) << index


def _load_amounts(host: Host, saved: Arrays, squares: np.ndarray) -> None:
    for amounts, one in zip(host.world.amounts, host.spec.quantities, strict=True):
        key = _quantity_key(one)
        if one.grid is not None and not (
            key in saved and np.array_equal(saved.get(grid_key(one.name), []), _grid_hash(one.grid))
        ):
            amounts[:] = one.grid.ravel()
        elif key in saved:
            amounts[squares if one.on_organisms else slice(None)] = saved[key]


def load(host: Host, saved: Arrays) -> None:
    """Fill an empty world. If its map is new, some may be left standing in walls."""
    world = host.world
    if saved["length"][0] != world.length:
        raise InputError(
            f"world.length: a saved world keeps its length of {saved['length'][0]}. "
            "To put its organisms in another, export their genotypes and use world.founders_file"
        )
    span = world.length << SQUARE_BITS
    squares = (saved["y"] >> SQUARE_BITS).astype(np.int64) * world.length + (saved["x"] >> SQUARE_BITS)
    sizes = saved["genotype_sizes"]
    # Compiled code checks no bounds.
    limits = [
        (saved["x"], 0, span),
        (saved["y"], 0, span),
        (saved["heading"], 0, FULL_TURN),
        (saved["passes"], 0, 2**15),
    ]
    limits += [(sizes, 1, 64 * saved["genotypes"].shape[1]), (np.diff(squares), 1, world.squares)]
    if "shadow_sizes" in saved:
        limits += [(saved["shadow_sizes"], 1, 64 * saved["shadow_genotypes"].shape[1])]
        limits += [(np.array([len(saved["shadow_sizes"])]), len(squares), len(squares) + 1)]
    if len(squares) != saved["counters"][1] or any(
        ((values < low) | (values >= end)).any() for values, low, end in limits
    ):
        raise InputError("the saved world is damaged: its organisms are not ones that a world can hold")

    for name, value in zip(_COUNTERS, saved["counters"].tolist(), strict=True):
        setattr(world, name, value)
    world.order_step = world.step
    if "deaths" in saved:
        host.other_deaths.update(dict(zip(_as_names(saved["causes"]), saved["deaths"].tolist(), strict=True)))
    host.added = int(saved.get("added", [0])[0])
    _load_organisms(host, saved, squares)
    _load_amounts(host, saved, squares)
    places_in(world)[np.divmod(squares, world.length)] = 0  # Marks the living for `regrow`, which shows where they are.
    host.regrow()
    # Format 1 counted each kind by pairs of 16 "landmark" rule sets.
    interactions = saved["interactions"].reshape(-1, 16 * 16 if "landmarks" in saved else 1).sum(axis=1)
    world.interactions[: len(interactions)] = interactions
    if host.shadow.enabled and "shadow_sizes" in saved:
        host.fill_shadow(saved["shadow_genotypes"], saved["shadow_sizes"])
    elif host.shadow.enabled:
        host.reset_shadow()
