"""One self-contained HTML page of sentences, pictures, tables and cards. Every string in it is escaped."""

import itertools
import json
import shlex
from collections.abc import Sequence
from typing import Any, NamedTuple

import jinja2
from matplotlib.figure import Figure

from neurogeny import __version__
from neurogeny.reports.figures import figure_uri, shown_width
from neurogeny.runs.progress import figure_text, in_words
from neurogeny.runs.protocol import EDITS
from neurogeny.runs.provenance import unpackaged
from neurogeny.runs.reader import Run
from neurogeny.runs.scenarios import draft_of, with_files
from neurogeny.runs.timeline import Segment
from neurogeny.values import counted

MOST_ROWS = 300
INCOMPLETE = "This report is incomplete."


class Picture(NamedTuple):
    uri: str
    caption: str
    width: int


class Table(NamedTuple):
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    left_out: int

    @property
    def is_wordy(self) -> list[bool]:
        """For each column."""
        return [any(len(row[place]) > 44 for row in self.rows) for place in range(len(self.columns))]


class Code(NamedTuple):
    text: str


class Prose(NamedTuple):
    lead: str
    text: str
    """What is between backticks is set as code."""


class Row(NamedTuple):
    """Side by side."""

    blocks: Sequence[Any]


class Key(NamedTuple):
    entries: Sequence[Sequence[str]]
    """Each colour, with its meaning."""


class Card(NamedTuple):
    title: str
    colour: str
    tag: str
    blocks: Sequence[Any]


class Section(NamedTuple):
    title: str
    blocks: Sequence[Any]
    """Strings are paragraphs."""


_KINDS = {kind.__name__: kind for kind in (Picture, Table, Code, Prose, Row, Key, Card, Section)}


def as_json(block: Any) -> Any:
    if type(block).__name__ in _KINDS:
        return {type(block).__name__: list(map(as_json, block))}
    return list(map(as_json, block)) if isinstance(block, list | tuple) else block


def from_json(block: Any) -> Any:
    if isinstance(block, dict):
        ((kind, parts),) = block.items()
        return _KINDS[kind](*map(from_json, parts))
    return list(map(from_json, block)) if isinstance(block, list) else block


def picture(figure: Figure, caption: str) -> Picture:
    return Picture(figure_uri(figure), caption, shown_width(figure))


def table(rows: Sequence[dict[str, Any]]) -> Table:
    columns = list({name: None for row in rows for name in row})
    cells = [[str(row[name]) if name == "seed" else figure_text(row.get(name)) for name in columns] for row in rows]
    return Table([name.replace("_", " ") for name in columns], cells[:MOST_ROWS], max(0, len(cells) - MOST_ROWS))


def opening(run: Run, subject: str) -> str:
    """How far a run got, and how it stands."""
    unit, state = run.simulator.unit, run.state
    done = counted(run.clock, unit)
    took = in_words(run.status()["seconds"])
    endings = {
        "running": "It is still running, so this is the story so far.",
        "interrupted": "It was cut off, and can be resumed.",
        "stopped": "It was stopped, and can be resumed." if run.is_at_end else "That is only the first part of it.",
        "failed": f"Then it failed: {run.facts['failure']}.",
    }
    origin = run.facts["forked_from"]
    fork = (
        f" It was forked from another run at {unit} {origin[unit]:,}, whose past it shares under that run's settings."
        if origin
        else ""
    )
    return f"{subject} ran for {done}, in {took}.{fork} {endings.get(state, '')}".strip()


def _as_toml(value: Any) -> str:
    """On one line, as `--set` takes it."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(key)} = {_as_toml(inner)}" for key, inner in value.items()) + "}"
    return f"[{', '.join(map(_as_toml, value))}]" if isinstance(value, list) else json.dumps(value)


def _options(before: Segment, after: Segment) -> str:
    """The options of `fork` that turn one's settings into the other's. A file has its name in the fork's folder."""
    simulator, kind = after.timeline.simulator, type(after.scenario)
    old, new = (
        {key: value for key, value in draft_of(simulator, one).settings.items() if "defaults." not in key}
        for one in (simulator.scenario_at(before.scenario, after.first), after.scenario)
    )
    # A fork keeps its founders, whose file may be lost.
    keys = [key for key in {**old, **new} if key not in kind.founding_keys]
    was, now = (with_files(kind, {key: one.get(key) for key in keys}, lambda _, file: file.data) for one in (old, new))
    named = with_files(kind, new, lambda _, file: file.name)
    return "".join(
        f" --set {shlex.quote(key + '=' + (_as_toml(named[key]) if key in new else ''))}"
        for key in keys
        if was[key] != now[key]
    )


def about(run: Run) -> Section:
    """A fork is repeated by running its first ancestor, and forking that again."""
    status, name, unit = run.status(), run.simulator.name, run.simulator.unit
    facts = f"Seed {status['seed']}; digest {status['digest']}; recorded by neurogeny {run.facts['version']}."
    if needs := unpackaged(run.simulator, run.facts):
        facts += f" It needs {needs}, whose file each command below has to be given with --plugins."
    if EDITS in run.store.tables():
        facts += " It was also changed from Python, which the commands below do not repeat. Replay of its folder does."
    if run.facts["files"]:
        facts += " The files that it names are in its folder."
    segments = run.timeline.segments[: run.timeline.segments.index(run.segment) + 1]
    if origin := segments[0].facts["forked_from"]:
        lost = (
            f"It was forked from {origin['run']} at {unit} {origin[unit]:,}, and cannot be repeated without that run."
        )
        return Section("How to repeat it", [facts, lost, Code(run.facts["scenario"])])
    ends = [f"--{unit}s {min(one.last, run.clock)}" for one in segments]
    commands = [f"{name} run scenario.toml {ends[0]} --out run-0"] + [
        f"{name} fork run-{number}{_options(*pair)} {ends[number + 1]} --out run-{number + 1}"
        for number, pair in enumerate(itertools.pairwise(segments))
    ]
    blocks = [facts, Code("\n".join(commands)), "With this scenario.toml:", Code(segments[0].facts["scenario"])]
    return Section("How to repeat it", blocks)


def render(title: str, lead: Sequence[str], sections: Sequence[Section]) -> str:
    environment = jinja2.Environment(loader=jinja2.PackageLoader("neurogeny.reports", "."), autoescape=True)
    environment.filters["kind"] = lambda block: type(block).__name__
    return environment.get_template("page.html").render(title=title, lead=lead, sections=sections, version=__version__)
