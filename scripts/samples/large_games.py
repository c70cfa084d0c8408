"""Large MD2, MD3 and MD5 files of a rippled square, for the tests and the benchmark."""

from __future__ import annotations

import struct

import numpy as np

from .large import sheet

# These formats number their vertices with 16 bits, so their files grow by frames.
FRAME_VERTICES = 2025


def md2(frames: int) -> bytes:
    points, triangles = sheet(FRAME_VERTICES)
    packed = np.zeros((len(points), 4), np.uint8)
    packed[:, :3] = 200 * points + 20
    parts = [
        (255 * points[:, :2]).astype("<i2").tobytes(),
        np.hstack([triangles, triangles]).astype("<u2").tobytes(),
        b"".join(
            struct.pack("<6f16s", 1, 1, 1, 0, 0, frame, b"rise%d" % frame) + packed.tobytes()
            for frame in range(frames)
        ),
    ]
    offsets = np.cumsum([68, 0, *map(len, parts), 0])
    counts = [0, len(points), len(points), len(triangles), 0, frames]
    header = struct.pack("<4s16i", b"IDP2", 8, 256, 256, 40 + packed.size, *counts, *offsets)
    return header + b"".join(parts)


def md3(frames: int) -> bytes:
    points, triangles = sheet(FRAME_VERTICES)
    vertices = np.zeros((frames, len(points), 4), "<i2")
    vertices[..., :3] = 4000 * points
    vertices[..., 2] += np.arange(frames, dtype="<i2")[:, None]
    parts = [triangles.astype("<i4").tobytes(), points[:, :2].astype("<f4").tobytes()]
    faces, texcoords, places, end = np.cumsum([108, *map(len, parts), vertices.nbytes])
    fields = [0, frames, 0, len(points), len(triangles), faces, faces, texcoords, places, end]
    surface = struct.pack("<4s64s10i", b"IDP3", b"sheet", *fields) + b"".join(parts)
    offsets = np.cumsum([108, 56 * frames, 0, end])
    header = struct.pack("<4si64s9i", b"IDP3", 15, b"", 0, frames, 0, 1, 0, *offsets)
    return header + bytes(56 * frames) + surface + vertices.tobytes()


def md5_mesh(vertices: int) -> bytes:
    points, triangles = sheet(vertices)
    lines = ['MD5Version 10\ncommandline ""\nnumJoints 1\nnumMeshes 1']
    lines += ['joints {\n"root" -1 ( 0 0 0 ) ( 0 0 0 )\n}\nmesh {\nshader ""']
    lines += [f"numverts {len(points)}"]
    lines += [f"vert {n} ( {u:.5f} {v:.5f} ) {n} 1" for n, (u, v, _) in enumerate(points.tolist())]
    lines += [f"numtris {len(triangles)}"]
    lines += [f"tri {n} {a} {b} {c}" for n, (a, b, c) in enumerate(triangles.tolist())]
    lines += [f"numweights {len(points)}"]
    lines += [
        f"weight {n} 0 1 ( {x:.5f} {y:.5f} {z:.5f} )" for n, (x, y, z) in enumerate(points.tolist())
    ]
    return "\n".join([*lines, "}\n"]).encode()


def md5_animation(frames: int, joints: int = 50) -> bytes:
    lines = ['MD5Version 10\ncommandline ""', f"numFrames {frames}", f"numJoints {joints}"]
    lines += ["frameRate 24", f"numAnimatedComponents {3 * joints}", "hierarchy {"]
    lines += [f'"joint{n}" {n - 1} 56 {3 * n}' for n in range(joints)]
    lines += ["}\nbounds {", *["( 0 0 0 ) ( 1 1 1 )"] * frames]
    lines += ["}\nbaseframe {", *["( 0 0 1 ) ( 0 0 0 )"] * joints, "}"]
    for frame in range(frames):
        lines += [f"frame {frame} {{", *[f"{0.1 * np.sin(frame / 9):.5f} 0 0"] * joints, "}"]
    return "\n".join([*lines, ""]).encode()
