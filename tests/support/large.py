"""A model of each format, large enough for its arrays to dwarf everything else.

The benchmark runs it as a module, with a folder and the side of the grid.
"""

import sys
from pathlib import Path

import numpy as np
from samples import iqm, large_games, mm3d
from samples.large import face

from .api import tool
from .gltf import Document
from .samples import TRIANGLE, archive, encode, write_tree

NAMES = "a.obj a.zip a.iqm a.mm3d a.mbuf zstd.mbuf a.bin a.glb a.fbx".split()
NAMES += "a.ply a.stl a.md2 a.md3 a.md5mesh a.md5anim compressed.mbuf".split()


def fbx(points, triangles, shapes=0):
    def array(name, values):
        return f"{name}: *{values.size} {{\na: {','.join(map(str, values.ravel()))}\n}}\n"

    corners = np.array(triangles)
    corners[:, 2] = ~corners[:, 2]
    mesh = array("Vertices", np.array(points)) + array("PolygonVertexIndex", corners)
    kinds = 'MappingInformationType: "ByVertice"\nReferenceInformationType: "Direct"'
    mesh += f"LayerElementUV: 0 {{\n{kinds}\n{array('UV', np.array(points)[:, :2])}}}\n"
    objects = (
        f'Geometry: 1, "Geometry::a", "Mesh" {{\n{mesh}}}\nModel: 2, "Model::a", "Mesh" {{\n}}'
    )
    links = [(2, 0), (1, 2)]
    if shapes:
        objects += '\nDeformer: 3, "Deformer::", "BlendShape" {\n}'
        links.append((3, 1))
    for n in range(10, 10 + 2 * shapes, 2):
        moved = array("Indexes", np.arange(50) + 100 * n) + array("Vertices", np.ones(150, int))
        objects += f'\nDeformer: {n}, "SubDeformer::s{n}", "BlendShapeChannel" {{\n}}'
        objects += f'\nGeometry: {n + 1}, "Geometry::s{n}", "Shape" {{\n{moved}}}'
        links += [(n, 3), (n + 1, n)]
    links = "".join(f'C: "OO",{child},{parent}\n' for child, parent in links)
    return f"; FBX 7.4.0 project file\nObjects: {{\n{objects}\n}}\nConnections: {{\n{links}}}\n"


def write_all(folder, side):
    points = [(x, y, (x * y) % 3) for x in range(side) for y in range(side)]
    cells = [x * side + y for x in range(side - 1) for y in range(side - 1)]
    triangles = [
        it for n in cells for it in [(n, n + side, n + 1), (n + 1, n + side, n + side + 1)]
    ]

    lines = ["mtllib a.mtl", "usemtl m", "s 1"]
    lines += [f"v {x} {y} {z}\nvt {x / side:.4f} {y / side:.4f}" for x, y, z in points]
    lines += ["f " + " ".join(f"{n + 1}/{n + 1}" for n in it) for it in triangles]
    image = encode(np.full((3 * side, 3 * side, 3), 7))
    files = {"a.obj": "\n".join(lines), "a.mtl": "newmtl m\nmap_Kd a.png", "a.png": image}

    vertices = [iqm.Vertex(it, weights={0: 1}) for it in points]
    rest = iqm.Clip("rest", [[iqm.REST]] * 100)
    lifted = {n: (mm3d.LERP, (x, y, 9)) for n, (x, y, _) in enumerate(points)}
    rise = mm3d.Clip("rise", mm3d.BOTH, range(2), 2, 2, True, [{}, lifted], [])
    document = Document()
    skin = dict(JOINTS_0=np.zeros((len(points), 4)), WEIGHTS_0=np.full((len(points), 4), 0.25))
    attributes = {name: document.accessor(it) for name, it in skin.items()}
    attributes["TEXCOORD_0"] = document.accessor(np.array(points)[:, :2] / side)
    shapes = [dict(POSITION=document.accessor(points))]
    document.mesh(
        points, attributes, indices=document.accessor(np.ravel(triangles), "uint32"), targets=shapes
    )
    document.update(nodes=[dict(mesh=0, skin=0), {}], skins=[dict(joints=[1])])
    others = {
        "a.zip": archive(files),
        "a.iqm": iqm.encode(vertices, triangles, [iqm.Joint("j", -1, iqm.REST)], [rest]),
        "a.mm3d": mm3d.encode(points, triangles, [rise], [mm3d.Place("j")], [{0: 1}] * len(points)),
        "a.glb": document.glb(),
        "a.fbx": fbx(points, triangles),
        "a.md2": large_games.md2(side * side // 2000),
        "a.md3": large_games.md3(side * side // 2000),
        "a.md5mesh": large_games.md5_mesh(side * side),
        "a.md5anim": large_games.md5_animation(side * side // 50),
        "face.glb": face(side * side, 150, 100),
        "face.fbx": fbx(points, triangles, shapes=150),
    }
    parts = range(40 * side)
    faces = "".join(f"g {n}\nusemtl m{n}\nf 1 2 3\n" for n in parts)
    others["parts.obj"] = f"mtllib parts.mtl\n{TRIANGLE}{faces}"
    others["parts.mtl"] = "".join(f"newmtl m{n}\n" for n in parts)
    write_tree(folder, files | others)
    for ending in "glb", "mbuf", "mm3d":
        tool("convert", "parts.obj", f"parts.{ending}", cwd=folder)
    tool("bake", "a.mm3d", "a.mbuf", cwd=folder)
    tool("bake", "a.obj", "zstd.mbuf", "--zstd", cwd=folder)
    tool("bake", "a.obj", "compressed.mbuf", "--compress", cwd=folder)
    tool("convert", "a.obj", "compressed.glb", "--compress", cwd=folder)
    for ending in "ply", "stl":
        tool("convert", "a.obj", f"a.{ending}", cwd=folder)
    tool("obj2buf", "-m", "-i", "int", "-a", "a.obj", "a.bin", cwd=folder)
    return folder


if __name__ == "__main__":
    write_all(Path(sys.argv[1]), int(sys.argv[2]))
