"""A scenario's events, maps and measures, and the runs that have them."""

import html
import os
import random
import shlex
import shutil
import time
from pathlib import Path

import numpy as np
import pytest
import tomli_w

import geb
from commands import ROOT, WINDOWS, call, install_plugins, records, saved_clock, start, status, wait_for
from geb.recording.startup import SIMULATOR
from geb.report.run_page import run_report
from neurogeny.errors import InputError, NeurogenyError
from neurogeny.runs.grids import cells_of
from neurogeny.runs.scenarios import read_scenario
from samples import laws

STILL = {"rng": 1, "length": 6, "actions": []}
"""A world in which nothing happens but its events."""
WALL = "#.....\n" * 6


def rows(world):
    return world.history.events.astype(object).to_numpy().tolist()


def test_events_come_after_their_steps_turns_and_before_its_records():
    events = [
        {"at": 0, "do": "kill", "share": 1, "region": [0, 0, 6, 1]},
        {"every": 3, "from": 4, "until": 10, "do": "kill", "share": 0.5},
    ]
    world = geb.World(**STILL, sample_every=1, events=events)
    world.advance(13)
    series = world.history.series
    assert series["population"].tolist() == [30] * 4 + [15] * 3 + [7] * 3 + [3] * 4
    assert (series["turns"][4], series["kills"].max()) == (4 * 30, 0)
    assert (series["population"] + series["deaths_event"] == 36).all()
    assert [(step, died) for step, _, _, died, _ in rows(world)] == [(0, 6), (4, 15), (7, 8), (10, 4)]
    assert world.organisms.y.min() > 1


def test_an_introduction_takes_empty_squares_first_and_can_refound_an_emptied_world(tmp_path):
    (path := tmp_path / "new.txt").write_text("1101\n" * 8)
    introduce = {"do": "introduce", "file": path, "region": [0, 0, 6, 2]}
    events = [{"at": 2, **introduce}, {"at": 3, "do": "kill", "share": 1}, {"at": 3, **introduce}]
    world = geb.World(**STILL, founders=7, events=events)
    world.advance(2)
    assert (world.population, [one.genotype for one in world.agents].count("1101")) == (12, 8)
    assert {(one.age, one.parents) for one in world.agents if one.genotype == "1101"} == {(0, ())}
    world.advance(2)
    assert [row[3:] for row in rows(world)] == [[3, 8], [12, 0], [0, 8]]
    pedigree = world.history.pedigree(4)
    assert (len(set(pedigree["id"])), np.isinf(pedigree["destruction_time"]).sum()) == (7 + 16, 8)


def test_set_gives_the_same_world_as_a_fork(tmp_path):
    changes = {"breeding.mutations": 3, "brain.max_neurons": 40, "world.actions": ["...", "graze"], "seed": 5}
    world = geb.World(rng=1, length=8, events=[{"at": 700, "do": "set", **changes}])
    world.advance(1500), world.save(tmp_path)
    forked = geb.World(rng=1, length=8)
    forked.advance(700)
    (forked := forked.history.world(**changes)).advance(800)
    run = geb.open_run(tmp_path)
    assert world.digest() == forked.digest()
    assert [run.at(step).brain_builder.scenario.brain.max_neurons for step in (699, 700)] == [20, 40]
    assert run.brain_builder.prefixes["graze"] == "001"


def test_a_process_that_is_switched_off_keeps_its_settings(tmp_path):
    events = [{"at": 2, "do": "set", "world.processes": []}, {"at": 20, "do": "set", "world.processes": ["ageing"]}]
    world = geb.World(**STILL, processes=["ageing"], events=events, **{"processes.ageing.lifespan": 5})
    world.advance(10), world.save(tmp_path)
    for one in world, geb.World.load(tmp_path), geb.World.load(tmp_path, noise=0):
        one.advance(30)
        assert (one.steps, one.state) == (21, "extinct")
    assert geb.World("mortal", processes=[]).settings.processes == {}


def test_a_fork_adds_events_and_its_own_settings_outlast_earlier_ones(tmp_path):
    (tmp_path / "wall.txt").write_text(WALL)
    events = [
        {"at": 5, "do": "map", "file": tmp_path / "wall.txt"},
        {"every": 10, "until": 10, "do": "set", "brain.noise": 0},
    ]
    (world := geb.World(**STILL, events=[*events, {"at": 30, "do": "map"}])).advance(20)
    world.save(tmp_path / "a"), (tmp_path / "wall.txt").unlink()
    options = "--set", "brain.noise=1", "--steps", 40, "--set"
    call("geb", "fork", "a", *options, 'events=["...", {at=25, do="kill", share=0.5}]', "--out", "b", cwd=tmp_path)
    run = geb.open_run(tmp_path / "b")
    assert run.events[["step", "do"]].to_numpy().tolist() == [
        [5, "map"],
        [10, "set"],
        [20, "fork"],
        [25, "kill"],
        [30, "map"],
    ]
    assert [run.at(step).world().walls.sum() for step in (4, 5, 29, 30)] == [0, 6, 6, 0]
    assert (run.scenario_now.brain.noise, run.status()["population"], run.status()["deaths_map"]) == (1, 15, 6)
    late = call(
        "geb", "fork", "a", *options, 'events=[{at=20, do="kill", share=1}]', "--out", "c", cwd=tmp_path, code=2
    )
    assert ("never happen" in late.stderr, (tmp_path / "c").exists()) == (True, False)
    other = call("geb", "fork", "a", *options, 'events=[{at=21, do="kill", share=1}]', "--out", "c", cwd=tmp_path)
    assert "replace 1 that were still to come" in other.stderr


def test_a_fork_keeps_the_files_of_its_past_under_their_own_names(tmp_path):
    (path := tmp_path / "My Walls.txt").write_text(WALL)
    (tmp_path / "soil.txt").write_text("1 1 1 1 1 1\n" * 6)
    events = [{"at": 5, "do": "map", "until": None}, {"at": 6, "do": "set", "world.processes": []}]
    world = geb.World(**STILL, map=path, processes=["pasture"], amounts={"food": tmp_path / "soil.txt"}, events=events)
    world.advance(10)
    path.write_text(WALL.replace("#.", ".#"))
    (forked := world.history.world(events=[{"at": 12, "do": "map", "file": path}])).advance(5)
    forked.save(tmp_path / "fork"), path.unlink()
    run = geb.open_run(tmp_path / "fork")
    assert [run.at(step).world().walls[0].tolist().index(True) for step in (3, 13)] == [0, 1]
    assert run.events["detail"].iloc[-1] == "file = my-walls-2.txt"
    assert (tmp_path / "fork/my-walls.txt").read_text("utf-8") == WALL


def test_an_introduction_can_take_a_number_from_its_file(tmp_path):
    (path := tmp_path / "new.txt").write_text("".join(f"1{number:07b}\n" for number in range(100)))
    world = geb.World(**STILL, founders=1, events=[{"at": 0, "do": "introduce", "file": path, "count": 9}])
    assert (world.population, len({one.genotype for one in world.agents})) == (10, 10)


def test_a_sweep_can_vary_a_process_beside_a_control_without_it():
    grid = {"sweep.world.processes": [[], ["ageing"]], "sweep.processes.ageing.lifespan": [20, 100]}
    cells = cells_of(read_scenario(SIMULATOR, "paper").overridden(grid, "--set"))
    assert [cell.scenario.processes.get("ageing") for cell in cells] == [
        None,
        None,
        {"lifespan": 20},
        {"lifespan": 100},
    ]


def test_a_printed_scenario_finds_its_files(tmp_path):
    (tmp_path / "mine.toml").write_text(call("geb", "scenarios", "islands").stdout)
    assert geb.World(tmp_path / "mine.toml").walls.sum() == 60


def test_a_forks_new_walls_end_the_lives_under_them(tmp_path):
    (tmp_path / "wall.txt").write_text(WALL)
    (world := geb.World(**STILL)).advance(10)
    (forked := world.history.world(map=tmp_path / "wall.txt")).advance(0)
    assert (forked.population, {one.species for one in forked.agents}) == (30, {1})
    forked.advance(5)
    assert (forked.history.pedigree(10)["destruction_time"] == 10).sum() == 6


def test_a_grid_gives_starting_amounts_and_a_set_gives_them_again(tmp_path):
    np.savetxt(path := tmp_path / "grid.csv", grid := np.arange(36.0).reshape(6, 6), delimiter=",")
    events = [{"every": 4, "do": "set", "world.amounts.food": path}]
    world = geb.World(
        **STILL, processes=["pasture", "metabolism"], amounts={"food": path, "Energy": path}, events=events
    )
    assert (world.amounts("food") == grid).all()
    assert (world.amounts("energy") == grid).all()
    for step in range(1, 9):
        world.step()
        assert (world.amounts("food") == grid).all() == (step % 4 == 0)
        assert world.history.world().digest() == world.digest()


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + WALL.replace("\n", "\r\n"),
        "\n" + WALL.replace("\n", " \n\n"),
        WALL.strip().replace("\n", "\r"),
        '"#",.,.,.,.,.,\n' * 6 + ",,,,,,",
    ],
)
def test_a_map_is_read_as_editors_save_it(tmp_path, text):
    (tmp_path / "map.txt").write_bytes(text.encode())
    world = geb.World(rng=1, length=6, map=tmp_path / "map.txt", founders=7)
    assert world.walls.tolist() == [[True] + [False] * 5] * 6
    assert world.organisms.squares.tolist() == [1, 2, 3, 4, 5, 7, 8]


def event(text):
    return f'[[events]]\nat = 1\ndo = "map"\n[[events]]\n{text}'.replace("; ", "\n")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('map = "ragged.txt"', ["world.map", "ragged.txt, line 2: 5 squares"]),
        ('map = "short.txt"', ["short.txt has 5 rows"]),
        ('map = "long.txt"', ["long.txt, line 7"]),
        ('map = "stray.txt"', ["stray.txt, line 1, column 2: 'x'"]),
        ('map = "solid.txt"', ["no open square"]),
        ('map = "absent.txt"', ["absent.txt", "cannot read" if WINDOWS else "No such file"]),
        ('map = "wall.txt"\nfounders_file = "many.txt"', ["many.txt, line 31"]),
        ('amounts.food = "wall.txt"', ["world.amounts.food", "keeps food"]),
        ('processes = ["pasture"]\namounts.food = "wall.txt"', ["wall.txt, line 1, square 1", "not a number"]),
        ('processes = ["aging"]', ["world.processes", "Did you mean ageing?"]),
        ("[processes.ageing]\nlifespan = 8", ["world.processes has no ageing"]),
        ('processes = ["ageing"]\n[processes.ageing]\nlifespan = 0', ["processes.ageing.lifespan"]),
        ('senses = ["energy"]', ["needs the quantity energy"]),
        ('processes = ["metabolism"]\nsenses = ["energy", "wall-ahead"]\n[senses.energy]\nprefix = "00"', ["clash"]),
        (event('at = 5; do = "kil"'), ["number 2", "Did you mean kill?"]),
        (event('at = 5; do = "kill"'), ["number 2 (kill): share"]),
        (event('at = 5; do = "kill"; share = 90'), ["number 2 (kill): share", "90"]),
        (event('do = "kill"; share = 1'), ["number 2", "`at` and `every`"]),
        (event('at = 5; until = 9; do = "map"'), ["number 2", "go with `every`"]),
        (event('every = 5; until = 4; do = "map"'), ["number 2", "never happen"]),
        (event('at = 5; do = "kill"; share = 1; region = [3, 3, 4, 1]'), ["number 2", "does not lie within"]),
        (event('at = 5; do = "introduce"; file = "absent.txt"'), ["number 2", "absent.txt"]),
        (
            event('at = 5; do = "introduce"; file = "many.txt"; region = [0, 0, 2, 2]'),
            ["number 2", "31 organisms do not fit"],
        ),
        (event('at = 5; do = "map"; file = "ragged.txt"'), ["number 2", "ragged.txt, line 2"]),
        (event('at = 5; do = "set"; world.length = 9'), ["number 2", "world.length cannot change"]),
        (event('at = 5; do = "set"; seed = ""'), ["number 2", "needs a value"]),
        (event('at = 5; do = "kill"; fraction = 1'), ["number 2", "fraction: there is no such"]),
        ("[events]\nat = 5", ["[[events]]"]),
        ('measures = ["ages"]', ["Did you mean record.measures?"]),
        ('processes = ["pasture"]\namounts.food = "commas.txt"', ["'5 0' is not a number"]),
        (
            event(
                'every = 10; do = "set"; world.processes = []; [[events]]; at = 100005; do = "set"; '
                'world.processes = ["metabolism"]; world.senses = ["energy"]'
            ),
            ["number 2", "needs the quantity energy"],
        ),
        (event('at = 5; do = "set"; brain.nois = 1'), ["number 2", "Did you mean brain.noise?"]),
        (event('at = 5; do = "set"; world.actions = ["fihgt"]'), ["number 2", "Did you mean fight?"]),
    ],
)
def test_a_bad_world_is_refused_with_its_place(tmp_path, text, words):
    maps = {"ragged": "......\n.....\n" * 3, "short": WALL[7:], "long": WALL * 2, "stray": ".x....\n" * 6, "wall": WALL}
    for name, content in (
        maps | {"solid": WALL.replace(".", "#"), "many": "0\n" * 31, "commas": "0,5 0,5 0,5\n" * 6}
    ).items():
        (tmp_path / f"{name}.txt").write_text(content)
    (tmp_path / "bad.toml").write_text(f"[world]\nlength = 6\n{text}")
    with pytest.raises(InputError) as caught:
        geb.World(tmp_path / "bad.toml")
    assert all(word in str(caught.value) for word in ["bad.toml", *words]), caught.value


def test_a_bad_event_exits_with_2_before_anything_is_written(tmp_path):
    assert "explode" in call("geb", "run", "--set", 'events=[{at=9, do="explode"}]', code=2, cwd=tmp_path).stderr
    assert not list(tmp_path.iterdir())


def test_measures_add_columns():
    world = geb.World(**STILL, plugins=[laws.eastings], measures=["ages", "eastings"], **{"measures.eastings.scale": 2})
    world.advance(150)
    assert world.history.series[["mean_age", "oldest", "eastings"]].to_numpy().tolist() == [
        [age, age, 6] for age in (0, 100, 150)
    ]


@pytest.mark.parametrize(
    ("result", "words"), [({"Births": 1}, "taken"), ({"=A1": 1}, "letters"), ("many", "not a number")]
)
def test_a_measure_that_would_spoil_the_series_is_refused(result, words):
    @geb.measure
    def odd(organisms):
        return result

    with pytest.raises(InputError, match=f"the measure odd .*{words}"):
        geb.World(plugins=[odd], measures=["odd"])


def test_an_event_that_fails_is_named_and_leaves_the_run_at_a_whole_step(tmp_path):
    @geb.event
    def fumble(world):
        world.remove_organism(world.organisms.ids[0])
        world.move_organism(world.organisms.ids[0], (3, 3))

    world = geb.World(**STILL, plugins=[fumble], events=[{"at": 15, "do": "fumble"}], checkpoint_every=10)
    with pytest.raises(NeurogenyError, match=r"the event fumble failed in step 15.*occupied"), world.record(tmp_path):
        world.advance(20)
    assert [geb.open_run(tmp_path).status()[key] for key in ("state", "step", "population")] == ["failed", 10, 36]


PAUSE = """
import os, pathlib, time
import geb
from samples.laws import *

@geb.event
def pause(world):
    if (path := pathlib.Path(os.environ["PAUSE"])).exists():
        path.unlink()
        time.sleep(60)
"""


def test_a_run_with_everything_survives_kills_and_needs_only_its_folder(tmp_path):
    kinds = {"processes": ["sprout", "lightning"], "senses": ["crowding"], "measures": ["eastings"]}
    env = install_plugins(tmp_path / "site", PAUSE, events=["scatter", "pause"], **kinds)
    env |= {"PYTHONPATH": f"{env['PYTHONPATH']}{os.pathsep}{ROOT / 'tests'}", "PAUSE": str(pause := tmp_path / "pause")}
    (inputs := tmp_path / "inputs").mkdir()
    settings = laws.everything(inputs, 12) | {"seed": 1, "record.snapshot_every": 35, "record.sample_every": 7}
    settings["events"] += [{"every": 20, "from": 5, "do": name} for name in ("scatter", "pause")]
    settings["events"] = [
        {key: str(one) if isinstance(one, Path) else one for key, one in table.items()} for table in settings["events"]
    ]
    text = tomli_w.dumps({key: str(one) if isinstance(one, Path) else one for key, one in settings.items()})
    (inputs / "all.toml").write_text(text)
    killed, whole, chance = tmp_path / "killed", tmp_path / "whole", random.Random(1)
    call("geb", "run", inputs / "all.toml", "--steps", 0, "--out", whole, env=env)
    call(
        "geb", "run", inputs / "all.toml", "--steps", 0, "--out", killed, "--set", "record.checkpoint_every=45", env=env
    )
    shutil.rmtree(inputs)
    for kill in range(6):
        before, process = saved_clock(killed), start("geb", "resume", killed, "--for", "1h", env=env)
        wait_for(lambda: saved_clock(killed) > before)  # noqa: B023
        if kill % 2:  # In the middle of a step's events.
            pause.touch(), wait_for(lambda: not pause.exists())
        time.sleep(chance.uniform(0, 0.1))
        process.kill(), process.communicate()
    end, tables = saved_clock(killed) + 61, ("series", "snapshots", "events")
    for folder in killed, whole:
        call("geb", "resume", folder, "--steps", end, env=env)
    assert (status("geb", killed)["digest"], status("geb", killed)["step"]) == (status("geb", whole)["digest"], end)
    assert records(killed, *tables) == records(whole, *tables)
    kept = {"founders.txt", "walls.txt", "soil.txt", "immigrants.txt", "moved.txt"}
    assert {path.name for path in killed.glob("*.txt")} == kept
    call("geb", "run", killed / "scenario.toml", "--steps", end, "--out", tmp_path / "again", env=env)
    assert records(tmp_path / "again", *tables) == records(whole, *tables)
    assert "for itself" in call("geb", "export", killed, "genotypes", "--out", killed / "walls.txt", code=2).stderr
    call("geb", "report", killed)


def test_the_reports_commands_repeat_a_fork_with_events(tmp_path):
    (world := geb.World("extinction", rng=1, length=6)).advance(50)
    (forked := world.history.world(events=[..., {"at": 60, "do": "set", "brain.noise": 1}])).advance(50)
    page = html.unescape(run_report(forked.history))
    assert "brain.noise = 1" in page
    (tmp_path / "scenario.toml").write_text(world.history.facts["scenario"])
    for line in page[page.index("geb run scenario.toml") :].partition("<")[0].splitlines():
        call(*shlex.split(line), cwd=tmp_path)
    assert status("geb", tmp_path / "run-1")["digest"] == forked.digest()


@pytest.mark.parametrize("name", ["islands", "mortal", "extinction", "asexual", "forage"])
def test_a_bundled_world_lives_and_breeds(name):
    world = geb.World(name, rng=7)
    world.advance(1500)
    assert (world.steps, world.births > 10 * world.population) == (1500, True)
