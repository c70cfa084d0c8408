"""Small FBX texts, made by adding to a sample."""

import numpy as np

from .api import ROOT

SHAPES = (ROOT / "tests/golden/shapes.fbx").read_text()
SECOND = 46186158000


def array(name, values):
    values = np.ravel(values).tolist()
    return f"{name}: *{len(values)} {{ a: {','.join(map(str, values))} }}\n"


def properties(**values):
    """`Lcl_` in a name stands for `Lcl `."""
    lines = []
    for name, value in values.items():
        kind = "KString" if isinstance(value, str) else "Vector" if np.ndim(value) else "Number"
        written = f'"{value}"' if kind == "KString" else ",".join(map(str, np.ravel(value)))
        lines.append(f'P: "{name.replace("Lcl_", "Lcl ")}", "{kind}", "", "A",{written}\n')
    return f"Properties70: {{\n{''.join(lines)}}}\n"


def connections(links):
    """Each link is a child, its parent and, if it drives one, a property."""
    lines = [f'C: "OP",{a},{b}, "{c[0]}"\n' if c else f'C: "OO",{a},{b}\n' for a, b, *c in links]
    return "".join(lines)


def with_objects(objects, *links, file=SHAPES):
    file = file.replace("Objects: {\n", f"Objects: {{\n{objects}\n")
    return file.replace("Connections: {\n", f"Connections: {{\n{connections(links)}")


def square(objects="", *links, geometry="", node=""):
    """A unit square (1) on a node (2), with a take (7) of four seconds and its layer (8)."""
    return f"""; FBX 7.4.0 project file
FBXHeaderExtension: {{ FBXVersion: 7400 }}
Objects: {{
Geometry: 1, "Geometry::square", "Mesh" {{
{array("Vertices", [0, 0, 0, 1, 0, 0, 1, 1, 0, 0, 1, 0])}
{array("PolygonVertexIndex", [0, 1, 2, -4])}{geometry}
}}
Model: 2, "Model::square", "Mesh" {{\n{node}}}
AnimationStack: 7, "AnimStack::take", "" {{ Properties70: {{
P: "LocalStart", "KTime", "Time", "",0
P: "LocalStop", "KTime", "Time", "",{4 * SECOND}
}} }}
AnimationLayer: 8, "AnimLayer::base", "" {{ }}
{objects}
}}
Connections: {{\n{connections([(2, 0), (1, 2), (8, 7), *links])}}}
"""


def curve(target, name, channel, keys, more=""):
    """The objects and the links of a straight curve through `keys`, from seconds to values."""
    objects = f"""AnimationCurveNode: 90, "AnimCurveNode::c", "" {{ }}
AnimationCurve: 91, "AnimCurve::", "" {{
KeyVer: 4008
{array("KeyTime", [round(time * SECOND) for time in keys])}
{array("KeyValueFloat", list(keys.values()))}{array("KeyAttrFlags", [4])}
{array("KeyAttrDataFloat", [0] * 4)}{array("KeyAttrRefCount", [len(keys)])}{more}
}}"""
    return objects, (90, 8), (90, target, name), (91, 90, f"d|{channel}")


def twisted(kind="DualQuaternion", weights=(0, 0, 0.5, 0.25), **node):
    """The square on two bones, of which the second makes a half turn about X during the take."""
    objects = f'Deformer: 20, "Deformer::skin", "Skin" {{ SkinningType: "{kind}" }}\n'
    links = [(20, 1)]
    for bone, own in (30, np.subtract(1, weights)), (40, weights):
        placed = properties(**node) if bone == 40 else ""
        objects += f"""Model: {bone}, "Model::bone{bone}", "LimbNode" {{\n{placed}}}
Deformer: {bone + 1}, "SubDeformer::", "Cluster" {{
{array("Indexes", range(4))}{array("Weights", own)}
{array("Transform", np.eye(4))}{array("TransformLink", np.eye(4))}}}\n"""
        links += [(bone, 0), (bone + 1, 20), (bone, bone + 1)]
    turn, *turn_links = curve(40, "Lcl Rotation", "X", {0: 0, 4: 180})
    return square(objects + turn, *links, *turn_links)
