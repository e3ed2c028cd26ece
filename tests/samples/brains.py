"""Brains to test on: written out by hand, or grown at random in the manner of each grammar."""

import random

import networkx as nx

ACTIONS = {"01": "reproduce", "100": "fight", "101": "turn-anticlockwise", "110": "turn-clockwise", "111": "move"}
SENSES = ["velX", "velY", "velZ", "xFront", "zFront", "yUp", "rateX", "rateY", "rateZ"]


def add_neuron(brain, number, role, label, rule=-1):
    action = next((name for bits, name in ACTIONS.items() if role == "output" and label.startswith(bits)), "")
    sense = f"{'left' if label[0] == '0' else 'right'} {label[1:5]}".strip() if role == "input" else ""
    brain.add_node(number, label=label, role=role, action=action, sense=sense, rule=rule)


def wired(neurons, excitatory=(), inhibitory=()):
    """`neurons` is like "i001 h000 o01", numbered from 0."""
    brain = nx.MultiDiGraph()
    for number, name in enumerate(neurons.split()):
        add_neuron(brain, number, {"i": "input", "h": "hidden", "o": "output"}[name[0]], name[1:])
    brain.add_edges_from(excitatory, kind="excitatory", weight=1.0)
    brain.add_edges_from(inhibitory, kind="inhibitory", weight=1.0)
    return brain


def grown(seed, size=20, dividing=("input", "hidden", "output")):
    """Neurons with the `dividing` roles split in two, and daughters inherit links, as in Geb."""
    rng = random.Random(seed)
    labels = [format(rng.getrandbits(300), "0300b")[: rng.choice([2, 3, 3, 4, 6, 300])] for _ in range(12)]
    brain = wired("o01 h000 i001", [(2, 1), (1, 0)])
    while len(brain) < size:
        parent, new = rng.choice([n for n, role in brain.nodes(data="role") if role in dividing]), len(brain)
        rule = rng.randrange(len(labels))
        add_neuron(brain, new, brain.nodes[parent]["role"], labels[rule], rule)
        links = [(source, new, kind) for source, _, kind in brain.in_edges(parent, "kind") if rng.random() < 0.8]
        links += [(new, target, kind) for _, target, kind in brain.out_edges(parent, "kind") if rng.random() < 0.8]
        for pair in (parent, new), (new, parent):
            links += [(*pair, kind) for kind in ("excitatory", "inhibitory") if rng.random() < 0.3]
        brain.add_edges_from((source, target, {"kind": kind, "weight": 1.0}) for source, target, kind in links)
    return brain


def spider_like(seed, hidden=16):
    rng, brain = random.Random(seed), nx.MultiDiGraph()
    joints = [f"{side}{leg}{joint}" for side in "LR" for leg in range(3) for joint in ("j0a0", "j0a1", "j1a0")]
    cells = [("input", sense) for sense in SENSES] + [("hidden", "")] * hidden + [("output", name) for name in joints]
    for number, (role, name) in enumerate(cells):
        kind = rng.choice(["sigmoid", "delay", "oscillating"]) if role == "hidden" else role
        wiring = {"action": name if role == "output" else "", "sense": name if role == "input" else ""}
        place = {"x": 4.5 - 9 * number / len(cells), "y": rng.uniform(-3, 3), "z": rng.uniform(-3, 3)}
        brain.add_node(number, label=name, role=role, rule=-1, kind=kind, **wiring, **place)
        for source in rng.sample(range(min(number, 9 + hidden)), {"input": 0, "hidden": 2, "output": 1}[role]):
            weight = rng.uniform(-1, 1)
            brain.add_edge(source, number, kind="excitatory" if weight > 0 else "inhibitory", weight=weight)
    return brain
