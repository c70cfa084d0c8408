"""The robot with ankles, and with the clips of a character that walks, runs and pants."""

from __future__ import annotations

import math
from pathlib import Path

from . import robot
from .iqm import REST, Channels, Clip, Joint, encode

ANKLE_HEIGHT = 0.15
# The joint of each knee, and that of the ankle below it.
ANKLES = {8: 11, 10: 12}


def with_ankles(frame: list[Channels]) -> list[Channels]:
    shin = robot.SKELETON[8][2][1] - ANKLE_HEIGHT
    return [*frame, *[(0, 0, -shin, *REST[3:])] * len(ANKLES)]


def run(phase: float) -> list[Channels]:
    turns = {1: (0, 0.3), 2: (0, -0.2)}
    for arm, leg, own in [(3, 7, phase), (5, 9, phase + math.pi)]:
        turns |= {arm: (0, 0.9 * math.sin(own)), arm + 1: (0, -1.5)}
        turns |= {leg: (0, -0.8 * math.sin(own) - 0.3), leg + 1: (0, 0.9 + 0.7 * math.cos(own))}
    return robot.pose(turns, -0.05 * math.cos(2 * phase) - 0.05)


def pant(phase: float) -> list[Channels]:
    depth = 0.5 - 0.5 * math.cos(phase)
    return robot.pose({1: (0, 0.15 * depth), 3: (1, -0.3 * depth), 5: (1, 0.3 * depth)})


def write(folder: Path) -> None:
    vertices, triangles = robot.geometry()
    for vertex in vertices:
        if vertex.position[2] < ANKLE_HEIGHT + 0.021:
            vertex.weights = {ANKLES[max(vertex.weights)]: 1}
    bones = [(name, parent) for name, parent, _ in robot.SKELETON] + [("foot.L", 8), ("foot.R", 10)]
    rests = with_ankles(robot.pose({}))
    joints = [Joint(name, parent, rest) for (name, parent), rest in zip(bones, rests, strict=True)]
    clips = []
    for move, count in (robot.walk, 24), (run, 16), (pant, 20):
        frames = [with_ankles(move(math.tau * frame / count)) for frame in range(count)]
        clips.append(Clip(move.__name__, frames, 24, True))
    (folder / "runner.iqm").write_bytes(encode(vertices, triangles, joints, clips, "robot.png"))
