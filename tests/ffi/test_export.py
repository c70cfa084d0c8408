"""Vertices in the caller's layout, images as RGBA, morph offsets, tracks and saving to memory."""

import numpy as np
import pytest
from samples.large import face, performers
from support.api import (
    ASSETS,
    MB,
    NULL,
    ROOT,
    Model,
    ffi,
    lib,
    load,
    parse,
    refused,
    struct,
    text,
)
from support.arrays import (
    IDS,
    array,
    create_model,
    field,
    morph_offsets,
    rgba_levels,
    save_to_memory,
    tracks,
    write_vertices,
)
from support.containers import dds
from support.poses import Pose, arm, tiles
from support.samples import as_rgba, pattern, quad

GOLDEN = ROOT / "tests/golden"
WIDTHS = dict(position=3, texcoord=2, normal=3, tangent=4, bitangent=3, color=4, weights=4)


def assert_floats_are_the_decoded_ones(model):
    offsets = np.cumsum([0, *WIDTHS.values()])
    nothing = np.full(4, np.nan)
    fields = [
        field(name, "f4", n, 4 * int(at), fallback=nothing)
        for (name, n), at in zip(WIDTHS.items(), offsets, strict=False)
    ]
    out = np.zeros((model.info.vertexCount, offsets[-1]), "f4")
    columns = np.split(write_vertices(model, fields, 4 * int(offsets[-1]), out), offsets[1:-1], 1)
    for (name, n), found in zip(WIDTHS.items(), columns, strict=True):
        if name in model.attributes or not np.isnan(found).all():
            assert np.allclose(found, model.decode(IDS[name], n), rtol=1e-6, atol=1e-6), name


@pytest.mark.parametrize(
    "path", [ASSETS / "robot.iqm", GOLDEN / "everything.glb", GOLDEN / "maps.obj"]
)
@pytest.mark.parametrize("is_quantized", [False, True])
def test_packing_is_undone(path, is_quantized):
    model = load(path, flags=MB.LOAD_GENERATE_TANGENTS)
    assert_floats_are_the_decoded_ones(
        Model(lib.meshbufQuantize, model.handle, 0, 0) if is_quantized else model
    )


def test_types_gaps_and_fallbacks():
    normals = [(0, 0, 1), (0, -1, 0), (0.6, 0.8, 0)] * 100
    arrays = [array("position", [(1.5, -2.6, 70000)] * 300), array("normal", normals)]
    model = create_model(300, arrays=arrays)
    layout = [("position", "i2", 4), ("gap", "u1"), ("normal", "i1", 3), ("color", "u1", 4)]
    layout += [("texcoord", "f2", 2), ("tail", "u1", 2)]
    out = np.frombuffer(bytearray(b"\x55" * 300 * 22), layout)
    fields = [
        field("texcoord", "f2", 2, 16, fallback=np.array([0.25, 0.5])),
        field("position", "i2", 4, 0),
        field("normal", "i1", 3, 9, normalized=True),
        field("color", "u1", 4, 12, normalized=True),
    ]
    write_vertices(model, fields, 22, out)
    assert (out["position"] == (2, -3, 32767, 1)).all() and (out["color"] == 255).all()
    assert out["normal"].tolist() == [[0, 0, 127], [0, -127, 0], [76, 102, 0]] * 100
    assert (out["texcoord"] == (0.25, 0.5)).all()
    assert (out["gap"] == 0x55).all() and (out["tail"] == 0x55).all()


def test_the_last_vertex_needs_no_room_past_its_fields():
    out = write_vertices(arm(), [field("position", "f4", 1, 0)], 16, np.zeros(9, "f4"))
    assert sorted(out[::4]) == [0, 0, 2]


@pytest.mark.parametrize(
    "fields, stride, size, message",
    [
        (
            [("position", "f4", 3, 4)],
            12,
            999,
            r"fields\[0\] ends at byte 16, past the stride of 12",
        ),
        (
            [("position", "f4", 3, 0), ("normal", "f4", 3, 8)],
            24,
            999,
            r"fields\[1\] starts at byte 8",
        ),
        ([("position", "f4", 5, 0)], 24, 999, "has 5 components"),
        ([("position", "f8", 1, 0)], 24, 999, "cannot hold doubles"),
        ([("position", "f4", 3, 0)], 12, 35, "room for 35 bytes; 36 are needed"),
        ([], 12, 999, "there are 0 fields"),
    ],
)
def test_a_wrong_layout_is_refused(fields, stride, size, message):
    arguments = arm(), [field(*it) for it in fields], stride, np.zeros(size, "u1")
    refused(MB.ERROR_INVALID_ARGUMENT, message, write_vertices, *arguments)


def test_joint_numbers_are_never_clamped():
    model, out = tiles(300), np.zeros((900, 4), "u2")
    refused(
        MB.ERROR_INVALID_ARGUMENT,
        "cannot hold joint 299",
        write_vertices,
        model,
        [field("joints", "u1", 4, 0)],
        8,
        out,
    )
    assert write_vertices(model, [field("joints", "u2", 4, 0)], 8, out).max() == 299


def with_image(image):
    return parse(quad()).with_texture(0, MB.SLOT_DIFFUSE, image)


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_any_image_becomes_rgba_with_a_whole_chain(channels):
    image = pattern(13, 6, channels)
    [alone] = rgba_levels(with_image(image), 0)
    levels = rgba_levels(with_image(image), 0, MB.MIPS_DATA)
    assert np.array_equal(alone, as_rgba(image)) and np.array_equal(levels[0], alone)
    assert [it.shape[:2] for it in levels] == [(6, 13), (3, 6), (1, 3), (1, 1)]
    evenly_cut = alone.repeat(6, axis=1).reshape(3, 2, 6, 13, 4).mean((1, 3))
    assert np.abs(levels[1] - evenly_cut).max() <= 0.501
    assert np.abs(levels[3] - alone.mean((0, 1))).max() <= 1.5


@pytest.mark.parametrize(
    "mips, pair, mean",
    [
        (MB.MIPS_DATA, [(0, 0, 0, 255), (255, 255, 255, 255)], (128, 128, 128, 255)),
        (MB.MIPS_COLOR, [(0, 0, 0, 255), (255, 255, 255, 255)], (188, 188, 188, 255)),
        (MB.MIPS_COLOR, [(200, 30, 2, 255), (0, 255, 0, 0)], (200, 30, 2, 128)),
        (MB.MIPS_OPAQUE_COLOR, [(0, 0, 0, 255), (255, 255, 255, 0)], (188, 188, 188, 128)),
        (MB.MIPS_NORMALS, [(255, 128, 128, 255), (128, 128, 255, 255)], (218, 128, 218, 255)),
    ],
)
def test_levels_are_averaged_as_their_content_needs(mips, pair, mean):
    assert tuple(rgba_levels(with_image(np.array([pair], "u1")), 0, mips)[1][0, 0]) == mean


def test_blocks_become_rgba_and_a_file_is_refused():
    red = b"\x00\xf8\x00\xf8" + bytes(4)
    [level] = rgba_levels(with_image(dds("bc1", 4, 4, [red])), 0)
    assert (level == (255, 0, 0, 255)).all()
    encoded = load(GOLDEN / "maps.obj", textures=MB.TEXTURES_ENCODED)
    refused(
        MB.ERROR_INVALID_ARGUMENT, "png: the load was asked not to decode", rgba_levels, encoded, 0
    )


def assert_offsets_are_what_a_pose_adds(model):
    count = model.info.morphTargetCount
    assert count and not model.info.jointCount
    for target in range(count):
        pose = Pose(model).call(
            "SetMorphWeights", 0, count, [float(n == target) for n in range(count)]
        )
        moved = model.decode(MB.VERT_POSN_ID) + morph_offsets(model, target)
        assert np.allclose(pose.skin(), moved, atol=1e-5)
        normals = model.decode(MB.VERT_NORM_ID) + morph_offsets(model, target, "normal")
        assert np.allclose(
            pose.skin("normals"), normals / np.linalg.norm(normals, axis=1)[:, None], atol=1e-4
        )


def test_morph_offsets():
    model = parse(face(900, 5, 2))
    assert np.any(morph_offsets(model, 4)) and not np.all(morph_offsets(model, 4)[:, 2])
    assert_offsets_are_what_a_pose_adds(model)
    assert_offsets_are_what_a_pose_adds(Model(lib.meshbufOptimize, model.handle, 0))
    refused(MB.ERROR_INVALID_ARGUMENT, "morph target 5 is out", morph_offsets, model, 5)
    refused(
        MB.ERROR_INVALID_ARGUMENT, "only positions and normals", morph_offsets, model, 0, "color"
    )


def keys(track):
    return ffi.unpack(track.times, track.keyCount), ffi.unpack(track.values, track.floatCount)


def test_tracks_have_a_files_keys_in_seconds():
    [weight] = tracks(parse(performers(2)), 1)
    assert (weight.animation, weight.targetType, weight.target) == (1, MB.TARGET_MORPH_TARGET, 1)
    assert weight.property == MB.PROPERTY_WEIGHT and keys(weight) == ([0, 1, 2], [0, 1, 0])

    model = arm()
    [slide] = tracks(model, 0)
    step = 1 / lib.meshbufGetAnimation(model.handle, 0).fps
    assert np.allclose(keys(slide)[0], np.arange(4) * step) and np.allclose(
        keys(slide)[1][::3], range(4)
    )
    assert MB.TARGET_ATTACHMENT in [it.targetType for it in tracks(load(GOLDEN / "flap.mm3d"), 2)]
    refused(MB.ERROR_INVALID_ARGUMENT, "animation 3 is out of range", tracks, model, 3)


@pytest.mark.parametrize("ending", ["mbuf", "glb", "mm3d", "obj"])
def test_memory_gets_the_files_that_a_disk_would(ending, tmp_path):
    model, name = load(GOLDEN / "maps.obj"), f"a.{ending}"
    assert lib.meshbufSave(model.handle, bytes(tmp_path / name), NULL) == MB.OK
    files = save_to_memory(model, name)
    assert files == {it.name: it.read_bytes() for it in tmp_path.iterdir()} and [*files][0] == name


def test_a_save_reports_kinds_of_warning_and_a_failing_callback():
    heard = []
    tell = ffi.callback(
        "MeshbufWarningKindCallback", lambda _, kind, words: heard.append((kind, text(words)))
    )
    model = arm()
    save_to_memory(model, "a.obj", warningWithKind=tell)
    assert MB.WARNING_SKIPPED_ANIMATION in dict(heard) and heard[0][1].startswith("a.obj: ")
    fail = ffi.callback("MeshbufWriteCallback", lambda *_: 1)
    refused(
        MB.ERROR_IO,
        "a.glb: the write callback",
        lib.meshbufSaveMemory,
        model.handle,
        b"a.glb",
        NULL,
        fail,
        NULL,
    )
    refused(MB.ERROR_INVALID_ARGUMENT, "must end in", save_to_memory, model, "glb")


def test_no_vertices_need_no_buffer():
    model = create_model(0)
    fields = struct("MeshbufVertexField", componentType=MB.TYPE_FLOAT32, components=3)
    assert lib.meshbufWriteVertices(model.handle, fields, 1, 12, ffi.NULL, 0) == MB.OK
