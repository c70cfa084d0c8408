"""Models from NumPy arrays."""

from __future__ import annotations

import ctypes as c
import json
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _descriptions as d
from ._header import constants
from ._header import structs as s
from ._library import (
    ATTRIBUTES,
    Axis,
    Error,
    column_major,
    component_type,
    constant,
    float_pointer,
    is_normalized,
    lib,
    options,
    struct_array,
)
from ._load import load
from ._model import Model

# Names that would otherwise become custom attributes, though a standard one was surely meant.
_MISSPELLINGS = {
    "normals": "normal",
    "colors": "color",
    "colour": "color",
    "tangents": "tangent",
    "texcoords": "texcoord",
    "uv": "texcoord",
    "uvs": "texcoord",
    "indices": "triangles",
    "faces": "triangles",
    "position": "positions",
}


def from_arrays(
    positions: ArrayLike,
    triangles: ArrayLike | None = None,
    *,
    meshes: Sequence[d.Mesh] = (),
    materials: Sequence[d.Material] = (),
    skeleton: Sequence[d.Joint] = (),
    animations: Mapping[Any, Sequence[d.Track]] | None = None,
    generate_normals: bool = False,
    generate_tangents: bool = False,
    recenter: bool = False,
    up_axis: Axis | None = None,
    file_up_axis: Axis | None = None,
    scale: float = 1,
    left_handed: bool = False,
    uv_origin: Literal["top_left", "bottom_left"] | None = None,
    index_size: Literal[1, 2, 4] | None = None,
    threads: int = 0,
    color_space: Literal["srgb", "linear"] = "srgb",
    **attributes: ArrayLike | None,
) -> Model:
    """Makes a model from copies of arrays with a row for each vertex, and three indices a triangle.

    Further attributes go by keyword: `texcoord`, `normal`, `tangent`, `color`, `joints`, `weights`,
    `texcoord1`, or a name of your own. Integers of 8 or 16 bits are normalised, except in
    positions, joints and custom attributes. Without `triangles` the vertices are points.

    `meshes` are ranges of the flattened indices, and may be lines or points too. Without them, the
    model is one mesh with the first material. `animations` maps each name or Animation to its
    tracks. The other options are those of `load`; `file_up_axis` is what points up in the arrays,
    and `color_space` is that of the colours of materials and vertices.
    """
    for name in attributes.keys() & _MISSPELLINGS:
        raise Error(f"the argument is named {_MISSPELLINGS[name]!r}, not {name!r}")
    for name in attributes.keys() & (load.__kwdefaults__ or {}).keys():
        raise Error(f"{name!r} is an option of `load` that arrays do not have")
    if np.ndim(scale):
        raise Error("`scale` must be one positive number; give an attribute another name")
    if scale == 0:
        raise Error("the scale is 0; it must be positive")
    columns = {"position": positions} | {
        name: own for name, own in attributes.items() if own is not None
    }
    vertex_count, arrays = _arrays(columns)
    indices = None if triangles is None else _indices(triangles, bool(meshes))
    corner_count = vertex_count if indices is None else indices.size
    if not meshes and corner_count:
        primitive = "points" if indices is None else "triangles"
        meshes = [
            d.Mesh(primitive=primitive, count=corner_count, material=0 if materials else None)
        ]
    images: dict[d.Image, int] = {}
    textures = [
        _texture(texture, number, slot, images)
        for number, material in enumerate(materials)
        for slot, texture in material.textures.items()
    ]
    clips = animations or {}
    lists: dict[tuple[str, str], list[Any]] = {
        ("arrays", "arrayCount"): arrays,
        ("meshes", "meshCount"): [_mesh(mesh) for mesh in meshes],
        ("materials", "materialCount"): [_material(material) for material in materials],
        ("textures", "textureCount"): textures,
        ("images", "imageCount"): [_image(image) for image in images],
        ("joints", "jointCount"): [_joint(joint) for joint in skeleton],
        ("animations", "animationCount"): [_animation(clip) for clip in clips],
        ("tracks", "trackCount"): [
            _track(track, number) for number, own in enumerate(clips.values()) for track in own
        ],
    }
    data = options(s.MeshbufModelData, vertexCount=vertex_count)
    data.colorSpace = constant("COLOR_SPACE_", color_space)
    for (pointer, count), items in lists.items():
        setattr(data, pointer, struct_array(items))
        setattr(data, count, len(items))
    if indices is not None:
        data.indices, data.indexCount = indices.ctypes.data, indices.size
        data.indexType = component_type(indices.dtype, "triangles")
    given = options(
        s.MeshbufLoadOptions,
        flags=generate_normals * constants.LOAD_GENERATE_NORMALS
        | generate_tangents * constants.LOAD_GENERATE_TANGENTS
        | recenter * constants.LOAD_RECENTER
        | left_handed * constants.LOAD_LEFT_HANDED,
        scale=scale,
        uvOrigin=constant("UV_", uv_origin),
        upAxis=constant("AXIS_", up_axis),
        fileUpAxis=constant("AXIS_", file_up_axis),
        indexSize=index_size or 0,
        threads=threads,
    )
    return Model(lib.meshbufCreateModel, data, given)


def _numbers(given: ArrayLike, name: str) -> NDArray[Any]:
    """An array of a type that the library takes."""
    try:
        values = np.asarray(given)
    except ValueError as error:
        raise Error(f"{name} is no array: {error}") from None
    if values.dtype.kind not in "iufb":
        raise Error(f"{name} has the type {values.dtype}; expected numbers")
    if values.dtype.kind == "b":
        return values.astype(np.float32 if name in ATTRIBUTES else np.uint8)
    if values.dtype.kind != "f" and values.itemsize == 8:
        for kind in np.int32, np.uint32:
            if np.array_equal(narrow := values.astype(kind), values):
                return narrow
        if name not in ATTRIBUTES:
            raise Error(f"{name} has whole numbers that do not fit 32 bits")
        return values.astype(np.float64)
    return values.astype(values.dtype.newbyteorder("="), copy=False)


def _indices(triangles: ArrayLike, has_meshes: bool) -> NDArray[Any]:
    values = np.asarray(triangles)
    if values.size == 0:
        return np.zeros(0, np.uint32)
    if values.dtype.kind not in "iu":
        raise Error(f"triangles has the type {values.dtype}; expected integers")
    if not has_meshes and values.ndim != 1 and values.shape[-1:] != (3,):
        raise Error(f"triangles has the shape {values.shape}; expected three indices a row")
    if values.itemsize == 8:
        # What does not fit stays out of range, so that the library names it.
        values = values.clip(-(2**31) if values.dtype.kind == "i" else 0, 2**31 - 1).astype(
            np.int32
        )
    return np.ascontiguousarray(values, values.dtype.newbyteorder("="))


def _arrays(columns: Mapping[str, ArrayLike]) -> tuple[int, list[s.MeshbufArray]]:
    """Also returns the number of vertices."""
    tables = {name: _numbers(given, name) for name, given in columns.items()}
    custom = [name for name in tables if name not in ATTRIBUTES]
    arrays = []
    for name, values in tables.items():
        if name == "color" and values.dtype.kind in "iu" and values.itemsize > 2:
            if values.size and values.max() > 1:
                raise Error("color has whole numbers above 1; give them as uint8, or as floats")
        if values.ndim not in (1, 2):
            raise Error(f"{name} has the shape {values.shape}; expected a row for each vertex")
        if len(values) != len(tables["position"]):
            raise Error(
                f"{name} has {len(values)} rows; there are {len(tables['position'])} positions"
            )
        rows = values if values.ndim == 2 else values[:, None]
        step = 4 if name in ("joints", "weights") else max(1, rows.shape[1])
        for first in range(0, max(1, rows.shape[1]), step):
            arrays.append(
                _array(name, (ATTRIBUTES + custom).index(name), rows[:, first : first + step])
            )
    return len(tables["position"]), arrays


def _array(name: str, number: int, rows: NDArray[Any]) -> s.MeshbufArray:
    row_bytes = rows.shape[1] * rows.itemsize
    if rows.strides[1] != rows.itemsize or rows.strides[0] < row_bytes:
        rows = rows.copy(order="C")
    return options(
        s.MeshbufArray,
        id=number,
        name=name.encode(),
        data=rows.ctypes.data_as(c.c_void_p),
        size=(len(rows) - 1) * rows.strides[0] + row_bytes if len(rows) else 0,
        componentType=component_type(rows.dtype, name, is_normalized(name, rows.dtype)),
        components=rows.shape[1],
        stride=rows.strides[0],
    )


def _floats(values: Sequence[float], count: int, name: str) -> Any:
    if len(values) != count:
        raise Error(f"{name} has {len(values)} numbers; expected {count}")
    return (c.c_float * count)(*values)


def _index(value: int | None) -> int:
    """ctypes would let a large one wrap around."""
    return -1 if value is None else max(-(2**31), min(int(value), 2**31 - 1))


def _json(extras: Any) -> bytes | None:
    return None if extras is None else json.dumps(extras).encode()


def _mesh(mesh: d.Mesh) -> s.MeshbufMesh:
    numbers = {name: number for number, name in d.PRIMITIVES.items()}
    if mesh.primitive not in numbers:
        raise Error(f"{mesh.primitive!r} is none of {', '.join(numbers)}")
    return options(
        s.MeshbufMesh,
        name=mesh.name.encode(),
        object=mesh.object.encode(),
        primitive=numbers[mesh.primitive],
        first=mesh.first,
        count=mesh.count,
        material=_index(mesh.material),
        hidden=bool(mesh.hidden),
        extras=_json(mesh.extras),
    )


def _material(material: d.Material) -> s.MeshbufMaterial:
    colors = "diffuse", "specular", "ambient", "emissive"
    return options(
        s.MeshbufMaterial,
        name=material.name.encode(),
        **{name: _floats(getattr(material, name), 3, name) for name in colors},
        opacity=material.opacity,
        shininess=material.shininess,
        roughness=-1 if material.roughness is None else material.roughness,
        metallic=-1 if material.metallic is None else material.metallic,
        alphaMode=constant("ALPHA_", material.alpha_mode),
        alphaCutoff=material.alpha_cutoff,
        flags=material.double_sided * constants.MATERIAL_DOUBLE_SIDED
        | material.unlit * constants.MATERIAL_UNLIT,
        **{in_c: _optical_value(material, name) for name, in_c in d.OPTICS.items()},
        illumination=-1,
        sharpness=60,
        extras=_json(material.extras),
    )


def _optical_value(material: d.Material, name: str) -> Any:
    value, default = getattr(material, name), getattr(d.Material, name)
    return _floats(value, len(default), name) if isinstance(default, tuple) else value


def _texture(
    texture: d.Texture, material: int, slot: str, images: dict[d.Image, int]
) -> s.MeshbufTexture:
    """`images` numbers the images in the order in which textures first use them."""
    if not isinstance(texture, d.Texture) or not isinstance(texture.image, d.Image | None):
        raise TypeError(f"expected Texture(image=Image.of(pixels)) for the slot {slot!r}")
    return options(
        s.MeshbufTexture,
        material=material,
        slot=constant("SLOT_", slot),
        image=-1 if texture.image is None else images.setdefault(texture.image, len(images)),
        path=texture.path.encode(),
        scale=_floats(texture.scale, 2, "scale"),
        offset=_floats(texture.offset, 2, "offset"),
        wrap=tuple(constant("WRAP_", name) for name in texture.wrap),
        channel=constant("CHANNEL_", texture.channel),
        strength=texture.strength,
        texcoord=texture.texcoord,
        rotation=texture.rotation,
        nearest=texture.nearest,
        minFilter=texture.min_filter,
        gain=1,
    )


def _image(image: d.Image) -> s.MeshbufImage:
    if image.block_format:
        raise Error(
            f"the image {image.file!r} has blocks; give its file, or its pixels from `rgba`"
        )
    data = np.ascontiguousarray(image.data)
    return options(
        s.MeshbufImage,
        channels=data.shape[2] if data.ndim == 3 else 0,
        width=image.width,
        height=image.height,
        data=data.ctypes.data_as(c.c_void_p),
        size=data.nbytes,
        file=image.file.encode(),
    )


def _joint(joint: d.Joint) -> s.MeshbufJoint:
    translation, rotation, scale = joint.rest
    return options(
        s.MeshbufJoint,
        name=joint.name.encode(),
        parent=_index(joint.parent),
        rest=s.MeshbufTransform(
            _floats(translation, 3, "translation"),
            _floats(rotation, 4, "rotation"),
            _floats(scale, 3, "scale"),
        ),
        inverseBind=_floats(column_major(joint.inverse_bind).ravel().tolist(), 16, "inverse_bind"),
    )


def _animation(given: d.Animation | str) -> s.MeshbufAnimation:
    clip = d.Animation(given) if isinstance(given, str) else given
    return options(
        s.MeshbufAnimation,
        name=clip.name.encode(),
        seconds=clip.seconds,
        fps=clip.fps,
        loops=clip.loops,
    )


def _track(track: d.Track, animation: int) -> s.MeshbufTrack:
    times, values = (np.ascontiguousarray(own, np.float32) for own in (track.times, track.values))
    width = d.TRACK_WIDTHS.get(track.property, 3)
    if values.ndim > 1 and values.shape[-1] != width:
        raise Error(f"a track has values of the shape {values.shape}; expected {width} a row")
    return options(
        s.MeshbufTrack,
        animation=animation,
        targetType=constant("TARGET_", track.target_type),
        target=track.target,
        property=constant("PROPERTY_", track.property),
        interpolation=constant("INTERPOLATION_", track.interpolation),
        times=float_pointer(times),
        values=float_pointer(values),
        keyCount=times.size,
        floatCount=values.size,
    )
