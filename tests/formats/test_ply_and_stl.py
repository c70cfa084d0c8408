"""Reading and writing PLY and STL."""

import os
import re
import struct
import threading

import numpy as np
import pytest
import trimesh
from support.api import (
    ASSETS,
    MB,
    ROOT,
    each,
    ffi,
    lib,
    load,
    parse,
    pixels,
    refused,
    text,
    tool,
)
from support.baking import saved
from support.classic import (
    ENCODINGS,
    FOLD,
    INDICES,
    MD5_MESH,
    SQUARE,
    VARIANTS,
    XYZ,
    binary_stl,
    full_ply,
    ply,
    text_stl,
)

GREY = (ROOT / "tests/golden/grey.png").read_bytes()
FILES = {"grey.png": GREY}
POINTS = ("vertex", XYZ, SQUARE)
in_each_encoding = pytest.mark.parametrize("encoding", ENCODINGS)


def custom(model, name):
    return model.decode(model.attributes[name].id, 1).ravel().tolist()


@in_each_encoding
def test_ply_has_normals_colours_face_texcoords_and_edges(encoding):
    model = parse(full_ply(encoding), FILES)
    assert (model.info.format, model.warnings) == (MB.FORMAT_PLY, [])
    assert (model.area_vectors().sum(0).tolist(), model.info.lineCount) == ([0, 0, 1], 1)
    assert model.corners(MB.VERT_TEX0_ID, 2)[0].tolist() == [[0, 1], [1, 1], [1, 0.25]]
    assert model.decode(MB.VERT_NORM_ID)[0].tolist() == [0, 0, 1]
    assert model.decode(MB.VERT_COLOR_ID, 4)[0] == pytest.approx([1, 0.2, 0, 1])
    assert custom(model, "id")[:4] == [0, -1, -2, -3] and model.image().width > 0


@in_each_encoding
def test_each_type_of_property_survives_loading_and_saving(encoding, tmp_path):
    values = dict(char=-5, uchar=250, short=-300, ushort=60000, int=-70000, uint=2**31, float=0.5)
    values["double"] = -0.25
    properties = ", ".join(f"{kind} my_{kind}" for kind in values) + ", short z, double x, uchar y"
    rows = [(*values.values(), z, x, y) for x, y, z in SQUARE]
    model = parse(ply(("vertex", properties, rows), encoding=encoding))
    for ending in "ply", "mbuf", "glb":
        saved(model, tmp_path / f"a.{ending}")
    for own in model, load(tmp_path / "a.ply"), load(tmp_path / "a.mbuf"):
        assert own.info.pointCount == 4 and (own.decode(MB.VERT_POSN_ID) == SQUARE).all()
        assert {kind: custom(own, f"my_{kind}")[3] for kind in values} == values
    assert load(tmp_path / "a.glb").info.pointCount == 4


@in_each_encoding
def test_unknown_elements_are_skipped_and_faces_may_come_first(encoding):
    arrow = [(0, 0, 0), (2, 1, 0), (0, 2, 0), (1, 1, 0), (9, 9, 9)]
    file = ply(
        ("camera", "float a, list ushort double b", [(1, [2, 3])]),
        ("face", "uchar flags, " + INDICES, [(7, [0, 1, 2, 3])]),
        ("vertex", XYZ, arrow),
        encoding=encoding,
    )
    model = parse(file)
    assert model.area() == 1
    for word, warning in zip(['"camera"', '"flags"', "1 of the 5"], model.warnings, strict=True):
        assert word in warning


def test_strips_face_colours_and_colour_ranges():
    strips = parse(ply(POINTS, ("tristrips", "list int int vertex_indices", [([0, 1, 3, 2, -1],)])))
    assert strips.area_vectors().tolist() == [[0, 0, 0.5]] * 2
    faces = [([0, 1, 2], 255, 0, 0), ([0, 2, 3], 0, 0, 255)]
    model = parse(ply(POINTS, ("face", INDICES + ", uchar red, uchar green, uchar blue", faces)))
    assert model.corners(MB.VERT_COLOR_ID).tolist() == [[[1, 0, 0]] * 3, [[0, 0, 1]] * 3]
    for kind, full in ("float", 1), ("float", 255), ("ushort", 65535), ("ushort", 255):
        channels = ", ".join(f"{kind} {name}" for name in ["blue", "green", "red", "alpha"])
        model = parse(ply(("vertex", f"{XYZ}, {channels}", [(0, 0, 0, 0, 0, full, 0)])))
        assert model.decode(MB.VERT_COLOR_ID, 4).tolist() == [[1, 0, 0, 1]]


def test_float_colours_may_be_brighter_than_white():
    rows = [(0, 0, 0, 2.5, 1, 1), (1, 0, 0, 0.75, 0.5, 0.25)]
    model = parse(ply(("vertex", f"{XYZ}, float red, float green, float blue", rows)))
    assert model.decode(MB.VERT_COLOR_ID)[1].tolist() == [0.75, 0.5, 0.25]


def test_a_faint_float_alpha_goes_to_255_like_its_colours():
    channels = ", ".join(f"float {name}" for name in ["red", "green", "blue", "alpha"])
    model = parse(ply(("vertex", f"{XYZ}, {channels}", [(0, 0, 0, 255, 0, 0, 13)])))
    assert model.decode(MB.VERT_COLOR_ID, 4)[0] == pytest.approx([1, 0, 0, 13 / 255])


def test_each_texture_gets_a_mesh_and_is_written_back(tmp_path):
    vertices = ("vertex", XYZ + ", float s, float t", [(*point, 0, 0.25) for point in SQUARE])
    faces = ("face", INDICES + ", int texnumber", [([0, 1, 2], 1), ([0, 2, 3], 0), ([1, 2, 3], -1)])
    files = {"a b.png": GREY, "n.png": (ROOT / "tests/golden/n.png").read_bytes()}
    model = parse(ply(vertices, faces, comments=[f"TextureFile {name}" for name in files]), files)
    saved(model, tmp_path / "a.ply")
    for own in model, load(tmp_path / "a.ply"):
        assert ([mesh.material for mesh in own.meshes], own.warnings) == ([0, 1, -1], [])
        assert own.corners(MB.VERT_TEX0_ID, 2)[0, 0].tolist() == [0, 0.75]
        assert (pixels(own.image(1)) == pixels(model.image(1))).all()


def test_doubles_are_recentred_before_they_are_rounded():
    file = ply(("vertex", XYZ.replace("float", "double"), [(5e6, 0, 0), (5e6 + 0.01, 0, 0)]))
    assert "recenter" in parse(file).warnings[0]
    assert parse(file, flags=MB.LOAD_RECENTER).bounds()[:, 0] == pytest.approx([-0.005, 0.005])


def test_properties_without_room_and_odd_lines_are_warned_of():
    many = ", ".join(f"float p{n}" for n in range(45))
    model = parse(ply(("vertex", f"{XYZ}, {many}", [[0] * 48])))
    assert len(model.attributes) == 42 and '4 properties from "p41" on' in model.warnings[0]
    assert "more values" in parse(ply(POINTS).replace(b"1 1 0", b"1 1 0 7")).warnings[0]
    times = ("vertex", XYZ + ", double time", [(0, 0, 0, 4e8 + n) for n in range(3)])
    assert '"time" becomes floats' in parse(ply(times)).warnings[0]
    assert '"edge" is skipped' in parse(ply(POINTS, ("edge", "int a", [(0,)]))).warnings[0]
    assert "goes on" in parse(ply(POINTS) + b"1 2 3\n").warnings[0]


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("clean", [full_ply(), text_stl(), MD5_MESH], ids=["ply", "stl", "md5"])
def test_a_text_loads_as_people_save_it(clean, variant):
    ours, theirs = (parse(body, FILES) for body in (VARIANTS[variant](clean), clean))
    assert ours.warnings == theirs.warnings == []
    for attribute in theirs.attributes.values():
        assert (ours.corners(attribute.id, 4) == theirs.corners(attribute.id, 4)).all()


@pytest.mark.parametrize("spelling", ["2", "+2", "2.0", "2e0", "0000000002", "2 # c", "2// c"])
def test_an_index_in_text_may_be_spelt_as_any_number(spelling):
    clean = ply(POINTS, ("face", INDICES, [([3, 0, 1, 2],)]))
    model = parse(clean.replace(b"3 0 1 2", b"3 0 1 " + spelling.encode()))
    assert model.warnings == [] and model.indices().tolist() == parse(clean).indices().tolist()


FACE = ("face", INDICES, [([0, 1, 2],)])
BINARY = ply(POINTS, FACE, encoding="binary_big_endian")


@pytest.mark.parametrize(
    "body, message",
    [
        (ply(POINTS, ("face", INDICES, [([0, 1, 4],)])), ":14: face 0: index 4 is out of range"),
        (ply(POINTS, FACE).replace(b"0 1 2", b"0 1 4294967298"), ":14: .*index 4294967298 is out"),
        (ply(POINTS).replace(b"1 1 0", b"1 1"), ":10: vertex 2: its line has too few values"),
        (ply(POINTS).replace(b"1 1 0", b"1 x 0"), ':10: vertex 2: expected a number, found "x"'),
        (ply(POINTS).replace(b"vertex 4", b"vertex 4000000000"), ":3: .*4000000000 rows, but"),
        (ply(POINTS).replace(b"float y", b"real y"), ":5: expected a type"),
        (ply(POINTS).replace(b"float z", b"float w"), ':3: .*no property "z"'),
        (ply(POINTS).replace(b"end_header\n", b""), ':7: expected "end_header"'),
        (ply(("vertex", XYZ + ", uchar k", [(0, 0, 0, 256)])), ":9: .*256 does not fit"),
        (BINARY[:-1], f": byte {len(BINARY) - 4}: face 0: the file ends within it"),
        (text_stl().replace(b"vertex 1 1 0\n", b"", 1), ':6: expected "vertex", found "endloop"'),
        (text_stl()[:60], ":5: expected"),
        (binary_stl(title=b"")[:-1], ": byte 80: the header counts 3 facets, .* room for 2"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_errors_name_the_place_and_the_cause(body, message):
    refused(MB.ERROR_MALFORMED, "^bad" + message, parse, body, name="bad")


ONE_LINE = text_stl().replace(b"\n", b" ")


STL_FILES = [binary_stl(title=title) for title in (b"solid a", b"BLENDER", b"{")]
STL_FILES += [text_stl(), ONE_LINE, ONE_LINE.upper(), text_stl().replace(b"l 0", b"l -nan(ind)")]


@pytest.mark.parametrize("body", STL_FILES, ids=range(7))
def test_stl_is_welded_and_flat_unless_normals_are_asked_for(body):
    flat, smooth = parse(body), parse(body, flags=MB.LOAD_GENERATE_NORMALS)
    assert (flat.info.format, flat.info.upAxis, flat.warnings) == (MB.FORMAT_STL, MB.AXIS_Z, [])
    assert (flat.corners() == FOLD).all() and (smooth.corners() == FOLD).all()
    assert (flat.info.vertexCount, smooth.info.vertexCount) == (7, 5)
    assert flat.corners(MB.VERT_NORM_ID)[:, 0].tolist() == [[0, 0, 1], [0, 0, 1], [1, 0, 0]]
    assert smooth.decode(MB.VERT_NORM_ID)[0] == pytest.approx(np.array([1, 0, 2]) / 5**0.5)


def test_stl_solids_colours_and_repairs():
    model = parse(text_stl(name="left wing") + text_stl([], "none") + text_stl([SQUARE], "quad"))
    assert [(text(own.name), own.count) for own in model.meshes] == [("left wing", 9), ("quad", 6)]
    for title, spare in (b"", 0xFC00), (b"COLOR=\0\0\xff\xff", 31), (b"COLOR=\xff\0\0\xff", 0x8000):
        colors = parse(binary_stl(title=title, spare=spare)).decode(MB.VERT_COLOR_ID, 4)
        assert (colors == [1, 0, 0, 1]).all()
    for body, warning in [
        (binary_stl()[:80] + struct.pack("<I", 0) + binary_stl()[84:], "counts no facets"),
        (binary_stl() + bytes(7), "7 bytes after"),
        (binary_stl([*FOLD, [(np.nan, 0, 0)] * 3]), "not finite"),
        (text_stl().replace(b"endsolid fold", b""), "cut short"),
        (text_stl().replace(b"vertex 1 ", b"vertex 1,0 "), "decimal marks"),
    ]:
        model = parse(body)
        assert (model.corners() == FOLD).all() and warning in model.warnings[0]


def test_binary_stl_is_told_in_a_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[binary_stl(title=b"")]).start()
    assert (load(pipe).corners() == FOLD).all()


@pytest.mark.parametrize("ending", ["ply", "stl"])
@pytest.mark.parametrize(
    "source", [ASSETS / "robot.iqm", ROOT / "tests/seeds/stage.glb"], ids=range(2)
)
def test_trimesh_and_meshbuf_read_what_convert_writes(source, ending, tmp_path):
    model, file = load(source), tmp_path / f"out.{ending}"
    assert "cannot hold" in tool("convert", source, file).stderr
    theirs = trimesh.load(file, process=False)
    assert theirs.triangles == pytest.approx(model.corners())
    assert load(file).corners() == pytest.approx(model.corners())


def test_a_copy_in_stl_does_not_make_a_model_ambiguous(tmp_path):
    (tmp_path / "a.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    for name in "a.stl", "b.stl":
        (tmp_path / name).write_bytes(binary_stl())
    (tmp_path / "b.ply").write_bytes(ply(POINTS, ("face", INDICES, [([0, 1, 2, 3],)])))
    source = ffi.new("MeshbufSource **")
    assert lib.meshbufOpenSource(bytes(tmp_path), source) == MB.OK
    listed = [text(name) for name in each(lib.meshbufGetSourceModel, source[0])]
    lib.meshbufFreeSource(source[0])
    assert listed == ["a.obj", "a.stl", "b.ply", "b.stl"]

    printed = tool("bake", tmp_path, tmp_path / "out").stderr
    assert re.findall(r"(\w\.stl): it is not baked", printed) == ["a.stl", "b.stl"]
    baked = {own.name: load(own).info.triangleCount for own in tmp_path.glob("out/*.mbuf")}
    assert baked == {"a.mbuf": 1, "b.mbuf": 2}
