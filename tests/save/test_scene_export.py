"""What the writers keep of a scene."""

import numpy as np
import pytest
from support.api import (
    ASSETS,
    MB,
    ROOT,
    Model,
    data,
    data_files,
    each,
    info,
    lib,
    load,
    parse,
    text,
    tool,
)
from support.baking import described
from support.gltf import everything, stage
from support.nodes import (
    BOTH_WAYS,
    KEEP,
    STAGE_FBX,
    assert_same_triangles,
    extras,
    load_stage,
    meshes_of,
    nodes,
    placed_triangles,
    reloaded,
    view_projection,
    world,
)
from support.peers import validator_errors
from support.poses import Pose, moments


def scene_of(model):
    """All that should come back, with numbers rounded."""

    def rounded(fields):
        return {
            k: np.round(v, 4).tolist() if isinstance(v, float | list) else v
            for k, v in fields.items()
        }

    def of_node(own):
        meshes = [(text(model.meshes[at].name), extras(model.meshes[at])) for at in meshes_of(own)]
        places = own.parent, own.camera, own.light, (world(own).round(4) + 0.0).tolist()
        return text(own.name), places, own.hidden, meshes, extras(own)

    carried = [*each(lib.meshbufGetCamera, model.handle), *each(lib.meshbufGetLight, model.handle)]
    return (
        [of_node(own) for own in nodes(model)],
        [rounded(described(own, ["extras"])) for own in carried],
        [extras(own) for own in [model.info, *model.materials, *carried]],
    )


def assert_same_motion(one, other, tolerance=1e-5, steps=3, **options):
    for moment in [(-1,), *list(moments(one, steps))[:9]]:
        placed = (placed_triangles(own, Pose(own, *moment), **options) for own in (one, other))
        assert_same_triangles(*placed, tolerance, has_fronts=moment == (-1,))


@pytest.mark.parametrize("flags", BOTH_WAYS)
@pytest.mark.parametrize("ending", ["mbuf", "glb"])
def test_a_scene_comes_back_whole(ending, flags, tmp_path):
    model, path = load_stage(flags | MB.LOAD_KEEP_ATTRIBUTES), tmp_path / f"a.{ending}"
    again = reloaded(model, path, flags=flags | MB.LOAD_KEEP_ATTRIBUTES)
    assert scene_of(again) == scene_of(model) and not again.warnings
    assert again.info.vertexCount == model.info.vertexCount and "_WIND" in again.attributes
    assert text(lib.meshbufGetSceneName(again.handle, 0)) == "main"
    assert_same_motion(model, again)
    assert ending == "mbuf" or not validator_errors(path)


@pytest.mark.parametrize("flags", BOTH_WAYS)
def test_a_converted_and_baked_scene_exports_as_it_was(flags, tmp_path):
    model = load_stage(flags | MB.LOAD_LEFT_HANDED, upAxis=MB.AXIS_Z)
    for step in (lib.meshbufQuantize, 0, 0), (lib.meshbufOptimize, 0):
        model = Model(step[0], model.handle, *step[1:])
    again = reloaded(reloaded(model, tmp_path / "a.mbuf"), tmp_path / "a.glb", flags=flags)
    assert scene_of(again) == scene_of(load_stage(flags))
    assert_same_motion(load_stage(flags), again, 1e-4)


@pytest.mark.parametrize("flags", BOTH_WAYS)
def test_an_fbx_keeps_its_view_its_light_and_what_it_hides_in_gltf(flags, tmp_path):
    model = load(STAGE_FBX, flags=flags | MB.LOAD_KEEP_ATTRIBUTES)
    again = reloaded(model, tmp_path / "a.glb", flags=MB.LOAD_KEEP_ATTRIBUTES)
    assert not validator_errors(tmp_path / "a.glb") and {"COLOR_1", "TEXCOORD_2"} < {
        *again.attributes
    }
    assert np.allclose(view_projection(again), view_projection(model), atol=1e-5)
    light = lib.meshbufGetLight(again.handle, 0)
    assert np.allclose(world(nodes(again)[light.node])[:3, :3] @ list(light.direction), (0, 0, -1))
    assert_same_motion(model, again, is_shown_only=True)


@pytest.mark.parametrize("name", ["gltf/knight.glb", "gltf/robot.glb", *data_files("fbx/*.fbx")])
def test_real_files_are_exported_kept_as_they_move(name, tmp_path):
    model = load(data(name), flags=KEEP, upAxis=MB.AXIS_Y, textures=MB.TEXTURES_SKIP)
    again = reloaded(model, tmp_path / "a.glb", flags=KEEP)
    if not model.info.dualQuaternionSkin:  # glTF can only blend joints linearly.
        assert_same_motion(model, again, 1e-4, 2)
    assert not validator_errors(tmp_path / "a.glb")


@pytest.mark.parametrize("make", [stage, everything])
def test_obj_and_mm3d_get_every_copy(make, tmp_path):
    kept, flat = (parse(make().glb(), flags=flags) for flags in (KEEP, 0))
    ours, theirs = (reloaded(own, tmp_path / "a.mm3d") for own in (kept, flat))
    # Rigid meshes below a skin's joints have another bind pose when kept, which frame clips show.
    for moment in (own for own in moments(ours, 3) if own[0] == 0 or make is stage):
        assert_same_triangles(
            *(placed_triangles(own, Pose(own, *moment)) for own in (ours, theirs)), 1e-3
        )
    if make is stage:
        assert_same_triangles(reloaded(kept, tmp_path / "a.obj").corners(), flat.corners())


def test_an_fbx_camera_goes_on_a_child_with_a_name_of_its_own(tmp_path):
    tool("convert", STAGE_FBX, tmp_path / "a.glb")
    names = [text(own.name) for own in nodes(load(tmp_path / "a.glb"))]
    assert len(set(names)) == len(names) and any(name.endswith("_content") for name in names)


@pytest.mark.parametrize("ending", ["obj", "mm3d"])
def test_they_name_what_they_cannot_hold(ending, tmp_path):
    (tmp_path / "a.glb").write_bytes(stage().glb())
    said = tool("convert", tmp_path / "a.glb", tmp_path / f"a.{ending}").stderr
    for what in (
        "the tree of nodes",
        "cameras",
        "lights",
        "custom properties",
        "which meshes are hidden",
    ):
        assert f"{ending.upper()} cannot hold {what}" in said


@pytest.mark.parametrize("way", [[], ["--keep-scene"]])
@pytest.mark.parametrize("ending", ["glb", "mbuf", "obj"])
def test_a_posed_scene_is_written_as_it_stands(ending, way, tmp_path):
    (tmp_path / "a.glb").write_bytes(stage().glb())
    tool("convert", *way, "--time", 0.7, tmp_path / "a.glb", tmp_path / f"b.{ending}")
    model, again = load_stage(), load(tmp_path / f"b.{ending}", flags=KEEP | MB.LOAD_RECENTER)
    expected = placed_triangles(model, Pose(model, 0, 0.7)) - list(again.info.offset)
    assert_same_triangles(placed_triangles(again), expected)


def test_a_file_that_release_1_0_would_misread_has_a_newer_version(tmp_path):
    def version(model):
        reloaded(model, tmp_path / "a.mbuf")
        return (tmp_path / "a.mbuf").read_bytes().partition(b"MODL")[2][0]

    courtyard = [load(ASSETS / "courtyard.glb", flags=flags) for flags in BOTH_WAYS]
    assert [version(own) for own in [load_stage(), *courtyard[::-1]]] == [2, 2, 1]
    assert "flattened when it was baked" in load(tmp_path / "a.mbuf", flags=KEEP).warnings[0]


def test_the_level_bakes_small_and_converts_with_its_sharing(tmp_path):
    level = data("gltf/levels/level.glb")
    tool("bake", "--keep-scene", level, tmp_path / "a.mbuf")
    tool("convert", "--keep-scene", level, tmp_path / "a.glb")
    baked = info(tmp_path / "a.mbuf")
    assert baked["vertices"] <= 2200 and (len(baked["nodes"]), len(baked["lights"])) == (613, 2)
    assert all((tmp_path / name).stat().st_size < 300_000 for name in ("a.mbuf", "a.glb"))
    assert info(tmp_path / "a.glb")["metadata"][-1] == ["asset.extras", '{"level":"w1"}']
    tool("convert", level, tmp_path / "flat.glb")
    assert scene_of(load(tmp_path / "flat.glb")) == scene_of(load(level))


def test_the_seeds_are_this_scene():
    assert (ROOT / "tests/seeds/stage.glb").read_bytes() == stage().glb()
    assert scene_of(load(ROOT / "tests/seeds/stage.mbuf")) == scene_of(load_stage(KEEP))
