"""Ancestry in the ALife Data Standards' table, and as Newick."""

from collections import defaultdict
from collections.abc import Iterable

import networkx as nx
import pandas as pd

from geb.engine.state import BIRTH, KILL
from geb.population import birth_step
from geb.simulation import GebSimulation
from neurogeny.errors import InputError

MOST_ORGANISMS = 5_000_000


def _ancestor_list(ancestors: Iterable[int]) -> str:
    return f"[{','.join(map(str, ancestors)) or 'none'}]"


def _ancestors(listed: str) -> list[int]:
    return [int(part) for part in listed.strip("[]").split(",") if part != "none"]


def phylogeny_table(lives: pd.DataFrame) -> pd.DataFrame:
    """Species, each with one parent at most."""
    parents = [_ancestor_list([] if pd.isna(parent) else [parent]) for parent in lives["parent"]]
    columns = {"ancestor_list": parents, "origin_time": lives["origin"], "destruction_time": lives["end"]}
    return pd.DataFrame({**columns, "name": lives["name"]}).rename_axis("id").reset_index()


def pedigree_table(simulation: GebSimulation, until: int) -> pd.DataFrame:
    """Run a world on, and list all who live in that time. Those alive at the start are the roots."""
    engine = simulation.engine
    ids = engine.world.organisms["id"][engine.living].tolist()
    ancestors, deaths = dict.fromkeys(sorted(ids), _ancestor_list([])), {}
    while simulation.clock < until and simulation.state != "extinct":
        simulation.advance_to(simulation.clock + 1)
        for kind, actor, other, child in engine.events[["kind", "actor", "other", "child"]].tolist():
            if kind != KILL:
                ancestors[child] = f"[{actor},{other}]"
            if kind != BIRTH:
                deaths[other] = simulation.clock
        if len(ancestors) > MOST_ORGANISMS:
            raise InputError(f"a pedigree holds {MOST_ORGANISMS:,} organisms at most: choose a shorter window")
    table = pd.DataFrame({"id": ancestors.keys(), "ancestor_list": ancestors.values()})
    table["origin_time"] = birth_step(table["id"], engine.world.squares)
    table["destruction_time"] = table["id"].map(deaths).astype("Int64")
    return table


def ancestry_graph(table: pd.DataFrame) -> nx.DiGraph:
    """Edges run from parent to child."""
    graph = nx.DiGraph()
    for row in table.to_dict("records"):
        identity, parents = row.pop("id"), _ancestors(row.pop("ancestor_list"))
        graph.add_node(identity, **{key: value for key, value in row.items() if not pd.isna(value)})
        graph.add_edges_from((parent, identity) for parent in parents)
    return graph


def newick(table: pd.DataFrame) -> str:
    """Each row hangs from its first ancestor, at the difference of their origins. Roots share a nameless one."""
    origins = dict(zip(table["id"], table["origin_time"], strict=True))
    labels = table["name"] if "name" in table else table["id"]
    branches: dict[int | None, list[str]] = defaultdict(list)
    # Ancestors come before their descendants, so going backwards needs no recursion.
    for identity, listed, label in reversed(list(zip(table["id"], table["ancestor_list"], labels, strict=True))):
        parent = next(iter(_ancestors(listed)), None)
        inner = f"({','.join(reversed(branches.pop(identity)))})" if identity in branches else ""
        branches[parent].append(f"{inner}{label}:{origins[identity] - origins.get(parent, origins[identity])}")
    roots = branches[None][::-1]
    return (roots[0] if len(roots) == 1 else f"({','.join(roots)})") + ";\n"
