"""Geb against Channon's program and the paper. Run with `-s` to see the figures."""

import random

import numpy as np
import pandas as pd
import pytest

import geb
from commands import call
from neurogeny.graphs import brain_distance

pytestmark = pytest.mark.slow

# Ten runs of Channon's Geb v08b3: the least, median and most births, and mean genotype bits rounded down.
CHANNON = {
    500: ((17597, 17765.5, 18152), (13, 14, 14)),
    1000: ((35342, 36737, 37492), (18, 19, 20)),
    2000: ((63288, 66984, 72191), (26, 31.5, 46)),
    5000: ((209344, 260167.5, 334993), (70, 92.5, 108)),
    20000: ((1560313, 2289106.5, 2800849), (306, 338.5, 439)),
}


def swept(folder, scenario, steps, replicates):
    call("geb", "sweep", scenario, "--steps", steps, "--set", f"sweep.replicates={replicates}", "--out", folder)
    return [geb.open_run(folder / f"r{number + 1}") for number in range(replicates)]


@pytest.fixture(scope="module")
def papers(tmp_path_factory):
    return swept(tmp_path_factory.mktemp("paper"), "paper", 50_000, 10)


def test_open_ended_agrees_with_channons_program(tmp_path):
    series = pd.concat(run.series for run in swept(tmp_path, "open-ended", 20_000, 30))
    medians = series.assign(genotype_bits=np.floor(series["genotype_bits"])).groupby("step").median()
    print(medians.loc[list(CHANNON), ["births", "genotype_bits"]])
    for step, references in CHANNON.items():
        for column, (least, median, most), margin in zip(
            ("births", "genotype_bits"), references, (0.06, 0.2), strict=True
        ):
            ours = medians[column][step]
            assert ours == pytest.approx(median, rel=margin) if step <= 2000 else least <= ours <= most


def test_spinners_arise_in_the_papers_world(papers):
    peaks = [run.series["spinning"].rolling(100).mean().max() for run in papers]
    print(np.round(peaks))
    assert sum(peak >= 10 for peak in peaks) >= 8


def resemblance(run):
    """The mean distance from a child's grown brain to the nearer of its parents', and of a random pair's."""
    world, chance, distances = run.world(), random.Random(0), []
    before = {one.unique_id: one.rules for one in world.agents}
    world.step()

    def brain(rules):
        return run.brain_builder.grow(rules).to_networkx()

    for child in world.agents.select(lambda one: one.age == 0 and set(one.parents) <= before.keys()):
        pairs = child.parents, chance.sample(list(before), 2)
        distances.append(
            [min(brain_distance(brain(child.rules), brain(before[one])) for one in pair) for pair in pairs]
        )
    return np.mean(distances, axis=0)


def test_the_papers_claims(papers):
    """Only the first two are asserted. The order of strategies is reported, as it does not hold in full."""
    rows = []
    for run in papers:
        shares, watched = run.strategies(51, 150), run.ethograms()
        shares["simple"] = shares[["forward-and-kill", "do-everything", "straight-fighter"]].sum(axis=1)
        fighters = watched[watched["fighting"] >= 0.5]
        row = dict(zip(("to_parent", "to_random"), resemblance(run), strict=True))
        row["species"] = run.species.groupby("step").size().mean()
        row["most_species"] = run.species.groupby("step").size().max()
        row |= {name: shares.index[shares[name] >= 0.02].min() for name in ("simple", "spinner", "rebel")}
        row["simple_by_4000"] = shares["simple"].loc[:4000].max()
        row["species_seen"] = len(run.lives)
        row["spinners_dominate"] = shares.index[shares["spinner"] >= 0.1].min()
        rows.append(row | {"spinning_fighters": (fighters["strategy"] == "spinner").mean()})
    print((table := pd.DataFrame(rows)).round(2).to_string())
    assert (table["to_parent"] < table["to_random"]).all()
    assert (table["species"] < 5).all()
