"""Spheres from plastic to metal and from smooth to rough, on a floor that has two sets of texture
coordinates: the first repeats its tile, and the second spreads one occlusion map over all of it."""

from __future__ import annotations

import itertools
from pathlib import Path

import numpy as np

from . import glb, png

COLUMNS, ROWS, RADIUS = 5, 3, 0.4
# The floor's corners are at plus and minus this, in X and Z.
REACH = np.array([COLUMNS + 1, ROWS + 1]) / 2
PLACES = list(itertools.product(range(ROWS), range(COLUMNS)))


def centre(row: int, column: int) -> np.ndarray:
    return np.asarray([column + 1, row + 1] - REACH)


def add_map(file: glb.Writer, greys: np.ndarray) -> int:
    height, width = greys.shape
    pixels = np.dstack([greys, greys, greys, np.full_like(greys, 255)]).astype(np.uint8)
    view = file.view(png.encode(width, height, pixels.tobytes()))
    return file.add("textures", source=file.add("images", bufferView=view, mimeType="image/png"))


def occlusion() -> np.ndarray:
    """It is dark under each sphere."""
    x, z = np.meshgrid(*((np.arange(32 * reach) + 0.5) / 16 - reach for reach in REACH))
    light = np.ones_like(x)
    for place in PLACES:
        squared = (x - centre(*place)[0]) ** 2 + (z - centre(*place)[1]) ** 2
        light *= 1 - (RADIUS**2 / (RADIUS**2 + squared)) ** 1.5
    return np.asarray(255 * light).round()


def add_floor(file: glb.Writer) -> None:
    corners = np.array([(0, 0), (0, 1), (1, 1), (1, 0)])
    tile = np.pad(np.full((30, 30), 225), 1, constant_values=170)
    look = {"baseColorTexture": {"index": add_map(file, tile)}, "metallicFactor": 0}
    shade = {"index": add_map(file, occlusion()), "texCoord": 1}
    material = file.add(
        "materials", name="floor", pbrMetallicRoughness=look, occlusionTexture=shade
    )
    attributes = {
        "POSITION": file.floats(np.insert((2 * corners - 1) * REACH, 1, 0, axis=1)),
        "NORMAL": file.floats([(0, 1, 0)] * 4),
        "TEXCOORD_0": file.floats(4 * corners * REACH),
        "TEXCOORD_1": file.floats(corners),
    }
    indices = file.indices([0, 1, 2, 0, 2, 3])
    primitive = {"attributes": attributes, "indices": indices, "material": material}
    file.add("nodes", name="floor", mesh=file.add("meshes", name="floor", primitives=[primitive]))


def add_spheres(file: glb.Writer, rings: int = 16, sectors: int = 32) -> None:
    around, down = np.meshgrid(
        np.linspace(0, 2 * np.pi, sectors + 1), np.linspace(0, np.pi, rings + 1)
    )
    normals = np.stack([np.sin(down) * np.sin(around), np.cos(down), np.sin(down) * np.cos(around)])
    normals = normals.reshape(3, -1).T.round(6)
    firsts = np.arange(len(normals)).reshape(rings + 1, -1)[:-1, :-1].reshape(-1, 1)
    shape = {
        "attributes": {"POSITION": file.floats(RADIUS * normals), "NORMAL": file.floats(normals)},
        "indices": file.indices(firsts + [0, sectors + 1, sectors + 2, 0, sectors + 2, 1]),
    }
    for row, column in PLACES:
        metallic, roughness = row / (ROWS - 1), column / (COLUMNS - 1)
        name = f"metallic {metallic:g}, roughness {roughness:g}"
        look = {"metallicFactor": metallic, "roughnessFactor": roughness}
        material = file.add(
            "materials",
            name=name,
            pbrMetallicRoughness=look | {"baseColorFactor": [0.95, 0.55, 0.2, 1]},
        )
        mesh = file.add("meshes", name=name, primitives=[shape | {"material": material}])
        x, z = centre(row, column)
        file.add("nodes", name=name, mesh=mesh, translation=[x, RADIUS, z])


def write(folder: Path) -> None:
    file = glb.Writer()
    add_floor(file)
    add_spheres(file)
    (folder / "spheres.glb").write_bytes(file.encode())
