"""The rules of OBJ and MTL, on files of our own."""

import numpy as np
import pytest
from support.api import MB, lib, parse, refused, text
from support.samples import TRIANGLE, encode, pattern, quad, solid


@pytest.mark.parametrize(
    "body, message",
    [
        ("# nothing\n", "has no vertices"),
        ("v 1 2", r":1: `v` has 2 values"),
        ("\r\rv 1 2 x", ':3: expected a number, found "x"'),
        ("v 1 \\\n2 3\nvn 1.2.3 0 0", ':3: expected a number, found "1.2.3"'),
        (TRIANGLE + "f 1 2 3\nf 1 2 4\nf 1 2 9", ":5: position index 4 .* has 3"),
        (TRIANGLE + "f 1 2 4\nf 1//1 2 9\nv 1 1 1", ":5: position index 9 .* has 4"),
        (TRIANGLE + "f 1 2 -4\nv 1 1 1", ":4: position index -4 .* has 3 before this line"),
        (TRIANGLE + "f 1 2 99999999999999999999", ":4: position index 9+ is out of range"),
        (TRIANGLE + "f 1 2 3/1/1/1", ":4: expected a corner"),
        (TRIANGLE + "f", ":4: the element has no corners"),
        (TRIANGLE + "s smooth", ":4: expected a smoothing group"),
        ("v nan 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3", "every element uses a position that is not"),
        (TRIANGLE * 20000 + "f 1 2 0", ":60001: position index 0"),
    ],
    ids=lambda value: value[-24:],
)
def test_errors_name_the_line_and_the_cause(body, message):
    refused(MB.ERROR_MALFORMED, "^bad.obj.*" + message, parse, body, name="bad.obj")


def test_other_kinds_of_file_are_named():
    refused(MB.ERROR_UNKNOWN_FORMAT, "not a model", parse, "Hello,\nworld")
    refused(MB.ERROR_UNSUPPORTED, "VRML", parse, "#VRML V2.0 utf8")
    refused(MB.ERROR_UNSUPPORTED, ":4: .*free-form", parse, TRIANGLE + "curv 0 1 1 2 3")


def test_skipped_statements_warn_once_with_their_first_line():
    model = parse(TRIANGLE + "csh rm x\nfoo 1\nFOO 2\nlod 3\nvp 1\nf 1 2 3", name="a.obj")
    assert [warning.split(": ")[0] for warning in model.warnings] == [
        "a.obj:4",
        "a.obj:5",
        "a.obj:8",
    ]


def test_a_flood_of_warnings_is_cut_short():
    model = parse(TRIANGLE + "".join(f"word{n}\n" for n in range(500)) + "f 1 2 3")
    assert len(model.warnings) == 33 and "not listed" in model.warnings[-1]


def test_indices_may_point_further_down():
    early = parse("f 1/1 2/2 3/1\nf 3/1 2/2 1/1\n" + TRIANGLE + "vt 0 1\nvt 1 0\n")
    late = parse(TRIANGLE + "vt 0 1\nvt 1 0\nf 1/1 2/2 3/1\nf 3/1 2/2 1/1\n")
    assert early.raw(lib.meshbufGetVertexData) == late.raw(lib.meshbufGetVertexData)
    assert early.indices().tolist() == [0, 1, 2, 2, 1, 0] and not early.warnings


def test_elements_with_a_position_that_is_not_finite_are_dropped_whole():
    model = parse(TRIANGLE + "v 1e39 0 0\ng a\nf 1 2 3 4\ng b\nf 1 2 3\nl 1 2 4\np 4")
    assert [(text(mesh.name), mesh.count) for mesh in model.meshes] == [("b", 3), ("b", 2)]
    assert np.isfinite(model.decode(MB.VERT_POSN_ID)).all() and ":4:" in model.warnings[0]


def test_meshes_gather_by_object_group_and_material_with_triangles_first():
    body = "o car\nl 1 2\ng a\nf 1 2 3\ng b\nf 2 3 4\ng a\nf 3 2 1\no car\nusemtl M #2\nf 1 2 4\n"
    model = parse(TRIANGLE + "v 5 5 5\n" + body)
    found = [(text(m.name), m.primitive, m.first, m.count, m.material) for m in model.meshes]
    assert found == [
        ("a", 4, 0, 6, -1),
        ("b", 4, 6, 3, -1),
        ("car", 4, 9, 3, 0),
        ("car", 1, 12, 2, -1),
    ]
    assert model.indices().tolist() == [0, 1, 2, 2, 1, 0, 1, 2, 3, 0, 1, 3, 0, 1]
    assert [list(mesh.boundsMax) for mesh in model.meshes[:2]] == [[1, 1, 0], [5, 5, 5]]
    assert (model.meta(MB.META_NUM_INDICES), model.meta(MB.META_IBUF_BYTES)) == (12, 24)
    assert text(model.materials[0].name) == "M #2"


def polygon(outline, turn=None, shift=0):
    points = np.c_[outline, np.zeros(len(outline))] @ (np.eye(3) if turn is None else turn) + shift
    lines = [f"v {x:.9g} {y:.9g} {z:.9g}" for x, y, z in points]
    return parse("\n".join(lines) + "\nf " + " ".join(map(str, range(1, len(points) + 1))))


KEYHOLE = [(0, 0), (4, 0), (4, 4), (0, 4), (0, 0), (1, 1), (1, 3), (3, 3), (3, 1), (1, 1)]
NOTCH_WITH_CORNERS_IN_LINE = [
    (0, 3),
    (0, 0),
    (1, 0),
    (2, 0),
    (3, 0),
    (3, 3),
    (2, 3),
    (2, 1),
    (1, 1),
    (1, 3),
]


@pytest.mark.parametrize("outline, area", [(KEYHOLE, 12), (NOTCH_WITH_CORNERS_IN_LINE, 7)])
def test_concave_faces_are_covered_exactly_from_any_corner_in_any_plane(outline, area):
    random = np.random.default_rng(1)
    for start in range(len(outline)):
        for turn in [np.eye(3), np.eye(3)[[2, 1, 0]], np.linalg.qr(random.normal(size=(3, 3)))[0]]:
            model = polygon(np.roll(outline, start, axis=0), turn, shift=100)
            assert model.info.triangleCount == len(outline) - 2
            assert model.area() == pytest.approx(area, rel=1e-4)
            assert np.allclose(
                model.area_vectors().sum(axis=0), area * np.cross(*turn[:2]), atol=1e-3
            )


@pytest.mark.parametrize("corners", [12, 900, 30000])
def test_stars_of_any_size_are_covered_exactly(corners):
    angles = np.linspace(0, 2 * np.pi, corners, endpoint=False)
    radii = np.random.default_rng(corners).uniform(1, 2, corners)
    model = polygon(np.c_[np.cos(angles), np.sin(angles)] * radii[:, None])
    assert model.info.triangleCount == corners - 2
    assert model.area() == pytest.approx(
        (radii * np.roll(radii, 1)).sum() * np.sin(angles[1]) / 2, rel=1e-5
    )


def test_a_face_that_crosses_itself_is_a_fan():
    assert polygon([(0, 0), (3, 2), (3, 0), (0, 1)]).indices().tolist() == [0, 1, 2, 0, 2, 3]


def test_generated_normals_count_each_face_once():
    # At the origin, a floor of two triangles meets a wall of one.
    body = "v 0 0 0\nv 0 1 0\nv -9 1 0\nv -9 0 0\nv 0 0 1\ns 7\nf 1 2 3 4\nf 1 2 5"
    normals = parse(body, flags=MB.LOAD_GENERATE_NORMALS).decode(MB.VERT_NORM_ID)
    assert np.allclose(normals[0], [0.5**0.5, 0, 0.5**0.5])


def test_gaps_get_defaults():
    model = parse("v 0 0 0 255 0 51\nv 1 0 0\nv 0 1 0\nvt .25 .25\nvn 0 2 0\nf 1/1/1 2 3")
    assert np.allclose(model.decode(MB.VERT_COLOR_ID), [[1, 0, 0.2], [1, 1, 1], [1, 1, 1]])
    assert model.decode(MB.VERT_TEX0_ID, 2).tolist() == [[0.25, 0.75], [0, 1], [0, 1]]
    assert model.decode(MB.VERT_NORM_ID).tolist() == [[0, 1, 0], [0, 0, 1], [0, 0, 1]]


def test_a_crowded_position_welds_like_any_other():
    normals = "".join(f"vn 1 {n} 0\n" for n in range(50))
    faces = "".join(f"f 1//{n} 2//{n} 3//{n}\n" for n in range(1, 51))
    assert parse(TRIANGLE + normals + faces * 2).indices().tolist() == list(range(150)) * 2


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16-le", "utf-16-be"])
def test_encodings(encoding):
    mark = "\ufeff" if "16" in encoding else ""
    files = {"model.mtl": f"{mark}newmtl €ü\nmap_Kd é.png".encode(encoding), "é.png": solid(1)}
    model = parse((mark + quad("€ü")).encode(encoding), files)
    assert (text(model.materials[0].name), text(model.image().file)) == ("€ü", "é.png")


def material(statements, **files):
    files = {name + ".png": body for name, body in files.items()}
    return parse(quad(), {"model.mtl": "newmtl m\n" + statements, **files})


def test_material_values():
    model = material("Ka .1\nKs 1 0 1\nKe 2 2 0\nNs 9\nNi 1.5\nillum 2\nd -halo .5\nPr .25\nPcr 1")
    it = model.materials[0]
    assert (list(it.specular), list(it.emissive)) == ([1, 0, 1], [2, 2, 0])
    assert list(it.ambient) + list(it.diffuse) == pytest.approx([0.1] * 3 + [0.8] * 3)
    assert (it.shininess, it.refractiveIndex, it.illumination, it.opacity) == (9, 1.5, 2, 0.5)
    assert (it.roughness, it.metallic, it.clearcoatRoughness) == (0.25, -1, 1)
    assert it.alphaMode == MB.ALPHA_BLEND and not model.warnings


def test_a_bad_statement_in_a_library_is_skipped_with_its_line():
    model = material("Kd 1 0 0\nKd 0 x 0\nKs xyz 1 1 1\nNs nan\nnewmtl m\nKd 0 0 1")
    assert list(model.materials[0].diffuse) == [1, 0, 0]
    assert [warning.split(": ")[0] for warning in model.warnings] == [
        f"model.mtl:{n}" for n in (3, 4, 5)
    ]


def test_map_options_and_the_flip_of_v():
    model = material(
        "bump -s 2 4 -o .5 .25 0 -imfchan g 1  a.png -clamp on -bm 3 -mm .5", **{"1  a": solid(9)}
    )
    it = model.texture(slot=MB.SLOT_BUMP)
    assert (text(it.path), it.image, it.channel) == ("1  a.png", 0, MB.CHANNEL_GREEN)
    assert list(it.wrap) == [MB.WRAP_CLAMP] * 2
    assert (it.strength, it.base, it.gain) == (3, 0.5, 1)
    file_uv = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * [2, 4] + [0.5, 0.25]
    lookup = model.decode(MB.VERT_TEX0_ID, 2) * list(it.scale) + list(it.offset)
    assert np.allclose(lookup, file_uv * [1, -1] + [0, 1])


@pytest.mark.parametrize(
    "statement, pixels, mode",
    [
        ("map_Kd", [[[9, 9, 9, 255]]], MB.ALPHA_OPAQUE),
        ("map_Kd", [[[9, 9, 9, 255], [9, 9, 9, 0]]], MB.ALPHA_MASK),
        ("map_Kd", pattern(4, 8, 4), MB.ALPHA_BLEND),
        ("map_d", [[[255], [0]]], MB.ALPHA_MASK),
        ("map_d", [[[128]]], MB.ALPHA_BLEND),
        ("map_Kd a.png\nmap_d", [[[9, 9, 9]]], MB.ALPHA_OPAQUE),
    ],
)
def test_alpha_mode_follows_the_pixels(statement, pixels, mode):
    assert material(f"{statement} a.png", a=encode(pixels)).materials[0].alphaMode == mode


def test_names_match_ignoring_case_only_if_one_fits():
    library = "newmtl Red\nKd 1 0 0\nnewmtl AB\nKd 1\nnewmtl ab\nKd 0"
    model = parse(quad("RED") + quad("Ab") + quad("Red"), {"model.mtl": library})
    assert [text(it.name) for it in model.materials] == ["Red", "Ab"]
    assert len(model.warnings) == 1 and '"Ab" is not defined' in model.warnings[0]


def test_a_list_of_libraries_is_not_mistaken_for_a_moved_one():
    files = {"a.mtl": "newmtl a", "sub/b.mtl": "newmtl b"}
    body = TRIANGLE + "mtllib a.mtl sub/b.mtl\nusemtl a\nf 1 2 3\nusemtl b\nf 1 2 3"
    assert parse(body, files).warnings == []


@pytest.mark.parametrize("color", ["255 0 0 1", "1 0 0 255", "255 0 0 255"])
def test_alpha_may_have_another_range_than_the_colour(color):
    assert parse(f"v 0 0 0 {color}").decode(MB.VERT_COLOR_ID, 4).tolist() == [[1, 0, 0, 1]]


def test_a_nul_after_a_name_is_not_part_of_it():
    body = quad().replace("mtl\n", "mtl\0\n").replace(" m\n", " m\0\r\n")
    assert parse(body, {"model.mtl": "newmtl m\0\nKd 1"}).warnings == []


def test_a_model_far_from_the_origin_is_told_to_recentre():
    body = "v 500000 4000000 0\nv 500001 4000000 0"
    assert "recenter" in parse(body).warnings[0]
    assert not parse(body, flags=MB.LOAD_RECENTER).warnings
