"""What was done to a world from outside: its scenario's events, changes from Python, and forks."""

import itertools
import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from geb.changes.schedule import events_of
from neurogeny.runs.protocol import EDITS
from neurogeny.runs.reader import Run


def _in_words(settings: dict[str, Any]) -> str:
    return ", ".join(f"{key} = {value.name if isinstance(value, Path) else value}" for key, value in settings.items())


def _rows(run: Run) -> Iterator[tuple[Any, ...]]:
    """Within a step they come in this order."""
    known = {segment: events_of(segment.scenario) for segment in run.timeline.segments}
    for row in run.rows("events", closed=False):
        for done in json.loads(row["done"]):
            event = known[run.timeline.segment_that_made(row["clock"])][done["number"] - 1]
            yield (
                row["clock"],
                event.do,
                _in_words(event.given) or "no walls" * (event.do == "map"),
                done["died"],
                done["added"],
            )
    for segment in known:
        if segment.facts["forked_from"] and segment.first <= run.clock:
            yield segment.first, "fork", "", None, None
    last = (
        [{"clock": run.clock + 1, "changes": json.dumps(edits)}]
        if (edits := run.facts.get(EDITS)) and run.is_at_end
        else []
    )
    for row in itertools.chain(run.rows(EDITS, closed=False), last):
        calls = Counter(name for name, *_ in json.loads(row["changes"]))
        yield row["clock"] - 1, "python", ", ".join(calls), row.get("died"), row.get("added")


def event_table(run: Run) -> pd.DataFrame:
    table = pd.DataFrame(list(_rows(run)), columns=["step", "do", "detail", "died", "added"])
    table = table.astype({"step": int, "died": "Int64", "added": "Int64"})
    return table.sort_values("step", kind="stable", ignore_index=True)
