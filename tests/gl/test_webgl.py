"""The rules that WebGL adds to ES, on the strict profiles."""

import numpy as np
import pytest
from support.api import MB, ROOT, check, ffi, lib, parse
from support.containers import FORMATS, ktx, noise
from support.opengl import Context, assert_alike, gl
from support.samples import encode, grid, pattern, quad
from support.strict import BLOCK_EXTENSIONS, UNPACK_FLIP_Y, UNPACK_PREMULTIPLY_ALPHA


@pytest.fixture
def webgl2(profile):
    """Makes contexts with some extensions, and closes them afterwards."""
    if profile != "webgl2-strict":
        pytest.skip("only this profile is WebGL 2")
    contexts = []

    def make(*extensions, **options):
        contexts.append(Context(profile, extensions, **options))
        return contexts[-1]

    yield make
    for context in contexts:
        context.close()


def textured(file):
    return parse(quad(), {"model.mtl": "newmtl m\nKd 1\nmap_Kd t", "t": file})


def blocks(name, width, height):
    return textured(ktx(name, width, height, noise(name, width, height)))


@pytest.mark.parametrize("extension", [None, *BLOCK_EXTENSIONS])
def test_blocks_go_up_as_they_are_exactly_where_their_extension_is(webgl2, extension):
    context = webgl2(*filter(None, [extension]))
    for name in FORMATS:
        context.upload(blocks(name, 16, 16))
    offered = set(BLOCK_EXTENSIONS.get(extension, []))
    # Grey formats would need a swizzle.
    wanted = {own[0] for name, own in FORMATS.items() if name not in ("bc4", "eac_r")}
    assert set(context.layer.block_formats) == offered & wanted


def test_srgb_blocks_need_their_own_extension(webgl2):
    s3tc = "WEBGL_compressed_texture_s3tc"
    for extensions, formats in ([s3tc], set()), ([s3tc, s3tc + "_srgb"], {0x8C4F}):
        context = webgl2(*extensions)
        context.upload(blocks("bc3", 8, 8), flags=MB.UPLOAD_SRGB)
        assert set(context.layer.block_formats) == formats


@pytest.mark.parametrize(
    "size, limit, is_kept", [((12, 8), 0, True), ((10, 6), 0, False), ((12, 8), 6, False)]
)
def test_bc_textures_go_up_only_as_whole_blocks(webgl2, size, limit, is_kept):
    context = webgl2(*BLOCK_EXTENSIONS, maxTextureSize=limit)
    picture = context.flat(context.upload(blocks("bc1", *size)), size)
    assert bool(context.layer.block_formats) == is_kept and np.ptp(picture[..., 0]) > 50


@pytest.mark.parametrize("extension", ["etc", "astc", "s3tc"])
def test_basis_becomes_what_the_browser_offers(webgl2, extension):
    context = webgl2(f"WEBGL_compressed_texture_{extension}")
    context.upload(textured((ROOT / "tests/seeds/uastc-alpha.ktx2").read_bytes()))
    assert context.layer.block_formats


@pytest.mark.parametrize("side, size", [(15, 1), (16, 1), (256, 2)])
def test_a_chosen_index_width_is_widened_if_it_would_restart(context, side, size):
    model = parse(grid(side), indexSize=size)
    assert model.info.vertexCount == side * side and model.info.indexSize == size
    gpu = context.upload(model)
    restarts = context.profile == "webgl2-strict" and side != 15
    kinds = {1: gl.UNSIGNED_BYTE, 2: gl.UNSIGNED_SHORT, 4: gl.UNSIGNED_INT}
    assert lib.meshbufGetGpuInfo(gpu).indexType == kinds[2 * size if restarts else size]
    assert (context.flat(gpu, (64, 64))[..., 3] == 255).all()


def test_the_browsers_unpacking_is_set_aside_and_restored(context):
    if not context.layer:
        pytest.skip("only a browser has these")
    hosts = {UNPACK_FLIP_Y: 1, UNPACK_PREMULTIPLY_ALPHA: 1}
    context.layer.unpacking.update(hosts)
    gpu = context.upload(textured(encode(pattern(8, 8, 3))), flags=MB.UPLOAD_IN_STEPS)
    check(lib.meshbufContinueUpload(gpu, 1 << 20, ffi.NULL))
    assert_alike(context.flat(gpu)[..., :3], pattern(8, 8, 3))
    assert context.layer.unpacking == hosts


def test_the_layer_catches_what_mesa_lets_through(webgl2):
    layer = webgl2().layer
    gl.BindTexture(gl.TEXTURE_2D, gl.make("Texture"))
    set_parameter = ffi.cast("void(*)(unsigned, unsigned, int)", layer.load("glTexParameteri"))
    set_parameter(gl.TEXTURE_2D, gl.TEXTURE_SWIZZLE_G, gl.RED)
    layer.glCompressedTexImage2D(gl.TEXTURE_2D, 0, FORMATS["bc1"][0], 6, 4, 0, 16, ffi.NULL)
    assert len(layer.violations) == 4
    layer.violations.clear()
