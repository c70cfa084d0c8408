"""Reading glTF."""

import base64
import json

import numpy as np
import pytest
from support.api import (
    MB,
    Failure,
    data,
    data_files,
    each,
    ffi,
    info,
    lib,
    load,
    parse,
    pixels,
    refused,
    text,
)
from support.gltf import TRIANGLE, Document, everything, turn
from support.peers import validator_errors
from support.poses import Pose, assert_like_three, count_sound_changes, posed_corners
from support.samples import archive, solid


def single(**primitive):
    file = Document(nodes=[{"mesh": 0}])
    file.mesh(**primitive)
    return file


def test_poses_agree_with_three_js(tmp_path):
    (path := tmp_path / "all.glb").write_bytes(everything().glb())
    assert validator_errors(path) == []
    assert_like_three(load(path), path)


@pytest.mark.parametrize("name", data_files("gltf/*.glb"))
def test_real_files_agree_with_three_js(name):
    model = load(data(name))
    assert model.warnings == [] and model.info.metersPerUnit == 1
    assert_like_three(model, data(name))


def test_the_sword_has_a_socket_that_follows_the_hand():
    man = load(data("gltf/greenman.glb"))
    socket = lib.meshbufFindJoint(man.handle, b"socket_hand_R")
    assert (man.info.jointCount, man.info.animationCount) == (12, 4)
    places = []
    for seconds in 0, 0.2, 0.4:
        pose = Pose(man, lib.meshbufFindAnimation(man.handle, b"3_attack"), seconds)
        places.append(pose.origins()[socket])
        assert np.linalg.norm(pose.skin() - places[-1], axis=1).min() < 0.2
    assert np.ptp(places, axis=0).max() > 0.3


def test_nodes_become_joints_and_attachments_and_clips_get_their_types(tmp_path):
    (path := tmp_path / "all.glb").write_bytes(everything().glb())
    found, model = info(path), load(path)
    names = [it["name"] for it in found["joints"]]
    assert names == ["hip", "hand", "squash", "door", "spark", "hand (rebound)", "hand (rebound)"]
    assert [(it["name"], it["type"]) for it in found["animations"]] == [
        ("linear", 1),
        ("blink", 2),
        ("cubic", 3),
    ]
    assert found["attachments"] == [{"name": "grip"}]
    pose = Pose(model, 2, 0.7)
    assert pose.attachments()[0, :, 3] == pytest.approx(pose.matrices()[1] @ [0, 0, 1, 1], abs=1e-5)
    # Mirrored or not, a front faces the way that its normal points.
    assert (
        np.einsum("ij,ij->i", model.area_vectors(), model.corners(MB.VERT_NORM_ID)[:, 0]) > 0
    ).all()


def test_the_host_sets_morph_weights_by_name():
    model = parse(everything().glb())
    targets = [
        (text(it.name), text(it.object), it.weight)
        for it in each(lib.meshbufGetMorphTarget, model.handle)
    ]
    assert targets == [
        ("smile", "face", 0),
        ("blink", "face", 0.5),
        ("smile", "twin", 1),
        ("blink", "twin", 0),
    ]
    pose = Pose(model).call(
        "SetMorphWeights", lib.meshbufFindMorphTarget(model.handle, b"smile"), 2, [0.25, 1]
    )
    assert ffi.unpack(lib.meshbufGetMorphWeights(pose.handle), 4) == [0.25, 1, 1, 0]
    assert (pose.skin() == Pose(model, 1, 1).skin()).all() and (
        pose.skin() != Pose(model).skin()
    ).any()
    refused(
        MB.ERROR_INVALID_ARGUMENT,
        "morph target 4 is out of range",
        pose.call,
        "SetMorphWeights",
        3,
        2,
        [0, 0],
    )
    refused(MB.ERROR_INVALID_ARGUMENT, "not finite", pose.call, "SetMorphWeights", 0, 1, [np.nan])


@pytest.mark.parametrize(
    "mode, expected",
    [(0, [0, 1, 2, 3]), (1, [0, 1, 2, 3]), (2, [0, 1, 1, 2, 2, 3, 3, 0]), (3, [0, 1, 1, 2, 2, 3])]
    + [(5, [0, 1, 2, 1, 3, 2]), (6, [1, 2, 0, 2, 3, 0])],
)
def test_every_primitive_mode(mode, expected):
    assert (
        parse(single(positions=[*TRIANGLE, (1, 1, 0)], mode=mode).glb()).indices().tolist()
        == expected
    )


def test_sparse_quantised_and_interleaved_accessors():
    file = single()
    file["extensionsRequired"] = file["extensionsUsed"] = ["KHR_mesh_quantization"]
    attributes = file["meshes"][0]["primitives"][0]["attributes"]
    stored = [(0, 0, 0, 7), (32767, 0, 0, 7), (0, -32768, 0, 7)]
    attributes["POSITION"] = file.accessor(stored, "int16", normalized=True, type="VEC3")
    file["bufferViews"][-1]["byteStride"] = 8
    sparse = dict(count=1, indices=dict(bufferView=file.view(b"\2"), componentType=5121))
    sparse["values"] = dict(bufferView=file.view(bytes([255, 51, 0])))
    attributes["COLOR_0"] = file.add(
        "accessors", componentType=5121, normalized=True, type="VEC3", count=3, sparse=sparse
    )
    model = parse(file.glb())
    assert model.corners().tolist() == [[[0, 0, 0], [1, 0, 0], [0, -1, 0]]]
    assert model.decode(MB.VERT_COLOR_ID, 4)[1:] == pytest.approx(
        np.array([[0, 0, 0, 1], [1, 0.2, 0, 1]])
    )


def textured(transform):
    file = single(material=0)
    for name, values in ("TEXCOORD_0", [(0, 0)] * 3), ("TEXCOORD_1", [(0, 0), (1, 0), (0, 1)]):
        file["meshes"][0]["primitives"][0]["attributes"][name] = file.accessor(values)
    file["images"] = [
        dict(bufferView=file.view(solid(1, 2, 3)), mimeType="image/png"),
        dict(uri="my%20map.png"),
    ]
    file["samplers"] = [dict(wrapS=33071, wrapT=33648, magFilter=9728)]
    file["textures"] = [dict(source=0, sampler=0), dict(source=1)]
    base = dict(index=0, texCoord=1, extensions={"KHR_texture_transform": transform})
    core = dict(baseColorTexture=base, baseColorFactor=[1, 0.5, 0, 0.75], metallicFactor=0.25)
    core["metallicRoughnessTexture"] = dict(index=1)
    file.add(
        "materials", pbrMetallicRoughness=core, alphaMode="MASK", alphaCutoff=0.25, doubleSided=True
    )
    return parse(file.glb(), {"my map.png": solid(9, 8, 7)})


def test_materials_samplers_and_texture_transforms():
    model = textured(dict(scale=[2, 3], offset=[0.5, 0]))
    it, base, rough = model.materials[0], model.texture(), model.texture(0, MB.SLOT_ROUGHNESS)
    assert (*it.diffuse, it.opacity, it.metallic, it.roughness) == (1, 0.5, 0, 0.75, 0.25, 1)
    assert (it.alphaMode, it.alphaCutoff, it.flags) == (
        MB.ALPHA_MASK,
        0.25,
        MB.MATERIAL_DOUBLE_SIDED,
    )
    assert (*base.wrap, base.nearest, *base.scale, *base.offset) == (
        MB.WRAP_CLAMP,
        MB.WRAP_MIRROR,
        1,
        2,
        3,
        0.5,
        0,
    )
    assert (base.texcoord, rough.texcoord, rough.channel, model.warnings) == (
        0,
        1,
        MB.CHANNEL_GREEN,
        [],
    )
    assert [
        pixels(model.image(0, it)).ravel().tolist() for it in (MB.SLOT_DIFFUSE, MB.SLOT_METALLIC)
    ] == [[1, 2, 3], [9, 8, 7]]
    turned = textured(dict(rotation=np.pi / 2, offset=[0, 1]))
    assert turned.decode(MB.VERT_TEX0_ID, 2) == pytest.approx(
        np.array([[0, 1], [0, 0], [1, 1]]), abs=1e-6
    )


def test_buffers_come_from_uris_and_through_any_source():
    file = single()
    file["buffers"] = [dict(byteLength=36, uri="data/a%20b.bin")]
    assert (
        parse(archive({"m/m.gltf": json.dumps(file), "m/data/a b.bin": file.binary})).area() == 0.5
    )
    refused(
        MB.ERROR_NOT_FOUND,
        r'buffers\[0\]: "data/a%20b.bin" was not found',
        parse,
        json.dumps(file),
        {},
    )
    file["buffers"][0]["uri"] = (
        "data:application/octet-stream;base64," + base64.b64encode(file.binary).decode()
    )
    assert parse("\ufeff \n" + json.dumps(file)).area() == 0.5


def test_missing_normals_are_flat_and_follow_morphs():
    file = single(positions=[*TRIANGLE, (1, 1, 1)], mode=5)
    file["meshes"][0]["primitives"][0]["targets"] = [
        {"POSITION": file.accessor(np.eye(4, 3)[::-1])}
    ]
    file["meshes"][0]["weights"] = [1]
    model = parse(file.glb(), flags=MB.LOAD_GENERATE_NORMALS)
    a, b, c = posed_corners(model).transpose(1, 0, 2)
    faces = np.cross(b - a, c - a) / np.linalg.norm(np.cross(b - a, c - a), axis=1)[:, None]
    assert posed_corners(model, target="normals")[:, 0] == pytest.approx(faces, abs=1e-5)


@pytest.mark.parametrize(
    "path, value, status, message",
    [
        (
            ["extensionsRequired"],
            ["EXT_new"],
            MB.ERROR_UNSUPPORTED,
            "requires the extension EXT_new",
        ),
        (["asset", "version"], "1.0", MB.ERROR_UNSUPPORTED, "this is glTF 1.0"),
        (["nodes", 0, "children"], [0], MB.ERROR_MALFORMED, r"nodes\[0\] form a loop"),
        (["nodes", 0, "mesh"], 1, MB.ERROR_MALFORMED, r"meshes\[1\] does not exist"),
        (
            ["accessors", 0, "count"],
            4,
            MB.ERROR_MALFORMED,
            r"primitives\[0\]: accessors\[0\]: 4 elements",
        ),
        (["accessors", 0, "type"], "VEC2", MB.ERROR_MALFORMED, "has 2 components"),
        (
            ["bufferViews", 0, "byteOffset"],
            4,
            MB.ERROR_MALFORMED,
            "ends at byte 40 of a buffer of 36",
        ),
        (
            ["nodes", 0, "scale"],
            "big",
            MB.ERROR_MALFORMED,
            r'byte \d+: .*expected a list, found `"big"`',
        ),
    ],
)
def test_a_fault_is_named(path, value, status, message):
    file = holder = single()
    for key in path[:-1]:
        holder = holder[key]
    holder[path[-1]] = value
    refused(status, message, parse, file.glb())


def test_no_changed_number_makes_an_internal_error():
    file = everything().glb()
    numbers = [at for at, it in enumerate(file) if it in b"0123456789" or at > len(file) - 900]
    assert count_sound_changes(file, numbers, b"09\xff") > 500


def test_only_the_first_buffer_is_the_binary_chunk():
    file = single()
    file.update(buffers=[dict(byteLength=36)] * 2)
    file["bufferViews"][0]["buffer"] = 1
    refused(MB.ERROR_MALFORMED, r"buffers\[1\]: it has no URI", parse, file.glb())


def test_a_file_that_needs_a_later_version_is_refused():
    file = single()
    file["asset"] = dict(version="2.1", minVersion="2.0")
    assert parse(file.glb()).info.triangleCount == 1
    file["asset"]["minVersion"] = "2.1"
    refused(MB.ERROR_UNSUPPORTED, "needs glTF 2.1", parse, file.glb())


def test_tangents_without_normals_are_ignored():
    file = Document(nodes=[{"mesh": 0}])
    file.mesh(attributes={"TANGENT": file.accessor([(0, 0, 1, 1)] * 3)})
    assert "tangent" not in parse(file.glb(), flags=MB.LOAD_GENERATE_NORMALS).attributes


def test_a_mesh_without_tangents_beside_one_with_them_gets_its_own():
    file = Document(nodes=[dict(mesh=0), dict(mesh=1)])
    normals = {"NORMAL": file.accessor([(0, 0, 1)] * 3)}
    file.mesh(attributes=normals | {"TANGENT": file.accessor([(1, 0, 0, 1)] * 3)})
    # U runs along y, and the top of the image lies towards -x, which is normal x tangent.
    file.mesh(attributes=normals | {"TEXCOORD_0": file.accessor([(0, 0), (0, 1), (1, 0)])})
    tangents = parse(file.glb()).corners(MB.VERT_TANS_ID, 4).reshape(2, 3, 4)
    assert np.allclose(tangents, [[(1, 0, 0, 1)], [(0, 1, 0, 1)]], atol=1e-6)


def as_text(**changes):
    """A .gltf file of one triangle, with pieces of its text replaced."""
    document = Document(nodes=[dict(mesh=0, name="NAME", extras="EXTRAS")])
    document.mesh()
    file = document.glb()
    size = int.from_bytes(file[12:16], "little")
    content = json.loads(file[20 : 20 + size])
    content["buffers"][0]["uri"] = "data:;base64," + base64.b64encode(file[28 + size :]).decode()
    content["accessors"][0]["count"] = "COUNT"
    written = json.dumps(content, indent="\t").replace("\n", "\r\n")
    for mark, piece in (dict(NAME='"a"', EXTRAS="null", COUNT="3") | changes).items():
        written = written.replace(f'"{mark}"', piece)
    return written


@pytest.mark.parametrize("name", ["", "é" * 9, 'a "b"\\', "x" * 15 + '"', "\U0001f600\t/" * 9])
@pytest.mark.parametrize("is_escaped", [False, True])
def test_any_string_is_read_whole(name, is_escaped):
    written = json.dumps(name, ensure_ascii=is_escaped)
    model = parse(as_text(NAME=written, EXTRAS=f'[{{{written}: ["]", {written}]}}, -1e-3, true]'))
    assert text(model.meshes[0].object) == name


def test_a_string_with_a_bad_escape_is_taken_as_written():
    model = parse(as_text(NAME=r'"C:\art"', EXTRAS="1"))
    assert text(model.meshes[0].object) == r"C:\art" and "bad escapes" in model.warnings[0]


@pytest.mark.parametrize("count", ["3.0", "3e0", "0.3E+1", "0000000003"])
def test_a_whole_number_may_be_written_as_a_fraction(count):
    assert parse(as_text(COUNT=count)).info.vertexCount == 3


@pytest.mark.parametrize(
    "changes, message",
    [
        (dict(COUNT="3.5"), r":\d+: column 13: .*a whole number from 0 on, found `3.5`"),
        (dict(COUNT="-3"), "a whole number from 0 on, found `-3`"),
        (dict(COUNT="3 3"), "a comma or a closing bracket, found `3`"),
        (dict(COUNT="null"), 'an object has no "count"'),
        (dict(COUNT="99999999999999999999999"), "limit is 4 GiB"),
        (dict(EXTRAS=""), "expected a value"),
        (dict(EXTRAS="[[1]"), "expected"),
    ],
)
def test_broken_json_is_named(changes, message):
    with pytest.raises(Failure, match=message):
        parse(as_text(**changes))


def test_json_that_is_cut_anywhere_or_goes_on_is_refused():
    whole = as_text(NAME=r'"a\\"', EXTRAS='{"a": ["\\""]}')
    for broken in [*(whole[:length] for length in range(1, len(whole))), whole + "}"]:
        refused(MB.ERROR_MALFORMED, "the glTF document is invalid", parse, broken)


def mapped(**info):
    return dict(pbrMetallicRoughness=dict(baseColorTexture=dict(index=0, **info)))


@pytest.mark.parametrize(
    "changes, warning",
    [
        (dict(materials=[[]]), None),
        (dict(materials=[dict(pbrMetallicRoughness=[], extensions=[])]), None),
        (dict(materials=[dict(extensions={"KHR_materials_unlit": []})]), None),
        (dict(materials=[dict(extensions={"KHR_materials_ior": {"ior": "x"}})]), "_ior is left"),
        (
            dict(materials=[mapped(extensions={"KHR_texture_transform": {"offset": ["x", 1]}})]),
            "KHR_texture_transform is left out",
        ),
        (dict(textures=[dict(source=0, extensions={"MSFT_texture_dds": 3})]), "_dds is left out"),
        (dict(animations=[dict(channels=[None, {}, {"target": {}}])]), "channel without"),
    ],
)
def test_untidy_optional_parts_do_not_stop_a_load(changes, warning):
    file = Document(materials=[mapped()], textures=[dict(source=0)], images=[dict(uri="a.png")])
    file.add("nodes", mesh=file.mesh(material=0, targets=[{"NORMAL": None}]))
    file.update(changes)
    model = parse(file.glb(), {"a.png": solid(1, 2, 3)})
    assert model.info.triangleCount == 1
    others = [own for own in model.warnings if "has nulls" not in own]
    assert warning in others[0] if warning else not others


def test_the_version_may_have_escapes():
    assert parse(rb'{"asset": {"version": "2\u002e0"}}').info.format == MB.FORMAT_GLTF


def test_a_large_sparse_index_is_not_rounded():
    file, far = Document(), 2**24 + 1

    def sparse(place, values):
        indices = dict(bufferView=file.view(np.uint32(place).tobytes()), componentType=5125)
        return dict(count=1, indices=indices, values=dict(bufferView=file.view(values.tobytes())))

    moved = sparse(far, np.full(3, 9, "i1"))
    positions = file.add("accessors", componentType=5120, type="VEC3", count=far + 1, sparse=moved)
    indices = file.accessor([0, 1, 2], "uint32", sparse=sparse(2, np.uint32(far)))
    file.add("nodes", mesh=file.mesh(attributes={"POSITION": positions}, indices=indices))
    assert parse(file.glb()).bounds()[1].tolist() == [9, 9, 9]


@pytest.mark.parametrize("side", [1, -1])
def test_a_tangent_keeps_its_sign_under_a_vast_scale(side):
    file = Document()
    frame = dict(NORMAL=file.accessor([(0, 0, 1)] * 3), TANGENT=file.accessor([(1, 0, 0, 1)] * 3))
    place = dict(scale=[side * 1e20, 1e20, 1e20], rotation=turn((1, 2, 3), 40))
    file.add("nodes", mesh=file.mesh(attributes=frame), **place)
    assert parse(file.glb()).decode(MB.VERT_TANS_ID, 4)[:, 3].tolist() == [side] * 3
