"""Loading, and what a model holds."""

from __future__ import annotations

import ctypes as c
import itertools
import os
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from . import _descriptions as d
from ._header import constants
from ._header import structs as s
from ._library import (
    Error,
    Floats,
    Handle,
    NotFoundError,
    Owner,
    Status,
    c_path,
    check,
    constant,
    handle,
    lib,
    name_of,
    notebook_picture,
    options,
    unsigned,
    view,
)

AnyPath = str | os.PathLike[str]
Axis = Literal["x", "y", "z"]
_Progress = c.CFUNCTYPE(c.c_int32, c.c_void_p, c.c_float)
_Warning = c.CFUNCTYPE(None, c.c_void_p, c.c_char_p)
_STANDARD = {
    "position": (0, 3),
    "texcoord": (1, 2),
    "normal": (2, 3),
    "tangent": (3, 4),
    "bitangent": (4, 3),
}


def load(
    source: AnyPath | bytes | bytearray | memoryview,
    *,
    root: AnyPath | None = None,
    allow_outside_root: bool = False,
    textures: Literal["decode", "encoded", "skip"] = "decode",
    generate_normals: bool = False,
    generate_tangents: bool = False,
    recenter: bool = False,
    up_axis: Axis | None = None,
    file_up_axis: Axis | None = None,
    scale: float = 1,
    uv_origin: Literal["top_left", "bottom_left"] | None = None,
    index_size: Literal[1, 2, 4] | None = None,
    threads: int = 0,
    shortcode: int = 0,
    vertex_count: int = 0,
    index_count: int = 0,
    max_memory: int = 0,
    max_unpacked_bytes: int = 0,
    max_pixels: int = 0,
    max_joints: int = 0,
    max_frames: int = 0,
    max_node_depth: int = 0,
    max_files: int = 0,
    progress: Callable[[float], object] | None = None,
) -> Model:
    """Loads a path, which may lead into a zip archive, or the bytes of a model or of an archive.

    `root` is the folder that holds what the model names; bytes have none by default. An exception
    in `progress` cancels the load. The other options are those of MeshbufLoadOptions.
    """
    raised: list[BaseException] = []

    def report(_: object, fraction: float) -> bool:
        try:
            if progress:
                progress(fraction)
        except BaseException as error:
            raised.append(error)
        return bool(raised)

    if scale == 0:
        raise Error("the scale is 0; it must be positive")
    given = options(
        s.MeshbufLoadOptions,
        flags=generate_normals * constants.LOAD_GENERATE_NORMALS
        | generate_tangents * constants.LOAD_GENERATE_TANGENTS
        | recenter * constants.LOAD_RECENTER
        | allow_outside_root * constants.LOAD_ALLOW_OUTSIDE_ROOT,
        progress=c.cast(_Progress(report), c.c_void_p) if progress else None,
        textures=constant("TEXTURES_", textures),
        upAxis=constant("AXIS_", up_axis),
        fileUpAxis=constant("AXIS_", file_up_axis),
        scale=scale,
        uvOrigin=constant("UV_", uv_origin),
        indexSize=index_size or 0,
        threads=threads,
        shortcode=shortcode,
        vertexCount=vertex_count,
        indexCount=index_count,
        maxMemory=max_memory,
        maxUnpackedBytes=max_unpacked_bytes,
        maxPixels=max_pixels,
        maxJoints=max_joints,
        maxFrames=max_frames,
        maxNodeDepth=max_node_depth,
        maxFiles=max_files,
    )
    try:
        if isinstance(source, (str, os.PathLike)):
            given.root = None if root is None else c_path(root)
            return Model(lib.meshbufLoadFile, c_path(source), given)
        folder = (
            None
            if root is None
            else Handle(lib.meshbufFreeSource, lib.meshbufOpenSource, c_path(root))
        )
        given.source = folder and folder._as_parameter_
        data = np.frombuffer(source, np.uint8)
        return Model(lib.meshbufLoadMemory, data.ctypes.data, data.size, given)
    except Error as error:
        raise (raised[0] if raised else error) from None


class Model(Owner):
    """A loaded model. It never changes, and any thread may use it. `load` makes one."""

    def __init__(self, create: Callable[..., int], *arguments: Any) -> None:
        self._handle = Handle(lib.meshbufFreeModel, create, *arguments)
        info = self._info = lib.meshbufGetInfo(self._handle).contents
        self.format: str = name_of("FORMAT_", info.format)
        self.up_axis: str = name_of("AXIS_", info.upAxis)
        self.uv_origin: str = name_of("UV_", info.uvOrigin)
        self.meters_per_unit: float | None = info.metersPerUnit or None
        self.bounds: Floats = np.array([info.boundsMin, info.boundsMax], np.float32)
        self.offset: tuple[float, ...] = tuple(info.offset)
        self.warnings: tuple[str, ...] = tuple(
            it.decode() for it in self._each(lib.meshbufGetWarning)
        )

    def _each(self, getter: Callable[..., Any]) -> Iterator[Any]:
        found = itertools.takewhile(bool, (getter(self._handle, n) for n in itertools.count()))
        return (getattr(it, "contents", it) for it in found)

    def _buffer(self, getter: Callable[..., int], dtype: Any) -> NDArray[Any]:
        size = c.c_size_t()
        return view(self._handle, getter(self._handle, c.byref(size)), size.value, dtype)

    @cached_property
    def attributes(self) -> dict[str, d.Attribute]:
        return {it.name: it for it in map(d.attribute, self._each(lib.meshbufGetAttribute))}

    @cached_property
    def vertices(self) -> NDArray[np.void]:
        """As stored, with a field for each attribute. `decode` undoes any packing."""
        own = self.attributes.values()
        layout = dict(names=[it.name for it in own], offsets=[it.offset for it in own])
        formats = [(it.dtype, (it.components,)) for it in own]
        stride = lib.meshbufGetLayout(self._handle).contents.stride
        return self._buffer(
            lib.meshbufGetVertexData, dict(layout, formats=formats, itemsize=stride)
        )

    @cached_property
    def indices(self) -> NDArray[np.unsignedinteger[Any]] | None:
        """Those of all meshes, or None if the vertices are drawn in order."""
        size = self._info.indexSize
        return self._buffer(lib.meshbufGetIndexData, f"u{size}") if size else None

    @cached_property
    def triangles(self) -> NDArray[np.unsignedinteger[Any]]:
        """Three vertex numbers a row."""
        count = 3 * self._info.triangleCount
        corners = np.arange(count, dtype=np.uint32) if self.indices is None else self.indices
        return corners[:count].reshape(-1, 3)

    @cached_property
    def meshes(self) -> tuple[d.Mesh, ...]:
        return tuple(map(d.mesh, self._each(lib.meshbufGetMesh)))

    @cached_property
    def images(self) -> tuple[d.Image, ...]:
        return tuple(d.image(it, self._handle) for it in self._each(lib.meshbufGetImage))

    @cached_property
    def materials(self) -> tuple[d.Material, ...]:
        found = enumerate(self._each(lib.meshbufGetMaterial))
        return tuple(d.material(it, n, self._handle, self.images) for n, it in found)

    @cached_property
    def joints(self) -> tuple[d.Joint, ...]:
        return tuple(map(d.joint, self._each(lib.meshbufGetJoint)))

    @cached_property
    def attachments(self) -> tuple[d.Attachment, ...]:
        return tuple(map(d.attachment, self._each(lib.meshbufGetAttachment)))

    @cached_property
    def morph_targets(self) -> tuple[d.MorphTarget, ...]:
        return tuple(map(d.morph_target, self._each(lib.meshbufGetMorphTarget)))

    @cached_property
    def animations(self) -> tuple[d.Animation, ...]:
        return tuple(map(d.animation, self._each(lib.meshbufGetAnimation)))

    @cached_property
    def metadata(self) -> tuple[tuple[str, str], ...]:
        return tuple(
            (it.key.decode(), it.value.decode()) for it in self._each(lib.meshbufGetMetadata)
        )

    @property
    def glsl(self) -> str:
        """Vertex shader text that declares the inputs and undoes their packing."""
        return str(lib.meshbufGetGlsl(self._handle).decode())

    def decode(self, attribute: str = "position") -> Floats:
        """A new array with an attribute of every vertex as floats."""
        known = {it.name: (it.id, it.components) for it in self.attributes.values()} | _STANDARD
        if attribute not in known:
            raise NotFoundError(f"the model has no attribute {attribute!r}", Status.NOT_FOUND)
        out = np.empty((self._info.vertexCount, known[attribute][1]), np.float32)
        check(
            lib.meshbufDecodeAttribute(self._handle, *known[attribute], out.ctypes.data, out.size)
        )
        return out

    def with_animations(self, other: Model) -> Model:
        """A model that shares this one's data and also has the clips of another file."""
        return Model(lib.meshbufAddAnimations, self._handle, handle(other, Model))

    def optimized(self, *, threads: int = 0) -> Model:
        """The same triangles in an order that draws faster."""
        return Model(lib.meshbufOptimize, self._handle, unsigned("threads", threads))

    def quantized(self, shortcode: int = 0, *, threads: int = 0) -> Model:
        """With vertices as small as cannot be seen, or as an obj2buf shortcode says."""
        return Model(
            lib.meshbufQuantize,
            self._handle,
            unsigned("shortcode", shortcode),
            unsigned("threads", threads),
        )

    def save(self, path: AnyPath, *, textures_outside: bool = False) -> list[str]:
        """Writes .glb, .mbuf, .mm3d or .obj, and returns what the format could not hold."""
        lost: list[str] = []
        warning = c.cast(_Warning(lambda _, text: lost.append(text.decode())), c.c_void_p)
        flags = textures_outside * constants.SAVE_TEXTURES_OUTSIDE
        check(
            lib.meshbufSave(
                self._handle,
                c_path(path),
                options(s.MeshbufSaveOptions, flags=flags, warning=warning),
            )
        )
        return lost

    def __repr__(self) -> str:
        it = self._info
        counts = f"{it.vertexCount} vertices, {it.triangleCount} triangles, {it.meshCount} meshes"
        return f"<meshbuf.Model {self.format}: {counts}, {it.animationCount} animations>"

    def _repr_png_(self) -> bytes | None:
        return notebook_picture(self)
