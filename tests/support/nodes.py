"""Nodes and placed meshes through the C API."""

import json

import numpy as np

from .api import MB, ROOT, check, each, ffi, floats, lib, load, parse, text
from .gltf import stage
from .poses import Pose, unpack_matrices

KEEP = MB.LOAD_KEEP_SCENE
BOTH_WAYS = [0, KEEP]
STAGE_FBX = ROOT / "tests/seeds/stage.fbx"


def load_stage(flags=0, **options):
    return parse(stage().glb(), flags=flags, **options)


def nodes(model):
    return each(lib.meshbufGetNode, model.handle)


def number(model, name):
    found = lib.meshbufFindNode(model.handle, name.encode())
    assert found >= 0, name
    return found


def node(model, name):
    return nodes(model)[number(model, name)]


def meshes_of(own):
    return list(own.meshes[0 : own.meshCount])


def extras(item):
    return json.loads(text(item.extras) or "null")


def world(own):
    return np.reshape(list(own.world), (4, 4)).T


def node_matrix(pose, index):
    out = floats(np.zeros(16))
    pose.call("GetNodeMatrix", index, out)
    return unpack_matrices(out, 1)[0]


def move(pose, index, translation=(0, 0, 0), rotation=(0, 0, 0, 1), scale=(1, 1, 1)):
    given = ffi.new("MeshbufTransform *", (translation, rotation, scale))
    return pose.call("SetNodeTransform", index, given)


def placed_mesh(pose, index, mesh):
    matrix, box = floats(np.zeros(16)), floats(np.zeros(6))
    pose.call("GetPlacedMesh", index, mesh, matrix, box, box + 3)
    return unpack_matrices(matrix, 1)[0], np.reshape(list(box), (2, 3))


def view_projection(model, camera=0, pose=None, aspect=1):
    out = floats(np.zeros(16))
    handle = pose.handle if pose else ffi.NULL
    check(lib.meshbufGetViewProjection(model.handle, camera, handle, aspect, out))
    return unpack_matrices(out, 1)[0]


def placed_triangles(model, pose=None, is_shown_only=False):
    """The corners of every copy in model space, with their fronts counter-clockwise, as a host that
    walks the nodes finds them. Each copy must lie in its box."""
    pose = pose or Pose(model)
    positions, indices, found = pose.skin().astype("f8"), model.indices(), [np.zeros((0, 3, 3))]
    shown = [(at, meshes_of(own)) for at, own in enumerate(nodes(model))]
    for at, meshes in shown or [(-1, range(len(model.meshes)))]:
        if is_shown_only and lib.meshbufIsNodeHidden(pose.handle, at):
            continue
        for mesh in (own for own in meshes if model.meshes[own].primitive == MB.TRIANGLES):
            matrix, box = placed_mesh(pose, at, mesh)
            corners = positions[indices[model.meshes[mesh].first :][: model.meshes[mesh].count]]
            corners = corners @ matrix[:3, :3].T + matrix[:3, 3]
            slack = 1e-5 * np.abs(box).max()
            assert (corners >= box[0] - slack).all() and (corners <= box[1] + slack).all()
            order = [0, 2, 1] if np.linalg.det(matrix) < 0 else [0, 1, 2]
            found.append(corners.reshape(-1, 3, 3)[:, order])
    return np.concatenate(found)


def assert_same_triangles(one, other, tolerance=1e-5, has_fronts=True):
    """In any order. Each is compared by its middle, and by its area as a vector."""
    assert one.shape == other.shape
    size = np.abs(one).max(initial=1e-30)

    def rows(corners):
        a, b, c = (corners / size).transpose(1, 0, 2)
        areas = np.cross(b - a, c - a)
        return np.hstack([(a + b + c) / 3, areas if has_fronts else np.abs(areas)])

    for direction in np.random.default_rng(1).normal(size=(3, 6)):
        ours, theirs = (np.sort(rows(own) @ direction) for own in (one, other))
        assert np.abs(ours - theirs).max(initial=0) < 10 * tolerance


def reloaded(model, path, **options):
    check(lib.meshbufSave(model.handle, bytes(path), ffi.NULL))
    return load(path, **options)
