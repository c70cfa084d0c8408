"""What describes a model. meshbuf.h says what each field means.

A model makes these, and later versions may add fields. Those whose fields have defaults are also
for you to construct, by keyword, for `from_arrays`.
"""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._header import constants
from ._header import structs as s
from ._library import DTYPES, Error, Floats, Handle, lib, name_of, names, view

Vector = tuple[float, ...]
# The numbers in one value of a track, where they are not 3.
TRACK_WIDTHS = {"rotation": 4, "weight": 1}
PRIMITIVES = {
    constants.TRIANGLES: "triangles",
    constants.LINES: "lines",
    constants.POINTS: "points",
}


def optional_index(value: int) -> int | None:
    return value if value >= 0 else None


def extras(text: bytes) -> Any:
    """Custom properties as Python's values, or None."""
    return json.loads(text) if text else None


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
        DTYPES[it.componentType - 1],
        (bool(it.normalized), it.offset, bool(it.generated)),
    )
    return Attribute(it.name.decode(), it.id, it.components, dtype, *flags, it.error)


@dataclass(frozen=True)
class Mesh:
    """A range of the model's indices, or of its vertices if it has none."""

    name: str = ""
    object: str = ""
    primitive: str = "triangles"
    first: int = 0
    count: int = 0
    material: int | None = None
    bounds: tuple[Vector, Vector] = ((0, 0, 0), (0, 0, 0))
    hidden: bool = False
    in_node_space: bool = False
    extras: Any = field(default=None, hash=False)


def mesh(it: s.MeshbufMesh) -> Mesh:
    labels = it.name.decode(), it.object.decode(), PRIMITIVES[it.primitive]
    bounds = tuple(it.boundsMin), tuple(it.boundsMax)
    notes = bool(it.hidden), bool(it.inNodeSpace), extras(it.extras)
    return Mesh(*labels, it.first, it.count, optional_index(it.material), bounds, *notes)


@dataclass(frozen=True, eq=False)
class Image:
    """`data` is rows by columns by channels, top row first; or else the bytes of compressed blocks,
    whose GL enum is `block_format`, or of a file that was not decoded."""

    file: str
    width: int
    height: int
    block_format: int | None
    data: NDArray[np.uint8] = field(repr=False)
    color_space: str = "srgb"

    @staticmethod
    def of(content: ArrayLike | bytes, file: str = "") -> Image:
        """For `from_arrays`: 8-bit rows by columns by 1 to 4 channels, or the bytes of a file."""
        if isinstance(content, bytes | bytearray):
            return Image(file, 0, 0, None, np.frombuffer(content, np.uint8))
        pixels = np.asarray(content)
        if pixels.dtype != np.uint8 or pixels.ndim not in (2, 3):
            raise Error(f"expected an image of uint8, not {pixels.dtype} of shape {pixels.shape}")
        return Image(file, pixels.shape[1], pixels.shape[0], None, np.atleast_3d(pixels))


def image(it: s.MeshbufImage, owner: Handle) -> Image:
    data = view(owner, it.data, it.size, np.uint8)
    data = data.reshape(it.height, it.width, it.channels) if it.channels else data
    space = name_of("COLOR_SPACE_", it.colorSpace)
    return Image(it.file.decode(), it.width, it.height, it.blockFormat or None, data, space)


@dataclass(frozen=True)
class Texture:
    path: str = ""
    image: Image | None = None
    scale: Vector = (1, 1)
    offset: Vector = (0, 0)
    wrap: tuple[str, ...] = ("repeat", "repeat")
    channel: str = "unspecified"
    strength: float = 1
    texcoord: int = 0
    rotation: float = 0
    nearest: bool = False
    min_filter: int = 0x2703  # GL_LINEAR_MIPMAP_LINEAR


@dataclass(frozen=True)
class Material:
    name: str = ""
    diffuse: Vector = (1, 1, 1)
    specular: Vector = (0, 0, 0)
    ambient: Vector = (0, 0, 0)
    emissive: Vector = (0, 0, 0)
    opacity: float = 1
    shininess: float = 0
    roughness: float | None = None
    metallic: float | None = None
    alpha_mode: str = "opaque"
    alpha_cutoff: float = 0.5
    double_sided: bool = False
    textures: dict[str, Texture] = field(default_factory=dict)
    extras: Any = None
    unlit: bool = False
    refractive_index: float = 1
    clearcoat: float = 0
    clearcoat_roughness: float = 0
    anisotropy: float = 0
    anisotropy_rotation: float = 0
    sheen_color: Vector = (0, 0, 0)
    sheen_roughness: float = 0
    transmission_factor: float = 0
    thickness: float = 0
    attenuation_distance: float = 0
    attenuation_color: Vector = (1, 1, 1)
    specular_factor: float = 1
    specular_color: Vector = (1, 1, 1)
    iridescence: float = 0
    iridescence_index: float = 1.3
    iridescence_thickness: Vector = (100, 400)


# The values of glTF's material extensions: each one's name in Material, and in C.
OPTICS = {
    "refractive_index": "refractiveIndex",
    "clearcoat": "clearcoat",
    "clearcoat_roughness": "clearcoatRoughness",
    "anisotropy": "anisotropy",
    "anisotropy_rotation": "anisotropyRotation",
    "sheen_color": "sheenColor",
    "sheen_roughness": "sheenRoughness",
    "transmission_factor": "transmissionFactor",
    "thickness": "thickness",
    "attenuation_distance": "attenuationDistance",
    "attenuation_color": "attenuationColor",
    "specular_factor": "specularFactor",
    "specular_color": "specularColor",
    "iridescence": "iridescence",
    "iridescence_index": "iridescenceIndex",
    "iridescence_thickness": "iridescenceThickness",
}


def _number_or_vector(value: Any) -> Any:
    return value if isinstance(value, float) else tuple(value)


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
        lookup = own.strength, own.texcoord, own.rotation, bool(own.nearest), own.minFilter
        return Texture(own.path.decode(), found, *place, wrap, channel, *lookup)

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
        extras=extras(it.extras),
        unlit=bool(it.flags & constants.MATERIAL_UNLIT),
        **{name: _number_or_vector(getattr(it, in_c)) for name, in_c in OPTICS.items()},
    )


@dataclass(frozen=True, eq=False)
class Lod:
    """A level of detail. `error` is how far its surface is at most from the full one, and
    `mesh_starts` has the first of its `indices` for each mesh, and then the number of all."""

    triangles: NDArray[np.unsignedinteger[Any]]
    error: float
    indices: NDArray[np.unsignedinteger[Any]]
    mesh_starts: NDArray[np.uint32]
    mesh_errors: NDArray[np.float32]
    first_gpu_index: int


@dataclass(frozen=True)
class Variant:
    """`materials` has the material of each mesh."""

    name: str
    materials: tuple[int | None, ...]


@dataclass(frozen=True)
class Joint:
    """An `inverse_bind` that is all zero tells `from_arrays` to bind in the rest pose."""

    name: str = ""
    parent: int | None = None
    rest: Transform = Transform()
    inverse_bind: Floats = field(
        default_factory=lambda: np.zeros((4, 4), np.float32), repr=False, compare=False
    )


def joint(it: s.MeshbufJoint) -> Joint:
    inverse_bind = np.array(it.inverseBind, np.float32).reshape(4, 4).T
    return Joint(it.name.decode(), optional_index(it.parent), transform(it.rest), inverse_bind)


@dataclass(frozen=True)
class Attachment:
    name: str
    joint: int | None
    rest: Transform


def attachment(it: s.MeshbufAttachment) -> Attachment:
    return Attachment(it.name.decode(), optional_index(it.joint), transform(it.rest))


@dataclass(frozen=True)
class MorphTarget:
    name: str
    object: str
    weight: float


def morph_target(it: s.MeshbufMorphTarget) -> MorphTarget:
    return MorphTarget(it.name.decode(), it.object.decode(), it.weight)


@dataclass(frozen=True)
class Animation:
    """`type` is "skeletal", "frame" or "both". `error` is the most that reducing its keys has moved
    the skin."""

    name: str = ""
    type: str = "skeletal"
    seconds: float = 0
    frames: int = 0
    fps: float = 24
    loops: bool = False
    error: float = 0


def animation(it: s.MeshbufAnimation) -> Animation:
    kind = name_of("ANIM_", it.animationType)
    return Animation(
        it.name.decode(), kind, it.seconds, it.frameCount, it.fps, bool(it.loops), it.error
    )


@dataclass(frozen=True, eq=False)
class Track:
    """The keys of a "translation", "rotation", "scale" or "weight", with times in seconds.

    `values` has a row for each key, or three for "cubic": the slope before it, its own value, and
    the slope after it. `target_type` is "joint", "attachment" or "morph_target".
    """

    target: int
    property: str
    times: ArrayLike = field(repr=False)
    values: ArrayLike = field(repr=False)
    interpolation: str = "linear"
    target_type: str = "joint"


def track(own: s.MeshbufTrack, owner: Handle) -> Track:
    kind, interpolation = (
        name_of("PROPERTY_", own.property),
        name_of("INTERPOLATION_", own.interpolation),
    )
    times = view(owner, own.times, 4 * own.keyCount, np.float32)
    values = view(owner, own.values, 4 * own.floatCount, np.float32)
    rows = values.reshape(-1, TRACK_WIDTHS.get(kind, 3))
    return Track(own.target, kind, times, rows, interpolation, name_of("TARGET_", own.targetType))
