"""Ancestry in the ALife Data Standards' table, and as Newick."""

import math
from collections import defaultdict
from collections.abc import Iterable
from typing import Any, cast

import networkx as nx
import numpy as np
import pandas as pd

from geb.analysis.species_run import SpeciesRun
from geb.engine import ARRIVAL, BIRTH, Engine
from geb.organisms.heredity import Heredity, take_step
from geb.recording.simulation import GebSimulation
from neurogeny.errors import InputError
from neurogeny.runs.progress import with_progress
from neurogeny.values import plain, whole

MOST_ORGANISMS = 5_000_000
_TOO_MANY = f"a pedigree holds {MOST_ORGANISMS:,} organisms at most: choose a shorter window"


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


class _Pedigree:
    def __init__(self, run: SpeciesRun) -> None:
        self._run, self.rows, self._rules = run, dict[int, dict[str, Any]](), dict[bytes, str]()
        self._sorted_at = run

    def add(self, heredity: Heredity, engine: Engine, ids: list[int], squares: np.ndarray) -> None:
        """Each is of the likeliest of the species at the last snapshot."""
        if self._sorted_at.clock != (step := self._run.counts_by(engine.step).step):
            self._sorted_at = self._run.at(step)
        census, rule_sets = engine.census_of([heredity.genotype(one) for one in ids])
        species = self._sorted_at.sorter.species_at(census, rule_sets, engine.islands_at(squares)).tolist()
        for one, rule_set, kind in zip(ids, rule_sets.tolist(), species, strict=True):
            if (text := census.texts[rule_set]) not in self._rules:
                self._rules[text] = "; ".join(map(str, census.rules(rule_set)))
            row = {"ancestor_list": _ancestor_list(dict.fromkeys(heredity.births.get(one, ())))}
            self.rows[one] = row | {"species": kind, "rules": self._rules[text]}
            if one in heredity.births:
                crossing = heredity.crossing(one)
                self.rows[one]["first_parent"] = heredity.births[one][crossing.mate_is_first]
                self.rows[one] |= {"cut": crossing.cut, "mutation": " ".join(map(str, crossing.flips))}


def pedigree_table(run: SpeciesRun, first: int) -> pd.DataFrame:
    """All who live from a step to the run's end. Those alive at the start are the roots."""
    births = np.array([row["births"] for row in run.store.rows("series", first, run.clock, ("births",))] or [0])
    if births.max() - births.min() > MOST_ORGANISMS:
        raise InputError(_TOO_MANY)
    replay, pedigree, deaths = run.replay(first), _Pedigree(run), dict[int, int]()
    engine = cast(GebSimulation, replay.advance_to(first)).engine
    pedigree.add(Heredity(engine), engine, sorted(engine.ids().tolist()), engine.living()[np.argsort(engine.ids())])
    for _ in with_progress(range(first, run.clock), run.clock - first, "Replaying the pedigree"):
        if (onward := cast(GebSimulation, replay.onward()).engine) is not engine:  # A fork's map may have new walls.
            deaths |= dict.fromkeys(set(engine.ids().tolist()) - set(onward.ids().tolist()), engine.step)
        heredity = take_step(replay)
        engine, events = heredity.engine, heredity.events
        new = events[events["child"] >= 0]
        pedigree.add(heredity, engine, new["child"].tolist(), new["square"])
        deaths |= dict.fromkeys(events["other"][~np.isin(events["kind"], (BIRTH, ARRIVAL))].tolist(), engine.step)
        if len(pedigree.rows) > MOST_ORGANISMS:
            raise InputError(_TOO_MANY)
    table = pd.DataFrame(
        list(pedigree.rows.values()),
        columns=["ancestor_list", "species", "rules", "first_parent", "cut", "mutation"],
        dtype=object,
    )
    table = table.astype({"species": int, "first_parent": "Int64", "cut": "Int64"}).infer_objects()
    table.insert(0, "id", np.array(list(pedigree.rows), int))
    table.insert(2, "origin_time", engine.birth_steps(table["id"].to_numpy()))
    table.insert(3, "destruction_time", _destruction_times(table["id"].map(deaths)))
    if not table["mutation"].dropna().astype(str).str.contains(" ").any():
        table["mutation"] = pd.to_numeric(table["mutation"]).astype("Int64")
    table.attrs["last_step"] = engine.step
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
