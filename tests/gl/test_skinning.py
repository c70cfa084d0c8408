"""Skinning on the GPU, by every route, against the CPU."""

import numpy as np
import pytest
from support.api import (
    ASSETS,
    MB,
    NULL,
    Failure,
    check,
    data_files,
    ffi,
    lib,
    load,
    refused,
    text,
    tool,
)
from support.opengl import assert_alike, gl
from support.poses import Pose, arm, open_case, tiles, with_clips

ROUTES = {"uniforms": MB.SKINNING_UNIFORMS, "texture": MB.SKINNING_TEXTURE, "cpu": MB.SKINNING_CPU}


def upload(context, model, route):
    try:
        return context.upload(model, skinning=ROUTES[route])
    except Failure as failure:
        lacks = route == "texture" and not context.modern or route == "uniforms" and context.layer
        assert failure.status == MB.ERROR_UNSUPPORTED and lacks
        pytest.skip("this context has no room for that route")


def skinning_program(context, model, gpu, color="vec4(1)", more="", **options):
    position = "vec4(meshbufSkinPosition(meshbufPosition()), 1)"
    glsl = text(lib.meshbufGetSkinningGlsl(gpu))
    return context.showing(model, color, position, glsl + more, **options)


def feed_back(context, model, gpu, pose):
    """Each vertex's position, normal and tangent, as the vertex shader computes them."""
    names = [ffi.new("char[]", name) for name in (b"gl_Position", b"color", b"tangent")]
    program = skinning_program(
        context,
        model,
        gpu,
        "vec4(meshbufSkinNormal(meshbufNormal()), 0);"
        "tangent = meshbufSkinTangent(meshbufTangent())",
        "OUT vec4 tangent;",
        before_linking=lambda it: gl.TransformFeedbackVaryings(
            it, 3, names, gl.INTERLEAVED_ATTRIBS
        ),
    )
    check(lib.meshbufBindPose(gpu, pose.handle if pose else NULL, program, 0))
    size, target = 48 * model.info.vertexCount, gl.TRANSFORM_FEEDBACK_BUFFER
    gl.BindBufferBase(target, 0, gl.make("Buffer"))
    gl.BufferData(target, size, NULL, gl.STREAM_READ)
    gl.BeginTransformFeedback(gl.POINTS)
    gl.DrawArrays(gl.POINTS, 0, model.info.vertexCount)
    gl.EndTransformFeedback()
    values = ffi.buffer(gl.MapBufferRange(target, 0, size, gl.MAP_READ_BIT), size)[:]
    gl.UnmapBuffer(target)
    return np.frombuffer(values, "f4").reshape(-1, 3, 4).transpose(1, 0, 2)


@pytest.mark.parametrize("name", data_files("iqm/*.expected.json"))
def test_transform_feedback_equals_the_cpu(context, name):
    if not context.modern:
        pytest.skip("this version has no transform feedback; pictures are compared instead")
    model = open_case(name)[0]
    pose = Pose(model, model.info.animationCount - 1, 0.17)
    for route in ROUTES:
        positions, normals, tangents = feed_back(
            context, model, upload(context, model, route), pose
        )
        assert np.abs(positions[:, :3] - pose.skin()).max() < 1e-5 * np.abs(pose.bounds()).max()
        if "normal" in model.attributes:
            assert np.abs(normals[:, :3] - pose.skin("normals")).max() < 1e-4
        if "tangent" in model.attributes:
            assert np.abs(tangents - pose.skin("tangents")).max() < 1e-4


@pytest.mark.parametrize("route", ROUTES)
def test_a_posed_draw_looks_like_the_posed_mesh_and_poses_share_a_model(context, route, tmp_path):
    robot, camera = load(ASSETS / "robot.iqm"), np.zeros(16, "f4")
    bounds = robot.info.boundsMin, robot.info.boundsMax
    check(
        lib.meshbufFrameBounds(*bounds, MB.AXIS_Z, 1, 0.9, 0.2, ffi.from_buffer("float[]", camera))
    )
    gpu, seen = upload(context, robot, route), []
    for posing in [("--animation", "walk", "--time", 0.3), ("--animation", 1, "--time", 0.1), ()]:
        tool("convert", ASSETS / "robot.iqm", tmp_path / "still.obj", *posing)
        expected = context.picture(
            context.upload(load(tmp_path / "still.obj")), (128, 128), viewProjection=camera
        )
        pose = Pose(robot, len(seen), posing[-1]) if posing else NULL
        assert_alike(
            context.picture(gpu, (128, 128), viewProjection=camera, pose=pose), expected, 3, 0.001
        )
        assert all(np.abs(expected - other).mean() > 1 for other in seen)
        seen.append(expected)


@pytest.mark.parametrize("joints, each", [(256, 1), (300, 1), (256, 90)])
def test_large_skeletons_draw_on_every_profile(context, joints, each):
    model = tiles(joints, 20, each)
    gpu, pose = context.upload(model), Pose(model, 0)
    assert lib.meshbufGetGpuInfo(gpu).skinning == ROUTES["cpu" if context.layer else "uniforms"]
    program = skinning_program(context, model, gpu)
    for options in [{}, dict(program=program)]:
        for posed, count in [(pose, joints), (NULL, 1)]:
            covered = context.flat(gpu, (20, 20), pose=posed, **options)[::-1, :, 3].ravel() > 0
            assert covered.tolist() == [True] * count + [False] * (400 - count)


@pytest.mark.parametrize("route", ROUTES)
def test_bind_pose_serves_the_hosts_own_draw(context, route):
    model = tiles(20, 8)
    gpu, pose = upload(context, model, route), Pose(model, 0)
    program = skinning_program(context, model, gpu)
    gl.PixelStorei(gl.UNPACK_ALIGNMENT, 8)
    for posed, count in [(pose.handle, 20), (NULL, 1)]:
        context.clear(8, 8)
        check(lib.meshbufBindPose(gpu, posed, program, 0))
        gl.DrawElements(gl.TRIANGLES, 60, gl.UNSIGNED_SHORT, NULL)
        assert (context.read()[..., 3] > 0).sum() == count
    assert gl.integer("UNPACK_ALIGNMENT") == 8


def test_a_pose_must_be_of_the_model_or_of_one_made_from_it(context):
    model = arm()
    gpu = context.upload(model)
    assert context.flat(gpu, pose=Pose(with_clips(model, arm()), 3)).any()
    refused(MB.ERROR_INVALID_ARGUMENT, "another model", context.flat, gpu, pose=Pose(arm()))
    stranger = Pose(arm())
    refused(
        MB.ERROR_INVALID_ARGUMENT, "another model", lib.meshbufBindPose, gpu, stranger.handle, 0, 0
    )
