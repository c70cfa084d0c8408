"""FBX as its editors show it, its faults, and what is left out of it."""

import itertools
import re
from base64 import b64encode

import numpy as np
import pytest
from support.api import MB, ROOT, Failure, data, lib, load, parse, pixels, refused, text, tool
from support.fbx import SHAPES, array, curve, properties, square, twisted, with_objects
from support.nodes import node_matrix
from support.poses import Pose, assert_same_poses
from support.samples import solid


def skinned(weight):
    identity = "*16 { a: 1,0,0,0,0,1,0,0,0,0,1,0,0,0,0,1 }"
    objects = f"""Model: 20, "Model::bone", "LimbNode" {{ }}
        Deformer: 21, "Deformer::skin", "Skin" {{ SkinningType: "Linear" }}
        Deformer: 22, "SubDeformer::bone", "Cluster" {{
            Indexes: *1 {{ a: 0 }}
            Weights: *1 {{ a: {weight} }}
            Transform: {identity}
            TransformLink: {identity}
        }}"""
    return with_objects(objects, (20, 0), (21, 1), (22, 21), (20, 22))


def test_a_dual_quaternion_skin_keeps_its_volume():
    dual, linear = parse(twisted()), parse(twisted("Linear"))
    assert (
        dual.warnings == [] and dual.info.dualQuaternionSkin and not linear.info.dualQuaternionSkin
    )
    assert Pose(linear, 0, 2).skin()[2] == pytest.approx([1, 0.5, 0.5], abs=1e-5)
    assert Pose(dual, 0, 2).skin()[2] == pytest.approx([1, 0.5**0.5, 0.5**0.5], abs=1e-5)


def test_loose_bounds_hold_a_dual_quaternion_skin():
    model = parse(twisted(weights=(0.5,) * 4, Lcl_Translation=(0, 3, 0)))
    for seconds in np.linspace(0, 4, 9):
        pose = Pose(model, 0, seconds)
        low, high = pose.bounds(MB.BOUNDS_LOOSE)
        assert (low <= pose.skin()).all() and (pose.skin() <= high).all()


def test_a_dual_quaternion_skin_is_baked_and_other_formats_warn(tmp_path):
    (source := tmp_path / "in.fbx").write_text(twisted())
    tool("bake", source, tmp_path / "out.mbuf")
    assert_same_poses(load(source), load(tmp_path / "out.mbuf"), 2e-3)
    for ending in "glb", "mm3d":
        assert "blends joints linearly" in tool("convert", source, tmp_path / f"o.{ending}").stderr


def test_a_skin_that_mixes_both_ways_takes_one_and_says_so():
    shares = array("Indexes", range(4)) + array("BlendWeights", [1, 1, 0.9, 0.7])
    model = parse(twisted("Blend").replace('"Blend" ', '"Blend"\n' + shares))
    assert model.info.dualQuaternionSkin
    assert 'all of mesh "square" is skinned with dual quaternions' in model.warnings[0]


def test_curves_are_said_to_be_skipped():
    curve = """Geometry: 20, "Geometry::wire", "Line" {
        Points: *6 { a: 0,0,0,1,1,1 }
        PointsIndex: *2 { a: 0,-2 }
    }"""
    model = parse(with_objects(curve))
    assert model.info.triangleCount == 2 and "curves and NURBS" in model.warnings[0]


@pytest.mark.parametrize(
    "file, words",
    [
        (skinned(weight="1e300"), 'skin "skin" has a value that is not finite'),
        (SHAPES.replace('"A",1,2,3', '"A",1e300,2,3'), 'node "flap" has a broken transform'),
    ],
    ids=["weight", "translation"],
)
def test_a_value_beyond_floats_is_named(file, words):
    refused(MB.ERROR_MALFORMED, words, parse, file)


def test_the_limit_on_depth_holds():
    nodes = "".join(f'Model: {n}, "Model::{n}", "Null" {{ }}\n' for n in range(20, 40))
    file = with_objects(nodes, (20, 0), *[(n + 1, n) for n in range(20, 39)])
    assert parse(file, maxNodeDepth=22).info.triangleCount == 2
    refused(MB.ERROR_TOO_LARGE, "limit of 10 levels", parse, file, maxNodeDepth=10)


@pytest.mark.parametrize("shift", [-1, -2, -10, 3600])
def test_a_take_plays_alike_wherever_it_starts(shift):
    second = 46186158000
    file = re.sub(r"\d{11,}", lambda time: str(int(time[0]) + shift * second), SHAPES)
    moved, original = parse(file), parse(SHAPES)
    assert not np.allclose(Pose(original, 0, 0.5).skin(), Pose(original, 0, 1.5).skin())
    for seconds in 0, 0.5, 1.5:
        expected = Pose(original, 0, seconds).skin()
        assert np.allclose(Pose(moved, 0, seconds).skin(), expected, atol=1e-5)


@pytest.mark.parametrize(
    "mode, before, after",
    [("C", 2, 6), ("R", 5, 3), ("M", 3, 5), ("A", 1, 7), ("K", 1, 7)],
    ids=["constant", "repeat", "mirror", "relative", "slope"],
)
def test_a_curve_goes_on_beyond_its_keys(mode, before, after):
    more = "".join(
        f'{end}-Extrapolation: {{ Type: "{mode}"\nRepetition: -1 }}\n' for end in ("Pre", "Post")
    )
    model = parse(square(*curve(2, "Lcl Translation", "X", {1: 2, 2: 6}, more.replace('"', ""))))
    found = [Pose(model, 0, seconds).skin()[0, 0] for seconds in (0.75, 1.5, 2.25)]
    assert found == pytest.approx([before, 4, after], abs=1e-4)


@pytest.mark.parametrize("inherit_types", list(itertools.product(range(3), repeat=2)))
def test_a_cycling_scale_moves_the_nodes_below_as_written_keys_do(inherit_types):
    def chain(keys, more=""):
        scaling, *links = curve(30, "Lcl Scaling", "X", keys, more)
        middle, last = (properties(InheritType=n, Lcl_Translation=(1, 0, 0)) for n in inherit_types)
        nodes = (
            f'Model: 30, "Model::a", "Null" {{ }}\nModel: 31, "Model::b", "Null" {{\n{middle}}}\n'
        )
        file = square(nodes + scaling, (30, 0), (31, 30), *links, node=last)
        return parse(file.replace('C: "OO",2,0', 'C: "OO",2,31'))

    cycling = chain({0: 1, 1: 3, 2: 1}, "Post-Extrapolation: { Type: R\nRepetition: -1 }")
    assert_same_poses(cycling, chain({0: 1, 1: 3, 2: 1, 3: 3, 4: 1}), 1e-3)


def test_a_shape_that_is_full_at_0_percent_has_no_weight_at_rest_or_in_a_clip():
    file = SHAPES.replace("*2 {\n\t\t\ta: 40,100", "*1 {\na: 0").replace('C: "OO",5,4', "")
    model = parse(file)
    assert model.info.morphTargetCount == 1
    assert np.allclose(Pose(model, 0, 0).skin(), Pose(model).skin(), atol=1e-6)


def test_an_empty_skin_does_not_hide_the_real_one():
    real = twisted("Linear")
    model = parse(with_objects('Deformer: 19, "Deformer::empty", "Skin" { }', (19, 1), file=real))
    assert model.warnings == []
    assert_same_poses(model, parse(real), 0)


def test_a_mesh_without_faces_gets_a_warning():
    cloud = f'Geometry: 20, "Geometry::cloud", "Mesh" {{\n{array("Vertices", range(9))}}}\n'
    model = parse(square(cloud + 'Model: 21, "Model::cloud", "Mesh" { }', (21, 0), (20, 21)))
    assert "vertices but no faces are skipped" in model.warnings[0]


@pytest.mark.parametrize("front_sign", [-1, 1], ids=["right-handed", "left-handed"])
def test_an_aimed_camera_stands_upright(front_sign):
    objects = f"""Model: 20, "Model::eye", "Camera" {{\n{properties(Lcl_Translation=(9, 2, 3))}}}
NodeAttribute: 21, "NodeAttribute::", "Camera" {{\n{properties(FieldOfView=40, ApertureMode=2)}}}"""
    file = with_objects(objects, (20, 0), (21, 20), (2, 20, "LookAtProperty"))
    sign = '"FrontAxisSign", "int", "Integer", "",'
    model = parse(file.replace(f"{sign}-1", f"{sign}{front_sign}"))
    camera = lib.meshbufGetCamera(model.handle, 0)
    up = node_matrix(Pose(model), camera.node)[:3, :3] @ list(camera.up)
    assert np.allclose(up, (0, 0, 1) if model.info.upAxis == MB.AXIS_Z else (0, 1, 0), atol=1e-5)


def test_an_old_shape_key_is_driven_by_a_property_of_its_mesh():
    shape = f'Shape: "bulge" {{\n{array("Indexes", [2])}{array("Vertices", [0, 0, 2])}}}\n'
    file = square(*curve(1, "bulge", "bulge", {0: 0, 4: 100}), geometry=properties(bulge=0) + shape)
    model = parse(file.replace("7400", "7100").replace("7.4.0", "7.1.0"))
    assert model.warnings == [] and Pose(model, 0, 1).skin()[2] == pytest.approx([1, 1, 0.5])


def test_an_animated_channel_without_shapes_moves_nothing():
    model = parse(SHAPES.replace('C: "OO",5,4', "").replace('C: "OO",6,4', ""))
    assert model.info.morphTargetCount == 0
    without_channel = parse(SHAPES.replace('C: "OO",4,3', ""))
    assert np.allclose(Pose(model, 0, 1).skin(), Pose(without_channel, 0, 1).skin())


@pytest.mark.parametrize("name", ["golden/shapes.fbx", "seeds/stage.fbx", "seeds/twisted.fbx"])
def test_any_two_connections_may_be_missing(name):
    whole, loaded = (ROOT / "tests" / name).read_text(), 0
    for first, second in itertools.combinations(re.findall(r'C: ".*\n', whole), 2):
        try:
            parse(whole.replace(first, "\n").replace(second, "\n"))
            loaded += 1
        except Failure as failure:
            assert failure.status == MB.ERROR_MALFORMED, (first, second)
    assert loaded > 20


def uv_set(number, name, values):
    return f"""LayerElementUV: {number} {{ Name: "{name}"
MappingInformationType: "ByPolygonVertex"
ReferenceInformationType: "Direct"
{array("UV", values)}}}\n"""


UV_SETS = uv_set(0, "first", [0.25, 0.125] * 4) + uv_set(1, "second", [0.5, 0.75] * 4)
FILES = {"t.png": solid(1, 2, 3), "tür.png": solid(4, 5, 6)}


def textured(material="", texture="", path="t.png", driven="DiffuseColor", more="", links=None):
    objects = f"""Material: 20, "Material::m", "" {{\nShadingModel: "phong"\n{material}}}
Texture: 21, "Texture::t", "" {{\nRelativeFilename: "{path}"\n{texture}}}\n{more}"""
    return square(objects, (20, 2), *(links or [(21, 20, driven)]), geometry=UV_SETS)


def lookup(model):
    """Where in the image the diffuse map is read, with V upwards as in the file."""
    texture = model.texture()
    uv = model.decode([MB.VERT_TEX0_ID, MB.VERT_TEX1_ID][texture.texcoord], 2)[0]
    u, v = uv * list(texture.scale)[:2] + list(texture.offset)[:2]
    return [u, 1 - v]


@pytest.mark.parametrize(
    "given, expected",
    [
        (dict(UVSet="second"), [0.5, 0.75]),
        (dict(UVSet="default"), [0.25, 0.125]),
        (dict(Scaling=(2, 3, 1), Translation=(0.1, 0.2, 0)), [0.6, 0.575]),
        (dict(Rotation=(0, 0, 90)), [-0.125, 0.25]),
        (dict(UVSwap=1), [0.125, 0.25]),
        (dict(UVSwap=1, Scaling=(2, 3, 1), Translation=(0.1, 0.2, 0)), [0.575, 0.6]),
        (dict(Rotation=(0, 0, 180), Translation=(1, 1, 0), UVSet="second"), [0.5, 0.25]),
    ],
)
def test_a_texture_has_its_own_set_and_transform(given, expected):
    model = parse(textured(texture=properties(**given)), FILES)
    assert model.warnings == [] and lookup(model) == pytest.approx(expected, abs=1e-6)


def test_nodes_that_share_a_mesh_may_map_it_differently():
    other = 'Model: 30, "Model::other", "Mesh" { }\nMaterial: 31, "Material::plain", "" { }'
    links = [(21, 20, "DiffuseColor"), (30, 0), (1, 30), (31, 30)]
    model = parse(textured(texture=properties(UVSet="second"), more=other, links=links), FILES)
    found = {
        text(mesh.object): model.corners(MB.VERT_TEX0_ID, 2)[mesh.first // 3, 0, 0]
        for mesh in model.meshes
    }
    assert found == {"square": 0.5, "other": 0.25}


@pytest.mark.parametrize(
    "name, other_sets, expected",
    [
        ("first", ("second", "first"), {"square": 0.25, "other": 0.875}),
        ("third", ("first", "third"), {"square": 0.25, "other": 0.875}),
        ("default", ("second", "first"), {"square": 0.25, "other": 0.625}),
    ],
)
def test_meshes_that_share_a_material_each_find_its_set_by_name(name, other_sets, expected):
    sets = uv_set(0, other_sets[0], [0.625] * 8) + uv_set(1, other_sets[1], [0.875] * 8)
    other = f"""Model: 30, "Model::other", "Mesh" {{ }}
Geometry: 31, "Geometry::other", "Mesh" {{
{array("Vertices", [0, 0, 1, 1, 0, 1, 1, 1, 1, 0, 1, 1])}
{array("PolygonVertexIndex", [0, 1, 2, -4])}{sets}}}"""
    links = [(21, 20, "DiffuseColor"), (30, 0), (31, 30), (20, 30)]
    model = parse(textured(texture=properties(UVSet=name), more=other, links=links), FILES)
    first_u = model.corners(MB.VERT_TEX0_ID, 2)[:, 0, 0]
    assert {text(mesh.object): first_u[mesh.first // 3] for mesh in model.meshes} == expected


def test_embedded_images_of_one_name_and_size_stay_apart():
    objects, links, files = "", [], {20: solid(1, 2, 3), 30: solid(4, 5, 6)}
    assert len(files[20]) == len(files[30])
    for n, file in files.items():
        objects += f"""Material: {n}, "Material::m{n}", "" {{ }}
Texture: {n + 1}, "Texture::t", "" {{\nFileName: "C:/{n}/t.png"\nRelativeFilename: "t.png"\n}}
Video: {n + 2}, "Video::v", "Clip" {{\nFilename: "C:/{n}/t.png"\nRelativeFilename: "t.png"
Content: , "{b64encode(file).decode()}"\n}}\n"""
        links += [(n, 2), (n + 1, n, "DiffuseColor"), (n + 2, n + 1)]
    model = parse(square(objects, *links))
    assert [pixels(model.image(n)).ravel().tolist() for n in (0, 1)] == [[1, 2, 3], [4, 5, 6]]


def test_further_layers_of_a_texture_get_a_warning():
    more = 'LayeredTexture: 30, "LayeredTexture::l", "" { }\n'
    more += 'Texture: 31, "Texture::u", "" { RelativeFilename: "tür.png" }'
    model = parse(textured(more=more, links=[(30, 20, "DiffuseColor"), (21, 30), (31, 30)]), FILES)
    assert model.image() and "only the first layer is kept" in model.warnings[0]


def test_a_path_may_be_in_windows_1252():
    model = parse(textured(path="C:\\art\\tür.png").encode("cp1252"), FILES)
    assert pixels(model.image()).ravel().tolist() == [4, 5, 6]
    assert text(model.texture().path) == "C:\\art\\tür.png"
    assert not any("UTF-8" in warning for warning in model.warnings)


def test_bad_text_is_only_reported_in_a_name():
    file = square(node=properties(MoBuBlob="BLOB")).encode()
    assert parse(file.replace(b"BLOB", b"\xff\xfe")).warnings == []
    assert "not UTF-8" in parse(file.replace(b"Model::square", b"Model::\xff")).warnings[0]


@pytest.mark.parametrize(
    "given, opacity",
    [
        (dict(TransparencyFactor=0.25), 0.75),
        (dict(TransparencyFactor=1), 1),
        (dict(TransparencyFactor=0.5, TransparentColor=(0.5, 0.5, 0.5)), 0.75),
        (dict(TransparencyFactor=1, TransparentColor=(0, 0, 0)), 1),
        (dict(TransparencyFactor=0.25, Opacity=0.5), 0.5),
    ],
)
def test_opacity(given, opacity):
    assert parse(textured(properties(**given)), FILES).materials[0].opacity == opacity


def physical_material(is_map_on):
    given = {"3dsMax|ClassIDa": 0x3D6B1CEC, "3dsMax|ClassIDb": 0xDEADC001}
    given["3dsMax|Parameters|base_color"] = (0.5, 0.25, 0)
    given["3dsMax|Parameters|base_color_map_on"] = int(is_map_on)
    file = textured(properties(**given), driven="3dsMax|Parameters|base_color_map")
    return parse(file.replace("phong", "unknown"), FILES)


def test_a_map_that_is_switched_off_is_left_out():
    on, off = physical_material(True), physical_material(False)
    assert on.image() and list(on.materials[0].diffuse) == [1, 1, 1]
    assert not off.texture() and list(off.materials[0].diffuse) == [0.5, 0.25, 0]


def test_a_glossiness_map_is_kept():
    model = load(data("fbx/max_pbr_metal_gloss_material_7700_ascii.fbx"), textures=MB.TEXTURES_SKIP)
    assert model.texture(0, MB.SLOT_SHININESS) and not model.texture(0, MB.SLOT_ROUGHNESS)


def test_a_vertex_cache_gets_a_warning():
    cache = 'Deformer: 20, "Deformer::cache", "VertexCacheDeformer" { }'
    assert "geometry caches are skipped" in parse(square(cache, (20, 1))).warnings[0]


@pytest.mark.parametrize("line_end", ["\r", "\r\n", "\0\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_any_line_end_and_byte_order_mark_will_do(line_end, encoding):
    assert_same_poses(parse(SHAPES), parse(SHAPES.replace("\n", line_end).encode(encoding)), 0)


def test_vertices_without_weights_follow_their_node():
    file = twisted("Linear").replace(array("Indexes", range(4)), array("Indexes", [9, 1, 2, 3]))
    node = 'Model: 2, "Model::square", "Mesh" {\n'
    model = parse(file.replace(node, node + properties(Lcl_Translation=(0, 0, 5))))
    assert np.allclose(
        Pose(model, 0, 2).skin()[:3], [(0, 0, 5), (1, 0, 0), (1, 0.5, 0.5)], atol=1e-5
    )


def test_rounding_in_the_rest_pose_gets_no_warning_in_mm3d(tmp_path):
    assert "rest pose" not in tool("convert", data("clips/arnaud.fbx"), tmp_path / "a.mm3d").stderr
