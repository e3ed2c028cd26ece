"""A scenario's `[sweep]` table: replicates, times a grid of settings, times named cases."""

import hashlib
import itertools
import json
import math
import re
from collections import Counter
from dataclasses import replace
from typing import Any, NamedTuple

from neurogeny.errors import InputError, suggestion
from neurogeny.runs.scenarios import Draft, flatten, listed
from neurogeny.runs.settings import setting_keys
from neurogeny.values import plain

MAX_CELLS = 100_000


class Cell(NamedTuple):
    """One run of a sweep."""

    name: str
    """Its folder's name."""
    case: str
    settings: dict[str, Any]
    """Those that the case and the grid set."""
    grid: list[str]
    """The keys of those that the grid set."""
    replicate: int
    scenario: Any


def _cases(draft: Draft, given: Any) -> dict[str, dict[str, Any]]:
    if not isinstance(given, list) or not all(isinstance(case, dict) for case in given):
        raise InputError(f"{draft.source}: sweep.cases: write each case as a [[sweep.cases]] table")
    cases = {}
    for case in given:
        settings = flatten(case, draft.source)
        name = settings.pop("name", None)
        if not isinstance(name, str) or not name or name in cases:
            raise InputError(f"{draft.source}: sweep.cases: each case needs a name of its own, not {name!r}")
        cases[name] = settings
    return cases or {"": {}}


def _folder_name(case: str, point: dict[str, Any], replicate: int) -> str:
    words = [case] * bool(case) + [f"{key.rpartition('.')[2]}-{value}" for key, value in point.items()]
    wanted = "_".join(words).lower()
    safe = re.sub(r"[^a-z0-9_.+-]+", "-", wanted).strip(".-")[:80]
    if safe != wanted:
        safe += "-" + hashlib.sha256(wanted.encode()).hexdigest()[:6]
    return f"{safe}_r{replicate}".lstrip("_-")


def cells_of(draft: Draft) -> list[Cell]:
    """Every cell, checked. A cell's seed comes from the scenario's and the cell's name, so a sweep can be widened."""
    grid = dict(draft.sweep)
    replicates, cases = plain(grid.pop("replicates", 1)), _cases(draft, grid.pop("cases", []))
    if type(replicates) is not int or replicates < 1:
        raise InputError(f"{draft.source}: sweep.replicates: should be a whole number from 1 up, not {replicates!r}")
    for key, values in grid.items():
        if not isinstance(values, list) or not values:
            known = ["replicates", "cases", *(name for name, _ in setting_keys(draft.simulator.scenario_type))]
            hint = "" if key in known else suggestion(key, known)
            raise InputError(f"{draft.source}: sweep.{key}: should be a list of a setting's values.{hint}")
        if clash := next((name for name, settings in cases.items() if key in settings), None):
            raise InputError(f"{draft.source}: sweep.{key}: the case {clash} sets it too")
    if (count := replicates * len(cases) * math.prod(map(len, grid.values()))) > MAX_CELLS:
        raise InputError(f"{draft.source}: sweep: {count:,} runs is past the limit of {MAX_CELLS:,}")

    points = [dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())]
    drafts = [
        (case, point, draft.changed(settings | point, f"{draft.source}, in [sweep]", draft.sweep_folder))
        for (case, settings), point in itertools.product(cases.items(), points)
    ]
    # A plugin's settings may be swept beside a control that does not have the plugin.
    listings = [key for key, _ in draft.simulator.scenario_type.plugin_tables]
    anywhere = {key: [name for *_, one in drafts for name in listed(one.settings, key)] for key in listings}
    variants = [
        (case, point, replace(one, settings=anywhere).replaced_by(one.settings).checked())
        for case, point, one in drafts
    ]
    cells = []
    for replicate, (case, point, scenario) in itertools.product(range(1, replicates + 1), variants):
        name, settings = _folder_name(case, point, replicate), cases[case] | point
        if "seed" not in settings or replicate > 1:
            hashed = hashlib.sha256(json.dumps([scenario.seed or 0, name]).encode()).digest()
            scenario = scenario.model_copy(update={"seed": int.from_bytes(hashed[:5])})
        cells.append(Cell(name, case, settings, list(point), replicate, scenario))
    name, uses = Counter(cell.name for cell in cells).most_common(1)[0]
    if uses > 1:
        raise InputError(f"{draft.source}: sweep: two runs would be called {name}, as a value or a case is repeated")
    return cells
