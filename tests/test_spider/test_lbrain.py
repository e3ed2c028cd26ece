from collections import Counter
from random import Random
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from neurogeny.errors import InputError
from neurogeny.grammars.lbrain.machine import stacks_after
from neurogeny.grammars.lbrain.rules import TOKENS, Rule, parse_condition
from neurogeny.neurons.signals import Signals
from spider.body import SENSES
from spider.grammars.files import genotype_text, read_genotype
from spider.grammars.loading import grammar_for
from spider.scenario import BrainSettings, SpiderScenario
from twins import lbrain as twin

WORDS = [name for name in TOKENS if name not in ("float", "bool", "in", "out")] + ["t", "f", "in:3", "out:20"]
WORDS += ["0", "1.5", "-3", "1e30", "1e-38"]


def grammar(**changes):
    return grammar_for(SpiderScenario(brain=BrainSettings(**changes)), SENSES)


def named(condition):
    return [(TOKENS[int(code)], value) for code, value in condition]


def test_the_papers_worked_example():
    floats, bools, *wants = stacks_after("6 5 swap enter t f t 4 1 > and + 2 ifjump 3 3 nop 3 end not")
    assert (floats, bools, wants) == ((5, 12, 2, 3), (True, False), [(), ()])


@settings(max_examples=400, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(WORDS), max_size=60))
def test_any_condition_equals_the_twin_and_stays_finite(words):
    context, text = (0.5, -1.5, 2.0, 1, 4, 1), " ".join(words)
    stacks = stacks_after(text, context)
    stored = Rule.unpacked(Rule(0, (0, 0), parse_condition(text)).packed()).condition
    assert stacks == tuple(map(tuple, twin.evaluate(named(stored), context)))
    assert np.isfinite(stacks[0]).all()


def test_a_genotype_that_always_divides_fills_the_lattice():
    brain = grammar().graph((Rule.parse("0 -> 0 0 if true").packed(),), 0)
    cells = {(n["x"], n["y"], n["z"]) for n in brain.nodes.values() if n["role"] == "hidden"}
    assert len(cells) == 384 == len(brain) - 27
    assert [len(set(axis)) for axis in zip(*cells, strict=True)] == [8, 8, 6]


@settings(max_examples=25, deadline=None, derandomize=True, phases=[Phase.generate])
@given(st.integers(0, 2**40), st.sampled_from([0, 2]), st.sampled_from([4.0, 7.0, 12.0]))
def test_development_and_updates_equal_the_twin(seed, constants, reach):
    rng, made = Random(seed), grammar(constant_types=constants, reach=reach, rules=60)
    genotype = made.random(rng)
    rules = [SimpleNamespace(**rule._asdict(), tokens=named(rule.condition)) for rule in map(Rule.unpacked, genotype)]
    kinds = ["delay"] * 3 + ["sigmoid"] * 3 + ["oscillating"] * 3 + ["constant"] * constants
    neurons = twin.grow(rules, seed, kinds, made._grower.inputs, made._grower.outputs, reach)
    graph = made.graph(genotype, seed)
    assert [((n["x"], n["y"], n["z"]), n["kind"]) for n in graph.nodes.values()] == [(n.place, n.kind) for n in neurons]
    assert sorted(graph.edges()) == sorted((source, target) for target, n in enumerate(neurons) for source in n.sources)
    brains = made.grow([made.random(rng), genotype], [0, seed])
    signals = Signals(inputs=np.zeros((9, 2), np.float32), outputs=np.zeros((18, 2), np.float32))
    for step in range(100):
        signals.inputs[:, 1] = [rng.uniform(-1, 1) for _ in SENSES]
        brains.think(signals, step)
        assert signals.outputs[:, 1] == pytest.approx(
            twin.update(neurons, signals.inputs[:, 1].tolist(), step), abs=1e-3
        )


def test_each_of_the_eight_mutations_happens():
    made, rng, seen = grammar(), Random(1), Counter()
    rule = Rule(1, (2, 3), tuple((19, float(n + 10)) for n in range(20)))
    for _ in range(4000):
        new = made.changed_rule(rule, rng)
        types = [a != b for a, b in zip((new.predicate, *new.successors), (1, 2, 3), strict=True)]
        fresh = [token for token in new.condition if token not in rule.condition]
        swapped = not fresh and len(new.condition) == 20 and new.condition != rule.condition
        seen[types.index(True) if any(types) else "swap" if swapped else (len(new.condition) - 20, len(fresh))] += 1
    for change in (0, 1, 2, "swap", (1, 1), (-1, 0)):
        assert seen[change] == pytest.approx(470, abs=85)
    assert seen[0, 1] == pytest.approx(1000, abs=110)


def test_rules_come_go_and_cross_only_when_asked():
    rng, plain = Random(1), grammar()
    parent, mate = plain.random(rng), plain.random(rng)
    children = [plain.child(parent, None, rng) for _ in range(300)]
    assert {len(child) for child in children} == {30}
    assert np.mean([len(set(child) - set(parent)) for child in children]) == pytest.approx(1.4, abs=0.25)
    for setting, size in ("add_rule_rate", 31), ("clone_rule_rate", 31), ("delete_rule_rate", 29):
        assert len(grammar(**{setting: 1.0}).child(parent, None, rng)) == size
    crossed = grammar(mutation_rate=0.0).child(parent, mate, Random(5))
    assert any(crossed == parent[:cut] + mate[cut:] for cut in range(1, 30))


def test_knock_outs_take_their_parts_away():
    rules = "0 -> 0 6 if xpos 1 > not out:18 true", "6 -> 6 6 if ypos 0 >= out:18"
    genotype = tuple(Rule.parse(rule).packed() for rule in rules)
    whole, blind, still, careless = (
        grammar(knocked_out=parts).graph(genotype, 0)
        for parts in ([], ["position-tokens"], ["oscillating"], ["want-matching"])
    )
    assert len(whole) < len(blind) == 411
    assert "oscillating" in str(whole.nodes(data="kind")) and "oscillating" not in str(still.nodes(data="kind"))
    assert [sum(graph.in_degree(n) for n in range(9, 27)) for graph in (whole, careless)] == [6, 18]


@pytest.mark.parametrize("name", ["l-brain", "geb"])
def test_a_genotype_file_is_read_back_however_it_is_saved(tmp_path, name):
    made = grammar(grammar=name)
    genotype = made.random(Random(1))
    text = genotype_text(made, genotype, 77, ["a\nremark"])
    (tmp_path / "g.txt").write_bytes(text.upper().replace("\n", "\r\n\r\n").encode("utf-8-sig"))
    assert read_genotype(made, tmp_path / "g.txt") == (genotype, 77)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("0 -> 1 2 if xpso", "Did you mean xpos"),
        ("0 -> 1 if t", "written like"),
        ("0 -> 1 9 if t", "last is 8"),
        ("0 -> 1 2 if nan", "nan"),
    ],
)
def test_a_bad_rule_is_refused_by_line(tmp_path, line, words):
    (tmp_path / "g.txt").write_text(f"# fine\n{line}\n")
    with pytest.raises(InputError, match=f"g.txt, line 2: .*{words}"):
        read_genotype(grammar(), tmp_path / "g.txt")


def test_gebs_grammar_drives_joints_from_senses_by_label():
    from neurogeny.grammars.bitstring import Brain
    from neurogeny.grammars.bitstring import Rule as BitRule
    from neurogeny.grammars.bitstring.wired import WiredBrains

    brain = Brain([BitRule("01", "101", "", "000000")], noise=0).develop()
    brains = WiredBrains([brain], [("0010", "0011"), ("10", "11")], [("100", "101"), ("1011", "11"), ("00", "01")])
    signals = Signals(inputs=np.array([[-1], [1]], np.float32), outputs=np.zeros((3, 1), np.float32))
    for step in range(3):
        brains.think(signals, step)
    assert signals.outputs[:, 0].tolist() == [-0.125, 0.125, 0]  # Three neurons each halve the first sense.
