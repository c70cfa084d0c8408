"""What describes a scene. meshbuf.h says what each field means."""

from __future__ import annotations

import ctypes as c
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ._descriptions import Transform, Vector, extras, optional_index, transform
from ._header import structs as s
from ._library import Floats, name_of


@dataclass(frozen=True, eq=False)
class Node:
    """It comes after its parent, and its `descendants` follow it directly. `meshes`, `camera`,
    `light` and `joint` are indices into the model's."""

    name: str
    parent: int | None
    descendants: int
    local: Transform
    world: Floats = field(repr=False)
    meshes: tuple[int, ...]
    hidden: bool
    camera: int | None
    light: int | None
    joint: int | None
    extras: Any


def node(own: s.MeshbufNode) -> Node:
    return Node(
        name=own.name.decode(),
        parent=optional_index(own.parent),
        descendants=own.descendantCount,
        local=transform(own.local),
        world=np.array(own.world, np.float32).reshape(4, 4).T,
        meshes=tuple(c.cast(own.meshes, c.POINTER(c.c_uint32))[: own.meshCount]),
        hidden=bool(own.hidden),
        camera=optional_index(own.camera),
        light=optional_index(own.light),
        joint=optional_index(own.joint),
        extras=extras(own.extras),
    )


@dataclass(frozen=True)
class Camera:
    """A "perspective" camera has a `y_fov` in radians, and an "orthographic" one a `height`."""

    name: str
    node: int
    projection: str
    direction: Vector
    up: Vector
    y_fov: float | None
    height: float | None
    aspect: float | None
    z_near: float
    z_far: float | None
    extras: Any = field(hash=False)


def camera(own: s.MeshbufCamera) -> Camera:
    return Camera(
        name=own.name.decode(),
        node=own.node,
        projection=name_of("PROJECTION_", own.projection),
        direction=tuple(own.direction),
        up=tuple(own.up),
        y_fov=own.yFov or None,
        height=own.height or None,
        aspect=own.aspect or None,
        z_near=own.zNear,
        z_far=own.zFar or None,
        extras=extras(own.extras),
    )


@dataclass(frozen=True)
class Light:
    """`type` is "directional", "point" or "spot"."""

    name: str
    node: int
    type: str
    direction: Vector
    color: Vector
    intensity: float
    range: float | None
    inner_angle: float
    outer_angle: float
    extras: Any = field(hash=False)


def light(own: s.MeshbufLight) -> Light:
    return Light(
        name=own.name.decode(),
        node=own.node,
        type=name_of("LIGHT_", own.lightType),
        direction=tuple(own.direction),
        color=tuple(own.color),
        intensity=own.intensity,
        range=own.range or None,
        inner_angle=own.innerAngle,
        outer_angle=own.outerAngle,
        extras=extras(own.extras),
    )
