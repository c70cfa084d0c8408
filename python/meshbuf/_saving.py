"""Saving to a path, a file object or a dict."""

from __future__ import annotations

import ctypes as c
import io
import os
from collections.abc import MutableMapping
from typing import IO

from ._header import constants
from ._header import structs as s
from ._library import AnyPath, Error, Handle, WarningText, c_path, check, lib, options, warning

_Warning = c.CFUNCTYPE(None, c.c_void_p, c.c_uint32, c.c_char_p)
_Write = c.CFUNCTYPE(c.c_int32, c.c_void_p, c.c_char_p, c.c_void_p, c.c_size_t)


def save(
    model: Handle,
    target: AnyPath | IO[bytes] | MutableMapping[str, bytes],
    name: str | None,
    flags: int,
) -> list[WarningText]:
    lost: list[WarningText] = []
    given = options(
        s.MeshbufSaveOptions,
        flags=flags,
        warningWithKind=c.cast(
            _Warning(lambda _, kind, text: lost.append(warning(kind, text))), c.c_void_p
        ),
    )
    if isinstance(target, (str, bytes, os.PathLike)):
        if name is not None:
            raise Error("a path is its own name; `name` is for a file object or a dict")
        check(lib.meshbufSave(model, c_path(target), given))
        return lost
    name = name or getattr(target, "name", None)
    if not isinstance(name, str):
        raise Error('give a `name` such as "model.glb", whose ending chooses the format')
    files = _files(model, name, given)
    if isinstance(target, MutableMapping):
        folder = os.path.dirname(name)
        for own, content in files.items():
            target[own if own == name else os.path.join(folder, own)] = content
        return lost
    _write_all(target, files.pop(name))
    for companion in files:
        cause = f"{name}: a file object cannot hold {companion!r} too; save to a dict or a path"
        lost.append(warning(constants.WARNING_SKIPPED_MATERIAL, cause.encode()))
    return lost


def _write_all(target: IO[bytes], content: bytes) -> None:
    """A file object without a buffer may take only a part at a time."""
    done = 0
    while done < len(content):
        written = target.write(content[done : done + 2**20])
        if not written and isinstance(target, io.RawIOBase):
            raise BlockingIOError(f"the file took only {done} of {len(content)} bytes")
        done += written or 2**20


def _files(model: Handle, name: str, given: s.MeshbufSaveOptions) -> dict[str, bytes]:
    files: dict[str, bytes] = {}
    raised: list[BaseException] = []

    def keep(_: object, path: bytes, data: int, size: int) -> bool:
        # ctypes would print an exception and go on, and the file would be lost.
        try:
            files[path.decode()] = bytes((c.c_char * size).from_address(data))
        except BaseException as error:
            raised.append(error)
        return bool(raised)

    status = lib.meshbufSaveMemory(model, c_path(name), given, _Write(keep), None)
    if raised:
        raise raised[0]
    check(status)
    return files
