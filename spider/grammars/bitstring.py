"""Geb's L-system and veto neurons in a spider, with senses and joints matched by label."""

import re
from collections.abc import Iterable, Sequence
from random import Random
from typing import TYPE_CHECKING

from neurogeny.errors import InputError
from neurogeny.grammars.bitstring import Brain, breed, kept_rules
from neurogeny.grammars.bitstring.wired import Sides, WiredBrains, meeting
from spider.body import AXES, Body
from spider.grammars import Genotype, Robot, grammar

if TYPE_CHECKING:
    import networkx as nx


def _codes(count: int) -> list[str]:
    """As short as they can be, with none the start of another.

    >>> _codes(3)
    ['00', '01', '1']
    """
    if count == 1:
        return [""]
    return [bit + code for bit, half in (("0", (count + 1) // 2), ("1", count // 2)) for code in _codes(half)]


def _joint_labels(body: Body) -> list[Sides]:
    """Two for each joint, one for each direction. Their bits give the side, the axis, the direction and the leg."""
    labels = []
    for name in body.legs:
        side, leg = "RL".index(name[0]), _codes(sum(other[0] == name[0] for other in body.legs))[int(name[1:])]
        labels += [(f"{side}{axis}0{leg}", f"{side}{axis}1{leg}") for axis in _codes(len(AXES))]
    return labels


def _sense_labels(count: int) -> list[Sides]:
    """Two labels for each sense, whose last bit is the sign. The body's come first, in three groups, then a task's."""
    stems = [f"{group:02b}{member}" for group in range(3) for member in _codes(3)]
    added = count - len(stems)
    stems += [f"11{place:0{(added - 1).bit_length()}b}" for place in range(added)]
    return [(f"{stem}0", f"{stem}1") for stem in stems]


def _names(sides: list[int], names: Sequence[str]) -> str:
    return " ".join(f"{names[side // 2]}{'+-'[side % 2]}" for side in sides)


class BitStringGrammar:
    """A genotype has one part, its 0s and 1s."""

    def __init__(self, robot: Robot) -> None:
        self._settings, self._senses, self._joints = robot.brain, robot.senses, robot.body.joints
        self._sense_labels, self._joint_labels = _sense_labels(len(robot.senses)), _joint_labels(robot.body)

    def random(self, rng: Random) -> Genotype:
        return (bytes(b"01"[rng.random() < 0.5] for _ in range(self._settings.genotype_bits)),)

    def child(self, parent: Genotype, mate: Genotype | None, rng: Random) -> Genotype:
        """Without a mate it is crossed with itself, which adds or drops a bit."""
        parents = parent[0].decode(), (mate or parent)[0].decode()
        return (breed(*parents, int(rng.random() * 2**53), flips=self._settings.mutations).encode(),)

    def _brain(self, genotype: Genotype, seed: int) -> Brain:
        rules = kept_rules(genotype[0].decode(), self._settings.overlapping_rules)
        return Brain(rules, self._settings.max_neurons, self._settings.noise, seed=seed).develop()

    def grow(self, genotypes: Sequence[Genotype], seeds: Sequence[int]) -> WiredBrains:
        return WiredBrains(list(map(self._brain, genotypes, seeds)), self._sense_labels, self._joint_labels)

    def graph(self, genotype: Genotype, seed: int) -> "nx.MultiDiGraph":
        graph = self._brain(genotype, seed).to_networkx()
        del graph.graph["wired"]
        for number, neuron in graph.nodes.items():
            neuron["slot"] = number
            if neuron["role"] == "input":
                neuron["sense"] = _names(meeting(neuron["label"], self._sense_labels), self._senses)
            elif neuron["role"] == "output":
                neuron["action"] = _names(meeting(neuron["label"], self._joint_labels), self._joints)
        return graph

    def write(self, genotype: Genotype) -> list[str]:
        rules = kept_rules(genotype[0].decode(), self._settings.overlapping_rules)
        return [*(f"# {rule}" for rule in rules), genotype[0].decode()]

    def read(self, line: str) -> bytes:
        self.check([line.encode()])
        return line.encode()

    def check(self, parts: Iterable[bytes]) -> None:
        if len(parts := list(parts)) != 1 or not re.fullmatch(b"[01]+", parts[0]):
            raise InputError('with brain.grammar = "geb", a genotype is one line of 0s and 1s')


@grammar
def geb(robot: Robot) -> BitStringGrammar:
    """Geb's: a string of bits grows a network of veto neurons."""
    return BitStringGrammar(robot)
