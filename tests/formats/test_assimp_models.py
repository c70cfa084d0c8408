"""The files of assimp's test models, against what assimp makes of them."""

import numpy as np
import pytest
from support.api import MB, ROOT, Failure, lib, load, parse, refused
from support.peers import ASSIMP_MODELS, assimp_elements, assimp_files

FILES = assimp_files("glTF*/**/*.gl[tb]*", "FBX/**/*.fbx", "FBX/**/*.FBX")
FILES += assimp_files("PLY/*", "STL/*", "MD2/*.md2", "MD5/*.md5mesh")

# The start of a name, and what is said about it.
REFUSED = {
    "FBX/transparentTest": "cannot be read",  # Its zero bytes have become spaces.
    # Each CR LF in its data has become an LF, so all from vertex 626 on is shifted.
    "PLY/pond.0": "70051 rows, but only 2171512 bytes",
    "glTF/": "this is glTF 1",
    "glTF2/IndexOutOfRange": r"primitives\[0\]: index \d+ is out of range",
    "glTF2/MissingBin": '"BoxTextured0.bin" was not found',
    "glTF2/RecursiveNodes": "form a loop",
    "glTF2/SchemaFailures": ":6: .*expected",
    "glTF2/TestNoRootNode/NoScene": r"scenes\[0\] does not exist",
    "glTF2/wrongTypes/badArray": r":\d+: .*expected",
}
REPAIRED = {
    "glTF2/BoxTextured-glTF-techniqueWebGL": "KHR_technique_webgl is ignored",
    "glTF2/wrongTypes/badObject": "pbrMetallicRoughness: expected",
    "glTF2/wrongTypes/badUint": "indices of -1",
    "glTF2/BoxBadNormals": "normals of length 0 are replaced",
    "glTF2/BoxWithInfinites": "positions are not finite are dropped",
    "glTF2/IncorrectVertexArrays": "make no whole element",
    "glTF2/TestNoRootNode": "has no meshes",
}
# Why assimp is no judge of these.
UNLIKE = {
    "PLY/issue623": "it gives a point cloud no elements",
    "glTF2/draco": "Debian builds it without Draco",
    "glTF2/wrongTypes": "it refuses a wrong type in a part that meshbuf does not read",
    "glTF2/BoxWithInfinites": "it keeps the infinities",
    "glTF2/TestNoRootNode": "there is nothing to compare",
    "glTF2/issue_3269": "it refuses a second set of texture coordinates without a first",
}


def lookup(table, name):
    return next((value for start, value in table.items() if name.startswith(start)), None)


@pytest.mark.parametrize("name", FILES)
def test_it_has_the_geometry_that_assimp_finds(name):
    if cause := lookup(REFUSED, name):
        with pytest.raises(Failure, match=cause) as failure:
            load(ASSIMP_MODELS / name)
        assert failure.value.status != MB.ERROR_INTERNAL and name in str(failure.value)
        return
    # assimp turns Quake's formats so that Y is up.
    model = load(ASSIMP_MODELS / name, upAxis=MB.AXIS_Y if name.startswith("MD") else 0)
    if name == "PLY/points.ply":
        assert model.decode(MB.VERT_POSN_ID).tolist() == [
            [0, 0, 0],
            [0, 0, 1],
            [0, 1, 0],
            [0, 1, 1],
        ]
        return
    assert (lookup(REPAIRED, name) or "") in "".join(model.warnings)
    if lookup(UNLIKE, name):
        assert model.warnings or model.info.triangleCount
        return
    theirs = assimp_elements(ASSIMP_MODELS / name)
    counts = [model.info.triangleCount, model.info.lineCount, model.info.pointCount]
    assert counts == [len(elements) for elements in theirs]
    points = np.concatenate([elements.reshape(-1, 3) for elements in theirs])
    # assimp does not skin, and this file's inverse bind matrices shift its mesh.
    points[:, 0] -= 0.5 * ("simple_skin" in name)
    tolerance = 1e-4 * np.abs(points).max()
    assert model.bounds() == pytest.approx(np.array([points.min(0), points.max(0)]), abs=tolerance)
    a, b, c = theirs[0].transpose(1, 0, 2)
    assert model.area() == pytest.approx(
        np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 2, 2e-3
    )


def test_fbx_reports_its_axes_units_materials_and_embedded_textures():
    model = load(ROOT / "tests/golden/shapes.fbx", scale=2)
    assert (model.info.upAxis, model.info.metersPerUnit) == (MB.AXIS_Z, pytest.approx(0.0127))
    assert lib.meshbufFindMorphTarget(model.handle, b"curl") == 1
    for name in "box.FBX", "box_embedded_texture_fragmented.fbx":
        assert parse((ASSIMP_MODELS / "FBX/embedded_ascii" / name).read_bytes()).image().width > 0
    phong = load(ASSIMP_MODELS / "FBX/phong_cube.fbx").materials[0]
    assert (*phong.diffuse, *phong.specular, phong.opacity) == (
        0.5,
        0.25,
        0.25,
        0.125,
        0.125,
        0.25,
        0.5,
    )


def test_a_cut_fbx_file_is_refused():
    file = (ASSIMP_MODELS / "FBX/huesitos.fbx").read_bytes()
    for size in range(20, len(file) // 2, 997):
        refused(
            MB.ERROR_MALFORMED,
            "^cut.fbx: the FBX data cannot be read",
            parse,
            file[:size],
            name="cut.fbx",
        )
