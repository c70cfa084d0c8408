"""Small files that the tests make for themselves."""

import io
import struct
import zipfile

import numpy as np
from PIL import Image

TRIANGLE = "v 0 0 0\nv 1 0 0\nv 0 1 0\n"

# Fills clip space, facing the viewer, with the whole image on it.
QUAD = """\
v -1 -1 {z}
v 1 -1 {z}
v 1 1 {z}
v -1 1 {z}
vt 0 0
vt 1 0
vt 1 1
vt 0 1
vn 0 0 1
f -4/-4/-1 -3/-3/-1 -2/-2/-1 -1/-1/-1
"""


def quad(material="m", z=0):
    return f"mtllib model.mtl\nusemtl {material}\n" + QUAD.format(z=z)


def pattern(width, height, channels):
    """The pixels that every image of the OBJ test data has."""
    y, x = np.mgrid[:height, :width]
    planes = [20 * x + 10, 20 * y + 10, 200 + 0 * x, 255 - 20 * y]
    chosen = {1: [0], 2: [0, 3], 3: [0, 1, 2], 4: [0, 1, 2, 3]}[channels]
    return np.stack([planes[n] for n in chosen], axis=2).astype("u1")


def as_rgba(pixels):
    opaque = np.full((*pixels.shape[:2], 1), 255, "u1")
    order = {1: [0, 0, 0, 1], 2: [0, 0, 0, 1], 3: [0, 1, 2, 3], 4: [0, 1, 2, 3]}[pixels.shape[2]]
    return np.concatenate([pixels, opaque], axis=2)[..., order]


def encode(pixels, kind="png", **options):
    pixels = np.asarray(pixels, "u1")
    out = io.BytesIO()
    Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels).save(out, kind, **options)
    return out.getvalue()


def solid(*color):
    return encode([[color]])


def archive(files, method=zipfile.ZIP_DEFLATED):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", method) as writer:
        for name, body in files.items():
            writer.writestr(name, body)
    return out.getvalue()


def write_tree(folder, files):
    for name, body in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(body.encode() if isinstance(body, str) else body)
    return folder


def obj2buf(shortcode, entries, stride, vertices, indices=(), index_type="u2", packs=(0, 0)):
    """A little-endian buffer with the current header. An entry is id, components, type, offset."""
    vertices, indices = bytes(vertices), np.asarray(indices, index_type)
    start = 54 + 4 * len(entries)
    sizes = [start, len(vertices), start + len(vertices), indices.nbytes, indices.size]
    fields = [0xBDA7, shortcode, *sizes, 1, 1, 1, 0, 0, 0, *packs, stride, len(entries)]
    header = struct.pack("<H6I6f4B", *fields) + bytes(np.array(entries, "u1"))
    return header + vertices + indices.tobytes()


def triangle_buffer(indices=(0, 1, 2)):
    positions = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0]], "f4")
    return obj2buf(0x8000C040, [(0, 3, 8, 0)], 12, positions, indices)


def grid(side):
    """A square of side * side vertices that fills clip space, each with its own colour."""
    steps = np.linspace(0, 1, side)
    lines = [f"v {2 * x - 1:.5f} {2 * y - 1:.5f} 0 {x:.4f} {y:.4f} 0" for y in steps for x in steps]
    cells = (y * side + x + 1 for y in range(side - 1) for x in range(side - 1))
    return "\n".join(lines + [f"f {n} {n + 1} {n + side + 1} {n + side}" for n in cells]) + "\n"
