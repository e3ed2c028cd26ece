"""Other bodies, and what tasks can see of a spider and do to it, in both engines."""

from contextlib import closing

import numpy as np
import pytest

import spider
from commands import call
from neurogeny.errors import InputError, NeurogenyError
from neurogeny.runs.scenarios import scenario_from
from samples.flailing import brainless, explosions
from spider.engines import has_pybullet
from spider.simulator import SIMULATOR
from spider.trials.evaluator import Evaluator
from spider.trials.trial import Trial

needs_pybullet = pytest.mark.skipif(not has_pybullet(), reason="PyBullet is not installed")
ENGINES = ["batched", pytest.param("pybullet", marks=needs_pybullet)]
ODD = {"bearings": [40, 140, -100, -20], "thigh_length": 0.7, "shin_mass": 0.4, "head_mass": 3, "head_radius": 0.3}
BODIES = [{"legs": 3}, {"legs": 12}, ODD, {"legs": 7, "torque_limit": 6, "knee_range": [-0.7, 0.1]}]


def evaluator(**changes):
    return Evaluator(scenario_from(SIMULATOR, "go-far", {"seed": 1, "steps": 400, **changes}))


def waving(senses, step):
    return 0.7 * np.sin(step / 5 + np.arange(18) ** 2)


def still(senses, step):
    return np.zeros(18)


@needs_pybullet
@pytest.mark.parametrize("body", BODIES)
def test_the_engines_agree_on_any_body_in_the_air(body):
    poses, made = [], evaluator(gravity=0.0, rate=960, **body)
    for engine in ("batched", "pybullet"):
        with closing(made.trial(brainless(made, 1), engine)) as trial:
            trial.arena.place(0, np.array([0, 5, 0, 0, 0, 0, 1, 0, 0, 0]))
            for step in range(90):
                trial.signals.outputs[:, 0] = 0.4 * np.sin(step / 5 + np.arange(len(trial.body.joints)) ** 2)
                trial.step()
            poses.append((trial.skeletons(), trial.moment.torques))
    assert poses[0][0] == pytest.approx(poses[1][0], abs=0.02)
    assert poses[0][1] == pytest.approx(poses[1][1], abs=0.3)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("body", BODIES)
def test_any_body_stands_on_its_feet_and_can_flail(engine, body):
    made = evaluator(**body)
    last = made.paths(brainless(made, 1), engine, reads=["contacts"]).last()
    assert (last.contacts.all(), last.y_up[0] > 0.95, last.y[0] > 0.6) == (True, True, True)
    assert explosions(made, engine, 32 if engine == "batched" else 2) == 0


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"legs": 2}, "body.legs"),
        ({"bearings": [10, 60, 120]}, "body.bearings leave a gap of 250 degrees"),
        ({"bearings": [0, 1, 120, -120]}, "body.bearings has two legs within"),
        ({"bearings": [0, 120, -120], "legs": 4}, "body.bearings has 3 legs, and body.legs is 4"),
        ({"lift_range": [0.3, -0.3]}, "body.lift_range"),
        ({"shin_length": 0.1}, "body.shin_length is too short"),
        ({"legs": 12, "damping": 2.45}, "could explode"),
        ({"bearings": [10, -10, 175]}, "too narrow a stance"),
    ],
)
def test_an_impossible_body_is_refused_by_name(changes, words):
    with pytest.raises(InputError, match=words):
        evaluator(**changes)


def test_a_stored_hexapods_champion_can_be_tried_on_more_legs(spider_run):
    assert spider.open_run(spider_run).paths(2, legs=8).angles.shape == (600, 24, 2)


@needs_pybullet
def test_an_exported_body_stands_in_a_world_with_z_up(tmp_path):
    from spider.engines.bullet import load_pybullet

    spider.evolve("quick", tmp_path / "run", generations=0, demes=1, steps=10, **ODD)
    call("spider", "export", tmp_path / "run", "body", "--out", tmp_path / "body.urdf")
    assert "capsule" not in (tmp_path / "body.urdf").read_text("utf-8")
    bullet = load_pybullet()
    world = {"physicsClientId": bullet.connect(bullet.DIRECT)}
    bullet.setGravity(0, 0, -10, **world)
    bullet.createMultiBody(0, bullet.createCollisionShape(bullet.GEOM_PLANE, **world), **world)
    robot = bullet.loadURDF(str(tmp_path / "body.urdf"), (0, 0, 0.9), **world)
    for _ in range(300):
        bullet.stepSimulation(**world)
    links = range(bullet.getNumJoints(robot, **world))
    assert bullet.getBasePositionAndOrientation(robot, **world)[0] == pytest.approx((0, 0, 0.83), abs=0.02)
    assert sum(bullet.getDynamicsInfo(robot, link, **world)[0] for link in links) == pytest.approx(8.6, abs=0.01)
    assert b"L1j1a0" in {bullet.getJointInfo(robot, link, **world)[1] for link in links}
    bullet.disconnect(**world)


@pytest.mark.parametrize("engine", ENGINES)
def test_readings_obey_mechanics(engine):
    def traces(controller, **changes):
        names = "angles", "rates", "torques", "contacts"
        found = spider.evaluate([controller], steps=200, engine=engine, traces=names, **changes).traces
        return {name: trace[..., 0] for name, trace in found.items()}

    standing, moving = traces(still, friction=0.0, rate=480), traces(waving, rate=480)
    # A hip bears a sixth of 13 kg at the foot, less its own leg's weight, which is nearer.
    lift, knee = standing["angles"][-1, [0, 2]]
    reach = 0.45 * np.cos(lift), -0.75 * np.sin(lift + knee)
    moment = 130 / 6 * sum(reach) - 10 * (reach[0] / 2 + reach[0] + reach[1] / 2)
    assert standing["torques"][-1, ::3] == pytest.approx([moment] * 6, rel=0.03)
    assert (standing["contacts"][-1].all(), 0.2 < moving["contacts"].mean() < 0.8) == (True, True)
    changes, rates = np.diff(moving["angles"], axis=0), (moving["rates"][1:] + moving["rates"][:-1]) / 2
    assert np.corrcoef(changes.ravel(), rates.ravel())[0, 1] > 0.98
    assert np.abs(traces(waving, torque_limit=5)["torques"]).max() == pytest.approx(5)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("friction", [0.1, 0.3])
def test_a_shoved_spider_slides_as_far_as_friction_lets_it(engine, friction):
    task = spider.task(act=lambda now: spider.Effects(shove=(3 * (now.step == 100), 0, 0)))(lambda path: path.x[-1])
    slide = spider.evaluate([still], task=task, steps=400, engine=engine, friction=friction, rate=240).scores[0]
    assert slide == pytest.approx(3**2 / (2 * friction * 10), rel=0.1)


@pytest.mark.parametrize("engine", ENGINES)
def test_a_task_can_shove_weaken_and_lock(engine):
    def act(moment):
        joints = np.arange(18)
        return {30: spider.Effects(locked=joints < 3, strength=joints < 15), 100: spider.Effects(shove=(0, 9, 0))}.get(
            moment.step
        )

    task = spider.task(act=act)(lambda path: path.y[-1])
    found = spider.evaluate([waving], task=task, steps=130, engine=engine, traces=["angles", "torques", "rates", "y"])
    angles, torques, rates, heights = (trace[..., 0] for trace in found.traces.values())
    assert np.ptp(angles[31:, :3], axis=0).max() < 0.01 < 0.1 < np.ptp(angles[31:, 3:15], axis=0).min()
    assert (torques[31:, 15:] * rates[31:, 15:]).mean() < 0  # Only the damping is left.
    assert heights[:100].max() < 1.5 < 3 < heights[-1]


@pytest.mark.parametrize(
    ("effects", "words"),
    [
        (spider.Effects(strength=[1, 1]), r"a strength that does not fit the shape \(18, 1\)"),
        (spider.Effects(shove=(0, 99, 0)), "a shove that is not from -20 to 20"),
        ({"shove": 1}, "a dict in `act`"),
    ],
)
def test_a_wrong_effect_is_refused(effects, words):
    with pytest.raises(NeurogenyError, match=words):
        spider.evaluate([still], task=spider.task(act=lambda _: effects)(lambda path: path.y[-1]), steps=2)


def test_only_what_a_task_reads_is_kept(monkeypatch):
    kept, run = [], Trial.run
    monkeypatch.setattr(Trial, "run", lambda trial, *more: kept.append(set(trial._kept)) or run(trial, *more))
    scenario = evaluator(steps=20).scenario
    made = Evaluator(scenario, task=spider.task()(lambda path: (path.angles[:, 0] * path.step).sum(axis=0)))
    first, second = (made.outcome(brainless(made, 2)).scores.tolist() for _ in range(2))
    Evaluator(scenario).outcome(brainless(made, 2))
    assert (first, kept[0], kept[2:]) == (second, set(), [{"angles"}, set()])
