"""Basis Universal, against the reference transcoder."""

import struct

import numpy as np
import pytest
from support.api import (
    MB,
    NULL,
    ROOT,
    Model,
    data,
    ffi,
    info,
    lib,
    load,
    parse,
    pixels,
    refused,
    tool,
)
from support.codecs import basis_levels
from support.containers import ktx, levels_of, noise
from support.gltf import Document
from support.samples import as_rgba, quad, solid, write_tree

LIBRARY = {"model.mtl": "newmtl m\nmap_Kd t.ktx2"}
SEEDS = ["etc1s", "etc1s-alpha", "uastc", "uastc-alpha"]

# GL's enum, and the reference transcoder's number.
BC1, BC3, BC5, BC7 = (0x83F0, 2), (0x83F3, 3), (0x8DBD, 5), (0x8E8C, 6)
ETC1, ETC2, ETC2_ALPHA, ASTC = (0x8D64, 0), (0x9274, 0), (0x9278, 1), (0x93B0, 10)
RGBA = 13


def seed(name):
    return (ROOT / f"tests/seeds/{name}.ktx2").read_bytes()


def textured(file, **options):
    return parse(quad(), LIBRARY | {"t.ktx2": file}, **options)


def transcoded(model, *formats):
    enums = [enum for enum, _ in formats]
    return Model(lib.meshbufTranscodeImages, model.handle, enums or NULL, len(enums), 0)


@pytest.mark.parametrize("name", SEEDS)
def test_a_basis_texture_stays_its_file(name):
    model = textured(seed(name))
    image = model.image()
    assert model.warnings == [] and ffi.buffer(image.data, image.size)[:] == seed(name)
    assert (image.width, image.height, image.channels, image.blockFormat) == (20, 12, 0, 0)
    assert model.materials[0].alphaMode == (MB.ALPHA_BLEND if "alpha" in name else MB.ALPHA_OPAQUE)


def assert_like_reference(file, has_alpha):
    model = textured(file)
    formats = [BC3, BC7, ETC2_ALPHA] + ([] if has_alpha else [BC1, ETC1, ETC2])
    for format in formats:
        own = transcoded(model, format)
        assert own.image().blockFormat == format[0]
        assert levels_of(own) == basis_levels(file, format[1]), hex(format[0])
    expected = basis_levels(file, RGBA)[0]
    assert as_rgba(pixels(transcoded(model).image())).tobytes() == expected
    # From ETC1S, the reference's ASTC is the less exact, so pixels are the measure.
    decoded = pixels(transcoded(transcoded(model, ASTC)).image()).ravel().astype(int)
    assert np.abs(decoded - np.frombuffer(expected, "u1")).mean() < 1.5


@pytest.mark.parametrize("name", SEEDS)
def test_every_format_is_that_of_the_reference_transcoder(name):
    assert_like_reference(seed(name), "alpha" in name)


@pytest.mark.parametrize("name", ["2d_etc1s.ktx2", "2d_uastc.ktx2"])
def test_real_files_are_transcoded_like_the_reference(name):
    assert_like_reference(data(f"gltf/compressed/{name}").read_bytes(), False)


@pytest.mark.parametrize(
    "name, offered, chosen",
    [
        ("etc1s", [BC1, BC7, ASTC, ETC2], ETC2),
        ("etc1s", [BC1, BC7], BC7),
        ("etc1s-alpha", [BC1, ETC1, BC3], BC3),
        ("uastc", [BC1, BC7, ASTC, ETC2], ASTC),
        ("uastc-alpha", [BC1, ETC1, (12345, 0)], (0, 0)),
    ],
)
def test_the_best_of_the_offered_formats_is_chosen(name, offered, chosen):
    assert transcoded(textured(seed(name)), *offered).image().blockFormat == chosen[0]


def test_other_blocks_stay_if_they_are_offered_and_else_become_pixels():
    levels = noise("bc3", 8, 8)
    model = textured(ktx("bc3", 8, 8, levels))
    assert levels_of(transcoded(model, BC3)) == levels
    assert transcoded(model, BC7).image().channels == 4
    refused(
        MB.ERROR_INVALID_ARGUMENT,
        "formats",
        Model,
        lib.meshbufTranscodeImages,
        model.handle,
        NULL,
        1,
        0,
    )


@pytest.mark.parametrize("name, sample, channel", [("etc1s-alpha", 1, 4), ("uastc-alpha", 0, 5)])
def test_two_channels_become_red_and_green(name, sample, channel):
    file = bytearray(seed(name))
    file[struct.unpack_from("<I", file, 48)[0] + 31 + 16 * sample] = channel
    model, rgba = textured(file), pixels(transcoded(textured(seed(name))).image())
    assert model.materials[0].alphaMode == MB.ALPHA_OPAQUE
    assert levels_of(transcoded(model, BC7, BC5)) == basis_levels(seed(name), BC5[1])
    assert (pixels(transcoded(model, BC7).image())[..., :2] == rgba[..., [0, 3]]).all()


def test_a_false_size_is_never_allocated():
    file = bytearray(seed("uastc-alpha"))
    struct.pack_into("<Q", file, 96, 1 << 60)
    assert textured(file).warnings == []
    struct.pack_into("<2I", file, 20, 1 << 16, 1 << 16)
    assert "more than the limit" in textured(file).warnings[0]
    assert "the texture is cut" in textured(seed("etc1s")[:-1]).warnings[0]


@pytest.mark.parametrize("extension", ["KHR_texture_basisu", "EXT_texture_webp"])
@pytest.mark.parametrize("has_plain, is_required", [(False, False), (True, True), (True, False)])
def test_a_plain_image_comes_first_unless_the_extension_is_required(
    extension, has_plain, is_required
):
    file = Document(extensionsUsed=[extension], extensionsRequired=[extension] * is_required)
    for image in seed("etc1s"), solid(1, 2, 3):
        file.add("images", bufferView=file.view(image))
    file.add(
        "textures", extensions={extension: dict(source=0)}, **dict(source=1) if has_plain else {}
    )
    file.add("materials", pbrMetallicRoughness=dict(baseColorTexture=dict(index=0)))
    file.add("nodes", mesh=file.mesh(material=0))
    model = parse(file.glb())
    assert model.warnings == []
    assert model.image().width == (1 if has_plain and not is_required else 20)


@pytest.mark.parametrize("name", ["etc1s", "uastc-alpha"])
def test_basis_is_baked_as_it_is_or_as_blocks_and_exported_as_pixels(name, tmp_path):
    source = write_tree(tmp_path, LIBRARY | {"t.ktx2": seed(name), "in.obj": quad()}) / "in.obj"
    assert info(source)["materials"][0]["textures"]["diffuse"]["blocks"] == "basis"
    tool("bake", source, tmp_path / "kept.mbuf")
    image = load(tmp_path / "kept.mbuf").image()
    assert image.width == 20 and ffi.buffer(image.data, image.size)[:] == seed(name)
    tool("bake", source, tmp_path / "pixels.mbuf", "--textures", "pixels")
    assert load(tmp_path / "pixels.mbuf").image().channels >= 3
    tool("bake", source, tmp_path / "bc.mbuf", "--textures", "bc")
    assert load(tmp_path / "bc.mbuf").image().blockFormat in (0x83F1, BC3[0])
    tool("convert", source, tmp_path / "out.glb")
    exported = as_rgba(pixels(load(tmp_path / "out.glb").image()))
    assert exported.tobytes() == basis_levels(seed(name), RGBA)[0]
