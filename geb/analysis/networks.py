"""Species' lives, their descent and their ecology, from what a tracker has seen."""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from geb.analysis.species import SpeciesCounts, species_name

RELATIONS = ("kills", "mates_with", "replaces", "listens_to")
_COLUMNS = ("species", "name", "parent", "origin", "end", "merged_into", "peak_step", "peak_count", "share")


def abundance_table(species_counts: Sequence[SpeciesCounts]) -> pd.DataFrame:
    rows = [(seen.step, species, count) for seen in species_counts for species, count in seen.counts.items()]
    table = pd.DataFrame(rows, columns=["step", "species", "count"])
    return table.assign(name=table["species"].map({one: species_name(one) for one in set(table["species"])}))


def life_table(species_counts: Sequence[SpeciesCounts]) -> pd.DataFrame:
    """A row for each species. `end` is the first snapshot without it, and `share` its part of all who were counted."""
    lives: dict[int, dict[str, Any]] = {}
    everyone, before = max(1, sum(sum(seen.counts.values()) for seen in species_counts)), set[int]()
    for seen in species_counts:
        for species, count in seen.counts.items():
            if species not in lives:
                first = {"parent": seen.parents.get(species), "origin": seen.step, "peak_count": 0, "share": 0.0}
                lives[species] = {"species": species, "name": species_name(species), **first}
            life = lives[species]
            life["share"] += count / everyone
            if count >= life["peak_count"]:
                life.update(peak_step=seen.step, peak_count=count)
        for species in before - seen.counts.keys():
            lives[species].update(end=seen.step, merged_into=seen.merges.get(species))
        before = set(seen.counts)
    table = pd.DataFrame(list(lives.values()), columns=_COLUMNS)
    table.attrs["last_step"] = species_counts[-1].step if species_counts else 0
    return table.astype(dict.fromkeys(("parent", "end", "merged_into"), "Int64")).set_index("species").sort_index()


def descent_graph(lives: pd.DataFrame) -> nx.DiGraph:
    """An edge of kind `split` runs from a species to its offshoot, and a `merge` to a species that it joined."""
    graph = nx.DiGraph(name="descent")
    records = lives.rename(columns={"end": "end_step", "origin": "origin_step"}).to_dict("index")
    for species, life in records.items():
        graph.add_node(species, **{key: value for key, value in life.items() if not pd.isna(value)})
    for species, life in records.items():
        if not pd.isna(life["parent"]):
            graph.add_edge(life["parent"], species, kind="split", step=life["origin_step"])
        if life["merged_into"] in graph:
            graph.add_edge(species, life["merged_into"], kind="merge", step=life["end_step"])
    return graph


def ecology_graph(species_counts: Sequence[SpeciesCounts]) -> nx.MultiDiGraph:
    """What happened from the first of these snapshots to the last. An edge's key is its `kind`.

    `expected` is the count if everyone met at random. `mates_with` counts every birth with two parents, and
    `replaces` each in which the child took another's place. `listens_to` counts pairs at each snapshot.
    """
    sums: dict[tuple[int, int], np.ndarray] = defaultdict(lambda: np.zeros((2, len(RELATIONS))))
    abundance: dict[int, float] = defaultdict(float)
    for earlier, later in itertools.pairwise(species_counts):
        counts = later.interactions[: len(RELATIONS)].copy()
        counts[1] += counts[2]
        counts[2] += later.interactions[len(RELATIONS) :].sum(axis=0)
        shares = np.array(list(earlier.counts.values())) / sum(earlier.counts.values())
        totals = counts.sum(axis=(1, 2))
        for (row, actor), (column, other) in itertools.product(enumerate(earlier.counts), repeat=2):
            sums[actor, other] += counts[:, row, column], totals * shares[row] * shares[column]
        for species, count in earlier.counts.items():
            abundance[species] += (
                count * (later.step - earlier.step) / (species_counts[-1].step - species_counts[0].step)
            )
    graph = nx.MultiDiGraph(name="ecology", first_step=species_counts[0].step, last_step=species_counts[-1].step)
    for species, mean in (abundance or species_counts[0].counts).items():
        graph.add_node(species, name=species_name(species), mean_count=float(mean))
    for (actor, other), (counted, expected) in sums.items():
        for kind, count, by_chance in zip(RELATIONS, counted.tolist(), expected.tolist(), strict=True):
            if count:
                graph.add_edge(actor, other, kind, kind=kind, count=int(count), expected=by_chance)
    return graph
