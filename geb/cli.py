"""The `geb` command."""

from neurogeny.commands import app
from neurogeny.commands.program import Flag, Program

GEB = Program(
    name="geb",
    unit="step",
    summary="Channon & Damper's Geb: neural organisms on a torus, evolving by natural selection alone.",
    exports="series, events, genotypes, species, lives, descriptions, behaviour, innovations, rules, origin, "
    "tournament, circuit, brain, brains, activity, complexity, modes, ethogram, ecology, descent, "
    "phylogeny, newick or pedigree",
    distributes=False,
    parts={
        "simulator": "geb.recording.startup:SIMULATOR",
        "plugins": "geb.plugins.finding:GROUPS",
        "read_plugins": "geb.plugins.files:read_plugins",
        "open_run": "geb.model.runs:open_run",
        "exports": "geb.report.exports:EXPORTS",
        "report": "geb.report.run_page:run_report",
        "sweep_report": "geb.report.sweep_page:sweep_report",
        "watch": "geb.view.commands:watch",
        "view": "geb.view.commands:view",
        "film": "geb.view.commands:film",
    },
    export_flags=(
        Flag("species", "ID|NAME", "Which species; by default the commonest."),
        Flag("action", "NAME", "Whose circuit to export; by default fight."),
        Flag("rule", "RULE", "Whose origin to export."),
        Flag("window", "N", "Steps to cover, back from --at.", is_count=True),
    ),
    film_flags=(Flag("colour", "BY", "What colour shows."),),
)


def main() -> None:
    app.main(GEB)
