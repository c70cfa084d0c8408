"""Compressed textures in KTX, KTX2, DDS and PVR files."""

import io
import struct

import numpy as np
import pytest
from PIL import Image
from support.api import MB, NULL, lib, parse, pixels, tool
from support.containers import FORMATS, WRITERS, dds, ktx, ktx2, levels_of, noise, pvr
from support.samples import as_rgba, encode, pattern, quad, write_tree

LIBRARY = {"model.mtl": "newmtl m\nmap_Kd t"}


def textured(file):
    return parse(quad(), LIBRARY | {"t": file})


CASES = [
    (kind, name)
    for column, kind in enumerate(WRITERS)
    for name, numbers in FORMATS.items()
    if numbers[column] is not None
]


@pytest.mark.parametrize("kind, name", CASES)
def test_blocks_load_as_they_are_with_their_levels(kind, name):
    for width, height, count in (32, 8, None), (16, 16, 2) if "pvrtc" in name else (13, 22, 2):
        levels = noise(name, width, height, count)
        model = textured(WRITERS[kind](name, width, height, levels))
        image = model.image()
        assert model.warnings == [] and levels_of(model) == levels
        assert (image.blockFormat, image.levelCount) == (FORMATS[name][0], len(levels))
        assert (image.width, image.height, image.channels) == (width, height, 0)


def test_byte_order_supercompression_and_orientation():
    levels = noise("bc1", 16, 8)
    files = [ktx("bc1", 16, 8, levels, True, ">"), ktx2("bc1", 16, 8, levels, True, packed=True)]
    for model in map(textured, [*files, pvr("bc1", 16, 8, levels, True)]):
        assert levels_of(model) == levels and model.image().bottomRowFirst


def test_bc1_without_alpha_is_black_where_bc1_is_clear():
    block = [bytes(4) + b"\xff" * 4]
    assert textured(ktx("bc1", 4, 4, block)).materials[0].alphaMode == MB.ALPHA_MASK
    assert textured(ktx2("bc1rgb", 4, 4, block)).materials[0].alphaMode == MB.ALPHA_OPAQUE


@pytest.mark.parametrize(
    "name, channel_type, expected",
    [("eac_r", 1, 0), ("eac_r", 2, 0x9270), ("bc6h", 12, 0x8E8E), ("bc6h", 13, 0x8E8F)],
)
def test_signed_channels_are_never_read_as_unsigned(name, channel_type, expected):
    image = textured(pvr(name, 4, 4, noise(name, 4, 4), channel_type=channel_type)).image()
    assert (image.blockFormat if image else 0) == expected


def test_a_dds_file_of_signed_pixels_is_named():
    file = bytearray(encode(pattern(4, 4, 4), "dds"))
    file[82] |= 8
    assert "signed channels" in textured(file).warnings[0]


def test_a_packed_level_that_is_smaller_than_its_image_costs_no_memory():
    file = ktx2("bc1", 8192, 8192, [bytes(8)], packed=True)
    model = parse(quad(), LIBRARY | {"t": file}, maxMemory=1 << 20)
    assert "declares 8 bytes of 33554432" in model.warnings[0]


def test_plain_pixels_load_as_pixels():
    for channels in 1, 2, 3, 4:
        expected = pattern(5, 3, channels)
        assert (pixels(textured(encode(expected, "dds")).image()) == expected).all()
    rows = np.pad(pattern(5, 3, 3)[::-1].reshape(3, 15), [(0, 0), (0, 1)])
    found = textured(ktx("rgb", 5, 3, [rows.tobytes()], upwards=True))
    assert (pixels(found.image()) == pattern(5, 3, 3)).all()


def with_words(file, at, *words):
    return file[:at] + struct.pack(f"<{len(words)}I", *words) + file[at + 4 * len(words) :]


def plain_ktx(body, gl_format):
    return with_words(ktx("rgb", 4, 2, [body]), 24, gl_format)


def plain_ktx2(body, vulkan_format):
    return with_words(ktx2("bc1", 4, 2, [body]), 12, vulkan_format)


def plain_dxgi(body, dxgi_format):
    return with_words(dds("bc1", 4, 2, [body]), 128, dxgi_format)


def plain_dds(body, fields):
    return with_words(dds("bc1", 4, 2, [])[:128], 80, *fields) + body


def plain_pvr(body, names):
    file = pvr("bc1", 4, 2, [body])
    return file[:8] + struct.pack("4s4s", names, b"\x08" * len(names)) + file[16:]


@pytest.mark.parametrize(
    "write, code, stored",
    [
        (plain_ktx, 0x1903, "l"),
        (plain_ktx, 0x190A, "la"),
        (plain_ktx, 0x80E0, "bgr"),
        (plain_ktx, 0x1908, "rgba"),
        (plain_ktx, 0x80E1, "bgra"),
        *zip([plain_ktx2] * 5, [9, 23, 30, 37, 44], "l rgb bgr rgba bgra".split(), strict=True),
        *zip([plain_dxgi] * 4, [28, 61, 87, 88], "rgba l bgra bgrx".split(), strict=True),
        (plain_dds, (0x40, 0, 24, 0xFF, 0xFF00, 0xFF0000, 0), "rgb"),
        (plain_dds, (0x41, 0, 32, 0xFF, 0xFF00, 0xFF0000, 0xFF000000), "rgba"),
        (plain_dds, (0x40, 0, 32, 0xFF, 0xFF00, 0xFF0000, 0), "rgbx"),
        (plain_dds, (0x40, 0, 32, 0xFF0000, 0xFF00, 0xFF, 0), "bgrx"),
        *[(plain_pvr, it.encode(), it) for it in "l la rgb rgba bgra".split()],
    ],
)
def test_each_order_of_plain_channels(write, code, stored):
    body = np.arange(1, 1 + 8 * len(stored), dtype="u1").reshape(2, 4, -1)
    expected = body[..., [stored.index(it) for it in "lrgba" if it in stored]]
    assert np.array_equal(pixels(textured(write(body.tobytes(), code)).image()), expected)


@pytest.mark.parametrize(
    "code, name", [(b"DXT3", "bc2"), (b"ATI1", "bc4"), (b"BC5U", "bc5"), (b"ETC1", "etc1")]
)
def test_the_four_letter_codes_of_dds(code, name):
    [level] = noise(name, 4, 2, 1)
    model = textured(plain_dds(level, (4, int.from_bytes(code, "little"))))
    assert model.image().blockFormat == FORMATS[name][0] and levels_of(model) == [level]


@pytest.mark.parametrize("code, mode", [("DXT1", MB.ALPHA_OPAQUE), ("DXT5", MB.ALPHA_BLEND)])
def test_a_dds_file_of_another_writer_decodes_as_there_and_sets_the_alpha_mode(
    code, mode, tmp_path
):
    file = encode(pattern(12, 8, 3 + (code == "DXT5")), "dds", pixel_format=code)
    model = textured(file)
    assert model.materials[0].alphaMode == mode
    assert lib.meshbufSave(model.handle, bytes(tmp_path / "out.obj"), NULL) == MB.OK
    expected = as_rgba(np.array(Image.open(io.BytesIO(file)))).astype(int)
    assert np.abs(as_rgba(np.array(Image.open(tmp_path / "out_t.png"))) - expected).max() <= 1


@pytest.mark.parametrize("kind", WRITERS)
def test_a_cut_or_changed_file_is_a_warning(kind):
    file = WRITERS[kind]("bc3", 8, 8, noise("bc3", 8, 8))
    for size in range(len(file)):
        model = textured(file[:size])
        assert not model.image() and 'texture "t" cannot be used' in model.warnings[0], size
    for at in range(len(file) - 64):
        model = textured(file[:at] + b"\xff" + file[at + 1 :])
        assert bool(model.image()) != bool(model.warnings)


def test_basis_is_named_and_convert_copies_a_container(tmp_path):
    file = ktx2("bc1", 4, 4, noise("bc1", 4, 4))
    assert "colour model 0" in textured(file[:12] + bytes(4) + file[16:]).warnings[0]
    write_tree(tmp_path, LIBRARY | {"t": file, "in.obj": quad()})
    tool("convert", tmp_path / "in.obj", tmp_path / "out.obj")
    assert (tmp_path / "out_t.ktx2").read_bytes() == file
