"""The body in the format that PyBullet loads."""

import math

from spider.body import BEARINGS, HEAD, HIP_RADIUS, KNEE, LEGS, LIFT, SHIN, SWING, THIGH, Capsule, joint_limits

LEG_ORDER = (SWING, LIFT, KNEE)
"""A hip is two hinges with a light link between, so in the file each leg's swing comes before its lift."""


def _inertial(centre: str, mass: float, x: float, y: float, z: float) -> str:
    inertia = f'<inertia ixx="{x}" iyy="{y}" izz="{z}" ixy="0" ixz="0" iyz="0"/>'
    return f'<inertial><origin xyz="{centre}"/><mass value="{mass}"/>{inertia}</inertial>'


def _capsule(name: str, capsule: Capsule, centre: str, upright: bool) -> str:
    about, across = capsule.inertias
    inertial = _inertial(centre, capsule.mass, *((across, about, across) if upright else (about, across, across)))
    origin = f'<origin xyz="{centre}" rpy="{math.pi / 2 * upright} {math.pi / 2 * (not upright)} 0"/>'
    shape = f'<geometry><capsule radius="{capsule.radius}" length="{capsule.length}"/></geometry>'
    return f'<link name="{name}">{inertial}<collision>{origin}{shape}</collision></link>'


def _hinge(parent: str, child: str, origin: str, axis: str, limits: tuple[float, float]) -> str:
    limit = f'<limit lower="{limits[0]}" upper="{limits[1]}" effort="1000" velocity="1000"/>'
    ends = f'<parent link="{parent}"/><child link="{child}"/>'
    return f'<joint name="to_{child}" type="revolute">{ends}<origin {origin}/><axis xyz="{axis}"/>{limit}</joint>'


def urdf(hip_swing: float) -> str:
    limits, parts = joint_limits(hip_swing), [_capsule("head", HEAD, "0 0 0", upright=True)]
    for leg, bearing in zip(LEGS, BEARINGS, strict=True):
        hip = f'xyz="{HIP_RADIUS * math.cos(bearing)} 0 {HIP_RADIUS * math.sin(bearing)}" rpy="0 {-bearing} 0"'
        parts += [
            f'<link name="{leg}_hip">{_inertial("0 0 0", 0.001, 1e-6, 1e-6, 1e-6)}</link>',
            _capsule(f"{leg}_thigh", THIGH, f"{THIGH.length / 2} 0 0", upright=False),
            _capsule(f"{leg}_shin", SHIN, f"0 {-SHIN.length / 2} 0", upright=True),
            _hinge("head", f"{leg}_hip", hip, "0 1 0", limits[SWING]),
            _hinge(f"{leg}_hip", f"{leg}_thigh", 'xyz="0 0 0"', "0 0 -1", limits[LIFT]),
            _hinge(f"{leg}_thigh", f"{leg}_shin", f'xyz="{THIGH.length} 0 0"', "0 0 -1", limits[KNEE]),
        ]
    return '<robot name="spider">\n' + "\n".join(parts) + "\n</robot>\n"
