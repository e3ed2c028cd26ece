"""What `geb export` writes."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from geb.report.runs import Run
from neurogeny.commands.exporting import GRAPHS_AND_PICTURES, graph_or_picture, table_export
from neurogeny.commands.program import Export
from neurogeny.errors import InputError
from neurogeny.outputs import write_table, write_text

if TYPE_CHECKING:
    import pandas as pd

_NEWICK = (".nwk", ".newick", ".tre")


def _genotypes(run: Run, path: Path, species: str | None = None) -> None:
    if not (genotypes := run.genotypes(species)):
        raise InputError(f"{run.name} is extinct at step {run.clock:,}: choose an earlier step with --at")
    write_text("".join(f"{genotype}\n" for genotype in genotypes), path)


def _brain(run: Run, path: Path, species: str | None = None) -> None:
    brain = run.brain(species)
    graph_or_picture(path, lambda: brain, lambda: brain.figure(f"{brain.name}, step {brain.graph['step']:,}"))


def _circuit(run: Run, path: Path, species: str | None = None, action: str = "fight") -> None:
    circuit = run.circuit(species, action)
    if not circuit.graph["produced"]:
        others = ", ".join(name for name in run.scenario_now.world.actions if name != action)
        raise InputError(
            f"{circuit.name} has no circuit for {action}. {circuit.graph['note']} Try --action with {others}."
        )
    graph_or_picture(path, lambda: circuit, lambda: circuit.figure(f"{circuit.name}, {circuit.graph['action']}"))


def _tournament(run: Run, path: Path) -> None:
    if len(run.leading_species()) < 2:
        raise InputError(f"{run.name} has had only one species, and a tournament takes two")
    graph_or_picture(path, run.tournament, lambda: run.figures.tournament())


def _brains(run: Run, path: Path, species: str | None = None) -> None:
    write_table(run.brain_measures(species=species), path)


def _behaviour(run: Run, path: Path, species: str | None = None) -> None:
    write_table(run.behaviour(species), path)


def _origin(run: Run, path: Path, rule: str | None = None) -> None:
    if rule is None:
        raise InputError('name the rule, as the export innovations writes it: --rule "01 -> 100, none, 001100"')
    origin = run.origin(rule).map(lambda value: "; ".join(map(str, value)) if isinstance(value, list) else value)
    write_table(origin.to_frame().T, path)


def _ecology(run: Run, path: Path, window: int | None = None) -> None:
    graph_or_picture(path, lambda: run.ecology(window), lambda: run.figures.ecology(window))


def _descent(run: Run, path: Path) -> None:
    graph_or_picture(path, run.descent, lambda: run.figures.descent())


def _ancestry(make: "Callable[..., pd.DataFrame]") -> Callable[..., None]:
    def write(run: Run, path: Path, **options: Any) -> None:
        from geb.analysis.ancestry import ancestry_graph, newick
        from neurogeny.graphs import write_graph

        table = make(run, **options)
        if path.suffix.lower() == ".csv":
            write_table(table, path)
        elif path.suffix.lower() in _NEWICK:
            write_text(newick(table, run.clock), path)
        else:
            write_graph(ancestry_graph(table), path)

    return write


EXPORTS = {
    "series": table_export(lambda run: run.series),
    "events": table_export(lambda run: run.events),
    "genotypes": Export((".txt", ".gz"), _genotypes, ("species",)),
    "species": table_export(lambda run: run.species),
    "lives": table_export(lambda run: run.lives.reset_index()),
    "descriptions": table_export(lambda run: run.descriptions().reset_index()),
    "behaviour": Export((".csv",), _behaviour, ("species",)),
    "innovations": table_export(Run.innovations),
    "rules": table_export(Run.rule_shares),
    "origin": Export((".csv",), _origin, ("rule",)),
    "tournament": Export(GRAPHS_AND_PICTURES, _tournament),
    "circuit": Export(GRAPHS_AND_PICTURES, _circuit, ("species", "action")),
    "brains": Export((".csv",), _brains, ("species",)),
    "activity": table_export(Run.activity),
    "complexity": table_export(Run.complexity),
    "modes": table_export(Run.modes),
    "ethogram": table_export(lambda run: run.ethogram().reset_index()),
    "brain": Export(GRAPHS_AND_PICTURES, _brain, ("species",)),
    "ecology": Export(GRAPHS_AND_PICTURES, _ecology, ("window",)),
    "descent": Export(GRAPHS_AND_PICTURES, _descent),
    "phylogeny": Export((".csv", *_NEWICK), _ancestry(Run.phylogeny)),
    "newick": Export(_NEWICK, _ancestry(Run.phylogeny)),
    "pedigree": Export((".csv", *_NEWICK, ".graphml", ".gexf", ".json"), _ancestry(Run.pedigree), ("window",)),
}
