"""Skinning on the GPU, by every route, against the CPU."""

import numpy as np
import pytest
from samples import mm3d
from support.api import (
    ASSETS,
    MB,
    NULL,
    Failure,
    check,
    data,
    data_files,
    ffi,
    lib,
    load,
    parse,
    refused,
    text,
    tool,
)
from support.fbx import twisted
from support.opengl import assert_alike, gl
from support.poses import Pose, arm, moments, open_case, posed_corners, tiles, with_animations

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


def feedback_program(context, model, gpu):
    names = [ffi.new("char[]", name) for name in (b"gl_Position", b"color", b"tangent")]
    return skinning_program(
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


def feed_back(model, gpu, program, pose):
    """Each vertex's position, normal and tangent, as the vertex shader computes them."""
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
        gpu = upload(context, model, route)
        program = feedback_program(context, model, gpu)
        positions, normals, tangents = feed_back(model, gpu, program, pose)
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


# The default packing, and shortcodes with scaled positions, octahedral normals and packed tangents.
@pytest.mark.parametrize("layout", [None, "8115507B", "8115547B", "81155577"])
@pytest.mark.parametrize("name", ["robot.iqm", "walker.mm3d"])
@pytest.mark.parametrize("route", ROUTES)
def test_every_route_poses_every_packing(context, route, name, layout, tmp_path):
    options = ["--layout", layout] if layout else []
    tool("bake", ASSETS / name, tmp_path / "m.mbuf", *options)
    baked = load(tmp_path / "m.mbuf")
    pose, camera = Pose(baked, 0, 0.3), np.zeros(16, "f4")
    box = [own.tolist() for own in pose.bounds()]
    target = ffi.from_buffer("float[]", camera)
    check(lib.meshbufFrameBounds(*box, baked.info.upAxis, 1, 0.9, 0.2, target))

    def pictures(model, gpu):
        posing = dict(pose=Pose(model, 0, 0.3), viewProjection=camera)
        more = text(lib.meshbufGetSkinningGlsl(gpu)) + "uniform mat4 uViewProjection;"
        color = "vec4(meshbufSkinNormal(meshbufNormal()) * 0.5 + 0.5, 1)"
        position = "uViewProjection * vec4(meshbufSkinPosition(meshbufPosition()), 1)"
        programs = 0, context.showing(model, color, position, more)
        return np.array([context.picture(gpu, (96, 96), program=own, **posing) for own in programs])

    try:
        gpu = context.upload(baked, skinning=ROUTES[route])
    except Failure as failure:
        assert failure.status == MB.ERROR_UNSUPPORTED and not context.modern and route != "cpu"
        pytest.skip("this context has no room for that route")
    source = load(ASSETS / name)
    expected = pictures(source, context.upload(source))
    assert expected[..., 3].mean() > 10
    assert_alike(pictures(baked, gpu), expected, 16, 0.02)


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("scale", [(1, 1, 1), (0.5, 1.5, 1), (-1, 1, 1)])
def test_a_dual_quaternion_skin_is_the_same_on_every_route(context, route, scale):
    file = twisted(Lcl_Translation=(0.1, -0.5, 0.2), Lcl_Scaling=scale)
    model = parse(file, flags=MB.LOAD_GENERATE_NORMALS)
    gpu = upload(context, model, route)
    program = skinning_program(context, model, gpu)
    for seconds in 1, 3.5:
        pose = Pose(model, 0, seconds)
        corners = "".join(
            f"v {x} {y} {z}\n" for x, y, z in posed_corners(model, 0, seconds).reshape(-1, 3)
        )
        expected = context.flat(context.upload(parse(corners + "f 1 2 3\nf 4 5 6\n")), (64, 64))
        found = context.flat(gpu, (64, 64), pose=pose, program=program)
        assert expected[..., 3].sum() > 255 * 20
        assert_alike(found[..., 3:], expected[..., 3:], 0, 0.001)


@pytest.mark.parametrize("joints, each", [(256, 1), (300, 1), (256, 90)])
def test_large_skeletons_draw_on_every_profile(context, joints, each):
    model = tiles(joints, 20, each)
    gpu, pose = context.upload(model), Pose(model, 0)
    route = {"es20-strict": "cpu", "webgl2-strict": "texture"}.get(context.profile, "uniforms")
    assert lib.meshbufGetGpuInfo(gpu).skinning == ROUTES[route]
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
    assert context.flat(gpu, pose=Pose(with_animations(model, arm()), 3)).any()
    refused(MB.ERROR_INVALID_ARGUMENT, "another model", context.flat, gpu, pose=Pose(arm()))
    stranger = Pose(arm())
    refused(
        MB.ERROR_INVALID_ARGUMENT, "another model", lib.meshbufBindPose, gpu, stranger.handle, 0, 0
    )


def upload_with_frames(context, model, route):
    if route == "cpu" or context.modern:
        return context.upload(model, skinning=ROUTES[route])
    refused(MB.ERROR_UNSUPPORTED, "frame data", context.upload, model, skinning=ROUTES[route])
    pytest.skip("this version blends frames on the CPU")


@pytest.mark.parametrize("name", data_files("mm3d/*.mm3d"))
def test_frames_and_combined_clips_on_the_gpu_equal_the_cpu(context, name):
    if not context.modern:
        pytest.skip("this version has no transform feedback; pictures are compared instead")
    model = load(data(name), flags=MB.LOAD_GENERATE_TANGENTS)
    is_cut = any("strongest four" in warning for warning in model.warnings)
    poses = [Pose(model, *moment) for moment in moments(model, 3)]
    poses += [
        Pose(model, 0, 0.1).call("CrossFade", model.info.animationCount - 1, 0, 1).at(0.4)
        for _ in poses[:1]
    ]
    for route in ROUTES:
        gpu = context.upload(model, skinning=ROUTES[route])
        exact = slice(None)
        if is_cut and route != "cpu":
            exact = model.decode(MB.VERT_WEIGHTS_ID, 4)[:, 3] == 0
        program = feedback_program(context, model, gpu)
        for pose in poses:
            found = feed_back(model, gpu, program, pose)
            for values, target in zip(found, ["positions", "normals", "tangents"], strict=True):
                expected = pose.skin(target)[exact]
                error = np.abs(values[exact, : expected.shape[1]] - expected).max()
                assert error < 1e-4 * max(np.abs(expected).max(), 1), (route, target)


@pytest.mark.parametrize("route", ROUTES)
def test_poses_of_a_combined_clip_share_a_model_on_every_profile(context, route, tmp_path):
    walker = load(ASSETS / "walker.mm3d")
    gpu, seen = upload_with_frames(context, walker, route), []
    camera = np.diag([0.4, 0.8, -0.5, 1])
    camera[3, :2] = -0.5, -0.7
    program = skinning_program(context, walker, gpu)
    for mask, mode in enumerate(["skeletal", "frame", "both"], 1):
        tool("convert", ASSETS / "walker.mm3d", tmp_path / "s.obj", "--time", 0.2, "--mode", mode)
        still, pose = context.upload(load(tmp_path / "s.obj")), Pose(walker, 0, 0.2, mask)
        seen.append(context.picture(still, (128, 128), viewProjection=camera))
        found = context.picture(gpu, (128, 128), viewProjection=camera, pose=pose)
        assert_alike(found, seen[-1], 3, 0.001)
        assert all(np.abs(seen[-1] - other).mean() > 1 for other in seen[:-1])
        outline = context.flat(gpu, (64, 64), pose=pose, program=program)[..., 3:]
        assert_alike(outline, context.flat(still, (64, 64))[..., 3:], 0, 0.001)
    unposed = context.flat(gpu, (64, 64), program=program)[..., 3:]
    assert_alike(unposed, context.flat(gpu, (64, 64))[..., 3:], 0, 0.001)


def test_frames_draw_without_a_skeleton_and_past_16_bit_indices(context):
    count = 22_000
    corners = [(-1, -1, 0), (0.1, -1, 0), (-1, 0.1, 0)] * count
    lifted = {3 * count - 3 + n: (mm3d.LERP, np.add(corners[n], (2, 2, 0))) for n in range(3)}
    clip = mm3d.Clip("lift", mm3d.FRAME, [2], 2, vertices=[lifted])
    model = parse(mm3d.encode(corners, np.arange(3 * count).reshape(-1, 3), [clip]))
    gpu = context.upload(model)
    assert lib.meshbufGetGpuInfo(gpu).skinning == ROUTES["uniforms" if context.modern else "cpu"]
    for seconds, expected in [(0, [[0, 0], [1, 0]]), (1, [[0, 1], [1, 0]])]:
        assert (
            context.flat(gpu, (2, 2), pose=Pose(model, 0, seconds))[..., 3] > 0
        ).tolist() == expected
