"""The Python API for joining, reducing, layering, travel and inverse kinematics."""

import meshbuf
import numpy as np
import pytest
from support.api import ASSETS


@pytest.fixture
def runner():
    return meshbuf.load(ASSETS / "runner.iqm")


def test_clips_are_chosen_renamed_mapped_and_reduced(runner):
    robot = meshbuf.load(ASSETS / "robot.iqm")
    for clips, names in [
        ("run", ["run"]),
        ([2, "run"], ["pant", "run"]),
        ({"run": "dash"}, ["dash"]),
    ]:
        joined = robot.with_animations(runner, clips=clips, joints={"head": None}, retarget=True)
        assert [clip.name for clip in joined.animations[2:]] == names
    assert meshbuf.Pose(joined, "dash").local_transform("head").rotation == (0, 0, 0, 1)
    assert 0 < joined.with_reduced_keys(0.01).animations[2].error <= 0.01
    with pytest.raises(meshbuf.Error, match="chooses no clip"):
        robot.with_animations(runner, clips=[])


def test_a_pose_fades_adds_stays_in_place_and_is_copied(runner):
    pose, copy = meshbuf.Pose(runner, "walk", 0.25), meshbuf.Pose(runner)
    pose.set_in_place("hips", "z")
    pose.play("run", fade=0.2, start=pose.matching_time("run"))
    copy.copy_from(pose)
    assert copy.time == pytest.approx(1 / 6) and copy.joint_matrix("hips")[2, 3] == pytest.approx(
        0.8
    )
    assert pose.model.travel("walk", "hips", (0, 0.25), "z").translation == pytest.approx(
        (0, 0, -0.06), abs=1e-4
    )
    pose.set_in_place(None)
    pose.blend(meshbuf.Layer("pant", 0.3, adds_from="start"))
    assert np.allclose(
        pose.joint_matrices, meshbuf.Pose(runner, "pant", 0.3).joint_matrices, atol=1e-4
    )
    with pytest.raises(meshbuf.Error, match="`axes` is 'w'"):
        pose.set_in_place("hips", "w")
    with pytest.raises(meshbuf.Error, match="expected some of"):
        pose.set_in_place("hips")


def test_limbs_reach_and_joints_aim(runner):
    pose = meshbuf.Pose(runner)
    pose.solve_limb(["thigh.L", "knee.L", "foot.L"], (0.14, -0.2, 0.4), pole=np.array([0, -5, 1]))
    pose.aim_joint("head", (0, 0, 1), (9, 0, 1.42))
    assert np.allclose(pose.joint_matrix("foot.L")[:3, 3], (0.14, -0.2, 0.4), atol=1e-5)
    assert np.allclose(pose.joint_matrix("head")[:3, 2], (1, 0, 0), atol=1e-5)
    with pytest.raises(meshbuf.Error, match="`target` is 3 numbers"):
        pose.aim_joint("head", (0, 0, 1), (1, 2))
