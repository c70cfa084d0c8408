"""Untidy glTF is repaired, or loses a part with a warning. What is really unsound is refused."""

import base64
import codecs
import json
import struct

import numpy as np
import pytest
from support.api import MB, lib, parse, refused, text
from support.gltf import TRIANGLE, Document, shifted
from support.poses import Pose


def single(**primitive):
    file = Document(nodes=[dict(mesh=0, name="NAME")])
    file.mesh(**primitive)
    return file


def as_text(file):
    uri = "data:;base64," + base64.b64encode(file.binary).decode()
    whole = file | dict(buffers=[dict(uri=uri, byteLength=len(file.binary))])
    return json.dumps(whole, ensure_ascii=False)


def only_warning(model):
    assert len(model.warnings) == 1, model.warnings
    return model.warnings[0]


@pytest.mark.parametrize(
    "mark, encoding",
    [
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
        (codecs.BOM_UTF32_LE, "utf-32-le"),
        (codecs.BOM_UTF32_BE, "utf-32-be"),
        (b"", "cp1252"),
    ],
)
def test_any_encoding_of_the_text_keeps_its_names(mark, encoding):
    model = parse(mark + as_text(single()).replace("NAME", "Tür€").encode(encoding))
    assert model.area() == 0.5 and text(model.meshes[0].object) == "Tür€"


def test_a_badly_encoded_name_leaves_the_others_alone():
    file = single(mesh=dict(name="Größe"))
    model = parse(file.glb().replace(b"NAME", b"T\xfcr!").replace(b"\\u00f6", "öööö".encode()[:6]))
    assert text(model.meshes[0].object) == "Tür!" and text(model.meshes[0].name) == "Gröööße"
    assert "UTF-8" in only_warning(model)


@pytest.mark.parametrize("absent, words", [(None, "nulls"), (-1, "indices of -1")])
def test_an_absent_index_may_be_null_or_minus_one(absent, words):
    file = single(material=absent, indices=absent, attributes={"NORMAL": absent})
    file["nodes"][0] |= dict(skin=absent, camera=absent, children=[absent])
    model = parse(file.glb())
    assert model.area() == 0.5 and words in only_warning(model)


def test_nulls_in_lists_keep_the_places_of_the_other_items():
    file = single(material=1)
    file["materials"] = [None, dict(name="second")]
    file["animations"] = None
    model = parse(file.glb())
    assert text(model.materials[model.meshes[0].material].name) == "second"


@pytest.mark.parametrize("change", [-20, -8, 8, 1000])
def test_a_wrong_total_length_does_not_matter_if_the_chunks_are_whole(change):
    file = bytearray(single().glb())
    struct.pack_into("<I", file, 8, len(file) + change)
    model = parse(file)
    assert model.area() == 0.5 and str(len(file) + change) in only_warning(model)


def test_a_file_that_is_cut_is_refused_even_where_only_an_attribute_is_lost():
    file = single()
    file["meshes"][0]["primitives"][0]["attributes"]["NORMAL"] = file.accessor([(0, 0, 1)] * 3)
    for lost in 4, 40, 80, 200:
        refused(MB.ERROR_MALFORMED, "cut", parse, file.glb()[:-lost])
    file["buffers"] = [dict(uri="b.bin", byteLength=len(file.binary))]
    refused(
        MB.ERROR_MALFORMED, "ends at byte 72", parse, json.dumps(file), {"b.bin": file.binary[:-4]}
    )


@pytest.mark.parametrize("name", ["NORMAL", "TEXCOORD_0", "COLOR_0"])
def test_a_short_attribute_is_left_out(name):
    file = Document(nodes=[dict(mesh=0)])
    file.mesh(attributes={name: file.accessor([(0, 0, 1)] * 2)})
    model = parse(file.glb())
    assert list(model.attributes) == ["position"]
    assert f"{name} is left out" in only_warning(model)


def test_surplus_components_and_elements_are_cut_off():
    file = Document(nodes=[dict(mesh=0)])
    file.mesh(attributes={"TEXCOORD_0": file.accessor([(n, 0.5, 9) for n in range(4)])})
    model = parse(file.glb())
    assert model.decode(MB.VERT_TEX0_ID, 2).tolist() == [[0, 0.5], [1, 0.5], [2, 0.5]]
    assert len(model.warnings) == 2


def test_unsound_positions_and_indices_are_still_errors():
    file = Document(nodes=[dict(mesh=0)])
    file.mesh(indices=file.accessor([0, 1, 3], "uint8"))
    refused(MB.ERROR_MALFORMED, "index 3", parse, file.glb())
    file["accessors"][1]["count"] = 4
    refused(MB.ERROR_MALFORMED, r"accessors\[1\]: 4 elements", parse, file.glb())


def test_a_joint_without_an_inverse_bind_is_bound_where_it_rests():
    file = Document()
    skinned = {
        "JOINTS_0": file.accessor([(0, 0, 0, 0), (1, 0, 0, 0), (1, 0, 0, 0)], "uint8"),
        "WEIGHTS_0": file.accessor([(1, 0, 0, 0)] * 3),
    }
    file.add("skins", joints=[1, 2], inverseBindMatrices=file.accessor([shifted(0, 0, 0)]))
    mesh = file.mesh(attributes=skinned)
    file["nodes"] = [dict(mesh=mesh, skin=0), dict(children=[2]), dict(translation=[0, 5, 0])]
    file.clip("lift", (2, "translation", "LINEAR", [0, 1], [(0, 5, 0), (0, 5, 2)]))
    model = parse(file.glb())
    assert "inverse bind" in only_warning(model) and np.allclose(Pose(model).skin(), TRIANGLE)
    assert np.allclose(Pose(model, 0, 0.5).skin()[:, 2], [0, 1, 1])


@pytest.mark.parametrize(
    "times, values, words",
    [
        ([2, 0, 1], [8, 0, 2], "sorted"),
        ([0, np.nan, 1, 2], [0, 9, 2, 8], "not finite"),
        ([0, 0.5, 1, 2], [0, np.inf, 2, 8], "not finite"),
    ],
)
@pytest.mark.parametrize("how", ["LINEAR", "CUBICSPLINE"])
def test_keys_are_sorted_and_bad_ones_dropped(times, values, words, how):
    file, flat = single(), (0, 0, 0)
    keys = [(x, 0, 0) for x in values]
    if how == "CUBICSPLINE":
        keys = [part for key in keys for part in (flat, key, flat)]
    file.clip("slide", (0, "translation", how, times, keys))
    for accessor in file["accessors"]:
        del accessor["min"], accessor["max"]
    model = parse(file.glb())
    assert words in only_warning(model)
    assert [Pose(model, 0, time).skin()[0, 0] for time in (0.5, 1.5)] == pytest.approx([1, 5])


def test_a_broken_channel_costs_only_itself():
    file = single()
    slide = (0, "translation", "LINEAR", [0, 1], [(0, 0, 0), (2, 0, 0)])
    file.clip("both", (0, "scale", "LINEAR", [0, 1, 2], [(1, 1, 1)]), slide)
    model = parse(file.glb())
    assert "left out" in only_warning(model) and Pose(model, 0, 0.5).skin()[0, 0] == 1


@pytest.mark.parametrize(
    "name", ["KHR_materials_dispersion", "ADOBE_materials_thin", "EXT_texture_avif"]
)
def test_a_required_extension_about_looks_is_only_a_warning(name):
    file = single()
    file["extensionsRequired"] = file["extensionsUsed"] = [name]
    assert f"{name} is ignored" in only_warning(parse(file.glb()))


@pytest.mark.parametrize("scale", [1e-12, 1e-6, 0])
def test_a_node_that_rests_at_a_tiny_scale_grows_whole(scale):
    file = single()
    file["nodes"][0] |= dict(scale=[scale] * 3, translation=[7, 8, 9])
    file.clip("grow", (0, "scale", "LINEAR", [0, 1], [[scale] * 3, (1, 1, 1)]))
    model = parse(file.glb())
    assert lib.meshbufFindAnimation(model.handle, b"grow") == 0
    assert np.allclose(Pose(model, 0, 1).skin(), np.add(TRIANGLE, (7, 8, 9)), atol=1e-5)


@pytest.mark.parametrize("accessor", [0, 1], ids=["indices", "positions"])
def test_geometry_whose_accessor_has_no_data_gets_a_warning(accessor):
    file = Document(nodes=[dict(mesh=0)])
    file.mesh(indices=file.accessor([0, 1, 2], "uint16"))
    del file["accessors"][accessor]["bufferView"]
    assert f"accessors[{accessor}] has no data" in parse(file.glb()).warnings[0]


def test_a_weight_that_is_not_finite_counts_as_zero():
    file = Document(nodes=[dict(mesh=0, skin=0), {}, {}], skins=[dict(joints=[1, 2])])
    weights = [[1, 0, 0, 0], [np.nan, 0.5, 0, 0], [0.25, 0.75, np.inf, 0]]
    joints = file.accessor([[0, 1, 0, 0]] * 3, "uint8")
    file.mesh(attributes=dict(JOINTS_0=joints, WEIGHTS_0=file.accessor(weights)))
    file["nodes"][2]["translation"] = [0, 0, 4]
    model = parse(file.glb())
    assert "2 weights of mesh" in only_warning(model)
    assert Pose(model).skin()[:, 2] == pytest.approx([0, 4, 3], abs=1e-3)
