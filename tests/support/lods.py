"""Models to simplify, and their levels of detail."""

import numpy as np

from .api import MB, Model, each, ffi, lib, parse
from .codecs import hill, rigged
from .gltf import Document


def with_lods(model, count=3, threads=0):
    return Model(lib.meshbufGenerateLods, model.handle, count, threads)


def extracted(model, lod):
    return Model(lib.meshbufExtractLod, model.handle, lod)


def lods(model):
    return each(lib.meshbufGetLod, model.handle)


def triangles(model, level, mesh=None):
    lod, size = lods(model)[level], model.info.indexSize
    indices = np.frombuffer(ffi.buffer(lod.indices, 3 * lod.triangleCount * size)[:], f"u{size}")
    own = indices if mesh is None else indices[lod.meshStarts[mesh] : lod.meshStarts[mesh + 1]]
    return own.reshape(-1, 3).astype(int)


def rotation_free(rows):
    """The same for triangles that start at another corner."""
    turns = np.stack([np.roll(rows, -turn, 1) for turn in range(3)], 1)
    return [min(map(tuple, own)) for own in turns]


def bumpy_obj(side=33, left=0):
    """A tile of terrain with two materials, and a seam in its UVs across both."""
    lines, half = ["mtllib m.mtl"], side // 2
    for row in range(side):
        for column in range(side):
            x, y = left + column / (side - 1), row / (side - 1)
            lines.append(
                f"v {x:.6f} {y:.6f} {0.05 * np.sin(7 * x) * np.cos(5 * y) + x * x / 9:.6f}"
            )
            lines += [f"vt {0.4 * (x - left) + shift:.6f} {y:.6f}" for shift in (0, 0.6)]
    for row in range(side - 1):
        lines += [f"usemtl {'ab'[row >= half]}"]
        for column in range(side - 1):
            first = row * side + column
            corners = first, first + 1, first + side + 1, first + side
            lines.append(
                "f " + " ".join(f"{n + 1}/{2 * n + 1 + (column >= half)}" for n in corners)
            )
    return "\n".join(lines)


LIBRARY = {"m.mtl": "newmtl a\nKd 1 0 0\nnewmtl b\nKd 0 0 1"}


def bumpy(side=33, left=0, **options):
    return parse(bumpy_obj(side, left), LIBRARY, flags=MB.LOAD_GENERATE_NORMALS, **options)


def bending_hill(side=17):
    """A skinned and animated glTF file."""
    file, (attributes, indices) = Document(), hill(side)
    accessors = {name: file.accessor(own, own.dtype.name) for name, own in attributes.items()}
    file["accessors"][accessors["COLOR_0"]]["normalized"] = True
    primitive = dict(attributes=accessors, indices=file.accessor(indices, "uint32"))
    rigged(file, primitive, side * side)
    return file


def distances(points, corners):
    """From each point to the nearest of some triangles, by trying all."""
    a, b, c = corners.astype("f8").transpose(1, 0, 2)
    normals = np.cross(b - a, c - a)
    lengths = np.linalg.norm(normals, axis=1)
    found = []
    for point in points:
        is_above, nearest = lengths > 0, np.inf
        for start, end in (a, b), (b, c), (c, a):
            edge, offset = end - start, point - start
            is_above &= (np.cross(edge, offset) * normals).sum(1) >= 0
            share = np.clip((offset * edge).sum(1) / np.maximum((edge * edge).sum(1), 1e-30), 0, 1)
            nearest = min(nearest, np.linalg.norm(offset - share[:, None] * edge, axis=1).min())
        heights = np.abs(((point - a) * normals).sum(1))[is_above] / lengths[is_above]
        found.append(min(nearest, heights.min(initial=np.inf)))
    return np.array(found)
