"""Pictures of a model or a pose, drawn through EGL with no window."""

from __future__ import annotations

import ctypes as c
import struct
import zlib
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._gl import Gl, frame_bounds, function
from ._library import Error, Status, notebook_picture
from ._model import Model
from ._pose import Pose

OVERSAMPLING = 2
_SURFACELESS, _OPENGL_API = 0x31DD, 0x30A2
_FRAMEBUFFER, _RENDERBUFFER, _RGBA, _UNSIGNED_BYTE = 0x8D40, 0x8D41, 0x1908, 0x1401
# The format and the attachment point of colour, then of depth.
_TARGETS = [(0x8058, 0x8CE0), (0x81A6, 0x8D00)]
_COLOR_AND_DEPTH, _MAX_RENDERBUFFER_SIZE, _FRAMEBUFFER_COMPLETE = 0x4100, 0x84E8, 0x8CD5

Pixels = NDArray[np.uint8]
# Calls the GL function of a name.
Call = Callable[..., int]


def render(
    subject: Model | Pose,
    size: tuple[int, int] = (480, 360),
    *,
    view_projection: ArrayLike | None = None,
    yaw: float = 0.6,
    pitch: float = 0.35,
    background: Sequence[float] = (0.30, 0.38, 0.49),
    variant: int | str | None = None,
    lod: int = 0,
    unlit: bool = False,
    cull_back_faces: bool | None = None,
) -> Pixels:
    """Draws with the preview program, and returns rows by columns by red, green and blue, top row
    first. `size` is the width and the height. Without `view_projection`, it frames the subject from
    the two angles, in radians. By default it culls back faces for glTF files alone. It needs EGL,
    and leaves the caller's own context alone."""
    pose = subject if isinstance(subject, Pose) else Pose(subject)
    model, (width, height) = pose.model, size
    if min(size) < 1:
        raise Error(f"a picture cannot be {width} by {height} pixels")
    if len(background) != 3:
        raise Error(f"background has {len(background)} numbers; expected 3")
    culls = model.format == "gltf" if cull_back_faces is None else cull_back_faces
    if view_projection is None:
        view_projection = frame_bounds(
            pose.shown_bounds, model.up_axis, aspect=width / height, yaw=yaw, pitch=pitch
        )

    def draw(call: Call) -> Pixels:
        large = width * OVERSAMPLING, height * OVERSAMPLING
        _bind_canvas(call, large, background)
        with Gl() as gl:
            gpu = gl.upload(model, srgb=model.color_space == "linear")
            gpu.set_variant(variant)
            gpu.draw(view_projection, pose=pose, lod=lod, unlit=unlit, cull_back_faces=culls)
        pixels = np.empty((large[1], large[0], 4), np.uint8)
        call("glReadPixels", 0, 0, *large, _RGBA, _UNSIGNED_BYTE, c.c_void_p(pixels.ctypes.data))
        return pixels

    # On its own thread, it leaves the caller's current context alone.
    with ThreadPoolExecutor(1) as thread:
        drawn = thread.submit(_in_new_context, draw).result()
    samples = drawn[::-1, :, :3].reshape(height, OVERSAMPLING, width, OVERSAMPLING, 3)
    return np.asarray(samples.mean(axis=(1, 3), dtype=np.float32).round(), np.uint8)


@notebook_picture.register(Model)
@notebook_picture.register(Pose)
def _png(subject: Model | Pose) -> bytes | None:
    """None where there is no EGL or nothing to draw, and the notebook shows text instead."""
    try:
        pixels = render(subject)
    except Error:
        return None
    height, width, _ = pixels.shape
    rows = np.pad(pixels.reshape(height, -1), [(0, 0), (1, 0)])
    header = b"IHDR" + struct.pack(">2I5B", width, height, 8, 2, 0, 0, 0)
    chunks = [header, b"IDAT" + zlib.compress(rows.tobytes()), b"IEND"]
    framed = (
        struct.pack(">I", len(it) - 4) + it + struct.pack(">I", zlib.crc32(it)) for it in chunks
    )
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


def _in_new_context(draw: Callable[[Call], Pixels]) -> Pixels:
    try:
        egl = c.CDLL("libEGL.so.1")
        get_display = function(egl, "eglGetPlatformDisplay")
    except (OSError, AttributeError) as error:
        raise Error(f"rendering needs EGL 1.5: {error}", Status.NO_CONTEXT) from None
    display = c.c_void_p(get_display(_SURFACELESS, None, None))
    if not (egl.eglInitialize(display, None, None) and egl.eglBindAPI(_OPENGL_API)):
        raise Error("EGL has no display that needs no window", Status.NO_CONTEXT)
    context = c.c_void_p(function(egl, "eglCreateContext")(display, None, None, None))
    try:
        if not (context and egl.eglMakeCurrent(display, None, None, context)):
            raise Error("EGL has no OpenGL context", Status.NO_CONTEXT)
        find = function(egl, "eglGetProcAddress", c.c_char_p)
        return draw(lambda name, *given: int(c.CFUNCTYPE(c.c_uint)(find(name.encode()))(*given)))
    finally:
        egl.eglMakeCurrent(display, None, None, None)
        egl.eglDestroyContext(display, context)


def _bind_canvas(call: Call, size: tuple[int, int], background: Sequence[float]) -> None:
    name, limit = c.c_uint(), c.c_int()
    call("glGetIntegerv", _MAX_RENDERBUFFER_SIZE, c.byref(limit))
    if max(size) > limit.value:
        most = limit.value // OVERSAMPLING
        raise Error(f"a picture's side can be {most} pixels at most", Status.TOO_LARGE)
    call("glGenFramebuffers", 1, c.byref(name))
    call("glBindFramebuffer", _FRAMEBUFFER, name)
    for kind, place in _TARGETS:
        call("glGenRenderbuffers", 1, c.byref(name))
        call("glBindRenderbuffer", _RENDERBUFFER, name)
        call("glRenderbufferStorage", _RENDERBUFFER, kind, *size)
        call("glFramebufferRenderbuffer", _FRAMEBUFFER, place, _RENDERBUFFER, name)
    if call("glCheckFramebufferStatus", _FRAMEBUFFER) != _FRAMEBUFFER_COMPLETE:
        raise Error("there is no memory for a picture of that size", Status.OUT_OF_MEMORY)
    call("glViewport", 0, 0, *size)
    call("glClearColor", *map(c.c_float, (*background, 1)))
    call("glClear", _COLOR_AND_DEPTH)
