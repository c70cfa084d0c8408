"""Small glTF files that the tests make for themselves."""

import json
import struct

import numpy as np

TYPES = {"int8": 5120, "uint8": 5121, "int16": 5122, "uint16": 5123, "uint32": 5125}
SHAPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}
TRIANGLE = [(0, 0, 0), (1, 0, 0), (0, 1, 0)]


class Document(dict):
    def __init__(self, **lists):
        super().__init__(asset={"version": "2.0"}, **lists)
        self.binary = b""

    def add(self, name, /, **item):
        self.setdefault(name, []).append(item)
        return len(self[name]) - 1

    def view(self, data):
        start, self.binary = len(self.binary), self.binary + data + bytes(-len(data) % 4)
        return self.add("bufferViews", buffer=0, byteOffset=start, byteLength=len(data))

    def accessor(self, values, kind="float32", **more):
        values = np.reshape(np.array(values, kind), (len(values), -1))
        fields = dict(componentType=TYPES.get(kind, 5126), type=SHAPES[values.shape[1]])
        fields |= dict(min=values.min(0).tolist(), max=values.max(0).tolist(), count=len(values))
        return self.add("accessors", bufferView=self.view(values.tobytes()), **fields | more)

    def mesh(self, positions=TRIANGLE, attributes=(), mesh=(), **primitive):
        attributes = {"POSITION": self.accessor(positions), **dict(attributes)}
        return self.add(
            "meshes", primitives=[dict(attributes=attributes, **primitive)], **dict(mesh)
        )

    def clip(self, name, *channels):
        """Each channel is a node, a path, an interpolation, times and values."""
        samplers = [
            dict(interpolation=how, input=self.accessor(times), output=self.accessor(values))
            for _, _, how, times, values in channels
        ]
        aimed = [
            dict(sampler=n, target=dict(node=it[0], path=it[1])) for n, it in enumerate(channels)
        ]
        self.add("animations", name=name, samplers=samplers, channels=aimed)

    def glb(self):
        children = {child for node in self["nodes"] for child in node.get("children", [])}
        scene = {"nodes": [n for n in range(len(self["nodes"])) if n not in children]}
        whole = {"scenes": [scene], "buffers": [{"byteLength": len(self.binary)}]} | self
        text = json.dumps(whole).encode()
        text += b" " * (-len(text) % 4)
        body = struct.pack("<I4s", len(text), b"JSON") + text
        body += struct.pack("<I4s", len(self.binary), b"BIN\0") + self.binary
        return struct.pack("<4s2I", b"glTF", 2, 12 + len(body)) + body


def turn(axis, degrees):
    half = np.radians(degrees) / 2
    return [*(np.sin(half) * np.array(axis) / np.linalg.norm(axis)).tolist(), np.cos(half)]


def shifted(x, y, z):
    return [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, x, y, z, 1]


def everything():
    """Two skins that disagree about a joint, rigid and mirrored meshes on moving nodes, static
    nodes between joints, morph targets, and every kind of key."""
    file = Document()
    skinned = {
        "JOINTS_0": file.accessor([(0, 0, 0, 0), (0, 1, 0, 0), (1, 0, 0, 0)], "uint8"),
        "WEIGHTS_0": file.accessor([(1, 0, 0, 0), (0.25, 0.75, 0, 0), (1, 0, 0, 0)]),
        "NORMAL": file.accessor([(0, 0, 1)] * 3),
    }
    targets = [{"POSITION": file.accessor(np.diag(it))} for it in ([1, 0, 0], [0, 2, 3])]
    named = dict(weights=[0, 0.5], extras={"targetNames": ["smile", "blink"]})
    face = file.mesh(attributes=skinned, targets=targets, mesh=named)
    plain = file.mesh(attributes={"NORMAL": skinned["NORMAL"]})
    for offset in -1, -3:
        matrices = file.accessor([shifted(0, 0, 0), shifted(0, offset, 0)])
        file.add("skins", joints=[1, 3], inverseBindMatrices=matrices)
    file["nodes"] = [
        dict(name="armature", children=[1], scale=[2, 2, 2], rotation=turn((1, 0, 0), 90)),
        dict(name="hip", children=[2], translation=[1, 0, 0]),
        dict(name="between", children=[3], translation=[0, 0.5, 0], rotation=turn((0, 1, 0), 30)),
        dict(name="hand", children=[4, 5], translation=[0, 0.5, 0]),
        dict(name="grip", translation=[0, 0, 1]),
        dict(name="ring", mesh=plain, matrix=shifted(0, 1, 0)),
        dict(name="face", mesh=face, skin=0, translation=[9, 9, 9]),
        dict(name="twin", mesh=face, skin=1, weights=[1, 0]),
        dict(name="squash", children=[9], scale=[1, -2, 3]),
        dict(name="door", mesh=plain, translation=[0, 0, 5]),
        dict(name="spark", mesh=plain, scale=[0, 0, 0]),
    ]
    turns = [turn((0, 0, 1), 0), turn((0, 1, 1), 150), turn((1, 0, 0), -100)]
    file.clip(
        "linear",
        (3, "rotation", "LINEAR", [0.25, 1, 2], turns),
        (9, "rotation", "LINEAR", [0, 1, 1.5], turns),
        (10, "scale", "LINEAR", [0, 2], [(0, 0, 0), (1, 2, 3)]),
    )
    file.clip("blink", (6, "weights", "STEP", [0, 0.5, 1], [0, 0, 1, 0.5, 0.25, 1]))
    slopes = [(0, 0, 0), (1, 0, 0), (3, 1, 0), (0, -2, 1), (2, 1, 1), (0, 0, 0)]
    spin = [(0, 0, 0, 0), turns[0], (0, 1, 0, 0), (1, 0, 0, 0), turns[1], (0, 0, 0, 0)]
    file.clip(
        "cubic",
        (1, "translation", "CUBICSPLINE", [0, 2], slopes),
        (3, "rotation", "CUBICSPLINE", [0, 1.5], spin),
        (7, "weights", "CUBICSPLINE", [0, 1], [0, 0, 0, 1, 2, -1, 1, 1, 1, 0, 0, 0]),
    )
    return file


def stage():
    """A scene with shared, mirrored, instanced, hidden, skinned and morphing meshes, a moving door,
    cameras, lights, extras, further attributes, and a second scene."""
    lights, instancing = "KHR_lights_punctual", "EXT_mesh_gpu_instancing"
    file = Document(extensionsUsed=[lights, instancing, "KHR_node_visibility"])
    facing = {"NORMAL": file.accessor([(0, 0, 1)] * 3)}
    for name, color in ("red", [1, 0, 0, 1]), ("green", [0, 1, 0, 1]):
        look = dict(baseColorFactor=color)
        file.add("materials", name=name, pbrMetallicRoughness=look, extras={"step": name})
    windy = facing | {"_WIND": file.accessor([0, 0.5, 1])}
    tile = file.mesh(
        attributes=windy, material=0, mesh=dict(name="tile", extras={"cost": 0.1 + 0.2})
    )
    lift = [{"POSITION": file.accessor([(0, 0, 0), (0, 0, 0), (0, 1, 0)])}]
    named = dict(name="flag", extras={"targetNames": ["up"], "cloth": True})
    flag = file.mesh(attributes=facing, material=1, targets=lift, mesh=named)
    weights = {
        "JOINTS_0": file.accessor([(0, 0, 0, 0)] * 2 + [(1, 0, 0, 0)], "uint8"),
        "WEIGHTS_0": file.accessor([(1, 0, 0, 0)] * 3),
    }
    body = file.mesh(attributes=facing | weights, material=1, mesh=dict(name="body"))
    binds = file.accessor([shifted(0, 0, 0), shifted(0, -1, 0)])
    file.add("skins", joints=[10, 11], inverseBindMatrices=binds)
    instances = {
        "TRANSLATION": file.accessor([(0, 0, 0), (2, 0, 0), (5, 0, 0)]),
        "ROTATION": file.accessor([turn((0, 0, 1), angle) for angle in (0, 40, 0)]),
        "SCALE": file.accessor([(1, 1, 1), (0.5, 1, 1), (-1, 1, 1)]),
    }
    hidden = {"KHR_node_visibility": {"visible": False}}
    file["nodes"] = [
        dict(name="house", children=[1, 3, 4], translation=[1, 0, 0], extras={"owner": 'ü "\n'}),
        dict(name="door", mesh=tile, children=[2], scale=[1, 2, 1], extras={"locked": True}),
        dict(name="knob", mesh=tile, translation=[0.2, 0.2, 0.1], scale=[0.3, 0.3, 0.3]),
        dict(name="mirror", mesh=tile, translation=[-1, 0, 0], scale=[-1, 1, 1]),
        dict(name="secret", children=[5], translation=[0, 9, 0], extensions=hidden),
        dict(name="gold", mesh=tile, rotation=turn((0, 0, 1), 30)),
        dict(name="row", mesh=tile, translation=[-1, -2, 0]),
        dict(name="flag", mesh=flag, translation=[3, 0, 0], rotation=turn((0, 0, 1), 20)),
        dict(name="high flag", mesh=flag, translation=[5, 0, 0], weights=[1]),
        dict(name="actor", children=[10, 13], translation=[-3, 0, 0]),
        dict(name="hip", children=[11]),
        dict(name="head", children=[12], translation=[0, 1, 0]),
        dict(name="hat", mesh=tile, translation=[0, 0.1, 0], scale=[0.5, 0.5, 0.5]),
        dict(name="body", mesh=body, skin=0),
        dict(name="eye", camera=0, translation=[1, 0, 12]),
        dict(name="map", camera=1, translation=[0, 0, 9]),
        dict(name="torch", extensions={lights: {"light": 0}}, rotation=turn((1, 0, 0), -90)),
        dict(name="collider", mesh=tile),
    ]
    file["nodes"][6]["extensions"] = {instancing: {"attributes": instances}}
    file.add("cameras", type="perspective", perspective=dict(yfov=0.8, znear=0.5), extras=[1])
    file.add("cameras", type="orthographic", orthographic=dict(xmag=8, ymag=4, znear=0, zfar=20))
    cone = dict(innerConeAngle=0.25, outerConeAngle=0.5)
    torch = dict(name="beam", type="spot", color=[1, 0.5, 0], intensity=7, range=8, spot=cone)
    file["extensions"] = {lights: {"lights": [torch]}}
    main = dict(name="main", nodes=[0, 6, 7, 8, 9, 14, 15, 16], extras={"music": "a.ogg"})
    file["scenes"] = [main, dict(name="collision", nodes=[17])]
    file.clip(
        "act",
        (1, "rotation", "LINEAR", [0, 1], [turn((0, 0, 1), 0), turn((0, 0, 1), 50)]),
        (11, "translation", "LINEAR", [0, 1], [(0, 1, 0), (0.5, 2, 0)]),
        (7, "weights", "LINEAR", [0, 1], [0, 1]),
    )
    file.clip(
        "flip",
        (1, "scale", "LINEAR", [0, 1], [(1, 2, 1), (-1, 2, 1)]),
        (9, "scale", "LINEAR", [0, 1], [(1, 1, 1), (-1, 1, 1)]),
        (8, "weights", "LINEAR", [0, 1], [1, 0]),
    )
    return file
