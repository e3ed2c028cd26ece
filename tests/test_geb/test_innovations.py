"""Rules that rise, why they win and where they come from; and species' successions and tournaments."""

import html
import re
import shutil
from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest

import geb
from commands import call
from geb.analysis.tournament import verdict_on
from geb.analysis.tracking import Tracker
from geb.analysis.variants import code_of, text_of
from geb.engine import Census
from geb.report.run_page import run_report
from geb.scenario import BrainSettings
from neurogeny.errors import InputError
from neurogeny.grammars.bitstring import Brain, Rule, kept_rules


@pytest.fixture(scope="module")
def run(spinner_run):
    return geb.open_run(spinner_run)


def has(rules, rule):
    return any(code_of(one) == code_of(Rule.from_text(rule)) for one in rules)


def test_innovations_are_dated_as_the_censuses_show(run):
    def share(rule, step):
        census = run.at(step).census()[0]
        return np.average(
            [has(census.rules(place), rule) for place in range(len(census.counts))], weights=census.counts
        )

    table, shares = run.innovations(tests=0), run.rule_shares().set_index(["rule", "step"])["share"]
    assert len(table) >= 3
    for row in table.itertuples():
        assert share(row.rule, row.first_step) > 0
        assert share(row.rule, row.majority_step) >= shares[row.rule, row.majority_step] > 0.5
        assert shares.get((row.rule, row.majority_step - 1000), 0) <= 0.5
    assert table["advantage"].isna().all()


def test_rules_count_as_one_exactly_when_their_link_bits_grow_the_same_brain():
    for replacement, new in ("10", "11"), ("", "11"), ("10", ""):
        rules = [Rule("000", replacement, new, f"{bits:06b}") for bits in range(64)]
        pairs = {(code_of(rule), tuple(Brain([rule]).develop(1).links)) for rule in rules}
        assert len(pairs) == len({code for code, _ in pairs}) == len({links for _, links in pairs})


def test_a_rule_that_makes_its_carriers_breed_wins_and_says_why(run):
    table = run.innovations()
    best = table.loc[table["low"].idxmax()]
    assert (best["adaptive"], best["low"] > 0.9, best["q"] >= best["p"]) == (True, True, True)
    assert "mates" in best["behaviour"]
    assert best["brain"].startswith("at age")


@pytest.mark.parametrize("silent", [False, True])
@pytest.mark.slow
def test_a_rule_swapped_for_itself_or_a_silent_variant_is_seldom_called_an_advantage(run, silent):
    rule = Rule.from_text("01 -> 00, 01, 010001")
    # With a direct link from the new neuron, the bit that flips its inherited outputs does nothing.
    other = rule._replace(links="000001") if silent else rule
    results = [run.advantage(rule, other, replicates=8, seed=seed + 50 * silent) for seed in range(50)]
    assert sum(result["low"] > 0.5 or result["p"] <= 0.025 for result in results) <= 5
    assert {result["brain"] for result in results} == {"is the same"}
    assert sum(result["behaviour"] != "shows no clear difference" for result in results) <= 5


def test_a_rule_is_tested_against_none_or_against_one_that_could_take_its_place(run):
    rule = "01 -> 00, 01, 010001"
    assert [run.advantage(rule, none, replicates=2)["replaced"] for none in ("None", np.nan)] == [None, None]
    with pytest.raises(InputError, match="rewrites no label"):
        run.advantage(rule, "10 -> 01, 01, 010001")


def test_an_origin_is_a_real_birth_that_made_the_rule(run):
    rule = "01 -> 00, 01, 010001"
    origin = run.origin(rule)
    birth = run.at(origin["step"]).pedigree(1).set_index("id").loc[origin["child"]]
    assert (birth["ancestor_list"], birth["cut"]) == (f"[{origin['actor']},{origin['mate']}]", origin["cut"])
    assert [has(map(Rule.from_text, origin[f"{who}_rules"]), rule) for who in ("child", "actor", "mate")] == [
        True,
        False,
        False,
    ]
    assert origin["share"] > 0.5
    with pytest.raises(InputError, match="not been in a majority"):
        run.origin("1 -> 1, 1, 111111")


def test_a_pedigrees_cuts_and_mutations_remake_the_children(run):
    before, after = ({one.unique_id: one.genotype for one in run.at(step).world().agents} for step in (5000, 5001))
    remade = 0
    for row in run.at(5001).pedigree(1).query("origin_time == 5001").itertuples():
        parents = [int(one) for one in row.ancestor_list.strip("[]").split(",")]
        if row.id in after and set(parents) <= before.keys():
            child, (first, second) = (
                after[row.id],
                (before[one] for one in sorted(parents, key=lambda one: one != row.first_parent)),
            )
            unflipped = child[: row.mutation] + "10"[int(child[row.mutation])] + child[row.mutation + 1 :]
            assert (first.startswith(unflipped[: row.cut]), second.endswith(unflipped[row.cut :])) == (True, True)
            assert row.rules == "; ".join(map(str, kept_rules(child)))
            remade += 1
    assert remade > 10


def test_a_contest_between_equals_is_even_and_an_evolved_side_takes_all_from_the_founder(run):
    evolved = run.genotypes()
    assert geb.contest(evolved, ["0"], steps=200, replicates=4).low >= 0.85
    assert geb.contest(["0"], evolved, steps=200, replicates=4).high <= 0.15
    even = geb.contest(evolved, evolved, steps=30, replicates=12)
    assert even.low < 0.5 < even.high


def test_the_tournament_finds_that_spinners_beat_their_forebears(run):
    graph = run.tournament()
    first, last = run.leading_species()[0], run.leading_species()[-1]
    assert (graph.edges[last, first]["decided"], graph.edges[last, first]["low"] > 0.5) == (True, True)


@pytest.mark.parametrize(
    ("beats", "verdict"),
    [
        (lambda later, earlier: later > earlier, "progress"),
        (lambda later, earlier: (later - earlier) % 3 == 1, "cycles"),
        (lambda later, earlier: later < earlier, "decline"),
        (lambda later, earlier: False, "drift"),
        (lambda later, earlier: later * 5 % 9 > earlier * 5 % 9 and later % 2 > earlier % 2, "drift"),
    ],
)
def test_verdicts_on_made_up_tournaments(beats, verdict):
    decided = np.array([[beats(row, column) for column in range(9)] for row in range(9)])
    assert verdict_on(0.5 + 0.4 * decided - 0.4 * decided.T, decided, np.arange(9))["verdict"] == verdict
    assert verdict_on(0.5 + 0.4 * decided - 0.4 * decided.T, decided, np.arange(9) // 3)["verdict"] == "undecided"


def tracked(*populations):
    """Each is a list of pairs: rules, by number, and how many have them."""
    tracker = Tracker()
    for step, population in enumerate(populations):
        # Rule n rewrites the axiom's label n % 3, so three can work together.
        texts = Counter()
        for numbers, count in population:
            texts[text_of(Rule(("01", "000", "001")[n % 3], f"1{n:06b}", "", "000000") for n in numbers)] += count
        nothing = np.zeros(len(texts), int)
        snapshot = {"census": Census.of(list(texts), list(texts.values())), "interactions": np.zeros(6, int)}
        tracker.see(
            SimpleNamespace(step=step, encounters=None, gene_pools=[], islands=nothing, **snapshot), BrainSettings()
        )
    return [origin[:4] for seen in tracker.species_counts for origin in seen.origins]


def test_a_species_is_succeeded_when_its_rules_turn_over_but_not_when_they_flicker():
    old, half, new = [((0, 1, 2), 100)], [((3, 1, 2), 100)], [((3, 4, 2), 100)]
    rare = [((3, 1, 2), 98), ((3, 4, 2), 2)]
    assert tracked(*[old] * 5, new, *[old] * 5, *[half] * 9) == [(1, "founding", [], 0)]
    assert tracked(*[old] * 5, *[half] * 5, *[rare] * 3, *[new] * 5)[1:] == [(2, "succession", [1], 10)]


def test_a_hybrid_has_both_parents():
    apart, mixed = [((0, 1, 2), 60), ((3, 4, 5), 40)], [((0, 4, 2), 100)]
    assert tracked(*[apart] * 4, *[mixed] * 5)[2:] == [(3, "hybrid", [1, 2], 0)]


@pytest.mark.slow
def test_what_is_kept_beside_a_run_changes_no_result(tmp_path):
    def results():
        run = geb.open_run(tmp_path / "run")
        return run.species.to_json(), run.lives.to_json(), run.rule_shares().to_json(), str(run.ecology().edges.data())

    call("geb", "run", "--seed", 2, "--steps", 9000, "--set", "record.snapshot_every=20", "--out", tmp_path / "run")
    first, memo = results(), tmp_path / "run/analysis.sqlite"
    assert (memo.exists(), results()) == (True, first)
    call("geb", "resume", tmp_path / "run", "--steps", 18_000)
    continued = results()
    memo.write_bytes(memo.read_bytes()[:5000])
    assert results() == continued != first
    call("geb", "run", "--seed", 3, "--steps", 18_000, "--set", "record.snapshot_every=20", "--out", tmp_path / "other")
    other = geb.open_run(tmp_path / "other").species
    results(), shutil.copy(memo, tmp_path / "other")
    assert geb.open_run(tmp_path / "other").species.equals(other)


def test_the_report_has_the_figures_names_and_colours_of_the_tables(run):
    page, table = html.unescape(run_report(run)), run.innovations()
    assert f"{table['adaptive'].sum()} proved adaptive" in page
    for row in table[table["adaptive"]].itertuples():
        assert re.search(f"{row.majority_step:,}</td><td>{row.rule}</td><td>{row.advantage:.0%}<", page)
    for species, life in run.lives.iterrows():
        assert f'{life["colour"]}">\n<h3>{life["name"]} (species {species})' in page
        assert run.behaviour(species).attrs["description"] in page


@pytest.mark.parametrize("what", ["innovations", "rules", "behaviour", "descriptions", "lives", "brains"])
def test_each_table_is_an_export(run, what, tmp_path):
    call("geb", "export", run.folder, what, "--out", tmp_path / "table.csv")
    assert len((tmp_path / "table.csv").read_text("utf-8").splitlines()) > 2
