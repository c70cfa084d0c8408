"""Load options, images and progress."""

import os
import threading

import numpy as np
import pytest
from support.api import MB, NULL, ffi, lib, parse, pixels, refused, text
from support.samples import TRIANGLE, encode, grid, pattern, quad, solid, triangle_buffer


def textured(image, **options):
    return parse(quad(), {"model.mtl": "newmtl m\nmap_Kd t.dat", "t.dat": image}, **options)


FORMATS = [
    *[("png", channels, {}) for channels in (1, 2, 3, 4)],
    *[
        ("tga", n, dict(rle=rle, orientation=way))
        for n in (1, 2, 3, 4)
        for rle, way in [(0, 1), (1, -1)]
    ],
    ("bmp", 3, {}),
    ("jpeg", 1, dict(quality=100)),
    ("jpeg", 3, dict(quality=100, subsampling=0, progressive=True)),
]


@pytest.mark.parametrize("kind, channels, options", FORMATS)
def test_images_are_told_by_content_and_come_top_row_first(kind, channels, options):
    expected = pattern(7, 5, channels)
    model = textured(encode(expected, kind, **options))
    assert np.abs(pixels(model.image()).astype(int) - expected).max() <= (
        4 if kind == "jpeg" else 0
    )


@pytest.mark.parametrize("kind", ["png", "tga", "bmp", "jpeg"])
def test_a_cut_image_leaves_its_slot_empty_with_a_warning(kind):
    file = encode(np.random.default_rng(0).integers(0, 255, (32, 32, 3)), kind)
    for length in (0, 3, 30, len(file) * 3 // 4):
        model = textured(file[:length])
        assert model.texture().image == -1, length
        assert model.warnings[0].startswith('model.mtl:2: texture "t.dat" cannot be used')


def test_images_can_be_skipped_or_left_encoded():
    skipped = textured(solid(1), textures=MB.TEXTURES_SKIP)
    assert (text(skipped.texture().path), skipped.info.imageCount, skipped.warnings) == (
        "t.dat",
        0,
        [],
    )
    model = textured(b"any bytes", textures=MB.TEXTURES_ENCODED)
    assert (model.image().channels, ffi.buffer(model.image().data, model.image().size)[:]) == (
        0,
        b"any bytes",
    )


def test_a_replaced_texture_makes_a_new_model_that_shares_the_old_data():
    old = textured(solid(1))
    new = old.with_texture(0, MB.SLOT_DIFFUSE, pattern(3, 9, 4))
    assert lib.meshbufGetVertexData(old.handle, NULL) == lib.meshbufGetVertexData(new.handle, NULL)
    assert (old.image().height, old.materials[0].alphaMode) == (1, MB.ALPHA_OPAQUE)
    del old
    assert (new.image().height, new.materials[0].alphaMode, new.info.imageCount) == (
        9,
        MB.ALPHA_BLEND,
        1,
    )
    bare = parse(triangle_buffer()).with_texture(-1, MB.SLOT_NORMAL, solid(5))
    assert bare.meshes[0].material == 0 and pixels(bare.image(slot=MB.SLOT_NORMAL)).item() == 5
    refused(
        MB.ERROR_INVALID_ARGUMENT, "material 1 is out of range", new.with_texture, 1, 0, solid(5)
    )
    refused(MB.ERROR_UNKNOWN_FORMAT, "not a PNG", new.with_texture, 0, 0, b"text")


@pytest.mark.parametrize("source", range(3))
@pytest.mark.parametrize("target", range(3))
def test_up_axis_is_a_rotation_that_takes_up_to_up(source, target):
    body = "v 1 0 0\nv 0 1 0\nv 0 0 1\nvn 1 0 0\nvn 0 1 0\nvn 0 0 1\nf 1//1 2//2 3//3"
    model = parse(body, fileUpAxis=MB.AXIS_X + source, upAxis=MB.AXIS_X + target, scale=3)
    turn = model.decode(MB.VERT_NORM_ID)
    assert np.linalg.det(turn) == 1 and turn[source, target] == 1
    assert np.array_equal(model.decode(MB.VERT_POSN_ID), 3 * turn)
    assert np.array_equal(model.bounds(), [3 * turn.min(axis=0), 3 * turn.max(axis=0)])
    assert model.info.upAxis == MB.AXIS_X + target


def test_recentring_keeps_millimetres_at_survey_scale():
    body = "v 500000.001 5400000.002 30\nv 500002.001 5400000.002 30\nv 500000.001 5400000.006 30\n"
    model = parse(body + "v 0 0 0\nf 1 2 3", flags=MB.LOAD_RECENTER, upAxis=MB.AXIS_Z)
    assert list(model.info.offset) == pytest.approx([500001.001, -30, 5400000.004], abs=1e-8)
    assert model.corners()[0] == pytest.approx(
        np.array([[-1, 0, -0.002], [1, 0, -0.002], [-1, 0, 0.002]]), abs=1e-8
    )
    buffer = parse(triangle_buffer(), flags=MB.LOAD_RECENTER)
    assert list(buffer.info.offset) == buffer.bounds()[1].tolist() == [0.5, 0.5, 0]


def test_uv_origin():
    body = TRIANGLE + "vt 0.5 1e-20\nf 1/1 2/1 3/1"
    assert parse(body).decode(MB.VERT_TEX0_ID, 2)[0].tolist() == [0.5, 1]
    model = parse(body, uvOrigin=MB.UV_BOTTOM_LEFT)
    assert model.decode(MB.VERT_TEX0_ID, 2)[0, 1] == np.float32(1e-20)
    assert model.info.uvOrigin == MB.UV_BOTTOM_LEFT


@pytest.mark.parametrize("origin", [MB.UV_TOP_LEFT, MB.UV_BOTTOM_LEFT])
def test_the_bitangent_points_to_the_top_of_the_image(origin):
    model = parse(quad(), flags=MB.LOAD_GENERATE_TANGENTS, uvOrigin=origin)
    assert np.allclose(model.decode(MB.VERT_TANS_ID, 4), [1, 0, 0, 1])
    assert np.allclose(model.decode(MB.VERT_BTAN_ID), [0, 1, 0])
    assert model.attributes["tangent"].generated and model.layout.signPack == MB.PACK_TANS_W


def test_tangents_need_texture_coordinates_but_bring_normals():
    model = parse(triangle_buffer(), flags=MB.LOAD_GENERATE_TANGENTS)
    assert (
        np.allclose(model.decode(MB.VERT_NORM_ID), [0, 0, 1]) and "no tangents" in model.warnings[0]
    )
    refused(MB.ERROR_NOT_FOUND, "no attribute 3", model.decode, MB.VERT_TANS_ID)


def test_index_width():
    assert [parse("v 0 0 0\n" * count).info.indexSize for count in (65535, 65536)] == [2, 4]
    for size in (1, 2, 4):
        model = parse(triangle_buffer(()), indexSize=size)
        assert model.raw(lib.meshbufGetIndexData) == np.arange(3, dtype=f"u{size}").tobytes()
    refused(MB.ERROR_TOO_LARGE, "289 vertices do not fit 8-bit", parse, grid(17), indexSize=1)


def test_the_shortcode_of_other_formats_describes_their_layout():
    assert parse(quad()).meta(MB.META_SHORTCODE) == 0x80CCC040
    assert parse(TRIANGLE, indexSize=4).meta(MB.META_SHORTCODE) == 0xB000C040


@pytest.fixture(scope="module")
def large():
    library = "newmtl m\nmap_Kd a.png\nmap_Ks b.png"
    return quad() + grid(200), {"model.mtl": library, "a.png": solid(1), "b.png": solid(2)}


def with_progress(report):
    return ffi.callback("MeshbufProgressCallback", lambda _, fraction: int(bool(report(fraction))))


@pytest.mark.parametrize("threads", [1, 4])
def test_progress_rises_on_the_calling_thread_and_one_thread_starts_none(large, threads):
    def running():
        return len(os.listdir("/proc/self/task"))

    calls, before = [], running()
    report = with_progress(lambda share: calls.append((share, threading.get_ident(), running())))
    model = parse(*large, threads=threads, progress=report)
    shares, callers, counts = zip(*calls, strict=True)
    assert list(shares) == sorted(shares) and (shares[0], shares[-1]) == (0, 1)
    assert set(callers) == {threading.get_ident()}
    assert max(counts) < before + 2 * threads - 1
    assert model.raw(lib.meshbufGetVertexData) == parse(*large).raw(lib.meshbufGetVertexData)


def test_every_progress_call_can_cancel(large):
    calls = []
    parse(*large, threads=1, progress=with_progress(calls.append))
    assert len(calls) > 20
    for stop in range(len(calls)):
        answers = iter([False] * stop + [True])
        report = with_progress(lambda _, answers=answers: next(answers))
        refused(MB.ERROR_CANCELLED, "cancelled", parse, *large, threads=1, progress=report)
    report = with_progress(lambda share: share > 0)
    refused(MB.ERROR_CANCELLED, "cancelled", parse, *large, threads=4, progress=report)


@pytest.mark.parametrize("channels, bits", [(3, 8), (4, 1)])
def test_a_tga_with_a_wrong_count_of_alpha_bits(channels, bits):
    file = bytearray(encode(pattern(7, 5, channels), "tga"))
    file[17] = file[17] & 0xF0 | bits
    assert np.array_equal(pixels(textured(file).image()), pattern(7, 5, channels))


def test_tangents_at_the_hub_of_a_fan_and_in_a_model_of_many_shares():
    count, angles = 40_000, np.linspace(0, 2 * np.pi, 40_000, endpoint=False)
    points = [(0, 0), *zip(100 * np.cos(angles), 100 * np.sin(angles), strict=True)]
    lines = [f"v {x:.6f} {y:.6f} 0\nvt {y:.6f} {-x:.6f}" for x, y in points] + ["vn 0 0 1"]
    ring = [(1, 2 + at, 2 + (at + 1) % count) for at in range(count)]
    body = "\n".join(lines + ["f " + " ".join(f"{n}/{n}/1" for n in face) for face in ring])
    one, many = (parse(body, flags=MB.LOAD_GENERATE_TANGENTS, threads=n) for n in (1, 3))
    assert one.raw(lib.meshbufGetVertexData) == many.raw(lib.meshbufGetVertexData)
    assert np.allclose(one.decode(MB.VERT_TANS_ID, 4), [0, 1, 0, 1], atol=0.01)
    assert (one.indices() == one.indices()[0]).sum() == count


def test_fans_that_share_only_their_hub_keep_their_own_tangents():
    lines, angles = ["v 0 0 0\nvt 0 0\nvn 0 0 1"], np.linspace(0.1, 3, 41)
    for fan, side in enumerate([1, -1]):
        for x, y in side * np.stack([np.cos(angles), np.sin(angles)], 1):
            lines.append(f"v {x} {y} 0\nvt {(x, y)[fan]} {(y, -x)[fan]}")
        rim = range(2 + 41 * fan, 42 + 41 * fan)
        lines += [f"f 1/1/1 {n}/{n}/1 {n + 1}/{n + 1}/1" for n in rim]
    tangents = parse("\n".join(lines), flags=MB.LOAD_GENERATE_TANGENTS).corners(MB.VERT_TANS_ID)
    assert np.allclose(tangents[:40], [1, 0, 0], atol=1e-4)
    assert np.allclose(tangents[40:], [0, 1, 0], atol=1e-4)
