"""Faults in FBX files, and what is left out of them."""

import re

import numpy as np
import pytest
from support.api import MB, ROOT, parse, refused
from support.poses import Pose

SHAPES = (ROOT / "tests/golden/shapes.fbx").read_text()


def with_objects(objects, *links):
    connections = "".join(f'C: "OO",{child},{parent}\n' for child, parent in links)
    file = SHAPES.replace("Objects: {\n", f"Objects: {{\n{objects}\n")
    return file.replace("Connections: {\n", f"Connections: {{\n{connections}")


def skinned(kind="Linear", weight="1"):
    identity = "*16 { a: 1,0,0,0,0,1,0,0,0,0,1,0,0,0,0,1 }"
    objects = f"""Model: 20, "Model::bone", "LimbNode" {{ }}
        Deformer: 21, "Deformer::skin", "Skin" {{ SkinningType: "{kind}" }}
        Deformer: 22, "SubDeformer::bone", "Cluster" {{
            Indexes: *1 {{ a: 0 }}
            Weights: *1 {{ a: {weight} }}
            Transform: {identity}
            TransformLink: {identity}
        }}"""
    return with_objects(objects, (20, 0), (21, 1), (22, 21), (20, 22))


def test_a_dual_quaternion_skin_is_said_to_be_blended_linearly():
    assert parse(skinned()).warnings == []
    assert 'mesh "flap" is skinned linearly' in parse(skinned("DualQuaternion")).warnings[0]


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
