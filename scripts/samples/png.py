"""Paints a PNG image from a function of its pixels."""

from __future__ import annotations

import struct
import zlib
from collections.abc import Callable
from pathlib import Path

Color = tuple[int, int, int, int]


def encode(width: int, height: int, pixels: bytes, level: int = 9) -> bytes:
    """`pixels` are RGBA, with the top row first."""

    def chunk(name: bytes, data: bytes) -> bytes:
        return struct.pack(f">I4s{len(data)}sI", len(data), name, data, zlib.crc32(name + data))

    rows = (b"\0" + pixels[4 * width * y : 4 * width * (y + 1)] for y in range(height))
    return (
        b"\x89PNG\r\n\x1a\n"
        + chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 6, 0, 0, 0))
        + chunk(b"IDAT", zlib.compress(b"".join(rows), level))
        + chunk(b"IEND", b"")
    )


def paint(path: Path, width: int, height: int, color: Callable[[int, int], Color]) -> None:
    """`color` gets x and y, counted from the top left, and returns RGBA."""
    pixels = bytes(c for y in range(height) for x in range(width) for c in color(x, y))
    path.write_bytes(encode(width, height, pixels))
