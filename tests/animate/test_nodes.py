"""Moving and hiding nodes in a pose."""

import numpy as np
import pytest
from support.api import ASSETS, MB, NULL, ffi, lib, load, parse, refused
from support.gltf import Document, stage, turn
from support.nodes import (
    BOTH_WAYS,
    KEEP,
    STAGE_FBX,
    assert_same_triangles,
    load_stage,
    move,
    node_matrix,
    nodes,
    number,
    placed_mesh,
    placed_triangles,
    view_projection,
)
from support.poses import Pose

SHOWN = MB.BOUNDS_EXACT | MB.BOUNDS_SHOWN


@pytest.mark.parametrize("name", ["house", "door", "knob", "row", "flag", "actor", "hip", "eye"])
def test_a_moved_node_is_where_a_file_would_put_it_and_stays_while_clips_play(name):
    place = dict(translation=[3, 1, -2], rotation=turn((1, 2, 3), 40), scale=[2, 1, 0.5])
    file = stage()
    next(own for own in file["nodes"] if own["name"] == name).update(place)
    model, expected = load_stage(KEEP), parse(file.glb(), flags=KEEP)
    ours, theirs = move(Pose(model), number(model, name), **place), Pose(expected)
    for _ in range(2):
        assert_same_triangles(placed_triangles(model, ours), placed_triangles(expected, theirs))
        assert np.allclose(view_projection(model, 0, ours), view_projection(expected), atol=1e-5)
        for pose in ours, theirs:
            pose.call("SetCurrentAnimation", 0, 0).at(0.6)


@pytest.mark.parametrize("flags", BOTH_WAYS)
def test_a_nodes_transform_leads_from_its_parents_matrix_to_its_own(flags):
    model, out = load_stage(flags), ffi.new("MeshbufTransform *")
    pose = Pose(model, 0, 0.5)
    for at, own in enumerate(nodes(model)):
        pose.call("GetNodeTransform", at, out)
        above = np.eye(4) if own.parent < 0 else node_matrix(pose, own.parent)
        assert np.allclose(above @ [*out.translation, 1], node_matrix(pose, at)[:, 3], atol=1e-6)
    pose.call("GetNodeTransform", number(model, "door"), out)
    assert np.allclose(list(out.rotation), turn((0, 0, 1), 25))


def test_a_node_is_moved_back_while_a_clip_holds_it_in_the_files_place():
    file = Document()
    file.add("nodes", mesh=file.mesh())
    file.clip("slide", (0, "translation", "LINEAR", [0, 1], [(0, 0, 0), (1, 0, 0)]))
    pose = move(Pose(parse(file.glb(), flags=KEEP)), 0, (5, 0, 0))
    move(pose.call("SetCurrentAnimation", 0, 0), 0).call("SetCurrentAnimation", -1, 0)
    assert np.allclose(node_matrix(pose, 0), np.eye(4))


def test_nodes_follow_joints_however_those_are_set():
    model = load_stage(KEEP)
    pose, hat = Pose(model), number(model, "hat")
    head = lib.meshbufFindJoint(model.handle, b"head")
    pose.call("SetJointMatrices", head, 1, [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 7, 0, 0, 1])
    assert np.allclose(node_matrix(pose, hat)[:3, 3], (7, 0.1, 0))
    pose.blend(dict(animation=0, seconds=1, weight=1), dict(animation=-1, weight=1))
    assert np.allclose(node_matrix(pose, hat)[:3, 3], (-2.75, 1.6, 0))


@pytest.mark.parametrize("flags", BOTH_WAYS)
def test_hiding_takes_a_branch_out_of_the_shown_bounds(flags):
    model = load_stage(flags)
    pose = Pose(model, 0, 0.5)
    whole = pose.bounds()

    def hidden():
        corners = placed_triangles(model, pose, is_shown_only=True).reshape(-1, 3)
        assert np.allclose(pose.bounds(SHOWN), [corners.min(0), corners.max(0)], atol=1e-5)
        assert np.array_equal(pose.bounds(), whole)
        return [
            at for at in range(model.info.nodeCount) if lib.meshbufIsNodeHidden(pose.handle, at)
        ]

    assert hidden() == [4, 5]
    pose.call("SetNodeHidden", 0, 1).call("SetNodeHidden", 1, 0).at(0.5)
    assert hidden() == [0, 1, 2, 3, 4, 5]
    pose.call("SetNodeHidden", 0, 0).call("SetNodeHidden", number(model, "actor"), 1)
    assert hidden()[:2] == [4, 5] and len(hidden()) == 7
    pose.call("SetNodeHidden", 4, 0).call("SetNodeHidden", number(model, "actor"), 0)
    assert hidden() == []


def test_the_host_hides_even_a_child_that_does_not_inherit_that():
    model = load(STAGE_FBX)
    pose = Pose(model).call("SetNodeHidden", number(model, "cellar"), 1)
    assert lib.meshbufIsNodeHidden(pose.handle, number(model, "ghost"))


def test_a_model_without_nodes_has_boxes_for_its_meshes():
    model = load(ASSETS / "robot.iqm")
    assert len(placed_triangles(model, Pose(model, 0, 0.3))) == model.info.triangleCount


def test_misuse_is_named():
    pose, wrong = Pose(load_stage(KEEP)), MB.ERROR_INVALID_ARGUMENT
    refused(wrong, "flattened model cannot move", move, Pose(load_stage()), 0)
    refused(wrong, "node 99 is out of range", move, pose, 99)
    refused(wrong, "not finite", move, pose, 0, (np.nan, 0, 0))
    refused(wrong, "node -1 is out of range", node_matrix, pose, -1)
    refused(wrong, "node 0 does not show mesh 0", placed_mesh, pose, 0, 0)
    refused(wrong, "mesh 0 needs its node", placed_mesh, pose, -1, 0)
    refused(wrong, "another model", view_projection, load_stage(KEEP), 0, pose)
    pose.call("GetPlacedMesh", 1, 0, NULL, NULL, NULL)
