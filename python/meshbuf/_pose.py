"""One instance of a model in motion."""

from __future__ import annotations

import ctypes as c
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from ._descriptions import Transform, transform
from ._header import constants
from ._header import structs as s
from ._library import (
    Error,
    Floats,
    Handle,
    NotFoundError,
    Owner,
    Status,
    check,
    constant,
    find,
    float_pointer,
    handle,
    lib,
    notebook_picture,
    options,
    unsigned,
    view,
)
from ._model import Model
from ._playing import playback_mode, travel_parts
from ._scene import Camera, Node

Mask = Literal["skeletal", "frame", "both"]


def _additive_flag(reference: str | None) -> int:
    flags = {None: 0, "start": constants.LAYER_ADDS, "rest": constants.LAYER_ADDS_FROM_REST}
    if reference not in flags:
        raise Error(f'`adds_from` is {reference!r}; expected "start", "rest" or None')
    return flags[reference]


def _point(name: str, values: ArrayLike) -> Any:
    point = np.array(values, np.float32)
    if point.shape != (3,):
        raise Error(f"`{name}` is 3 numbers, not the shape {point.shape}")
    return float_pointer(point)


def _c_transform(local: Transform) -> s.MeshbufTransform:
    if [np.size(part) for part in local] != [3, 4, 3]:
        raise Error("a Transform is a translation of 3 numbers, a quaternion of 4 and a scale of 3")
    return s.MeshbufTransform(*map(tuple, local))


@dataclass
class Layer:
    """One clip's part in a blend. `branch` keeps it to one joint and all below it. With `covers` it
    replaces the layers before it, instead of averaging with them. With `adds_from` it afterwards
    adds how its clip differs from its own "start", or from the "rest" pose."""

    animation: int | str | None
    time: float = 0
    weight: float = 1
    branch: int | str | None = None
    covers: bool = False
    mask: Mask | None = None
    loop: bool | None = None
    adds_from: Literal["start", "rest"] | None = None


class Pose(Owner):
    """Clips, joints and nodes are given by index or name. Its arrays change with it. It is for one
    thread at a time."""

    __slots__ = ("model",)

    def __init__(self, model: Model, animation: int | str | None = None, time: float = 0) -> None:
        self.model = model
        self._handle = Handle(lib.meshbufFreePose, lib.meshbufCreatePose, handle(model, Model))
        self.play(animation)
        self.time = time

    def _clip(self, animation: int | str | None) -> int:
        return -1 if animation is None else find(self.model.animations, animation, "animation")

    def _joint(self, joint: int | str) -> int:
        return find(self.model.joints, joint, "joint")

    def play(
        self,
        animation: int | str | None,
        *,
        fade: float = 0,
        mask: Mask | None = None,
        loop: bool | None = None,
        start: float = 0,
    ) -> None:
        """Starts a clip, or with None the rest pose, at the time `start`. By default it loops as
        its file says."""
        playback, clip = playback_mode(loop), self._clip(animation)
        check(lib.meshbufCrossFadeAt(self._handle, clip, constant("ANIM_", mask), fade, start))
        check(lib.meshbufSetPlayback(self._handle, playback))
        # `start` may lie past the clip's end, where the new playback matters.
        self.time = start

    def matching_time(self, animation: int | str) -> float:
        """The time at which a clip is as far through as the current one is, to start a fade at."""
        return float(lib.meshbufGetMatchingTime(self._handle, self._clip(animation)))

    def copy_from(self, other: Pose) -> None:
        """Takes on the whole state of a pose, which may be of another model with the same rig."""
        check(lib.meshbufCopyPose(self._handle, handle(other, Pose)))

    def set_in_place(self, joint: int | str | None, axes: str = "", *, turn: bool = False) -> None:
        """From the next time or blend, plays without a joint's travel along axes such as "xz", and
        perhaps without its turning. None ends that."""
        if joint is None:
            return check(lib.meshbufSetInPlace(self._handle, -1, 0))
        check(lib.meshbufSetInPlace(self._handle, self._joint(joint), travel_parts(axes, turn)))

    def solve_limb(
        self,
        joints: Sequence[int | str],
        target: ArrayLike,
        pole: ArrayLike | None = None,
        weight: float = 1,
    ) -> None:
        """Turns the first two of three joints so that the third reaches a point in model space. The
        second turns towards the point `pole`. It lasts until the next time or blend."""
        if len(joints) != 3:
            raise Error(f"a limb has 3 joints, not {len(joints)}")
        points = _point("target", target), None if pole is None else _point("pole", pole)
        check(lib.meshbufSolveLimb(self._handle, *map(self._joint, joints), *points, weight))

    def aim_joint(
        self, joint: int | str, axis: ArrayLike, target: ArrayLike, weight: float = 1
    ) -> None:
        """Turns a joint until `axis`, in its own space, points at a point in model space."""
        points = _point("axis", axis), _point("target", target)
        check(lib.meshbufAimJoint(self._handle, self._joint(joint), *points, weight))

    @property
    def animation(self) -> int | None:
        """The index of the clip that was last played."""
        index = int(lib.meshbufGetCurrentAnimation(self._handle))
        return None if index < 0 else index

    @property
    def time(self) -> float:
        """In seconds. Setting it replaces any blend or override."""
        return float(lib.meshbufGetAnimationTime(self._handle))

    @time.setter
    def time(self, seconds: float) -> None:
        check(lib.meshbufSetAnimationTime(self._handle, seconds))

    def blend(self, *layers: Layer) -> None:
        if not all(isinstance(it, Layer) for it in layers):
            raise TypeError("blend takes each Layer as an argument of its own")
        given = (s.MeshbufLayer * len(layers))()
        factors = np.empty((len(layers), len(self.model.joints)), np.float32)
        for at, (it, own) in enumerate(zip(layers, factors, strict=True)):
            given[at] = options(
                s.MeshbufLayer,
                flags=it.covers * constants.LAYER_COVERS | _additive_flag(it.adds_from),
                animation=self._clip(it.animation),
                playback=playback_mode(it.loop),
                seconds=it.time,
                mask=constant("ANIM_", it.mask),
                weight=it.weight,
            )
            if it.branch is not None:
                joint = self._joint(it.branch)
                check(
                    lib.meshbufGetBranchWeights(
                        self.model._handle, joint, own.ctypes.data, own.size
                    )
                )
                given[at].jointWeights, given[at].jointWeightCount = own.ctypes.data, own.size
        check(lib.meshbufBlend(self._handle, given, len(layers)))

    def _matrices(self, address: int | None, count: int) -> Floats:
        return view(self._handle, address, 64 * count, np.float32).reshape(-1, 4, 4).swapaxes(1, 2)

    @property
    def joint_matrices(self) -> Floats:
        """From each joint's space to model space."""
        return self._matrices(lib.meshbufGetJointMatrix(self._handle, 0), len(self.model.joints))

    @property
    def attachment_matrices(self) -> Floats:
        return self._matrices(
            lib.meshbufGetAttachmentMatrix(self._handle, 0), len(self.model.attachments)
        )

    @property
    def palette(self) -> Floats:
        """For each joint, the matrix that takes its vertices from the bind pose to this one."""
        return self._matrices(lib.meshbufGetPalette(self._handle), len(self.model.joints))

    @property
    def morph_weights(self) -> Floats:
        size = 4 * len(self.model.morph_targets)
        return view(self._handle, lib.meshbufGetMorphWeights(self._handle), size, np.float32)

    def joint_matrix(self, joint: int | str) -> Floats:
        """A copy of one of `joint_matrices`, which stays as it is."""
        return np.array(self.joint_matrices[self._joint(joint)])

    def local_transform(self, joint: int | str) -> Transform:
        out = s.MeshbufTransform()
        check(lib.meshbufGetLocalTransforms(self._handle, self._joint(joint), 1, out))
        return transform(out)

    def set_local_transform(self, joint: int | str, local: Transform) -> None:
        """It lasts until the next time or blend, as a morph weight does."""
        given = _c_transform(local)
        check(lib.meshbufSetLocalTransforms(self._handle, self._joint(joint), 1, given))

    def node_matrix(self, node: Node | int | str) -> Floats:
        """From a node's space to model space."""
        out = np.empty((4, 4), np.float32)
        check(
            lib.meshbufGetNodeMatrix(self._handle, self.model._node_number(node), out.ctypes.data)
        )
        return out.T

    def node_transform(self, node: Node | int | str) -> Transform:
        out = s.MeshbufTransform()
        check(lib.meshbufGetNodeTransform(self._handle, self.model._node_number(node), out))
        return transform(out)

    def set_node_transform(self, node: Node | int | str, local: Transform) -> None:
        """Moves a node of a kept scene. It stays there, except in what a playing clip drives."""
        number = self.model._node_number(node)
        check(lib.meshbufSetNodeTransform(self._handle, number, _c_transform(local)))

    def is_node_hidden(self, node: Node | int | str) -> bool:
        return bool(lib.meshbufIsNodeHidden(self._handle, self.model._node_number(node)))

    def set_node_hidden(self, node: Node | int | str, hidden: bool = True) -> None:
        """Hides a node with all below it, or takes that back."""
        check(lib.meshbufSetNodeHidden(self._handle, self.model._node_number(node), bool(hidden)))

    def placed_mesh(self, node: Node | int | str | None, mesh: int) -> tuple[Floats, Floats]:
        """For the copy of a mesh that a node shows: the matrix that takes its skinned vertices to
        model space, and a loose box around them there. A mesh in model space needs no node."""
        number = -1 if node is None else self.model._node_number(node)
        matrix, box = np.empty((4, 4), np.float32), np.empty((2, 3), np.float32)
        outputs = map(float_pointer, [matrix, *box])
        check(lib.meshbufGetPlacedMesh(self._handle, number, unsigned("mesh", mesh), *outputs))
        return matrix.T, box

    def view_projection(self, camera: Camera | int | str = 0, aspect: float = 1) -> Floats:
        """The view-projection matrix of a camera, which may go by its node's name too."""
        cameras, out = self.model.cameras, np.empty((4, 4), np.float32)
        carriers = [self.model.nodes[own.node].name for own in cameras]
        if isinstance(camera, str) and camera not in [*carriers, *(own.name for own in cameras)]:
            cause = f"there is no camera {camera!r}; the nodes with one are {carriers}"
            raise NotFoundError(cause, Status.NOT_FOUND)
        number = carriers.index(camera) if camera in carriers else find(cameras, camera, "camera")
        owner = self.model._handle
        check(lib.meshbufGetViewProjection(owner, number, self._handle, aspect, out.ctypes.data))
        return out.T

    def set_morph_weight(self, target: int | str, weight: float) -> None:
        index = find(self.model.morph_targets, target, "morph target")
        check(lib.meshbufSetMorphWeights(self._handle, index, 1, c.byref(c.c_float(weight))))

    def skin(self, attribute: Literal["position", "normal", "tangent"] = "position") -> Floats:
        """A new array with an attribute of every posed vertex."""
        if not (width := {"position": 3, "normal": 3, "tangent": 4}.get(attribute)):
            raise Error(f"{attribute!r} is none of position, normal, tangent")
        out = np.empty((len(self.model.vertices), width), np.float32)
        target = {attribute + "s": float_pointer(out)}
        check(
            lib.meshbufSkin(
                self._handle, options(s.MeshbufSkinTargets, vertexCapacity=len(out), **target)
            )
        )
        return out

    def _bounds(self, kind: int) -> Floats:
        out = np.empty((2, 3), np.float32)
        check(lib.meshbufGetPoseBounds(self._handle, kind, *map(float_pointer, out)))
        return out

    @property
    def bounds(self) -> Floats:
        return self._bounds(constants.BOUNDS_EXACT)

    @property
    def shown_bounds(self) -> Floats:
        """The bounds without what is hidden."""
        return self._bounds(constants.BOUNDS_EXACT | constants.BOUNDS_SHOWN)

    def _repr_png_(self) -> bytes | None:
        return notebook_picture(self)
