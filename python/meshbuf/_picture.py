"""A pose as a PNG for notebooks, drawn through EGL with no window."""

from __future__ import annotations

import ctypes as c
import struct
import zlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._gl import Gl, frame_bounds, function
from ._library import Error, notebook_picture
from ._model import Model
from ._pose import Pose

WIDTH, HEIGHT, OVERSAMPLING = 480, 360, 2
_SURFACELESS, _OPENGL_API = 0x31DD, 0x30A2
_FRAMEBUFFER, _RENDERBUFFER, _RGBA, _UNSIGNED_BYTE = 0x8D40, 0x8D41, 0x1908, 0x1401
# The format and the attachment point of colour, then of depth.
_TARGETS = [(0x8058, 0x8CE0), (0x81A6, 0x8D00)]
_COLOR_AND_DEPTH = 0x4100


@notebook_picture.register
def _model_png(model: Model) -> bytes | None:
    return _pose_png(Pose(model))


@notebook_picture.register
def _pose_png(pose: Pose) -> bytes | None:
    """None where there is no EGL or nothing to draw, and the notebook shows text instead."""
    try:
        # On its own thread, it leaves the caller's current context alone.
        with ThreadPoolExecutor(1) as thread:
            large = thread.submit(_in_new_context, pose).result()
    except (OSError, AttributeError, Error):
        return None
    pixels = large[::-1].reshape(HEIGHT, OVERSAMPLING, WIDTH, OVERSAMPLING, 4).mean(axis=(1, 3))
    rows = np.pad(pixels[..., :3].round().astype(np.uint8).reshape(HEIGHT, -1), [(0, 0), (1, 0)])
    header = b"IHDR" + struct.pack(">2I5B", WIDTH, HEIGHT, 8, 2, 0, 0, 0)
    chunks = [header, b"IDAT" + zlib.compress(rows.tobytes()), b"IEND"]
    framed = (
        struct.pack(">I", len(it) - 4) + it + struct.pack(">I", zlib.crc32(it)) for it in chunks
    )
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


def _in_new_context(pose: Pose) -> NDArray[np.uint8]:
    egl, pointer = c.CDLL("libEGL.so.1"), c.c_void_p
    display = pointer(function(egl, "eglGetPlatformDisplay")(_SURFACELESS, None, None))
    if not (egl.eglInitialize(display, None, None) and egl.eglBindAPI(_OPENGL_API)):
        raise OSError("EGL has no display")
    context = pointer(function(egl, "eglCreateContext")(display, None, None, None))
    try:
        if not (context and egl.eglMakeCurrent(display, None, None, context)):
            raise OSError("EGL has no context")
        find = function(egl, "eglGetProcAddress", c.c_char_p)
        return _draw(
            pose, lambda name, *arguments: c.CFUNCTYPE(None)(find(name.encode()))(*arguments)
        )
    finally:
        egl.eglMakeCurrent(display, None, None, None)
        egl.eglDestroyContext(display, context)


def _draw(pose: Pose, call: Callable[..., Any]) -> NDArray[np.uint8]:
    size, name = (WIDTH * OVERSAMPLING, HEIGHT * OVERSAMPLING), c.c_uint()
    call("glGenFramebuffers", 1, c.byref(name))
    call("glBindFramebuffer", _FRAMEBUFFER, name)
    for kind, place in _TARGETS:
        call("glGenRenderbuffers", 1, c.byref(name))
        call("glBindRenderbuffer", _RENDERBUFFER, name)
        call("glRenderbufferStorage", _RENDERBUFFER, kind, *size)
        call("glFramebufferRenderbuffer", _FRAMEBUFFER, place, _RENDERBUFFER, name)
    call("glViewport", 0, 0, *size)
    call("glClearColor", *map(c.c_float, (0.30, 0.38, 0.49, 1)))
    call("glClear", _COLOR_AND_DEPTH)
    with Gl() as gl:
        gpu = gl.upload(pose.model, srgb=pose.model.format == "gltf")
        view = frame_bounds(pose.shown_bounds, pose.model.up_axis, aspect=WIDTH / HEIGHT)
        gpu.draw(view, pose=pose)
    pixels = np.empty((size[1], size[0], 4), np.uint8)
    call("glReadPixels", 0, 0, *size, _RGBA, _UNSIGNED_BYTE, c.c_void_p(pixels.ctypes.data))
    return pixels
