"""One draw for many instances, each with its own pose. Drawing them in turn is the judge."""

import numpy as np
import pytest
from support.api import ASSETS, MB, NULL, check, data, ffi, lib, load, parse, refused, struct, text
from support.gltf import stage
from support.nodes import KEEP, load_stage, move, number
from support.opengl import assert_alike, gl, translation
from support.poses import Pose, tiles

SIZE = 128, 128


def crowd(poses, places):
    handles = ffi.new("MeshbufPose *[]", [*(pose.handle for pose in poses), NULL])
    return dict(poses=handles, instances=np.array(places), instanceCount=len(places))


def in_a_grid(model, count):
    """Places for that many, and a camera that sees them all."""
    side, gap = int(np.ceil(count**0.5)), np.ptp(model.bounds(), axis=0).max()
    places = [translation(at % side * gap, at // side * gap) for at in range(count)]
    low, high, camera = *model.bounds(), ffi.new("float[16]")
    high += [gap * (side - 1), gap * (side - 1), 0]
    check(lib.meshbufFrameBounds(low.tolist(), high.tolist(), MB.AXIS_Y, 1, 0.3, 0.2, camera))
    return places, camera


def one_by_one(context, gpu, poses, places, **options):
    context.clear(*SIZE)
    for pose, place in zip(poses, places, strict=True):
        check(lib.meshbufDraw(gpu, struct("MeshbufDrawOptions", pose=pose, model=place, **options)))
    picture = context.read()
    assert (picture[..., 3] > 0).mean() > 0.005
    return picture


def glassy():
    file = stage()
    file["materials"][1] |= dict(
        alphaMode="BLEND", pbrMetallicRoughness=dict(baseColorFactor=[0, 1, 0, 0.5])
    )
    return parse(file.glb())


MODELS = {
    "skinned": lambda: load(ASSETS / "runner.iqm", upAxis=MB.AXIS_Y),
    "frames": lambda: load(ASSETS / "walker.mm3d"),
    "morphs and mirrors": load_stage,
    "kept": lambda: load_stage(KEEP),
    "blended": glassy,
}


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("route", [0, MB.SKINNING_TEXTURE, MB.SKINNING_CPU])
def test_a_crowd_looks_like_its_members_drawn_in_turn(context, name, route):
    if route == MB.SKINNING_TEXTURE and not context.modern:
        pytest.skip("this context has no room for that route")
    model = MODELS[name]()
    poses = [Pose(model, at % model.info.animationCount, 0.23 * at) for at in range(7)]
    if model.info.nodeCount:
        poses[2].call("SetNodeHidden", number(model, "house"), 1)
        poses[4].call("SetNodeHidden", number(model, "secret"), 0)
    if model.info.keepsScene:
        move(poses[3], number(model, "row"), (3, -2, 0), scale=(-1, 1, 1))
    gpu, (places, camera) = context.upload(model, skinning=route), in_a_grid(model, 7)
    gl.Enable(gl.CULL_FACE)
    expected = one_by_one(context, gpu, poses, places, viewProjection=camera)
    for flags in 0, MB.DRAW_FRUSTUM_CULL:
        found = context.picture(
            gpu, SIZE, viewProjection=camera, flags=flags, **crowd(poses, places)
        )
        assert_alike(found, expected, 3, 0.003)
    assert np.array_equal(one_by_one(context, gpu, poses, places, viewProjection=camera), expected)


@pytest.mark.parametrize("name", ["skinned", "frames"])
@pytest.mark.parametrize("route", [0, MB.SKINNING_TEXTURE])
def test_the_hosts_program_takes_one_call_on_the_texture_route(context, draws, name, route):
    if not context.modern:
        pytest.skip("this context has no room for that route")
    model = MODELS[name]()
    gpu, (places, camera) = context.upload(model, skinning=route), in_a_grid(model, 9)
    more = (
        text(lib.meshbufGetSkinningGlsl(gpu))
        + "uniform mat4 uViewProjection, uModel; in mat4 aInstance;"
    )
    place = (
        "uViewProjection * aInstance * uModel * vec4(meshbufSkinPosition(meshbufPosition()), 1.0)"
    )
    color = "vec4(meshbufSkinNormal(meshbufNormal()) * 0.5 + 0.5, 1.0)"
    options = dict(viewProjection=camera, program=context.showing(model, color, place, more))
    poses = [Pose(model, 0, 0.11 * at) for at in range(9)]
    found, calls = context.picture(gpu, SIZE, **options, **crowd(poses, places)), len(draws)
    assert_alike(found, one_by_one(context, gpu, poses, places, **options), 3, 0.003)
    assert calls == (len(draws) - calls) // (9 if route else 1)
    # The program must not go on reading a pose for each instance.
    shared = context.picture(
        gpu, SIZE, **options, pose=poses[3], instances=np.array(places), instanceCount=9
    )
    assert_alike(shared, one_by_one(context, gpu, [poses[3]] * 9, places, **options), 3, 0.003)


def test_500_knights_take_the_calls_of_one_and_culling_drops_those_out_of_view(context, draws):
    model = load(data("gltf/knight.glb"))
    count = 500 if context.profile in ("gl33", "es30") else 9
    gpu, poses = context.upload(model), [Pose(model, at % 76, 0.3) for at in range(count)]
    places, camera = in_a_grid(model, count)
    context.picture(gpu, (16, 16), viewProjection=camera, **crowd(poses, places))
    assert draws == ([count] if context.modern else [1] * count)
    draws.clear()
    options = dict(viewProjection=in_a_grid(model, 1)[1], flags=MB.DRAW_FRUSTUM_CULL)
    assert context.picture(gpu, **options, **crowd(poses, places)).any() and 0 < sum(draws) < min(
        count, 60
    )


def test_a_crowd_larger_than_one_batch_keeps_each_pose(context):
    model = tiles(5, side=4)
    gpu, still, spread = context.upload(model), Pose(model), Pose(model, 0)
    poses, places = [still] * 4199 + [spread], [translation(0, 0)] * 4200
    assert np.array_equal(
        context.flat(gpu, (32, 32), **crowd(poses, places)),
        context.flat(gpu, (32, 32), pose=spread),
    )


def test_wrong_crowds_are_refused_and_an_empty_one_draws_nothing(context):
    model = load(ASSETS / "robot.iqm")
    gpu, pose, other = context.upload(model), Pose(model), Pose(load(ASSETS / "robot.iqm"))
    two = [translation(0, 0)] * 2
    for message, fields in [
        (r"poses\[1\]: the pose was created for another model", crowd([pose, other], two)),
        (r"poses\[1\]` is NULL", crowd([pose], two)),
        ("not both", crowd([pose, pose], two) | dict(pose=pose)),
        ("`instances` is NULL", crowd([pose, pose], two) | dict(instances=NULL)),
    ]:
        refused(
            MB.ERROR_INVALID_ARGUMENT,
            message,
            lib.meshbufDraw,
            gpu,
            struct("MeshbufDrawOptions", **fields),
        )
    assert not context.picture(gpu, **crowd([pose], two[:1]) | dict(instanceCount=0)).any()
