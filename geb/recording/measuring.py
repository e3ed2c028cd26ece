"""Measuring a world: a row of the series, and a snapshot. Neither changes it."""

import math

import numpy as np

from geb.engine import Census, Engine, components_of
from geb.scenario import PAPER_ACTIONS
from neurogeny.runs.packing import pack_integers

Figures = dict[str, int | float | None]
_COLUMNS = "population births kills turns genotype_bits rules neurons mating_only fighting spinning".split()  # noqa: SIM905
_MEANS = "genotype_bits", "rules", "neurons"


def _with_means(totals: dict[str, int]) -> Figures:
    """An extinct world has none."""
    figures: Figures = dict(totals)
    for name in _MEANS:
        if name in totals:
            figures[name] = totals[name] / totals["population"] if totals["population"] else None
    return figures


def quick_figures(engine: Engine) -> Figures:
    """The series' columns, but for `rules` and those of plugins."""
    return _with_means(engine.totals())


def series_row(engine: Engine) -> Figures:
    figures = _with_means(engine.totals() | {"rules": engine.total_rules()})
    row = {name: figures[name] for name in _COLUMNS}
    for index, name in enumerate(engine.action_names):
        if name not in PAPER_ACTIONS:
            row[f"fired_{name}"] = int(np.count_nonzero(engine.fired() >> index & 1))
    for name, on_organisms in engine.quantities.items():
        amounts = engine.amounts(name, of_living=on_organisms).tolist()
        row[f"mean_{name}"] = math.fsum(amounts) / len(amounts) if amounts else None
    return row


def snapshot_row(engine: Engine, census: Census) -> dict[str, int | bytes | None]:
    """As `Snapshot` reads it, but for its `census`, which `packed_census` gives once the landmarks are known."""
    listed, owners = components_of(census.text, census.lengths)
    components, which = np.unique(listed, return_inverse=True)
    shadow, interactions = engine.shadow_census(), engine.interactions()
    return {
        "complexity": engine.complexity(),
        "census": None,
        "components": pack_integers(components, np.bincount(which, census.counts[owners]).astype(np.int64)),
        "shadow_components": pack_integers(np.unique(components_of(shadow.text, shadow.lengths)[0]))
        if shadow
        else None,
        "interactions": pack_integers(np.array(interactions.shape), interactions),
    }


def packed_census(census: Census, landmarks: np.ndarray) -> bytes:
    return pack_integers(census.counts, census.lengths, census.text, landmarks)
