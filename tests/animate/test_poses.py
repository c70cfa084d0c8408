"""Playing, blending and overriding, on a two-joint arm whose answers are plain."""

import numpy as np
import pytest
from samples.iqm import Clip, Joint
from support.api import MB, NULL, check, ffi, floats, lib, parse, refused, struct
from support.poses import ARM, Pose, arm, arm_file, moved, with_animations
from support.samples import quad

SLIDE, LIFT, CIRCLE = range(3)
BAD = MB.ERROR_INVALID_ARGUMENT


def assert_at(pose, root, hand=None):
    assert np.allclose(
        pose.origins(), [root, np.add(root, [1, 0, 0]) if hand is None else hand], atol=1e-3
    )


def test_clips_by_name_index_and_type():
    model = arm().handle
    assert [lib.meshbufFindAnimation(model, name) for name in (b"lift", b"fly", NULL)] == [
        1,
        -1,
        -1,
    ]
    assert [lib.meshbufFindJoint(model, name) for name in (b"hand", b"")] == [1, -1]
    assert [lib.meshbufGetAnimationCount(model, kind) for kind in range(4)] == [3, 3, 0, 0]
    assert [lib.meshbufGetAnimationIndex(model, kind) for kind in (1, 2, 3)] == [0, 3, 3]
    assert [lib.meshbufGetAnim(model, *at) for at in [(1, 2), (1, 3), (2, 0)]] == [2, -1, -1]
    assert [lib.meshbufGetAnimType(model, index) for index in (2, 3)] == [MB.ANIM_SKELETAL, 0]
    assert [lib.meshbufGetAnimation(model, index).seconds for index in (SLIDE, LIFT)] == [3, 2]


@pytest.mark.parametrize(
    "playback, seconds, x",
    [
        (MB.PLAY_AS_FILE, 1.25, 1.25),
        (MB.PLAY_AS_FILE, 9, 3),
        (MB.PLAY_CLAMP, -5, 0),
        (MB.PLAY_CLAMP, 1e300, 3),
        (MB.PLAY_LOOP, 3.5, 1.5),
        (MB.PLAY_LOOP, 4e9 + 1, 1),
        (MB.PLAY_LOOP, -2, 2),
        (MB.PLAY_LOOP, -1e-30, 0),
    ],
)
def test_time_clamps_or_loops_and_never_reaches_a_neighbouring_clip(playback, seconds, x):
    pose = Pose(arm(), SLIDE).call("SetPlayback", playback).at(seconds)
    assert_at(pose, [x, 0, 0])
    assert lib.meshbufGetAnimationTime(pose.handle) == seconds


def test_a_cross_fade_plays_both_clips_and_an_interrupted_one_does_not_jump():
    pose = Pose(arm(), SLIDE, 1).call("CrossFade", LIFT, 0, 2)
    assert_at(pose, [1, 0, 0])
    assert_at(pose.at(0.5), [1.125, 0, 2], [2.125, 1, 2])
    assert_at(pose.call("CrossFade", -1, 0, 1), [1.125, 0, 2], [2.125, 1, 2])
    assert_at(pose.at(0.5), [0.5625, 0, 1], [1.5625, 0.5, 1])
    assert_at(pose.at(1).at(0), [0, 0, 0])


def test_layers_average_by_weight_and_joint():
    model, hand_only = arm(), np.full(2, np.nan, "f4")
    check(lib.meshbufGetBranchWeights(model.handle, 1, ffi.from_buffer("float[]", hand_only), 2))
    assert hand_only.tolist() == [0, 1]
    pose, slide, lift = Pose(model), dict(seconds=2, weight=3), dict(animation=LIFT, weight=1)
    assert_at(pose.blend(slide, lift), [1.5, 0, 2], [2.5, 1, 2])
    assert_at(pose.blend(lift | dict(jointWeights=hand_only)), [0, 0, 0], [1, 4, 0])
    covering = lift | dict(jointWeights=hand_only, flags=MB.LAYER_COVERS)
    assert_at(pose.blend(slide, covering), [2, 0, 0], [3, 4, 0])
    assert_at(pose.blend(slide, covering | dict(weight=0.25)), [2, 0, 0], [3, 1, 0])
    assert_at(pose.blend(), [0, 0, 0])


def test_blended_rotations_take_the_short_way_and_keep_lengths():
    clips = [Clip("turn", [[moved(degrees=angle), moved(x=1)]]) for angle in (170, -170)]
    pose = Pose(parse(arm_file(clips=clips))).blend(dict(weight=1), dict(animation=1, weight=1))
    assert_at(pose, [0, 0, 0], [-1, 0, 0])


def test_each_stage_can_be_read_and_overridden():
    pose, transforms = Pose(arm(), SLIDE, 1), ffi.new("MeshbufTransform[2]")
    pose.call("GetLocalTransforms", 0, 2, transforms)
    assert [it.translation[0] for it in transforms] == pytest.approx([1, 1])
    transforms[0].rotation = [0, 0, 5, 5]
    assert_at(pose.call("SetLocalTransforms", 0, 1, transforms), [1, 0, 0], [1, 1, 0])
    assert np.allclose(pose.skin(), [[1, 0, 0], [1, 2, 0], [0, 1, 0]], atol=1e-5)
    raised = floats([[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 7, 1]])
    assert np.allclose(pose.call("SetJointMatrices", 1, 1, raised).skin()[1], [1, 0, 7])
    assert np.allclose(pose.call("SetPalette", 1, 1, raised).bounds()[1], [2, 1, 7])
    assert lib.meshbufGetJointMatrix(pose.handle, 1)[14] == 7
    assert not lib.meshbufGetJointMatrix(pose.handle, 2) and not lib.meshbufGetJointMatrix(
        pose.handle, -1
    )
    assert_at(pose.at(1), [1, 0, 0])


@pytest.mark.parametrize(
    "clip, times, playback, translation, degrees",
    [
        (SLIDE, (0.5, 2), MB.PLAY_AS_FILE, (1.5, 0), 0),
        (SLIDE, (2, 50), MB.PLAY_AS_FILE, (1, 0), 0),
        (SLIDE, (2, 4001), MB.PLAY_LOOP, (2999, 0), 0),
        (SLIDE, (1, -3), MB.PLAY_LOOP, (-3, 0), 0),
        (CIRCLE, (0, 1), MB.PLAY_LOOP, (1, 0), 90),
        (CIRCLE, (0, 5), MB.PLAY_LOOP, (0, 1), -90),
    ],
)
def test_root_motion_adds_up_over_loops(clip, times, playback, translation, degrees):
    model, motion = arm(), ffi.new("MeshbufTransform *")
    check(lib.meshbufGetRootMotion(model.handle, clip, 0, *times, playback, motion))
    found = [*motion.translation, *motion.rotation, *motion.scale]
    assert found == pytest.approx(moved(*translation, degrees=degrees), abs=1e-3)


def test_skinning_interleaves_and_leaves_the_gaps_alone():
    pose, out = Pose(arm(), CIRCLE, 1), np.full((3, 8), 9, "f4")
    start = ffi.from_buffer("float[]", out)
    fields = dict(
        positions=start, normals=start + 4, positionStride=32, normalStride=32, vertexCapacity=3
    )
    pose.call("Skin", struct("MeshbufSkinTargets", **fields))
    assert np.allclose(out[1], [1, 2, 0, 9, 0, 0, 1, 9], atol=1e-4)
    for change, message in [
        (dict(vertexCapacity=2), "the model has 3"),
        (dict(normalStride=8), "do not fit"),
        (dict(normalStride=14), "multiple of 4"),
    ]:
        refused(BAD, message, pose.call, "Skin", struct("MeshbufSkinTargets", **fields | change))
    refused(MB.ERROR_NOT_FOUND, "no tangents", pose.skin, "tangents")


def test_a_refused_call_leaves_the_pose_alone():
    pose = Pose(arm(), SLIDE, 2)
    for message, call in [
        ("the time is NaN", lambda: pose.at(np.nan)),
        ("the time is inf", lambda: pose.at(np.inf)),
        ("animation 3 is out of range", lambda: pose.call("SetCurrentAnimation", 3, 0)),
        ("animation -2", lambda: pose.call("SetCurrentAnimation", -2, 0)),
        ("mask", lambda: pose.call("SetCurrentAnimation", 0, 4)),
        ("the fade lasts NaN", lambda: pose.call("CrossFade", 0, 0, np.nan)),
        ("weight -1", lambda: pose.blend(dict(weight=1), dict(weight=-1))),
        ("the time is NaN", lambda: pose.blend(dict(seconds=np.nan))),
        ("3 joint weights for 2", lambda: pose.blend(dict(jointWeights=np.ones(3)))),
        ("joint 2 is out of range", lambda: pose.call("SetPalette", 1, 2, floats(np.ones(32)))),
        ("not finite", lambda: pose.call("SetJointMatrices", 0, 1, floats([np.nan] * 16))),
    ]:
        refused(BAD, message, call)
        assert_at(pose, [2, 0, 0])


def test_a_model_without_joints_has_a_pose_too():
    model = parse(quad())
    assert np.array_equal(Pose(model).skin(), model.decode(MB.VERT_POSN_ID))


def clips_for(joints):
    frame = [moved(z=len(joint.name) or 7) for joint in joints]
    return parse(arm_file(joints, [Clip("new", [frame])]))


def test_clips_join_by_name_or_else_by_index():
    longer = parse(arm_file([*ARM, Joint("tip", 1, moved(x=5))], []))
    for joints, heights in [
        ([Joint("hand", 1), Joint("root", -1)], [4, 8, 8]),
        ([Joint("", -1), Joint("", 0), Joint("", 1)], [7, 14, 21]),
        ([Joint("a", -1), Joint("bb", 0), Joint("tip", 1)], [1, 3, 6]),
    ]:
        joined = with_animations(longer, clips_for(joints))
        assert Pose(joined, 0).origins()[:, 2].tolist() == heights
    assert lib.meshbufGetVertexData(joined.handle, NULL) == lib.meshbufGetVertexData(
        longer.handle, NULL
    )


@pytest.mark.parametrize(
    "joints, how",
    [
        ([Joint("", -1)] * 3, "they have 3 joints and the model has 2"),
        (
            [Joint("", -1)] * 2,
            r'the parent of joint 1 \("hand"\) is 0 \("root"\) in the model and none',
        ),
    ],
)
def test_a_skeleton_that_does_not_fit_says_how(joints, how):
    refused(BAD, how, with_animations, arm(), clips_for(joints))
