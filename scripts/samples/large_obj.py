"""Large OBJ files in the manners of three kinds of exporter, for the benchmark."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Any, TextIO

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

MATERIALS = 24
ASSET_OBJECTS = 40
# The share of an asset's quads that are written as two triangles.
SPLIT_SHARE = 0.15
# A scan's faces are in no order within squares of this many cells a side.
SCAN_PATCH = 12


def write_rows(out: TextIO, pattern: str, rows: NDArray[Any]) -> None:
    for start in range(0, len(rows), 10_000):
        part = rows[start : start + 10_000]
        out.write(pattern * len(part) % tuple(part.ravel().tolist()))


def write_library(path: Path, random: Generator) -> None:
    with path.open("w") as out:
        for number in range(MATERIALS):
            red, green, blue = random.random(3)
            out.write(f"newmtl paint{number}\nNs {900 * random.random():.6f}\n")
            out.write(f"Kd {red:.6f} {green:.6f} {blue:.6f}\nKs 0.5 0.5 0.5\nd 1\nillum 2\n")
            out.write(f"map_Kd textures/colour_{number:03}.png\n\n")


def vase(rows: int, columns: int, random: Generator) -> tuple[Floats, Floats]:
    """The points and normals of a fluted, slightly uneven tube, ring after ring."""
    height, turn = np.divmod(np.arange(rows * columns), columns)
    along = (height + random.uniform(-0.2, 0.2, len(height))) / rows
    angle = (turn + random.uniform(-0.2, 0.2, len(turn))) * math.tau / columns
    radius = 1.5 + 0.5 * np.sin(7 * along) + 0.1 * np.cos(9 * angle)
    points = np.stack([radius * np.cos(angle), 8 * along, radius * np.sin(angle)], axis=1)
    normals = np.stack([np.cos(angle), -0.44 * np.cos(7 * along), np.sin(angle)], axis=1)
    normals += random.normal(0, 0.02, normals.shape)
    return points, normals / np.linalg.norm(normals, axis=1, keepdims=True)


def cells(triangles: int) -> tuple[int, int, Integers, Integers]:
    """A tube's rings and points to a ring, and the ring and place of each cell's corners."""
    count = -(-triangles // 2)
    columns = max(3, math.isqrt(count))
    row, column = np.divmod(np.arange(count)[:, None], columns)
    return -(-count // columns) + 1, columns, row + [0, 1, 1, 0], column + [0, 0, 1, 1]


def halves(quads: Integers) -> Integers:
    return quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3, *quads.shape[2:])


def write_scan(out: TextIO, triangles: int, random: Generator) -> None:
    """One surface of positions alone, whose patches come in no order."""
    rows, columns, row, column = cells(triangles)
    write_rows(out, "v %.6f %.6f %.6f\n", 20 * vase(rows, columns, random)[0] + [50, 0, 50])
    patch = row[:, 0] // SCAN_PATCH * columns + column[:, 0] // SCAN_PATCH
    order = np.lexsort([random.random(len(patch)), random.random(patch.max() + 1)[patch]])
    quads = (row * columns + column % columns + 1)[order]
    write_rows(out, "f %d %d %d\n", halves(quads)[:triangles])


def write_object(out: TextIO, triangles: int, firsts: Integers, random: Generator) -> Integers:
    """Returns how many positions, UVs and normals it has. Their numbers start at `firsts`."""
    rows, columns, row, column = cells(triangles)
    points, normals = vase(rows, columns, random)
    point = row * columns + column % columns
    # Every eighth column of points is on a UV seam, and every eighth ring is a hard edge.
    uv_column, normal_row = column + column[:, :1] // 8, row + row[:, :1] // 8
    uv_keys, uv = np.unique(row * 2 * columns + uv_column, return_inverse=True)
    normal_keys, normal = np.unique(normal_row * len(points) + point, return_inverse=True)
    coordinates = np.stack(np.divmod(uv_keys, 2 * columns)[::-1], axis=1) / [1.2 * columns, rows]
    edge_normals = normals[normal_keys % len(points)] + random.normal(
        0, 0.01, (len(normal_keys), 3)
    )
    edge_normals /= np.linalg.norm(edge_normals, axis=1, keepdims=True)

    write_rows(out, "v %.6f %.6f %.6f\n", points + random.uniform(-10, 10, 3))
    write_rows(
        out, "vt %.6f %.6f\n", coordinates + random.uniform(0, 0.2 / rows, coordinates.shape)
    )
    write_rows(out, "vn %.4f %.4f %.4f\n", edge_normals)
    out.write("s 1\n")
    quads = np.stack([point, uv.reshape(-1, 4), normal.reshape(-1, 4)], axis=2) + firsts
    for run in np.array_split(quads, 3):
        out.write(f"usemtl paint{random.integers(MATERIALS)}\n")
        for quad, is_split in zip(run.tolist(), random.random(len(run)) < SPLIT_SHARE, strict=True):
            a, b, c, d = ("{}/{}/{}".format(*corner) for corner in quad)
            out.write(f"f {a} {b} {c}\nf {a} {c} {d}\n" if is_split else f"f {a} {b} {c} {d}\n")
    return np.array([len(points), len(uv_keys), len(normal_keys)])


def write_asset(out: TextIO, triangles: int, random: Generator) -> None:
    """Objects of uneven size, with UV seams, hard edges, quads and several materials each."""
    shares = np.cumsum(random.uniform(0.2, 1.8, ASSET_OBJECTS))
    ends = np.round(shares / shares[-1] * (triangles // 2)).astype(int)
    firsts = np.ones(3, int)
    for number, quads in enumerate(np.diff(ends, prepend=0)):
        out.write(f"o Vase.{number:03}\n")
        firsts += write_object(out, 2 * quads, firsts, random)


def write_cad(out: TextIO, triangles: int, random: Generator) -> None:
    """A group for each small surface, flat or curved, with negative indices and exponents."""
    number = 0
    while triangles > 0:
        count = min(triangles, int(random.integers(4, 166)))
        triangles, number = triangles - count, number + 1
        step = np.arange(count + 2)
        is_flat = random.random() < 0.35
        angle = (step if is_flat else step // 2) * 5 / len(step)
        outward = np.stack([np.cos(angle), np.sin(angle), 0 * angle], axis=1)
        lift = 0 * step if is_flat else step % 2
        points = random.uniform(1, 9) * (outward + lift[:, None] * [0, 0, 1])
        normals = np.array([[0.0, 0.0, 1.0]]) if is_flat else outward[::2]
        corner = np.arange(count)[:, None] + [0, 1, 2]
        if is_flat:
            corner[:, 0] = 0
        else:
            corner[::2] = corner[::2, ::-1]
        normal = 0 * corner if is_flat else corner // 2
        turn = np.linalg.qr(random.normal(size=(3, 3)))[0]
        turn *= np.linalg.det(turn)

        out.write(f"g Surface{number}\nusemtl paint{random.integers(MATERIALS // 2)}\n")
        write_rows(out, "v %e %e %e\n", points @ turn + random.uniform(-50, 50, 3))
        write_rows(out, "vn %e %e %e\n", normals @ turn)
        faces = np.stack([corner - len(points), normal - len(normals)], axis=2)
        write_rows(out, "f %d//%d %d//%d %d//%d\n", faces)


def write(path: Path, kind: str, triangles: int) -> None:
    """`kind` is scan, asset or cad. The last two get a material library beside them."""
    random = np.random.default_rng(triangles)
    with path.open("w", newline="\r\n" if kind == "cad" else "\n") as out:
        if kind != "scan":
            write_library(path.with_suffix(".mtl"), random)
            out.write(f"mtllib {path.stem}.mtl\n")
        {"scan": write_scan, "asset": write_asset, "cad": write_cad}[kind](out, triangles, random)
