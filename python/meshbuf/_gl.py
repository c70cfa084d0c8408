"""Uploading and drawing, in whichever OpenGL context is current."""

from __future__ import annotations

import contextlib
import ctypes as c
import sys
import weakref
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._header import constants
from ._header import structs as s
from ._library import (
    Error,
    Floats,
    Handle,
    Owner,
    Status,
    WarningText,
    check,
    column_major,
    constant,
    find,
    float_pointer,
    handle,
    lib,
    options,
    unsigned,
    warnings,
)
from ._model import Model
from ._pose import Pose

Loader = Callable[[str], "int | None"]
_CLoader = c.CFUNCTYPE(c.c_void_p, c.c_char_p)


def function(library: c.CDLL, name: str, *arguments: Any) -> Callable[..., Any]:
    """One that returns a pointer."""
    found = library[name]
    found.restype, found.argtypes = c.c_void_p, arguments
    return found


def _current_loader() -> Loader:
    candidates = {
        "win32": [("opengl32", "wglGetCurrentContext", "wglGetProcAddress")],
        "darwin": [
            ("/System/Library/Frameworks/OpenGL.framework/OpenGL", "CGLGetCurrentContext", "")
        ],
    }.get(
        sys.platform,
        [
            ("libEGL.so.1", "eglGetCurrentContext", "eglGetProcAddress"),
            ("libGL.so.1", "glXGetCurrentContext", "glXGetProcAddressARB"),
        ],
    )
    for file, current, getter in candidates:
        with contextlib.suppress(OSError):
            if function(library := c.CDLL(file), current)():
                return _loader(library, getter)
    raise Error("no GL context is current on this thread", Status.NO_CONTEXT)


def _loader(library: c.CDLL, getter: str) -> Loader:
    def address_of(name: str) -> int | None:
        address = function(library, getter, c.c_char_p)(name.encode()) if getter else None
        # WGL leaves the oldest functions to its library, and macOS all.
        return address or c.cast(getattr(library, name, 0), c.c_void_p).value

    return address_of


def frame_bounds(
    bounds: ArrayLike,
    up_axis: str = "y",
    *,
    aspect: float = 1,
    yaw: float = 0.6,
    pitch: float = 0.35,
) -> Floats:
    """A view-projection matrix that shows a box. The angles are in radians."""
    corners, out = (
        np.array(bounds, np.float32, order="C").reshape(2, 3),
        np.empty((4, 4), np.float32),
    )
    view = constant("AXIS_", up_axis), aspect, yaw, pitch
    check(lib.meshbufFrameBounds(*map(float_pointer, corners), *view, float_pointer(out)))
    return out.T


def _program(program: Any) -> int:
    return int(getattr(program, "glo", program) or 0)


class Gl(Owner):
    """The context that is current on this thread, whether PyOpenGL's, moderngl's or a window's.

    `loader` is only needed for a context that EGL, GLX, WGL and CGL do not know. The collector may
    run with any context current, so a dropped GPU model is only deleted by the next upload or by
    `close`. Without that, the objects go with their context.
    """

    def __init__(self, loader: Loader | None = None) -> None:
        address_of = loader or _current_loader()
        self._dropped: list[Any] = []
        self._uploaded: weakref.WeakSet[Handle] = weakref.WeakSet()
        address = c.cast(_CLoader(lambda name: address_of(name.decode())), c.c_void_p)
        self._handle = Handle(_abandon, lib.meshbufCreateGl, address, None)

    def _collect(self) -> None:
        while self._dropped:
            lib.meshbufFreeGpuModel(self._dropped.pop())

    def upload(
        self,
        model: Model,
        *,
        srgb: bool = False,
        skinning: str | None = None,
        anisotropy: int = 0,
        in_steps: bool = False,
    ) -> GpuModel:
        """`skinning` forces a route: "uniforms", "texture" or "cpu". With `in_steps`, the data is
        left to `GpuModel.continue_upload`."""
        self._collect()
        given = options(
            s.MeshbufUploadOptions,
            flags=srgb * constants.UPLOAD_SRGB | in_steps * constants.UPLOAD_IN_STEPS,
            skinning=constant("SKINNING_", skinning),
            anisotropy=anisotropy,
        )
        return GpuModel(self, model, given)

    def bind_attributes(self, program: Any) -> None:
        """Gives aPosn and the other inputs of a GL name or a moderngl program their locations."""
        check(lib.meshbufBindAttributes(handle(self, Gl), _program(program), None))

    def close(self) -> None:
        """Also closes its models. Call it with the context current."""
        for uploaded in list(self._uploaded):
            uploaded.close()
        self._collect()
        self._handle._free = lib.meshbufFreeGl
        self._handle.close()

    def __enter__(self) -> Gl:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _abandon(
    pointer: Any, abandon: Any = lib.meshbufAbandonGl, free: Any = lib.meshbufFreeGl
) -> None:
    abandon(pointer)
    free(pointer)


class GpuModel(Owner):
    """A model's GL objects. `Gl.upload` makes one."""

    def __init__(self, gl: Gl, model: Model, given: s.MeshbufUploadOptions) -> None:
        owners = handle(gl, Gl), handle(model, Model)
        self._gl, self._meshes, self._variants = gl, model.meshes, model.variants
        self._handle = Handle(gl._dropped.append, lib.meshbufUpload, *owners, given)
        gl._uploaded.add(self._handle)
        self.warnings: tuple[WarningText, ...] = warnings(
            self._handle, lib.meshbufGetGpuWarningKind, lib.meshbufGetGpuWarning
        )
        self.skinning_glsl: str = lib.meshbufGetSkinningGlsl(self._handle).decode()

    def continue_upload(self, budget: int) -> int:
        """Sends about that many more bytes, and returns how many are left. Draw once that is 0."""
        left, size = c.c_size_t(), unsigned("budget", budget, 8 * c.sizeof(c.c_size_t))
        check(lib.meshbufContinueUpload(handle(self, GpuModel), size, c.byref(left)))
        return left.value

    def set_variant(self, variant: int | str | None) -> None:
        """Gives the meshes the materials of one of the model's variants, or their usual ones."""
        number = -1 if variant is None else find(self._variants, variant, "variant")
        check(lib.meshbufSetGpuVariant(handle(self, GpuModel), number))

    def draw(
        self,
        view_projection: ArrayLike | None = None,
        *,
        pose: Pose | None = None,
        model: ArrayLike | None = None,
        instances: ArrayLike | None = None,
        program: Any = None,
        mesh: int | str | None = None,
        unlit: bool = False,
        meshes: Iterable[int | str] | None = None,
        frustum_cull: bool = False,
        poses: Iterable[Pose] | None = None,
        cull_back_faces: bool = False,
        keep_samplers: bool = False,
        whole_materials: bool = False,
        lod: int = 0,
        lod_pixels: float = 0,
    ) -> None:
        """Draws all meshes that are not hidden, a list of them, or one. Without a camera it frames
        the model in the viewport, and without a program, a GL name or moderngl's, it uses the
        preview program. `poses` has one pose for each of `instances`. With `lod_pixels`, each
        copy gets the coarsest level of detail whose error takes no more pixels than that."""
        flags = (
            unlit * constants.DRAW_UNLIT
            | frustum_cull * constants.DRAW_FRUSTUM_CULL
            | cull_back_faces * constants.DRAW_CULL_BACK_FACES
            | keep_samplers * constants.DRAW_KEEP_SAMPLERS
            | whole_materials * constants.DRAW_WHOLE_MATERIALS
        )
        given = options(s.MeshbufDrawOptions, flags=flags, program=_program(program))
        given.lod, given.lodPixels = unsigned("lod", lod), lod_pixels
        if mesh is not None and meshes is not None:
            raise Error("give `mesh` or `meshes`, not both")
        if (wanted_meshes := meshes if mesh is None else [mesh]) is not None:
            numbers = [find(self._meshes, own, "mesh") for own in wanted_meshes]
            listed = (c.c_uint32 * (len(numbers) + 1))(*numbers)
            given.meshes, given.meshCount = c.addressof(listed), len(numbers)
            given.flags |= constants.DRAW_LISTED_MESHES
        given.pose = None if pose is None else handle(pose, Pose)._as_parameter_
        wanted = dict(viewProjection=view_projection, model=model, instances=instances)
        matrices = {field: column_major(it) for field, it in wanted.items() if it is not None}
        if any(values.size != 16 for field, values in matrices.items() if field != "instances"):
            raise Error("`view_projection` and `model` are one matrix each")
        for field, values in matrices.items():
            setattr(given, field, values.ctypes.data)
        given.instanceCount = matrices["instances"].size // 16 if "instances" in matrices else 0
        if poses is not None:
            handles = [handle(own, Pose) for own in poses]
            if len(handles) != given.instanceCount:
                raise Error(f"there are {len(handles)} poses for {given.instanceCount} instances")
            addresses = (c.c_void_p * (len(handles) + 1))(*(own._as_parameter_ for own in handles))
            given.poses = c.addressof(addresses)
        check(lib.meshbufDraw(handle(self, GpuModel), given))

    def bind(self) -> None:
        """Leaves the buffers bound and the arrays enabled, for your own draw calls."""
        check(lib.meshbufBind(handle(self, GpuModel)))

    def close(self) -> None:
        """Call it with the context current."""
        self._handle.close()
        self._gl._collect()
