"""WebP and TIFF, against Pillow's libwebp and libtiff."""

import io

import numpy as np
import pytest
from PIL import Image
from support.api import data, load, parse, pixels, tool
from support.samples import as_rgba, encode, pattern, quad, write_tree


def textured(file, **options):
    return parse(quad(), {"model.mtl": "newmtl m\nmap_Kd t", "t": file}, **options)


def assert_like_pillow(file, tolerance=0):
    model = textured(file)
    assert model.warnings == []
    expected = np.array(Image.open(io.BytesIO(file)).convert("RGBA"), int)
    assert np.abs(as_rgba(pixels(model.image())) - expected).max() <= tolerance


@pytest.mark.parametrize("channels", [3, 4])
@pytest.mark.parametrize("lossless", [False, True])
def test_webp(channels, lossless):
    assert_like_pillow(encode(pattern(11, 7, channels), "webp", lossless=lossless))


@pytest.mark.parametrize("name", ["test-lossy.webp", "test-lossless.webp"])
def test_real_webp_files(name):
    assert_like_pillow(data(f"gltf/compressed/{name}").read_bytes())


@pytest.mark.parametrize("channels", [1, 3, 4])
@pytest.mark.parametrize("compression", ["raw", "tiff_lzw", "packbits", "tiff_adobe_deflate"])
def test_tiff(channels, compression):
    assert_like_pillow(encode(pattern(11, 7, channels), "tiff", compression=compression))


def saved(image, **options):
    out = io.BytesIO()
    image.save(out, "tiff", **options)
    return out.getvalue()


@pytest.mark.parametrize("mode", ["1", "CMYK"])
def test_tiff_in_other_modes(mode):
    assert_like_pillow(saved(Image.fromarray(pattern(11, 7, 3)).convert(mode)), 1)


@pytest.mark.parametrize("mode", ["P", "LA", "F"])
def test_a_rare_kind_of_tiff_is_not_called_damaged(mode):
    file = saved(Image.fromarray(pattern(11, 7, 3)).convert(mode))
    assert "of TIFF, meshbuf reads plain grey" in textured(file).warnings[0]


def test_tiff_with_jpeg_inside():
    assert_like_pillow(saved(Image.fromarray(pattern(11, 7, 3)), compression="jpeg"), 4)


@pytest.mark.parametrize("kind, white", [("<u2", 65535), (">u2", 65535)])
def test_deep_tiff_becomes_eight_bits(kind, white):
    file = saved(Image.fromarray((np.array([[0, 0.2, 1]]) * white).astype(kind)))
    assert pixels(textured(file).image())[0, :, 0].tolist() == [0, 51, 255]


@pytest.mark.parametrize("kind", ["webp", "tiff"])
def test_a_cut_or_oversized_image_is_left_out(kind):
    file = encode(pattern(11, 7, 3), kind)
    assert "image is damaged" in textured(file[: len(file) // 2]).warnings[0]
    assert "more than the limit of 50 pixels" in textured(file, maxPixels=50).warnings[0]


@pytest.mark.parametrize("kind", ["webp", "tiff"])
@pytest.mark.parametrize("ending", ["glb", "obj", "mbuf"])
def test_the_image_survives_saving(kind, ending, tmp_path):
    image = encode(pattern(11, 7, 3), kind, lossless=True)
    files = {"model.mtl": f"newmtl m\nmap_Kd t.{kind}", f"t.{kind}": image, "in.obj": quad()}
    (tmp_path / "out").mkdir()
    tool("convert", write_tree(tmp_path, files) / "in.obj", tmp_path / f"out/out.{ending}")
    assert (pixels(load(tmp_path / f"out/out.{ending}").image()) == pattern(11, 7, 3)).all()
