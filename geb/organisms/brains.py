"""A brain as a Geb world wires it: outputs drive actions, and inputs listen to one side."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from geb.scenario import GebScenario
from neurogeny.grammars.bitstring import Brain, Rule, kept_rules
from neurogeny.grammars.bitstring import encode as encode

if TYPE_CHECKING:
    from neurogeny.graphs.brains import BrainGraph


class GebBrain(Brain):
    def __init__(self, rules: Iterable[Rule], builder: "BrainBuilder") -> None:
        settings, self._builder = builder.scenario.brain, builder
        rules = tuple(rules)
        idle = [rule for rule in rules if str(rule) in settings.knocked_out_rules] if settings.knocked_out_rules else []
        super().__init__(rules, settings.max_neurons, settings.noise, settings.veto_threshold, idle_rules=idle)

    def _empty_graph(self) -> "BrainGraph":
        from geb.organisms.graphs import GebBrainGraph

        return GebBrainGraph()

    def to_networkx(self) -> "BrainGraph":
        """Neurons that the scenario knocks out are left out."""
        graph = super().to_networkx()
        for number, neuron in list(graph.nodes(data=True)):
            label, role = neuron["label"], neuron["role"]
            if role[0] + label in self._builder.scenario.brain.knocked_out_neurons:
                graph.remove_node(number)
            elif role == "output":
                neuron["action"] = self._builder.action_of(label)
            elif role == "input" and (sense := self._builder.sense_of(label)):
                neuron["sense"] = neuron["plugin"] = sense
            elif role == "input":
                neuron["sense"] = f"{'right' if label[0] == '1' else 'left'}: {self._builder.signal_of(label[1:])}"
        return graph


class BrainBuilder:
    """Grows the brains of one scenario, given its actions' and senses' prefixes. It needs none of its plugins."""

    def __init__(self, scenario: GebScenario, prefixes: dict[str, str], senses: dict[str, str]) -> None:
        self.scenario, self.prefixes, self.senses = scenario, prefixes, senses

    def sense_of(self, label: str) -> str:
        return next((name for name, prefix in self.senses.items() if label.startswith(prefix)), "")

    def action_of(self, label: str) -> str:
        return next((name for name, prefix in self.prefixes.items() if label.startswith(prefix)), "")

    def signal_of(self, start: str) -> str:
        """In words, the outputs of neighbours whose labels have this start."""
        exact = [name for name, prefix in self.prefixes.items() if prefix == start]
        return exact[0] if exact else f"{start}*" if start else "any"

    def rules_of(self, genotype: str) -> tuple[Rule, ...]:
        return tuple(kept_rules(genotype, self.scenario.brain.overlapping_rules))

    def grow(self, rules: Iterable[Rule], passes: int | None = None) -> GebBrain:
        """By default, fully developed."""
        brain = GebBrain(rules, self)
        brain.develop(self.scenario.brain.max_passes if passes is None else passes)
        return brain
