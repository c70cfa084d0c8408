"""A small level: tiles and walls that share their meshes, a door, a marker, a lamp and a camera."""

from __future__ import annotations

import itertools
import math
from pathlib import Path

import numpy as np

from . import glb

SIDE = 9


def add_box(file: glb.Writer, name: str, size: list[float], color: list[float]) -> int:
    """A mesh whose origin is the middle of its lower left edge, where a door has its hinge."""
    positions: list[np.ndarray] = []
    normals: list[np.ndarray] = []
    indices: list[int] = []
    for axis, sign in itertools.product(range(3), (-1, 1)):
        normal, across, up = np.roll(np.eye(3), -axis, axis=0)
        indices += [len(positions) + corner for corner in (0, 1, 2, 0, 2, 3)]
        for x, y in (-1, -1), (1, -1), (1, 1), (-1, 1):
            corner = sign * normal + sign * x * across + y * up
            positions.append((corner + (1, 1, 0)) / 2 * size)
            normals.append(sign * normal)
    look = {"baseColorFactor": [*color, 1], "metallicFactor": 0}
    primitive = {
        "attributes": {"POSITION": file.floats(positions), "NORMAL": file.floats(normals)},
        "indices": file.indices(indices),
        "material": file.add("materials", name=name, pbrMetallicRoughness=look),
    }
    return file.add("meshes", name=name, primitives=[primitive])


def turn(axis: int, degrees: float) -> list[float]:
    half = math.radians(degrees) / 2
    return [*(math.sin(half) * (own == axis) for own in range(3)), math.cos(half)]


def write(folder: Path) -> None:
    file = glb.Writer()
    tile = add_box(file, "tile", [0.94, 0.1, 0.94], [0.35, 0.4, 0.3])
    wall = add_box(file, "wall", [0.98, 2.4, 0.3], [0.6, 0.45, 0.35])
    door = add_box(file, "door", [1, 2.2, 0.1], [0.6, 0.08, 0.05])
    knob = add_box(file, "knob", [0.1, 0.1, 0.3], [0.9, 0.7, 0.1])
    middle = SIDE // 2
    for x, z in itertools.product(range(-middle, middle + 1), repeat=2):
        file.add("nodes", name=f"Tile {x} {z}", mesh=tile, translation=[x, -0.1, z])
        if z == 0 and x != 0:
            file.add("nodes", name=f"Wall {x}", mesh=wall, translation=[x, 0, -1])
    handle = file.add("nodes", name="DoorHandle", mesh=knob, translation=[0.8, 1, 0])
    place = {"translation": [0, 0, -1], "children": [handle]}
    hinge = file.add("nodes", name="Door", mesh=door, extras={"key": "red"}, **place)
    turns = file.floats([turn(1, 0), turn(1, -70)])
    file.animate(hinge, "rotation", file.floats([0, 1]), turns, "DoorOpen")
    file.add("nodes", name="PlayerSpawn", translation=[2, 0, 0.5], rotation=turn(1, -60))
    lens = {"yfov": 0.7, "znear": 0.1, "zfar": 100}
    camera = file.add("cameras", type="perspective", perspective=lens)
    file.add("nodes", name="Intro", camera=camera, translation=[1, 2.6, 5], rotation=turn(0, -17))
    lights = "KHR_lights_punctual"
    file.add("nodes", name="Lamp", translation=[0, 3, 1], extensions={lights: {"light": 0}})
    lamp = {"type": "point", "intensity": 40}
    content = file.encode(extensionsUsed=[lights], extensions={lights: {"lights": [lamp]}})
    (folder / "courtyard.glb").write_bytes(content)
