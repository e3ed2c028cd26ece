from contextlib import closing
from random import Random

import numpy as np
import pytest
from scipy.stats import spearmanr

import spider
from neurogeny.errors import InputError
from neurogeny.runs.scenarios import scenario_from
from spider.body import HEXAPOD
from spider.engines import has_pybullet
from spider.simulator import SIMULATOR
from spider.tasks.trajectories import FRAME_ROWS
from spider.trials import senses
from spider.trials.evaluator import Evaluator
from spider.trials.individuals import Individual

needs_pybullet = pytest.mark.skipif(not has_pybullet(), reason="PyBullet is not installed")
ENGINES = ["batched", pytest.param("pybullet", marks=needs_pybullet)]


def evaluator(name="go-far", **changes):
    return Evaluator(scenario_from(SIMULATOR, name, {"seed": 1, "steps": 400, **changes}))


def puppets(engine, count=1, heading=0.0, name="go-far", **changes):
    """Spiders with no neurons, whose joints obey `signals.outputs`."""
    made = evaluator(name, **changes)
    individuals = [Individual((made.grammar.read("0 -> 0 0 if false"),), 0, heading)] * count
    return closing(made.trial(individuals, engine, keeps_trajectory=False, spacing=30 * (count > 1)))


def lowest_points(trial):
    radii = [HEXAPOD.head.radius] * 2 + [HEXAPOD.thigh.radius, HEXAPOD.thigh.radius, HEXAPOD.shin.radius] * 6
    return (trial.skeletons()[..., 1] - radii).min(axis=1)


@pytest.fixture(scope="module")
def random_spiders():
    made, rng = evaluator(), Random(1)
    return [Individual(made.grammar.random(rng), seed, 0.7 * seed) for seed in range(400)]


@pytest.mark.parametrize("engine", ENGINES)
def test_a_spider_stands_still_and_senses_its_heading(engine):
    with puppets(engine, heading=np.pi / 2) as trial:
        for _ in range(300):
            trial.step()
        assert trial.signals.inputs[:, 0] == pytest.approx([0, 0, 0, 0, 1, 1, 0, 0, 0], abs=0.01)
        assert (trial.moment.y[0], lowest_points(trial)[0]) == pytest.approx((0.8, 0), abs=0.03)
        front_feet = trial.skeletons()[0, [4, 13]]
        assert (front_feet[:, 2] > 0.5).all()
        assert front_feet[0, 0] < 0 < front_feet[1, 0]  # Facing east, its right is to the south.


@pytest.mark.parametrize("engine", ENGINES)
def test_random_commands_make_nothing_fly_sink_or_explode(engine):
    rng = np.random.default_rng(1)
    with puppets(engine, 64 if engine == "batched" else 3) as trial:
        for step in range(1200):
            if step % (1 + step // 60) == 0:
                trial.signals.outputs[:] = rng.choice([-1, 1], trial.signals.outputs.shape)
            trial.step()
            assert trial.moment.y.max() < 2
            assert lowest_points(trial).min() > -0.05
            assert np.abs(trial.arena.angles()).max() < 0.7


def test_a_spider_that_holds_its_joints_at_their_limits_does_not_creep():
    with puppets("batched", 64) as trial:
        trial.signals.outputs[:] = np.random.default_rng(1).choice([-1, 1], (18, 64))
        places = []
        for _ in range(600):
            trial.step()
            places.append(trial.arena.pose[[0, 2]].copy())
        assert np.hypot(*(places[-1] - places[300])).max() < 0.1


@pytest.mark.parametrize("engine", ENGINES)
def test_a_toppled_spider_lies_on_the_ground(engine):
    with puppets(engine) as trial:
        trial.arena.place(0, np.array([0, 1.5, 0, 0.96, 0, 0, 0.28, 0, 0, 0]))
        for _ in range(600):
            trial.step()
        assert trial.moment.y_up[0] < -0.8
        assert (trial.moment.y[0], lowest_points(trial)[0]) == pytest.approx((0.3, 0), abs=0.02)


@needs_pybullet
def test_the_engines_agree_in_the_air():
    poses = []
    for engine in ("batched", "pybullet"):
        with puppets(engine, gravity=0.0, rate=960) as trial:
            trial.arena.place(0, np.array([0, 5, 0, 0, 0, 0, 1, 0, 0, 0]))
            for step in range(90):
                trial.signals.outputs[:, 0] = 0.7 * np.sin(step / 5 + np.arange(18) ** 2)
                trial.step()
            poses.append(trial.skeletons())
    assert poses[0] == pytest.approx(poses[1], abs=0.01)


@needs_pybullet
def test_the_skeleton_is_where_pybullet_has_the_links():
    with puppets("pybullet", heading=0.4) as trial:
        trial.signals.outputs[:, 0] = np.sin(np.arange(18) ** 2)
        for _ in range(20):
            trial.step()
        arena, points = trial.arena, trial.skeletons()[0]
        links = [link for link in range(18) if link % 3]  # Each leg's first link is inside its hip.
        states = arena._bullet.getLinkStates(arena._bodies[0], links, 0, 1, arena._client)
        middles = np.array([(points[bone.start] + points[bone.end]) / 2 for bone in HEXAPOD.bones[1:]])
        assert middles == pytest.approx(np.array([state[0] for state in states]), abs=1e-5)


def test_most_random_spiders_stand_still(random_spiders):
    _, north, east, _ = evaluator(steps=2000).outcome(random_spiders)
    assert 0.02 < np.mean(np.hypot(north, east) > 1) < 0.25


@needs_pybullet
def test_the_engines_rank_varied_gaits_alike(spider_run):
    """Generation 4 still has many unrelated gaits. Spiders that only twitch are left out."""
    young = spider.open_run(spider_run).simulation_at(4)
    moving = np.flatnonzero(np.hypot(young.outcome.north, young.outcome.east) > 0.5)[::4]
    again = young.evaluator.outcome([young.individuals[n] for n in moving], "pybullet").scores
    print(len(moving), correlation := spearmanr(young.outcome.scores[moving], again)[0])
    assert (len(moving) > 40, correlation >= 0.9) == (True, True)


@pytest.mark.parametrize("engine", ENGINES)
def test_a_score_depends_on_neither_lane_nor_company(random_spiders, engine):
    made = evaluator()
    best = [
        random_spiders[n] for n in np.argsort(-made.outcome(random_spiders).scores)[: 37 if engine == "batched" else 3]
    ]
    together = made.outcome(best, engine).scores.tolist()
    assert made.outcome(best[::-1], engine).scores.tolist()[::-1] == together
    assert [made.outcome([one], engine).scores[0] for one in best[:3]] == together[:3]


@needs_pybullet
def test_spiders_that_share_an_arena_start_apart_and_collide():
    made = evaluator(together=True)
    with closing(made.trial([Individual((made.grammar.read("0 -> 0 0 if false"),), 0, 0.5)] * 4, "pybullet")) as trial:
        ways = trial.origin[:, 1:4].T - trial.origin[:, 0]
        nearest = np.linalg.norm(ways, axis=1).argmin()
        way = ways[nearest] / np.linalg.norm(ways[nearest])
        for step in range(200):
            if step == 100:
                assert np.abs([trial.moment.x, trial.moment.z]).max() < 0.01
                trial.shove(0, 5 * way + (0, 0.5, 0))
            trial.step()
        assert way[[0, 2]] @ (trial.moment.x[1 + nearest], trial.moment.z[1 + nearest]) > 0.1


@needs_pybullet
def test_spiders_on_version_1s_lattice_start_apart_and_collide():
    made = evaluator(together=True, dynamics_version=1)
    with closing(made.trial([Individual((made.grammar.read("0 -> 0 0 if false"),), 0, 0.5)] * 4, "pybullet")) as trial:
        for step in range(200):
            if step == 100:
                assert np.abs([trial.moment.x, trial.moment.z]).max() < 0.01
                trial.shove(0, (0, 0.5, 5))
            trial.step()
        assert trial.moment.z[1] > 0.1


@needs_pybullet
def test_a_spider_stands_on_the_terrain_that_is_drawn():
    with puppets("pybullet", 4, name="rough-ground", **{"task.height": 1.0, "task.spacing": 6.0}) as trial:
        for _ in range(120):
            trial.step()
        x, y, z = np.moveaxis(trial.skeletons()[:, HEXAPOD.feet], -1, 0)
        assert y - HEXAPOD.shin.radius == pytest.approx(trial._task.scenery.height_at(x, z), abs=0.15)


def test_an_unstable_spring_is_refused():
    with pytest.raises(InputError, match="explode"):
        evaluator(damping=4.0)
    assert evaluator(damping=4.0, rate=240)


def test_a_frame_has_a_row_for_each_array_of_a_trajectory():
    assert senses._FRAME.size == FRAME_ROWS == len(spider.Trajectory._fields) - 1
