"""An L-brain's development, stage by stage, as in Figure 2 of the paper."""

import pandas as pd

from neurogeny.errors import InputError
from spider.grammars import Grammar
from spider.trials.individuals import Individual

_PLACE = "x", "y", "z"


def development(grammar: Grammar, individual: Individual) -> pd.DataFrame:
    """The `kind` is `cell` until the last stage, in which each cell has become a neuron or been lost."""
    if not hasattr(grammar, "stages"):
        raise InputError("only an L-brain develops in space")
    stages = grammar.stages(individual.genotype, individual.seed)
    rows = [(stage, *place, int(kind), "cell") for stage, cells in enumerate(stages) for *place, kind in cells.tolist()]
    rows += [
        (len(stages), *(neuron[key] for key in (*_PLACE, "cell_type", "kind")))
        for neuron in grammar.graph(individual.genotype, individual.seed).nodes.values()
        if neuron["role"] == "hidden"
    ]
    return pd.DataFrame(rows, columns=["stage", *_PLACE, "cell_type", "kind"])
