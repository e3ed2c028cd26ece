"""A damaged run gives the right answer, or says that it is damaged."""

import random
import shutil
from collections import Counter

import pytest

import geb
import spider
from commands import ROOT, query
from neurogeny.errors import InputError


def geb_answers(folder):
    run = geb.open_run(folder)
    return run.status(), run.series.to_json(), list(run.rows("snapshots")), run.scenario.world, run.genotypes()


def old_geb_answers(folder):
    run = geb.open_run(folder)
    return run.status(), run.series.to_json(), run.species.to_json(), run.activity().to_json(), run.genotypes()


def old_spider_answers(folder):
    run = spider.open_run(folder)
    return run.status(), run.series.to_json(), run.demes().to_json(), run.best_trial, run.at(1).best_trial


def spider_answers(folder):
    return *old_spider_answers(folder), spider.open_run(folder).champion


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sound")
    world = geb.World("open-ended", rng=1, length=6, sample_every=10, snapshot_every=100)
    for _ in range(3):
        world.advance(505)
        world.history  # noqa: B018 (it makes a checkpoint)
    world.save(folder / "geb")
    spider.evolve("quick", folder / "spider", generations=2, seed=1, demes=2, deme_size=2, steps=20, rules=5)
    fixtures = ROOT / "tests/fixtures"
    return {
        "geb": (folder / "geb", geb_answers),
        "spider": (folder / "spider", spider_answers),
        "old geb": (fixtures / "geb-format-1", old_geb_answers),
        "old spider": (fixtures / "spider-format-1", old_spider_answers),
    }


def outcomes(run, folder, spoil):
    source, answers = run
    sound, counts = (source / "run.sqlite").read_bytes(), Counter()
    expected = answers(shutil.copytree(source, folder, dirs_exist_ok=True))
    for spoilt in spoil(sound):
        (folder / "run.sqlite").write_bytes(spoilt)
        try:
            counts["right" if answers(folder) == expected else "wrong"] += 1
        except InputError:
            counts["refused"] += 1
    return counts


@pytest.mark.parametrize("name", ["geb", "spider", "old geb", "old spider"])
def test_a_zeroed_sector_is_noticed_or_harmless(runs, tmp_path, name):
    def zeroed(data):
        used = [at for at in range(0, len(data), 512) if any(data[at : at + 512])]
        return (data[:at] + bytes(512) + data[at + 512 :] for at in used)

    assert "wrong" not in (counts := outcomes(runs[name], tmp_path, zeroed))
    assert counts["refused"] > 10


@pytest.mark.parametrize("name", ["geb", "spider"])
def test_a_flipped_bit_is_noticed_or_harmless(runs, tmp_path, name):
    def flipped(data):
        chance = random.Random(1)
        for at in chance.sample([at for at, byte in enumerate(data) if byte], 200):
            yield data[:at] + bytes([data[at] ^ 1 << chance.randrange(8)]) + data[at + 1 :]

    assert "wrong" not in (counts := outcomes(runs[name], tmp_path, flipped))
    assert counts["refused"] > 10


@pytest.mark.parametrize(
    "statement",
    [
        "DELETE FROM series WHERE clock = 700",
        "DELETE FROM series WHERE clock > 1010",
        "DELETE FROM batches WHERE name = 'series' AND previous > 0",
        "UPDATE series SET births = births + 1 WHERE clock = 10",
        "UPDATE series SET kills = x'' WHERE kills = 0",  # One bit tells SQLite's 0 from its empty blob.
        "DROP TABLE snapshots",
        "DELETE FROM checkpoints WHERE clock = 1515",
        "DELETE FROM closing_series",
    ],
)
def test_a_missing_or_changed_row_is_called_damage(runs, tmp_path, statement):
    query(run := shutil.copytree(runs["geb"][0], tmp_path / "run"), statement)
    with pytest.raises(InputError, match="is damaged"):
        geb_answers(run)
