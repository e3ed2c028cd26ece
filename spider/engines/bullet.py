"""The PyBullet arena: the reference physics, with scenery and collisions.

Every arena is a fresh world. In one that is reused, removed bodies and old contacts can change later results.
"""

import contextlib
import functools
import os
import tempfile
import weakref
from pathlib import Path
from typing import Any

import numpy as np

from neurogeny.errors import require
from spider.body import AXES, CONTROL_RATE, ORIENTATION, VELOCITY
from spider.engines import INSTALL_PYBULLET, LOCKED
from spider.engines.scenery import Scenery
from spider.engines.stability import Physics
from spider.engines.urdf import LEG_ORDER, urdf

_LOCK_TORQUE = 10_000.0


@functools.cache
def load_pybullet() -> Any:
    """Import it without the banner that it writes straight to stderr."""
    saved = os.dup(2)
    try:
        with Path(os.devnull).open("w") as null:
            os.dup2(null.fileno(), 2)
            return require("pybullet", "the PyBullet arena", INSTALL_PYBULLET)
    finally:
        os.dup2(saved, 2)
        os.close(saved)


def _disconnect(client: int) -> None:
    with contextlib.suppress(load_pybullet().error):
        load_pybullet().disconnect(client)


class BulletArena:
    def __init__(
        self,
        physics: Physics,
        pose: np.ndarray,
        commands: np.ndarray,
        count: int,
        scenery: Scenery,
        sets_legs_friction: bool,
    ) -> None:
        """The first `count` columns are spiders, all in one world. In dynamics version 1, legs had Bullet's 0.5."""
        self._sets_legs_friction = sets_legs_friction
        self._bullet = bullet = load_pybullet()
        self._client = client = bullet.connect(bullet.DIRECT)
        self.close = weakref.finalize(self, _disconnect, client)
        self._physics, self._commands, self.pose = physics, commands[:, :count].T, pose.astype(np.float32)
        (low, high), legs = physics.body.limits, range(len(physics.body.legs))
        self._joints = [len(AXES) * leg + LEG_ORDER.index(axis) for leg in legs for axis in range(len(AXES))]
        """PyBullet's number for each of the body's joints."""
        self._strengths, self._torques = np.ones((count, len(low))), list[list[float]]()
        self._is_impaired = bool(np.isfinite(physics.body.torque_limit))
        self._rest, self._range = physics.stiffness * (high + low) / 2, physics.stiffness * (high - low) / 2
        bullet.setGravity(0, -physics.gravity, 0, physicsClientId=client)
        bullet.setPhysicsEngineParameter(
            fixedTimeStep=1 / physics.rate,
            solverResidualThreshold=1e-4,
            enableConeFriction=1,
            contactBreakingThreshold=0.1,
            deterministicOverlappingPairs=int(count > 1 or bool(scenery.solids)),  # Sorting them costs 5%.
            enableFileCaching=0,
            physicsClientId=client,
        )
        self._solids = self._add_scenery(scenery)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "spider.urdf")
            path.write_text(urdf(physics.body))
            self._bodies = [self._add_spider(str(path), pose[:, spider].tolist()) for spider in range(count)]

    def _add_body(self, kind: int, mass: float, centre: Any, turn: Any = (0, 0, 0, 1), **shape: Any) -> int:
        bullet, client = self._bullet, self._client
        made = bullet.createCollisionShape(kind, **shape, physicsClientId=client)
        body = bullet.createMultiBody(mass, made, -1, centre, turn, useMaximalCoordinates=True, physicsClientId=client)
        bullet.changeDynamics(body, -1, lateralFriction=1, physicsClientId=client)  # Bullet multiplies two frictions.
        return body

    def _add_scenery(self, scenery: Scenery) -> list[int]:
        bullet = self._bullet
        self._add_body(bullet.GEOM_PLANE, 0, (0, 0, 0), planeNormal=(0, 1, 0))
        if (heights := scenery.heights) is not None:
            # Bullet's height field lies in its own x and y, with x varying fastest, about the middle of its heights.
            self._add_body(
                bullet.GEOM_HEIGHTFIELD,
                0,
                (0, (heights.max() + heights.min()) / 2, 0),
                (-0.5, -0.5, -0.5, 0.5),
                meshScale=(scenery.spacing, scenery.spacing, 1),
                heightfieldData=heights.ravel().tolist(),
                numHeightfieldRows=heights.shape[1],
                numHeightfieldColumns=heights.shape[0],
            )
        kinds = {"box": bullet.GEOM_BOX, "sphere": bullet.GEOM_SPHERE}
        return [
            self._add_body(kinds[shape], mass, centre, radius=size[0] / 2, halfExtents=[side / 2 for side in size])
            for shape, centre, size, mass in scenery.solids
        ]

    def _add_spider(self, path: str, pose: list[float]) -> int:
        bullet, client = self._bullet, self._client
        flags = bullet.URDF_USE_INERTIA_FROM_FILE | bullet.URDF_MAINTAIN_LINK_ORDER | bullet.URDF_IGNORE_VISUAL_SHAPES
        body = bullet.loadURDF(
            path, pose[:ORIENTATION], pose[ORIENTATION:VELOCITY], flags=flags, physicsClientId=client
        )
        # In one call with the damping, which is the whole body's, a friction would go to the head whatever the link.
        bullet.changeDynamics(body, -1, linearDamping=0, angularDamping=0, physicsClientId=client)
        for link in range(-1, len(self._joints) * self._sets_legs_friction):
            bullet.changeDynamics(body, link, lateralFriction=self._physics.friction, physicsClientId=client)
        self._brake(body, [0.0] * len(self._joints))
        return body

    def _brake(self, body: int, torques: list[float]) -> None:
        """Bullet's own motors serve only to lock joints."""
        self._bullet.setJointMotorControlArray(
            body, self._joints, self._bullet.VELOCITY_CONTROL, forces=torques, physicsClientId=self._client
        )

    def _impaired(self, spider: int, torques: list[float], rates: list[float]) -> list[float]:
        strengths, limit = self._strengths[spider], self._physics.body.torque_limit
        braking = self._physics.damping * np.array(rates)
        return (np.clip((torques + braking) * strengths - braking, -limit, limit) * (strengths != LOCKED)).tolist()

    def step(self) -> None:
        bullet, client = self._bullet, self._client
        stiffness, damping = self._physics.stiffness, self._physics.damping
        pulls = (self._commands.clip(-1, 1) * self._range + self._rest).tolist()
        self._torques.clear()
        for _ in range(self._physics.rate // CONTROL_RATE):
            for spider, (body, pull) in enumerate(zip(self._bodies, pulls, strict=True)):
                states = bullet.getJointStates(body, self._joints, client)
                torques = [
                    wanted - stiffness * one[0] - damping * one[1] for wanted, one in zip(pull, states, strict=True)
                ]
                if self._is_impaired:
                    torques = self._impaired(spider, torques, [one[1] for one in states])
                self._torques.append(torques)
                bullet.setJointMotorControlArray(
                    body, self._joints, bullet.TORQUE_CONTROL, forces=torques, physicsClientId=client
                )
            bullet.stepSimulation(client)
        for spider, body in enumerate(self._bodies):
            position, orientation = bullet.getBasePositionAndOrientation(body, client)
            self.pose[:, spider] = position + orientation + bullet.getBaseVelocity(body, client)[0]

    def _joint_states(self, item: int) -> np.ndarray:
        states = [self._bullet.getJointStates(body, self._joints, self._client) for body in self._bodies]
        return np.array([[joint[item] for joint in joints] for joints in states], np.float32).T

    def angles(self) -> np.ndarray:
        return self._joint_states(0)

    def rates(self) -> np.ndarray:
        return self._joint_states(1)

    def torques(self) -> np.ndarray:
        torques = np.array(self._torques or 0 * self._strengths, np.float32)
        return torques.reshape(-1, *self._strengths.shape).mean(axis=0).T

    def contacts(self) -> np.ndarray:
        touching = np.zeros((len(self._joints) + 1, len(self._bodies)), bool)  # The head is link -1.
        for spider, body in enumerate(self._bodies):
            for point in self._bullet.getContactPoints(body, physicsClientId=self._client):
                touching[point[3], spider] |= point[9] > 0  # Its link, and the normal force.
        return touching[len(AXES) - 1 :: len(AXES)]

    def shove(self, changes: np.ndarray) -> None:
        for spider in np.flatnonzero(changes.any(axis=0)).tolist():
            self.pose[VELOCITY:, spider] += changes[:, spider]
            velocity = self.pose[VELOCITY:, spider].tolist()
            self._bullet.resetBaseVelocity(self._bodies[spider], velocity, physicsClientId=self._client)

    def impair(self, strengths: np.ndarray) -> None:
        self._strengths[:], self._is_impaired = strengths.T, True
        for body, own in zip(self._bodies, self._strengths, strict=True):
            self._brake(body, (_LOCK_TORQUE * (own == LOCKED)).tolist())

    def place(self, spider: int, pose: np.ndarray) -> None:
        bullet, body, values = self._bullet, self._bodies[spider], pose.tolist()
        bullet.resetBasePositionAndOrientation(body, values[:ORIENTATION], values[ORIENTATION:VELOCITY], self._client)
        bullet.resetBaseVelocity(body, values[VELOCITY:], physicsClientId=self._client)
        self.pose[:, spider] = pose

    def solids(self) -> np.ndarray:
        poses = [self._bullet.getBasePositionAndOrientation(body, self._client) for body in self._solids]
        return np.array([position + orientation for position, orientation in poses]).reshape(-1, 7)
