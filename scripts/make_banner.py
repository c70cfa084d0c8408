#!/usr/bin/env python3
"""Writes the benchmark's MM3D file: a banner that ripples vertex by vertex and bends on joints."""

from __future__ import annotations

import math
import sys
from pathlib import Path

from samples.mm3d import BOTH, LERP, ROTATE, Clip, Place, encode

SIDE, FRAMES, JOINTS = 100, 24, 10

if __name__ == "__main__":
    rest = [(x, y, 0) for x in range(SIDE) for y in range(SIDE)]
    cells = [x * SIDE + y for x in range(SIDE - 1) for y in range(SIDE - 1)]
    halves = [[(n, n + SIDE, n + 1), (n + 1, n + SIDE, n + SIDE + 1)] for n in cells]
    joints = [Place(f"joint {n}", (SIDE / JOINTS, 0, 0), n - 1) for n in range(JOINTS + 1)]
    weights = [{x // 10: 10 - x % 10, x // 10 + 1: x % 10} for x, _, _ in rest]
    phases = [math.tau * frame / FRAMES for frame in range(FRAMES)]
    ripples = [
        {n: (LERP, (x, y, math.sin(phase + (x + y) / 9))) for n, (x, y, _) in enumerate(rest)}
        for phase in phases
    ]
    bends = [
        (joint, frame, LERP, ROTATE, (0, 0.1 * math.sin(phase + joint), 0))
        for joint in range(JOINTS)
        for frame, phase in enumerate(phases)
    ]
    clip = Clip("wave", BOTH, range(FRAMES), FRAMES, FRAMES, True, ripples, bends)
    triangles = [triangle for pair in halves for triangle in pair]
    Path(sys.argv[1]).write_bytes(encode(rest, triangles, [clip], joints, weights))
