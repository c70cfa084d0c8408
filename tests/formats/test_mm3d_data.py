"""Every MM3D file of the test data against what the editors compute, and written out again."""

import json

import numpy as np
import pytest
from support.api import MB, data, data_files, each, info, lib, load, text, tool
from support.poses import Pose, assert_same_poses, moments, open_case, posed_corners

CASES = data_files("mm3d/*.expected.json")


def open_mm3d(name):
    expected = json.loads(data(name).read_text())
    return load(data("mm3d") / expected["file"]), expected


def matrices(values):
    return np.reshape(values, (-1, 4, 4)).transpose(0, 2, 1)


def poses(model, expected):
    yield Pose(model), expected["bind"]
    for it in expected["poses"]:
        yield Pose(model, it["animation"], it["seconds"], it["mask"]), it


@pytest.mark.parametrize("name", CASES)
def test_the_description(name):
    model, expected = open_mm3d(name)
    counts, groups = expected["counts"], [it for it in expected["groups"] if it["triangles"]]
    assert (model.info.format, model.info.triangleCount) == (MB.FORMAT_MM3D, counts["triangles"])
    meshes = [(it["name"], it["triangles"], it["material"]) for it in groups]
    meshes += [("", counts["ungrouped_triangles"], -1)] * (counts["ungrouped_triangles"] > 0)
    assert [(text(it.name), it.elementCount, it.material) for it in model.meshes] == meshes
    notes = each(lib.meshbufGetMetadata, model.handle)
    assert [[text(it.key), text(it.value)] for it in notes] == expected["meta"]

    for number, (found, it) in enumerate(zip(model.materials, expected["materials"], strict=True)):
        values = [*found.ambient, *found.diffuse, found.opacity, *found.specular, *found.emissive]
        wanted = it["ambient"][:3] + it["diffuse"] + it["specular"][:3] + it["emissive"][:3]
        assert [*values, found.shininess] == pytest.approx([*wanted, it["shininess"]], abs=1e-5)
        texture = model.texture(number)
        assert (text(found.name), text(texture.path) if texture else None) == (
            it["name"],
            it["texture"],
        )
        if texture:
            assert list(texture.wrap) == [it["clamp_s"], it["clamp_t"]]
            assert (texture.image >= 0) != ("wild" in name)

    for getter, key in [(lib.meshbufGetJoint, "joints"), (lib.meshbufGetAttachment, "points")]:
        for found, it in zip(each(getter, model.handle), expected[key], strict=True):
            assert (text(found.name), getattr(found, "parent", None)) == (
                it["name"],
                it.get("parent"),
            )
            place = [*found.rest.translation, *found.rest.scale]
            assert place == pytest.approx(it["translation"] + it["scale"], abs=1e-5)
    described = info(data("mm3d") / expected["file"])
    assert described["attachments"] == [{"name": it["name"]} for it in expected["points"]]
    for found, it in zip(described["animations"], expected["animations"], strict=True):
        keys = ["name", "type", "frames", "loop"]
        assert [found[key] for key in keys] == [it[key] for key in keys]
        assert [found["seconds"], found["fps"]] == pytest.approx(
            [it["duration"], it["fps"]], abs=1e-5
        )

    types = [it["type"] for it in expected["animations"]]
    for kind in 1, 2, 3:
        first, count = sum(it < kind for it in types), types.count(kind)
        assert lib.meshbufGetAnimationIndex(model.handle, kind) == first
        assert lib.meshbufGetAnimationCount(model.handle, kind) == count
        found = [lib.meshbufGetAnim(model.handle, kind, n) for n in range(count + 1)]
        assert found == [*range(first, first + count), -1]
    assert [lib.meshbufGetAnimType(model.handle, n) for n in range(len(types) + 1)] == [*types, 0]


def assert_poses(model, expected, tolerance=1e-4):
    """Each listed vertex must have one of ours that is at its place in every pose."""
    errors = np.zeros((len(expected["vertex_indices"]), model.info.vertexCount))
    for pose, it in poses(model, expected):
        where = {key: it.get(key) for key in ("animation", "mask", "seconds")}
        assert pose.matrices() == pytest.approx(matrices(it["joint_matrices"]), abs=tolerance), (
            where
        )
        points = matrices(it["point_matrices"])
        assert pose.attachments() == pytest.approx(points, abs=tolerance), where
        positions = pose.skin()
        distances = np.abs(np.array(it["vertices"])[:, None] - positions).max(axis=2)
        errors = np.maximum(errors, distances)
        assert pose.bounds() == pytest.approx(
            np.array([positions.min(0), positions.max(0)]), abs=1e-4
        )
        assert ((pose.bounds(MB.BOUNDS_LOOSE) - pose.bounds()) * [[-1], [1]] > -1e-4).all()
    free = expected["file"] == "classic_static.mm3d"
    assert (errors.min(axis=1) > tolerance).sum() == free, errors.min(axis=1).max()


@pytest.mark.parametrize("name", CASES)
def test_positions_points_and_joints_under_every_mask(name):
    assert_poses(*open_mm3d(name))


def just_after_frames(model):
    """Between frames, a normalised blend and the steady turn of 2.1 differ a little."""
    for number, clip in enumerate(each(lib.meshbufGetAnimation, model.handle)):
        for frame in range(0, clip.frameCount, 1 + clip.frameCount // 20):
            yield number, (frame + 1e-4) / clip.fps, 0


def listed_triangles(model, expected):
    """Ours for each listed triangle, found by its corners' texture coordinates and normals."""
    ours = np.concatenate([model.corners(MB.VERT_TEX0_ID, 2), model.corners(MB.VERT_NORM_ID)], 2)
    bind = dict(zip(expected["vertex_indices"], expected["bind"]["vertices"], strict=True))
    for it, normals in zip(expected["triangles"], expected["bind"]["normals"], strict=True):
        wanted = np.concatenate([np.array(it["uv"]) * [1, -1] + [0, 1], normals], axis=1)
        errors = np.abs(ours - wanted).max(axis=(1, 2))
        for corner, vertex in enumerate(it["vertices"]):
            if vertex in bind:
                errors += np.abs(model.corners()[:, corner] - bind[vertex]).max(axis=1)
        assert errors.min() < 1e-3
        yield errors.argmin()


@pytest.mark.parametrize("name", CASES)
def test_normals_are_the_editors_in_classic_files_and_close_in_others(name):
    model, expected = open_mm3d(name)
    chosen = list(listed_triangles(model, expected))
    corners = model.indices().reshape(-1, 3)[chosen]
    pairs = [(pose.skin("normals")[corners], it["normals"]) for pose, it in poses(model, expected)]
    errors = np.linalg.norm(np.subtract(*zip(*pairs, strict=True)), axis=-1)
    if expected["magic"] == "MISFIT3D" or "modes" in name:
        assert errors.max() < 1e-3
    elif "walk" in name or "reordered" in name:
        assert errors.max() < 0.03
    else:
        # These twist their meshes through themselves, and the editor recomputes the normals.
        assert np.median(errors) < 0.01


@pytest.mark.parametrize("name", CASES)
def test_a_written_file_loads_back_with_the_same_poses(name, tmp_path):
    model, expected = open_mm3d(name)
    tool("convert", data("mm3d") / expected["file"], tmp_path / "out.mm3d")
    written = load(tmp_path / "out.mm3d")
    is_classic = expected["magic"] == "MISFIT3D"
    if is_classic:
        assert_same_poses(model, written, 2e-3)
        assert_same_poses(model, written, 1e-5, times=just_after_frames)
    else:
        assert_poses(written, expected)
        assert_same_poses(model, written, 1e-5)
        normals = [it.corners(MB.VERT_NORM_ID) for it in (model, written)]
        assert normals[0] == pytest.approx(normals[1], abs=1e-5)
    before, after = info(data("mm3d") / expected["file"]), info(tmp_path / "out.mm3d")
    for key in "meshes", "joints", "attachments", "metadata":
        assert before[key] == after[key]
    for old, new in zip(before["animations"], after["animations"], strict=True):
        assert 0 <= new.pop("frames") - old.pop("frames") <= 2 and old == new
    assert (written.info.imageCount, written.info.materialCount) == (
        model.info.imageCount,
        model.info.materialCount,
    )
    assert written.corners(MB.VERT_TEX0_ID) == pytest.approx(
        model.corners(MB.VERT_TEX0_ID), abs=1e-6
    )


@pytest.mark.parametrize("name", data_files("iqm/*.expected.json"))
def test_an_iqm_character_survives_the_trip(name, tmp_path):
    model, _, expected = open_case(name)
    files = [data("iqm") / expected[key] for key in ("mesh_file", "file") if key in expected]
    clips = ["--clips", files[1]] if files[1:] else []
    done = tool("convert", files[0], tmp_path / "out.mm3d", *clips)
    assert "Z is up" in done.stderr
    written = load(tmp_path / "out.mm3d")
    assert written.info.animationCount == model.info.animationCount
    assert_same_poses(model, written, 1.5e-3, times=just_after_frames)
    assert_same_poses(model, written, 0.02 if "steady speed" in done.stderr else 2e-3)


@pytest.mark.parametrize(
    "name", ["fork21_timetable", "fork21_scale", "fork21_walk", "classic_frame"]
)
def test_load_options_carry_frames_points_and_long_influences_along(name):
    path = data(f"mm3d/{name}.mm3d")
    flags = MB.LOAD_RECENTER | MB.LOAD_GENERATE_TANGENTS
    plain, changed = load(path), load(path, upAxis=MB.AXIS_Z, scale=3, flags=flags)
    turn = np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]])
    for moment in moments(plain):
        expected = 3 * posed_corners(plain, *moment) @ turn.T - list(changed.info.offset)
        assert posed_corners(changed, *moment) == pytest.approx(expected, abs=1e-4)
        normals = posed_corners(plain, *moment, target="normals") @ turn.T
        assert posed_corners(changed, *moment, target="normals") == pytest.approx(normals, abs=1e-4)
        before, after = (Pose(it, *moment).attachments()[:, :3, 3] for it in (plain, changed))
        assert after == pytest.approx(3 * before @ turn.T - list(changed.info.offset), abs=1e-4)
