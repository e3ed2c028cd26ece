"""The kinds of export that both simulators have."""

import pkgutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from neurogeny.commands.program import Export
from neurogeny.outputs import GRAPH_FORMATS, PICTURE_FORMATS, write_table

GRAPHS_AND_PICTURES = (*GRAPH_FORMATS, *PICTURE_FORMATS)


def table_export(make: Callable[[Any], Any]) -> Export:
    return Export((".csv",), lambda run, path: write_table(make(run), path))


def graph_or_picture(graph: Any, path: Path, drawer: str, *arguments: Any) -> None:
    """`drawer` names the function that makes its figure, which is imported only for a picture."""
    if path.suffix.lower() in PICTURE_FORMATS:
        from neurogeny.reports.figures import save_figure

        save_figure(pkgutil.resolve_name(drawer)(graph, *arguments), path)
    else:
        from neurogeny.graphs import write_graph

        write_graph(graph, path)
