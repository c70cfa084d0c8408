"""Loading from a path, from bytes or from a file object."""

from __future__ import annotations

import ctypes as c
import os
from collections.abc import Callable
from typing import IO, Any, Literal

import numpy as np

from ._header import constants
from ._header import structs as s
from ._library import AnyPath, Axis, Error, Handle, Owner, c_path, constant, lib, options
from ._model import Model

_Progress = c.CFUNCTYPE(c.c_int32, c.c_void_p, c.c_float)


class Source(Owner):
    """A folder or a zip archive for `load`'s `root`. Models from one source share their images."""

    def __init__(self, path: AnyPath) -> None:
        self._handle = Handle(lib.meshbufFreeSource, lib.meshbufOpenSource, c_path(path))

    @property
    def models(self) -> tuple[str, ...]:
        """The paths of the files whose names mark them as models, as `load` takes them.

        A folder that cannot be listed is given with a slash at its end; loading it tells why.
        """
        paths: list[str] = []
        while path := lib.meshbufGetSourceModel(self._handle, len(paths)):
            paths.append(os.fsdecode(path))
        return tuple(paths)


def load(
    source: AnyPath | bytes | bytearray | memoryview | IO[Any],
    *,
    root: AnyPath | Source | None = None,
    allow_outside_root: bool = False,
    textures: Literal["decode", "encoded", "skip"] = "decode",
    generate_normals: bool = False,
    generate_tangents: bool = False,
    recenter: bool = False,
    up_axis: Axis | None = None,
    file_up_axis: Axis | None = None,
    scale: float = 1,
    meters: bool = False,
    left_handed: bool = False,
    keep_scene: bool = False,
    keep_attributes: bool = False,
    keep_texcoords: bool = False,
    scene: int | str | None = None,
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
    """Loads a path, which may lead into a zip archive, or a model or an archive from bytes or
    from a file object.

    `root` is the folder that holds what the model names; bytes and file objects have none by
    default. With a `Source`, a path is one within it. An exception in `progress` cancels the load.
    The other options are those of MeshbufLoadOptions.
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
        | meters * constants.LOAD_METERS
        | left_handed * constants.LOAD_LEFT_HANDED
        | keep_scene * constants.LOAD_KEEP_SCENE
        | keep_attributes * constants.LOAD_KEEP_ATTRIBUTES
        | keep_texcoords * constants.LOAD_KEEP_TEXCOORDS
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
        scene=None if scene is None else str(scene).encode(),
    )
    try:
        is_path = isinstance(source, (str, os.PathLike))
        if root is not None and not is_path and not isinstance(root, Source):
            root = Source(root)
        if isinstance(root, Source):
            given.source = root._handle._as_parameter_
        elif root is not None:
            given.root = c_path(root)
        if isinstance(source, (str, os.PathLike)):
            return Model(lib.meshbufLoadFile, c_path(source), given)
        data = np.frombuffer(_content(source), np.uint8)
        if isinstance(name := getattr(source, "name", None), str):
            given.name = os.path.basename(name).encode(errors="replace")
        return Model(lib.meshbufLoadMemory, data.ctypes.data, data.size, given)
    except Error as error:
        raise (raised[0] if raised else error) from None


def _content(source: Any) -> Any:
    """A buffer as it is, or the rest of a file object."""
    try:
        return memoryview(source)
    except TypeError:
        if not hasattr(source, "read"):
            raise
    content = source.read()
    return content.encode() if isinstance(content, str) else content
