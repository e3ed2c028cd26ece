"""Both spider engines, end to end on one core, beside a plain PyBullet loop and MuJoCo; and on two cores."""

import importlib.util
import math
import time

import numpy as np
from harness import Row, cost_row, run_command, status_of, timed

from neurogeny.runs.protocol import Resources
from neurogeny.runs.scenarios import scenario_from
from spider.body import HEXAPOD
from spider.engines import has_pybullet
from spider.engines.urdf import urdf
from spider.evolution.generations import Evolution
from spider.evolution.rescoring import Rescorer
from spider.simulator import SIMULATOR

SEED = 25


def waving(steps):
    return 0.35 * np.sin(np.arange(steps)[:, None] / 5 + np.arange(18) ** 2)


def plain_pybullet_rate(folder, robots=50, steps=60):
    """Many robots in one world, with PyBullet's default step and motors, and no brains."""
    from spider.engines.bullet import load_pybullet

    bullet = load_pybullet()
    client = {"physicsClientId": bullet.connect(bullet.DIRECT)}
    bullet.setGravity(0, -10, 0, **client)
    bullet.createMultiBody(0, bullet.createCollisionShape(bullet.GEOM_PLANE, planeNormal=(0, 1, 0), **client), **client)
    (folder / "spider.urdf").write_text(urdf(HEXAPOD))
    places = [(3 * (n // 8), HEXAPOD.standing_height, 3 * (n % 8)) for n in range(robots)]
    bodies = [bullet.loadURDF(str(folder / "spider.urdf"), place, **client) for place in places]

    def loop():
        for targets in waving(steps).tolist():
            for robot in bodies:
                bullet.getBasePositionAndOrientation(robot, **client), bullet.getBaseVelocity(robot, **client)
                bullet.setJointMotorControlArray(robot, range(18), bullet.POSITION_CONTROL, targets, **client)
            for _ in range(4):
                bullet.stepSimulation(**client)

    return robots * steps / timed(loop)


def mujoco_rate(steps=20_000):
    """The same body and spring at 60 Hz with an elliptic cone, and no brain."""
    import mujoco

    def capsule(part, to, start="0 0 0"):
        return f'<geom type="capsule" size="{part.radius}" mass="{part.mass}" fromto="{start} {to}"/>'

    lift, swing, knee = (f'range="{low} {high}"' for low, high in HEXAPOD.ranges)
    legs = "".join(
        f'<body pos="{HEXAPOD.head.radius * math.cos(bearing)} 0 {HEXAPOD.head.radius * math.sin(bearing)}" '
        f'euler="0 {-bearing} 0">'
        f'<joint name="{n}a" axis="0 1 0" {swing}/><joint name="{n}b" axis="0 0 -1" {lift}/>'
        f'{capsule(HEXAPOD.thigh, f"{HEXAPOD.thigh.length} 0 0")}<body pos="{HEXAPOD.thigh.length} 0 0">'
        f'<joint name="{n}c" axis="0 0 -1" {knee}/>{capsule(HEXAPOD.shin, f"0 {-HEXAPOD.shin.length} 0")}</body></body>'
        for n, bearing in enumerate(HEXAPOD.bearings)
    )
    motors = "".join(f'<position joint="{n}{axis}" kp="60"/>' for n in range(6) for axis in "abc")
    model = mujoco.MjModel.from_xml_string(
        f'<mujoco><compiler angle="radian"/><option timestep="{1 / 60}" gravity="0 -10 0" cone="elliptic"/>'
        '<default><joint damping="2.5"/><geom friction="0.5" conaffinity="0"/></default>'
        '<worldbody><geom type="plane" size="0 0 1" zaxis="0 1 0" conaffinity="1"/>'
        f'<body pos="0 {HEXAPOD.standing_height} 0"><freejoint/>'
        f"{capsule(HEXAPOD.head, '0 0.05 0', '0 -0.05 0')}{legs}</body>"
        f"</worldbody><actuator>{motors}</actuator></mujoco>"
    )
    data = mujoco.MjData(model)

    def loop():
        for targets in waving(steps):
            data.ctrl[:] = targets
            mujoco.mj_step(model, data)

    return steps / timed(loop)


def evolved(generations, workers=1):
    evolution = Evolution.start(scenario_from(SIMULATOR, "go-far", {"seed": SEED}), Resources(workers))
    for generation in range(generations):
        evolution.advance(generation + 1)
    return evolution


def generation_seconds(evolution, clock=time.process_time):
    """Over 20, with their champions. None of them is scored again in PyBullet."""
    return timed(lambda: [evolution.advance(evolution.clock + 1) for _ in range(20)], clock) / 20


def measure(options):
    evolution = evolved(5)
    pair = Evolution.restore(evolution.scenario, evolution.save(), Resources(2))
    seconds = generation_seconds(evolution)
    batched = 1.6e6 / seconds
    yield Row("Batched engine, with development, brains and breeding", f"{batched / 1e6:.2f}M spider-steps/s")
    if has_pybullet():
        bullet = 20 * 2000 / timed(lambda: evolution.evaluator.outcome(evolution.individuals[::40], "pybullet"))
        plain = plain_pybullet_rate(options.scratch)
        yield Row("PyBullet engine", f"{bullet:,.0f} spider-steps/s, {bullet / plain:.1f} x a plain loop", "5 x")
        yield Row("Batched against the PyBullet engine", f"{batched / bullet:.0f} x", "100 x")
        rescorer, champion = Rescorer(evolution.evaluator), evolution.champion
        share = timed(lambda: rescorer.score(evolution.clock, champion)) / (rescorer.period * seconds)
        yield Row("Scoring champions again in PyBullet", f"{share:.1%} of the time", "under 10%")
    if importlib.util.find_spec("mujoco"):
        yield Row("Batched against MuJoCo", f"{batched / mujoco_rate():.0f} x", "10 x")
    pair.advance(pair.clock + 1)
    shared = generation_seconds(pair, time.perf_counter)
    pair.close()
    yield Row(
        "Spiders on two workers",
        f"{seconds / shared:.2f} x one; 1,000 generations in {shared / 0.06:.0f} min",
        "1.8 x; 15 min",
    )

    folder = options.scratch / "quick"
    cost = run_command("spider", "run", "quick", "--seed", SEED, "--out", folder)
    yield Row(
        "`spider run quick`",
        f"{cost.seconds:.0f} s, to a mean of {status_of('spider', folder)['mean_distance']:.0f} m in 10 s",
        "60 s",
    )
    yield cost_row("`spider report`", "spider", "report", folder)
    yield cost_row("`spider film`, an MP4 of 8 s", "spider", "film", folder, "--out", options.scratch / "f.mp4")
