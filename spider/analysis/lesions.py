"""What a champion loses without one sense, or without one neuron."""

import copy
from collections.abc import Callable, Sequence
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from neurogeny.errors import InputError, suggestion
from neurogeny.graphs import functional_core
from neurogeny.neurons.signals import Brains
from neurogeny.runs.progress import with_progress
from spider.analysis.losses import loss
from spider.analysis.neurons import core_slots, full_name
from spider.grammars import Genotype, Grammar
from spider.trials.evaluator import Evaluator
from spider.trials.individuals import Individual


def sense_losses(
    evaluator_with: Callable[..., Evaluator],
    brain: nx.MultiDiGraph,
    copies: Sequence[Individual],
    cuts: Sequence[str] | None,
) -> pd.DataFrame:
    evaluator, cuts = evaluator_with(), [] if cuts is None else [cuts] if isinstance(cuts, str) else list(cuts)
    known, already = evaluator.task.senses, evaluator.scenario.body.cut_senses
    for name in cuts:
        if name not in known:
            raise InputError(f"there is no sense {name}.{suggestion(name, known)}")
    read = functional_core(brain).nodes(data="sense", default="")
    wired = {word.rstrip("+-") for _, names in read for word in names.split()}
    intact, rows = evaluator.outcome(copies).scores, []
    for name in cuts or known:
        cut = evaluator_with(cut_senses=[*already, name]).outcome(copies).scores if name in wired else intact
        rows.append(
            {"sense": name, "wired": name in wired, "intact": intact.mean(), "cut": cut.mean()} | loss(intact, cut)
        )
    return pd.DataFrame(rows).set_index("sense")


class _Lesioned:
    """Grows a grammar's brains, each with one neuron silent."""

    def __init__(self, grammar: Grammar, slot: int) -> None:
        self._grammar, self._slot = grammar, slot

    def grow(self, genotypes: Sequence[Genotype], seeds: Sequence[int]) -> Brains:
        if not hasattr(brains := self._grammar.grow(genotypes, seeds), "silence"):
            raise InputError("this grammar's brains have no `silence`, so they cannot lose a neuron")
        for number in range(len(genotypes)):
            brains.silence(number, self._slot)
        return brains


def neuron_losses(
    evaluator: Evaluator, brain: nx.MultiDiGraph, copies: Sequence[Individual], neurons: Sequence[int] | None
) -> pd.DataFrame:
    slots = core_slots(brain)
    for number in (neurons := list(slots) if neurons is None else list(neurons)):
        if number not in slots:
            raise InputError(f"the champion has no neuron {number} that can reach a joint")
    intact, rows = evaluator.outcome(copies).scores, []
    lesioned: Any = copy.copy(evaluator)
    for number in with_progress(neurons, len(neurons), "Silencing neurons"):
        lesioned.grammar = _Lesioned(evaluator.grammar, slots[number])
        silenced: np.ndarray = lesioned.outcome(copies).scores
        about = number, full_name(brain, number), brain.nodes[number]["role"]
        rows.append([*about, intact.mean(), silenced.mean(), *loss(intact, silenced).values()])
    table = pd.DataFrame(rows, columns=["neuron", "name", "role", "intact", "silenced", "loss", "low", "high"])
    return table.set_index("neuron").sort_values("loss", ascending=False, kind="stable")
