"""glTF with Draco and meshopt, against the reference decoders and gltfpack."""

import subprocess

import numpy as np
import pytest
from support.api import ASSETS, MB, data, lib, load, parse, refused, text, tool
from support.codecs import DRACO, MESHOPT, draco_twins, meshopt_twins
from support.peers import ASSIMP_MODELS
from support.poses import Pose, assert_same_poses, posed_corners


def assert_twins(packed, plain, tolerance=1e-6, **options):
    ours, theirs = parse(packed.glb(), **options), parse(plain.glb(), **options)
    assert ours.warnings == [] and ours.indices().tolist() == theirs.indices().tolist()
    assert list(ours.attributes) == list(theirs.attributes) and len(ours.attributes) == 6
    for attribute in ours.attributes.values():
        found, expected = (it.decode(attribute.id, attribute.components) for it in (ours, theirs))
        assert np.abs(found - expected).max() <= tolerance, text(attribute.name)
    moved = Pose(ours, 0, 0.6).skin()
    assert np.allclose(moved, Pose(theirs, 0, 0.6).skin(), atol=1e-4)
    assert not np.allclose(moved, Pose(ours).skin(), atol=0.1)


@pytest.mark.parametrize("speed", [0, 3, 7, 10])
@pytest.mark.parametrize("kind", [{}, dict(keep_order=True), dict(as_points=True), dict(side=60)])
def test_draco_agrees_with_the_reference_decoder(speed, kind):
    assert_twins(*draco_twins(speed=speed, **kind))


@pytest.mark.parametrize("name, version", [(MESHOPT, 1), ("EXT_meshopt_compression", 0)])
@pytest.mark.parametrize("index_mode", ["TRIANGLES", "INDICES"])
@pytest.mark.parametrize("side, threads", [(9, 1), (200, 4)])
def test_meshopt_agrees_with_the_reference_decoder(name, version, index_mode, side, threads):
    assert_twins(*meshopt_twins(side, name, version, index_mode), threads=threads)


def test_many_draco_primitives_give_the_same_on_any_number_of_threads():
    file, _ = draco_twins(side=40)
    view = file["bufferViews"][0]
    for _ in range(12):
        primitive = file["meshes"][0]["primitives"][0]
        own = primitive["extensions"][DRACO] | dict(bufferView=file.add("bufferViews", **view))
        file["meshes"][0]["primitives"].append(primitive | dict(extensions={DRACO: own}))
    one, many = (parse(file.glb(), threads=threads) for threads in (1, 5))
    assert one.info.triangleCount == 13 * 2 * 39 * 39
    assert one.raw(lib.meshbufGetVertexData) == many.raw(lib.meshbufGetVertexData)


def test_draco_decides_the_counts_where_accessors_are_stale():
    packed, plain = draco_twins()
    for accessor in packed["accessors"][:7]:
        accessor["count"] -= 3
    assert_twins(packed, plain)


def test_plain_data_beside_draco_is_used_unless_the_file_requires_draco():
    _, file = draco_twins()
    junk = dict(bufferView=file.view(b"DRACO and no more"), attributes={"POSITION": 0})
    file["meshes"][0]["primitives"][0]["extensions"] = {DRACO: junk}
    file["extensionsUsed"] = [DRACO]
    assert parse(file.glb()).info.triangleCount == 128
    file["extensionsRequired"] = [DRACO]
    place = r"primitives\[0\]: bufferViews\[\d+\]: its Draco data is damaged"
    refused(MB.ERROR_MALFORMED, place, parse, file.glb())


def test_a_plain_primitive_does_not_take_draco_values_from_a_shared_accessor():
    file, _ = draco_twins()
    primitives = file["meshes"][0]["primitives"]
    position = primitives[0]["attributes"]["POSITION"]
    file["accessors"][position]["sparse"] = dict(
        count=1,
        indices=dict(bufferView=file.view(bytes(4)), componentType=5125),
        values=dict(bufferView=file.view(np.float32([7, 8, 9]).tobytes())),
    )
    primitives.append(primitives[0] | dict(attributes={"POSITION": position}, mode=0))
    for key in "extensions", "indices":
        del primitives[1][key]
    del file["nodes"][0]["skin"]
    points = parse(file.glb()).meshes[1]
    assert (list(points.boundsMin), list(points.boundsMax)) == ([0, 0, 0], [7, 8, 9])


def test_an_attribute_that_draco_lacks_is_left_out():
    file, _ = draco_twins()
    file["meshes"][0]["primitives"][0]["extensions"][DRACO]["attributes"]["COLOR_0"] = 9
    model = parse(file.glb())
    assert "color" not in model.attributes and "has no attribute 9" in model.warnings[0]


@pytest.mark.parametrize(
    "field, value, status, message",
    [
        ("count", 1 << 40, MB.ERROR_MALFORMED, "cannot hold 1099511627776 elements"),
        ("count", 40, MB.ERROR_MALFORMED, r"bufferViews\[0\]: its meshopt data is damaged"),
        ("byteStride", 0, MB.ERROR_MALFORMED, "its meshopt data is damaged"),
        ("byteLength", 1 << 30, MB.ERROR_MALFORMED, "ends at byte"),
        ("mode", "NEW", MB.ERROR_UNSUPPORTED, 'mode "NEW" is unknown'),
        ("filter", "NEW", MB.ERROR_UNSUPPORTED, 'filter "NEW" is unknown'),
    ],
)
def test_a_false_description_of_meshopt_data_is_named(field, value, status, message):
    file, _ = meshopt_twins()
    file["bufferViews"][0]["extensions"][MESHOPT][field] = value
    refused(status, message, parse, file.glb())


@pytest.mark.parametrize("twins", [draco_twins, meshopt_twins])
def test_decoding_counts_against_the_limits(twins):
    file = twins(side=60)[0].glb()
    refused(MB.ERROR_TOO_LARGE, "20000 unpacked bytes", parse, file, maxUnpackedBytes=20_000)
    refused(MB.ERROR_TOO_LARGE, "bytes of memory", parse, file, maxMemory=len(file) + 100_000)


def test_draco_may_hold_some_times_what_its_accessors_state():
    packed, plain = draco_twins(side=60)
    for accessor in packed["accessors"][:7]:
        accessor["count"] //= 3
    assert_twins(packed, plain)


def test_draco_cannot_unpack_far_more_than_its_accessors_state():
    file, _ = draco_twins(side=60)
    for accessor in file["accessors"][:7]:
        accessor["count"] = 3
    refused(MB.ERROR_MALFORMED, "Draco data", parse, file.glb())


@pytest.mark.parametrize("name", ["BoxDraco.gltf", "Box_Draco.glb", "BoxMeshopt.glb"])
def test_real_compressed_boxes_are_closed(name):
    model = load(data("gltf/compressed") / name)
    x, y, z = np.ptp(model.bounds(), axis=0)
    assert model.area() == pytest.approx(2 * (x * y + y * z + z * x), 1e-3)


def test_a_real_draco_file_has_the_shape_of_its_plain_twin():
    ours = load(ASSIMP_MODELS / "glTF2/draco/2CylinderEngine.gltf")
    theirs = load(ASSIMP_MODELS / "glTF2/2CylinderEngine-glTF-Binary/2CylinderEngine.glb")
    assert ours.area() == pytest.approx(theirs.area(), 2e-3)
    assert ours.bounds() == pytest.approx(theirs.bounds(), abs=0.2)


def farthest(corners, others):
    """How far a corner of one model is at most from the nearest of the other."""
    points, others = (np.unique(it.reshape(-1, 3), axis=0) for it in (corners, others))
    return max(np.linalg.norm(others - point, axis=1).min() for point in points)


@pytest.mark.parametrize("flags", ["-cc", "-cc -mi", "-cc -kn", "-c -kn -km -ke", "-cf"])
@pytest.mark.parametrize("name", ["robot.iqm", "walker.mm3d", "courtyard.glb", "lighthouse.obj"])
def test_what_gltfpack_writes_poses_like_its_source(name, flags, tmp_path):
    tool("convert", ASSETS / name, tmp_path / "source.glb", "--keep-scene")
    files = ["-i", tmp_path / "source.glb", "-o", tmp_path / "packed.glb"]
    subprocess.run(["gltfpack", *files, "-af", "100", *flags.split()], check=True)
    source = load(tmp_path / "source.glb")
    size = np.ptp(source.bounds(), axis=0).max()
    for option in 0, MB.LOAD_KEEP_SCENE:
        packed = load(tmp_path / "packed.glb", flags=option)
        assert packed.warnings == [] and packed.info.animationCount == source.info.animationCount
    packed = load(tmp_path / "packed.glb")
    for clip in range(-1, source.info.animationCount):
        ours, theirs = (posed_corners(it, clip, 0.2) for it in (packed, source))
        assert max(farthest(ours, theirs), farthest(theirs, ours)) < 2e-3 * size, clip


@pytest.mark.parametrize("twins", [draco_twins, meshopt_twins])
@pytest.mark.parametrize("ending", ["mbuf", "glb"])
def test_a_compressed_model_is_saved_whole(twins, ending, tmp_path):
    (tmp_path / "in.glb").write_bytes(twins()[0].glb())
    tool("convert", tmp_path / "in.glb", tmp_path / f"out.{ending}")
    assert_same_poses(load(tmp_path / "in.glb"), load(tmp_path / f"out.{ending}"), 2e-3)
