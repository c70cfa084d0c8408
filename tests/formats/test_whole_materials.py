"""glTF's material extensions, variants, texture placing and colour spaces, read and written."""

import json
import struct

import numpy as np
import pytest
from support.api import (
    ASSETS,
    MB,
    ROOT,
    data,
    data_files,
    each,
    lib,
    load,
    parse,
    pixels,
    text,
    tool,
)
from support.baking import described, saved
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
from support.peers import validator_errors
from support.samples import quad, write_tree

WAYS = ["as it is", "glb", "mbuf", "mbuf glb"]


def through(model, way, folder, **options):
    for ending in way.removeprefix("as it is").split():
        saved(model, folder / f"m.{ending}")
        model = load(folder / f"m.{ending}", **options)
    return model


def document_of(glb):
    return json.loads(glb[20 : 20 + struct.unpack_from("<I", glb, 12)[0]])


def lookups(model, slot):
    """Where a map is sampled at each of the square's corners."""
    texture = model.texture(0, slot)
    assert texture
    own = model.decode([MB.VERT_TEX0_ID, MB.VERT_TEX1_ID][texture.texcoord], 2)
    x, y, _ = model.decode(MB.VERT_POSN_ID).T
    order = np.argsort(np.arctan2(y, x))
    return placed(own[order], list(texture.offset), texture.rotation, list(texture.scale))


@pytest.mark.parametrize("way", WAYS)
def test_the_values_and_maps_of_every_extension_last(way, tmp_path):
    model = through(parse(layered().glb()), way, tmp_path)
    assert not model.warnings
    expected = dict(clearcoat=0.5, clearcoatRoughness=0.25, refractiveIndex=1.25)
    expected |= dict(sheenColor=[0.5, 0.25, 1], sheenRoughness=0.75, transmissionFactor=0.125)
    expected |= dict(thickness=2, attenuationDistance=3, attenuationColor=[1, 0.5, 0])
    expected |= dict(specularFactor=0.375, specularColor=[2, 1, 0.5])
    expected |= dict(anisotropy=0.625, anisotropyRotation=0.25)
    expected |= dict(iridescence=0.875, iridescenceIndex=1.75, iridescenceThickness=[50, 600])
    assert described(model.materials[0]).items() >= expected.items()
    maps = [own.split() for _, maps in LAYERS.values() for own in maps.values()]
    for number, (name, channel) in enumerate(maps, 1):
        slot = getattr(MB, f"SLOT_{name}")
        texture, image = model.texture(0, slot), model.image(0, slot)
        assert pixels(image).tolist() == [[[10 * number, 7, 255, 200]]]
        assert texture.channel == getattr(MB, f"CHANNEL_{channel}")
        space = MB.COLOR_SPACE_SRGB if name.endswith("COLOR") else MB.COLOR_SPACE_LINEAR
        assert texture.colorSpace == image.colorSpace == space
    occlusion = model.texture(0, MB.SLOT_OCCLUSION)
    assert (occlusion.texcoord, occlusion.strength, occlusion.minFilter) == (1, 0.5, 9985)
    assert np.allclose(lookups(model, MB.SLOT_OCCLUSION), placed(SECOND_SET, **PLACING), atol=1e-6)


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("flags", [0, MB.LOAD_KEEP_SCENE])
def test_variants_last(way, flags, tmp_path):
    model = through(parse(layered().glb(), flags=flags), way, tmp_path, flags=flags)
    names = each(lib.meshbufGetVariantName, model.handle)
    assert [text(name) for name in names] == ["as it is", "grün"] and model.info.variantCount == 2
    chosen = [lib.meshbufGetVariantMaterial(model.handle, variant, 0) for variant in (-1, 0, 1)]
    assert [text(model.materials[own].name) for own in chosen] == ["layered", "layered", "green"]
    assert lib.meshbufGetVariantMaterial(model.handle, 2, 0) == -1


def test_the_extensions_are_written_as_they_were_read_and_pass_the_validator(tmp_path):
    written = document_of(saved(parse(layered().glb()), tmp_path / "m.glb"))
    assert validator_errors(tmp_path / "m.glb") == []
    for name, (values, maps) in LAYERS.items():
        own = written["materials"][0]["extensions"][f"KHR_materials_{name}"]
        assert own.keys() == values.keys() | maps.keys()
        assert all(own[field] == pytest.approx(value) for field, value in values.items())
    assert "extensions" not in written["materials"][1]


def test_anisotropy_without_tangents_is_left_out_with_a_warning(tmp_path):
    write_tree(tmp_path, {"m.obj": quad(), "model.mtl": "newmtl m\nPr .5\naniso .5"})
    assert "needs tangents" in tool("convert", tmp_path / "m.obj", tmp_path / "m.glb").stderr
    assert validator_errors(tmp_path / "m.glb") == []


@pytest.mark.parametrize("name", data_files("gltf/materials/**/*.gl*"))
def test_real_materials_survive_an_export(name, tmp_path):
    source = load(data(name), flags=MB.LOAD_KEEP_TEXCOORDS)
    exported = through(source, "glb", tmp_path, flags=MB.LOAD_KEEP_TEXCOORDS)
    assert validator_errors(tmp_path / "m.glb") == []
    for number, (before, after) in enumerate(
        zip(source.materials, exported.materials, strict=True)
    ):
        assert described(after) == described(before)
        for slot in range(MB.SLOT_IRIDESCENCE_THICKNESS + 1):
            if texture := source.texture(number, slot):
                left_out = ["image", "path"]
                found = described(exported.texture(number, slot), left_out)
                assert found == described(texture, left_out)


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("origin", [MB.UV_TOP_LEFT, MB.UV_BOTTOM_LEFT])
@pytest.mark.parametrize("flags", [0, MB.LOAD_KEEP_TEXCOORDS])
def test_each_map_is_sampled_where_its_file_says(way, origin, flags, tmp_path):
    file, other = Square(), dict(offset=[0, 0.125], rotation=-1, scale=[2, 1])
    file.with_material(
        base={"baseColorTexture": file.map([[(1, 2, 3)]], PLACING, texCoord=1)},
        emissiveFactor=[1, 1, 1],
        emissiveTexture=file.map([[(4, 5, 6)]], texCoord=1),
        occlusionTexture=file.map([[(7, 8, 9)]], other),
    )
    model = parse(file.glb(), flags=flags, uvOrigin=origin)
    model = through(model, way, tmp_path, flags=flags, uvOrigin=origin)
    for slot, expected in [
        (MB.SLOT_DIFFUSE, placed(SECOND_SET, **PLACING)),
        (MB.SLOT_EMISSIVE, SECOND_SET),
        (MB.SLOT_OCCLUSION, placed(FIRST_SET, **other)),
    ]:
        expected = expected if origin == MB.UV_TOP_LEFT else (0, 1) + expected * (1, -1)
        assert np.allclose(lookups(model, slot), expected, atol=1e-5)
    if flags and origin == MB.UV_TOP_LEFT and way == "as it is":
        assert (model.decode(MB.VERT_TEX0_ID, 2) == FIRST_SET).all()
        assert (model.texture().texcoord, model.texture().rotation) == (1, 0.5)


def shown_colors(model):
    """Those of the first material and of the first vertex, in sRGB."""
    spaces = model.info.colorSpace, model.info.vertexColorSpace
    colors = list(model.materials[0].diffuse), model.decode(MB.VERT_COLOR_ID)[0]
    pairs = zip(spaces, colors, strict=True)
    return np.array(
        [to_srgb(own) if space == MB.COLOR_SPACE_LINEAR else own for space, own in pairs]
    )


@pytest.mark.parametrize("way", ["glb", "mbuf", "obj", "obj glb", "glb mbuf obj", "mbuf glb"])
@pytest.mark.parametrize("source", ["gltf", "obj"])
def test_a_model_keeps_its_colours_through_any_conversion(source, way, tmp_path):
    if source == "gltf":
        model = parse(Square((0.1, 0.4, 0.9)).with_material((0.5, 0.2, 0.05, 1)).glb())
        expected = to_srgb([(0.5, 0.2, 0.05), (0.1, 0.4, 0.9)])
    else:
        body = "mtllib m.mtl\nusemtl m\n"
        body += "".join(f"v {x} {x * x} 0 .2 .4 .8\n" for x in range(3)) + "f 1 2 3"
        model = parse(body, {"m.mtl": "newmtl m\nKd .5 .2 .05"})
        expected = [(0.5, 0.2, 0.05), (0.2, 0.4, 0.8)]
    assert np.allclose(shown_colors(through(model, way, tmp_path)), expected, atol=0.004)


def test_an_mm3d_export_has_the_colours_that_its_source_shows(tmp_path):
    model = through(parse(Square().with_material((0.5, 0.2, 0.05, 1)).glb()), "mm3d", tmp_path)
    assert model.info.colorSpace == MB.COLOR_SPACE_SRGB
    assert np.allclose(list(model.materials[0].diffuse), to_srgb([0.5, 0.2, 0.05]), atol=1e-5)


def test_blenders_fbx_colours_are_linear_and_so_exported_as_they_are(tmp_path):
    source = load(data("fbx/blender_suzanne_multimaterial_7400_binary.fbx"))
    assert source.info.colorSpace == MB.COLOR_SPACE_LINEAR
    exported = through(source, "glb", tmp_path)
    assert list(exported.materials[0].diffuse) == pytest.approx(list(source.materials[0].diffuse))


@pytest.mark.parametrize("way", WAYS)
def test_a_gltf_material_is_taken_at_its_word(way, tmp_path):
    file = Square()
    file.with_material(
        (0, 0, 0, 0), {"baseColorTexture": file.map([[(9, 9, 9)]])}, alphaMode="BLEND"
    )
    material = through(parse(file.glb()), way, tmp_path).materials[0]
    assert (list(material.diffuse), material.opacity) == ([0, 0, 0], 0)
    assert material.alphaMode == MB.ALPHA_BLEND


def test_an_mm3d_material_emits_its_texture():
    model = load(data("mm3d/classic_jeep.mm3d"))
    assert any(model.materials[0].emissive)
    assert model.texture(0, MB.SLOT_EMISSIVE).image == model.texture().image >= 0


def test_a_model_with_nothing_new_in_its_look_has_no_chunk_for_it(tmp_path):
    assert b"LOOK" not in saved(load(ASSETS / "lighthouse.obj"), tmp_path / "m.mbuf")
    assert b"LOOK" in saved(parse(layered().glb()), tmp_path / "m.mbuf")
    assert b"LOOK" not in saved(parse(quad()), tmp_path / "m.mbuf")


def test_the_seed_is_the_layered_square():
    assert (ROOT / "tests/seeds/layered.glb").stat().st_size < 10_000
    seeds = [load(ROOT / f"tests/seeds/layered.{ending}") for ending in ("glb", "mbuf")]
    expected = described(parse(layered().glb()).materials[0])
    assert [described(own.materials[0]) for own in seeds] == [expected] * 2


def with_variant(file):
    file["extensions"] = file.use("KHR_materials_variants", {"variants": [{"name": "other"}]})
    mappings = {"mappings": [{"material": 1, "variants": [0]}]}
    file.primitive["extensions"] = file.use("KHR_materials_variants", mappings)
    return file


@pytest.mark.parametrize("has_variant", [False, True])
def test_the_first_map_needs_no_rotation_though_another_cannot_share_its_set(has_variant):
    file = Square()
    del file.primitive["attributes"]["TEXCOORD_1"]
    base, plain = {"baseColorTexture": file.map([[(1, 2, 3)]], PLACING)}, file.map([[(7, 8, 9)]])
    if has_variant:
        with_variant(file.with_material(base=base).with_material(occlusionTexture=plain))
    else:
        file.with_material(base=base, occlusionTexture=plain)
    model = parse(file.glb())
    assert model.warnings == [] and (model.texture().rotation, model.texture().texcoord) == (0, 0)
    assert np.allclose(model.decode(MB.VERT_TEX0_ID, 2), placed(FIRST_SET, **PLACING), atol=1e-5)
    other = model.texture(has_variant, MB.SLOT_OCCLUSION)
    assert (other.texcoord, other.rotation, list(other.scale)) == (1, 0, [1, 1])
    assert (model.decode(MB.VERT_TEX1_ID, 2) == FIRST_SET).all()


@pytest.mark.parametrize("way", ["obj", "mm3d"])
def test_a_classic_format_gets_only_what_gltf_shows(way, tmp_path):
    file = Square((0.1, 0.4, 0.9, 0.25))
    unlit = file.use("KHR_materials_unlit", {})
    file.with_material(base={"metallicFactor": 1}, emissiveFactor=[0, 0, 1], extensions=unlit)
    model = through(parse(file.glb()), way, tmp_path)
    assert list(model.materials[0].emissive) == [0, 0, 0] and model.materials[0].metallic < 0
    expected = [*to_srgb([0.1, 0.4, 0.9]), 1]
    assert np.allclose(model.decode(MB.VERT_COLOR_ID, 4)[0], expected, atol=0.004)


def test_the_alpha_of_a_classic_models_vertices_still_blends_in_gltf(tmp_path):
    body = "".join(f"v {x} {x * x} 0 .2 .4 .8 .5\n" for x in range(3)) + "f 1 2 3"
    assert through(parse(body), "glb", tmp_path).materials[0].alphaMode == MB.ALPHA_BLEND


def test_the_lengths_of_a_volume_follow_the_scale():
    material = parse(layered().glb(), scale=100).materials[0]
    assert (material.thickness, material.attenuationDistance) == (200, 300)


def test_a_normal_map_of_two_channels_gets_its_z_back_in_an_export(tmp_path):
    file = Square()
    file.with_material(normalTexture=file.map([[(204, 128, 230)] * 4] * 4))
    write_tree(tmp_path, {"in.glb": file.glb()})
    tool("bake", "in.glb", "out.mbuf", "--textures", "bc", cwd=tmp_path)
    exported = through(load(tmp_path / "out.mbuf"), "glb", tmp_path)
    assert np.allclose(pixels(exported.image(0, MB.SLOT_NORMAL))[0, 0], (204, 128, 230), atol=2)
