"""The `spider` command."""

from neurogeny.commands import app
from neurogeny.commands.program import Program

SPIDER = Program(
    name="spider",
    unit="generation",
    summary="Palmer's L-brain hexapods, evolved for tasks in simulated physics.",
    exports="series, demes, champion or brain",
    distributes=True,
    parts={
        "simulator": "spider.simulator:SIMULATOR",
        "plugins": "spider.assignment:TASKS",
        "open_run": "spider.run:open_run",
        "exports": "spider.exports:EXPORTS",
        "report": "spider.report.story:run_report",
        "sweep_report": "spider.report.story:sweep_report",
        "watch": "spider.view.verbs:watch",
        "view": "spider.view.verbs:view",
        "film": "spider.view.verbs:film",
    },
)


def main() -> None:
    app.main(SPIDER)
