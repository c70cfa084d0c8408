"""Encodes MM3D 2.1."""

from __future__ import annotations

import itertools
import struct
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

Vector = Sequence[float]
COPY, STEP, LERP = 1, 2, 3
TRANSLATE, ROTATE, SCALE = 1, 2, 4
SKELETAL, FRAME, BOTH = 1, 2, 3

# An index, a frame, a mode, a kind and a value.
ObjectKey = tuple[int, int, int, int, Vector]


@dataclass
class Group:
    name: str
    triangles: Sequence[int]
    color: Vector = (0.8, 0.8, 0.8, 1)
    angle: int = 89
    flags: int = 15


@dataclass
class Place:
    """A joint, or a point."""

    name: str
    translation: Vector = (0, 0, 0)
    parent: int = -1
    weights: Mapping[int, int] = field(default_factory=dict)


@dataclass
class Clip:
    name: str
    kind: int
    timetable: Sequence[float]
    length: float
    fps: float = 1
    wrap: bool = False
    # For each frame: the vertices that have a key, with its mode and value.
    vertices: Sequence[Mapping[int, tuple[int, Vector]]] = ()
    joints: Sequence[ObjectKey] = ()
    points: Sequence[ObjectKey] = ()


def floats(values: Iterable[float]) -> bytes:
    return b"".join(struct.pack("<f", value) for value in values)


def text(value: str) -> bytes:
    return value.encode() + b"\0"


def runs(keys: Mapping[int, tuple[int, Vector]], count: int) -> bytes:
    out, done = bytearray(), 0
    ordered = enumerate(sorted(keys))
    for (_, mode), run in itertools.groupby(ordered, lambda it: (it[1] - it[0], keys[it[1]][0])):
        vertices = [vertex for _, vertex in run]
        out += struct.pack("<II", 0, vertices[0] - done) * (vertices[0] > done)
        out += struct.pack("<4BI", mode, 0, 0, 3 * (mode != COPY), len(vertices))
        out += b"".join(floats(keys[vertex][1]) for vertex in vertices if mode != COPY)
        done = vertices[-1] + 1
    return bytes(out + struct.pack("<II", 0, count - done) * (count > done))


def animation(clip: Clip, count: int) -> bytes:
    out = struct.pack("<H", clip.kind + 8 * clip.wrap) + text(clip.name)
    out += struct.pack("<fI", clip.fps, len(clip.timetable))
    out += floats([*clip.timetable, clip.length])
    out += struct.pack("<I", bool(clip.vertices) + 2 * bool(clip.joints) + 4 * bool(clip.points))
    out += b"".join(runs(frame, count) for frame in clip.vertices)
    for keys in filter(None, [clip.joints, clip.points]):
        out += struct.pack("<I", len(keys))
        for index, frame, mode, kind, value in keys:
            out += struct.pack("<4B2H3f", mode, 0, kind, 4, index, frame, *value)
    return out


def container(sections: Mapping[int, Sequence[bytes]]) -> bytes:
    """A type with its top bit set has records of one size."""
    bodies = {}
    for kind, records in sections.items():
        sizes = [struct.pack("<I", len(record)) for record in records]
        sized = itertools.chain(*zip(sizes, records, strict=True))
        parts = [*sizes[:1], *records] if kind & 0x8000 else sized
        if records:
            bodies[kind] = struct.pack("<HI", 0, len(records)) + b"".join(parts)
    bodies[0x3FFF] = b""
    starts = itertools.accumulate(map(len, bodies.values()), initial=12 + 6 * len(bodies))
    table = [struct.pack("<HI", *entry) for entry in zip(bodies, starts, strict=False)]
    return b"".join([b"MM3D2020\2\1\0", bytes([len(bodies)]), *table, *bodies.values()])


def encode(
    positions: Sequence[Vector],
    triangles: Sequence[Sequence[int]],
    clips: Sequence[Clip] = (),
    joints: Sequence[Place] = (),
    weights: Sequence[Mapping[int, int]] = (),
    points: Sequence[Place] = (),
    groups: Sequence[Group] = (),
    more: Mapping[int, Sequence[bytes]] | None = None,
) -> bytes:
    """`weights` gives each vertex's joints their percents. Each group has its own material."""
    bound = [(0, weights), (2, [point.weights for point in points])]
    sections = {
        0x8001: [struct.pack("<H3f", 0, *position) for position in positions],
        0x8021: [struct.pack("<H3I", 0, *triangle) for triangle in triangles],
        0x0161: [
            struct.pack("<Hi", it.flags, 0) + text(it.name) + floats([*it.color] * 2 + [0] * 9)
            for it in groups
        ],
        0x0101: [
            b"\0\0"
            + text(it.name)
            + struct.pack(f"<{len(it.triangles) + 1}IBi", len(it.triangles), *it.triangles, 255, n)
            for n, it in enumerate(groups)
        ],
        0x8106: [struct.pack("<IB", n, it.angle) for n, it in enumerate(groups)],
        0x8041: [
            struct.pack("<H40si12x3f", 0, text(it.name), it.parent, *it.translation)
            for it in joints
        ],
        0x8061: [struct.pack("<H40s20x3f", 0, text(it.name), *it.translation) for it in points],
        0x8146: [
            struct.pack("<BIIBb", kind, index, joint, 0, percent)
            for kind, lists in bound
            for index, own in enumerate(lists)
            for joint, percent in own.items()
        ],
        0x0342: [animation(clip, len(positions)) for clip in clips],
    }
    return container({**sections, **(more or {})})
