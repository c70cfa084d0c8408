"""A creature in MM3D, Y up and facing +X. Its walk is modelled vertex by vertex on the spot, and a
root joint carries it forward."""

from __future__ import annotations

import math
from pathlib import Path

from .mm3d import BOTH, LERP, TRANSLATE, Clip, Group, Place, encode

SIDES, RINGS, FRAMES, TRAVEL = 12, 8, 8, 6.0
Point = tuple[float, float, float]


def egg(centre: Point, radii: Point) -> list[Point]:
    """Its top, its rings and its bottom."""
    slopes = [math.pi * ring / (RINGS + 1) for ring in range(1, RINGS + 1)]
    turns = [math.tau * side / SIDES for side in range(SIDES)]
    rings = [
        (math.sin(slope) * math.sin(turn), math.cos(slope), math.sin(slope) * math.cos(turn))
        for slope in slopes
        for turn in turns
    ]
    return [
        (centre[0] + x * radii[0], centre[1] + y * radii[1], centre[2] + z * radii[2])
        for x, y, z in [(0, 1, 0), *rings, (0, -1, 0)]
    ]


def egg_triangles(first: int) -> list[tuple[int, int, int]]:
    def at(ring: int, side: int) -> int:
        return first + min(max(1 + ring * SIDES + side % SIDES, 0), 1 + RINGS * SIDES)

    halves = [
        half
        for ring in range(-1, RINGS)
        for n in range(SIDES)
        for half in [
            (at(ring, n), at(ring + 1, n), at(ring + 1, n + 1)),
            (at(ring, n), at(ring + 1, n + 1), at(ring, n + 1)),
        ]
    ]
    return [half for half in halves if len(set(half)) == 3]


def parts(phase: float, stride: float) -> list[tuple[str, list[Point]]]:
    squash = 1 + 0.07 * stride * math.cos(2 * phase)
    found = [("body", egg((0, 1.15, 0), (0.45 * squash, 0.5 / squash, 0.42 * squash)))]
    for z, own in [(-0.2, phase), (0.2, phase + math.pi)]:
        reach, lift = 0.5 * stride * math.sin(own), 0.2 * stride * max(math.cos(own), 0)
        leg = egg((0, 0.5, z), (0.1, 0.48, 0.1))
        bent = [(x + (reach + 3 * lift * y) * (1 - y), y + lift * (1 - y), w) for x, y, w in leg]
        found += [("legs", bent), ("legs", egg((reach + 0.1, lift + 0.07, z), (0.24, 0.08, 0.13)))]
        found.append(("eyes", egg((0.37 * squash, 1.32, 0.9 * z), (0.07, 0.09, 0.07))))
    return found


def shape(phase: float, stride: float) -> list[Point]:
    return [point for _, points in parts(phase, stride) for point in points]


def write(folder: Path) -> None:
    colors = {"body": (1, 0.8, 0.25, 1), "legs": (0.95, 0.4, 0.15, 1), "eyes": (0.1, 0.1, 0.1, 1)}
    triangles: list[tuple[int, int, int]] = []
    members: dict[str, list[int]] = {name: [] for name in colors}
    for number, (name, points) in enumerate(parts(0, 0)):
        own = egg_triangles(number * len(points))
        members[name] += range(len(triangles), len(triangles) + len(own))
        triangles += own
    groups = [Group(name, members[name], color, 120) for name, color in colors.items()]

    rest, frames = shape(0, 0), range(2 * FRAMES + 1)
    poses = [shape(math.tau * frame / FRAMES, 1) for frame in frames]
    keys = [{vertex: (LERP, point) for vertex, point in enumerate(pose)} for pose in poses]
    root = [(0, frames[-1], LERP, TRANSLATE, (TRAVEL, 0, 0))]
    walk = Clip("walk", BOTH, frames, frames[-1], FRAMES, vertices=keys, joints=root)
    hat = Place("hat", (0, 1.65, 0), weights={0: 100})
    weights = [{0: 100}] * len(rest)
    file = encode(rest, triangles, [walk], [Place("root")], weights, [hat], groups)
    (folder / "walker.mm3d").write_bytes(file)
