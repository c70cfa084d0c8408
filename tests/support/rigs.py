"""One small body and its dance, saved in the many ways in which exporters differ."""

import numpy as np

from .api import parse
from .gltf import Document, turn

# Each bone's parent, and its offset from that.
BONES = {
    "Hips": (None, (0, 1, 0)),
    "Spine": ("Hips", (0, 0.3, 0.05)),
    "Head": ("Spine", (0, 0.4, 0)),
    "Arm": ("Spine", (0.2, 0.3, 0)),
    "Hand": ("Arm", (0.5, 0, 0.1)),
    "LeftLeg": ("Hips", (0.15, -0.1, 0)),
    "LeftKnee": ("LeftLeg", (0, -0.4, 0.02)),
    "LeftFoot": ("LeftKnee", (0, -0.5, -0.02)),
    "RightLeg": ("Hips", (-0.15, -0.1, 0)),
    "RightKnee": ("RightLeg", (0, -0.4, 0.02)),
    "RightFoot": ("RightKnee", (0, -0.5, -0.02)),
}
TURNS = {"Hips": ((0, 1, 0), 50), "Spine": ((1, 0, 1), 30), "Arm": ((0, 0, 1), 70)}
TURNS |= {"LeftLeg": ((1, 0, 0), -60), "LeftKnee": ((1, 0, 0), 80)}
STEP = np.array([0.5, -0.1, 2])
STILL = [0, 0, 0, 1]


def matrix(rotation):
    *axis, w = rotation
    cross = np.cross(np.eye(3), axis)
    return np.eye(3) + 2 * w * cross + 2 * cross @ cross


def product(*rotations):
    result = np.array(STILL, float)
    for other in map(np.array, rotations):
        vector = result[3] * other[:3] + other[3] * result[:3] + np.cross(result[:3], other[:3])
        result = np.array([*vector, result[3] * other[3] - result[:3] @ other[:3]])
    return result.tolist()


def inverse(rotation):
    return [-rotation[0], -rotation[1], -rotation[2], rotation[3]]


def body(
    skin=True,
    dance=True,
    name=str,
    units=1,
    armature=1,
    axes=lambda bone: STILL,
    stretch=(),
    moving=TURNS,
    order=list,
):
    """`units` multiplies all offsets and `armature` scales the node above them. `axes` turns each
    bone's own space, and `stretch` has a factor for some offsets. Node 0 is the armature."""
    file, names, stretch = Document(), order(BONES), dict(stretch)
    file["nodes"] = [dict(name="Armature", scale=[armature] * 3, children=[])]
    file["nodes"] += [dict(name=name(bone)) for bone in names]
    nodes, places, channels = {bone: 1 + names.index(bone) for bone in names}, {None: 0}, []
    for bone, (parent, offset) in BONES.items():
        offset = np.multiply(offset, units * stretch.get(bone, 1))
        above = inverse(axes(parent)) if parent else STILL
        places[bone] = places[parent] + offset * armature
        own = dict(
            translation=(matrix(above) @ offset).tolist(), rotation=product(above, axes(bone))
        )
        file["nodes"][nodes[bone]] |= own
        if bone in moving:
            keys = [own["rotation"], product(above, turn(*TURNS[bone]), axes(bone))]
            channels.append((nodes[bone], "rotation", "LINEAR", [0, 1], keys))
        if bone == "Hips" and bone in moving:
            channels.append(
                (nodes[bone], "translation", "LINEAR", [0, 1], [offset, offset + units * STEP])
            )
    for bone in names:
        file["nodes"][nodes.get(BONES[bone][0], 0)].setdefault("children", []).append(nodes[bone])
    if dance:
        file.clip("dance", *channels)
    if skin:
        add_skin(file, nodes, places, lambda bone: matrix(axes(bone)) * armature)
    return file


def add_skin(file, nodes, places, axes):
    """A triangle at each bone."""
    corners = [places[bone] + corner for bone in BONES for corner in 0.1 * np.eye(3)]
    owners = [(number, 0, 0, 0) for number in range(len(BONES)) for _ in range(3)]
    weights = dict(
        JOINTS_0=file.accessor(owners, "uint8"),
        WEIGHTS_0=file.accessor([(1, 0, 0, 0)] * len(owners)),
    )
    binds = [np.vstack([np.c_[axes(bone), places[bone]], [0, 0, 0, 1]]) for bone in BONES]
    inverses = file.accessor([np.linalg.inv(bind).T for bind in binds])
    file.add("skins", joints=[nodes[bone] for bone in BONES], inverseBindMatrices=inverses)
    file.add("nodes", name="Head", mesh=file.mesh(corners, weights), skin=0)


def load_body(flags=0, **ways):
    return parse(body(**ways).glb(), flags=flags)
