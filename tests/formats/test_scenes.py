"""Nodes, cameras, lights, extras and hiding, as glTF and FBX files give them."""

import numpy as np
import pytest
from support.api import MB, data, data_files, each, lib, load, parse, refused, text
from support.gltf import Document, everything, stage
from support.nodes import (
    BOTH_WAYS,
    KEEP,
    STAGE_FBX,
    assert_same_triangles,
    extras,
    load_stage,
    meshes_of,
    node,
    node_matrix,
    nodes,
    number,
    placed_triangles,
    view_projection,
    world,
)
from support.peers import ASSIMP_MODELS, assimp_files, three_worlds
from support.poses import Pose, moments

LEVEL = "gltf/levels/level.glb"


def cameras(model):
    return each(lib.meshbufGetCamera, model.handle)


def lights(model):
    return each(lib.meshbufGetLight, model.handle)


def hidden_names(model):
    return {text(own.name) for own in nodes(model) if own.hidden}


@pytest.mark.parametrize("flags", BOTH_WAYS)
def test_a_gltf_reports_its_tree_and_its_extras(flags):
    model = load_stage(flags)
    house, door = node(model, "house"), node(model, "door")
    assert (door.parent, house.parent, house.descendantCount) == (number(model, "house"), -1, 5)
    assert list(door.local.scale) == [1, 2, 1] and world(door)[:3, 3].tolist() == [1, 0, 0]
    assert door.joint == lib.meshbufFindJoint(model.handle, b"door") >= 0
    assert extras(house) == {"owner": 'ü "\n'} and extras(node(model, "knob")) is None
    assert extras(model.info) == {"music": "a.ogg"}
    assert extras(model.materials[1]) == {"step": "green"}
    assert extras(model.meshes[door.meshes[0]]) == {"cost": 0.1 + 0.2}
    assert extras(model.meshes[node(model, "flag").meshes[0]]) == {"cloth": True}
    assert hidden_names(model) == {"secret", "gold"}
    assert lib.meshbufFindNode(model.handle, b"collider") == -1
    assert model.bounds()[1, 1] > 9 > 3 > model.info.shownMax[1]


def test_a_kept_scene_stores_each_rigid_mesh_once_and_without_weights():
    model = load_stage(KEEP)
    assert [text(own.name) for own in model.meshes] == ["tile", "flag", "flag", "body"]
    assert [own.inNodeSpace for own in model.meshes] == [1, 1, 1, 0] and model.info.keepsScene
    assert sum(meshes_of(own) == [0] for own in nodes(model)) == 8
    assert not model.decode(MB.VERT_WEIGHTS_ID, 4)[:9].any() and not model.meshes[0].hidden
    assert [own.hidden for own in load_stage().meshes].count(1) == 1


def test_cameras_and_lights():
    model = load_stage()
    (eye, chart), [torch] = cameras(model), lights(model)
    assert (eye.node, node(model, "map").camera) == (number(model, "eye"), 1)
    assert np.allclose([eye.yFov, eye.zNear, eye.zFar, eye.aspect], [0.8, 0.5, 0, 0])
    assert (chart.projection, chart.height, chart.aspect) == (MB.PROJECTION_ORTHOGRAPHIC, 8, 2)
    assert (text(torch.name), torch.lightType, extras(eye)) == ("beam", MB.LIGHT_SPOT, [1])
    assert [torch.intensity, torch.range, torch.innerAngle, torch.outerAngle] == [7, 8, 0.25, 0.5]
    assert np.allclose(
        world(node(model, "torch"))[:3, :3] @ list(torch.direction), (0, -1, 0), atol=1e-6
    )
    x, y, z, w = view_projection(model, 0, aspect=2) @ (1 + 24 * np.tan(0.4), 0, 0, 1)
    assert np.allclose([x / w, y, w, z], [1, 0, 12, 11], atol=1e-5)
    assert np.allclose(view_projection(model, 1, aspect=2) @ (8, -4, -11, 1), (1, -1, 1, 1))
    refused(MB.ERROR_INVALID_ARGUMENT, "camera 2 is out of range", view_projection, model, 2)


@pytest.mark.parametrize("flags", BOTH_WAYS)
def test_an_fbx_reports_the_same(flags):
    model = load(STAGE_FBX, flags=flags)
    assert [text(own.name) for own in nodes(model)] == "door cellar barrel ghost eye torch".split()
    door = node(model, "door")
    assert extras(door) == {"health": 30, "speed": 0.5, "tint": [1, 0.5, 0]}
    assert extras(model.meshes[0]) == {"surface": "stone"} and extras(model.materials[0]) == {
        "wet": True
    }
    assert hidden_names(model) == {"cellar", "barrel"} and len(model.meshes) == (2 if flags else 4)
    assert world(door)[:3, 3].tolist() == [2, 0, 0] and model.bounds()[1].tolist() == [3, 1, 5]
    [eye], [torch] = cameras(model), lights(model)
    assert np.allclose([eye.yFov, eye.zNear, eye.zFar], [np.pi / 3, 1, 50])
    x, y, _, w = view_projection(model) @ (2, 20 * np.tan(np.pi / 6), 0, 1)
    assert np.allclose([y / w, w], [1, 20]) and x > 0
    assert np.allclose(
        [torch.intensity, torch.innerAngle, torch.outerAngle], [2.5, np.pi / 12, np.pi / 6]
    )
    assert list(torch.direction) == [0, 0, -1] and list(torch.color) == [1, 0.5, 0]


@pytest.mark.parametrize("flags", BOTH_WAYS)
@pytest.mark.parametrize("name, shown", [("fbx_hidden_mesh", 2), ("fbx_lod_group", 2)])
def test_what_an_fbx_hides_stays_in_the_model(name, shown, flags):
    model = load(data(f"cases/{name}/m.fbx"), flags=flags)
    assert sum(own.elementCount for own in model.meshes if not own.hidden) == shown
    assert model.info.triangleCount > shown


def test_only_the_finest_level_of_mayas_groups_is_shown():
    model = load(data("fbx/maya_lod_group_7500_ascii.fbx"))
    groups = [at for at, own in enumerate(nodes(model)) if own.parent == -1]
    for group in groups:
        levels = [own.hidden for own in nodes(model) if own.parent == group]
        assert levels == [0, 1, 1]
    assert len(groups) == 2


def test_an_option_chooses_the_scene():
    usual = load_stage()
    assert [text(own) for own in each(lib.meshbufGetSceneName, usual.handle)] == [
        "main",
        "collision",
    ]
    assert "only scene 0 is loaded" in usual.warnings[0]
    for choice in "collision", "1":
        model = load_stage(scene=choice)
        assert [text(own.name) for own in nodes(model)] == ["collider"] and len(model.meshes) == 1
        assert not cameras(model) and not any("scene" in own for own in model.warnings)
    refused(
        MB.ERROR_NOT_FOUND,
        'no scene "2"; the file has 2: "main", "collision"',
        load_stage,
        scene="2",
    )
    assert "only a glTF" in load(STAGE_FBX, scene="main").warnings[-1]


def test_further_attributes_are_kept_on_request_and_else_named():
    path = data("gltf/levels/unread_data.glb")
    names = ["_WIND", "COLOR_1", "TEXCOORD_2"]
    assert all(name in " ".join(load(path).warnings) for name in names)
    model = load(path, flags=MB.LOAD_KEEP_ATTRIBUTES, scene="0", uvOrigin=MB.UV_BOTTOM_LEFT)
    assert [*model.attributes][-3:] == names and not model.warnings
    for further, same in ("COLOR_1", MB.VERT_COLOR_ID), ("TEXCOORD_2", MB.VERT_TEX1_ID):
        assert np.array_equal(model.decode(model.attributes[further].id, 4), model.decode(same, 4))


def test_the_same_for_fbx():
    assert all(name in " ".join(load(STAGE_FBX).warnings) for name in ("TEXCOORD_2", "COLOR_1"))
    model = load(STAGE_FBX, flags=MB.LOAD_KEEP_ATTRIBUTES)
    assert model.decode(model.attributes["TEXCOORD_2"].id, 2)[0].tolist() == [2, 0.75]
    assert model.decode(model.attributes["COLOR_1"].id, 4)[0].tolist() == [1, 1, 0, 1]


def test_attributes_beyond_the_room_of_a_vertex_get_a_warning():
    file = Document()
    wide = {f"_A{at}": file.accessor(np.full((3, 4), at)) for at in range(12)}
    file.add("nodes", mesh=file.mesh(attributes=wide))
    model = parse(file.glb(), flags=MB.LOAD_KEEP_ATTRIBUTES)
    assert (
        len(model.attributes) == 10
        and '"_A9" is left out; a vertex has no room' in model.warnings[0]
    )


def changed(at, **fields):
    file = stage()
    file["nodes"][at].update(fields)
    return file


@pytest.mark.parametrize("flags", BOTH_WAYS)
@pytest.mark.parametrize(
    "file, message",
    [
        (
            changed(2, children=[0]),
            r'the parents of nodes\[[012]\] "(house|door|knob)" form a loop',
        ),
        (changed(2, children=[3]), r'nodes\[3\] "mirror" has two parents'),
        (changed(2, children=[99]), r'nodes\[2\] "knob".*nodes\[99\] does not exist'),
        (changed(2, mesh=9), r'nodes\[2\] "knob".*meshes\[9\] does not exist'),
        (changed(2, skin=9), r'"knob".*skins\[9\] does not exist'),
        (changed(2, camera=9), r'"knob".*cameras\[9\] does not exist'),
        (
            changed(2, extensions={"KHR_lights_punctual": {"light": 9}}),
            r'"knob".*lights\[9\] does not',
        ),
        (
            changed(2, extensions={"EXT_mesh_gpu_instancing": {"attributes": {"SCALE": 99}}}),
            r'"knob".*accessors\[99\] does not exist',
        ),
    ],
)
def test_a_fault_names_its_node(file, message, flags):
    refused(MB.ERROR_MALFORMED, message, parse, file.glb(), flags=flags)


def test_a_broken_camera_or_extra_is_left_out_with_a_warning():
    file = changed(2, extras={"a": float("nan")})
    file["cameras"][0]["perspective"]["yfov"] = 0
    file.add("meshes", primitives=[])
    model = parse(file.glb())
    said = " ".join(model.warnings)
    assert (
        '"knob" is left out: the extras are not JSON' in said and "cameras[0] is left out" in said
    )
    assert "no node shows 1 of" in said and len(cameras(model)) == 1


def assert_kept_is_like_flattened(read, steps=2, **options):
    flat, kept = (read(**options | dict(flags=options.get("flags", 0) | way)) for way in BOTH_WAYS)
    size = np.abs(flat.bounds()).max()
    for moment in [(-1,), *list(moments(flat, steps))[:8]]:
        ours, theirs = Pose(kept, *moment), Pose(flat, *moment)
        # A flattened mesh turns inside out when a clip mirrors it.
        assert_same_triangles(
            placed_triangles(kept, ours), placed_triangles(flat, theirs), 1e-4, moment == (-1,)
        )
        for kind in MB.BOUNDS_EXACT, MB.BOUNDS_EXACT | MB.BOUNDS_SHOWN:
            exact, loose = ours.bounds(kind), ours.bounds(kind | MB.BOUNDS_LOOSE)
            slack = 1e-4 * max(size, np.abs(exact).max())
            assert np.abs(exact - theirs.bounds(kind)).max() <= slack
            assert (loose[0] <= exact[0] + slack).all() and (loose[1] >= exact[1] - slack).all()
        for at in range(min(flat.info.nodeCount, 100)):
            one, other = node_matrix(ours, at), node_matrix(theirs, at)
            assert np.abs(one - other).max() <= 1e-4 * max(size, np.abs(one).max())
    return flat, kept


CONVERSIONS = [
    {},
    dict(flags=MB.LOAD_RECENTER),
    dict(flags=MB.LOAD_LEFT_HANDED | MB.LOAD_RECENTER, upAxis=MB.AXIS_Z, scale=3),
    dict(flags=MB.LOAD_GENERATE_NORMALS, indexSize=4),
]


@pytest.mark.parametrize("options", CONVERSIONS)
def test_a_kept_scene_poses_as_the_flattened_one_under_any_options(options):
    flat, kept = assert_kept_is_like_flattened(load_stage, 4, **options)
    assert np.allclose(flat.bounds(), kept.bounds(), atol=1e-5)
    assert np.allclose(list(flat.info.shownMax), list(kept.info.shownMax), atol=1e-5)
    # Each camera still sees each vertex at the same place.
    plain = load_stage()
    for camera in 0, 1:
        seen = [
            np.insert(own.corners().mean(1), 3, 1, axis=1) @ view_projection(own, camera).T
            for own in (plain, flat)
        ]
        assert np.allclose(*(own[:, :3] / own[:, 3:] for own in seen), atol=1e-4)
    assert lights(kept)[0].range == 8 * options.get("scale", 1)


def test_the_same_for_skins_that_disagree_and_for_shear():
    assert_kept_is_like_flattened(lambda **options: parse(everything().glb(), **options), 4)
    file = changed(8, matrix=[1, 0, 0, 0, 0.5, 1, 0, 0, 0, 0, 1, 0, 5, 0, 0, 1])
    for options in CONVERSIONS:
        assert_kept_is_like_flattened(lambda **own: parse(file.glb(), **own), **options)


REAL = data_files("gltf/*.glb") + data_files("gltf/levels/*") + data_files("fbx/*.fbx")


@pytest.mark.parametrize("name", REAL)
def test_real_files_pose_alike_in_both_ways(name):
    assert_kept_is_like_flattened(lambda **own: load(data(name), textures=MB.TEXTURES_SKIP, **own))


def test_the_level_is_stored_once_also_when_it_is_instanced():
    for name in LEVEL, "gltf/levels/level_instanced.glb":
        model = load(data(name), flags=KEEP)
        # That is the sum of the counts of the file's six position accessors.
        assert (model.info.vertexCount, len(model.meshes)) == (2648, 6)
        assert (
            sum(own.meshCount for own in nodes(model)) == 603 and "weights" not in model.attributes
        )
        assert load(data(name)).info.vertexCount == 216_600 and not model.warnings


def assert_worlds_are_like_three(path):
    for flags in BOTH_WAYS:
        model = load(path, flags=flags, textures=MB.TEXTURES_SKIP)
        clips = each(lib.meshbufGetAnimation, model.handle)[:1]
        names = [text(own.name) for own in nodes(model)]
        for clip, seconds in [
            (-1, 0),
            *((0, 0.37 * own.seconds) for own in clips if own.name[0] != b"\0"),
        ]:
            pose = Pose(model, clip, seconds)
            theirs = three_worlds(path, text(clips[0].name) if clip == 0 else None, seconds)
            assert len(theirs) == sum(map(bool, names))
            # The level's sun has a quaternion of length 0.995, which three.js does not normalise.
            for name, matrix in (
                own for own in theirs if names.count(own[0]) == 1 and own[0] != "Sun"
            ):
                found = [node_matrix(pose, names.index(name))] + [world(node(model, name))] * (
                    clip < 0
                )
                assert np.abs(found - matrix).max() <= 1e-4 * np.abs(matrix).max(), name


@pytest.mark.parametrize("name", [*data_files("gltf/*.glb"), LEVEL, "gltf/pieces/character.glb"])
def test_world_matrices_agree_with_three_js(name):
    assert_worlds_are_like_three(data(name))


@pytest.mark.parametrize(
    "name", assimp_files("glTF2/2Cyl*/*.glb", "glTF2/BoxTextured-glTF-Binary/*.glb")
)
def test_so_do_those_of_assimps_samples(name):
    assert_worlds_are_like_three(ASSIMP_MODELS / name)


def test_so_do_those_of_our_own(tmp_path):
    for file in stage(), everything():
        (tmp_path / "a.glb").write_bytes(file.glb())
        assert_worlds_are_like_three(tmp_path / "a.glb")


def test_what_no_scene_reaches_and_a_wrong_visibility_are_named():
    file = Document()
    file.add(
        "nodes", name="shown", mesh=file.mesh(), extensions={"KHR_node_visibility": {"visible": 0}}
    )
    file.add("nodes", name="stray", mesh=0)
    file.add("scenes", nodes=[0])
    file.add("cameras", type="perspective", perspective=dict(yfov=1, znear=0.1))
    said = "\n".join(parse(file.glb()).warnings)
    for words in 'such as nodes[1] "stray"', "no node carries cameras[0]", "neither true nor false":
        assert words in said


def test_an_lod_group_tells_its_distances():
    model = load(data("fbx/maya_lod_group_7500_ascii.fbx"))
    told = [extras(node) for node in nodes(model)]
    assert {"lodScreenPercentages": [64, 32]} in told
    assert {"lodDistances": pytest.approx([4.520276, 18.081102])} in told
