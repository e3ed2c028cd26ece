"""The smallest part of a brain that still produces an action.

1. Copies of an organism live among its own population, and what arrives at their input neurons is recorded.
2. Those inputs are played to the brain, several times over with different noise. The mean is the action's *level*, and
   what the repeats have in common is its *response* to the inputs.
3. Neurons and then links are removed for as long as the level and the response stay close to the whole brain's. Other
   orders of removal can end elsewhere, so several are tried and the smallest result is kept.
4. The result is checked on inputs from a second world, with new noise.
"""

import dataclasses
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

import networkx as nx
import numpy as np

from geb.analysis.lesions import Bench, Link
from geb.analysis.species_run import SpeciesRun
from geb.analysis.staging import bits_of_rules, everyone_in, surroundings, tags_in
from geb.analysis.typical import actions_of
from geb.engine import PluginSpec
from geb.organisms.graphs import GebBrainGraph
from geb.scenario import GebScenario
from neurogeny.errors import InputError, suggestion
from neurogeny.grammars.bitstring import Rule
from neurogeny.values import SEEDS, as_seed

_SUBJECT_SHARE = 0.2
_UNWATCHED_STEPS, _STEPS = 10, 200
_FEWEST_TURNS = 50
"""An age at which fewer were recorded is not studied."""
_EPISODES, _TURNS, _WARMING_TURNS, _REPEATS = 96, 32, 8, 3
_CLEAR_LEVEL, _CLEAR_RESPONSE = 0.1, 0.07
"""An action is produced if its level is this far above that of noise, or if it has this much response."""
_SEARCH_MARGIN = 0.5
"""The search allows this much of the error that the check does, since it favours parts that suit its own sample."""
_EFFORT, _FEWEST_ORDERS = 200, 2
"""Orders of removal times neurons: 10 orders for a brain of 20."""

_Item = TypeVar("_Item")


class _Part(NamedTuple):
    neurons: list[int]
    links: list[Link]

    @classmethod
    def all_of(cls, brain: nx.MultiDiGraph) -> "_Part":
        return cls(sorted(brain), sorted(brain.edges(data="kind")))

    def with_only(self, neurons: list[int]) -> "_Part":
        kept = set(neurons)
        return _Part(neurons, [link for link in self.links if link[0] in kept and link[1] in kept])


@dataclasses.dataclass(frozen=True)
class _Recording:
    """A row for each turn that the subjects lived, one life after another."""

    ages: np.ndarray
    """No greater than the age at which the brain is fully grown."""
    inputs: np.ndarray
    drives: np.ndarray

    def at(self, age: int) -> "_Recording":
        chosen = self.ages == age
        return _Recording(self.ages[chosen], self.inputs[chosen], self.drives[chosen])


class _Trial:
    """Compares parts of a brain with the whole, on episodes from one recording."""

    def __init__(
        self,
        scenario: GebScenario,
        brain: nx.MultiDiGraph,
        action: PluginSpec,
        recording: _Recording,
        rng: np.random.Generator,
    ) -> None:
        rows = rng.integers(len(recording.inputs), size=(_EPISODES, 1)) + np.arange(_TURNS)
        episodes, self._action = recording.inputs.take(rows, axis=0, mode="wrap"), action
        self._bench = Bench(scenario, brain, action.name, episodes, _REPEATS, int(rng.integers(SEEDS)))
        self._whole = self.effects(_Part.all_of(brain))
        self.level, self.response = float(self._whole.mean()), _response(self._whole)

    def effects(self, part: _Part) -> np.ndarray:
        return _effects(self._action, self._bench.drives(*part)[..., _WARMING_TURNS:])

    def passes(self, part: _Part, margin: float = 1) -> bool:
        """Whether its level is within a tenth of the whole's, and it misses under half of the response.

        A difference of 0.05 in level is always allowed, and one of 0.1 in response unless the action is rarer.
        """
        errors = self.effects(part) - self._whole
        is_level = abs(errors.mean()) <= margin * max(0.05, 0.1 * self.level)
        return bool(is_level and _response(errors) <= margin * max(min(0.1, self.level), 0.5 * self.response))


def circuit(run: SpeciesRun, species: int, rules: Sequence[Rule], action: str, seed: int = 0) -> nx.MultiDiGraph:
    """The smallest network found that produces an action as the brain of these rules does, in the run's population.

    The brain is the fully grown one. If that is seldom reached or does not produce the action, it is the oldest that
    does. Neurons keep their numbers and attributes. The graph has these:

    - `action`, and its `measure`: `rate` (the share of turns in which it fires) or, if it is graded, `drive`.
    - `produced`: if it is false the graph is empty, and has only a `note` that says why.
    - `age`, whether that is fully `grown`, and that brain's `whole_neurons` and `whole_links`.
    - `whole` and `circuit`: the measure on fresh inputs and noise. `live`: the same in the world, at that age.
    - `whole_response` and `circuit_response`: the standard deviation of the measure that is due to the inputs.
    - `passed`: whether the circuit matched the whole on the fresh inputs and noise.
    """
    actions, builder = {one.name: one for one in run.world_spec.actions}, run.as_made().brain_builder
    if action not in actions:
        raise InputError(f"there is no action {action}.{suggestion(str(action), actions)}")
    spec, scenario, rng = actions[action], builder.scenario, np.random.default_rng(as_seed(seed))
    facts = {"action": action, "measure": "rate" if spec.threshold else "drive"}
    grown_age = max(1, builder.grow(rules).passes)
    able = [age for age in range(1, grown_age + 1) if action in actions_of(builder, builder.grow(rules, age))]
    if not able:
        return GebBrainGraph(**facts, produced=False, note=f"Its typical member has no output for {action} at any age.")

    seen, fresh = (_record(run, species, rules, list(actions).index(action), grown_age, rng) for _ in range(2))
    ages = [age for age in able if min(len(seen.at(age).ages), len(fresh.at(age).ages)) >= _FEWEST_TURNS]
    # With no output, an action's drive is uniform noise.
    clear_level = _effects(spec, np.linspace(0, scenario.world.idle_drive, 101)).mean() + _CLEAR_LEVEL
    for age in reversed(ages):
        # A young brain lasts for one turn, so it might do more when held at that age than it ever does in life.
        if age < grown_age and _effects(spec, seen.at(age).drives).mean() < clear_level:
            continue
        brain = builder.grow(rules, age).to_networkx()
        trial = _Trial(scenario, brain, spec, seen.at(age), rng)
        if trial.level >= clear_level or trial.response >= _CLEAR_RESPONSE:
            part = _search(brain, action, trial, rng)
            found = _checked(brain, part, _Trial(scenario, brain, spec, fresh.at(age), rng))
            live = float(_effects(spec, fresh.at(age).drives).mean())
            found.graph.update(facts, produced=True, age=age, grown=age == grown_age, live=live)
            return found
    note = f"Its drive for {action} is at the level of noise." if ages else f"Few live to have an output for {action}."
    return GebBrainGraph(**facts, produced=False, note=note)


def _record(
    run: SpeciesRun, species: int, rules: Sequence[Rule], action: int, grown_age: int, rng: np.random.Generator
) -> _Recording:
    """From a world like the run's, in which subjects with these rules take the places of some of their species."""
    stage, census, is_member = surroundings(run, species)
    others, own = (everyone_in(census.part(chosen)) for chosen in (~is_member, is_member))
    population = len(others) + len(own)
    subjects = int(np.ceil(_SUBJECT_SHARE * population)) or 1
    everyone = others + [own[place] for place in rng.permutation(len(own))[subjects:]]
    engine = stage.reenact(everyone + [bits_of_rules(rules, 1)] * subjects, rng)
    ids, ages, drives, inputs = [], [], [], list[np.ndarray]()
    for step in range(_UNWATCHED_STEPS, _STEPS):
        engine.advance(step)
        squares = engine.living()[tags_in(engine) == 1]
        ids += (living := engine.ids(squares)).tolist()
        ages += np.minimum(engine.step - engine.birth_steps(living), grown_age).tolist()
        drives += engine.drives(squares)[:, action].tolist()
        inputs += map(engine.inputs_of, squares.tolist())
    order = np.argsort(ids, kind="stable")
    return _Recording(*(np.array(column)[order] for column in (ages, inputs, drives)))


def _effects(action: PluginSpec, drives: np.ndarray) -> np.ndarray:
    """An action with a threshold fires or does not. Any other acts in proportion to its drive."""
    return (drives > action.threshold).astype(float) if action.threshold else drives


def _response(effects: np.ndarray) -> float:
    """The standard deviation that is due to the inputs, given effects by repeat, episode and turn.

    Noise differs between repeats, so it drops out of their covariance. What happens at the same turn of every episode,
    such as warming up or a rhythm, is no response either.
    """
    varying = effects - effects.mean(axis=1, keepdims=True)
    products = np.square(varying.sum(axis=0)).sum() - np.square(varying).sum()
    return float(np.sqrt(max(0, products / (varying.size * (len(effects) - 1)))))


def _search(brain: nx.MultiDiGraph, action: str, trial: _Trial, rng: np.random.Generator) -> _Part:
    drivers = [neuron for neuron, drives in brain.nodes(data="action") if drives == action]
    upstream = {neuron for layer in nx.bfs_layers(brain.reverse(copy=False), drivers) for neuron in layer}
    start = _Part.all_of(brain).with_only(sorted(upstream))
    parts = [_reduced(start, trial, rng) for _ in range(max(_FEWEST_ORDERS, _EFFORT // max(len(brain), 20)))]
    return min(parts, key=lambda part: (len(part.neurons), len(part.links)))


def _reduced(part: _Part, trial: _Trial, rng: np.random.Generator) -> _Part:
    """One from which no single neuron or link can be removed."""
    while (smaller := _fewest_links(_fewest_neurons(part, trial, rng), trial, rng)) != part:
        part = smaller
    return part


def _fewest_neurons(part: _Part, trial: _Trial, rng: np.random.Generator) -> _Part:
    return part.with_only(_pruned(part.neurons, lambda kept: trial.passes(part.with_only(kept), _SEARCH_MARGIN), rng))


def _fewest_links(part: _Part, trial: _Trial, rng: np.random.Generator) -> _Part:
    links = _pruned(part.links, lambda kept: trial.passes(_Part(part.neurons, kept), _SEARCH_MARGIN), rng)
    return _Part(part.neurons, links)


def _pruned(items: list[_Item], suffice: Callable[[list[_Item]], bool], rng: np.random.Generator) -> list[_Item]:
    """Remove random batches, of halving size, until no single one can go. This is Zeller's delta debugging."""
    places, size = rng.permutation(len(items)).tolist(), len(items)
    while True:
        before, size, first = len(places), max(1, size // 2), 0
        while first < len(places):
            rest = places[:first] + places[first + size :]
            if suffice([items[place] for place in rest]):
                places = rest
            else:
                first += size
        if size == 1 and len(places) == before:
            return [items[place] for place in sorted(places)]


def _checked(brain: nx.MultiDiGraph, part: _Part, check: _Trial) -> nx.MultiDiGraph:
    """A part as a graph, with the results of a trial that played no role in finding it."""
    effects = check.effects(part)
    graph = GebBrainGraph(
        whole_neurons=len(brain),
        whole_links=brain.number_of_edges(),
        whole=check.level,
        circuit=float(effects.mean()),
        whole_response=check.response,
        circuit_response=_response(effects),
        passed=check.passes(part),
    )
    graph.add_nodes_from((neuron, brain.nodes[neuron]) for neuron in part.neurons)
    graph.add_edges_from(link for link in brain.edges(data=True) if (*link[:2], link[2]["kind"]) in part.links)
    return graph
