"""Materials that a written file holds in another way than their source does."""

import json
import struct

import numpy as np
import pytest
from support.api import MB, ffi, load, parse, pixels, tool
from support.gltf import Document
from support.peers import validator_errors
from support.samples import encode, quad, solid, write_tree

GLOSSY = "KHR_materials_pbrSpecularGlossiness"
STRIPES = np.tile([[[0], [255]]], (8, 4, 1))
IMAGES = {
    "dot.png": solid(200, 100, 50),
    "half.png": solid(200, 100, 50, 128),
    "full.png": solid(200, 100, 50, 255),
    "rows.png": encode(STRIPES.transpose(1, 0, 2)),
    "wide.png": encode(np.full((4, 32, 1), 255)),
    "stripes.png": encode(STRIPES),
}


def converted(source):
    """The loaded result of a conversion to glTF, its materials as JSON, and the warnings."""
    said = tool("convert", source, out := source.with_name("out.glb")).stderr
    assert validator_errors(out) == []
    [length] = struct.unpack_from("<I", file := out.read_bytes(), 12)
    return load(out), json.loads(file[20 : 20 + length])["materials"], said


def from_mtl(statements, folder, model=None):
    library = f"newmtl m\n{statements}\n"
    write_tree(folder, IMAGES | {"in.obj": model or quad(), "model.mtl": library})
    return converted(folder / "in.obj")


def triangle(look, **primitive):
    file = Document(materials=[look], images=[{"uri": "dot.png"}], textures=[{"source": 0}])
    sets = {f"TEXCOORD_{n}": file.accessor(np.eye(3, 2) + n) for n in (0, 1)}
    file.add("nodes", mesh=file.mesh(attributes=sets, **primitive))
    return file


def from_gltf(material, folder):
    write_tree(folder, IMAGES | {"in.glb": triangle(material, material=0).glb()})
    return converted(folder / "in.glb")


def test_an_opacity_map_keeps_its_size_and_is_multiplied_by_the_colours_alpha(tmp_path):
    model, _, said = from_mtl("map_Kd half.png\nmap_d stripes.png", tmp_path)
    assert said == "" and (pixels(model.image())[..., 3:] == STRIPES // 255 * 128).all()


def test_packed_maps_of_two_shapes_both_keep_their_detail(tmp_path):
    model, *_ = from_mtl("map_Kd rows.png\nmap_d wide.png", tmp_path)
    assert model.image().width == 32 and pixels(model.image())[:, 0, 0].tolist() == [0, 255] * 4


@pytest.mark.parametrize("first, second", [("map_Kd", "map_d"), ("map_Pr", "map_Pm")])
def test_packed_maps_that_lay_differently_get_a_warning(first, second, tmp_path):
    *_, said = from_mtl(f"{first} -s 8 8 1 dot.png\n{second} stripes.png", tmp_path)
    assert "now lies on the mesh as that one does" in said


@pytest.mark.parametrize("statements", ["Kd 0 0 0\nmap_Kd dot.png", "Kd 1 1 1\nd 0"])
def test_vertex_alpha_does_not_bring_back_values_that_were_never_set(statements, tmp_path):
    corners = "".join(f"v {x} {y} 0 1 1 1 0.9\nvt {x} {y}\n" for x, y in [(0, 0), (1, 0), (0, 1)])
    model = f"mtllib model.mtl\n{corners}usemtl m\nf 1/1 2/2 3/3\n"
    _, [material], _ = from_mtl(statements, tmp_path, model)
    assert material["alphaMode"] == "BLEND"
    assert material["pbrMetallicRoughness"]["baseColorFactor"] == [1, 1, 1, 1]


def test_a_glossy_material_does_not_take_its_fallbacks_map_and_warns_of_its_colour(tmp_path):
    fallback = dict(metallicFactor=0, metallicRoughnessTexture={"index": 0})
    gold = {GLOSSY: dict(specularFactor=[1, 0.77, 0.34])}
    _, [material], said = from_gltf(dict(pbrMetallicRoughness=fallback, extensions=gold), tmp_path)
    assert material["pbrMetallicRoughness"]["metallicFactor"] == 0
    assert "the specular colour of material" in said


@pytest.mark.parametrize("index", [0, 1, 1.25])
def test_any_index_of_refraction_is_kept(index, tmp_path):
    extensions = {"KHR_materials_ior": {"ior": index}}
    _, [material], _ = from_gltf(dict(extensions=extensions), tmp_path)
    assert material["extensions"] == extensions


def test_an_unlit_material_gets_no_emissive_strength(tmp_path):
    strong = {"KHR_materials_unlit": {}, "KHR_materials_emissive_strength": {"emissiveStrength": 5}}
    _, [material], _ = from_gltf(dict(emissiveFactor=[1, 1, 1], extensions=strong), tmp_path)
    assert list(material["extensions"]) == ["KHR_materials_unlit"]


def test_a_variant_finds_its_set_on_a_mesh_without_a_usual_material():
    variants = "KHR_materials_variants"
    look = dict(pbrMetallicRoughness=dict(baseColorTexture=dict(index=0, texCoord=1)))
    file = triangle(look, extensions={variants: dict(mappings=[dict(material=0, variants=[0])])})
    file["extensions"] = {variants: dict(variants=[dict(name="painted")])}
    model = parse(file.glb(), IMAGES)
    attribute = [MB.VERT_TEX0_ID, MB.VERT_TEX1_ID][model.texture().texcoord]
    assert np.array_equal(model.decode(attribute, 2), np.eye(3, 2) + 1)


@pytest.mark.parametrize("mode, blue", [("OPAQUE", 188), ("BLEND", 0)])
def test_baked_mipmaps_leave_out_only_colours_that_cannot_be_seen(mode, blue, tmp_path):
    stripes = np.tile([[(255, 0, 0, 255), (0, 0, 255, 0)]], (4, 2, 1))
    look = dict(alphaMode=mode, pbrMetallicRoughness=dict(baseColorTexture={"index": 0}))
    write_tree(tmp_path, {"dot.png": encode(stripes), "in.glb": triangle(look, material=0).glb()})
    tool(*"bake in.glb out.mbuf --textures bc".split(), cwd=tmp_path)
    image = load(tmp_path / "out.mbuf").image()
    # The last level is one BC3 block, whose two colours have 5 bits of blue each.
    colors = struct.unpack("<2H", bytes(ffi.buffer(image.data, image.size))[-8:-4])
    assert [8 * (color & 31) for color in colors] == pytest.approx([blue] * 2, abs=20)


@pytest.mark.parametrize("ending", ["obj", "mm3d"])
@pytest.mark.parametrize(
    "mode, image",
    [*(("OPAQUE", name) for name in ("half", "dot", "full")), ("MASK", "half"), ("BLEND", "half")],
)
def test_an_alpha_mode_that_a_classic_format_would_change_gets_a_warning(
    ending, mode, image, tmp_path
):
    look = dict(alphaMode=mode, pbrMetallicRoughness=dict(baseColorTexture={"index": 0}))
    files = {"dot.png": IMAGES[f"{image}.png"], "in.glb": triangle(look, material=0).glb()}
    write_tree(tmp_path, files)
    said = tool("convert", "in.glb", f"out.{ending}", cwd=tmp_path).stderr
    has_changed = load(tmp_path / f"out.{ending}").materials[0].alphaMode != getattr(
        MB, f"ALPHA_{mode}"
    )
    assert ("cannot hold the alpha mode" in said) == has_changed
