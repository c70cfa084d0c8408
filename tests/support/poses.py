"""Poses through the C API, and small skinned models to try them on."""

import itertools
import json

import numpy as np
from samples.iqm import REST, Clip, Joint, Vertex, encode

from .api import (
    MB,
    Failure,
    Model,
    check,
    create,
    data,
    each,
    ffi,
    floats,
    lib,
    load,
    parse,
    struct,
    text,
)
from .peers import three_corners


def unpack_matrices(first, count):
    values = ffi.unpack(first, 16 * count) if count else []
    return np.array(values).reshape(-1, 4, 4).transpose(0, 2, 1)


class Pose:
    def __init__(self, model, animation=-1, seconds=0, mask=0):
        self.attachment_count = model.info.attachmentCount
        self.joints, self.vertices = model.info.jointCount, model.info.vertexCount
        self.handle = ffi.gc(
            create("MeshbufPose", lib.meshbufCreatePose, model.handle), lib.meshbufFreePose
        )
        self.call("SetCurrentAnimation", animation, mask).at(seconds)

    def call(self, name, *arguments):
        check(getattr(lib, "meshbuf" + name)(self.handle, *arguments))
        return self

    def at(self, seconds):
        return self.call("SetAnimationTime", seconds)

    def blend(self, *layers):
        """Each layer is a dict of fields."""
        for layer in (layer for layer in layers if "jointWeights" in layer):
            layer.setdefault("jointWeightCount", len(layer["jointWeights"]))
        kept = [struct("MeshbufLayer", **layer) for layer in layers]
        return self.call("Blend", ffi.new("MeshbufLayer[]", [it[0] for it in kept]), len(kept))

    def matrices(self, palette=False):
        first = (
            lib.meshbufGetPalette(self.handle)
            if palette
            else lib.meshbufGetJointMatrix(self.handle, 0)
        )
        return unpack_matrices(first, self.joints)

    def attachments(self):
        first = lib.meshbufGetAttachmentMatrix(self.handle, 0)
        return unpack_matrices(first, self.attachment_count)

    def origins(self):
        return self.matrices()[:, :3, 3]

    def skin(self, target="positions"):
        out = np.zeros((self.vertices, 4 if target == "tangents" else 3), "f4")
        fields = {target: ffi.from_buffer("float[]", out), "vertexCapacity": self.vertices}
        self.call("Skin", struct("MeshbufSkinTargets", **fields))
        return out

    def bounds(self, kind=MB.BOUNDS_EXACT):
        corners = floats(np.zeros(6))
        self.call("GetPoseBounds", kind, corners, corners + 3)
        return np.array(list(corners)).reshape(2, 3)


def moments(model, steps=7):
    """Each clip under each mask that it has, at times that spread past its end."""
    for number, clip in enumerate(each(lib.meshbufGetAnimation, model.handle)):
        for mask in [1, 2, 3] if clip.animationType == MB.ANIM_BOTH else [0]:
            for step in range(steps):
                yield number, clip.seconds * 1.173 * step / (steps - 1), mask


def posed_corners(model, *moment, target="positions"):
    """By triangle and corner, so that models with differently numbered vertices compare."""
    triangles = model.indices()[: 3 * model.info.triangleCount].reshape(-1, 3)
    return Pose(model, *moment).skin(target)[triangles]


def assert_same_poses(one, other, tolerance=1e-4, normals=None, times=moments):
    """`tolerance` is a share of the model's size."""
    size = max(np.ptp(one.bounds(), axis=0).max(), np.abs(one.bounds()).max())
    for moment in [(-1,), *times(one)]:
        ours, theirs = (posed_corners(it, *moment) for it in (one, other))
        assert np.abs(ours - theirs).max() <= tolerance * size, moment
        if normals:
            ours, theirs = (posed_corners(it, *moment, target="normals") for it in (one, other))
            assert np.abs(ours - theirs).max() <= normals, moment


def assert_like_three(model, path):
    """three.js leaves mirrored triangles as they are, so the order of corners does not count."""
    clips = each(lib.meshbufGetAnimation, model.handle)
    cases = [(n, it.seconds * share) for n, it in enumerate(clips) for share in (0.173, 0.677)]
    cases = [
        it for it in cases if lib.meshbufFindAnimation(model.handle, clips[it[0]].name) == it[0]
    ]
    named = [(text(clips[clip].name), seconds) for clip, seconds in cases]
    size = np.abs(model.bounds()).max()
    for case, theirs in zip(
        [(-1, 0), *cases], three_corners(path, [(None, 0), *named]), strict=True
    ):
        error = np.abs(np.sort(posed_corners(model, *case), 1) - np.sort(theirs, 1)).max()
        assert error < 1e-4 * size, case


def with_animations(model, clips):
    return Model(lib.meshbufAddAnimations, model.handle, clips.handle)


def open_case(name):
    """A file of the IQM test data, joined to its mesh if it has only clips, and what it expects."""
    expected = json.loads(data(name).read_text())
    model = load(data("iqm") / expected["file"])
    if "mesh_file" not in expected:
        return model, 0, expected
    mesh = load(data("iqm") / expected["mesh_file"])
    return with_animations(mesh, model), mesh.info.animationCount, expected


def moved(x=0, y=0, z=0, degrees=0):
    """Channels with a translation, and a turn about Z."""
    half = np.radians(degrees) / 2
    return (x, y, z, 0, 0, np.sin(half), np.cos(half), 1, 1, 1)


ARM = [Joint("root", -1), Joint("hand", 0, moved(x=1))]
ARM_CLIPS = [
    Clip("slide", [[moved(x=n), moved(x=1)] for n in range(4)]),
    Clip("lift", [[moved(z=8), moved(x=1, y=4)]] * 2, loops=True),
    Clip("circle", [[moved(degrees=0), moved(x=1)], [moved(x=1, degrees=90), moved(x=1)]]),
]


def arm_file(joints=ARM, clips=ARM_CLIPS, material=""):
    """A triangle with one corner on each joint and one on neither."""
    vertices = [
        Vertex((0, 0, 0), weights={0: 1}),
        Vertex((2, 0, 0), weights={1: 1}),
        Vertex((0, 1, 0)),
    ]
    return encode(vertices, [(0, 1, 2)], joints, clips, material)


def arm(**options):
    return parse(arm_file(), **options)


def tiles(joints, side=16, triangles_each=1):
    """One triangle for each joint, all at the origin; the clip takes each to its own cell."""
    corners = [(-1, -1, 0), (-1 + 2.4 / side, -1, 0), (-1, -1 + 2.4 / side, 0)]
    owners = np.repeat(range(joints), triangles_each).tolist()
    vertices = [Vertex(corner, weights={joint: 1}) for joint in owners for corner in corners]
    cells = [moved(n % side * 2 / side, n // side * 2 / side) for n in range(joints)]
    skeleton = [Joint(f"j{n}", -1, REST) for n in range(joints)]
    triangles = np.arange(len(vertices)).reshape(-1, 3).tolist()
    return parse(encode(vertices, triangles, skeleton, [Clip("spread", [cells])]))


def count_sound_changes(file, places, values):
    """Gives each byte each value. None may be an internal error, and whatever loads must pose."""
    loaded = 0
    for at, value in itertools.product(places, values):
        try:
            model = parse(file[:at] + bytes([value]) + file[at + 1 :])
        except Failure as failure:
            assert failure.status != MB.ERROR_INTERNAL, (at, value, str(failure))
        else:
            loaded += 1
            for clip in range(-1, model.info.animationCount):
                Pose(model, clip, 0.7).skin()
    return loaded
