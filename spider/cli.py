"""The `spider` command."""

from neurogeny.commands import app
from neurogeny.commands.program import Flag, Program

_BEST = Flag("best", "", "Take the best champion of the whole run, not the last.")

SPIDER = Program(
    name="spider",
    unit="generation",
    summary="Palmer's L-brain hexapods, evolved for tasks in simulated physics.",
    exports="series, demes, champion, brain, descent, neurons, joints, gait, lesions, robustness, development, "
    "activity, population, archive or body",
    distributes=True,
    parts={
        "simulator": "spider.simulator:SIMULATOR",
        "plugins": "spider.simulator:GROUPS",
        "open_run": "spider.report.runs:open_run",
        "exports": "spider.report.exports:EXPORTS",
        "report": "spider.report.pages:run_report",
        "sweep_report": "spider.report.pages:sweep_report",
        "watch": "spider.view.commands:watch",
        "view": "spider.view.commands:view",
        "film": "spider.view.commands:film",
    },
    export_flags=(_BEST,),
    report_flags=(_BEST,),
    film_flags=(
        _BEST,
        Flag("spiders", "N", "Copies of the champion, up to 50. By default, 4.", is_count=True),
        Flag("speed", "TIMES", "From 0.01 to 10 times life. 0.25 is slow motion."),
    ),
)


def main() -> None:
    app.main(SPIDER)
