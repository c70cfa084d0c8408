"""Arrays, file objects and pickles in the Python package."""

import copy
import io
import multiprocessing
import os
import pickle
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest
from support.api import ASSETS, BUILD, ROOT
from support.gltf import Document
from support.samples import pattern, solid

os.environ["MESHBUF_LIBRARY"] = str(BUILD / "libmeshbuf.so")
import meshbuf  # noqa: E402
from meshbuf import Image, Joint, Material, Mesh, Texture, Track, from_arrays  # noqa: E402

GOLDEN = ROOT / "tests/golden"
SQUARE = np.array([(0, 0, 0), (4, 0, 0), (4, 2, 0), (0, 2, 0)])
TRIANGLES = [(0, 1, 2), (0, 2, 3)]


def posed(model, clip=1):
    pose = meshbuf.Pose(model)
    pose.play(clip)
    pose.time = 0.3
    return pose.skin()


@pytest.mark.parametrize(
    "positions",
    [
        SQUARE.tolist(),
        SQUARE.astype(">f8"),
        np.asfortranarray(SQUARE, "f4"),
        SQUARE[::-1].astype("f2")[::-1],
        SQUARE[::-1].copy()[::-1],
        np.pad(SQUARE, [(0, 0), (1, 2)]).astype("f4")[:, 1:4],
    ],
)
def test_any_array_will_do(positions):
    model = from_arrays(positions, np.array(TRIANGLES).T.copy().T)
    assert np.array_equal(model.decode(), SQUARE) and np.array_equal(model.triangles, TRIANGLES)
    assert model.format == "arrays"


def test_attributes_go_by_their_names():
    grey = np.broadcast_to(np.uint8(51), (4, 3))
    model = from_arrays(
        SQUARE, TRIANGLES, color=grey, heat=[1, 2, 3, 4], normal=None, generate_normals=True
    )
    assert [*model.attributes] == ["position", "normal", "color", "heat"]
    assert np.allclose(model.decode("color"), (0.2, 0.2, 0.2, 1))
    assert model.vertices["heat"].ravel().tolist() == [1, 2, 3, 4]
    assert from_arrays(SQUARE).meshes[0].primitive == "points"
    assert from_arrays(SQUARE, [0, 1], meshes=[Mesh(primitive="lines", count=2)]).indices.size == 2


def test_materials_a_skeleton_and_clips():
    image = pattern(4, 2, 3)
    maps = dict(diffuse=Texture(image=Image.of(image)), normal=Texture(image=Image.of(solid(7))))
    model = from_arrays(
        SQUARE,
        TRIANGLES,
        texcoord=SQUARE[:, :2] / 4,
        joints=np.zeros((4, 6), int),
        weights=np.ones((4, 6)),
        materials=[Material("paint", diffuse=(1, 0.5, 0), textures=maps)],
        skeleton=[Joint("root")],
        animations={"rise": [Track(0, "translation", [0, 1], [(0, 0, 0), (0, 0, 10)])]},
    )
    file = io.BytesIO()
    assert model.save(file, name="a.glb") == []
    again = meshbuf.load(io.BytesIO(file.getvalue()))
    assert np.array_equal(again.materials[0].textures["diffuse"].image.data, image)
    assert np.allclose(posed(again, "rise")[:, 2], 3)


def test_a_model_goes_back_in_from_its_own_parts():
    robot = meshbuf.load(ASSETS / "robot.iqm")
    attributes = {name: robot.decode(name) for name in robot.attributes}
    twin = from_arrays(
        attributes.pop("position"),
        robot.triangles,
        meshes=robot.meshes,
        materials=robot.materials,
        skeleton=robot.joints,
        animations={clip: robot.tracks(clip) for clip in robot.animations},
        **attributes,
    )
    assert np.allclose(posed(twin), posed(robot), atol=1e-5) and twin.meshes == robot.meshes
    assert [it.loops for it in twin.animations] == [it.loops for it in robot.animations]


@pytest.mark.parametrize(
    "changes, message",
    [
        (dict(triangles=[(0, 1, 2**40)]), r"indices\[2\] is 2147483647, but there are 4"),
        (dict(triangles=[(0, 1, -1)]), r"indices\[2\] is -1"),
        (dict(triangles=[(0, 1, 2, 3)] * 3), r"triangles has the shape \(3, 4\)"),
        (dict(triangles=[(0.0, 1, 2)]), "expected integers"),
        (dict(normal=np.ones((5, 3))), "normal has 5 rows; there are 4 positions"),
        (dict(normals=np.ones((4, 3))), "is named 'normal'"),
        (dict(indices=[0, 1, 2, 3]), "is named 'triangles'"),
        (dict(position=SQUARE), "is named 'positions'"),
        (dict(color=[(255, 0, 0)] * 4), "give them as uint8"),
        (dict(tag=[2**40] * 4), "do not fit 32 bits"),
        (dict(animations={"a": [Track(0, "scale", [0, 1], np.ones((3, 2)))]}), "3 a row"),
        (dict(color=np.ones((4, 5))), "color has 5 components"),
        (dict(color=["red"] * 4), "expected numbers"),
        (dict(positions=SQUARE * [[1], [np.nan], [1], [1]]), r"position\[1\] is \[NaN"),
    ],
)
def test_a_fault_names_its_array(changes, message):
    with pytest.raises(meshbuf.Error, match=message):
        from_arrays(**dict(positions=SQUARE, triangles=TRIANGLES) | changes)


def test_vertices_in_a_dtype_of_the_callers():
    model = from_arrays(SQUARE, TRIANGLES, generate_normals=True)
    layout = [("position", "f2", 4), ("normal", "i1", 3), ("color", "u1", 4), ("wind", "f4")]
    out = model.write_vertices(layout, dict(wind=0.5))
    assert np.array_equal(out["position"][:, :3], SQUARE) and (out["normal"] == (0, 0, 127)).all()
    assert (out["color"] == 255).all() and (out["wind"] == 0.5).all()
    with pytest.raises(meshbuf.NotFoundError, match="wind"):
        model.write_vertices(out)


def test_images_morph_offsets_and_tracks():
    model = meshbuf.load(GOLDEN / "maps.obj")
    levels = model.decode_image(model.images[0], "color")
    assert levels[0].shape[:2] == model.images[0].data.shape[:2] and levels[-1].shape == (1, 1, 4)
    model = meshbuf.load(GOLDEN / "shapes.fbx")
    assert model.morph_offsets(model.morph_targets[0]).any()
    assert {it.values.shape[1] for it in model.tracks(0) if it.property == "weight"} == {1}


def test_file_objects_and_dicts(tmp_path):
    model, files = meshbuf.load(GOLDEN / "maps.obj"), {}
    model.save(files, name="a.obj")
    assert {"a.obj", "a.mtl"} < set(files)
    with open(tmp_path / "a.obj", "wb") as file:
        assert any("'a.mtl'" in it for it in model.save(file))
    assert (tmp_path / "a.obj").read_bytes() == files["a.obj"]
    with open(GOLDEN / "maps.obj") as file:
        assert len(meshbuf.load(file, root=GOLDEN).images) == len(model.images)
    with pytest.raises(meshbuf.Error, match="give a `name`"):
        model.save(io.BytesIO())


@pytest.mark.parametrize("textures", ["decode", "encoded", "skip"])
def test_a_pickle_is_the_same_model(textures):
    model = meshbuf.load(GOLDEN / "maps.obj", textures=textures, left_handed=True, meters=True)
    again = pickle.loads(pickle.dumps(model))
    assert again.vertices.tobytes() == model.vertices.tobytes() and again.meshes == model.meshes
    assert [it.data.tobytes() for it in again.images] == [it.data.tobytes() for it in model.images]
    assert (again.format, again.left_handed, again.warnings) == ("obj", True, model.warnings)
    assert again.warnings[-1].kind == "unmet_option" and copy.deepcopy(model) is model


def test_models_travel_to_and_from_worker_processes(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "python"))
    robot = meshbuf.load(ASSETS / "robot.iqm")
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        returned = pool.submit(meshbuf.Model.optimized, robot).result()
    assert np.array_equal(posed(returned), posed(robot.optimized()))


def test_large_integers_and_booleans_keep_their_values():
    tags = [3_000_000_001, 2**24 + 1, 0, 7]
    signed = [-5, 2**24 + 1, 0, 7]
    model = from_arrays(SQUARE, TRIANGLES, tag=tags, signed=signed, color=np.ones((4, 3), bool))
    assert model.vertices["tag"].ravel().tolist() == tags and (model.decode("color") == 1).all()
    out = model.write_vertices([("tag", "i4"), ("signed", "u4", 2)])
    assert out["tag"].tolist() == [2**31 - 1, *tags[1:]]
    assert out["signed"].tolist() == [[0, 0], [2**24 + 1, 0], [0, 0], [7, 0]]
    with pytest.raises(meshbuf.Error, match="no such field"):
        model.write_vertices([("color", "u1", 4)], {"colour": 1})


def test_weights_in_bytes_add_up_and_bitangents_get_length_1():
    skin = dict(joints=[(0, 1, 2)] * 4, weights=[(1, 1, 2), (1, 1, 1), (1, 1, 0), (3, 3, 1)])
    frame = dict(normal=[(0, 0, 1)] * 4, tangent=[(1, 0, 0)] * 4, bitangent=[(0, 5, 0)] * 4)
    model = from_arrays(SQUARE, TRIANGLES, skeleton=[Joint()] * 3, **skin, **frame)
    weights = model.write_vertices([("weights", "u1", 4)])["weights"]
    assert weights.sum(1).tolist() == [255] * 4
    assert np.abs(weights / 255 - model.decode("weights")).max() < 2 / 255
    assert np.allclose(model.decode("bitangent"), (0, 1, 0))


def test_doubles_that_lose_their_detail_get_a_warning():
    far = SQUARE * 0.01 + (5e6, 0, 0)
    assert [it.kind for it in from_arrays(far, TRIANGLES).warnings] == ["convention"]
    assert not from_arrays(far, TRIANGLES, recenter=True).warnings


def test_a_file_object_that_takes_little_at_a_time_gets_everything():
    class Slow(io.RawIOBase):
        content = b""

        def write(self, content):
            self.content += content[:100]
            return len(content[:100])

    model, slow, files = from_arrays(SQUARE, TRIANGLES, materials=[Material()]), Slow(), {}
    model.save(slow, name="a.glb")
    model.save(files, name="a.glb")
    assert slow.content == files.pop("a.glb")
    model.save(files, name="out/a.obj")
    assert [*files] == ["out/a.obj", "out/a.mtl"]


def test_the_options_of_load_are_applied_or_refused_and_never_become_attributes():
    corners = np.eye(3)
    model = meshbuf.from_arrays(corners, [[0, 1, 2]], scale=2, left_handed=True)
    assert model.decode().tolist() == [[2, 0, 0], [0, 2, 0], [0, 0, -2]]
    for option in "scale", "keep_scene":
        with pytest.raises(meshbuf.Error, match=option):
            meshbuf.from_arrays(corners, **{option: [1, 2, 3]})
    with pytest.raises(meshbuf.Error, match="the scale is 0"):
        meshbuf.from_arrays(corners, scale=0)


def test_equal_descriptions_still_stand_for_their_own_morph_targets():
    file = Document()
    file.add(
        "nodes",
        mesh=file.mesh(targets=[{"POSITION": file.accessor(n * np.eye(3))} for n in (1, 2)]),
    )
    model = meshbuf.load(file.glb())
    assert [model.morph_offsets(target).sum() for target in model.morph_targets] == [3, 6]
