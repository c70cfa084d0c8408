"""Textures, transparency, instancing and the host's own programs."""

import os
import subprocess
import sys

import numpy as np
import pytest
from samples import mm3d
from support import scene
from support.api import (
    MB,
    NULL,
    ROOT,
    check,
    data,
    data_files,
    ffi,
    lib,
    load,
    parse,
    refused,
    struct,
    text,
)
from support.gltf import Document
from support.opengl import ANGLE, Context, assert_alike, gl, translation
from support.samples import as_rgba, encode, pattern, quad, solid, write_tree


def with_material(statements, options=None, **images):
    files = {f"{name}.png": body for name, body in images.items()}
    return parse(quad(), {"model.mtl": "newmtl m\n" + statements, **files}, **(options or {}))


def sampling(
    context, model, declarations="uniform sampler2D uDiffuseMap;", color="SAMPLE(uDiffuseMap, uv)"
):
    main = "OUT vec2 uv; void main() { gl_Position = aPosn; uv = meshbufTexCoord(); }"
    fragment = f"IN vec2 uv; {declarations} void main() {{ pixel = {color}; }}"
    return context.program(text(lib.meshbufGetGlsl(model.handle)) + main, fragment)


def assert_shows(context, picture, expected, tolerance=1):
    """Resizing for ES 2.0 blurs the border of a ramp, and leaves its inside alone."""
    if context.profile in ("es20-lean", "es20-strict"):
        assert_alike(picture, expected, tolerance + 30)
        picture, expected, tolerance = picture[1:-1, 1:-1], expected[1:-1, 1:-1], tolerance + 4
    if picture.size:
        assert_alike(picture, expected, tolerance)


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize("origin", [MB.UV_TOP_LEFT, MB.UV_BOTTOM_LEFT])
def test_pixels_come_back_unskewed_and_the_right_way_up(context, channels, origin):
    model = with_material("map_Kd t.png", dict(uvOrigin=origin), t=encode(pattern(7, 5, channels)))
    options = dict(program=sampling(context, model), flags=MB.DRAW_KEEP_RASTER_STATE)
    assert_shows(
        context,
        context.flat(context.upload(model), (7, 5), **options),
        as_rgba(pattern(7, 5, channels)),
    )


@pytest.mark.parametrize("name", data_files("obj/cases/texture_[cdf]*/*.obj"))
def test_the_pattern_of_the_test_data_comes_back(context, name):
    model, screen = load(data(name)), parse(quad())
    gpu, canvas, program = context.upload(model), context.upload(screen), sampling(context, screen)
    assert model.materials
    for material in range(len(model.materials)):
        image = model.image(material)
        check(lib.meshbufSetGlTexture(canvas, 0, 0, lib.meshbufGetGlTexture(gpu, material, 0)))
        picture = context.flat(canvas, (image.width, image.height), program=program)
        expected = as_rgba(pattern(image.width, image.height, image.channels))
        assert_shows(context, picture, expected, 13 if text(image.file).endswith("jpg") else 1)


def test_textures_of_odd_size_repeat_or_clamp_as_asked(context):
    image = encode(pattern(6, 6, 3))
    repeated = context.flat(context.upload(with_material("map_Kd -s 2 1 t.png", t=image)), (12, 6))
    assert_alike(repeated[:, 6:], repeated[:, :6])
    assert_shows(context, repeated[:, :6], as_rgba(pattern(6, 6, 3)))
    clamped = context.flat(
        context.upload(with_material("map_Kd -clamp on -s 2 1 t.png", t=image)), (12, 6)
    )
    assert_alike(clamped[:, 7:, :1], 110, tolerance=4 * (context.profile == "es20-lean"))


def test_minified_textures_have_mipmaps_and_large_ones_are_halved(profile):
    checks = encode((np.indices((64, 64)).sum(axis=0) % 2 * 255)[..., None])
    for limit, size in [(0, (3, 3)), (32, (64, 64))]:
        context = Context(profile, maxTextureSize=limit)
        picture = context.flat(context.upload(with_material("map_Kd t.png", t=checks)), size)
        context.close()
        assert_alike(picture[..., :3], 128)


def test_cut_outs_leave_holes_in_colour_and_depth(context):
    library = "newmtl m\nKd 1 0 0\nmap_d -clamp on t.png\nnewmtl back\nKd 0 1 0"
    files = {"model.mtl": library, "t.png": encode([[[255], [0]]])}
    picture = context.flat(context.upload(parse(quad() + quad("back", 0.5), files)))
    assert (picture[4, 1].tolist(), picture[4, 6].tolist()) == ([255, 0, 0, 255], [0, 255, 0, 255])


def test_blended_meshes_come_last_and_from_far_to_near(context):
    library = "newmtl r\nKd 1 0 0\nd .5\nnewmtl g\nKd 0 1 0\nd .5\nnewmtl b\nKd 0 0 1"
    gpu = context.upload(
        parse(quad("r", -0.5) + quad("g", 0) + quad("b", 0.5), {"model.mtl": library})
    )
    assert_alike(context.flat(gpu), [128, 64, 64, 255])
    assert_alike(context.flat(gpu, flags=MB.DRAW_SKIP_BLENDED), [0, 0, 255, 255])
    assert_alike(context.flat(gpu, flags=MB.DRAW_SKIP_OPAQUE), [128, 64, 0, 191])
    assert_alike(context.flat(gpu, mesh=1), [0, 128, 0, 128])
    refused(MB.ERROR_INVALID_ARGUMENT, "mesh 3 is out of range", lib.meshbufDrawMesh, gpu, 3, NULL)


def test_solid_parts_of_a_blended_mesh_hide_its_own_far_side(context):
    image = encode([[[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 0, 100], [0, 0, 0, 100]]])
    corners = "".join(
        f"v {x} {y} {z}\n" for z in (-0.5, 0.5) for x, y in [(-1, -1), (3, -1), (-1, 3)]
    )
    body = (
        f"mtllib model.mtl\nusemtl m\n{corners}vt .125 0\nvt .375 0\nf 1/1 2/1 3/1\nf 4/2 5/2 6/2"
    )
    model = parse(body, {"model.mtl": "newmtl m\nmap_Kd t.png", "t.png": image})
    assert model.materials[0].alphaMode == MB.ALPHA_BLEND
    assert_alike(context.flat(context.upload(model)), [255, 0, 0, 255])


def test_vertex_colours_and_their_alpha(context):
    body = "".join(f"v {corner} 0 1 .5 0 .5\n" for corner in ["-1 -1", "3 -1", "-1 3"]) + "f 1 2 3"
    assert_alike(context.flat(context.upload(parse(body))), [128, 64, 0, 128])


def lit(context, model, **options):
    return context.picture(context.upload(model, **options), viewProjection=np.diag([1, 1, -1, 1]))[
        32, 32, 0
    ]


@pytest.mark.parametrize("flags", [MB.LOAD_GENERATE_TANGENTS, 0])
@pytest.mark.parametrize("origin", [MB.UV_TOP_LEFT, MB.UV_BOTTOM_LEFT])
def test_normal_maps_tilt_towards_and_away_from_the_light(context, flags, origin):
    if context.is_bare_es2 and not flags:
        pytest.skip("without derivatives a normal map needs tangents")
    options = dict(flags=flags, uvOrigin=origin)
    left, right, up, down, grey = (
        lit(context, with_material("bump n.png", options, n=solid(*color)))
        for color in [
            (40, 128, 220),
            (216, 128, 220),
            (128, 216, 220),
            (128, 40, 220),
            (40, 40, 40),
        ]
    )
    assert left > right + 30 and up > down + 30
    assert grey == lit(context, with_material(""))


def test_a_specular_map_scales_the_highlight(context):
    dull, shiny = (
        lit(context, with_material("Kd .2\nKs 1\nNs 10\nmap_Ks s.png", s=solid(v)))
        for v in (0, 255)
    )
    assert dull == lit(context, with_material("Kd .2")) and shiny > dull + 5


def test_srgb_multiplies_in_linear_space(context):
    gpu = context.upload(with_material("Kd .5\nmap_Kd t.png", t=solid(188)), flags=MB.UPLOAD_SRGB)
    assert lib.meshbufGetGpuInfo(gpu).srgbTextures == (not context.profile.startswith("es20"))
    assert_alike(context.flat(gpu)[..., :3], 92)
    assert_alike(context.flat(gpu, flags=MB.DRAW_SRGB_FRAMEBUFFER)[..., :3], 27)


def test_a_hosts_program_gets_the_documented_uniforms(context):
    model = with_material("Kd .2 0 0\nNs 4\nPr .6\nmap_Ke -o .5 0 e.png", e=solid(0, 0, 0, 50))
    declarations = "uniform vec3 uDiffuse; uniform float uShininess, uRoughness;"
    declarations += "uniform vec4 uEmissiveTransform; uniform sampler2D uEmissiveMap, uSpecularMap;"
    color = (
        "vec4(uDiffuse.r * SAMPLE(uSpecularMap, uv).r, uShininess * 0.1 * uEmissiveTransform.z, "
    )
    color += "uRoughness, SAMPLE(uEmissiveMap, uv).a)"
    gpu, program = context.upload(model), sampling(context, model, declarations, color)
    assert_alike(context.flat(gpu, program=program, firstTextureUnit=2), [51, 51, 153, 50])
    assert gl.get("GetUniformiv", program, gl.GetUniformLocation(program, b"uEmissiveMap")) == 6
    for options, message in [
        (dict(program=program, firstTextureUnit=999), "texture units"),
        (dict(program=9999), "not a program"),
        (dict(program=gl.CreateProgram()), "not linked"),
    ]:
        refused(
            MB.ERROR_INVALID_ARGUMENT,
            message,
            lib.meshbufDraw,
            gpu,
            struct("MeshbufDrawOptions", **options),
        )


@pytest.mark.parametrize("matrix", [None, "uModel", "aInstance * uModel"])
def test_instances(context, matrix):
    model, options = parse(quad()), dict(model=translation(0, 0, 0, 0.5))
    if matrix:
        more = "uniform mat4 uModel; MESHBUF_IN mat4 aInstance;"
        options["program"] = context.showing(model, "vec4(1)", f"{matrix} * aPosn", more)
    gpu, copies = context.upload(model), np.array([translation(-0.5, 0.5), translation(0.5, -0.5)])
    covered = context.flat(gpu, (4, 4), instances=copies, instanceCount=2, **options)[..., 3] > 0
    assert np.array_equal(covered, np.kron(np.eye(2), np.ones((2, 2))))
    assert np.array_equal(
        context.flat(gpu, (4, 4), **options)[..., 3] > 0, np.pad(np.ones((2, 2)), 1)
    )
    assert not context.flat(gpu, instances=copies, instanceCount=0, **options).any()


def test_instances_without_matrices(context):
    model = parse(quad())
    if context.modern:
        program = context.showing(
            model, "vec4(1)", "vec4(aPosn.x / 4.0 - 0.75 + float(gl_InstanceID), aPosn.yzw)"
        )
        picture = context.flat(context.upload(model), (4, 1), program=program, instanceCount=2)
        assert picture[0, :, 0].tolist() == [255, 0, 255, 0]
        # This program ignores the model matrix, which puts the model itself out of view.
        options = dict(program=program, instanceCount=2, model=translation(9, 0))
        culled = context.flat(context.upload(model), (4, 1), MB.DRAW_FRUSTUM_CULL, **options)
        assert (culled == picture).all()
    elif context.is_bare_es2:
        refused(
            MB.ERROR_UNSUPPORTED,
            "no instancing",
            context.flat,
            context.upload(model),
            instanceCount=2,
        )
    else:
        pytest.skip("this GLSL has no gl_InstanceID")


def test_textures_are_shared_by_resolved_file_and_freed_with_their_last_user(context, tmp_path):
    files = {"a/t.png": solid(9), "b/t.png": solid(9)}
    for folder, written in [("a", "t.png"), ("b", "t.png"), ("c", r"..\A\.\T.PNG")]:
        files |= {f"{folder}/m.obj": quad(), f"{folder}/model.mtl": f"newmtl m\nmap_Kd {written}"}
    write_tree(tmp_path, files)

    def upload(folder, **options):
        gpu = context.upload(load(tmp_path / folder / "m.obj", **options))
        return gpu, lib.meshbufGetGlTexture(gpu, 0, MB.SLOT_DIFFUSE)

    (a, shared), (_, apart), (c, respelt) = upload("a"), upload("b"), upload("c", root=tmp_path)
    assert shared == respelt != apart
    context.free(a)
    assert gl.IsTexture(shared)
    (tmp_path / "a/t.png").write_bytes(solid(200))
    assert_alike(context.flat(upload("a")[0])[..., :3], 200)
    context.free(c)
    assert not gl.IsTexture(shared) and gl.IsTexture(apart)


def test_the_hosts_own_texture_is_drawn_and_left_alive(context):
    texture = gl.make("Texture")
    gl.BindTexture(gl.TEXTURE_2D, texture)
    gl.TexImage2D(
        gl.TEXTURE_2D, 0, gl.RGB, 1, 1, 0, gl.RGB, gl.UNSIGNED_BYTE, ffi.from_buffer(b"\1\x80\xff")
    )
    gpu = context.upload(parse(quad("(null)")))
    assert_alike(context.flat(gpu), [204, 204, 204, 255])
    check(lib.meshbufSetGlTexture(gpu, -1, MB.SLOT_DIFFUSE, texture))
    assert_alike(context.flat(gpu), [1, 128, 255, 255])
    context.free(gpu)
    assert gl.IsTexture(texture)


def test_the_same_scene_gives_the_same_picture_as_on_gl_4_5(context, tmp_path):
    clean = {name: value for name, value in os.environ.items() if not name.startswith("MESA_")}
    clean.pop("MESHBUF_ANGLE", None)
    command = [sys.executable, "-m", "support.scene", "gl45", tmp_path / "expected.npz"]
    subprocess.run(
        command, cwd=ROOT / "tests", env=clean | {"PYTHONPATH": str(ROOT / "scripts")}, check=True
    )
    expected = np.load(tmp_path / "expected.npz")
    for name, picture in scene.pictures(context).items():
        assert picture[..., 3].mean() > 8, name
        # ES 2.0 decodes sRGB after filtering, and without derivatives it has to guess which side
        # of a face shows along an outline.
        tolerance = 16 if context.profile.startswith("es20") and name == "srgb" else 2
        outliers = 0.002 if context.is_bare_es2 else 0.0002
        # Another rasteriser covers other pixels along edges.
        assert_alike(picture, expected[name], tolerance, 0.005 if ANGLE else outliers)


def test_an_additive_material_adds_and_each_axis_wraps_by_itself(context):
    corners = [(x, y, z) for z in (0.5, 0) for x, y in [(-1, -1), (3, -1), (-1, 3)]]
    groups = [
        mm3d.Group("back", [0], flags=0x10),
        mm3d.Group("glow", [1], (0, 0, 1, 1), flags=0x10F),
    ]
    groups[0].color = (1, 1, 1, 1)
    more = {0x0142: [b"\0\0t.png\0"], 0x8121: [bytes(6) + mm3d.floats([0, 4, 0, 0, 0, 4])]}
    file = mm3d.encode(corners, [(0, 1, 2), (3, 4, 5)], groups=groups, more=more)
    image = encode([[(0, 0, 0), (255, 0, 0)], [(0, 255, 0), (255, 255, 0)]])
    found = context.flat(context.upload(parse(file, {"t.png": image})), (4, 4))
    assert_alike(found[0, :, :1], [[0], [255], [255], [255]])
    assert_alike(found[:, 0, 1:2], [[0], [255], [0], [255]])
    assert (found[..., 2] == 255).all()


def test_gltf_means_a_black_factor_and_an_opaque_mode(context):
    def centre(color, **material):
        file = Document(nodes=[{"mesh": 0}], materials=[material], textures=[dict(source=0)])
        file.add("images", bufferView=file.view(solid(200, 200, 200)), mimeType="image/png")
        colors = {"COLOR_0": file.accessor([color] * 3)}
        file.mesh([(-3, -1, 0), (3, -1, 0), (0, 5, 0)], colors, material=0)
        return context.flat(context.upload(parse(file.glb())))[4, 4].tolist()

    black = dict(baseColorFactor=[0, 0, 0, 1], baseColorTexture=dict(index=0))
    assert centre((1, 1, 1, 1), pbrMetallicRoughness=black) == [0, 0, 0, 255]
    assert centre((1, 0, 0, 0.25)) == [255, 0, 0, 255]


def test_uniforms_follow_each_link_and_each_value_that_the_host_sets(context):
    model = with_material("Kd 1 0 0\nKs 0 1 0")
    gpu, same = context.upload(model), MB.DRAW_SAME_PROGRAM

    def relink(program, uniforms, color):
        other = sampling(context, model, f"uniform vec3 {uniforms};", f"vec4({color}, 1.0)")
        for source, change in (program, gl.DetachShader), (other, gl.AttachShader):
            gl.GetAttachedShaders(source, 2, NULL, shaders := ffi.new("unsigned[2]"))
            for shader in shaders:
                change(program, shader)
        gl.LinkProgram(program)

    program = sampling(context, model, "uniform vec3 uDiffuse;", "vec4(uDiffuse, 1.0)")
    for _ in range(2):
        assert_alike(context.flat(gpu, flags=same, program=program), [255, 0, 0, 255])
        gl.UseProgram(program)
        gl.Uniform3f(gl.GetUniformLocation(program, b"uDiffuse"), 0, 0, 1)
    relink(program, "uSpecular", "uSpecular")
    assert_alike(context.flat(gpu, program=program), [0, 255, 0, 255])
    check(lib.meshbufBindAttributes(context.handle, program, NULL))
    relink(program, "uDiffuse, uSpecular", "uDiffuse + uSpecular")
    assert_alike(context.flat(gpu, flags=same, program=program), [255, 255, 0, 255])
