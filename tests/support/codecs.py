"""Compressed glTF from the reference encoders, with plain twins from the reference decoders."""

from base64 import b64decode, b64encode

import numpy as np

from .gltf import SHAPES, TYPES, Document, shifted, turn
from .peers import ask

DRACO, MESHOPT = "KHR_draco_mesh_compression", "KHR_meshopt_compression"
DRACO_KINDS = dict(POSITION="POSITION", NORMAL="NORMAL", TEXCOORD="TEX_COORD", COLOR="COLOR")


def hill(side):
    """The attributes and the indices of a bent square that two joints share."""
    y, x = np.mgrid[:side, :side].reshape(2, -1) / (side - 1)
    zero = 0 * x
    normals = np.stack([np.sin(x), zero, np.cos(x)], 1)
    attributes = {
        "POSITION": np.stack([x, y, np.sin(3 * x) * y], 1).astype("f4"),
        "NORMAL": normals.astype("f4"),
        "TEXCOORD_0": np.stack([x * x, 1 - y], 1).astype("f4"),
        "COLOR_0": np.stack([255 * x, 255 * y, zero, zero + 255], 1).astype("u1"),
        "JOINTS_0": np.stack([zero, zero + 1, zero, zero], 1).astype("u2"),
        "WEIGHTS_0": np.stack([1 - y, y, zero, zero], 1).astype("f4"),
    }
    cells = [row * side + column for row in range(side - 1) for column in range(side - 1)]
    corners = [[n, n + 1, n + side, n + 1, n + side + 1, n + side] for n in cells]
    return attributes, np.ravel(corners).astype("u4")


def rigged(file, primitive, count, turns=None):
    """Gives a primitive its nodes, its skin, a morph target and a clip."""
    primitive["targets"] = [{"POSITION": file.accessor(np.linspace([0, 0, 0], [0, 0, 1], count))}]
    file.add("meshes", primitives=[primitive])
    binds = file.accessor([shifted(0, 0, 0), shifted(0, -1, 0)])
    file.add("skins", joints=[1, 2], inverseBindMatrices=binds)
    file["nodes"] = [dict(mesh=0, skin=0), dict(children=[2]), dict(translation=[0, 1, 0])]
    bend = (2, "rotation", "LINEAR", [0, 1], [turn((1, 0, 0), 0), turn((1, 0, 0), 70)])
    file.clip("bend", bend, (0, "weights", "LINEAR", [0, 1], [0, 1]))
    if turns is not None:
        file["animations"][0]["samplers"][0]["output"] = turns
    return file


def bare_accessor(file, kind, count, components, **more):
    fields = dict(componentType=TYPES.get(kind, 5126), type=SHAPES[components], count=count)
    return file.add("accessors", **fields, **more)


def draco_twins(side=9, speed=3, keep_order=False, as_points=False):
    """A compressed document, and the plain one that the reference decoder makes of it."""
    attributes, indices = hill(side)
    given = [
        dict(kind=DRACO_KINDS.get(name.split("_")[0], "GENERIC"), type=own.dtype.name)
        | dict(values=own.tolist())
        for name, own in attributes.items()
    ]
    request = dict(attributes=given, speed=speed, keepOrder=keep_order)
    request["indices"] = None if as_points else indices.tolist()
    answer = ask("codecs.mjs", codec="draco", **request)

    packed, plain = Document(extensionsUsed=[DRACO], extensionsRequired=[DRACO]), Document()
    ours, theirs = (dict(attributes={}, mode=0 if as_points else 4) for _ in range(2))
    for (name, own), decoded in zip(attributes.items(), answer["values"], strict=True):
        values = np.frombuffer(b64decode(decoded), own.dtype).reshape(-1, own.shape[1])
        kind, more = own.dtype.name, dict(normalized=name == "COLOR_0")
        ours["attributes"][name] = bare_accessor(packed, kind, *values.shape, **more)
        theirs["attributes"][name] = plain.accessor(values, kind, **more)
    if not as_points:
        corners = np.frombuffer(b64decode(answer["indices"]), "u4")
        ours["indices"] = bare_accessor(packed, "uint16", len(corners), 1)
        theirs["indices"] = plain.accessor(corners, "uint32")
    numbers = {name: number for number, name in enumerate(attributes)}
    view = packed.view(b64decode(answer["packed"]))
    ours["extensions"] = {DRACO: dict(bufferView=view, attributes=numbers)}
    return rigged(packed, ours, len(values)), rigged(plain, theirs, len(values))


def meshopt_twins(side=9, name=MESHOPT, version=1, index_mode="TRIANGLES"):
    """The same for meshopt, with every filter."""
    packed, plain = Document(extensionsUsed=[name], extensionsRequired=[name]), Document()

    def both(values, kind, components, stride, mode="ATTRIBUTES", filter=None, **more):
        count = len(values)
        fields = dict(count=count, mode=mode) | (dict(filter=filter) if filter else {})
        request = dict(bytes=b64encode(values.tobytes()).decode(), stride=stride, version=version)
        answer = ask("codecs.mjs", codec="meshopt", **request, **fields)
        view = packed.view(b64decode(answer["packed"]))
        extension = packed["bufferViews"][view] | fields | dict(byteStride=stride)
        packed["bufferViews"][view] = dict(buffer=1, byteLength=count * stride)
        packed["bufferViews"][view]["extensions"] = {name: extension}
        plain.view(b64decode(answer["plain"]))
        for file in packed, plain:
            if mode == "ATTRIBUTES":
                file["bufferViews"][view]["byteStride"] = stride
            number = bare_accessor(file, kind, count, components, bufferView=view, **more)
        return number

    given, indices = hill(side)
    normals, colors = np.pad(given["NORMAL"], [(0, 0), (0, 1)]), given["COLOR_0"] / np.float32(255)
    attributes = {
        "POSITION": both(given["POSITION"], "float32", 3, 12, filter="EXPONENTIAL"),
        "NORMAL": both(normals, "int8", 3, 4, filter="OCTAHEDRAL", normalized=True),
        "TEXCOORD_0": both(given["TEXCOORD_0"], "float32", 2, 8),
        "COLOR_0": both(colors, "uint8", 4, 4, filter="COLOR", normalized=True),
        "JOINTS_0": both(given["JOINTS_0"], "uint16", 4, 8),
        "WEIGHTS_0": both(given["WEIGHTS_0"], "float32", 4, 16),
    }
    corners = both(indices.astype("u2"), "uint16", 1, 2, index_mode)
    keys = np.float32([turn((1, 0, 0), 0), turn((1, 1, 0), 70)])
    turns = both(keys, "int16", 4, 8, filter="QUATERNION", normalized=True)
    for file in packed, plain:
        rigged(file, dict(attributes=attributes, indices=corners), side * side, turns)
    fallback = dict(byteLength=1 << 20, extensions={name: dict(fallback=True)})
    packed["buffers"] = [dict(byteLength=len(packed.binary)), fallback]
    return packed, plain


def basis_levels(file, format_number):
    """Each level, as the reference transcoder gives it."""
    request = dict(codec="basis", bytes=b64encode(file).decode(), format=format_number)
    return [b64decode(level) for level in ask("codecs.mjs", **request)]
