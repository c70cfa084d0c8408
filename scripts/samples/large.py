"""Ordinary models that are large in one respect each, for the tests and the benchmark."""

from __future__ import annotations

import math
import struct
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import glb, iqm, mm3d, png

TRIANGLE = [(0, 0, 0), (1, 0, 0), (0, 1, 0)]
TRIANGLE_OBJ = "v 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nvt 1 0\nvt 0 1\n"


def tile(number: int, side: int = 2) -> bytes:
    """A PNG file of one colour, which differs for each number."""
    return png.encode(side, side, (number.to_bytes(3, "little") + b"\xff") * side * side, level=1)


def sheet(vertices: int) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """The points and triangles of a rippled square with about that many vertices."""
    side = max(2, math.isqrt(vertices))
    rows, columns = np.divmod(np.arange(side * side), side)
    ripples = 0.02 * np.sin(20 * (rows + 2 * columns) / side)
    points = np.stack([columns / (side - 1), rows / (side - 1), ripples], axis=1)
    cells = np.flatnonzero((rows < side - 1) & (columns < side - 1))
    corners = cells[:, None] + np.array([0, 1, side + 1, 0, side + 1, side])
    return points, corners.reshape(-1, 3)


def add_sheet(file: glb.Writer, vertices: int) -> dict[str, Any]:
    """Returns a primitive."""
    points, triangles = sheet(vertices)
    attributes = {
        "POSITION": file.floats(points),
        "NORMAL": file.floats(np.broadcast_to([0, 0, 1], points.shape)),
        "TEXCOORD_0": file.floats(points[:, :2]),
    }
    return {"attributes": attributes, "indices": file.indices(triangles)}


def plain(vertices: int) -> bytes:
    """One mesh, as .glb."""
    file = glb.Writer()
    file.add("nodes", mesh=file.add("meshes", primitives=[add_sheet(file, vertices)]))
    return file.encode()


def gallery(images: int, side: int = 2) -> bytes:
    """A .glb of squares, each with a material and an image of its own. All images have one name."""
    file = glb.Writer()
    square = add_sheet(file, 4)
    for number in range(images):
        view = file.view(tile(number, side))
        image = file.add("images", name="picture", mimeType="image/png", bufferView=view)
        look = {"baseColorTexture": {"index": file.add("textures", source=image)}}
        material = file.add("materials", pbrMetallicRoughness=look)
        mesh = file.add("meshes", primitives=[{**square, "material": material}])
        file.add("nodes", name=f"frame {number}", mesh=mesh, translation=[number, 0, 0])
    return file.encode()


def forest(copies: int) -> bytes:
    """A .glb of nodes that all show one mesh, each with custom properties."""
    file = glb.Writer()
    mesh = file.add("meshes", primitives=[add_sheet(file, 9)])
    for number in range(copies):
        file.add("nodes", mesh=mesh, translation=[number, 0, 0], extras={"age": number})
    return file.encode()


def copies(count: int, vertices: int) -> bytes:
    """A .glb of nodes in a square, which all show one mesh."""
    file = glb.Writer()
    mesh = file.add("meshes", primitives=[add_sheet(file, vertices)])
    for number in range(count):
        row, column = divmod(number, math.isqrt(count))
        file.add("nodes", name=f"copy {number}", mesh=mesh, translation=[2 * column, 2 * row, 0])
    return file.encode()


def patchwork(primitives: int, vertices: int) -> bytes:
    """A .glb of one mesh, whose primitives have a material each and share their accessors."""
    file = glb.Writer()
    attributes, parts = add_sheet(file, vertices)["attributes"], []
    for triangles in np.array_split(sheet(vertices)[1], primitives):
        indices, material = file.indices(triangles), file.add("materials")
        parts.append({"attributes": attributes, "indices": indices, "material": material})
    file.add("nodes", mesh=file.add("meshes", primitives=parts))
    return file.encode()


def performers(count: int, path: str = "weights", are_named: bool = True) -> bytes:
    """A .glb of objects that each have a clip of their own, which morphs or moves them."""
    file = glb.Writer()
    primitive = add_sheet(file, 9)
    if path == "weights":
        primitive["targets"] = [{"POSITION": file.sparse_vectors(9, [4], [0, 0, 1])}]
    mesh = file.add("meshes", primitives=[primitive])
    times = file.floats([0, 1, 2])
    values = file.floats([0, 1, 0] if path == "weights" else TRIANGLE)
    for number in range(count):
        name = f"object {number}" if are_named else ""
        node = file.add("nodes", name=name, mesh=mesh, translation=[0, number, 0])
        file.animate(node, path, times, values)
    return file.encode()


def face(vertices: int, targets: int, keys: int) -> bytes:
    """A .glb whose morph targets each move a small disc, with one clip that keys them all."""
    file, random = glb.Writer(), np.random.default_rng(7)
    primitive, points = add_sheet(file, vertices), sheet(vertices)[0]
    primitive["targets"] = []
    for centre in points[random.integers(len(points), size=targets)]:
        near = np.linalg.norm(points - centre, axis=1) < 0.6 / math.sqrt(targets)
        offsets = file.sparse_vectors(len(points), np.flatnonzero(near), [0, 0.01, 0.03])
        primitive["targets"].append({"POSITION": offsets})
    node = file.add("nodes", name="face", mesh=file.add("meshes", primitives=[primitive]))
    weights = file.floats(random.random(keys * targets))
    file.animate(node, "weights", file.floats(np.arange(keys) / 25), weights)
    return file.encode()


def collapsed(vertices: int) -> bytes:
    """A .glb whose positions have no data, so that all triangles meet in one point."""
    file = glb.Writer()
    positions = file.add("accessors", componentType=glb.FLOAT, type="VEC3", count=vertices)
    file.add("nodes", mesh=file.add("meshes", primitives=[{"attributes": {"POSITION": positions}}]))
    return file.encode()


def fan(triangles: int) -> bytes:
    """An OBJ disc, all of whose triangles have its centre."""
    turns = (math.tau * step / triangles for step in range(triangles))
    places = ["0 0", *(f"{math.cos(turn):.7f} {math.sin(turn):.7f}" for turn in turns)]
    lines = [f"v {place} 0\nvt {place}\nvn 0 0 1" for place in places]
    for step in range(triangles):
        corners = 1, step + 2, (step + 1) % triangles + 2
        lines.append("f " + " ".join(f"{corner}/{corner}/1" for corner in corners))
    return "\n".join(lines).encode()


def flipbook(frames: int) -> bytes:
    """An MM3D triangle whose vertices have a key in every frame."""
    keys = [
        {
            corner: (mm3d.LERP, (x, y, (frame + corner) % 5))
            for corner, (x, y, _) in enumerate(TRIANGLE)
        }
        for frame in range(frames)
    ]
    clip = mm3d.Clip("flip", mm3d.FRAME, range(frames), frames, 10, False, keys)
    return mm3d.encode(TRIANGLE, [(0, 1, 2)], [clip])


def statue(joints: int, frames: int) -> bytes:
    """An IQM skeleton with one long clip in which nothing moves, so the frames take no room."""
    vertices = [iqm.Vertex(point, weights={0: 1}) for point in TRIANGLE]
    skeleton = [iqm.Joint(f"joint {number}", number - 1) for number in range(joints)]
    raised = (0, 0, 1, *iqm.REST[3:])
    clip = iqm.Clip("stand", [[raised] * joints], fps=30)
    file = bytearray(iqm.encode(vertices, [(0, 1, 2)], skeleton, [clip]))
    [clips_at] = struct.unpack_from("<I", file, 88)
    for count_at in 92, clips_at + 8:
        struct.pack_into("<I", file, count_at, frames)
    return bytes(file)


def library(models: int, texture: str = "atlas.png", has_folders: bool = False) -> dict[str, bytes]:
    """Small OBJ files by path. Each has a material library, which names `texture`.

    Beside them lies `atlas.png`: one for all, or with `has_folders` another in each one's folder.
    """
    files = {}
    for number in range(models):
        folder = f"kit{number}/" if has_folders else ""
        text = f"mtllib part{number}.mtl\nusemtl paint\n{TRIANGLE_OBJ}f 1/1 2/2 3/3\n"
        files[f"{folder}part{number}.obj"] = text.encode()
        files[f"{folder}part{number}.mtl"] = f"newmtl paint\nmap_Kd {texture}\n".encode()
        files[f"{folder}atlas.png"] = tile(number if has_folders else 0)
    return files


def long_group(changes: int) -> bytes:
    """An OBJ file with one group, whose name is as long as its material changes often."""
    faces = "usemtl a\nf 1 2 3\nusemtl b\nf 1 2 3\n" * (changes // 2)
    return f"{TRIANGLE_OBJ}g {'x' * 10 * changes}\n{faces}".encode()
