"""The member that stands for a species, and the age at which to show its brain."""

from collections.abc import Sequence

import numpy as np

from geb.engine import Census
from geb.organisms.brains import BrainBuilder, GebBrain
from neurogeny.grammars.bitstring import Rule
from neurogeny.graphs import brain_distances

WIRED_ALIKE = (
    "Brains are wired alike if, fully grown, they have outputs for the same actions, and all or none have inputs."
)
_MOST_GROWN, _MOST_COMPARED = 400, 24


def typical_member(builder: BrainBuilder, members: Census) -> tuple[int, float]:
    """Its place among these rule sets, and the share of the organisms whose brains are wired like its own.

    It is wired as most are: for each action, and for inputs, it has such neurons if most organisms do. If no member
    agrees on every point, it departs only where the majority is narrowest. Of those wired so, it is the one with the
    least `brain_distance` to the rest. Past 400 rule sets, the share is that of an even sample of 400 organisms.
    """
    places, counts = _sample(members.counts, _MOST_GROWN)
    brains = [builder.grow(members.rules(place)) for place in places.tolist()]
    features = np.array([_features(builder, brain) for brain in brains])
    # For each, the mean number of features in which it differs from an organism.
    differences = np.abs(features - np.average(features, axis=0, weights=counts)).sum(axis=1)
    alike = np.flatnonzero((features == features[differences.argmin()]).all(axis=1))
    compared, weights = _sample(counts[alike], _MOST_COMPARED)
    distances = brain_distances(brains[index].to_networkx() for index in alike[compared])
    central = alike[compared[(distances @ weights).argmin()]]
    return int(places[central]), float(counts[alike].sum() / counts.sum())


def with_output(builder: BrainBuilder, members: Census, action: str) -> tuple[Census, float]:
    """Those of these rule sets whose grown brains have an output for an action, and their share of the organisms."""
    places, counts = _sample(members.counts, _MOST_GROWN)
    has = np.array([action in actions_of(builder, builder.grow(members.rules(place))) for place in places.tolist()])
    return members.part(np.isin(np.arange(len(members.counts)), places[has])), float(counts[has].sum() / counts.sum())


def telling_age(builder: BrainBuilder, rules: Sequence[Rule]) -> int | None:
    """`None` if the grown brain has an output for some action. Else the last age at which it has them for the most."""
    grown = builder.grow(rules)
    if actions_of(builder, grown):
        return None
    return max(range(grown.passes + 1), key=lambda age: (len(actions_of(builder, builder.grow(rules, age))), age))


def actions_of(builder: BrainBuilder, brain: GebBrain) -> set[str]:
    """Those for which it has outputs."""
    return {builder.action_of(label) for label in _labels(builder, brain, "output")} - {""}


def _features(builder: BrainBuilder, brain: GebBrain) -> list[bool]:
    """Whether it has inputs, and whether it has outputs for each action."""
    actions = actions_of(builder, brain)
    return [bool(_labels(builder, brain, "input")), *(action in actions for action in builder.prefixes)]


def _labels(builder: BrainBuilder, brain: GebBrain, role: str) -> set[str]:
    labels = {neuron.label for neuron in brain.neurons if neuron.role == role}
    return {label for label in labels if role[0] + label not in builder.scenario.brain.knocked_out_neurons}


def _sample(counts: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """Places and their counts: all of them if there are few, and else those of `most` evenly spaced organisms."""
    if len(counts) <= most:
        return np.arange(len(counts)), counts
    organisms = (np.arange(most) + 0.5) * counts.sum() / most
    return np.unique(np.searchsorted(np.cumsum(counts), organisms, side="right"), return_counts=True)
