"""Species' lives and their descent, from what a tracker has seen."""

from collections.abc import Sequence
from typing import Any

import networkx as nx
import pandas as pd

from geb.analysis.species import SpeciesCounts, species_name

_COLUMNS = (
    "species name kind parent other_parent origin first_counted end merged_into peak_step peak_count share rules colour"
)


def abundance_table(species_counts: Sequence[SpeciesCounts]) -> pd.DataFrame:
    rows = [(seen.step, species, count) for seen in species_counts for species, count in seen.counts.items()]
    table = pd.DataFrame(rows, columns=["step", "species", "count"])
    return table.assign(name=table["species"].map({one: species_name(one) for one in set(table["species"])}))


def life_table(species_counts: Sequence[SpeciesCounts]) -> pd.DataFrame:
    """A row for each species. `end` is the first snapshot without it, and `share` its part of all who were counted."""
    lives: dict[int, dict[str, Any]] = {}
    everyone, before = max(1, sum(sum(seen.sizes) for seen in species_counts)), set[int]()
    for seen in species_counts:
        for species, kind, parents, origin, rules, colour in seen.origins:
            lives[species] = dict(zip(("parent", "other_parent"), parents, strict=False)) | {
                "species": species,
                "name": species_name(species),
                "colour": colour,
                "kind": kind,
                "origin": max([origin, *(lives[parent]["origin"] for parent in parents)]),
                "first_counted": seen.step,
                "peak_count": 0,
                "share": 0.0,
                "rules": "; ".join(rules),
            }
        for species, count in zip(seen.species, seen.sizes, strict=True):
            life = lives[species]
            life["share"] += count / everyone
            if count >= life["peak_count"]:
                life.update(peak_step=seen.step, peak_count=count)
        for species in before.difference(seen.species):
            lives[species].update(
                end=seen.step, merged_into=next((into for gone, into in seen.merges if gone == species), None)
            )
        before = set(seen.species)
    table = pd.DataFrame(list(lives.values()), columns=_COLUMNS.split()).astype({"share": float})
    table.attrs["last_step"] = species_counts[-1].step
    optional = dict.fromkeys(("parent", "other_parent", "end", "merged_into"), "Int64")
    return table.astype(optional).set_index("species").sort_index()


def descent_graph(lives: pd.DataFrame) -> nx.DiGraph:
    """Edges run to a species from its parents, as a `split`, a `succession` or a `hybrid`; and as a `merge`."""
    graph = nx.DiGraph(name="descent")
    records = lives.rename(columns={"end": "end_step", "origin": "origin_step"}).to_dict("index")
    for species, life in records.items():
        graph.add_node(species, **{key: value for key, value in life.items() if not pd.isna(value)})
    for species, life in records.items():
        if life["merged_into"] in graph:
            graph.add_edge(species, life["merged_into"], kind="merge", step=life["end_step"])
    for species, life in records.items():
        for parent in (life[key] for key in ("parent", "other_parent") if not pd.isna(life[key])):
            graph.add_edge(parent, species, kind=life["kind"], step=life["origin_step"])
    return graph
