"""A slow, obvious twin of the L-brain."""

import math
import operator
from collections import deque
from types import SimpleNamespace

from twins.bitstring import below, draw

ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": lambda a, b: a / b if b else 0.0}
COMPARISONS = {">": operator.gt, "<": operator.lt, ">=": operator.ge, "<=": operator.le, "==": operator.eq}
LOGIC = {"or": operator.or_, "and": operator.and_, "xor": operator.xor}
SPECIALS = ["xpos", "ypos", "zpos", "division-axis", "division-count"]


class Stack(list):
    def __init__(self, empty):
        self.empty = empty

    def take(self):
        return self.pop() if self else self.empty


def evaluate(tokens, context):
    floats, bools, wants_in, wants_out = Stack(0.0), Stack(False), Stack(-1), Stack(-1)
    tokens = deque(tokens)
    while tokens:
        name, value = tokens.popleft()
        stack = bools if name.endswith("-bool") or name in LOGIC else floats
        if name == "end":
            break
        if name == "ifjump" and bools.take():
            while tokens and tokens[0][0] not in ("ifjump", "nop", "end"):
                tokens.popleft()
        elif name in ARITHMETIC | COMPARISONS | LOGIC or name.startswith("swap"):
            right, left = stack.take(), stack.take()
            if name in ARITHMETIC:
                floats.append(max(-1e30, min(ARITHMETIC[name](left, right), 1e30)))
            elif name.startswith("swap"):
                stack += [right, left]
            else:
                bools.append((COMPARISONS | LOGIC)[name](left, right))
        elif name.startswith("enter"):
            stack += [stack.take()] * 2
        elif name.startswith("roll"):
            stack.take()
        elif name == "not":
            bools.append(not bools.take())
        elif name in SPECIALS:
            floats.append(context[SPECIALS.index(name)])
        elif name == "is-synaptogenesis":
            bools.append(bool(context[5]))
        elif name in ("float", "bool", "in", "out"):
            {"float": floats, "bool": bools, "in": wants_in, "out": wants_out}[name].append(
                bool(value) if name == "bool" else value
            )
    return floats, bools, wants_in, wants_out


def choose(rules, cell, stage, key):
    untried = [rule for rule in rules if rule.predicate == cell[1]]
    while untried:
        place = below(draw(key, len(untried)), len(untried))
        rule, untried[place] = untried[place], untried[-1]
        untried.pop()
        stacks = evaluate(rule.tokens, (*cell[0], *stage))
        if stacks[1].take():
            return rule, stacks
    return None, None


def neurogenesis(rules, seed):
    cells = [((0.0, 0.0, z), 0) for z in (-2.0, 0.0, 2.0)]
    for count, (axis, spread) in enumerate(zip([0, 0, 0, 1, 1, 1, 2], [2, 1, 0.5, 2, 1, 0.5, 0.5], strict=True)):
        daughters = []
        for index, cell in enumerate(cells):
            rule, _ = choose(rules, cell, (axis, count, False), draw(draw(seed, count), index))
            for sign, kind in zip((-1, 1), rule.successors, strict=True) if rule else ():
                daughters.append((tuple(v + sign * spread * (n == axis) for n, v in enumerate(cell[0])), kind))
            daughters += [] if rule else [cell]
        cells = daughters
    return cells


def make_neuron(place, kind, cell_type, stacks):
    floats, bools, wants_in, wants_out = stacks
    neuron = SimpleNamespace(place=place, kind=kind, type=cell_type, value=0.0)
    if kind == "sigmoid":
        neuron.a = max(0.01, (1 + math.tanh(floats.take())) / 2)
    if kind in ("sigmoid", "constant"):
        neuron.bias = math.tanh(floats.take())
    if kind in ("delay", "oscillating"):
        choice = 2 * bools.take() + bools.take()
        neuron.period, neuron.queue = (90, 60, 30, 20)[choice], deque([0.0] * (5, 10, 20, 40)[choice])
    neuron.weight = math.tanh(floats.take()) or 1.0
    neuron.wants = [wants_in.take() for _ in range({"sigmoid": 2, "delay": 1}.get(kind, 0))]
    neuron.want_out = wants_out.take()
    return neuron


def grow(rules, seed, kinds, inputs, outputs, reach):
    neurons = [
        SimpleNamespace(place=one.position, kind=kind, type=one.type, value=0.0, weight=1.0, wants=wants, want_out=-1)
        for kind, wants, terminals in (("input", [], inputs), ("output", [-1], outputs))
        for one in terminals
    ]
    for index, cell in enumerate(neurogenesis(rules, seed)):
        rule, stacks = choose(rules, cell, (-1, -1, True), draw(draw(seed, 7), index))
        if rule:
            neurons.append(make_neuron(cell[0], kinds[rule.successors[0]], rule.successors[0], stacks))
    for target in neurons:
        target.sources = []
        for want in target.wants:
            offers = [
                (-happy, round(math.dist(source.place, target.place), 9), number)
                for number, source in enumerate(neurons)
                if source.place[0] > target.place[0]
                and (happy := (source.want_out == target.type) + (source.type == want))
            ]
            offers = [offer for offer in offers if offer[1] <= reach]
            target.sources += [min(offers)[2]] if offers else []
    return neurons


def update(neurons, senses, step):
    for neuron, value in zip(neurons, senses, strict=False):
        neuron.value = value
    for neuron in sorted(neurons, key=lambda neuron: -neuron.place[0]):
        total = sum(neurons[source].value * neurons[source].weight for source in neuron.sources)
        if neuron.kind == "sigmoid":
            neuron.value = math.tanh(4 * neuron.a * (total + neuron.bias))
        elif neuron.kind == "delay":
            neuron.queue.append(total)
            neuron.value = neuron.queue.popleft()
        elif neuron.kind == "oscillating":
            neuron.value = math.sin(2 * math.pi * step / neuron.period)
        elif neuron.kind != "input":
            neuron.value = neuron.bias if neuron.kind == "constant" else max(-1, min(total, 1))
    return [neuron.value for neuron in neurons if neuron.kind == "output"]
