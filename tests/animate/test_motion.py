"""Additive layers, fades that start late, travel, inverse kinematics, and copies of poses."""

import numpy as np
import pytest
from support.api import ASSETS, MB, NULL, check, ffi, lib, load, parse, refused
from support.gltf import everything, turn
from support.nodes import KEEP, load_stage, move, node_matrix, number
from support.poses import Pose, arm, moved, with_animations
from support.rigs import BONES, STEP, body, load_body, matrix

BAD = MB.ERROR_INVALID_ARGUMENT
SLIDE, LIFT, CIRCLE = range(3)
LEG = [list(BONES).index(f"Left{name}") for name in ("Leg", "Knee", "Foot")]
GROUND = MB.TRAVEL_X | MB.TRAVEL_Z


def assert_near(found, expected, tolerance=1e-4):
    assert np.abs(np.subtract(found, expected)).max() <= tolerance


def test_an_additive_layer_adds_its_change_wherever_it_stands_in_the_list():
    pose, base = Pose(arm()), dict(animation=LIFT, weight=1)
    slide = dict(animation=SLIDE, seconds=2, weight=1.5, flags=MB.LAYER_ADDS)
    for layers in (base, slide), (slide, base):
        assert_near(pose.blend(*layers).origins(), [[3, 0, 8], [4, 4, 8]])
    assert_near(pose.blend(base | dict(flags=MB.LAYER_ADDS)).origins(), [[0, 0, 0], [1, 0, 0]])
    from_rest = base | dict(
        flags=MB.LAYER_ADDS_FROM_REST, weight=0.5, jointWeights=np.array([0, 1])
    )
    assert_near(pose.blend(from_rest).origins(), [[0, 0, 0], [1, 2, 0]])
    refused(BAD, "both cover and add", pose.blend, dict(flags=MB.LAYER_ADDS | MB.LAYER_COVERS))


def test_added_turns_scales_and_morph_weights_give_the_clip_back_on_its_own_start():
    model = parse(everything().glb())
    for clip in range(3):
        start = dict(animation=clip, weight=1)
        pose = Pose(model).blend(start, start | dict(seconds=0.8, flags=MB.LAYER_ADDS))
        # The last triangle starts at a scale of 0, which nothing is a multiple of.
        assert_near(pose.skin()[:-3], Pose(model, clip, 0.8).skin()[:-3])
    circle = dict(animation=CIRCLE, seconds=1, weight=1)
    pose = Pose(arm()).blend(circle, circle | dict(weight=0.5, flags=MB.LAYER_ADDS))
    assert_near(pose.origins()[1], [1.5 - 0.5**0.5, 0.5**0.5, 0], 1e-3)


def test_a_fade_starts_at_a_time_and_lasts_as_long():
    pose = Pose(arm(), SLIDE, 0.5).call("CrossFadeAt", SLIDE, 0, 0.5, 2)
    assert lib.meshbufGetAnimationTime(pose.handle) == 2
    for seconds, x in (2, 0.5), (2.25, (0.75 + 2.25) / 2), (2.5, 2.5):
        assert_near(pose.at(seconds).origins()[0], [x, 0, 0])
    refused(BAD, "the time is NaN", pose.call, "CrossFadeAt", SLIDE, 0, 1, np.nan)


def test_the_matching_time_has_the_same_phase():
    pose = Pose(load(ASSETS / "runner.iqm"), 0, 7.25)
    assert lib.meshbufGetMatchingTime(pose.handle, 1) == pytest.approx(0.25 * 16 / 24)
    assert lib.meshbufGetMatchingTime(pose.call("SetCurrentAnimation", -1, 0).handle, 1) == 0


def travel(model, joint, parts, start, end, playback=MB.PLAY_AS_FILE, clip=0):
    out = ffi.new("MeshbufTransform *")
    check(lib.meshbufGetTravel(model.handle, clip, joint, parts, start, end, playback, out))
    return np.vstack([np.c_[matrix(list(out.rotation)), list(out.translation)], [0, 0, 0, 1]])


@pytest.mark.parametrize("parts", range(1, 16))
@pytest.mark.parametrize("scale", [(1, 1, 1), (0.5, 0.5, -0.5)])
def test_the_entity_s_travel_and_the_pose_in_place_add_up_to_the_clip(parts, scale):
    file = body()
    file["nodes"][0] |= dict(scale=scale, rotation=turn((1, 2, 0), 20), translation=[1, 2, 3])
    model = parse(file.glb(), flags=KEEP)
    hips, entity, before = lib.meshbufFindJoint(model.handle, b"Hips"), np.eye(4), 0
    pose = Pose(model, 0).call("SetInPlace", hips, parts)
    start = pose.origins()[hips]
    for seconds in 0.2, 0.55, 1:
        entity, before = entity @ travel(model, hips, parts, before, seconds), seconds
        assert_near(
            entity @ pose.at(seconds).matrices()[hips:], Pose(model, 0, seconds).matrices()[hips:]
        )
        held = [axis for axis in range(3) if parts >> axis & 1]
        if not parts & MB.TRAVEL_TURN or len(held) == 3:
            assert_near(pose.origins()[hips, held], start[held])


def test_in_place_keeps_the_other_axes_and_serves_blends_and_loops():
    model = load_body()
    pose = Pose(model, 0).call("SetInPlace", 0, GROUND | MB.TRAVEL_TURN)
    for posed in pose.at(1), pose.blend(dict(seconds=1, weight=1), dict(seconds=1, weight=2)):
        assert_near(posed.matrices()[0][:3], np.c_[np.eye(3), [0, 1 + STEP[1], 0]])
    assert_near(pose.call("SetInPlace", -1, 0).at(1).origins()[0], STEP + [0, 1, 0])
    once = travel(model, 0, GROUND | MB.TRAVEL_TURN, 0, 1)
    assert_near(travel(model, 0, GROUND | MB.TRAVEL_TURN, 0, 3, MB.PLAY_LOOP), once @ once @ once)
    assert_near(travel(model, 0, MB.TRAVEL_X, 0.5, 4.5, MB.PLAY_LOOP)[:3, 3], [4 * STEP[0], 0, 0])


def test_the_way_back_of_a_loop_is_no_travel_and_does_not_show():
    model = arm()
    pose = Pose(model, SLIDE).call("SetPlayback", MB.PLAY_LOOP).call("SetInPlace", 0, MB.TRAVEL_X)
    assert_near(pose.at(3.5).origins()[0], [0, 0, 0])
    assert_near(travel(model, 0, MB.TRAVEL_X, 3, 3.9, MB.PLAY_LOOP), np.eye(4))


def limb_lengths(points):
    return np.linalg.norm(np.diff(points, axis=0), axis=1)


@pytest.mark.parametrize("scale", [(1, 1, 1), (0.01, 0.01, 0.01), (-2, 2, 2), (1, 3, 0.5)])
@pytest.mark.parametrize("seconds", [0, 0.7])
def test_a_limb_reaches_its_target_with_its_knee_towards_the_pole(scale, seconds):
    file, random = body(), np.random.default_rng(3)
    file["nodes"][0]["scale"] = scale
    model = parse(file.glb(), flags=KEEP)
    leg, pose = [joint + 1 for joint in LEG], Pose(model, 0)
    for direction, side in random.normal(size=(50, 2, 3)):
        parent, hip = pose.at(seconds).matrices()[1], np.array(BONES["LeftLeg"][1])
        wanted = hip + direction / np.linalg.norm(direction) * random.uniform(0.11, 0.9)
        target, pole = (parent[:3] @ [*own, 1] for own in (wanted, hip + side))
        pose.call("SolveLimb", *leg, target.tolist(), pole.tolist(), 1)
        points = (np.linalg.inv(parent) @ pose.matrices()[leg])[:, :3, 3]
        assert_near(points[2], wanted, 1e-4 * 0.9)
        assert_near(limb_lengths(points), [0.4005, 0.5004])
        normals = [np.cross(wanted - hip, own) for own in (points[1] - hip, side)]
        assert normals[0] @ normals[1] > 0.999 * np.prod(np.linalg.norm(normals, axis=1))


@pytest.mark.parametrize("scale", [(1, 1, 1), (1.2, 1, 0.9)])
def test_joints_within_a_limb_may_lie_between_and_scale(scale):
    file = body(moving=["LeftKnee"])
    file["nodes"][1]["scale"] = scale
    pose, target = Pose(parse(file.glb()), 0, 0.5), [0.3, 0.4, 0.3]
    assert_near(pose.call("SolveLimb", 0, *LEG[1:], target, NULL, 1).origins()[LEG[2]], target)


def test_a_limb_that_cannot_reach_points_at_its_target():
    pose = Pose(load_body())
    hip = pose.origins()[LEG[0]]
    for offset, reach in [((0, 0, 50), 0.9009), ((1e30, 0, 0), 0.9009), ((0, 0.01, 0), 0.0999)]:
        foot = (
            pose.at(0).call("SolveLimb", *LEG, (hip + offset).tolist(), NULL, 1).origins()[LEG[2]]
        )
        assert_near(foot - hip, reach * np.sign(offset), 1e-3)
    for target, pole in (hip, hip), (hip + [0, -0.5, 0], hip + [0, -9, 0]):
        pose.at(0).call("SolveLimb", *LEG, target.tolist(), pole.tolist(), 1)
        assert_near(limb_lengths(pose.origins()[LEG]), [0.4005, 0.5004])


def test_straight_and_collapsed_limbs_stay_finite():
    pose = Pose(load(ASSETS / "runner.iqm"))
    pose.call("SolveLimb", 7, 8, 11, [0.14, 0, 0.3], [0.14, -5, 0.5], 1)
    assert_near(pose.origins()[11], [0.14, 0, 0.3])
    assert pose.origins()[8, 1] < -0.1
    for joint in 0, 7, 8:
        flat = ffi.new("MeshbufTransform *", ([0, 0, 0], [0, 0, 0, 1], [0, 0, 0]))
        pose.at(0).call("SetLocalTransforms", joint, 1, flat)
        pose.call("SolveLimb", 7, 8, 11, [1, 1, 1], [0, 0, 0], 0.5).call(
            "AimJoint", 8, [1, 0, 0], [0, 0, 0], 1
        )
        assert np.isfinite(pose.matrices()).all()


def test_weights_and_wrong_limbs():
    pose = Pose(load_body(), 0, 0.5)
    before = pose.matrices()
    assert_near(pose.call("SolveLimb", *LEG, [1, 1, 1], NULL, 0).matrices(), before, 1e-6)
    refused(
        BAD,
        r'joint 2 \("Head"\) is not below joint 6',
        pose.call,
        "SolveLimb",
        *LEG[:2],
        2,
        [0] * 3,
        NULL,
        1,
    )
    refused(BAD, "from 0 to 1", pose.call, "SolveLimb", *LEG, [0] * 3, NULL, 2)
    refused(BAD, "not finite", pose.call, "AimJoint", 2, [0, 0, 1], [np.nan] * 3, 1)
    refused(BAD, "length 0", pose.call, "AimJoint", 2, [0] * 3, [1] * 3, 1)
    assert_near(pose.matrices(), before, 1e-6)


@pytest.mark.parametrize("target", [(3, 2, 1), (0, 1.7, -9)])
def test_a_joint_aims_under_any_scale(target):
    file = body()
    file["nodes"][0]["scale"], file["nodes"][3]["scale"] = [1, -2, 3], [2, 1, 1]
    model = parse(file.glb())
    head, axis = lib.meshbufFindJoint(model.handle, b"Head"), [0.3, 0, 1]
    found = Pose(model, 0, 0.4).call("AimJoint", head, axis, target, 1).matrices()[head, :3]
    looks, wanted = found[:, :3] @ axis, target - found[:, 3]
    assert_near(looks / np.linalg.norm(looks), wanted / np.linalg.norm(wanted))
    half = Pose(arm()).call("AimJoint", 0, [1, 0, 0], [0, 5, 0], 0.5)
    assert_near(half.origins()[1], [0.5**0.5, 0.5**0.5, 0])


@pytest.mark.parametrize("flags", [0, KEEP])
def test_setting_one_joint_gives_what_setting_all_gives(flags):
    model = parse(everything().glb(), flags=flags)
    count = model.info.jointCount
    for joint in range(count):
        one, every = Pose(model, 0, 0.7), Pose(model, 0, 0.7)
        transforms = ffi.new("MeshbufTransform[]", count)
        one.call("GetLocalTransforms", 0, count, transforms)
        transforms[joint].translation, transforms[joint].rotation = (
            [1, 2, 3],
            moved(degrees=40)[3:7],
        )
        one.call("SetLocalTransforms", joint, 1, transforms + joint)
        every.call("SetLocalTransforms", 0, count, transforms)
        assert_near(one.matrices(palette=True), every.matrices(palette=True))
        for node in range(model.info.nodeCount):
            assert_near(node_matrix(one, node), node_matrix(every, node))


def test_a_copy_plays_on_in_a_reloaded_model_whose_order_has_changed():
    old = load_body()
    file = body(order=lambda bones: list(bones)[::-1])
    file.clip("new", (1, "scale", "LINEAR", [0, 1], [(1, 1, 1), (2, 2, 2)]))
    file["animations"].reverse()
    pose = Pose(old, 0, 0.9).call("SetInPlace", 0, GROUND).call("CrossFadeAt", 0, 0, 0.5, 0.1)
    pose.at(0.2).call("AimJoint", 2, [0, 0, 1], [5, 5, 5], 1)
    copy = Pose(parse(file.glb())).call("CopyPose", pose.handle)
    assert lib.meshbufGetCurrentAnimation(copy.handle) == 1
    assert_near(copy.skin(), pose.skin())
    assert_near(copy.at(0.4).skin(), pose.at(0.4).skin())
    refused(BAD, "no joint in common", Pose(arm()).call, "CopyPose", pose.handle)


def test_a_copy_keeps_its_frames_in_a_model_that_has_gained_clips():
    model = load(ASSETS / "walker.mm3d")
    pose = Pose(model, lib.meshbufFindAnimation(model.handle, b"walk"), 0.3)
    copy = Pose(with_animations(model, model)).call("CopyPose", pose.handle)
    assert_near(copy.skin(), pose.skin())


def test_a_node_stays_moved_during_a_fade_from_a_blend():
    model = load_stage(KEEP)
    pose, actor = Pose(model), number(model, "actor")
    pose.blend(dict(animation=0, seconds=0.3, weight=1))
    move(pose.call("CrossFade", 0, 0, 1), actor, (7, 0, 0))
    assert_near(node_matrix(pose.at(0.1), actor)[:3, 3], (7, 0, 0))


def test_a_copy_has_the_moved_and_hidden_nodes_and_the_overrides():
    model = load_stage(KEEP)
    pose, copy = Pose(model, 0, 0.5), Pose(load_stage(KEEP), 1)
    move(pose, number(model, "house"), (0, 5, 0)).call("SetNodeHidden", number(model, "door"), 1)
    move(pose, number(model, "row"), (7, 0, 0)).call("SetMorphWeights", 0, 1, [0.3])
    move(copy, number(model, "knob"), (9, 9, 9)).call("CopyPose", pose.handle)
    for _ in range(2):
        assert np.array_equal(copy.skin(), pose.skin())
        for node in range(model.info.nodeCount):
            assert_near(node_matrix(copy, node), node_matrix(pose, node))
            assert lib.meshbufIsNodeHidden(copy.handle, node) == lib.meshbufIsNodeHidden(
                pose.handle, node
            )
        pose.at(0.8), copy.at(0.8)
    pose.call("SetJointMatrices", 3, 1, np.diag([2.0, 2, 2, 1]).ravel().tolist())
    assert_near(
        copy.call("CopyPose", pose.handle).call("CopyPose", copy.handle).skin(), pose.skin()
    )


def test_moving_a_node_while_a_clip_plays_keeps_only_what_was_changed():
    model = load(ASSETS / "courtyard.glb", flags=KEEP)
    pose, door, local = Pose(model, 0, 0.9), number(model, "Door"), ffi.new("MeshbufTransform *")
    pose.call("GetNodeTransform", door, local)
    local.translation[1] += 2
    pose.call("SetNodeTransform", door, local).call("SetCurrentAnimation", -1, 0)
    assert_near(
        node_matrix(pose, door) - node_matrix(Pose(model), door),
        np.outer([0, 2, 0, 0], [0, 0, 0, 1]),
    )


@pytest.mark.parametrize("axis", [(-1, 0, 0), (0, 1, 0)])
def test_a_knee_that_starts_a_little_the_wrong_way_does_not_spin_the_thigh(axis):
    pose, local = Pose(load(ASSETS / "runner.iqm")), ffi.new("MeshbufTransform *")
    pose.call("GetLocalTransforms", 8, 1, local)
    local.rotation = turn(axis, 1)
    pose.call("SetLocalTransforms", 8, 1, local).call(
        "SolveLimb", 7, 8, 11, [0.14, 0, 0.3], [0.14, -5, 0.5], 1
    )
    assert pose.matrices()[7, 0, 0] > 0.99 and pose.origins()[8, 1] < -0.1
