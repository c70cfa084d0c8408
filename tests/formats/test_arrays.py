"""Models from the caller's own arrays."""

import numpy as np
import pytest
from support.api import (
    ASSETS,
    MB,
    ROOT,
    Model,
    data,
    lib,
    load,
    parse,
    pixels,
    refused,
    text,
)
from support.arrays import (
    TYPES,
    array,
    copy_through_arrays,
    create_model,
    pointer,
    save_to_memory,
    track,
)
from support.poses import Pose, assert_same_poses
from support.samples import encode, pattern, solid

SQUARE = [(0, 0, 0), (4, 0, 0), (4, 2, 0), (0, 2, 0)]
INDICES = [0, 1, 2, 0, 2, 3]
POSITIONS = array("position", SQUARE)
UVS = array("texcoord", [(0, 1), (1, 1), (1, 0), (0, 0)])
SKIN = [array("joints", [(0,), (1,), (1,), (0,)]), array("weights", [(2,)] * 4)]
BONES = [dict(name="root"), dict(name="tip", parent=0, rest=((4, 0, 0), (0, 0, 0, 1), (1, 1, 1)))]
LIFT = track([0, 2], [(4, 0, 0), (4, 0, 6)], target=1)


def square(*more, indices=INDICES, **lists):
    return create_model(4, indices, **dict(arrays=[POSITIONS, *more]) | lists)


def animated(**changes):
    parts = dict(joints=BONES, animations=[dict(name="lift")], tracks=[LIFT])
    return square(UVS, *SKIN, **parts | changes)


@pytest.mark.parametrize("kind", TYPES)
def test_positions_of_any_type_stride_and_alignment(kind):
    room = np.zeros(4, [("pad", "u1"), ("position", kind, 3), ("other", "u1", 6)])
    room["position"] = SQUARE
    model = create_model(4, INDICES, arrays=[array("position", room["position"])])
    assert model.decode(MB.VERT_POSN_ID).tolist() == [list(it) for it in SQUARE]
    assert model.info.format == MB.FORMAT_ARRAYS and model.area() == 8 and not model.warnings
    assert model.bounds().tolist() == [[0, 0, 0], [4, 2, 0]]


@pytest.mark.parametrize("kind", "i1 u1 i2 u2 i4 u4".split())
def test_indices_of_any_integer_type(kind):
    assert square(indices=np.array(INDICES, kind)).indices().tolist() == INDICES


def test_vertices_keep_their_order_and_those_that_nothing_uses():
    model = square(indices=[3, 1, 2])
    assert model.info.vertexCount == 4 and model.indices().tolist() == [3, 1, 2]
    assert create_model(3, arrays=[POSITIONS]).info.triangleCount == 1
    assert create_model(0).info.meshCount == 0


def test_attributes_become_what_a_file_would_give():
    large = np.full((4, 1), 2**31 + 1, "u4")
    model = square(
        array("color", np.full((4, 3), 51, "u1"), normalized=True),
        array("normal", [(0, 0, 5), (0, 3, 4), (0, 0, 1), (0, 0, 0)]),
        array("tangent", [(2, 0, 0)] * 4),
        array("custom", large, name="region"),
    )
    assert np.allclose(model.decode(MB.VERT_COLOR_ID, 4), [0.2, 0.2, 0.2, 1])
    assert np.allclose(
        model.decode(MB.VERT_NORM_ID)[[0, 1, 3]], [(0, 0, 1), (0, 0.6, 0.8), (0, 0, 1)]
    )
    assert np.allclose(model.decode(MB.VERT_BTAN_ID)[0], (0, 1, 0))
    assert model.warnings == ["(arrays): normals of length 0 are replaced"]
    stored = np.frombuffer(model.raw(lib.meshbufGetVertexData), "u4").reshape(4, -1)
    assert (stored[:, model.attributes["region"].offset // 4] == 2**31 + 1).all()


def test_meshes_are_ranges_of_any_kind_in_any_order():
    meshes = [dict(primitive=MB.LINES, count=2, name="edge"), dict(first=3, count=3, material=0)]
    model = square(meshes=meshes, materials=[dict(name="glass", opacity=0.5)])
    assert model.indices().tolist() == [0, 2, 3, 0, 1] and text(model.meshes[1].name) == "edge"
    assert list(model.meshes[1].boundsMax) == [4, 0, 0] and model.meshes[0].material == 0
    assert model.materials[0].alphaMode == MB.ALPHA_BLEND
    assert model.warnings == [
        "(arrays): some indices, from 2 on, belong to no mesh and are not drawn"
    ]


def test_a_skeleton_and_its_clip_move_the_vertices():
    model = animated()
    assert lib.meshbufGetAnimation(model.handle, 0).seconds == 2
    assert np.allclose(Pose(model).skin(), SQUARE)
    assert np.allclose(Pose(model, 0, 0.5).skin()[:, 2], [0, 1.5, 1.5, 0])


def test_a_vertex_may_have_more_than_four_joints():
    shares = [array("weights", np.ones((4, n), "f4")) for n in (4, 2)]
    numbers = [array("joints", np.array([it] * 4, "u2")) for it in [(0, 1, 2, 3), (4, 5)]]
    rise = track([0], [(0, 0, 6)], target=5)
    model = square(*numbers, *shares, joints=[{}] * 6, animations=[{}], tracks=[rise])
    assert np.allclose(Pose(model, 0).skin()[:, 2], 1)


def test_load_options_apply_and_doubles_are_recentred_before_they_are_rounded():
    far = np.array(SQUARE, "f8") / 1000 + 5e6
    flags = MB.LOAD_RECENTER | MB.LOAD_GENERATE_TANGENTS
    options = dict(flags=flags, scale=1000, indexSize=1)
    model = create_model(4, INDICES, options, arrays=[array("position", far), UVS])
    assert np.allclose(model.bounds(), [(-2, -1, 0), (2, 1, 0)]) and model.info.indexSize == 1
    assert np.allclose(list(model.info.offset), far.mean(0) * 1000, rtol=0, atol=1e-3)
    assert np.allclose(model.decode(MB.VERT_TANS_ID), (1, 0, 0))
    refused(MB.ERROR_TOO_LARGE, "limit of 1", animated, options=dict(maxJoints=1))


@pytest.mark.parametrize("ending", ["mbuf", "glb", "mm3d", "obj"])
def test_it_optimises_quantises_and_saves_like_any_other(ending):
    image = pattern(3, 2, 3)
    picture = dict(width=3, height=2, channels=3, data=pointer(image), size=image.size)
    look = dict(meshes=[dict(count=6, material=0)], materials=[{}], textures=[{}], images=[picture])
    model = animated(**look)
    optimized = Model(lib.meshbufOptimize, model.handle, 0)
    files = save_to_memory(Model(lib.meshbufQuantize, optimized.handle, 0, 0), f"a.{ending}")
    again = parse(files[f"a.{ending}"], files)
    assert np.array_equal(pixels(again.image()), image) and not again.warnings
    assert again.area() == pytest.approx(8, 1e-3)
    if ending != "obj":
        assert np.allclose(Pose(again, 0, 1).bounds(), Pose(model, 0, 1).bounds(), atol=1e-3)


def test_an_image_may_be_a_file():
    file = np.frombuffer(solid(9, 8, 7), "u1")
    picture = dict(data=pointer(file), size=file.size)
    model = square(materials=[{}, {}], textures=[dict(material=1, slot=2)], images=[picture])
    assert pixels(model.image(1, 2))[0, 0].tolist() == [9, 8, 7] and not model.texture(0, 2)


def test_an_image_file_is_decoded_under_the_limits_or_not_at_all():
    file = np.frombuffer(encode(np.zeros((1024, 1024, 3))), "u1")
    look = dict(materials=[{}], textures=[{}], images=[dict(data=pointer(file), size=file.size)])
    refused(MB.ERROR_TOO_LARGE, "bytes of memory", square, options=dict(maxMemory=2**20), **look)
    refused(MB.ERROR_TOO_LARGE, r"images\[0\].*pixels", square, options=dict(maxPixels=9), **look)
    kept = square(options=dict(textures=MB.TEXTURES_ENCODED, maxMemory=2**20), **look)
    assert kept.image().size == file.size and kept.meshes[0].material == 0


def assert_copy_is_alike(model):
    copy = copy_through_arrays(model)
    assert_same_poses(model, copy, 2e-5)
    assert [text(it.name) for it in copy.meshes] == [text(it.name) for it in model.meshes]
    assert copy.info.imageCount == model.info.imageCount
    assert_same_poses(model, parse(save_to_memory(copy, "a.mbuf")["a.mbuf"]), 2e-5)


@pytest.mark.parametrize("path", [ASSETS / "robot.iqm", ROOT / "tests/golden/maps.obj"])
def test_descriptions_and_tracks_go_back_in_unchanged(path):
    assert_copy_is_alike(load(path))


@pytest.mark.parametrize(
    "name", ["gltf/fox.glb", "gltf/greenman.glb", "iqm/frankie.iqm", "clips/arnaud.fbx"]
)
def test_real_characters_go_back_in_unchanged(name):
    assert_copy_is_alike(load(data(name)))


def with_track(**changes):
    return lambda: animated(tracks=[LIFT | changes])


def with_textures(*textures):
    return square(materials=[{}], textures=[own | dict(image=-1) for own in textures])


FAULTS = {
    "there is no array of positions": lambda: square(arrays=[UVS]),
    "position has 3 elements in its 47 bytes; expected 4": lambda: square(
        arrays=[POSITIONS | dict(size=47)]
    ),
    "position has 2 components; expected 3": lambda: square(arrays=[UVS | dict(id=0)]),
    "texcoord has a stride of 4 bytes, and elements of 8": lambda: square(UVS | dict(stride=4)),
    "texcoord is given twice": lambda: square(UVS, UVS),
    r"arrays\[1\]: componentType has the unknown value 77": lambda: square(
        UVS | dict(componentType=77)
    ),
    r"normal\[2\] is \[0.0, NaN, 1.0\], which is not finite": lambda: square(
        array("normal", [(0, 0, 1), (0, 0, 1), (0, np.nan, 1), (0, 0, 1)])
    ),
    r"position\[0\] is \[inf, ": lambda: square(arrays=[array("position", np.full((4, 3), 1e300))]),
    r'"heat"\[0\] is \[inf\]': lambda: square(array("custom", [(np.inf,)] * 4, name="heat")),
    r"indices\[2\] is 4, but there are 4 vertices": lambda: square(indices=[0, 1, 4]),
    r"indices\[1\] is -1, ": lambda: square(indices=np.array([0, -1, 2], "i2")),
    "indices must be whole integers": lambda: square(indices=np.array(INDICES, "f4")),
    "4 indices make no whole number of triangles": lambda: square(indices=[0, 1, 2, 3]),
    r"meshes\[0\]: it takes 6 indices from 3 on, but there are 6": lambda: square(
        meshes=[dict(first=3, count=6)]
    ),
    r"meshes\[0\]: its count is 4": lambda: square(meshes=[dict(count=4)]),
    r"meshes\[0\]: material 0 is out of range": lambda: square(meshes=[dict(count=6, material=0)]),
    r"materials\[0\]: the opacity is NaN": lambda: square(materials=[dict(opacity=np.nan)]),
    r"materials\[0\]: a colour or a factor": lambda: square(materials=[dict(sheen=np.inf)]),
    r"materials\[0\]: the diffuse texture: image 0 is out": lambda: square(
        materials=[{}], textures=[{}]
    ),
    r"textures\[0\]: material 0 is out of range": lambda: square(textures=[{}]),
    r"images\[0\]: 0 bytes are not an image": lambda: square(
        images=[dict(width=1, height=1, channels=3)]
    ),
    "there is no skeleton": lambda: square(*SKIN[:1], SKIN[1], joints=[]),
    "joints and weights must have the same": lambda: square(SKIN[0], joints=BONES),
    r"joints\[1\] is \[1.0\], but the skeleton has 1 joints": lambda: square(*SKIN, joints=[{}]),
    r"weights\[0\] is \[-1.0\]": lambda: square(
        SKIN[0], array("weights", [(-1,)] * 4), joints=BONES
    ),
    r"joints\[0\] is its own ancestor": lambda: square(joints=[dict(parent=0)]),
    r"joints\[0\]: parent 1 is out of range": lambda: square(joints=[dict(parent=1)]),
    r"tracks\[0\]: animation 1 is out of range": with_track(animation=1),
    r"animations\[0\]: track 0: joint 2 is out of range": with_track(target=2),
    r"times\[1\] is 0; times must": with_track(times=np.array([1, 0])),
    r"values\[1\] is \[0.0, NaN, 0.0\]": with_track(values=np.array([0, 0, 0, 0, np.nan, 0])),
    "values has 6 floats; its 2 keys need 8": with_track(property=MB.PROPERTY_ROTATION),
    "it has no keys": with_track(keyCount=0, floatCount=0),
    "which is no rotation": with_track(
        property=MB.PROPERTY_ROTATION, values=np.zeros(8), floatCount=8
    ),
    "only the translation, rotation or scale": with_track(property=MB.PROPERTY_WEIGHT),
    "it lasts -1 seconds": lambda: animated(animations=[dict(seconds=-1)]),
    "the model has no joints to move": lambda: square(animations=[{}]),
    r"joints\[0\]: its transform or its matrix": lambda: square(
        joints=[dict(inverseBind=[np.nan] * 16)]
    ),
    "texcoord is 2; expected 0 or 1": lambda: with_textures(dict(texcoord=2)),
    "a scale, an offset or a factor is not finite": lambda: with_textures(dict(gain=np.inf)),
    "the diffuse texture: it is given twice": lambda: with_textures({}, {}),
    "joint 1 has two tracks of translation": lambda: animated(tracks=[LIFT, LIFT]),
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_fault_names_the_array_and_the_element(message):
    refused(MB.ERROR_INVALID_ARGUMENT, message, FAULTS[message])


def test_a_mesh_in_a_nodes_space_gets_a_warning():
    [warning] = square(meshes=[dict(count=6, inNodeSpace=1)]).warnings
    assert "are taken to be in model space" in warning
