"""Kept scenes, lists of meshes, hiding and culling."""

import numpy as np
import pytest
from support.api import (
    ASSETS,
    MB,
    Model,
    data,
    ffi,
    lib,
    load,
    parse,
    refused,
    struct,
    text,
)
from support.gltf import Document, stage
from support.nodes import BOTH_WAYS, KEEP, load_stage, move, number, view_projection
from support.opengl import ANGLE, assert_alike, gl, translation
from support.poses import Pose

SIZE = 96, 96


def view(model):
    return view_projection(model).T.copy()


def listed(*meshes):
    numbers = ffi.new("uint32_t[]", meshes) if meshes else ffi.NULL
    return dict(flags=MB.DRAW_LISTED_MESHES, meshes=numbers, meshCount=len(meshes))


def both_pictures(context, read, moment=None, **options):
    models = [read(flags) for flags in BOTH_WAYS]
    poses = [dict(pose=Pose(own, *moment)) if moment else {} for own in models]
    pictures = [
        context.picture(context.upload(own), SIZE, **pose, **options)
        for own, pose in zip(models, poses, strict=True)
    ]
    assert (pictures[0][..., 3] > 0).mean() > 0.005
    return pictures


def glassy(flags):
    file = stage()
    file["materials"][0] |= dict(
        alphaMode="BLEND", pbrMetallicRoughness=dict(baseColorFactor=[1, 0, 0, 0.5])
    )
    file["nodes"][2]["mesh"], file["materials"][1]["alphaMode"] = 1, "BLEND"
    return parse(file.glb(), flags=flags)


@pytest.mark.parametrize("read", [load_stage, glassy])
@pytest.mark.parametrize("moment", [None, (0, 0.8)])
@pytest.mark.parametrize("copies", [0, 2])
def test_a_kept_scene_looks_like_the_flattened_one(context, read, moment, copies):
    options = dict(viewProjection=view(load_stage()), model=translation(0, 1, 0, 0.5))
    if copies:
        options |= dict(instances=np.array([translation(0, y) for y in (-3, 1)]), instanceCount=2)
    gl.Enable(gl.CULL_FACE)
    for flags in 0, MB.DRAW_FRUSTUM_CULL:
        assert_alike(*both_pictures(context, read, moment, flags=flags, **options), outliers=0.002)


@pytest.mark.parametrize("seconds", [0, 1])
def test_the_level_takes_a_call_for_each_mesh_with_its_door_shut_and_open(context, draws, seconds):
    def read(flags):
        return load(data("gltf/levels/level.glb"), flags=flags)

    door = ffi.new("float[]", 16)
    lib.meshbufFrameBounds([-5, 0, 2], [2, 3, 9], MB.AXIS_Y, 1, 0.3, 0.4, door)
    assert_alike(*both_pictures(context, read, (0, seconds), viewProjection=door), 6, 0.01)
    # The flattened level comes first, in one call unless it had to be split.
    calls = len(draws) - (4 if draws[-603:] == [1] * 603 and len(draws) > 604 else 1)
    has_instancing = context.profile not in ("gl21-lean", "es20", "es20-lean", "es20-strict")
    assert calls == (6 if has_instancing or ANGLE and not context.layer else 603)


@pytest.mark.parametrize("flags", BOTH_WAYS)
def test_blended_meshes_are_sorted_as_they_are_posed(context, flags):
    file = Document()
    for color, z in ([1, 0, 0, 0.8], 0.5), ([0, 0, 1, 0.8], 0):
        look = dict(alphaMode="BLEND", pbrMetallicRoughness=dict(baseColorFactor=color))
        pane = file.mesh(
            [(-1, -1, 0), (3, -1, 0), (-1, 3, 0)], material=file.add("materials", **look)
        )
        file.add("nodes", mesh=pane, translation=[0, 0, z])
    file.clip("pass", (0, "translation", "LINEAR", [0, 1], [(0, 0, 0.5), (0, 0, -0.5)]))
    model = parse(file.glb(), flags=flags)
    gpu = context.upload(model)
    behind, in_front = (context.flat(gpu, pose=Pose(model, 0, at))[4, 4] for at in (0, 0.9))
    assert behind[0] < behind[2] and in_front[0] > in_front[2]


def test_baked_and_posed_on_every_route(context):
    def baked(flags):
        model = Model(lib.meshbufOptimize, (kept := load_stage(flags)).handle, 0)
        return model if flags else kept

    options = dict(viewProjection=view(load_stage()))
    expected, found = both_pictures(context, baked, (0, 0.8), **options)
    assert_alike(found, expected, outliers=0.002)
    model = load_stage(KEEP)
    for route in [MB.SKINNING_CPU] + [MB.SKINNING_TEXTURE] * context.modern:
        gpu = context.upload(model, skinning=route)
        assert_alike(
            context.picture(gpu, SIZE, pose=Pose(model, 0, 0.8), **options), expected, 2, 0.002
        )


@pytest.mark.parametrize("winding", ["CCW", "CW"])
def test_mirrored_nodes_keep_their_fronts_and_the_host_its_winding(context, winding):
    model = load_stage(KEEP)
    gpu, pose = context.upload(model), Pose(model, 1, 1)
    move(pose, number(model, "row"), (3, -2, 0), scale=(-1, 1, 1))
    options = dict(viewProjection=view(model), pose=pose, flags=MB.DRAW_SKIP_RESTORE)
    whole = context.picture(gpu, SIZE, **options)
    gl.Enable(gl.CULL_FACE)
    gl.FrontFace(getattr(gl, winding))
    culled = context.picture(gpu, SIZE, **options)
    assert whole.any() and np.array_equal(culled, whole * (winding == "CCW"))
    assert gl.integer("FRONT_FACE") == getattr(gl, winding)


@pytest.mark.parametrize("flags", BOTH_WAYS)
def test_a_mirrored_node_keeps_its_front_at_a_tiny_scale(context, flags):
    # As a float, the determinant of this scale is zero.
    pictures = []
    for scale in (1, 1e-16):
        file = Document()
        file.add("nodes", mesh=file.mesh(), scale=[-scale, scale, scale])
        gpu = context.upload(parse(file.glb(), flags=flags))
        gl.Enable(gl.CULL_FACE)
        camera = np.diag([1 / scale] * 3 + [1]).astype("f4")
        options = dict(viewProjection=camera, flags=MB.DRAW_SKIP_RESTORE)
        pictures.append(context.picture(gpu, SIZE, **options)[..., 3] > 0)
    assert pictures[0].any() and np.mean(pictures[0] != pictures[1]) < 0.01


@pytest.mark.parametrize("has_instances", [False, True])
def test_a_hosts_program_places_the_copies(context, has_instances):
    if has_instances and (gl.integer("MAX_VERTEX_ATTRIBS") < 16 or context.is_bare_es2):
        pytest.skip("the context has no room for the matrix")
    pictures = []
    for flags in BOTH_WAYS:
        model = load_stage(flags)
        gpu = context.upload(model)
        more = (
            text(lib.meshbufGetSkinningGlsl(gpu))
            + "uniform mat4 uViewProjection, uModel; uniform vec3 uDiffuse;"
        )
        more += (
            "MESHBUF_IN mat4 aInstance;" if has_instances else "const mat4 aInstance = mat4(1.0);"
        )
        place = "uViewProjection * aInstance * uModel"
        place += " * vec4(meshbufSkinPosition(meshbufPosition()), 1.0)"
        program = context.showing(model, "vec4(uDiffuse, 1.0)", place, more)
        options = dict(viewProjection=view(model), model=translation(1, 0), program=program)
        pictures.append(context.picture(gpu, SIZE, pose=Pose(model, 0, 0.5), **options))
    assert pictures[0].any()
    assert_alike(*pictures, outliers=0.002)


@pytest.mark.parametrize("flags", BOTH_WAYS)
def test_what_is_hidden_is_neither_drawn_nor_framed(context, flags):
    file = stage()
    del file["nodes"][5]["mesh"]
    model = load_stage(flags)
    gpu, pose = context.upload(model), Pose(model)
    without = context.picture(context.upload(parse(file.glb(), flags=flags)), SIZE)
    assert np.array_equal(context.picture(gpu, SIZE), without)
    options = dict(viewProjection=view(model), model=translation(0, -3, 0, 0.5), pose=pose)
    before = context.picture(gpu, SIZE, **options)
    pose.call("SetNodeHidden", number(model, "secret"), 0)
    after = context.picture(gpu, SIZE, **options)
    assert after[:40].any() and not before[:40].any()
    for root in "house", "row", "flag", "high flag", "actor":
        pose.call("SetNodeHidden", number(model, root), 1)
    assert not context.picture(gpu, SIZE, **options).any()


@pytest.mark.parametrize("flags", BOTH_WAYS)
def test_a_list_draws_just_its_meshes_even_one_that_the_file_hides(context, flags):
    model = load(data("cases/fbx_lod_group/m.fbx"), flags=flags)
    gpu = context.upload(model)
    fine, coarse = (context.picture(gpu, **listed(mesh))[..., 3].sum() for mesh in (0, 1))
    assert context.picture(gpu)[..., 3].sum() == fine and 0.3 < coarse / fine < 0.7
    assert not context.picture(gpu, **listed()).any()
    without_flag = struct("MeshbufDrawOptions", **listed(0) | dict(flags=0))
    assert lib.meshbufDraw(gpu, without_flag) == MB.ERROR_INVALID_ARGUMENT
    options = struct("MeshbufDrawOptions", **listed(0, 2))
    refused(MB.ERROR_INVALID_ARGUMENT, "mesh 2 is out of range", lib.meshbufDraw, gpu, options)


def test_neighbours_of_one_material_share_a_call(context, draws):
    model = load(data("gltf/knight.glb"))
    gpu, pose, chosen = context.upload(model), Pose(model), [0, 1, 5, 9, 10, 11, 12]
    together = context.picture(gpu, pose=pose, **listed(*chosen))
    assert len(draws) == 3
    context.clear(64, 64)
    for mesh in chosen:
        assert lib.meshbufDrawMesh(gpu, mesh, struct("MeshbufDrawOptions", pose=pose)) == MB.OK
    assert np.array_equal(context.read(), together)
    draws.clear()
    context.picture(gpu, pose=pose)
    assert len(draws) == 1


def test_culling_drops_copies_and_changes_no_pixel(context, draws):
    model = load(ASSETS / "courtyard.glb", flags=KEEP)
    gpu, counts, pictures = context.upload(model), [], []
    for flags in 0, MB.DRAW_FRUSTUM_CULL:
        draws.clear()
        pictures.append(context.picture(gpu, viewProjection=view(model), flags=flags))
        counts.append(sum(draws))
    assert np.array_equal(*pictures) and counts[0] == 91 and 30 < counts[1] < 60


def test_more_instances_than_one_batch_holds_are_all_drawn(context, draws):
    model = load(ASSETS / "courtyard.glb", flags=KEEP)
    places = np.array([translation(0, y) for y in range(7)])
    context.picture(context.upload(model), instances=places, instanceCount=7)
    assert sum(draws) == 7 * 91


def test_a_list_overrides_what_the_file_hides_but_not_what_the_host_does(context, draws):
    file = stage()
    for node in file["nodes"]:
        node.setdefault("extensions", {})["KHR_node_visibility"] = dict(visible="children" in node)
    model = parse(file.glb(), flags=KEEP)
    gpu, pose = context.upload(model), Pose(model)
    for root in "house", "row":
        pose.call("SetNodeHidden", number(model, root), 1)
    assert not context.picture(gpu, viewProjection=view(model), pose=pose, **listed(0)).any()


def test_a_flattened_mesh_that_a_clip_mirrors_keeps_its_front(context):
    gl.Enable(gl.CULL_FACE)
    pictures = both_pictures(context, load_stage, (1, 1), viewProjection=view(load_stage()))
    assert_alike(*pictures, outliers=0.002)
