"""The kinds of export that both simulators have."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from neurogeny.commands.program import Export
from neurogeny.outputs import GRAPH_FORMATS, PICTURE_FORMATS, write_table

GRAPHS_AND_PICTURES = (*GRAPH_FORMATS, *PICTURE_FORMATS)


def table_export(make: Callable[[Any], Any]) -> Export:
    return Export((".csv",), lambda run, path: write_table(make(run), path))


def is_picture(path: Path) -> bool:
    return path.suffix.lower() in PICTURE_FORMATS


def save_picture(figure: Any, path: Path) -> None:
    """Only a picture needs matplotlib, which is slow to import."""
    from neurogeny.reports.figures import save_figure

    save_figure(figure, path)


def graph_or_picture(path: Path, graph: Callable[[], Any], figure: Callable[[], Any]) -> None:
    if is_picture(path):
        save_picture(figure(), path)
    else:
        from neurogeny.graphs import write_graph

        write_graph(graph(), path)
