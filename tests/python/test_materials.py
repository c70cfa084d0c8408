"""Whole materials, uploads in steps and pictures, from Python."""

import dataclasses
import os

import numpy as np
import pytest
from support.api import ASSETS, BUILD
from support.materials import layered
from support.opengl import Context

os.environ["MESHBUF_LIBRARY"] = str(BUILD / "libmeshbuf.so")
import meshbuf  # noqa: E402


@pytest.fixture
def square():
    return meshbuf.load(layered().glb())


def test_a_material_has_its_extensions_and_takes_them_into_a_new_model(square):
    material = square.materials[0]
    assert (material.iridescence_thickness, material.clearcoat) == ((50, 600), 0.5)
    occlusion = material.textures["occlusion"]
    assert (occlusion.rotation, occlusion.texcoord, occlusion.min_filter) == (0.5, 1, 9985)
    assert (square.color_space, occlusion.image.color_space) == ("linear", "linear")
    uvs = np.zeros((3, 2))
    made = meshbuf.from_arrays(
        np.eye(3),
        [0, 1, 2],
        materials=[material],
        texcoord=uvs,
        texcoord1=uvs,
        color_space="linear",
    )
    again = made.materials[0]
    assert dataclasses.replace(again, textures=material.textures) == material
    assert dataclasses.replace(again.textures["occlusion"], image=occlusion.image) == occlusion
    assert made.color_space == "linear"


def test_a_model_renders_to_an_array_in_any_variant(square):
    assert square.variants == (meshbuf.Variant("as it is", (0,)), meshbuf.Variant("grün", (1,)))
    usual = meshbuf.render(square, (40, 30), unlit=True, background=(0, 0, 1))
    assert (usual.shape, usual.dtype) == ((30, 40, 3), np.uint8)
    assert (usual[15, 20].tolist(), usual[0, 0].tolist()) == ([255, 0, 0], [0, 0, 255])
    green = meshbuf.render(square, (4, 4), view_projection=np.eye(4), variant="grün", unlit=True)
    assert (green == (0, 255, 0)).all()
    behind = meshbuf.render(square, yaw=3, cull_back_faces=True, background=(0, 0, 0))
    assert not behind.any()


def test_a_pose_renders_as_it_stands():
    robot = meshbuf.load(ASSETS / "robot.iqm")
    pose = meshbuf.Pose(robot, "walk", 0.25)
    assert np.abs(meshbuf.render(pose).astype(int) - meshbuf.render(robot)).mean() > 1
    assert robot.files_read == (str(ASSETS / "robot.iqm"), str(ASSETS / "robot.png"))


@pytest.mark.parametrize("size", [(0, 5), (10**6, 5)])
def test_a_picture_of_an_impossible_size_is_an_error(square, size):
    with pytest.raises(meshbuf.Error, match="picture"):
        meshbuf.render(square, size)


def test_an_upload_goes_in_steps(square):
    context = Context("gl45-compat")
    with meshbuf.Gl() as gl:
        gpu = gl.upload(square, in_steps=True, anisotropy=4)
        with pytest.raises(meshbuf.Error, match="upload"):
            gpu.draw()
        assert gpu.continue_upload(0) > gpu.continue_upload(16) > gpu.continue_upload(1 << 20) == 0
        gpu.set_variant("grün")
        gpu.draw(np.eye(4), unlit=True, whole_materials=True, keep_samplers=True)
        assert (context.read()[..., :3] == (0, 255, 0)).all()
    context.close()


def test_models_from_one_source_share_their_images():
    source = meshbuf.Source(ASSETS)
    first, second = (meshbuf.load("lighthouse.obj", root=source) for _ in range(2))
    assert np.shares_memory(first.images[0].data, second.images[0].data)


def test_a_source_lists_its_models_by_paths_that_load(tmp_path):
    (tmp_path / "größe").mkdir()
    for name in "a.obj", "größe/b.obj", "notes.md":
        (tmp_path / name).write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    source = meshbuf.Source(tmp_path)
    assert source.models == ("a.obj", "größe/b.obj")
    assert [len(meshbuf.load(path, root=source).decode()) for path in source.models] == [3, 3]


def test_a_model_lists_the_files_of_its_joined_clips():
    runner = meshbuf.load(ASSETS / "runner.iqm").with_animations(meshbuf.load(ASSETS / "robot.iqm"))
    assert str(ASSETS / "robot.iqm") in runner.files_read


def test_an_occlusion_map_is_saved_in_the_channel_that_gltf_reads(tmp_path):
    image = meshbuf.Image.of(np.full((2, 2, 3), (10, 120, 250), np.uint8))
    look = meshbuf.Material(textures={"occlusion": meshbuf.Texture(image=image, channel="green")})
    model = meshbuf.from_arrays(np.eye(3), [(0, 1, 2)], texcoord=np.eye(3, 2), materials=[look])
    model.save(tmp_path / "a.glb")
    assert meshbuf.load(tmp_path / "a.glb").images[0].data[0, 0, 0] == 120
