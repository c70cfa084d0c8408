"""FBX files against the OBJ files that their editors exported."""

import csv

import numpy as np
import pytest
from support.api import DATA, MB, data, lib, load, text
from support.poses import posed_corners

TABLE = DATA / "fbx/cases.tsv"
ROWS = list(csv.DictReader(TABLE.open(), delimiter="\t")) if TABLE.exists() else [None]

# A geometry cache moves this mesh, and the test data lacks the cache's files.
CACHED = ("maya_axes_anim_7700_ascii.fbx", "Y")


def farthest(points, others):
    sample = points[:: 1 + len(points) // 300]
    return max(np.linalg.norm(others - point, axis=1).min() for point in sample)


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row and row["obj"])
def test_a_pose_is_what_the_editor_exported(row):
    folder = data("fbx")
    model, exported = (load(folder / row[it], textures=MB.TEXTURES_SKIP) for it in ("fbx", "obj"))
    matrix = np.array(row["matrix"].split(), float).reshape(3, 3)
    expected = np.unique(exported.corners().reshape(-1, 3), axis=0) @ matrix.T
    clip = lib.meshbufFindAnimation(model.handle, row["take"].encode())
    corners = posed_corners(model, clip, float(row["seconds"] or 0)).reshape(-1, 3)
    tolerance = 1e-3 * np.linalg.norm(np.ptp(expected, axis=0))
    if row["fbx"] == CACHED[0]:
        cached = next(mesh for mesh in model.meshes if text(mesh.object) == CACHED[1])
        corners = np.delete(corners, range(cached.first, cached.first + cached.count), axis=0)
    else:
        assert farthest(expected, corners) < tolerance
    assert farthest(np.unique(corners, axis=0), expected) < tolerance


def test_an_old_3ds_max_file_hides_nothing():
    assert not load(data("fbx/max6_teapot_3000_binary.fbx")).meshes[0].hidden
