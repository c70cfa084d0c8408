"""Paints a PNG image from a function of its pixels."""

from __future__ import annotations

import struct
import zlib
from collections.abc import Callable
from pathlib import Path

Color = tuple[int, int, int, int]


def paint(path: Path, width: int, height: int, color: Callable[[int, int], Color]) -> None:
    """`color` gets x and y, counted from the top left, and returns RGBA."""

    def chunk(name: bytes, data: bytes) -> bytes:
        return struct.pack(f">I4s{len(data)}sI", len(data), name, data, zlib.crc32(name + data))

    rows = (b"\0" + bytes(c for x in range(width) for c in color(x, y)) for y in range(height))
    path.write_bytes(
        b"\x89PNG\r\n\x1a\n"
        + chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 6, 0, 0, 0))
        + chunk(b"IDAT", zlib.compress(b"".join(rows), 9))
        + chunk(b"IEND", b"")
    )
