"""The body in the format that PyBullet loads. In a leg's frame, X is outward and Y is up."""

import math

import numpy as np

from spider.body import BEARINGS, HEAD, HIPS, LEGS, SEGMENTS, SWING, Capsule, joint_limits

LEG_ORDER = (SWING, *(segment.axis for segment in SEGMENTS))
"""A hip is two hinges with a light link between, so in the file each leg's swing comes before its lift."""


def _xyz(*coordinates: float) -> str:
    return " ".join(str(value or 0) for value in coordinates)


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


def _leg(name: str, bearing: float, hip: tuple[float, ...], limits: np.ndarray) -> list[str]:
    parent, parent_end = f"{name}_hip", _xyz(0, 0, 0)
    links = [f'<link name="{parent}">{_inertial("0 0 0", 0.001, 1e-6, 1e-6, 1e-6)}</link>']
    hinges = [_hinge("head", parent, f'xyz="{_xyz(*hip)}" rpy="0 {-bearing} 0"', "0 1 0", limits[SWING])]
    for segment in SEGMENTS:
        link, (x, y) = f"{name}_{segment.name}", (segment.capsule.length * part for part in segment.direction)
        links.append(_capsule(link, segment.capsule, _xyz(x / 2, y / 2, 0), upright=not x))
        hinges.append(_hinge(parent, link, f'xyz="{parent_end}"', "0 0 -1", limits[segment.axis]))
        parent, parent_end = link, _xyz(x, y, 0)
    return links + hinges


def urdf(hip_swing: float) -> str:
    parts = [_capsule("head", HEAD, "0 0 0", upright=True)]
    for name, bearing, hip in zip(LEGS, BEARINGS, HIPS, strict=True):
        parts += _leg(name, bearing, hip, joint_limits(hip_swing))
    return '<robot name="spider">\n' + "\n".join(parts) + "\n</robot>\n"
