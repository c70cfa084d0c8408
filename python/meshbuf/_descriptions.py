"""What describes a model. meshbuf.h says what each field means.

A model makes these, and later versions may add fields. Only Transform is for you to construct.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._header import constants
from ._header import structs as s
from ._library import Floats, Handle, lib, name_of, names, view

Vector = tuple[float, ...]
_DTYPES = ["i1", "u1", "i2", "u2", "i4", "u4", "f2", "f4"]
_PRIMITIVES = {
    constants.TRIANGLES: "triangles",
    constants.LINES: "lines",
    constants.POINTS: "points",
}


def _index(value: int) -> int | None:
    return value if value >= 0 else None


class Transform(NamedTuple):
    """Scale first, then rotation, a quaternion as x, y, z, w, then translation."""

    translation: Vector = (0, 0, 0)
    rotation: Vector = (0, 0, 0, 1)
    scale: Vector = (1, 1, 1)


def transform(it: s.MeshbufTransform) -> Transform:
    return Transform(tuple(it.translation), tuple(it.rotation), tuple(it.scale))


@dataclass(frozen=True)
class Attribute:
    name: str
    id: int
    components: int
    dtype: str
    normalized: bool
    offset: int
    generated: bool
    error: float


def attribute(it: s.MeshbufAttribute) -> Attribute:
    dtype, flags = (
        _DTYPES[it.componentType - 1],
        (bool(it.normalized), it.offset, bool(it.generated)),
    )
    return Attribute(it.name.decode(), it.id, it.components, dtype, *flags, it.error)


@dataclass(frozen=True)
class Mesh:
    """A range of the model's indices, or of its vertices if it has none."""

    name: str
    object: str
    primitive: str
    first: int
    count: int
    material: int | None
    bounds: tuple[Vector, Vector]


def mesh(it: s.MeshbufMesh) -> Mesh:
    labels = it.name.decode(), it.object.decode(), _PRIMITIVES[it.primitive]
    bounds = tuple(it.boundsMin), tuple(it.boundsMax)
    return Mesh(*labels, it.first, it.count, _index(it.material), bounds)


@dataclass(frozen=True, eq=False)
class Image:
    """`data` is rows by columns by channels, top row first; or else the bytes of compressed blocks,
    whose GL enum is `block_format`, or of a file that was not decoded."""

    file: str
    width: int
    height: int
    block_format: int | None
    data: NDArray[np.uint8] = field(repr=False)


def image(it: s.MeshbufImage, owner: Handle) -> Image:
    data = view(owner, it.data, it.size, np.uint8)
    data = data.reshape(it.height, it.width, it.channels) if it.channels else data
    return Image(it.file.decode(), it.width, it.height, it.blockFormat or None, data)


@dataclass(frozen=True)
class Texture:
    path: str
    image: Image | None
    scale: Vector
    offset: Vector
    wrap: tuple[str, ...]
    channel: str
    strength: float
    texcoord: int


@dataclass(frozen=True)
class Material:
    name: str
    diffuse: Vector
    specular: Vector
    ambient: Vector
    emissive: Vector
    opacity: float
    shininess: float
    roughness: float | None
    metallic: float | None
    alpha_mode: str
    alpha_cutoff: float
    double_sided: bool
    textures: dict[str, Texture]


def material(
    it: s.MeshbufMaterial, index: int, owner: Handle, images: tuple[Image, ...]
) -> Material:
    def texture(own: Any) -> Texture:
        found = images[own.image] if own.image >= 0 else None
        wrap, channel = (
            tuple(name_of("WRAP_", it) for it in own.wrap),
            name_of("CHANNEL_", own.channel),
        )
        place = tuple(own.scale), tuple(own.offset)
        return Texture(own.path.decode(), found, *place, wrap, channel, own.strength, own.texcoord)

    slots = {name: lib.meshbufGetTexture(owner, index, n) for name, n in names("SLOT_").items()}
    return Material(
        it.name.decode(),
        *(tuple(it.diffuse), tuple(it.specular), tuple(it.ambient), tuple(it.emissive)),
        opacity=it.opacity,
        shininess=it.shininess,
        roughness=it.roughness if it.roughness >= 0 else None,
        metallic=it.metallic if it.metallic >= 0 else None,
        alpha_mode=name_of("ALPHA_", it.alphaMode),
        alpha_cutoff=it.alphaCutoff,
        double_sided=bool(it.flags & constants.MATERIAL_DOUBLE_SIDED),
        textures={name: texture(own.contents) for name, own in slots.items() if own},
    )


@dataclass(frozen=True)
class Joint:
    name: str
    parent: int | None
    rest: Transform
    inverse_bind: Floats = field(repr=False, compare=False)


def joint(it: s.MeshbufJoint) -> Joint:
    inverse_bind = np.array(it.inverseBind, np.float32).reshape(4, 4).T
    return Joint(it.name.decode(), _index(it.parent), transform(it.rest), inverse_bind)


@dataclass(frozen=True)
class Attachment:
    name: str
    joint: int | None
    rest: Transform


def attachment(it: s.MeshbufAttachment) -> Attachment:
    return Attachment(it.name.decode(), _index(it.joint), transform(it.rest))


@dataclass(frozen=True)
class MorphTarget:
    name: str
    object: str
    weight: float


def morph_target(it: s.MeshbufMorphTarget) -> MorphTarget:
    return MorphTarget(it.name.decode(), it.object.decode(), it.weight)


@dataclass(frozen=True)
class Animation:
    """`type` is "skeletal", "frame" or "both"."""

    name: str
    type: str
    seconds: float
    frames: int
    fps: float
    loops: bool


def animation(it: s.MeshbufAnimation) -> Animation:
    kind = name_of("ANIM_", it.animationType)
    return Animation(it.name.decode(), kind, it.seconds, it.frameCount, it.fps, bool(it.loops))
