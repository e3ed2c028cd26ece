"""A body as URDF. In a leg's frame, X is outward and Y is up."""

import math

from spider.body import AXES, KNEE, LIFT, SWING, Body, Capsule

LEG_ORDER = SWING, LIFT, KNEE
"""A hip is two hinges with a light link between, so in the file each leg's swing comes before its lift."""
_NO_LIMIT = 1000


def _xyz(*coordinates: float) -> str:
    return " ".join(str(value or 0) for value in coordinates)


def _inertial(centre: str, mass: float, x: float, y: float, z: float) -> str:
    inertia = f'<inertia ixx="{x}" iyy="{y}" izz="{z}" ixy="0" ixz="0" iyz="0"/>'
    return f'<inertial><origin xyz="{centre}"/><mass value="{mass}"/>{inertia}</inertial>'


def _light_link(name: str) -> str:
    return f'<link name="{name}">{_inertial("0 0 0", 0.001, 1e-6, 1e-6, 1e-6)}</link>'


def _capsule(name: str, capsule: Capsule, x: float, y: float, upright: bool, portable: bool) -> str:
    (about, across), (radius, length, mass) = capsule.inertias, capsule
    inertial = _inertial(_xyz(x, y, 0), mass, *((across, about, across) if upright else (about, across, across)))
    shapes = [(0.0, f'<{"cylinder" if portable else "capsule"} radius="{radius}" length="{length}"/>')]
    shapes += [(end * length / 2, f'<sphere radius="{radius}"/>') for end in (-1, 1)] * portable
    turn = f"{math.pi / 2 * upright} {math.pi / 2 * (not upright)} 0"
    parts = (
        f'<{use}><origin xyz="{_xyz(x + shift * (not upright), y + shift * upright, 0)}" rpy="{turn}"/>'
        f"<geometry>{shape}</geometry></{use}>"
        for use in ["collision"] + ["visual"] * portable
        for shift, shape in shapes
    )
    return f'<link name="{name}">{inertial}{"".join(parts)}</link>'


def _joint(name: str, kind: str, parent: str, child: str, details: str) -> str:
    return f'<joint name="{name}" type="{kind}"><parent link="{parent}"/><child link="{child}"/>{details}</joint>'


def _leg(body: Body, number: int, portable: bool) -> list[str]:
    def hinge(axis: int, parent: str, child: str, origin: str) -> str:
        (low, high), effort = body.ranges[axis], min(body.torque_limit, _NO_LIMIT)
        limit = f'<limit lower="{low}" upper="{high}" effort="{effort}" velocity="{_NO_LIMIT}"/>'
        details = f'<origin {origin}/><axis xyz="{"0 1 0" if axis == SWING else "0 0 -1"}"/>{limit}'
        return _joint(name + AXES[axis], "revolute", parent, child, details)

    name, hip = body.legs[number], body.hips[number].tolist()
    parent, parent_end = f"{name}_hip", _xyz(0, 0, 0)
    links = [_light_link(parent)]
    hinges = [hinge(SWING, "head", parent, f'xyz="{_xyz(*hip)}" rpy="0 {-body.bearings[number]} 0"')]
    for segment in body.segments:
        link, (x, y) = f"{name}_{segment.name}", (segment.capsule.length * part for part in segment.direction)
        links.append(_capsule(link, segment.capsule, x / 2, y / 2, not x, portable))
        hinges.append(hinge(segment.axis, parent, link, f'xyz="{parent_end}"'))
        parent, parent_end = link, _xyz(x, y, 0)
    return links + hinges


def urdf(body: Body, portable: bool = False) -> str:
    """As our PyBullet arena loads it; or if `portable`, with Z up, visuals, and only the standard's shapes."""
    parts = [_capsule("head", body.head, 0, 0, True, portable)]
    for number in range(len(body.legs)):
        parts += _leg(body, number, portable)
    if portable:
        parts = [
            _light_link("base"),
            *parts,
            _joint("z_up", "fixed", "base", "head", f'<origin rpy="{math.pi / 2} 0 0"/>'),
        ]
    return '<robot name="spider">\n' + "\n".join(parts) + "\n</robot>\n"
