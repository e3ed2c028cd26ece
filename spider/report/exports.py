"""What `spider export` writes."""

from pathlib import Path

from neurogeny.commands.exporting import GRAPHS_AND_PICTURES, graph_or_picture, table_export
from neurogeny.commands.program import Export
from neurogeny.outputs import write_text
from spider.grammars.files import genotype_text
from spider.run import SpiderRun


def _champion(run: SpiderRun, path: Path) -> None:
    score = run.series["best_score"].iloc[-1]
    about = (
        f"The champion of generation {run.clock} of {run.name}, which scored {score:.0f} at {run.scenario.task.name}."
    )
    write_text(genotype_text(run.grammar, run.champion.genotype, run.champion.seed, [about]), path)


def _brain(run: SpiderRun, path: Path) -> None:
    graph_or_picture(run.brain(), path, "spider.report.charts:core_figure", f"Champion of generation {run.clock:,}")


EXPORTS = {
    "series": table_export(lambda run: run.series),
    "demes": table_export(SpiderRun.demes),
    "champion": Export((".txt",), _champion),
    "brain": Export(GRAPHS_AND_PICTURES, _brain),
}
