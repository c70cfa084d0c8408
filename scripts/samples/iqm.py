"""A small writer of IQM version 2, for the sample character and for tests."""

from __future__ import annotations

import struct
from collections.abc import Sequence
from dataclasses import dataclass, field

# Translation, quaternion and scale: the ten channels of a joint.
Channels = Sequence[float]
REST: Channels = (0, 0, 0, 0, 0, 0, 1, 1, 1, 1)


@dataclass
class Vertex:
    position: Sequence[float]
    uv: Sequence[float] = (0, 0)
    normal: Sequence[float] = (0, 0, 1)
    weights: dict[int, float] = field(default_factory=dict)


@dataclass
class Joint:
    name: str
    parent: int
    rest: Channels = REST


@dataclass
class Clip:
    name: str
    frames: list[list[Channels]]
    fps: float = 1
    loops: bool = False


def encode(
    vertices: Sequence[Vertex],
    triangles: Sequence[Sequence[int]],
    joints: Sequence[Joint],
    clips: Sequence[Clip] = (),
    material: str = "",
) -> bytes:
    """Triangles are counter-clockwise here; the file gets them clockwise, as IQM wants."""
    text, body = bytearray(1), bytearray(124)

    def string(value: str) -> int:
        text.extend(value.encode() + b"\0")
        return len(text) - len(value.encode()) - 1

    def section(layout: str, rows: Sequence[Sequence[float]]) -> int:
        body.extend(bytes(-len(body) % 4))
        offset = len(body) if rows else 0
        body.extend(b"".join(struct.pack("<" + layout, *row) for row in rows))
        return offset

    influences = [[*vertex.weights.items(), *[(0, 0.0)] * 4][:4] for vertex in vertices]
    arrays = [
        (0, 0, 7, 3, section("3f", [vertex.position for vertex in vertices])),
        (1, 0, 7, 2, section("2f", [vertex.uv for vertex in vertices])),
        (2, 0, 7, 3, section("3f", [vertex.normal for vertex in vertices])),
        (4, 0, 3, 4, section("4H", [[joint for joint, _ in four] for four in influences])),
        (5, 0, 7, 4, section("4f", [[weight for _, weight in four] for four in influences])),
    ]
    meshes = [(string("body"), string(material), 0, len(vertices), 0, len(triangles))]

    frames = [frame for clip in clips for frame in clip.frames]
    poses: list[Sequence[float]] = []
    columns: list[list[int]] = []
    for number, joint in enumerate(joints if frames else []):
        tracks = list(zip(*(frame[number] for frame in frames), strict=True))
        lows = [min(track) for track in tracks]
        steps = [(max(track) - min(track)) / 65535 for track in tracks]
        mask = sum(1 << channel for channel, step in enumerate(steps) if step)
        poses.append([joint.parent, mask, *lows, *steps])
        for track, low, step in zip(tracks, lows, steps, strict=True):
            columns += [[round((value - low) / step) for value in track]] if step else []
    records, first = [], 0
    for clip in clips:
        records.append((string(clip.name), first, len(clip.frames), clip.fps, clip.loops))
        first += len(clip.frames)

    fields = [len(meshes), section("6I", meshes), len(arrays), len(vertices), section("5I", arrays)]
    fields += [len(triangles), section("3I", [(a, c, b) for a, b, c in triangles]), 0]
    fields += [len(joints), section("Ii10f", [(string(j.name), j.parent, *j.rest) for j in joints])]
    fields += [len(poses), section("iI20f", poses), len(records), section("3IfI", records)]
    keys = section(f"{len(columns)}H", list(zip(*columns, strict=True)))
    fields += [len(frames), len(columns), keys, 0, 0, 0, 0, 0]
    start = [2, len(body) + len(text), 0, len(text), len(body)]
    body[:124] = b"INTERQUAKEMODEL\0" + struct.pack("<27I", *start, *fields)
    return bytes(body + text)
