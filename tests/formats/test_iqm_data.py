"""Every file of the IQM test data meets its expected.json."""

import numpy as np
import pytest
from support.api import MB, data, data_files, each, lib, load, text
from support.poses import Pose, open_case, with_animations

EXPECTATIONS = data_files("iqm/*.expected.json")
NAMES = {"blendindexes": "joints", "blendweights": "weights"}


def assert_geometry(model, expected):
    counts = expected["counts"]
    assert (model.info.vertexCount, model.info.triangleCount) == (
        counts["vertexes"],
        counts["triangles"],
    )
    found = [
        (text(m.name), text(model.materials[m.material].name), m.first // 3, m.elementCount)
        for m in model.meshes
    ]
    keys = "name", "material", "first_triangle", "num_triangles"
    assert found == [tuple(mesh[key] for key in keys) for mesh in expected["meshes"]]
    clockwise = model.indices().reshape(-1, 3)[[0, -1]][:, [0, 2, 1]]
    assert clockwise.tolist() == [expected["first_triangle"], expected["last_triangle"]]
    assert np.allclose(model.bounds(), [expected["bind_min"], expected["bind_max"]], atol=1e-6)
    assert model.attributes.keys() == {NAMES.get(name, name) for name in expected["attributes"]}
    for name, values in expected["attributes"].items():
        values = np.array(values, "f8")[:, : {"position": 3, "texcoord": 2}.get(name, 4)]
        found = model.decode(model.attributes[NAMES.get(name, name)].id, values.shape[1])
        sound = np.isfinite(values).all(axis=1)
        assert np.isfinite(found).all() and (model.warnings or sound.all())
        assert np.allclose(
            found[expected["vertices"]][sound], values[sound], rtol=1e-6, atol=1e-6
        ), name


@pytest.mark.parametrize("name", EXPECTATIONS)
def test_records(name):
    expected = open_case(name)[2]
    model = load(data("iqm") / expected["file"])
    assert (model.info.format, model.info.upAxis) == (MB.FORMAT_IQM, MB.AXIS_Z)
    if expected["meshes"]:
        assert_geometry(model, expected)
    joints = [(joint["name"], joint["parent"]) for joint in expected["joints"]]
    joints = joints or [("", parent) for parent in expected["pose_parents"]]
    assert [(text(it.name), it.parent) for it in each(lib.meshbufGetJoint, model.handle)] == joints
    clips = [
        (text(it.name), it.frameCount, it.fps, it.loops)
        for it in each(lib.meshbufGetAnimation, model.handle)
    ]
    assert clips == [
        (it["name"], it["num_frames"], np.float32(it["framerate"] or 24), it["loop"])
        for it in expected["animations"]
    ]


@pytest.mark.parametrize("name", EXPECTATIONS)
def test_poses_on_frames_and_halfway_between_them(name):
    model, first, expected = open_case(name)
    listed, tolerance = expected["vertices"], expected["tolerance"]

    def pose(record, extra=0):
        clip = lib.meshbufGetAnimation(model.handle, first + record["animation"])
        return Pose(model, first + record["animation"], (record["frame"] + extra) / clip.fps)

    def assert_near(found, values, tolerance=tolerance):
        assert np.abs(found - np.array(values)).max() <= tolerance

    assert_near(Pose(model).skin(), model.decode(MB.VERT_POSN_ID) * weight_totals(model))
    assert bool(expected.get("poses")) == bool(expected["animations"])
    for record in expected.get("poses", []):
        posed = pose(record)
        assert_near(posed.skin()[listed], record["positions"])
        assert_near(posed.origins()[expected["listed_joints"]], record["joint_origins"])
        assert_near(posed.bounds(), [record["min"], record["max"]])
        assert ((posed.bounds(MB.BOUNDS_LOOSE) - posed.bounds()) * [[-1], [1]]).min() >= -tolerance
        if "normal" in model.attributes:
            assert_near(posed.skin("normals")[listed], record["normals"], 1e-3)
    for record in expected.get("halfway", []):
        assert_near(pose(record, 0.5).skin()[listed], record["positions"])


def weight_totals(model):
    """Weights are used as stored, and small types do not always add up to 1."""
    if not model.info.jointCount or "weights" not in model.attributes:
        return 1
    totals = model.decode(MB.VERT_WEIGHTS_ID, 4).sum(axis=1, keepdims=True)
    return np.where(totals == 0, 1, totals)


def test_fronts_become_counter_clockwise():
    model = load(data("iqm/frankie.iqm"))
    facing = (model.area_vectors() * model.corners(MB.VERT_NORM_ID).sum(axis=1)).sum(axis=1)
    assert (facing > 0).mean() > 0.99


def test_tangents_follow_the_blended_matrix_and_keep_their_sign():
    model = load(data("iqm/scale_nonuniform.iqm"))
    pose = Pose(model, 0, 0.13)
    joints, weights = model.decode(MB.VERT_JOINTS_ID, 4), model.decode(MB.VERT_WEIGHTS_ID, 4)
    blended = (pose.matrices(palette=True)[joints.astype(int)] * weights[..., None, None]).sum(
        axis=1
    )
    stored = model.decode(MB.VERT_TANS_ID, 4)
    turned = np.einsum("vij,vj->vi", blended[:, :3, :3], stored[:, :3])
    turned /= np.linalg.norm(turned, axis=1, keepdims=True)
    assert np.allclose(pose.skin("tangents"), np.c_[turned, stored[:, 3]], atol=1e-5)


@pytest.mark.parametrize("name", ["scale_nonuniform", "unordered", "split_mesh"])
def test_load_options_carry_skeleton_and_clips_along(name):
    plain = load(data(f"iqm/{name}.iqm"))
    flags = MB.LOAD_RECENTER | MB.LOAD_GENERATE_TANGENTS
    changed = load(data(f"iqm/{name}.iqm"), upAxis=MB.AXIS_Y, scale=3, flags=flags)
    if not plain.info.animationCount:
        clips = load(data("iqm/split_anim.iqm"), upAxis=MB.AXIS_X, scale=0.5)
        plain, changed = with_animations(plain, clips), with_animations(changed, clips)
    turn = np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]])
    before, after = Pose(plain, 0, 0.13), Pose(changed, 0, 0.13)
    assert np.allclose(
        after.skin() + list(changed.info.offset), 3 * before.skin() @ turn, atol=1e-4
    )
    assert np.allclose(after.skin("normals"), before.skin("normals") @ turn, atol=1e-4)


def test_clips_join_a_skeleton_in_another_order_by_name():
    clips = load(data("iqm/arm.iqm"))
    joined = with_animations(load(data("iqm/unordered.iqm")), clips)
    assert np.allclose(Pose(joined, 1, 0.1).skin(), Pose(clips, 0, 0.1).skin(), atol=1e-5)
