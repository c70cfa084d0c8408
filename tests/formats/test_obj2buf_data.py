"""Every real output of obj2buf matches its row of cases.tsv and decodes to its input."""

import numpy as np
import pytest
from support.api import MB, data, ffi, lib, load, parse, refused
from support.obj2buf_cases import CASES, load_case, names


def source_triangles(path):
    """Position, UV and normal of each corner, by the tool's rules and with no help from meshbuf."""
    lists = {"v": [], "vt": [], "vn": []}
    triangles = []
    for keyword, *values in filter(None, map(str.split, path.read_text().splitlines())):
        if keyword in lists:
            lists[keyword].append([float(v) for v in values[: 2 if keyword == "vt" else 3]])
        elif keyword == "f":
            corners = []
            for word in values:
                v, vt, vn = (int(n or 0) for n in (word + "//").split("/")[:3])
                fetch = [(lists["v"], v, 3), (lists["vt"], vt, 2), (lists["vn"], vn, 3)]
                corners.append(sum((all[n - (n > 0)] if n else [0] * k for all, n, k in fetch), []))
            triangles += [[corners[0], *corners[n : n + 2]] for n in range(1, len(corners) - 1)]
    triangles = np.array(triangles, "f8")
    normals = triangles[..., 5:]
    if not lists["vn"]:
        a, b, c = triangles[..., :3].transpose(1, 0, 2)
        normals[:] = np.cross(b - a, c - a)[:, None]
    else:
        normals[~normals.any(axis=2)] = [0, 0, 1]
    normals /= np.maximum(np.linalg.norm(normals, axis=2, keepdims=True), 1e-30)
    return triangles


def step(attribute, values):
    """The most that storage may move a value."""
    bits = 8 * [1, 1, 2, 2, 4, 4, 2, 4][attribute.componentType - 1]
    if attribute.componentType >= MB.TYPE_FLOAT16:
        return max(np.abs(values).max(), 1) * (1e-3 if bits == 16 else 2e-6)
    return 1.01 / (2 ** (bits - 1) - 1) if attribute.normalized else 0.501


def assert_same_triangles(found, expected, tolerance):
    """Each found triangle is an expected one of its own, from any starting corner."""
    assert found.shape == expected.shape
    turns = np.concatenate([np.roll(expected, n, axis=1) for n in range(3)])
    order = np.argsort(turns[:, 0, 0])
    keys, taken = turns[order, 0, 0], np.zeros(len(expected), bool)
    for triangle in found:
        low, high = np.searchsorted(keys, triangle[0, 0] + np.array([-1, 1]) * tolerance[0])
        near = order[low:high][~taken[order[low:high] % len(expected)]]
        errors = (np.abs(turns[near] - triangle) / tolerance).max(axis=(1, 2))
        assert len(near) and errors.min() <= 1, f"{triangle} is not in the input"
        taken[near[errors.argmin()] % len(expected)] = True


@pytest.mark.parametrize("name", names(lambda case: case["fault"] != "F3"))
def test_header_matches_the_table(name):
    model, case = load_case(name), CASES[name]
    current = case["revision"] == "current"
    entries = []
    for entry in case["attributes"].split():
        id, components, kind, offset = entry.split(":")
        id = int(id) - (current and int(id) > 2)
        entries += [id, int(components), int(kind, 16), int(offset)]
    assert [model.meta(MB.META_ATTR_OFFSET + n, 1) for n in range(len(entries))] == entries
    assert model.meta(MB.META_NUM_ATTRIBS, 1) * MB.ATTR_ENTRY_SIZE == len(entries)
    assert model.meta(MB.META_MAGIC_TEST, 2) == MB.META_MAGIC
    assert model.meta(MB.META_VERT_STRIDE, 1) == model.layout.stride == int(case["stride"])
    assert model.info.vertexCount == int(case["vertices"])
    assert model.meta(MB.META_NUM_INDICES) == int(case["indices"])
    assert model.meta(MB.META_VBUF_BYTES) == len(model.raw(lib.meshbufGetVertexData))
    assert model.meta(MB.META_IBUF_BYTES) == len(model.raw(lib.meshbufGetIndexData))
    index_type = {"0": 0, "4": 0x1401, "8": 0x1403, "B": 0x1405}[case["shortcode"][0]]
    assert lib.meshbufGetIndexType(model.handle) == index_type
    assert model.info.uvOrigin == MB.UV_BOTTOM_LEFT
    if case["revision"] != "short":
        assert model.meta(MB.META_SHORTCODE) == int(case["shortcode"], 16)
        for offset, column in [
            (MB.META_PACK_TANS, "pack_tangent"),
            (MB.META_PACK_SIGN, "pack_sign"),
        ]:
            assert model.meta(offset, 1) == int(case[column]) - (current and int(case[column]) > 3)
    assert bool(model.warnings) == (case["fault"][:2] in ("F1", "F2") or name == "raw-packed.bin")


def keeps_its_input(case):
    return case["fault"] not in ("F3", "F4", "F5") and case["input"].endswith(".obj")


@pytest.mark.parametrize("name", names(keeps_its_input))
def test_decodes_to_the_triangles_of_its_input(name):
    model = load_case(name)
    expected = source_triangles(data("obj2buf") / CASES[name]["input"])
    if name == "raw-packed.bin":  # Rescaled, with no header to say by how much.
        low, high = expected[..., :3].min(axis=(0, 1)), expected[..., :3].max(axis=(0, 1))
        expected[..., :3] = (expected[..., :3] - (low + high) / 2) / ((high - low) / 2)
    found, columns, tolerance = [], [], []
    for key, span in [("position", [0, 1, 2]), ("texcoord", [3, 4]), ("normal", [5, 6, 7])]:
        if attribute := model.attributes.get(key):
            found.append(model.corners(attribute.id, len(span)))
            columns += span
            octahedral = model.layout.flags & MB.LAYOUT_OCTAHEDRAL
            scale = {"position": list(model.layout.scale), "texcoord": [1, 1]}
            scale = scale.get(key, [3 if octahedral else 1] * 3)
            slack = 2e-5 if key == "normal" else 0
            tolerance += [step(attribute, expected[..., span]) * s + slack for s in scale]
    assert_same_triangles(np.concatenate(found, 2), expected[..., columns], np.array(tolerance))


def has_tangents_of_mirrored(case):
    return case["input"] == "in/mirrored.obj" and case["shortcode"][1] != "0"


@pytest.mark.parametrize("name", names(has_tangents_of_mirrored))
def test_packed_and_recovered_tangent_spaces_equal_the_float_one(name):
    model = load_case(name)
    inverted_green = int(CASES[name]["shortcode"], 16) & 0x10
    reference = load_case("tan-float-g.bin" if inverted_green else "tan-float.bin")
    expected = reference.corners(MB.VERT_TANS_ID, 4)
    assert set(expected[..., 3].flat) == {-1, 1}
    bitangents = model.corners(MB.VERT_BTAN_ID), reference.corners(MB.VERT_BTAN_ID)
    # A stored bitangent need not be square to the tangent, as one that is derived is.
    assert (bitangents[0] * bitangents[1]).sum(axis=2).min() > 0.85
    # The sign of a stored bitangent is its side of the normal.
    components = 4 if "normal" in model.attributes else 3
    assert np.abs(model.corners(MB.VERT_TANS_ID, 4) - expected)[..., :components].max() < 0.03
    assert bool(model.layout.flags & MB.LAYOUT_SIGN_UNKNOWN) == (CASES[name]["fault"][:2] == "F1")


@pytest.mark.parametrize("name", names(lambda case: case["fault"] == "F3"))
def test_clamped_indices_are_refused_with_the_cause(name):
    refused(MB.ERROR_MALFORMED, r"byte \d+: \d+ vertices .* clamped .* -i int", load_case, name)


@pytest.mark.parametrize("name", names(lambda case: case["fault"][:2] in ("F1", "F2")))
def test_faulty_signs_are_also_recovered_without_header_or_indices(name):
    model, file = load_case(name), (data("obj2buf/out") / name).read_bytes()
    start, size = np.frombuffer(file, "<u4", 2, 6)
    shortcode = model.meta(MB.META_SHORTCODE) & ~0x40
    headerless = parse(file[start:], shortcode=shortcode, vertexCount=model.info.vertexCount)
    assert headerless.raw(lib.meshbufGetVertexData) == model.raw(lib.meshbufGetVertexData)
    unindexed = parse(file[start : start + size], shortcode=shortcode & 0x0FFFFFFF)
    assert np.array_equal(unindexed.decode(MB.VERT_TANS_ID), model.decode(MB.VERT_TANS_ID))


@pytest.mark.parametrize("name", names(lambda case: case["fault"][:2] in ("F1", "F2")))
def test_the_same_layouts_from_a_correct_writer_load_without_a_warning(name):
    model = load_case(name)
    body = model.raw(lib.meshbufGetVertexData) + model.raw(lib.meshbufGetIndexData)
    again = parse(body, shortcode=model.meta(MB.META_SHORTCODE) & ~0x40, indexCount=240)
    assert not again.warnings
    assert again.raw(lib.meshbufGetVertexData) == model.raw(lib.meshbufGetVertexData)


@pytest.mark.parametrize("name", names(lambda case: not int(case["shortcode"], 16) & 0x40))
def test_either_count_opens_a_headerless_buffer(name):
    assert np.array_equal(load_case(name).corners(), load_case(name, "vertexCount").corners())


def test_data_stays_as_stored():
    file = data("obj2buf/out/up-teapot.bin").read_bytes()
    model = load_case("up-teapot.bin")
    assert model.raw(lib.meshbufGetVertexData) + model.raw(lib.meshbufGetIndexData) == file[66:]
    scale = np.array([model.meta(MB.META_MESH_SCALE + 4 * n) for n in range(3)], "u4").view("f4")
    assert scale.tolist() == list(model.layout.scale) == list(np.frombuffer(file, "<f4", 3, 26))
    assert lib.meshbufFindAttribute(model.handle, MB.VERT_TANS_ID) == ffi.NULL


def test_generated_tangents_equal_those_of_the_tool():
    ours = load(data("obj2buf/in/mirrored.obj"), flags=MB.LOAD_GENERATE_TANGENTS)
    found, expected = (
        np.concatenate([model.corners(), model.corners(MB.VERT_TANS_ID, 4)], axis=2)
        for model in (ours, load_case("tan-float.bin"))
    )
    assert_same_triangles(found, expected, np.full(7, 1e-4))


def test_options_unpack_a_packed_buffer():
    packed = load_case("code-binary.bin")
    turned = load_case("code-binary.bin", upAxis=MB.AXIS_Z, uvOrigin=MB.UV_TOP_LEFT, scale=2)
    turn = np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]])
    assert np.allclose(turned.corners(), 2 * packed.corners() @ turn)
    for vector in (MB.VERT_NORM_ID, MB.VERT_TANS_ID, MB.VERT_BTAN_ID):
        assert np.allclose(turned.corners(vector), packed.corners(vector) @ turn, atol=1e-6)
    assert np.allclose(
        turned.decode(MB.VERT_TEX0_ID)[:, 1], 1 - packed.decode(MB.VERT_TEX0_ID)[:, 1]
    )
