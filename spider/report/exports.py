"""What `spider export` writes."""

from collections.abc import Callable
from pathlib import Path

from neurogeny.commands.exporting import GRAPHS_AND_PICTURES, graph_or_picture, table_export
from neurogeny.commands.program import Export
from neurogeny.outputs import write_table, write_text
from neurogeny.runs.progress import figure_text
from spider.engines.urdf import urdf
from spider.grammars.files import genotype_text
from spider.run import SpiderRun


def _of_champion(formats: tuple[str, ...], write: Callable[[SpiderRun, Path], None]) -> Export:
    return Export(formats, lambda run, path, best=False: write(run.best() if best else run, path), ("best",))


def _champion(run: SpiderRun, path: Path) -> None:
    champion, score, low, high = run.retried_champion
    about = [f"The champion of generation {run.clock} of {run.name}, at {run.as_made().scenario.task.name}."]
    if score == score:
        about.append(f"In fresh trials it averages {figure_text(score)} ({figure_text(low)} to {figure_text(high)}).")
    write_text(genotype_text(run.grammar, champion.genotype, champion.seed, about), path)


def _brain(run: SpiderRun, path: Path) -> None:
    graph_or_picture(run.brain(), path, "spider.report.charts:core_figure", f"Champion of generation {run.clock:,}")


def _archive(run: SpiderRun, path: Path) -> None:
    table = run.archive()
    table["genotype"] = [genotype_text(run.grammar, one.genotype, one.seed) for one in table.pop("individual")]
    write_table(table, path)


EXPORTS = {
    "series": table_export(lambda run: run.series),
    "demes": table_export(SpiderRun.demes),
    "champion": _of_champion((".txt",), _champion),
    "brain": _of_champion(GRAPHS_AND_PICTURES, _brain),
    "descent": _of_champion((".csv",), lambda run, path: write_table(run.descent(), path)),
    "archive": Export((".csv",), _archive),
    "body": Export((".urdf",), lambda run, path: write_text(urdf(run.scenario.body.shape, portable=True), path)),
}
