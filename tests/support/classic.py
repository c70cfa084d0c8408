"""Small PLY, STL, MD2, MD3 and MD5 files, whose right results are easy to work out."""

import struct

import numpy as np

CODES = dict(char="b", uchar="B", short="h", ushort="H", int="i", uint="I", float="f", double="d")
ENCODINGS = {"ascii": "", "binary_little_endian": "<", "binary_big_endian": ">"}


def ply(*elements, encoding="ascii", comments=()):
    """Each element is a name, its properties between commas, and rows."""
    head = ["ply", f"format {encoding} 1.0", *(f"comment {line}" for line in comments)]
    body = b""
    for name, properties, rows in elements:
        properties = [own.split() for own in properties.split(",")]
        head += [f"element {name} {len(rows)}", *(" ".join(["property", *p]) for p in properties)]
        for row in rows:
            typed = []
            for words, value in zip(properties, row, strict=True):
                if words[0] == "list":
                    typed += [(words[1], len(value)), *((words[2], item) for item in value)]
                else:
                    typed.append((words[0], value))
            if order := ENCODINGS[encoding]:
                body += b"".join(struct.pack(order + CODES[kind], value) for kind, value in typed)
            else:
                body += " ".join(str(value) for _, value in typed).encode() + b"\n"
    return "\n".join([*head, "end_header\n"]).encode() + body


XYZ = "float x, float y, float z"
INDICES = "list uchar int vertex_indices"
SQUARE = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)]


def full_ply(encoding="ascii"):
    properties = XYZ + ", float nx, float ny, float nz, uchar red, uchar green, uchar blue, int id"
    vertices = [(*point, 0, 0, 2, 255, 51, 0, -n) for n, point in enumerate(SQUARE)]
    faces = [([0, 1, 2, 3], [0, 0, 1, 0, 1, 0.75, 0, 1], 0)]
    return ply(
        ("vertex", properties, vertices),
        ("face", INDICES + ", list uchar float texcoord, int texnumber", faces),
        ("edge", "int vertex1, int vertex2", [(0, 2)]),
        encoding=encoding,
        comments=["TextureFile grey.png"],
    )


# Two facets in one plane, and one at a right angle to them.
FOLD = [
    [(0, 0, 0), (1, 0, 0), (1, 1, 0)],
    [(0, 0, 0), (1, 1, 0), (0, 1, 0)],
    [(0, 0, 0), (0, 1, 0), (0, 0, 1)],
]


def binary_stl(facets=FOLD, title=b"solid fold", spare=0):
    records = (struct.pack("<12fH", 0, 0, 0, *np.ravel(facet), spare) for facet in facets)
    return title.ljust(80) + struct.pack("<I", len(facets)) + b"".join(records)


def text_stl(facets=FOLD, name="fold"):
    lines = [f"solid {name}"]
    for facet in facets:
        corners = (f"vertex {x} {y} {z}" for x, y, z in facet)
        lines += ["facet normal 0 0 1", "outer loop", *corners, "endloop", "endfacet"]
    return "\n".join([*lines, f"endsolid {name}\n"]).encode()


def md2(names=("run1", "run2", "run3", "pain101", "pain102", "pain201"), skins=("m/grey.pcx",)):
    """A clockwise triangle that rises by one in each frame."""
    points = bytes([0, 0, 0, 0, 0, 2, 0, 0, 2, 0, 0, 0])
    parts = [
        b"".join(struct.pack("64s", skin.encode()) for skin in skins),
        struct.pack("<6h", 0, 0, 0, 2, 8, 0),
        struct.pack("<6H", 0, 1, 2, 0, 1, 2),
        b"".join(
            struct.pack("<6f16s", 0.5, 0.5, 1, 0, 0, z, name.encode()) + points
            for z, name in enumerate(names)
        ),
    ]
    offsets = np.cumsum([68, *map(len, parts), 0])
    counts = [8, 8, 4, 52, len(skins), 3, 3, 1, 0, len(names)]
    return b"IDP2" + struct.pack("<16i", *counts, *offsets) + b"".join(parts)


def md3(frames=4, shader="models/m/grey.tga"):
    """A triangle that rises by one in each frame, and a tag that also turns by 30 degrees."""
    tags = vertices = b""
    for z in range(frames):
        c, s = np.cos(z * np.pi / 6), np.sin(z * np.pi / 6)
        tags += struct.pack("<64s12f", b"tag_hand", 1, 0, z, c, s, 0, -s, c, 0, 0, 0, 1)
        for x, y in (0, 0), (0, 64), (64, 0):
            vertices += struct.pack("<3h2B", x, y, 64 * z, 64, 64)
    arrays = struct.pack("<3i64si6f", 0, 1, 2, shader.encode(), 0, 0, 0, 0, 1, 1, 0) + vertices
    fields = [0, frames, 1, 3, 1, 108, 120, 188, 212, 108 + len(arrays)]
    surface = struct.pack("<4s64s10i", b"IDP3", b"Body", *fields) + arrays
    offsets = np.cumsum([108, 56 * frames, len(tags), len(surface)])
    header = struct.pack("<4si64s9i", b"IDP3", 15, b"", 0, frames, 1, 1, 0, *offsets)
    return header + bytes(56 * frames) + tags + surface


# The hand is at (1, 0, 0), and turned by 90 degrees about Z.
MD5_MESH = b"""MD5Version 10
commandline "made with "quotes""
numJoints 2
numMeshes 1
joints {
"root" -1 ( 0 0 0 ) ( 0 0 0 )
"hand" 0 ( 1 0 0 ) ( 0 0 -0.70710678 )
}
mesh {
// meshes: arm
shader "models/grey"
numverts 3
vert 0 ( 0 0 ) 0 1
vert 2 ( 1 0 ) 3 1
vert 1 ( 0 0.25 ) 1 2
numtris 1
tri 0 0 1 2
numweights 4
weight 0 0 1 ( 0 0 0 )
weight 1 0 0.5 ( 1 1 0 )
weight 2 1 0.5 ( 1 0 0 )
weight 3 1 1 ( 0 -1 0 )
}
"""

# The root rises by 2, and the hand turns back to no rotation.
MD5_ANIM = b"""MD5Version 10
commandline ""
numFrames 2
numJoints 2
frameRate 4
numAnimatedComponents 2
hierarchy {
"root" -1 4 0
"hand" 0 32 1
}
bounds {
( 0 0 0 ) ( 2 1 0 )
( 0 0 0 ) ( 2 1 2 )
}
baseframe {
( 0 0 0 ) ( 0 0 0 )
( 1 0 0 ) ( 0 0 0 )
}
frame 0 {
0 -0.70710678
}
frame 1 {
2 0
}
"""

# What people and their editors do to a text.
VARIANTS = {
    "CRLF": lambda text: text.replace(b"\n", b"\r\n"),
    "CR": lambda text: text.replace(b"\n", b"\r"),
    "mark": lambda text: b"\xef\xbb\xbf" + text,
    "UTF-16": lambda text: text.decode().encode("utf-16"),
    "tabs": lambda text: text.replace(b" ", b" \t"),
    "capitals": bytes.upper,
    "comments": lambda text: text.replace(b"\n", b"\n# one\n// two\n"),
    "blank lines": lambda text: b"\n" + text.replace(b"\n", b" \n\n"),
    "no last line end": bytes.rstrip,
}
