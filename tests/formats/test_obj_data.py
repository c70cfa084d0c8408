"""Every folder of the OBJ test data meets its expected.json."""

import json

import numpy as np
import pytest
from support.api import MB, data, data_files, ffi, lib, load, pixels, refused, text, tool
from support.samples import as_rgba, pattern

EXPECTATIONS = data_files("obj/*/*/expected.json")
SLOTS = "diffuse specular normal bump opacity emissive ambient roughness metallic".split()


def open_case(name):
    expected = json.loads(data(name).read_text())
    return data(name).parent / expected["file"] / expected.get("entry", ""), expected


def images(model, material):
    found = {slot: model.image(material, getattr(MB, f"SLOT_{slot.upper()}")) for slot in SLOTS}
    return {slot: image for slot, image in found.items() if image}


def assert_meets(model, expected, same_files=True):
    counts = model.info.triangleCount, model.info.lineCount, model.info.pointCount
    assert counts == tuple(expected.get(key, 0) for key in ("triangles", "lines", "points"))
    assert model.area() == pytest.approx(expected.get("area", model.area()), rel=1e-4)
    used = model.decode(MB.VERT_POSN_ID)[model.indices()]
    assert np.array_equal(model.bounds(), [used.min(axis=0), used.max(axis=0)])
    assert model.bounds() == pytest.approx(np.array(expected["bounds"]), rel=1e-5, abs=1e-5)
    supplied = {name for name, attribute in model.attributes.items() if not attribute.generated}
    assert supplied == set(expected["attributes"])
    assert np.isfinite(np.frombuffer(model.raw(lib.meshbufGetVertexData), "f4")).all()

    triangles = {}
    for mesh in model.meshes:
        if mesh.primitive == MB.TRIANGLES and mesh.material >= 0:
            triangles[mesh.material] = triangles.get(mesh.material, 0) + mesh.elementCount
    numbers = {text(model.materials[number].name): number for number in triangles}
    assert sorted(numbers) == sorted(material["name"] for material in expected.get("materials", []))
    for wanted in expected.get("materials", []):
        number = numbers[wanted["name"]]
        material = model.materials[number]
        found = {"triangles": triangles[number], "opacity": material.opacity}
        for key, value in (found | {"diffuse": list(material.diffuse)}).items():
            assert value == pytest.approx(wanted.get(key, value), abs=1e-4)
        if "textures" in wanted:
            found = images(model, number)
            assert found.keys() == wanted["textures"].keys()
            for slot, image in wanted["textures"].items():
                assert (found[slot].width, found[slot].height) == (image["width"], image["height"])
                assert text(found[slot].file) == image["file"] or not same_files


@pytest.mark.parametrize("name", EXPECTATIONS)
def test_meets_its_expectations(name):
    path, expected = open_case(name)
    if expected["result"] == "error":
        return refused(MB.ERROR_MALFORMED, f"{path.name}:{expected['error_line']}: ", load, path)
    model = load(path)
    assert_meets(model, expected)
    assert model.warnings or not expected.get("warning")
    for material in range(len(model.materials) if "/cases/" in name else 0):
        for image in images(model, material).values():
            wanted = pattern(image.width, image.height, image.channels).astype(int)
            error = np.abs(as_rgba(pixels(image)) - as_rgba(wanted)).max()
            assert error <= (13 if text(image.file).endswith("jpg") else 0)


@pytest.mark.parametrize("name", [name for name in EXPECTATIONS if "/error_" not in name])
def test_still_meets_them_after_a_conversion_to_obj(name, tmp_path):
    path, expected = open_case(name)
    tool("convert", path, tmp_path / "copy.obj")
    assert_meets(load(tmp_path / "copy.obj"), expected, same_files=False)


def case(name, **options):
    return load(open_case(f"obj/cases/{name}/expected.json")[0], **options)


def test_errors_give_their_causes():
    refused(MB.ERROR_MALFORMED, "commas", case, "error_ambiguous_commas")
    refused(MB.ERROR_MALFORMED, "index 5 .* has 4", case, "error_index_out_of_range")
    refused(MB.ERROR_MALFORMED, "index 0", case, "error_zero_index")


def test_smoothing_groups_shape_generated_normals():
    model = case("smoothing_groups", flags=MB.LOAD_GENERATE_NORMALS)
    x, normals = model.decode(MB.VERT_POSN_ID)[:, 0], model.decode(MB.VERT_NORM_ID)
    assert model.attributes["normal"].generated
    assert np.allclose(normals[x == 1], [0, 0, 1])
    assert [len(np.unique(normals[x == ridge].round(4), axis=0)) for ridge in (2, 3)] == [2, 2]


def test_unusable_and_long_normals_come_out_as_unit_vectors():
    assert np.allclose(case("zero_length_normals").decode(MB.VERT_NORM_ID), [0, 0, 1])


@pytest.mark.parametrize("name, grey", [("vertex_colors", 0.5), ("zbrush_mrgb", 128 / 255)])
def test_vertex_colours(name, grey):
    assert np.allclose(case(name).decode(MB.VERT_COLOR_ID), [*np.eye(3), [grey] * 3])


def test_a_wider_root_reaches_a_texture_above_the_model():
    assert "outside the root" in case("texture_above_root").warnings[0]
    model = case("texture_above_root", root=data("obj/cases/texture_above_root"))
    assert model.image() != ffi.NULL
    assert (model.image().width, model.image().height, model.warnings) == (4, 2, [])
