"""Scenes in the Python package."""

import os
import pickle

import numpy as np
import pytest
from support.api import BUILD
from support.gltf import stage

os.environ["MESHBUF_LIBRARY"] = str(BUILD / "libmeshbuf.so")
import meshbuf  # noqa: E402


def test_a_scene_is_read_moved_and_pickled():
    loaded = meshbuf.load(stage().glb(), keep_scene=True, keep_attributes=True, scene="main")
    assert loaded.scene_names == ("main", "collision") and "_WIND" in loaded.attributes
    model = pickle.loads(pickle.dumps(loaded))
    door = model.nodes[model.find_node("door")]
    assert (door.extras, door.meshes, door.world[0, 3]) == ({"locked": True}, (0,), 1)
    assert model.keeps_scene and model.extras == {"music": "a.ogg"}
    assert (model.lights[0].type, model.cameras[0].z_far) == ("spot", None)
    assert model.meshes[0].in_node_space and model.materials[0].extras == {"step": "red"}

    pose = meshbuf.Pose(model)
    pose.set_node_transform("house", pose.node_transform("house")._replace(translation=(0, 0, 5)))
    matrix, box = pose.placed_mesh(door, 0)
    assert np.array_equal(matrix, pose.node_matrix(door)) and box.tolist() == [[0, 0, 5], [1, 2, 5]]
    pose.set_node_hidden("house")
    assert pose.is_node_hidden("knob") and pose.shown_bounds[1, 2] == 0 < pose.bounds[1, 2]
    assert np.array_equal(pose.view_projection("map"), pose.view_projection(1))
    with pytest.raises(meshbuf.NotFoundError, match="no node 'attic'"):
        pose.node_matrix("attic")


def test_extras_and_hiding_can_be_given_with_arrays():
    meshes = [meshbuf.Mesh(count=3, material=0, hidden=True, extras={"a": [1]})]
    materials = [meshbuf.Material(extras="b")]
    model = meshbuf.from_arrays(np.eye(3), [(0, 1, 2)], meshes=meshes, materials=materials)
    for name in "a.glb", "a.mbuf":
        model.save(files := {}, name=name)
        again = meshbuf.load(files[name])
        assert (again.meshes[0].hidden, again.meshes[0].extras) == (True, {"a": [1]})
        assert again.materials[0].extras == "b" and not again.shown_bounds.any()
