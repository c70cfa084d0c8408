"""Drawing levels of detail. A level that is taken out as a model of its own is the judge."""

import numpy as np
import pytest
from support.api import MB, NULL, check, ffi, lib, load, parse, refused, struct, text, tool
from support.lods import bending_hill, bumpy, extracted, lods, with_lods
from support.nodes import KEEP
from support.opengl import assert_alike, gl, translation
from support.poses import Pose
from support.samples import encode, pattern, quad, write_tree

SIZE = 128, 128

# It looks along -Z from the origin, and a unit at a distance of 1 fills half the height.
CAMERA = np.array([[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, -1.001, -0.2], [0, 0, -1, 0]]).T


@pytest.fixture
def corners(context):
    """The number of indices of each copy that is drawn."""
    found, kept, inner = [], [], context.loader

    def loader(name):
        address, plain = inner(name), text(name).removesuffix("ARB").removesuffix("EXT")
        if not plain.startswith("glDrawElements"):
            return address
        signature = f"void(*)({gl.functions[plain][1]})"

        def counted(*arguments):
            found.extend([arguments[1]] * (arguments[-1] if "Instanced" in plain else 1))
            ffi.cast(signature, address)(*arguments)

        kept.append(ffi.callback(signature, counted))
        return kept[-1]

    lib.meshbufFreeGl(context.handle)
    context.kept = kept, ffi.callback("MeshbufGetProcAddress", loader)
    out = ffi.new("MeshbufGl **")
    check(lib.meshbufCreateGl(context.kept[1], NULL, out))
    context.handle = out[0]
    return found


@pytest.mark.parametrize("route", [0, MB.SKINNING_CPU])
def test_one_pose_and_one_upload_serve_every_level(context, route):
    source = parse(bending_hill().glb())
    model, view = with_lods(source), dict(viewProjection=CAMERA, model=translation(-0.5, -0.5, -2))
    gpu, pose, pictures = context.upload(model, skinning=route), Pose(source, 0, 0.4), []
    for level in range(5):
        alone = extracted(model, min(level, 3))
        expected = context.picture(
            context.upload(alone, skinning=route), SIZE, pose=Pose(alone, 0, 0.4), **view
        )
        pictures.append(context.picture(gpu, SIZE, pose=pose, lod=level, **view))
        assert_alike(pictures[-1], expected, 1)
    assert (pictures[0] != pictures[3]).any()


def test_the_levels_of_a_model_that_the_context_must_split(context):
    if not context.is_bare_es2:
        pytest.skip("only this profile lacks 32-bit indices")
    model = with_lods(bumpy(260), 1)
    view = dict(viewProjection=CAMERA, model=translation(-0.5, -0.5, -1))
    expected = context.picture(context.upload(extracted(model, 1)), SIZE, **view)
    assert_alike(context.picture(context.upload(model), SIZE, lod=1, **view), expected, 1)


def places_for_each_level(model, depth):
    """Where the error of each level, and of no later one, is under a pixel."""
    errors = [lod.error for lod in lods(model)]
    assert all(1.5 * finer < coarser for finer, coarser in zip(errors, errors[1:], strict=False))
    distances = [0.8 * 64 * errors[1]] + [1.2 * 64 * error for error in errors[1:]]
    return [translation(0, 0, -distance - depth) for distance in distances]


def counts(model):
    return sorted(3 * lod.triangleCount for lod in lods(model))


def still_hill():
    file = bending_hill(33)
    file.pop("animations"), file.pop("skins")
    file["nodes"], file["scenes"] = [dict(mesh=0)], [dict(nodes=[0])]
    return file


def test_each_instance_gets_the_level_that_its_distance_allows(context, corners):
    model = with_lods(parse(still_hill().glb()))
    places = places_for_each_level(model, model.bounds()[1, 2]) * 2
    view = dict(viewProjection=CAMERA, instances=np.array(places), instanceCount=8)
    gpu = context.upload(model)
    context.picture(gpu, SIZE, lodPixels=1, **view)
    assert sorted(corners) == sorted(2 * counts(model))
    corners.clear()
    context.picture(gpu, SIZE, lodPixels=1, lod=2, **view)
    assert sorted(corners) == [counts(model)[0]] * 2 + [counts(model)[1]] * 6
    corners.clear()
    context.picture(gpu, (16, 1), lodPixels=1, **view)
    assert set(corners) == {counts(model)[0]}


def test_so_does_each_copy_in_a_scene(context, corners):
    file = still_hill()
    single = with_lods(parse(file.glb()))
    places = places_for_each_level(single, single.bounds()[1, 2])
    file["nodes"] = [dict(mesh=0, matrix=np.ravel(own).tolist()) for own in places]
    file["scenes"] = [dict(nodes=list(range(4)))]
    gpu = context.upload(with_lods(parse(file.glb(), flags=KEEP)))
    context.picture(gpu, SIZE, viewProjection=CAMERA, lodPixels=1)
    assert sorted(corners) == counts(single)


def test_each_member_of_a_crowd_keeps_its_pose_at_its_level(context, corners):
    model = with_lods(parse(bending_hill(33).glb()))
    poses = [Pose(model, 0, 0.2 * at) for at in range(4)]
    places = [translation(x * z / 5, 0, -z) for x, z in [(-3, 9), (-1, 1.6), (3, 4), (1, 2)]]
    gpu, handles = context.upload(model), ffi.new("MeshbufPose *[]", [own.handle for own in poses])
    view = dict(viewProjection=CAMERA, lodPixels=0.25)
    found = context.picture(
        gpu, SIZE, poses=handles, instances=np.array(places), instanceCount=4, **view
    )
    together = sorted(corners)
    corners.clear()
    context.clear(*SIZE)
    for pose, place in zip(poses, places, strict=True):
        check(lib.meshbufDraw(gpu, struct("MeshbufDrawOptions", pose=pose, model=place, **view)))
    assert together == sorted(corners) and len(set(together)) > 1
    assert_alike(found, context.read(), 3, 0.003)


def test_choosing_needs_a_camera_and_a_positive_error(context):
    model = with_lods(bumpy(9))
    gpu, program = context.upload(model), context.showing(model, "vec4(1.0)")
    refused(
        MB.ERROR_INVALID_ARGUMENT,
        "needs a view-projection",
        context.picture,
        gpu,
        program=program,
        lodPixels=1,
    )
    refused(MB.ERROR_INVALID_ARGUMENT, "must be positive", context.picture, gpu, lodPixels=-1)


@pytest.mark.parametrize("family", ["etc", "bc"])
def test_baked_blocks_of_an_odd_size_draw_on_every_context(context, family, tmp_path):
    texels = np.repeat(np.repeat(pattern(2, 2, 4), 15, 0), 15, 1)
    files = {
        "model.mtl": "newmtl m\nKd 1 1 1\nmap_Kd t.png",
        "t.png": encode(texels),
        "in.obj": quad(),
    }
    tool("bake", "in.obj", "m.mbuf", "--textures", family, cwd=write_tree(tmp_path, files))
    baked, source = (
        context.flat(context.upload(load(tmp_path / own)), (32, 32)) for own in ("m.mbuf", "in.obj")
    )
    assert_alike(baked, source, 12, 0.25)
