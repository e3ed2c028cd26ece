"""What `spider export` writes."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from neurogeny.commands.exporting import GRAPHS_AND_PICTURES, graph_or_picture, is_picture, save_picture, table_export
from neurogeny.commands.program import Export
from neurogeny.outputs import PICTURE_FORMATS, write_table, write_text
from neurogeny.runs.progress import figure_text
from spider.engines.urdf import urdf
from spider.grammars.files import genotype_text
from spider.report.runs import Run

if TYPE_CHECKING:
    import pandas as pd

_TABLE_OR_PICTURE = ".csv", *PICTURE_FORMATS


def _of_champion(formats: tuple[str, ...], write: Callable[[Run, Path], None]) -> Export:
    return Export(formats, lambda run, path, best=False: write(run.best() if best else run, path), ("best",))


def _champion(run: Run, path: Path) -> None:
    champion, score, low, high = run.retried_champion
    made = run.as_made().scenario
    about = [f"The champion of generation {run.clock} of {run.name}, at {made.task.name}, under {made.brain.grammar}."]
    if score == score:
        about.append(f"Its champion_score is {figure_text(score)} ({figure_text(low)} to {figure_text(high)}).")
    write_text(genotype_text(run.grammar, champion.genotype, champion.seed, about), path)


def _brain(run: Run, path: Path) -> None:
    graph_or_picture(path, run.brain, lambda: run.brain().figure(f"Champion of generation {run.clock:,}"))


def _or_picture(figure: str, write: Callable[[Run, Path], None]) -> Callable[[Run, Path], None]:
    """`figure` names one of `run.figures`."""
    return lambda run, path: (
        save_picture(getattr(run.figures, figure)(), path) if is_picture(path) else write(run, path)
    )


def _table_or_picture(figure: str, table: "Callable[[Run], pd.DataFrame]") -> Export:
    return _of_champion(_TABLE_OR_PICTURE, _or_picture(figure, lambda run, path: write_table(table(run), path)))


def _traces(run: Run, *groups: str) -> "pd.DataFrame":
    traces = run.traces()
    table = traces[[column for column in traces.columns if column[0] in groups]]
    return table.set_axis([f"{kind}_{name}" for kind, name in table.columns], axis=1).reset_index()


def _activity_film(run: Run, path: Path) -> None:
    from spider.report.brain_charts import save_activity_film

    save_activity_film(run.brain(), run.traces(), path)


def _archive(run: Run, path: Path) -> None:
    table = run.archive()
    table["genotype"] = [genotype_text(run.grammar, one.genotype, one.seed) for one in table.pop("individual")]
    write_table(table, path)


def _body(run: Run, path: Path) -> None:
    write_text(urdf(run.as_made().scenario.body.shape, portable=True), path)


EXPORTS = {
    "series": table_export(lambda run: run.series),
    "demes": table_export(Run.demes),
    "champion": _of_champion((".txt",), _champion),
    "brain": _of_champion(GRAPHS_AND_PICTURES, _brain),
    "descent": _of_champion((".csv",), lambda run, path: write_table(run.descent(), path)),
    "neurons": _table_or_picture("neurons", lambda run: _traces(run, "neuron")),
    "joints": _table_or_picture("joints", lambda run: _traces(run, "target", "angle", "contact")),
    "gait": _table_or_picture("footfalls", lambda run: run.gait().reset_index()),
    "lesions": _of_champion((".csv",), lambda run, path: write_table(run.lesions().reset_index(), path)),
    "robustness": _of_champion((".csv",), lambda run, path: write_table(run.robustness(), path)),
    "development": _table_or_picture("development", Run.development),
    "activity": _of_champion((".gif", *PICTURE_FORMATS), _or_picture("activity", _activity_film)),
    "population": _table_or_picture("population", lambda run: run.population().reset_index()),
    "archive": Export(_TABLE_OR_PICTURE, _or_picture("archive", _archive)),
    "body": Export((".urdf",), _body),
}
