"""A slow, obvious twin of the bit-string L-system and the veto neuron."""

from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

ONE = 1024
WORD = 2**64


def draw(key, counter):
    word = (key + (counter + 1) * 0x9E3779B97F4A7C15) % WORD
    word = (word ^ word >> 30) * 0xBF58476D1CE4E5B9 % WORD
    word = (word ^ word >> 27) * 0x94D049BB133111EB % WORD
    return word ^ word >> 31


def below(bits, limit):
    return (bits >> 32) * limit >> 32


def fraction(key, index):
    """Number `index` of a stream of 16-bit fractions."""
    return draw(key, index // 4) >> 16 * (index % 4) & 0xFFFF


class Rule(NamedTuple):
    begin: int
    end: int
    predecessor: str
    replacement: str
    new: str
    links: str


def read_rules(genotype):
    rules = []
    for start in range(len(genotype)):
        if genotype[start : start + 2] != "11":
            continue
        position, labels = start + 2, []
        for _ in range(3):
            label = ""
            while genotype[position : position + 1] == "0":
                label += genotype[position + 1 : position + 2]
                position += 2
            labels.append(label)
            position += 1
        if position + 6 <= len(genotype):
            rules.append(Rule(start + 2, position + 6, *labels, genotype[position : position + 6]))
    return rules


def best(rules, label):
    matching = [rule for rule in rules if label.startswith(rule.predecessor)]
    return max(matching, key=lambda rule: len(rule.predecessor), default=None)


def kept_rules(genotype, overlapping):
    rules, kept, followed = read_rules(genotype), set(), set()

    def keep_best(label):
        def clashes(rule):
            return any(other != rule and other.begin < rule.end and rule.begin < other.end for other in kept)

        matching = [rule for rule in rules if label.startswith(rule.predecessor)]
        if label and (rule := best([rule for rule in matching if overlapping or not clashes(rule)], label)):
            kept.add(rule)

    for label in ("01", "000", "001"):
        keep_best(label)
    while kept != followed:
        for rule in rules:
            if rule in kept and rule not in followed:
                followed.add(rule)
                keep_best(rule.replacement)
                keep_best(rule.new)
    return sorted(kept)


def breed(mother, father, key, offset=1, flips=1):
    chance = draw(key, 0)
    first, second = (father, mother) if chance & 1 else (mother, father)
    cut = below(chance, len(first) + 1)
    resume = max(0, min(cut + (offset if chance & 2 else -offset), len(second) - 1))
    if offset == 0:
        cut = resume = below(chance, min(len(first), len(second)) + 1)
    child = list(first[:cut] + second[resume:])
    for flip in range(flips):
        position = below(draw(key, 1 + flip), len(child))
        child[position] = "1" if child[position] == "0" else "0"
    return "".join(child)


@dataclass(eq=False)
class Node:
    number: int
    label: str
    role: str
    sensed: int = 0
    output: int = 0
    veto: bool = False


class Brain:
    def __init__(self, rules, max_neurons=20, noise=600, threshold=500):
        self.rules, self.max_neurons, self.noise, self.threshold = rules, max_neurons, noise, threshold
        self.nodes = [Node(0, "01", "output"), Node(1, "000", "hidden"), Node(2, "001", "input")]
        self.links = [(self.nodes[2], self.nodes[1], False), (self.nodes[1], self.nodes[0], False)]
        self.used = set()

    def develop(self):
        for parent in list(self.nodes):
            if len(self.nodes) >= self.max_neurons:
                return
            if rule := best(self.rules, parent.label):
                self.used.add(rule)
                self.rewrite(parent, rule)

    def rewrite(self, parent, rule):
        if rule.new:
            bits = [bit == "1" for bit in (rule.links if rule.replacement else rule.links[:2] + "0000")]
            taken = {node.number for node in self.nodes}
            number = next(n for n in count() if n not in taken) if rule.replacement else parent.number
            child = Node(number, rule.new, parent.role)
            for source, target, inhibitory in list(self.links):
                if target is parent and not (bits[2] or bits[3]):
                    self.links.append((source, child, inhibitory != bits[0]))
                if source is parent and not (bits[4] or bits[5]):
                    self.links.append((child, target, inhibitory != bits[1]))
            direct = [(parent, child, True), (parent, child, False), (child, parent, True), (child, parent, False)]
            self.links += [link for link, wanted in zip(direct, bits[2:], strict=True) if wanted]
            self.nodes.insert(self.nodes.index(parent) + 1, child)
        parent.label = rule.replacement
        if not rule.replacement:
            self.nodes.remove(parent)
            self.links = [link for link in self.links if parent not in link[:2]]

    def update(self, key):
        sums = {node: node.sensed for node in self.nodes}
        vetoed = set()
        for source, target, inhibitory in self.links:
            if not inhibitory:
                sums[target] += source.output
            elif source.veto:
                vetoed.add(target)
        for node, excitation in sums.items():
            noise = (fraction(key + node.number // 32, node.number % 32) * (2 * self.noise + 1) >> 16) - self.noise
            node.veto = excitation >= self.threshold
            node.output = 0 if node in vetoed else max(0, min((excitation + noise) // 2, ONE))
