"""Clips from other files. The same body with the clip in its own file says what is right."""

import json

import numpy as np
import pytest
from samples.iqm import Clip, Joint, encode
from support.api import (
    ASSETS,
    MB,
    NULL,
    ROOT,
    Model,
    data,
    each,
    ffi,
    lib,
    load,
    parse,
    refused,
    struct,
    text,
    tool,
)
from support.gltf import Document, everything, turn
from support.nodes import KEEP, node_matrix, number, reloaded
from support.poses import Pose, arm_file, moved, with_animations
from support.rigs import BONES, STEP, STILL, body, load_body

BAD = MB.ERROR_INVALID_ARGUMENT
CASES = "extra_nodes other_units other_up_axis prefix_fewer_bones prefix_other_order"
CASES += " scaled_armature without_skin"


def joined(model, other, flags=0, **lists):
    texts = {
        name: [
            ffi.new("char[]", own.encode()) if own else NULL
            for pair in pairs.items()
            for own in pair
        ]
        for name, pairs in lists.items()
    }
    fields = {
        name: ffi.new("MeshbufNamePair[]", list(zip(own[::2], own[1::2], strict=True)))
        for name, own in texts.items()
    }
    counts = {name[:-1] + "Count": len(pairs) for name, pairs in lists.items()}
    options = struct("MeshbufJoinOptions", flags=flags, **fields, **counts)
    return Model(lib.meshbufJoinAnimations, model.handle, other.handle, options)


def assert_plays_like(model, expected, clips=(0, 0), tolerance=2e-5):
    for seconds in 0, 0.31, 0.77, 1:
        ours, theirs = (
            Pose(own, clip, seconds).skin()
            for own, clip in zip((model, expected), clips, strict=True)
        )
        assert np.abs(ours - theirs).max() < tolerance * np.abs(theirs).max(), seconds


def origin(model, pose, name):
    return pose.origins()[lib.meshbufFindJoint(model.handle, name.encode())]


def crooked(bone):
    return turn((1, len(bone), ord(bone[0]) % 5 - 2), 40 + 17 * len(bone))


WAYS = {
    "plain": {},
    "namespace": dict(name="mixamorig7:{}".format),
    "no colon": dict(name="mixamorig{}".format),
    "path and case": dict(name=lambda bone: "Rig|" + bone.upper()),
    "other order": dict(order=lambda bones: list(bones)[::-1]),
    "scaled armature": dict(units=100, armature=0.01),
    "own axes": dict(axes=crooked),
    "turned root": dict(axes=lambda bone: turn((1, 0, 0), 90)),
}


@pytest.mark.parametrize("ours", WAYS)
@pytest.mark.parametrize("theirs", WAYS)
@pytest.mark.parametrize("has_skin, flags", [(True, 0), (False, 0), (False, KEEP)])
def test_any_two_ways_of_saving_one_rig_fit(ours, theirs, has_skin, flags):
    hero = load_body(flags, dance=False, **WAYS[ours])
    for their_flags in {0, flags}:
        model = with_animations(hero, load_body(their_flags, skin=has_skin, **WAYS[theirs]))
        assert_plays_like(model, load_body(flags, **WAYS[ours]))
        is_other_rig = ours != theirs and {"own axes", "turned root"} & {ours, theirs}
        assert len(model.warnings) == bool(is_other_rig)


@pytest.mark.parametrize("units", [100, 0.0254, 0.7])
def test_units_that_no_file_states_come_from_the_bones(units):
    assert_plays_like(with_animations(load_body(dance=False), load_body(units=units)), load_body())


@pytest.mark.parametrize("flags", [0, KEEP])
@pytest.mark.parametrize("moving", [["Arm"], ["Spine", "LeftKnee"]])
def test_a_file_without_a_skin_may_leave_most_bones_still(moving, flags):
    hero = load_body(flags, dance=False, units=100, armature=0.01)
    model = with_animations(hero, load_body(skin=False, moving=moving))
    assert_plays_like(model, load_body(moving=moving))


@pytest.mark.parametrize(
    "ours", [dict(upAxis=MB.AXIS_Z, scale=3), dict(flags=MB.LOAD_LEFT_HANDED | MB.LOAD_RECENTER)]
)
@pytest.mark.parametrize("theirs", [{}, dict(upAxis=MB.AXIS_X, scale=0.5, flags=MB.LOAD_RECENTER)])
def test_load_options_on_either_side_change_nothing(ours, theirs):
    hero, clips = parse(body(dance=False).glb(), **ours), parse(body(units=100).glb(), **theirs)
    assert_plays_like(with_animations(hero, clips), parse(body().glb(), **ours))


def test_formats_with_other_up_axes_fit_both_ways(tmp_path):
    robot = load(ASSETS / "robot.iqm")
    exported = reloaded(robot, tmp_path / "a.glb")
    assert_plays_like(with_animations(robot, exported), robot, (3, 1), 1e-3)
    assert_plays_like(with_animations(exported, robot), exported, (3, 1), 1e-3)
    mislabelled = load(ASSETS / "robot.iqm", fileUpAxis=MB.AXIS_Y)
    assert_plays_like(with_animations(mislabelled, robot), mislabelled, (3, 1))


def test_a_moving_node_above_the_bones_carries_them_and_a_moving_marker_is_named():
    file = body()
    marker = file.add("nodes", name="Footstep")
    file["animations"].clear()
    file.clip(
        "carried",
        (0, "rotation", "LINEAR", [0, 1], [STILL, turn((0, 0, 1), 100)]),
        (0, "translation", "STEP", [0, 0.5], [(0, 0, 0), (3, 0, 0)]),
        (marker, "translation", "LINEAR", [0, 1], [(0, 0, 0), (1, 0, 0)]),
    )
    clips = parse(file.glb())
    model = with_animations(load_body(dance=False), clips)
    assert_plays_like(model, clips, tolerance=1e-3)
    assert len(model.warnings) == 1 and 'no joint for "Footstep"' in model.warnings[0]
    assert lib.meshbufGetWarningKind(model.handle, 0) == MB.WARNING_SKIPPED_ANIMATION


def test_a_bone_with_another_parent_goes_where_its_own_file_has_it():
    file = body()
    arm, hand, hips = (1 + list(BONES).index(bone) for bone in ("Arm", "Hand", "Hips"))
    del file["nodes"][arm]["children"]
    file["nodes"][hips]["children"].append(hand)
    file["nodes"][hand]["translation"] = [0.7, 0.6, 0.15]
    clips = parse(file.glb())
    assert_plays_like(with_animations(load_body(dance=False), clips), clips, tolerance=1e-3)


def test_other_things_in_a_kept_scene_stay_where_they_are():
    file = body(dance=False, units=100, armature=0.01)
    file["nodes"][0]["children"].append(file.add("nodes", name="prop", translation=[300, 0, 0]))
    model = with_animations(parse(file.glb(), flags=KEEP), load_body(axes=crooked))
    assert np.allclose(node_matrix(Pose(model, 0, 1), number(model, "prop"))[:3, 3], [3, 0, 0])


def test_with_other_names_the_shape_decides_and_never_swaps_the_legs():
    swapped = [*list(BONES)[:5], *list(BONES)[8:], *list(BONES)[5:8]]
    clips = load_body(name=lambda bone: bone[::-1], order=lambda _: swapped)
    model = with_animations(load_body(dance=False), clips)
    assert_plays_like(model, load_body())
    assert "matched by their place" in model.warnings[0]


def iqm_body(order, is_named):
    parents = [order.index(BONES[bone][0]) if BONES[bone][0] else -1 for bone in order]
    rests = [moved(*BONES[bone][1]) for bone in order]
    frames = [rests, [moved(*BONES[bone][1], degrees=40 * (bone == "LeftLeg")) for bone in order]]
    joints = [
        Joint(bone * is_named, *rest) for bone, *rest in zip(order, parents, rests, strict=True)
    ]
    return joints, [Clip("kick", frames)]


def test_nameless_joints_in_another_order_find_their_bones():
    hero = parse(arm_file(*iqm_body(list(BONES), True)))
    order = sorted(BONES, key=lambda bone: ("Left" in bone, bone != "Hips"))[::-1]
    model = with_animations(hero, parse(encode([], [], *iqm_body(order, False))))
    assert np.allclose(Pose(model, 1, 1).matrices(), Pose(hero, 0, 1).matrices(), atol=1e-4)
    assert "by the shape of the skeleton" in model.warnings[0]


def test_a_file_of_clips_may_keep_the_vertex_count_of_its_mesh():
    file = bytearray(encode([], [], *iqm_body(list(BONES), False)))
    file[36:52] = np.array([0, 0, 0, 3110], "<u4").tobytes()
    clips = parse(bytes(file))
    assert (clips.info.vertexCount, clips.info.animationCount) == (0, 1)


def test_skeletons_with_nothing_in_common_are_refused():
    refused(
        BAD,
        "no names in common",
        with_animations,
        load(ASSETS / "walker.mm3d"),
        parse(everything().glb(), flags=KEEP),
    )


def test_clips_are_chosen_and_renamed():
    robot = load(ASSETS / "runner.iqm")
    model = joined(robot, robot, clips={"2": "breathe", "run": None})
    assert [text(own.name) for own in each(lib.meshbufGetAnimation, model.handle)][3:] == [
        "breathe",
        "run",
    ]
    assert_plays_like(model, robot, (4, 1))
    refused(
        MB.ERROR_NOT_FOUND,
        'no animation "fly"; it has "walk", "run", "pant"',
        joined,
        robot,
        robot,
        clips={"fly": None},
    )
    refused(BAD, "`clips->theirs` is NULL", joined, robot, robot, clips={None: "a"})


def test_joints_are_mapped_or_left_out():
    hero = load_body(dance=False)
    file = body(
        skin=False, name=lambda bone: {"Arm": "Wing"}.get(bone, bone), moving=["Arm", "Spine"]
    )
    clips = parse(file.glb())
    assert_plays_like(
        joined(hero, clips, joints={"Wing": "Arm"}), load_body(moving=["Arm", "Spine"])
    )
    legs = load_body(moving=["Spine", "LeftKnee"])
    assert_plays_like(joined(hero, legs, joints={"LeftKnee": None}), load_body(moving=["Spine"]))
    assert "no joint named" in joined(hero, clips, joints={"Tail": "Arm"}).warnings[0]
    refused(
        MB.ERROR_NOT_FOUND,
        'the model has no joint named "Fin"',
        joined,
        hero,
        clips,
        joints={"Wing": "Fin"},
    )
    refused(BAD, "two pairs", joined, hero, clips, joints={"Wing": "Arm", "Spine": "Arm"})


@pytest.mark.parametrize("flags", [0, KEEP])
@pytest.mark.parametrize("way", ["plain", "scaled armature", "own axes"])
def test_retargeting_keeps_lengths_and_scales_the_travel(way, flags):
    stretch = {bone: 2 for bone in BONES if bone == "Hips" or bone[:4] in ("Left", "Righ")} | {
        "Hand": 0.5
    }
    hero = load_body(flags, dance=False, stretch=stretch)
    model = joined(hero, load_body(**WAYS[way]), MB.JOIN_RETARGET)
    found, expected = Pose(model, 0, 1).skin(), Pose(load_body(stretch=stretch), 0, 1).skin()
    assert np.abs(found - (expected + STEP)).max() < 1e-4


def test_morph_clips_join_by_the_names_of_their_targets():
    file = everything()
    file["meshes"][0]["extras"]["targetNames"] = ["blink", "frown"]
    model = with_animations(parse(everything().glb()), parse(file.glb()))
    clips = each(lib.meshbufGetAnimation, model.handle)
    assert [own.animationType for own in clips] == [1, 1, 2, 2, 3, 3]
    pose = Pose(model, 3, 0.6)
    assert ffi.unpack(lib.meshbufGetMorphWeights(pose.handle), 4) == [0, 1, 1, 0]
    assert 'no morph target for "frown"' in model.warnings[0]


@pytest.mark.parametrize("ending", ["mbuf", "glb"])
def test_joined_clips_are_saved(ending, tmp_path):
    hero = load_body(dance=False, units=100, armature=0.01)
    model = with_animations(hero, load_body(skin=False, axes=crooked))
    assert_plays_like(reloaded(model, tmp_path / f"a.{ending}"), load_body())


@pytest.mark.parametrize("flags", [0, KEEP])
@pytest.mark.parametrize("name", CASES.split())
def test_the_reported_cases(name, flags):
    folder = data(f"cases/clips_{name}")
    expected = json.loads((folder / "expected.json").read_text())
    model = with_animations(
        load(folder / expected["file"], flags=flags), load(folder / expected["args"][1])
    )
    found, wanted = (
        Pose(model, 0, expected["pose"]["time"]).skin(),
        np.array(expected["pose"]["positions"]),
    )
    gaps = np.linalg.norm(found[:, None] - wanted, axis=2).min(0)
    assert model.info.animationCount == 1 and gaps.max() < 1e-4 * np.abs(wanted).max()


@pytest.mark.parametrize("name", ["walk", "locomotions"])
def test_a_real_pack_plays_as_in_its_own_files(name):
    hero, clips = load(data("clips/arnaud.fbx")), load(data(f"clips/{name}.fbx"))
    model, first = with_animations(hero, clips), hero.info.animationCount
    assert model.info.animationCount == first + clips.info.animationCount
    ours, theirs = Pose(model, first, 0.4), Pose(clips, 0, 0.4)
    for joint in each(lib.meshbufGetJoint, hero.handle):
        assert np.allclose(
            origin(model, ours, text(joint.name)),
            origin(clips, theirs, text(joint.name)),
            atol=1e-2,
        )


def test_the_knights_clips_from_other_tools():
    knight = load(data("gltf/knight.glb"))
    cheer, own = (
        lib.meshbufFindAnimation(knight.handle, name) for name in (b"Cheer", b"Running_A")
    )
    packed = with_animations(knight, load(data("clips/knight_packed_clip.glb")))
    assert_plays_like(packed, knight, (76, cheer), 5e-3)

    waving = with_animations(knight, load(data("clips/knight_arm_clip.glb")))
    moves = np.abs(Pose(waving, 76, 0.5).matrices() - Pose(knight).matrices()).max((1, 2)) > 1e-4
    joints = each(lib.meshbufGetJoint, knight.handle)
    assert {text(joints[at].name) for at in np.nonzero(moves)[0]} == {
        f"{name}.r" for name in ("upperarm", "lowerarm", "wrist", "hand", "handslot")
    }

    lanky = load(data("clips/knight_long_limbs.glb"))
    model = joined(lanky, knight, MB.JOIN_RETARGET)
    for pair in ("lowerarm.l", "wrist.l"), ("upperleg.r", "lowerleg.r"), ("hips", "spine"):
        lengths = [
            np.linalg.norm(np.subtract(*(origin(lanky, pose, name) for name in pair)))
            for pose in (Pose(lanky), Pose(model, own, 0.3))
        ]
        assert lengths[0] == pytest.approx(lengths[1], rel=1e-4)


def test_the_tool_chooses_renames_maps_and_retargets(tmp_path):
    (tmp_path / "hero.glb").write_bytes(body(dance=False, stretch={"Hand": 2}).glb())
    (tmp_path / "a.glb").write_bytes(body(name=lambda bone: bone.replace("Arm", "Wing")).glb())
    flags = ["--clips", "jig=a.glb", "--joint", "Wing=Arm", "--retarget"]
    assert not tool("convert", "hero.glb", *flags, "out.mbuf", cwd=tmp_path).stderr
    assert_plays_like(model := load(tmp_path / "out.mbuf"), load_body(stretch={"Hand": 2}))
    assert lib.meshbufFindAnimation(model.handle, b"jig") == 0

    files = [
        ASSETS / "robot.iqm",
        "--clips",
        ASSETS / "runner.iqm",
        "--clips",
        ASSETS / "robot.iqm",
    ]
    found = json.loads(
        tool("info", "--json", *files, "--take", "run=dash", "--take", "wave").stdout
    )
    assert [own["name"] for own in found["animations"]] == ["walk", "wave", "dash", "wave"]
    assert 'animation "fly"' in tool("info", *files, "--take", "fly", status=2).stderr
    assert "several" in tool("info", files[0], "--clips", f"a={files[0]}", status=2).stderr


def rolled(bone):
    """About the one bone below it, so that no offset shows it."""
    below = [offset for parent, offset in BONES.values() if parent == bone]
    return turn(below[0], 100) if len(below) == 1 else STILL


@pytest.mark.parametrize("has_skin", [True, False])
def test_bones_that_are_only_rolled_differently_fit(has_skin):
    model = with_animations(load_body(dance=False), load_body(skin=has_skin, axes=rolled))
    assert_plays_like(model, load_body())


def resting_at_the_last_key(**ways):
    file = body(**ways)
    pose = Pose(model := parse(file.glb()), 0, 1)
    for at, node in enumerate(file["nodes"][1 : 1 + len(BONES)]):
        local = ffi.new("MeshbufTransform *")
        pose.call("GetNodeTransform", number(model, node["name"]), local)
        file["nodes"][1 + at] |= dict(
            translation=list(local.translation), rotation=list(local.rotation)
        )
    return parse(file.glb())


@pytest.mark.parametrize("ways", [{}, dict(skin=False), dict(axes=crooked)])
def test_a_file_may_rest_in_a_frame_of_its_clip(ways):
    assert_plays_like(
        with_animations(load_body(dance=False), resting_at_the_last_key(**ways)), load_body()
    )


def test_scale_keys_are_no_unit_and_leave_the_armature_its_scale():
    def growing(**ways):
        file = body(dance=False, **ways)
        file.clip("spawn", (1, "scale", "LINEAR", [0, 1], [(0.01,) * 3, (1,) * 3]))
        file["nodes"][1]["scale"] = [0.01 if ways.get("skin") is False else 1] * 3
        return parse(file.glb())

    assert_plays_like(
        with_animations(load_body(dance=False, armature=2), growing(skin=False)),
        growing(armature=2),
    )


@pytest.mark.parametrize("flags", [0, KEEP])
@pytest.mark.parametrize(
    "place",
    [
        dict(translation=[5, 0, 0], rotation=turn((0, 1, 0), 180)),
        dict(scale=[-1, 1, 1]),
        dict(scale=[1, 2, 0.5]),
    ],
)
def test_the_model_s_armature_keeps_its_place(place, flags):
    hero, expected = body(dance=False), body()
    for file in hero, expected:
        file["nodes"][0] |= place
    model = with_animations(parse(hero.glb(), flags=flags), load_body(skin=False))
    assert_plays_like(model, parse(expected.glb(), flags=flags))


@pytest.mark.parametrize("name", ["a.mm3d", "a.glb"])
def test_a_clip_that_rests_in_its_first_frame_stays_upright_through_other_formats(name, tmp_path):
    hero, clips = load(data("iqm/frankie.iqm")), load(data("iqm/frankie_run.iqm"))
    model = with_animations(hero, reloaded(clips, tmp_path / name))
    assert_plays_like(model, with_animations(hero, clips), tolerance=0.02)


def test_retargeting_names_the_bones_that_would_have_slid():
    file = body(dance=False)
    file.clip("nod", (3, "translation", "LINEAR", [0, 1], [(0, 0.4, 0), (0, 1, 0)]))
    model = joined(load_body(dance=False), parse(file.glb()), MB.JOIN_RETARGET)
    assert 'the translation of "Head" is left out' in model.warnings[0]


def test_a_fit_that_overflows_is_refused():
    model = load(ROOT / "tests/seeds/flat-joint.iqm")
    refused(MB.ERROR_TOO_LARGE, "beyond the range of a float", joined, model, model)


@pytest.mark.parametrize("flags", [0, KEEP])
def test_a_joined_clip_keeps_the_shift_of_a_recentred_model(flags):
    file = Document()
    mesh = file.mesh()
    file.add("nodes", name="wheel", mesh=mesh, translation=[5, 1, 0])
    file.add("nodes", name="body", mesh=mesh, translation=[-5, 1, 0])
    file.clip("spin", (0, "rotation", "LINEAR", [0, 1], [turn((0, 0, 1), n) for n in (0, 90)]))
    model = with_animations(parse(file.glb(), flags=flags | MB.LOAD_RECENTER), parse(file.glb()))
    own, joined = (node_matrix(Pose(model, clip, 0.5), 0) for clip in (0, 1))
    assert own[1, 3] == -0.5 and np.allclose(own, joined, atol=1e-5)
