"""What `spider export` writes."""

import pkgutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from neurogeny.commands.exporting import GRAPHS_AND_PICTURES, graph_or_picture, table_export
from neurogeny.commands.program import Export
from neurogeny.outputs import PICTURE_FORMATS, write_table, write_text
from neurogeny.runs.progress import figure_text
from spider.body import Body
from spider.engines.urdf import urdf
from spider.grammars.files import genotype_text
from spider.run import SpiderRun

_TABLE_OR_PICTURE = ".csv", *PICTURE_FORMATS


def _of_champion(formats: tuple[str, ...], write: Callable[[SpiderRun, Path], None]) -> Export:
    return Export(formats, lambda run, path, best=False: write(run.best() if best else run, path), ("best",))


def _champion(run: SpiderRun, path: Path) -> None:
    champion, score, low, high = run.retried_champion
    made = run.as_made().scenario
    about = [f"The champion of generation {run.clock} of {run.name}, at {made.task.name}, under {made.brain.grammar}."]
    if score == score:
        about.append(f"Its champion_score is {figure_text(score)} ({figure_text(low)} to {figure_text(high)}).")
    write_text(genotype_text(run.grammar, champion.genotype, champion.seed, about), path)


def _brain(run: SpiderRun, path: Path) -> None:
    graph_or_picture(
        run.brain(), path, "spider.report.brain_charts:core_figure", f"Champion of generation {run.clock:,}"
    )


def _drawn(path: Path, drawer: str, arguments: Callable[[], tuple[Any, ...]]) -> bool:
    """Save the figure if the path is a picture's. Only then is its module, and with it matplotlib, imported."""
    if is_picture := path.suffix.lower() in PICTURE_FORMATS:
        from neurogeny.reports.figures import save_figure

        save_figure(pkgutil.resolve_name(f"spider.report.{drawer}")(*arguments()), path)
    return is_picture


def _traces(groups: tuple[str, ...], drawer: str, subject: Callable[[SpiderRun], Any]) -> Export:
    def write(run: SpiderRun, path: Path) -> None:
        traces = run.traces()
        if not _drawn(path, f"trial_charts:{drawer}", lambda: (traces, subject(run))):
            table = traces[[column for column in traces.columns if column[0] in groups]]
            write_table(table.set_axis([f"{kind}_{name}" for kind, name in table.columns], axis=1).reset_index(), path)

    return _of_champion(_TABLE_OR_PICTURE, write)


def _body(run: SpiderRun) -> Body:
    return run.as_made().scenario.body.shape


def _gait(run: SpiderRun, path: Path) -> None:
    if not _drawn(path, "trial_charts:footfall_figure", lambda: (run.footfalls(), _body(run).legs)):
        write_table(run.gait().reset_index(), path)


def _development(run: SpiderRun, path: Path) -> None:
    cells = run.development()
    if not _drawn(path, "brain_charts:development_figure", lambda: (cells,)):
        write_table(cells, path)


def _activity(run: SpiderRun, path: Path) -> None:
    from spider.report.brain_charts import save_activity_film

    brain, traces = run.brain(), run.traces()
    if not _drawn(path, "brain_charts:activity_figure", lambda: (brain, traces)):
        save_activity_film(brain, traces, path)


def _population(run: SpiderRun, path: Path) -> None:
    deme = run.population()
    if not _drawn(path, "charts:population_figure", lambda: (deme, _body(run))):
        write_table(deme.reset_index(), path)


def _archive(run: SpiderRun, path: Path) -> None:
    if _drawn(path, "charts:archive_figure", lambda: (run.archive_grid(),)):
        return
    table = run.archive()
    table["genotype"] = [genotype_text(run.grammar, one.genotype, one.seed) for one in table.pop("individual")]
    write_table(table, path)


EXPORTS = {
    "series": table_export(lambda run: run.series),
    "demes": table_export(SpiderRun.demes),
    "champion": _of_champion((".txt",), _champion),
    "brain": _of_champion(GRAPHS_AND_PICTURES, _brain),
    "descent": _of_champion((".csv",), lambda run, path: write_table(run.descent(), path)),
    "neurons": _traces(("neuron",), "neurons_figure", SpiderRun.brain),
    "joints": _traces(("target", "angle", "contact"), "joints_figure", _body),
    "gait": _of_champion(_TABLE_OR_PICTURE, _gait),
    "lesions": _of_champion((".csv",), lambda run, path: write_table(run.lesions().reset_index(), path)),
    "robustness": _of_champion((".csv",), lambda run, path: write_table(run.robustness(), path)),
    "development": _of_champion(_TABLE_OR_PICTURE, _development),
    "activity": _of_champion((".gif", *PICTURE_FORMATS), _activity),
    "population": _of_champion(_TABLE_OR_PICTURE, _population),
    "archive": Export(_TABLE_OR_PICTURE, _archive),
    "body": Export((".urdf",), lambda run, path: write_text(urdf(_body(run), portable=True), path)),
}
