"""Compressed textures on the GPU, and decoded on the CPU where it lacks them."""

import numpy as np
import pytest
from PIL import Image
from support.api import ASSETS, MB, NULL, ROOT, Model, ffi, lib, load, parse, text, tool
from support.containers import FORMATS, ktx, noise
from support.opengl import assert_alike, gl
from support.samples import as_rgba, quad, write_tree
from support.scene import mapped_files

LIBRARY = "newmtl m\nKd 1\nmap_Kd t"


def textured(file, **options):
    return parse(quad(), {"model.mtl": LIBRARY, "t": file}, **options)


def shown(context, model, size):
    """All four channels, whatever the material's alpha mode."""
    fragment = "uniform sampler2D uDiffuseMap; uniform vec4 uDiffuseTransform; IN vec2 uv;"
    fragment += "void main() { vec4 t = uDiffuseTransform;"
    fragment += "pixel = SAMPLE(uDiffuseMap, uv * t.xy + t.zw); }"
    vertex = "OUT vec2 uv; void main() { uv = meshbufTexCoord();"
    vertex += "gl_Position = vec4(meshbufPosition(), 1); }"
    program = context.program(text(lib.meshbufGetGlsl(model.handle)) + vertex, fragment)
    return context.flat(context.upload(model), size, MB.DRAW_KEEP_RASTER_STATE, program=program)


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("upwards, origin", [(False, 0), (True, 0), (False, MB.UV_BOTTOM_LEFT)])
def test_the_gpu_shows_what_the_cpu_decodes(context, name, upwards, origin, tmp_path):
    size = 128, 64  # Enough blocks of noise to have the rarest modes.
    model = textured(ktx(name, *size, noise(name, *size), upwards), uvOrigin=origin)
    assert lib.meshbufSave(model.handle, bytes(tmp_path / "out.obj"), NULL) == MB.OK
    decoded = as_rgba(np.array(Image.open(tmp_path / "out_t.png")).reshape(*size[::-1], -1))
    if name in ("bc5", "eac_rg"):
        decoded = decoded * (1, 1, 0, 1)  # An export gives a normal map its z.
    # Decoders differ on how much of an ASTC block with a high dynamic range is shown as an error.
    assert_alike(shown(context, model, size), decoded, 3, 0.02 * name.startswith(("eac", "astc")))


def test_blocks_go_up_as_they_are(context):
    if context.es:
        pytest.skip("ES cannot read a texture back")
    levels = noise("bc3", 16, 8)
    gpu = context.upload(textured(ktx("bc3", 16, 8, levels)))
    gl.BindTexture(gl.TEXTURE_2D, lib.meshbufGetGlTexture(gpu, 0, MB.SLOT_DIFFUSE))
    for number, level in enumerate(levels):
        found = np.zeros(len(level), "u1")
        gl.GetCompressedTexImage(gl.TEXTURE_2D, number, ffi.from_buffer(found))
        assert found.tobytes() == level


def test_the_files_own_levels_are_used_even_if_some_are_missing(context):
    red, blue = (bytes([*color, *color, 0, 0, 0, 0]) for color in ([0, 0xF8], [0x1F, 0]))
    whole = textured(ktx("bc1", 8, 8, [red * 4, blue, blue, blue]))
    assert_alike(
        shown(context, whole, (4, 4)), [255, 0, 0, 255] if context.is_bare_es2 else [0, 0, 255, 255]
    )
    assert_alike(
        shown(context, textured(ktx("bc1", 8, 8, [red * 4, red])), (2, 2)), [255, 0, 0, 255]
    )
    assert_alike(shown(context, textured(ktx("bc1", 12, 6, [red * 6])), (2, 2)), [255, 0, 0, 255])


def seed(name):
    return (ROOT / f"tests/seeds/{name}.ktx2").read_bytes()


@pytest.mark.parametrize("name", ["etc1s", "etc1s-alpha", "uastc", "uastc-alpha"])
@pytest.mark.parametrize("origin", [0, MB.UV_BOTTOM_LEFT])
def test_basis_shows_its_pixels_on_any_context(context, name, origin):
    model = textured(seed(name), uvOrigin=origin)
    decoded = Model(lib.meshbufTranscodeImages, model.handle, NULL, 0, 0)
    found, expected = (shown(context, it, (20, 12)) for it in (model, decoded))
    assert np.ptp(expected[..., 0]) > 80
    assert_alike(found, expected, 20)


def test_basis_goes_up_as_blocks(context):
    if context.es:
        pytest.skip("ES cannot tell a texture's format")
    gpu = context.upload(textured(seed("uastc-alpha")))
    gl.BindTexture(gl.TEXTURE_2D, lib.meshbufGetGlTexture(gpu, 0, MB.SLOT_DIFFUSE))
    found = ffi.new("int *")
    gl.GetTexLevelParameteriv(gl.TEXTURE_2D, 2, gl.TEXTURE_INTERNAL_FORMAT, found)
    assert found[0] == FORMATS["bc7"][0]


def test_a_basis_texture_with_a_broken_smaller_level_is_drawn_from_its_first(context):
    file = bytearray(seed("uastc"))
    file[80 + 24 + 8] = 1  # The second level's length.
    whole, broken = (context.upload(textured(own)) for own in (seed("uastc"), file))
    assert not lib.meshbufGetGpuWarning(broken, 0)
    assert_alike(context.flat(broken, (64, 64)), context.flat(whole, (64, 64)), 12)


@pytest.mark.parametrize("flags", [(), ("--textures", "bc"), ("--layout", "8115507B", "--zstd")])
def test_baked_models_look_as_before(context, flags, tmp_path):
    write_tree(tmp_path, mapped_files() | {"maps.obj": quad()})
    for source in ASSETS / "lighthouse.obj", ASSETS / "robot.iqm", tmp_path / "maps.obj":
        if "--layout" in flags and source.name == "lighthouse.obj":
            continue
        tool("bake", source, tmp_path / "out.mbuf", "--generate-tangents", *flags)
        models = load(source, flags=MB.LOAD_GENERATE_TANGENTS), load(tmp_path / "out.mbuf")
        before, after = (context.picture(context.upload(it), (160, 160)) for it in models)
        assert_alike(after, before, 24 if "bc" in flags else 4, 0.02 if "bc" in flags else 0.003)
