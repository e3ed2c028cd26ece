"""Changing a world from Python, and plugins that are not installed."""

import copy
import pickle

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import geb
from commands import call, python, records, status
from neurogeny.errors import InputError
from samples import laws

RULES = ["01 -> 010, 100, 000000", "010 -> 010, 010, 000000", "100 -> 100, 110, 000000"]


def test_each_change_shows_at_once():
    world = geb.World("graze", rng=1, length=6, founders=3)
    first, second, third = world.agents
    added = world.add_organism(geb.encode(RULES), (4.25, -0.5), heading=90)
    assert (added.position, added.heading, added.age, added.parents) == ((4.25, 5.5), 90, 0, ())
    assert (sorted(map(str, added.rules)), added is world.agents[-1], added.species) == (RULES, True, 1)
    world.move_organism(first, (2, 2), 180), world.set_quantity("energy", 3, first)
    assert (first.position, first.heading, first.quantities["energy"]) == ((2, 2), 180, 3)
    world.set_quantity("food", 0.25, third.position)
    assert (third.quantities["food"], world.amounts("food").sum()) == (0.25, 35.25)
    world.set_quantity("food", [3, 4], [first, third]), world.move_organism(first, heading=45)
    assert (first.quantities["food"], third.quantities["food"], first.position, first.heading) == (3, 4, (2, 2), 45)
    world.set_quantity("food", np.zeros((6, 6)))
    second.remove(), second.remove()
    assert (first.quantities["food"], second.alive, world.population, len(world.agents)) == (0, False, 3, 3)
    assert [world.summary()[name] for name in ("deaths_python", "added", "kills")] == [1, 1, 0]


def test_a_world_can_be_emptied_and_filled_and_dies_out_only_at_its_next_step(tmp_path):
    world = geb.World(rng=1, length=6)
    world.remove_all_agents()
    empty = copy.copy(world)
    for _ in range(36):
        world.add_organism(geb.encode(RULES))
    world.advance(10), empty.advance(10)
    assert (world.kills > 0, empty.steps, empty.state, empty.history.state) == (True, 1, "extinct", "extinct")
    with pytest.raises(InputError, match="died out"):
        empty.add_organism("0")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda world: world.add_organism("012"), "0s and 1s"),
        (lambda world: world.add_organism("0"), "no square is free"),
        (lambda world: world.add_organism("0", (1, 1)), "occupied"),
        (lambda world: world.add_organism("0", (1, 0)), "a wall"),
        (lambda world: world.move_organism(world.agents[0], (np.nan, 1)), "two numbers"),
        (lambda world: world.move_organism(world.agents[0], world.agents[0].position, "north"), "degrees"),
        (lambda world: world.remove_organism([world.agents[0], 7]), "no organism with the id 7"),
        (lambda world: world.remove_organism(object()), "takes organism,"),
        (lambda world: world.remove_organism(geb.World("islands").agents[0]), "another world"),
        (lambda world: world.remove_organism(world.organisms.ages > 5), "not a mask"),
        (lambda world: world.set_quantity("fod", 1), "Did you mean food?"),
        (lambda world: world.set_quantity("food", [1, 2]), r"shape \(30, 30\)"),
        (lambda world: world.set_quantity("food", np.inf), "finite"),
    ],
)
def test_a_change_that_cannot_be_made_changes_nothing(change, words):
    world, untouched = (geb.World("islands", rng=1, processes=["pasture"]) for _ in range(2))
    with pytest.raises(InputError, match=words):
        change(world)
    for one in world, untouched:
        one.agents[5].remove(), one.add_organism("1"), one.step()
    assert world.digest() == untouched.digest() == world.history.at(1).world().digest()


def meddle(world, choice):
    ids = world.organisms.ids
    if choice == 0 and len(ids):
        world.remove_organism(ids[::3])
    elif choice == 1 and len(ids) < (~world.walls).sum():
        world.add_organism("10110" * (40 + 100 * (world.steps % 7)))
    elif choice == 2 and len(ids):
        place = world.agents[0].position
        world.remove_organism(ids[0])
        world.move_organism(ids[-1], place) if len(ids) > 1 else world.add_organism("0", place)
    else:
        world.set_quantity("energy", np.linspace(1, 2, len(ids)))


@settings(max_examples=8, deadline=None, derandomize=True, phases=[Phase.generate])
@given(
    st.lists(st.sampled_from([0, 1, 2, 3, "step", "step", "steps", "look", "resume", "copy"]), min_size=20, max_size=30)
)
def test_a_changed_world_resumes_and_replays_exactly(tmp_path_factory, moves):
    folder, digests = tmp_path_factory.mktemp("edited"), {}
    chosen = laws.everything(folder) | {"snapshot_every": 4, "sample_every": 2, "rng": 1, "plugins": laws.ALL}
    world, plain = geb.World(**chosen).record(folder / "run"), geb.World(**chosen)
    for move in [*moves, "step"]:
        if world.state == "extinct":
            break
        if move == "look":
            assert world.history.world().digest() == world.digest()
        elif move == "resume":
            world.close()
            world = geb.World.resume(folder / "run", plugins=laws.ALL)
        elif move == "copy":
            plain = pickle.loads(pickle.dumps(plain))
        for one in world, plain:
            if move in ("step", "steps"):
                one.advance(1 if move == "step" else 3)
                digests[one.steps] = one.digest()
            elif isinstance(move, int):
                meddle(one, move)
        assert world.digest() == plain.digest()
    world.close(), plain.save(folder / "plain")
    run, tables = geb.open_run(folder / "run", laws.ALL), geb.open_run(folder / "run").store.tables()
    assert records(folder / "run", *tables) == records(folder / "plain", *tables)
    replay = run.replay(0)
    assert {step: replay.advance_to(step).digest() for step in digests} == digests
    assert {step: run.at(step).status()["digest"] for step in digests} == digests


def test_a_change_belongs_to_the_next_step_so_the_past_stays_as_it_was():
    world = geb.World(rng=1, length=6, actions=[])
    world.advance(1000)
    before, gone = world.history, world.agents[0]
    gone.remove()
    added = world.add_organism("11")
    world.advance(5)
    run = world.history
    assert before.genotypes() == run.at(1000).genotypes() == ["0"] * 36
    assert run.events.to_numpy().tolist() == [[1000, "python", "remove_organism, add_organism", 1, 1]]
    lives = run.pedigree(10).set_index("id")
    assert (lives["destruction_time"][gone.unique_id], lives["origin_time"][added.unique_id]) == (1001, 1000)


SCRIPT = """
import geb

@geb.action(prefix="00", reach=0, threshold=0.3)
def twirl(turn, drive, degrees=90.0):
    turn.rotate(degrees)

@geb.measure
def north_most(organisms):
    return organisms.y.min()

chosen = {"plugins": [twirl, north_most]}
open("ran", "a").write("x")
"""


def test_a_run_with_plugins_from_a_script_says_what_it_needs(tmp_path):
    made = "geb.World(rng=1, length=8, actions=[..., 'twirl'], measures=['north_most'], **chosen)"
    python(f"{SCRIPT}\nwith {made}.record('run') as world: world.advance(250)", cwd=tmp_path)
    needs = (
        "the action twirl (from Python: __main__.twirl) and the measure north_most (from Python: __main__.north_most)"
    )
    assert status("geb", tmp_path / "run")["needs"] == needs
    refusal = call("geb", "resume", "run", "--steps", 300, cwd=tmp_path, code=2).stderr
    assert all(words in refusal for words in (needs, "plugins=[...]"))
    call("geb", "report", "run", cwd=tmp_path)
    assert (needs in (tmp_path / "run/report.html").read_text("utf-8"), (tmp_path / "ran").read_text("utf-8")) == (
        True,
        "x",
    )
    program = f"""{SCRIPT}
with geb.World.resume('run', **chosen) as world: world.advance(250)
(whole := {made}).advance(500)
assert world.digest() == whole.digest() == geb.open_run('run', **chosen).world().digest()
"""
    python(program, cwd=tmp_path)


def test_worlds_keep_their_own_plugins_of_one_name(caplog):
    def spinner(degrees):
        @geb.process
        def spin(turn):
            turn.rotate(degrees)

        return spin

    worlds = [geb.World(rng=1, length=5, actions=[], plugins=[spinner(turn)], processes=["spin"]) for turn in (0, 15)]
    for world in worlds:
        world.advance(9)
    still, turned = (copy.copy(world).history.at(6).world().agents[0].heading for world in worlds)
    assert (turned - still) % 360 == 90
    geb.World(plugins=[spinner(0)])
    assert "The process spin is not used" in caplog.text
    with pytest.raises(InputError, match=r"use turn\.random"):
        geb.World(plugins=[geb.process(lambda turn: turn.rotate(np.random.random()))])  # noqa: NPY002
    with pytest.raises(InputError, match="not made with"):
        geb.World(plugins=[spinner])


def test_ids_for_added_organisms_run_out_only_until_the_next_step():
    world, ids = geb.World(rng=1, length=5), set()
    world.remove_organism(world.agents[0])
    with pytest.raises(InputError, match="125 can be added between two steps"):
        for _ in range(126):
            ids.add((added := world.add_organism("0")).unique_id)
            added.remove()
    assert len(ids) == 125
    world.step()
    world.remove_organism(world.agents[0])
    assert world.add_organism("0").unique_id not in ids
