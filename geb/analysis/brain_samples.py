"""The brains of a sample of the living, and their measures beside two nulls: in one run, and across a sweep.

A snapshot holds every living rule set, so at a snapshot's step these need neither replay nor plugins.
"""

import contextlib
import json
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from geb.analysis.species import species_name
from geb.analysis.species_run import Species, SpeciesRun
from geb.engine import Census
from geb.recording.snapshots import Snapshot
from geb.recording.startup import GebSimulator
from neurogeny.errors import InputError
from neurogeny.graphs import brain_summary, modularity, rewired, triad_counts
from neurogeny.runs.sweeps import Sweep
from neurogeny.statistics import mean_interval
from neurogeny.values import as_path, as_seed, whole

_MOST_REPLAY_SECONDS = 10
_NULLS = "rewired", "shadow"


def sample_brains(
    run: SpeciesRun,
    sample: int | None = 50,
    seed: Any = 0,
    species: Species | None = None,
    age: int | None = None,
    shadow: bool = False,
) -> list[nx.MultiDiGraph]:
    """The brains of organisms drawn at random from the living, or from one species: fully grown, or at an age.

    Nobody is drawn twice, so there may be fewer than `sample`. A snapshot keeps about 20 of the `shadow`, each of
    which counts as the species that it is most like.
    """
    drawn = _drawn(_shadow(run, species) if shadow else _living(run, species), sample, seed)
    brains = _grown(run, drawn, age)
    for brain, known in zip(brains, run.sorter.species_of(drawn).tolist(), strict=True):
        brain.graph.update(step=run.clock, species=known, name=species_name(known))
    return brains


def brain_measures(
    run: SpeciesRun, sample: int | None = 50, seed: Any = 0, species: Species | None = None, age: int | None = None
) -> pd.DataFrame:
    """A row for each brain of `sample_brains`: `step, source, brain, species, name`, and then its measures.

    `source` is `real`, `rewired` or `shadow`. A rewired brain has the same number in `brain` as its real one.
    If the shadow cannot be had, its rows are left out and `attrs["no_shadow"]` says why.
    """
    table, drawn = _measured(run, sample, as_seed(seed), species, age)
    known = np.concatenate([run.sorter.species_of(census) for census in drawn])[table["brain"]].tolist()
    table.insert(0, "step", run.clock)
    table.insert(3, "species", known)
    table.insert(4, "name", [species_name(one) for one in known])
    return table


def sweep_brain_measures(
    folder: str | Path, at: int | None = None, sample: int | None = 50, seed: Any = 0
) -> pd.DataFrame:
    """For each combination of a sweep's settings: `step, source, measure, replicates, mean, low, high`.

    A run's brains are kin, so each replicate gives one value: the mean of its sample, at its last step or `at` another.
    `source` is `real`, a null, or a difference within each replicate: `real - rewired` or `real - shadow`.
    The intervals are Student's, at 95%, and nan for one replicate. `attrs["no_shadow"]` says why any run has no shadow.
    """
    sweep, seed = Sweep(GebSimulator(), as_path(folder)), as_seed(seed)
    rows, no_shadow = [], {}
    for step, cells in _replicates(sweep, at):
        means = []
        for cell in cells:
            run = SpeciesRun.open(sweep.simulator, sweep.folder / cell["name"]).at(step)
            table, _ = _measured(run, sample, as_seed(f"{seed} {cell['seed']}"))
            means.append(_means(table))
            if reason := table.attrs.get("no_shadow"):
                no_shadow[cell["name"]] = reason
        combination = {"case": cells[0]["case"], **cells[0]["settings"], "step": step}
        rows += [combination | row for row in _intervals(pd.concat(means))]
    settings = dict.fromkeys(key for cell in sweep.cells for key in cell["settings"])
    columns = ["case", *settings, "step", "source", "measure", "replicates", "mean", "low", "high"]
    table = pd.DataFrame(rows, columns=columns)
    table.attrs = {"no_shadow": no_shadow} if no_shadow else {}
    return table


# Whom to draw from.


def _living(run: SpeciesRun, species: Species | None) -> Census:
    census = run.snapshot().census
    if not len(census.counts):
        raise InputError(f"{run.name} died out at step {run.clock:,}, so it has no brains: ask about an earlier step")
    if species is None:
        return census
    if not (members := run.census()[1] == (known := run.species_id(species))).any():
        raise InputError(
            f"{species_name(known)} is not alive at step {run.clock:,}: try step {run.prime(known).step:,}"
        )
    return census.part(members)


def _shadow(run: SpeciesRun, species: Species | None) -> Census:
    living, snapshot = _living(run, species), run.snapshot()
    if snapshot.shadow_components is None:
        raise InputError(f"{run.name} had no shadow at step {run.clock:,}, as record.shadow was off")
    if not run.clock:
        return living  # It starts as a copy.
    census = snapshot.shadow_sample or _replayed_shadow(run)
    if species is None:
        return census
    if not (members := run.sorter.species_of(census) == (known := run.species_id(species))).any():
        raise InputError(f"none of the shadow's sample at step {run.clock:,} is like {species_name(known)}")
    return census.part(members)


def _replayed_shadow(run: SpeciesRun) -> Census:
    """For format 1. A world at a snapshot's step has already reset its shadow, so the snapshot is taken again."""
    before = run.clock - 1
    if run.replay_seconds(before) > _MOST_REPLAY_SECONDS:
        raise InputError(
            f"{run.name} did not record its shadow's rules, and no checkpoint is near enough before step "
            f"{run.clock:,} to replay them in {_MOST_REPLAY_SECONDS} seconds"
        )
    replay = run.replay(before)
    with contextlib.closing(replay.advance_to(before)) as simulation:
        records = [*replay.advance(run.clock), *simulation.closing_records()]
    census = Snapshot(run.clock, next(one.values for one in records if one.table == "snapshots")).shadow_sample
    assert census
    return census


def _drawn(census: Census, sample: int | None, seed: Any) -> Census:
    """A rule set for each organism that is drawn, in random order."""
    organisms = np.random.default_rng(as_seed(seed)).permutation(np.repeat(range(len(census.counts)), census.counts))
    places = organisms[: None if sample is None else whole(sample, "sample", 1)]
    return Census.of([census.texts[place] for place in places], np.ones_like(places))


def _grown(run: SpeciesRun, census: Census, age: int | None) -> list[nx.MultiDiGraph]:
    builder = run.as_made().brain_builder
    passes = None if age is None else min(whole(age, "age"), builder.scenario.brain.max_passes)
    return [builder.grow(census.rules(place), passes).to_networkx() for place in range(len(census.counts))]


# Measures.


def _measured(
    run: SpeciesRun, sample: int | None, seed: int, species: Species | None = None, age: int | None = None
) -> tuple[pd.DataFrame, list[Census]]:
    """The table, and the real and shadow samples. It names no species, as that takes the run's whole history."""
    drawn, notes = [_drawn(_living(run, species), sample, seed)], {}
    real = _grown(run, drawn[0], age)
    rows = [_row("real", number, brain) for number, brain in enumerate(real)]
    rows += [_row("rewired", number, rewired(brain, f"{seed} {number}")) for number, brain in enumerate(real)]
    try:
        drawn.append(_drawn(_shadow(run, species), sample, seed))
    except InputError as error:
        notes["no_shadow"] = str(error)
        logging.getLogger("neurogeny").warning("The shadow's brains are left out: %s", error)
    else:
        rows += [_row("shadow", number, brain) for number, brain in enumerate(_grown(run, drawn[1], age), len(real))]
    table = pd.DataFrame(rows)
    table.attrs = notes
    return table, drawn


def _row(source: str, number: int, brain: nx.MultiDiGraph) -> dict[str, Any]:
    triads = {f"triad_{name}": count for name, count in triad_counts(brain).items()}
    return {"source": source, "brain": number, **brain_summary(brain), "modularity": modularity(brain), **triads}


# Across a sweep.


def _replicates(sweep: Sweep, at: int | None) -> list[tuple[int, list[dict[str, Any]]]]:
    """Each combination's step and cells. All are checked before any is measured."""
    reached, combinations = {}, dict[str, list[dict[str, Any]]]()
    for cell, run in sweep.runs():
        reached[cell["name"]] = run.at(at).clock
    for cell in sweep.cells:
        if cell["name"] not in reached:
            raise InputError(f"{sweep.folder / cell['name']} has not begun, or is damaged: finish the sweep")
        combinations.setdefault(json.dumps([cell["case"], cell["settings"]]), []).append(cell)
    for cells in combinations.values():
        names = sorted((cell["name"] for cell in cells), key=reached.__getitem__)
        if (least := reached[names[0]]) < (most := reached[names[-1]]):
            raise InputError(
                f"{names[0]} stops at step {least:,} and {names[-1]} at {most:,}: finish the sweep, "
                "or give a step at which every replicate is alive"
            )
    return [(reached[cells[0]["name"]], cells) for cells in combinations.values()]


def _means(table: pd.DataFrame) -> pd.DataFrame:
    """By source, for one replicate."""
    means = table.drop(columns="brain").groupby("source", sort=False).mean()
    for null in means.index.intersection(_NULLS):
        means.loc[f"real - {null}"] = means.loc["real"] - means.loc[null]
    return means


def _intervals(means: pd.DataFrame) -> Iterator[dict[str, Any]]:
    for source, replicates in means.groupby("source", sort=False):
        for measure, values in replicates.items():
            mean, low, high = mean_interval(values)
            yield {
                "source": source,
                "measure": measure,
                "replicates": len(values),
                "mean": mean,
                "low": low,
                "high": high,
            }
