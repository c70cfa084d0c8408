"""Models from arrays and left-handed ones on the GPU, and vertices written to mapped memory."""

import numpy as np
import pytest
from support.api import ASSETS, MB, NULL, Model, ffi, lib, load
from support.arrays import copy_through_arrays, field, write_vertices
from support.opengl import assert_alike, gl
from support.poses import Pose

VIEW = np.diag([0.4, 0.4, -0.1, 1])


def picture(context, model, view=VIEW):
    gpu, pose = context.upload(model), Pose(model, 1, 0.3)
    found = context.picture(gpu, viewProjection=view, pose=pose)
    assert len(np.unique(found.reshape(-1, 4), axis=0)) > 3
    return found


def test_a_model_from_arrays_draws_like_its_source(context):
    robot = load(ASSETS / "robot.iqm", upAxis=MB.AXIS_Y)
    twin = copy_through_arrays(robot)
    assert_alike(picture(context, twin), picture(context, robot), outliers=0.002)
    baked = Model(lib.meshbufQuantize, twin.handle, 0, 0)
    assert_alike(picture(context, baked), picture(context, robot), outliers=0.01)


def test_a_left_handed_camera_sees_the_same_picture(context):
    usual, left = (
        load(ASSETS / "robot.iqm", upAxis=MB.AXIS_Y, flags=it) for it in (0, MB.LOAD_LEFT_HANDED)
    )
    assert_alike(
        picture(context, left, VIEW * [1, 1, -1, 1]), picture(context, usual), outliers=0.002
    )


def test_vertices_go_straight_into_a_mapped_buffer(context):
    if not context.modern:
        pytest.skip("this context cannot map a range")
    robot = load(ASSETS / "robot.iqm")
    size = 12 * robot.info.vertexCount
    gl.BindBuffer(gl.ARRAY_BUFFER, gl.make("Buffer"))
    gl.BufferData(gl.ARRAY_BUFFER, size, NULL, gl.STATIC_DRAW)
    mapped = gl.MapBufferRange(gl.ARRAY_BUFFER, 0, size, gl.MAP_WRITE_BIT)
    write_vertices(robot, [field("position", "f4", 3, 0)], 12, mapped)
    gl.UnmapBuffer(gl.ARRAY_BUFFER)
    stored = ffi.buffer(gl.MapBufferRange(gl.ARRAY_BUFFER, 0, size, gl.MAP_READ_BIT), size)[:]
    gl.UnmapBuffer(gl.ARRAY_BUFFER)
    assert stored == robot.decode(MB.VERT_POSN_ID).tobytes()
