"""A robot in IQM, Z up and facing -Y, with a looping walk and a wave."""

from __future__ import annotations

import math
from pathlib import Path

from .iqm import REST, Channels, Clip, Joint, Vertex, encode
from .png import Color, paint

SIDES = 16
FACE, CHEST, HOSE, PAINT = range(4)  # The bands of the texture, from its top.

# Name, parent, and where the joint is in the model.
SKELETON: list[tuple[str, int, tuple[float, float]]] = [
    ("hips", -1, (0, 0.8)),
    ("chest", 0, (0, 1.0)),
    ("head", 1, (0, 1.42)),
    ("shoulder.L", 1, (0.37, 1.3)),
    ("elbow.L", 3, (0.37, 1.0)),
    ("shoulder.R", 1, (-0.37, 1.3)),
    ("elbow.R", 5, (-0.37, 1.0)),
    ("thigh.L", 0, (0.14, 0.78)),
    ("knee.L", 7, (0.14, 0.44)),
    ("thigh.R", 0, (-0.14, 0.78)),
    ("knee.R", 9, (-0.14, 0.44)),
]

Outline = list[tuple[float, float]]  # Radius and height, from the top down.


def ball(radius: float, height: float) -> Outline:
    angles = [math.pi * step / 6 for step in range(7)]
    return [(radius * math.sin(angle), height + radius * math.cos(angle)) for angle in angles]


def hose(radius: float, top: float, bottom: float) -> Outline:
    return [(radius, top + (bottom - top) * step / 8) for step in range(9)]


def parts() -> list[tuple[Outline, int, int, int]]:
    """Each outline with its band, and the joints that hold it above and below the second one."""
    head = [(0, 1.9), (0.2, 1.88), (0.29, 1.78), (0.3, 1.6), (0.25, 1.47), (0, 1.42)]
    chest = [(0, 1.43), (0.22, 1.4), (0.3, 1.28), (0.28, 1.05), (0.25, 0.8), (0.17, 0.72), (0, 0.7)]
    found = [(head, FACE, 2, 2), (hose(0.012, 2.05, 1.88), HOSE, 2, 2), (chest, CHEST, 1, 1)]
    found.append((ball(0.05, 2.08), PAINT, 2, 2))
    for arm in (3, 5):
        found += [(ball(0.1, 1.3), PAINT, arm, arm), (hose(0.055, 1.3, 0.74), HOSE, arm, arm + 1)]
        found.append((ball(0.09, 0.7), PAINT, arm + 1, arm + 1))
    for leg in (7, 9):
        foot = [(0, 0.17), (0.09, 0.15), (0.13, 0.07), (0.135, 0), (0, 0)]
        found += [(hose(0.07, 0.8, 0.12), HOSE, leg, leg + 1), (foot, PAINT, leg + 1, leg + 1)]
    return found


def geometry() -> tuple[list[Vertex], list[tuple[int, int, int]]]:
    vertices: list[Vertex] = []
    triangles: list[tuple[int, int, int]] = []
    for outline, band, upper, lower in parts():
        x, bend = SKELETON[lower][2]
        top, bottom = outline[0][1], outline[-1][1]
        for ring, (radius, z) in enumerate(outline):
            above, below = outline[max(ring - 1, 0)], outline[min(ring + 1, len(outline) - 1)]
            slope = math.atan2(below[0] - above[0], above[1] - below[1])
            share = min(max(0.5 + (bend - z) / 0.25, 0), 1)
            weights = {upper: 1 - share, lower: share} if upper != lower else {upper: 1.0}
            for side in range(SIDES + 1):
                sin, cos = math.sin(math.tau * side / SIDES), math.cos(math.tau * side / SIDES)
                normal = (-sin * math.cos(slope), cos * math.cos(slope), math.sin(slope))
                uv = (side / SIDES, (band + 0.04 + 0.92 * (top - z) / (top - bottom)) / 4)
                vertices.append(Vertex((x - radius * sin, radius * cos, z), uv, normal, weights))
                if ring > 0 and side > 0:
                    at, over = len(vertices) - 1, len(vertices) - SIDES - 2
                    triangles += [(at - 1, at, over), (at - 1, over, over - 1)]
    return vertices, triangles


def color(x: int, y: int) -> Color:
    band, down = divmod(y, 64)
    across = abs(x - 127.5)
    if band == FACE and across < 44 and 15 < down < 52:
        eye = math.hypot(across - 17, (down - 29) / 1.1) < 7
        smile = abs(down - 46 + across * across / 50) < 1.6 and across < 14
        return (110, 240, 255, 255) if eye or smile else (24, 32, 44, 255)
    if band == CHEST and math.hypot(across, (down - 23) * 1.6) < 15:
        return 255, 200, 60, 255
    if band == HOSE:
        return (70, 76, 86, 255) if down % 6 < 2 else (150, 158, 170, 255)
    if band == PAINT or band == CHEST and 42 < down < 50:
        return 240, 110, 40, 255
    return 235, 238, 240, 255


def pose(turns: dict[int, tuple[int, float]], lift: float = 0) -> list[Channels]:
    """`turns` gives some joints an axis and an angle."""
    frame: list[Channels] = []
    for number, (_, parent, (x, z)) in enumerate(SKELETON):
        base = SKELETON[parent][2] if parent >= 0 else (0, -lift)
        axis, angle = turns.get(number, (0, 0))
        channels = [x - base[0], 0, z - base[1], *REST[3:]]
        channels[3 + axis], channels[6] = math.sin(angle / 2), math.cos(angle / 2)
        frame.append(channels)
    return frame


def walk(phase: float) -> list[Channels]:
    turns = {1: (2, 0.12 * math.sin(phase)), 2: (1, 0.06 * math.sin(phase))}
    for arm, leg, own in [(3, 7, phase), (5, 9, phase + math.pi)]:
        turns |= {arm: (0, 0.7 * math.sin(own)), arm + 1: (0, 0.3 * math.sin(own) - 0.6)}
        turns |= {leg: (0, -0.55 * math.sin(own) - 0.1), leg + 1: (0, 0.5 + 0.5 * math.cos(own))}
    return pose(turns, 0.03 * math.cos(2 * phase) - 0.03)


def wave(phase: float) -> list[Channels]:
    return pose({2: (1, -0.12), 5: (1, 2.0), 6: (1, 0.6 + 0.5 * math.sin(phase))})


def write(folder: Path) -> None:
    joints = [Joint(it[0], it[1], rest) for it, rest in zip(SKELETON, pose({}), strict=True)]
    phases = [math.tau * frame / 24 for frame in range(24)]
    clips = [Clip(move.__name__, list(map(move, phases)), 24, True) for move in (walk, wave)]
    (folder / "robot.iqm").write_bytes(encode(*geometry(), joints, clips, "robot.png"))
    paint(folder / "robot.png", 256, 256, color)
