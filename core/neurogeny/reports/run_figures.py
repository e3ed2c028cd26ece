"""What each simulator's `run.figures` starts from."""

from typing import Generic, TypeVar

from neurogeny.runs.reader import Run

Subject = TypeVar("Subject", bound=Run)


class RunFigures(Generic[Subject]):
    """Each public method of a subclass gives a figure, and is listed when this is printed."""

    def __init__(self, run: Subject) -> None:
        run.require_started()
        self._run = run

    def __repr__(self) -> str:
        return f"<Figures of {self._run.name}: {', '.join(name for name in vars(type(self)) if name[0] != '_')}>"
