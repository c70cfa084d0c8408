"""Colour spaces, physical shading, and what a host's program gets of a whole material."""

import json

import numpy as np
import pytest
from support.api import ASSETS, MB, check, data, data_files, ffi, lib, load, parse, refused, text
from support.baking import saved
from support.gltf import Document
from support.materials import (
    FIRST_SET,
    LAYERS,
    PLACING,
    SECOND_SET,
    Square,
    layered,
    placed,
    to_srgb,
)
from support.opengl import IDENTITY, assert_alike, gl
from support.samples import pattern

WHOLE = MB.DRAW_WHOLE_MATERIALS


def painting(context, model, declarations, color):
    vertex = "OUT vec4 uvs; void main() { gl_Position = vec4(meshbufPosition(), 1.0);"
    vertex += "uvs = vec4(meshbufTexCoord(), meshbufTexCoord1()); }"
    fragment = f"IN vec4 uvs; {declarations} void main() {{ pixel = {color}; }}"
    return context.program(text(lib.meshbufGetGlsl(model.handle)) + vertex, fragment)


def painted(context, model, declarations, color, flags=WHOLE):
    program = painting(context, model, declarations, color)
    flags |= MB.DRAW_KEEP_RASTER_STATE
    return context.flat(context.upload(model), program=program, flags=flags)


def needs_details(context):
    if context.is_bare_es2:
        pytest.skip("ES 2.0 at its minimum limits has the classic preview alone")


@pytest.mark.parametrize("name", data_files("cases/color_*/expected.json"))
@pytest.mark.parametrize("flags", [0, MB.UPLOAD_SRGB])
def test_the_colour_cases(context, name, flags, tmp_path):
    case = json.loads(data(name).read_text())
    model = load(data(name).parent / case["file"])
    if "through" in case:
        saved(model, tmp_path / f"m.{case['through']}")
        model = load(tmp_path / f"m.{case['through']}")
    picture = context.picture(context.upload(model, flags=flags), flags=MB.DRAW_UNLIT)
    shown = picture[picture[..., 3] > 0]
    assert len(shown) > 100
    assert_alike(shown, [*case["color"], 255])


@pytest.mark.parametrize("ending", ["glb", "mbuf", "obj"])
def test_factor_map_and_vertex_colour_multiply_in_linear_space(context, ending, tmp_path):
    file = Square((0.5, 1, 0.25))
    file.with_material((1, 0.5, 0.5, 1), {"baseColorTexture": file.map([[(188, 188, 255)]])})
    saved(parse(file.glb()), tmp_path / f"m.{ending}")
    gpu = context.upload(load(tmp_path / f"m.{ending}"), flags=MB.UPLOAD_SRGB)
    assert_alike(context.flat(gpu)[..., :3], 255 * to_srgb([0.25, 0.25, 0.125]))


def test_a_program_gets_any_slot_that_it_declares(context):
    model = parse(layered().glb())
    slots = [own.split()[0] for _, maps in LAYERS.values() for own in maps.values()]
    if context.is_bare_es2:
        pytest.skip("further slots need more than eight texture units")
    for number, slot in enumerate(slots, 1):
        name = f"u{slot.title().replace('_', '')}Map"
        found = painted(context, model, f"uniform sampler2D {name};", f"SAMPLE({name}, uvs.xy)")
        assert_alike(found, [10 * number, 7, 255, 200], 0)


def test_a_program_gets_each_maps_set_transform_channel_and_strength(context):
    if context.is_bare_es2:
        pytest.skip("the second set's usual location is past the eighth")
    model = parse(layered().glb())
    declarations = "uniform mat3 uOcclusionLookup; uniform vec4 uThicknessChannel;"
    declarations += "uniform float uOcclusionSet, uOcclusionStrength;"
    place = "(uOcclusionLookup * vec3(mix(uvs.xy, uvs.zw, uOcclusionSet), 1.0)).xy"
    color = f"vec4({place}, uOcclusionStrength, uThicknessChannel.g)"
    found = painted(context, model, declarations, color)
    centre = placed([SECOND_SET.mean(0)], **PLACING)[0]
    assert_alike(found[3:5, 3:5].mean((0, 1)), 255 * np.array([*centre, 0.5, 1]))
    near_corner = placed([SECOND_SET[3] + (1 / 32, 1 / 16)], **PLACING)[0]
    assert_alike(found[0, 0, :2], 255 * near_corner)


def test_the_further_values_are_only_set_when_asked_for(context):
    model = parse(layered().glb())
    declarations = "uniform float uClearcoat, uIridescence; uniform vec3 uSheenColor, uDiffuse;"
    color = "vec4(uClearcoat, uIridescence, uSheenColor.g, uDiffuse.r)"
    assert_alike(painted(context, model, declarations, color), [128, 223, 64, 255])
    assert_alike(painted(context, model, declarations, color, flags=0), [0, 0, 0, 255])


def test_variants_change_what_is_drawn(context):
    gpu = context.upload(parse(layered().glb()))
    for variant, color in (1, (0, 255, 0)), (0, (255, 0, 0)), (1, (0, 255, 0)), (-1, (255, 0, 0)):
        check(lib.meshbufSetGpuVariant(gpu, variant))
        assert_alike(context.flat(gpu)[..., :3], color)
    refused(MB.ERROR_INVALID_ARGUMENT, "variant 2", lambda: check(lib.meshbufSetGpuVariant(gpu, 2)))


def test_the_preview_samples_a_rotated_map_on_the_second_set(context):
    needs_details(context)
    file, pictures = Square(), []
    texels = np.repeat(np.repeat(pattern(8, 8, 3), 2, 0), 2, 1)
    file.with_material(base={"baseColorTexture": file.map(texels, PLACING, texCoord=1)})
    for flags in 0, MB.LOAD_KEEP_TEXCOORDS:
        pictures.append(context.flat(context.upload(parse(file.glb(), flags=flags)), (32, 32)))
    assert np.ptp(pictures[0][..., 0]) > 30
    assert_alike(*pictures)


def lit_square(context, **fields):
    file = Square()
    if "occlusion" in fields:
        info = file.map([[(0, 255, 255)]], texCoord=1, strength=fields.pop("occlusion"))
        fields["occlusionTexture"] = info
    gpu = context.upload(parse(file.with_material((0.5, 0.5, 0.5, 1), **fields).glb()))
    return context.picture(gpu)[32, 32, 0]


def test_occlusion_darkens_by_its_strength(context):
    needs_details(context)
    plain, none, half, full = [lit_square(context)] + [
        lit_square(context, occlusion=strength) for strength in (0, 0.5, 1)
    ]
    assert abs(plain - none) <= 1 and none > half + 10 > full + 20


def test_smooth_metal_mirrors_its_surroundings_and_rough_plastic_does_not(context):
    needs_details(context)
    model = load(ASSETS / "spheres.glb")
    gpu, names = context.upload(model), [text(own.name) for own in model.meshes]

    def shades(metallic, roughness):
        mesh, camera = (
            names.index(f"metallic {metallic}, roughness {roughness}"),
            np.zeros(16, "f4"),
        )
        box = model.meshes[mesh].boundsMin, model.meshes[mesh].boundsMax
        check(lib.meshbufFrameBounds(*box, MB.AXIS_Y, 1, 0, 0, ffi.from_buffer("float[]", camera)))
        picture = context.picture(gpu, (128, 128), mesh, viewProjection=camera)
        return picture[48:80, 62, 0]

    def edge(column):
        return np.abs(np.diff(column)).max()

    assert edge(shades(1, 0)) > 30 > 3 * edge(shades(1, 1))
    assert edge(shades(0, 0)) < edge(shades(1, 0)) / 4 and shades(0, 1).min() > shades(1, 0).min()


@pytest.mark.parametrize("is_turned", [False, True])
@pytest.mark.parametrize("is_double_sided", [False, True])
@pytest.mark.parametrize("is_mirrored", [False, True])
def test_back_faces_are_culled_by_material(context, is_turned, is_double_sided, is_mirrored):
    file = Square(is_turned=is_turned).with_material(doubleSided=is_double_sided)
    file["nodes"][0]["scale"] = [-1 if is_mirrored else 1, 1, 1]
    for flags in 0, MB.LOAD_KEEP_SCENE:
        gpu = context.upload(parse(file.glb(), flags=flags))
        assert context.flat(gpu)[..., 3].all()
        for host_culls in gl.Enable, gl.Disable:
            host_culls(gl.CULL_FACE)
            shown = context.flat(gpu, flags=MB.DRAW_CULL_BACK_FACES)[..., 3].all()
            assert shown == (is_double_sided or not is_turned)
            assert gl.IsEnabled(gl.CULL_FACE) == (host_culls is gl.Enable)


def test_the_hosts_sampler_stays_when_asked(context):
    if not context.modern:
        pytest.skip("this version has no sampler objects")
    file = Square()
    file.with_material(base={"baseColorTexture": file.map([[(0, 0, 0), (255, 255, 255)]])})
    gpu, sampler = context.upload(parse(file.glb())), gl.make("Sampler")
    for name in gl.TEXTURE_MIN_FILTER, gl.TEXTURE_MAG_FILTER:
        gl.SamplerParameteri(sampler, name, gl.NEAREST)
    gl.BindSampler(0, sampler)
    assert len(np.unique(context.flat(gpu)[..., 0])) > 2
    assert len(np.unique(context.flat(gpu, flags=MB.DRAW_KEEP_SAMPLERS)[..., 0])) == 2


def test_a_textures_filters_are_its_files_and_the_uploads(context):
    file = Square()
    info = file.map(pattern(8, 8, 3), sampler={"minFilter": gl.LINEAR_MIPMAP_NEAREST})
    model = parse(file.with_material(base={"baseColorTexture": info}).glb())
    for anisotropy in 1, 4:
        name = lib.meshbufGetGlTexture(context.upload(model, anisotropy=anisotropy), 0, 0)
        gl.BindTexture(gl.TEXTURE_2D, name)
        found = [
            gl.get("GetTexParameteriv", gl.TEXTURE_2D, own)
            for own in (gl.TEXTURE_MIN_FILTER, gl.TEXTURE_MAX_ANISOTROPY)
        ]
        assert found == [gl.LINEAR_MIPMAP_NEAREST, 1 if context.layer else anisotropy]


def test_a_callback_sets_the_hosts_uniform_for_each_mesh(context):
    file = Document()
    for left in -1, 0:
        file.add("nodes", mesh=file.mesh([(left, -1, 0), (left + 1, -1, 0), (left, 3, 0)]))
    model, seen = parse(file.glb()), []
    program = painting(context, model, "uniform float mine;", "vec4(mine)")

    @ffi.callback("MeshbufMeshCallback")
    def before_mesh(user, mesh):
        seen.append((int(ffi.cast("uintptr_t", user)), mesh))
        gl.Uniform1f(gl.GetUniformLocation(program, b"mine"), 0.2 + 0.4 * mesh)

    options = dict(program=program, beforeMesh=before_mesh, beforeMeshUser=ffi.cast("void *", 7))
    picture = context.picture(context.upload(model), (8, 8), viewProjection=IDENTITY, **options)
    assert seen == [(7, 0), (7, 1)] and picture[7, [0, 4], 0].tolist() == [51, 153]


@pytest.mark.parametrize("flags", [0, MB.LOAD_KEEP_TEXCOORDS, MB.LOAD_GENERATE_TANGENTS])
@pytest.mark.parametrize("turned", ["normals", "colours", "second set"])
def test_a_dome_stays_a_dome_however_its_maps_lie(context, turned, flags):
    needs_details(context)
    y, x = np.mgrid[-0.6:0.6:16j, -0.6:0.6:16j]
    dome = (np.dstack([x, -y, np.sqrt(1 - x * x - y * y)]) * 127.5 + 127.5).astype("u1")

    def picture(turned):
        file, turn = Square(), {"rotation": np.pi / 2}
        attributes = file.primitive["attributes"]
        attributes["TEXCOORD_1"] = file.accessor(np.roll(FIRST_SET, 1, 0))
        colours = file.map([[(200, 200, 200)]], turn if turned == "colours" else None)
        normals = file.map(
            dome, turn if turned == "normals" else None, texCoord=int(turned == "second set")
        )
        file.with_material(base={"baseColorTexture": colours}, normalTexture=normals)
        gpu = context.upload(parse(file.glb(), flags=flags))
        return context.picture(gpu, viewProjection=IDENTITY)[8:-8, 8:-8].astype(int)

    plain = picture(None)
    assert np.ptp(plain[..., 0]) > 20 and np.abs(picture(turned) - plain).max() <= 4
