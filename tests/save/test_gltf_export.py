"""`meshbuf convert X out.glb`: valid, and the same to meshbuf and to three.js."""

import numpy as np
import pytest
from support.api import ASSETS, MB, data, data_files, each, info, lib, load, pixels, text, tool
from support.gltf import Document, everything
from support.peers import ASSIMP_MODELS, validator_errors
from support.poses import Pose, assert_like_three, posed_corners
from support.samples import encode, pattern, quad, solid, write_tree

PATTERNS = ["mm3d/*.mm3d", "iqm/*.iqm", "gltf/*.glb", "obj/real/*/*.obj", "obj2buf/out/up-*"]


def assert_survives(source, folder):
    done, out = tool("convert", source, folder / "out.glb"), folder / "out.glb"
    assert validator_errors(out) == []
    model, written = load(source, upAxis=MB.AXIS_Y), load(out)
    assert written.info.imageCount <= model.info.imageCount
    assert [it.count for it in written.meshes] == [it.count for it in model.meshes]
    size = np.abs(model.bounds()).max(initial=1)
    if source.name == "fmt_half.iqm":
        size *= 10  # Its weights do not quite add up to 1, which in glTF they must.
    clips = each(lib.meshbufGetAnimation, written.handle)
    if "moves nothing" not in done.stderr:
        assert len(clips) == model.info.animationCount
    for number, clip in enumerate(clips):
        own = lib.meshbufFindAnimation(model.handle, clip.name)
        own = number if source.name == "wild14_crate.mm3d" else own  # Its names repeat.
        old = lib.meshbufGetAnimation(model.handle, own)
        assert (clip.seconds, clip.loops, clip.fps) == pytest.approx(
            (old.seconds, old.loops, old.fps)
        )
        masks = [1, 2, 3] if clip.animationType == old.animationType == MB.ANIM_BOTH else [0]
        for seconds, mask in [
            (it * clip.seconds, mask) for it in (0, 0.237, 0.613, 1.11) for mask in masks
        ]:
            before, after = (
                posed_corners(*it, seconds, mask) for it in [(model, own), (written, number)]
            )
            assert np.abs(before - after).max(initial=0) < 1e-4 * size, (
                text(clip.name),
                seconds,
                mask,
            )
            if "strongest joint" not in done.stderr:
                places = [
                    Pose(*it, seconds, mask).attachments()[:, :3, 3]
                    for it in [(model, own), (written, number)]
                ]
                assert np.sort(places[0], 0) == pytest.approx(
                    np.sort(places[1], 0), abs=1e-4 * size
                )
    if not any("strongest four" in it for it in model.warnings) and model.info.triangleCount:
        assert_like_three(written, out)
    return model, written


@pytest.mark.parametrize("name", [name for pattern in PATTERNS for name in data_files(pattern)])
def test_every_model_is_valid_and_poses_the_same(name, tmp_path):
    assert_survives(data(name), tmp_path)


@pytest.mark.parametrize(
    "name",
    [
        "FBX/huesitos.fbx",
        "FBX/animation_with_skeleton.fbx",
        "FBX/spider.fbx",
        "glTF2/ClearCoat-glTF/ClearCoatTest.gltf",
    ],
)
def test_fbx_and_gltf_convert_too(name, tmp_path):
    assert_survives(ASSIMP_MODELS / name, tmp_path)


def test_our_own_models_survive_and_the_combined_walk_stays_combined(tmp_path):
    (tmp_path / "all.glb").write_bytes(everything().glb())
    for source in (
        tmp_path / "all.glb",
        ASSETS / "lighthouse.obj",
        ASSETS / "robot.iqm",
        ASSETS / "walker.mm3d",
    ):
        _, written = assert_survives(source, tmp_path)
        assert (written.info.upAxis, written.warnings) == (MB.AXIS_Y, [])
    assert info(tmp_path / "out.glb")["animations"][0]["type"] == MB.ANIM_BOTH


@pytest.mark.parametrize("path", ["translation", "weights"])
@pytest.mark.parametrize("how", ["STEP", "CUBICSPLINE"])
def test_a_clip_whose_keys_end_early_keeps_its_length(path, how, tmp_path):
    file = Document()
    target = {"POSITION": file.accessor(np.eye(3))}
    file.add("nodes", mesh=file.mesh(targets=[target]))
    values = np.arange(2.0 if how == "STEP" else 6.0)
    values = np.outer(values, (1, 2, 3)) if path == "translation" else values
    # The second channel gives the clip its length, and is left out because it moves nothing.
    still = file.add("nodes", mesh=file.mesh()), "weights", "STEP", [0, 5], [0, 0]
    file.clip("early", (0, path, how, [0, 1], values), still)
    (tmp_path / "in.glb").write_bytes(file.glb())
    _, written = assert_survives(tmp_path / "in.glb", tmp_path)
    assert lib.meshbufGetAnimation(written.handle, 0).seconds == 5


def test_separate_maps_are_packed_as_gltf_wants_them(tmp_path):
    library = (
        "newmtl m\nmap_Kd -s 2 2 1 d.tga\nmap_d o.png\nmap_Pr r.png\nmap_Pm m.png\nmap_Ks m.png"
    )
    files = {
        "d.tga": encode(pattern(4, 2, 3), "tga"),
        "o.png": solid(99),
        "r.png": solid(10),
        "m.png": solid(20),
    }
    write_tree(tmp_path, files | {"in.obj": quad(), "model.mtl": library})
    assert "specular map" in tool("convert", tmp_path / "in.obj", tmp_path / "out.glb").stderr
    assert validator_errors(tmp_path / "out.glb") == []
    model = load(tmp_path / "out.glb")
    assert (pixels(model.image()) == np.dstack([pattern(4, 2, 3), np.full((2, 4), 99)])).all()
    assert pixels(model.image(0, MB.SLOT_METALLIC))[0, 0, 1:3].tolist() == [10, 20]
    assert (model.materials[0].alphaMode, *model.texture().scale) == (MB.ALPHA_BLEND, 2, 2)
