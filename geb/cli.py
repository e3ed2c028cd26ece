"""The `geb` command."""

from neurogeny.commands import app
from neurogeny.commands.program import Flag, Program

GEB = Program(
    name="geb",
    unit="step",
    summary="Channon & Damper's Geb: neural organisms on a torus, evolving by natural selection alone.",
    exports="series, genotypes, species, activity, complexity, modes, ethogram, brain, ecology, descent, "
    "phylogeny or pedigree",
    distributes=False,
    parts={
        "simulator": "geb.simulator:SIMULATOR",
        "plugins": "geb.repertoire:ACTIONS",
        "open_run": "geb.run:open_run",
        "exports": "geb.exports:EXPORTS",
        "report": "geb.report.story:run_report",
        "sweep_report": "geb.report.comparison:sweep_report",
        "watch": "geb.view.verbs:watch",
        "view": "geb.view.verbs:view",
        "film": "geb.view.verbs:film",
    },
    export_flags=(
        Flag("species", "ID|NAME", "Whose brain to export."),
        Flag("window", "N", "Steps to cover, back from --at.", is_count=True),
    ),
    film_flags=(Flag("colour", "BY", "What colour shows."),),
)


def main() -> None:
    app.main(GEB)
