"""Measuring a world: a row of the series, and a snapshot. Neither changes it."""

import math
import re
from collections.abc import Mapping, Sequence

import numpy as np

from geb.changes.events import call_plugin
from geb.engine import ADDED, LARGEST_AMOUNT, Census, Engine, components_of
from geb.organisms.population import Population
from geb.plugins.choosing import ChosenMeasure
from geb.recording.encounters import Encounters
from geb.recording.gene_pools import gene_pools
from geb.scenario import PAPER_ACTIONS
from neurogeny.errors import InputError
from neurogeny.runs.packing import pack_integers
from neurogeny.values import plain

Figures = dict[str, int | float | None]
COLUMNS = "population births kills turns genotype_bits rules neurons mating_only fighting spinning".split()  # noqa: SIM905
_RESERVED = "clock step state until seed seconds digest frozen forked_from failure needs run case replicate"
"""Beside the series' columns, in `status` and in a sweep's summary."""
_SHADOW_SAMPLE, _FEWEST_PLANTED = 20, 6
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
    row = {name: figures[name] for name in COLUMNS}
    row |= {f"deaths_{cause}": count for cause, count in engine.deaths().items()}
    if added := engine.added():
        row["added"] = added
    for index, name in enumerate(engine.action_names):
        if name not in PAPER_ACTIONS:
            row[f"fired_{name}"] = int(np.count_nonzero(engine.fired() >> index & 1))
    for name, on_organisms in engine.quantities.items():
        amounts = engine.amounts(name, engine.living() if on_organisms else engine.spec.open_squares).tolist()
        row[f"mean_{name}"] = math.fsum(amounts) / len(amounts) if amounts else None
    return row


def add_measures(row: Figures, measures: Sequence[ChosenMeasure], organisms: Population) -> None:
    """A figure that is nan or infinite is left blank."""
    for name, function, parameters in measures:
        figures = plain(call_plugin(f"measure {name}", organisms.step, function, organisms, parameters))
        for column, figure in (figures if isinstance(figures, Mapping) else {name: figures}).items():
            if not (isinstance(column, str) and re.fullmatch(r"\w[\w .-]{0,99}", column)):
                raise InputError(f"the measure {name} gave the column {column!r:.40}: name it with letters and digits")
            if column.lower() in (*_RESERVED.split(), "added", *map(str.lower, row)) or column.lower().startswith(
                "deaths_"
            ):
                raise InputError(f"the measure {name} gave the column {column}, whose name is taken")
            if not isinstance(figure, int | float | None):
                raise InputError(f"the measure {name} gave {figure!r:.40} for {column}, which is not a number")
            row[column] = None if figure is None or not abs(figure) <= LARGEST_AMOUNT else plain(float(figure))


def _arrays(census: Census | None) -> list[np.ndarray]:
    return [census.counts, census.lengths, census.text] if census else [np.zeros(0, int)] * 3


def snapshot_row(engine: Engine, encounters: Encounters | None) -> dict[str, int | bytes | None]:
    """As `Snapshot` reads it."""
    (census, members), (shadow, shadow_members) = engine.census(), engine.shadow_census()
    listed, owners = components_of(census.text, census.lengths)
    components, which = np.unique(listed, return_inverse=True)
    shadow_components = pack_integers(np.unique(components_of(shadow.text, shadow.lengths)[0])) if shadow else None
    places, counts = np.unique(shadow_members[:: 1 + len(shadow_members) // _SHADOW_SAMPLE], return_counts=True)
    sample = shadow and Census.of([shadow.texts[place] for place in places], counts)
    totals = engine.interactions()
    pools = gene_pools(engine, members) if engine.step == 0 or totals[ADDED] >= _FEWEST_PLANTED else np.zeros(0, int)
    # They share many rules, so they are compressed together.
    rule_sets = [*_arrays(census), *_arrays(sample), *_arrays(encounters and encounters.rule_sets)]
    return {
        "complexity": engine.complexity(),
        "census": pack_integers(
            *rule_sets,
            encounters.rows if encounters else np.zeros(0, int),
            pools,
            engine.islands_of(members) if engine.spec.islands is not None else np.zeros(0, int),
        ),
        "components": pack_integers(components, np.bincount(which, census.counts[owners]).astype(np.int64)),
        "shadow_components": shadow_components,
        "interactions": pack_integers(np.array([len(totals), 1, 1]), totals),
    }
