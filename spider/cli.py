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
        "plugins": "spider.tasks.loading:GROUPS",
        "open_run": "spider.run:open_run",
        "exports": "spider.report.exports:EXPORTS",
        "report": "spider.report.pages:run_report",
        "sweep_report": "spider.report.pages:sweep_report",
        "watch": "spider.view.commands:watch",
        "view": "spider.view.commands:view",
        "film": "spider.view.commands:film",
    },
)


def main() -> None:
    app.main(SPIDER)
