"""Ancestry in the ALife Data Standards' table, and as Newick."""

import math
from collections import defaultdict
from collections.abc import Iterable
from typing import Any, cast

import networkx as nx
import pandas as pd

from geb.engine import ARRIVAL, BIRTH
from geb.recording.simulation import GebSimulation
from neurogeny.errors import InputError
from neurogeny.runs.replay import Replay
from neurogeny.values import plain, whole

MOST_ORGANISMS = 5_000_000


def _ancestor_list(ancestors: Iterable[int]) -> str:
    return f"[{','.join(map(str, ancestors)) or 'none'}]"


def _ancestors(listed: str) -> list[int]:
    return [int(part) for part in listed.strip("[]").split(",") if part != "none"]


def _destruction_times(ends: pd.Series) -> pd.Series:
    """phylotrackpy knows the living by `inf`, and cannot read a blank."""
    return ends.astype(float).fillna(math.inf)


def _has_ended(destruction_time: Any) -> bool:
    return not pd.isna(destruction_time) and destruction_time != math.inf


def phylogeny_table(lives: pd.DataFrame) -> pd.DataFrame:
    """Species, each with one parent at most."""
    parents = [_ancestor_list([] if pd.isna(parent) else [parent]) for parent in lives["parent"]]
    ends = _destruction_times(lives["end"])
    columns = {"ancestor_list": parents, "origin_time": lives["origin"], "destruction_time": ends}
    table = pd.DataFrame({**columns, "name": lives["name"]}).rename_axis("id").reset_index()
    table.attrs.update(lives.attrs)
    return table


def pedigree_table(replay: Replay, until: int) -> pd.DataFrame:
    """Run a world on, and list all who live in that time. Those alive at the start are the roots."""
    simulation = cast(GebSimulation, replay.simulation)
    ancestors, deaths = dict.fromkeys(sorted(simulation.engine.ids().tolist()), _ancestor_list([])), {}
    while simulation.clock < until and simulation.state != "extinct":
        before, simulation = simulation, cast(GebSimulation, replay.advance_to(simulation.clock + 1))
        events = simulation.engine.events()[["kind", "parents", "actor", "other", "child"]].tolist()
        for kind, parents, actor, other, child in events:
            if child >= 0:
                ancestors[child] = f"[{actor},{other}]" if parents == 2 else _ancestor_list([actor][:parents])
            if kind not in (BIRTH, ARRIVAL):
                deaths[other] = simulation.clock
        if simulation is not before:  # It has been forked, perhaps under a map with new walls.
            gone = set(before.engine.ids().tolist()) - set(simulation.engine.ids().tolist())
            deaths = dict.fromkeys(gone, before.clock) | deaths
        if len(ancestors) > MOST_ORGANISMS:
            raise InputError(f"a pedigree holds {MOST_ORGANISMS:,} organisms at most: choose a shorter window")
    table = pd.DataFrame({"id": ancestors.keys(), "ancestor_list": ancestors.values()})
    table["origin_time"] = simulation.engine.birth_steps(table["id"].to_numpy())
    table["destruction_time"] = _destruction_times(table["id"].map(deaths))
    table.attrs["last_step"] = simulation.clock
    return table


def ancestry_graph(table: pd.DataFrame) -> nx.DiGraph:
    """Edges run from parent to child. The living have no `destruction_time`."""
    graph = nx.DiGraph()
    for row in table.to_dict("records"):
        identity, parents = row.pop("id"), _ancestors(row.pop("ancestor_list"))
        if _has_ended(end := row.pop("destruction_time", None)):
            row["destruction_time"] = plain(end)
        graph.add_node(identity, **{key: value for key, value in row.items() if not pd.isna(value)})
        graph.add_edges_from((parent, identity) for parent in parents)
    return graph


def newick(table: pd.DataFrame, last_step: int | None = None) -> str:
    """A tree whose depths are steps, from a root at step 0.

    Each row is a tip, as deep as its end. It leaves the line of its first ancestor at its origin. Forks have no labels,
    since readers take numbers there for confidences. The living end at `last_step`, which a run's own tables know.
    """
    last_step = table.attrs.get("last_step") if last_step is None else whole(last_step, "last_step")
    ids = table["id"].tolist()
    ends = [plain(end) if _has_ended(end) else last_step for end in table["destruction_time"].tolist()]
    if None in ends:
        raise InputError("give last_step, the step at which the branches of the living end")
    labels = map(_newick_label, table["name"].tolist() if "name" in table else ids)
    tips = dict(zip(ids, zip(labels, ends, strict=True), strict=True))
    roots: list[int] = []
    offshoots: dict[int | None, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    for identity, listed, origin in zip(ids, table["ancestor_list"], table["origin_time"].tolist(), strict=True):
        parent = next(iter(_ancestors(listed)), None)
        (offshoots[parent][origin] if parent in tips else roots).append(identity)

    def branches(rows: list[int], step: int) -> list[str | tuple[int, int]]:
        return [part for row in rows for part in (",", (row, step))]

    # A pedigree is deeper than Python's stack. `waiting` holds text, and lines with the steps that they start from.
    written: list[str] = []
    waiting = ["(", *branches(roots, 0)[1:], ");\n"][::-1]
    while waiting:
        if isinstance(part := waiting.pop(), str):
            written.append(part)
            continue
        identity, step = part
        forks = sorted(offshoots.pop(identity, {}).items())
        for fork, children in forks:
            waiting += reversed([*branches(children, fork), f"):{fork - step}"])
            step = fork
        label, end = tips[identity]
        written.append(f"{'(' * len(forks)}{label}:{end - step}")
    return "".join(written)


def _newick_label(name: object) -> str:
    text = str(name)
    return text if text.isalnum() else "'" + text.replace("'", "''") + "'"
