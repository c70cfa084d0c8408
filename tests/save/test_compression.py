"""Compressed baked files, and quantised and compressed glTF files."""

import json
import struct as binary

import numpy as np
import pytest
from support.api import (
    ASSETS,
    MB,
    ROOT,
    Model,
    check,
    data,
    data_files,
    lib,
    load,
    parse,
    refused,
    struct,
    tool,
)
from support.baking import descriptions, saved
from support.gltf import everything, stage
from support.lods import (
    LIBRARY,
    bending_hill,
    bumpy,
    bumpy_obj,
    lods,
    rotation_free,
    triangles,
    with_lods,
)
from support.materials import layered
from support.nodes import KEEP
from support.peers import validator_errors
from support.poses import Pose, assert_like_three, moments, posed_corners
from support.samples import triangle_buffer

COMPRESSED, QUANTIZED = MB.SAVE_COMPRESSED, MB.SAVE_QUANTIZED


def save(model, path, flags):
    check(lib.meshbufSave(model.handle, bytes(path), struct("MeshbufSaveOptions", flags=flags)))
    return path.read_bytes()


def reduced(model):
    return Model(lib.meshbufReduceKeys, model.handle, 0, 0)


MODELS = {
    "every kind of key": lambda: parse(everything().glb()),
    "keys in shorts": lambda: reduced(load(ASSETS / "runner.iqm")),
    "rows of keys": lambda: load(ASSETS / "robot.iqm"),
    "frames": lambda: load(ASSETS / "walker.mm3d"),
    "kept scene": lambda: parse(stage().glb(), flags=KEEP),
    "levels": lambda: with_lods(parse(bending_hill().glb())),
    "bytes, lines and points": lambda: with_lods(
        parse(bumpy_obj(9) + "\nl 1 2 3\np 4", LIBRARY, indexSize=1)
    ),
    "wide indices": lambda: bumpy(indexSize=4),
    "no indices": lambda: parse(triangle_buffer(())),
}


def assert_loses_nothing(model, folder):
    plain, packed = (
        parse(saved(model, folder / "a.mbuf")),
        parse(save(model, folder / "b.mbuf", COMPRESSED)),
    )
    assert descriptions(packed) == descriptions(plain)
    assert packed.raw(lib.meshbufGetVertexData) == plain.raw(lib.meshbufGetVertexData)
    assert packed.info.indexSize == plain.info.indexSize
    others = 3 * plain.info.triangleCount
    assert (packed.indices()[others:] == plain.indices()[others:]).all()
    for level in range(plain.info.lodCount if plain.info.indexSize else 0):
        assert rotation_free(triangles(packed, level)) == rotation_free(triangles(plain, level))
        assert lods(packed)[level].error == lods(plain)[level].error
    for moment in moments(plain, 4):
        assert (Pose(packed, *moment).matrices() == Pose(plain, *moment).matrices()).all()


@pytest.mark.parametrize("name", MODELS)
def test_a_compressed_baked_file_loses_nothing(name, tmp_path):
    assert_loses_nothing(MODELS[name](), tmp_path)


def test_the_knight_shrinks_and_loses_nothing(tmp_path):
    tool("bake", data("gltf/knight.glb"), tmp_path / "knight.mbuf")
    assert_loses_nothing(load(tmp_path / "knight.mbuf", textures=MB.TEXTURES_ENCODED), tmp_path)
    assert (tmp_path / "b.mbuf").stat().st_size < 0.65 * (tmp_path / "a.mbuf").stat().st_size


def test_older_readers_find_a_newer_version_and_no_triangles(tmp_path):
    file = save(bumpy(), tmp_path / "m.mbuf", COMPRESSED)
    assert binary.unpack_from("<I", file, file.index(b"meshbuf\x1a") + 8) == (2,)
    _, vertex_bytes, _, index_bytes, index_count = binary.unpack_from("<5I", file, 6)
    assert (vertex_bytes, index_bytes, index_count) == (0, 0, 0)
    assert parse(file).meta(MB.META_NUM_INDICES) == 6 * 32 * 32


def test_decoding_is_bounded(tmp_path):
    file = bytearray(save(bumpy(), tmp_path / "m.mbuf", COMPRESSED))
    refused(MB.ERROR_TOO_LARGE, "unpacked bytes", parse, file, maxUnpackedBytes=1000)
    binary.pack_into("<I", file, file.index(b"PACK") + 16, 2**32 - 1)
    refused(MB.ERROR_MALFORMED, "PACK chunk.*cannot hold 4294967295 elements", parse, file)


def test_it_combines_with_zstandard(tmp_path):
    sizes = []
    for flags in [], ["--compress"], ["--compress", "--zstd"]:
        tool("bake", ASSETS / "runner.iqm", tmp_path / "m.mbuf", *flags)
        sizes.append((tmp_path / "m.mbuf").stat().st_size)
        assert load(tmp_path / "m.mbuf").area() == pytest.approx(
            load(ASSETS / "runner.iqm").area(), 1e-3
        )
    assert sizes[0] > sizes[1] > sizes[2]


@pytest.mark.parametrize("name, flags", [("m.obj", COMPRESSED), ("m.mbuf", QUANTIZED)])
def test_a_format_that_cannot_do_it_says_so(name, flags, tmp_path):
    refused(MB.ERROR_INVALID_ARGUMENT, "only.*glb", save, bumpy(9), tmp_path / name, flags)
    assert not list(tmp_path.iterdir())


def assert_exports(model, flags, folder):
    """It is valid, close to the plain export, and the same to three.js. Returns its JSON."""
    plain, file = parse(save(model, folder / "a.glb", 0)), save(model, folder / "b.glb", flags)
    assert validator_errors(folder / "b.glb") == []
    written = parse(file)
    assert written.warnings == plain.warnings
    size = np.abs(plain.bounds()).max()
    for moment in [(-1,), *list(moments(plain, 3))[:12]]:
        for target, most in ("positions", 3e-4 * size), ("normals", 0.03):
            if target == "positions" or "normal" in plain.attributes:
                ours, theirs = (
                    np.sort(posed_corners(own, *moment, target=target), 1)
                    for own in (written, plain)
                )
                assert np.abs(ours - theirs).max() <= (most if flags & QUANTIZED else 0), (
                    target,
                    moment,
                )
    if "texcoord" in plain.attributes:
        ours, theirs = (np.sort(own.corners(MB.VERT_TEX0_ID, 2), 1) for own in (written, plain))
        assert np.abs(ours - theirs).max() < 1e-5
    if not any("strongest four" in own for own in plain.warnings):
        assert_like_three(written, folder / "b.glb")
    return json.loads(file[20 : 20 + binary.unpack_from("<I", file, 12)[0]])


@pytest.mark.parametrize("flags", [QUANTIZED, COMPRESSED, QUANTIZED | COMPRESSED])
@pytest.mark.parametrize("name", MODELS)
def test_a_gltf_file_stays_valid_and_poses_the_same(name, flags, tmp_path):
    assert_exports(MODELS[name](), flags, tmp_path)


@pytest.mark.parametrize(
    "name",
    data_files("gltf/fox.glb")
    + data_files("mm3d/wild16*.mm3d")
    + data_files("gltf/materials/Normal*/*.gltf"),
)
def test_so_do_real_models(name, tmp_path):
    assert_exports(
        load(data(name), flags=MB.LOAD_GENERATE_TANGENTS), QUANTIZED | COMPRESSED, tmp_path
    )


def test_a_gltf_file_requires_what_it_uses_and_shrinks(tmp_path):
    document = assert_exports(bumpy(65), QUANTIZED | COMPRESSED, tmp_path)
    assert document["extensionsRequired"] == ["EXT_meshopt_compression", "KHR_mesh_quantization"]
    attributes = document["meshes"][0]["primitives"][0]["attributes"]
    kinds = {name: document["accessors"][own]["componentType"] for name, own in attributes.items()}
    assert kinds == dict(POSITION=5122, NORMAL=5120, TEXCOORD_0=5123)
    sizes = []
    for flags in [], ["--quantize"], ["--compress"]:
        tool("convert", tmp_path / "a.glb", tmp_path / "c.glb", *flags)
        sizes.append((tmp_path / "c.glb").stat().st_size)
    assert sizes[1] < 0.7 * sizes[0] and sizes[2] < 0.25 * sizes[0]


def test_the_seeds_have_the_new_chunks():
    for name, tags in ("lods.mbuf", [b"LODS"]), ("compressed.mbuf", [b"LODS", b"PACK", b"ANIM\3"]):
        file = (ROOT / "tests/seeds" / name).read_bytes()
        assert all(tag in file for tag in tags) and parse(file).info.lodCount == 2


def test_no_node_scales_a_mesh_with_a_volume(tmp_path):
    document = assert_exports(
        parse(layered().glb(), flags=MB.LOAD_GENERATE_TANGENTS), QUANTIZED, tmp_path
    )
    assert not any("scale" in node for node in document["nodes"])
