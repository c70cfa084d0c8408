"""Metres, left-handed axes and the kinds of warning."""

import numpy as np
import pytest
from support.api import ASSETS, MB, ROOT, info, lib, load, parse
from support.arrays import save_to_memory
from support.gltf import Document
from support.poses import Pose, assert_same_poses, moments, posed_corners, with_animations
from support.samples import TRIANGLE, quad, solid, triangle_buffer

GOLDEN = ROOT / "tests/golden"
MODELS = [
    ASSETS / "robot.iqm",
    ASSETS / "walker.mm3d",
    *(GOLDEN / it for it in ("everything.glb", "shapes.fbx", "flap.mm3d", "everything.mbuf")),
]


def kinds(model):
    return [lib.meshbufGetWarningKind(model.handle, n) for n in range(len(model.warnings))]


def mirror_of(model):
    return np.array([1, -1, 1] if model.info.upAxis == MB.AXIS_Z else [1, 1, -1])


@pytest.mark.parametrize("up", [MB.AXIS_Y, MB.AXIS_Z])
@pytest.mark.parametrize("path", MODELS, ids=lambda it: it.name)
def test_every_pose_is_the_mirror_image(path, up):
    usual, left = (load(path, upAxis=up, flags=it) for it in (0, MB.LOAD_LEFT_HANDED))
    assert (usual.info.leftHanded, left.info.leftHanded) == (0, 1)
    mirror, size = mirror_of(usual), np.abs(usual.bounds()).max()
    for moment in [(-1,), *moments(usual)]:
        expected = posed_corners(usual, *moment)[:, [0, 2, 1]] * mirror
        assert np.allclose(posed_corners(left, *moment), expected, atol=1e-4 * size), moment
        places = [Pose(it, *moment).attachments()[:, :3, 3] for it in (usual, left)]
        assert np.allclose(places[0] * mirror, places[1], atol=1e-4 * size)


def test_the_tangent_space_is_mirrored_whole():
    usual, left = (
        load(GOLDEN / "maps.obj", flags=MB.LOAD_GENERATE_TANGENTS | it)
        for it in (0, MB.LOAD_LEFT_HANDED)
    )
    for direction in MB.VERT_NORM_ID, MB.VERT_TANS_ID, MB.VERT_BTAN_ID:
        assert np.allclose(left.decode(direction), usual.decode(direction) * mirror_of(usual))
    assert np.allclose(left.area_vectors(), usual.area_vectors() * mirror_of(usual))


def test_a_model_without_indices_has_its_corners_turned_too():
    usual, left = (parse(triangle_buffer(indices=()), flags=it) for it in (0, MB.LOAD_LEFT_HANDED))
    assert left.info.indexSize == 0 and usual.area() > 0
    assert np.allclose(left.area_vectors(), usual.area_vectors() * mirror_of(usual))


def test_a_baked_file_stays_left_handed_and_is_not_mirrored_twice():
    left = load(ASSETS / "robot.iqm", flags=MB.LOAD_LEFT_HANDED)
    file = save_to_memory(left, "a.mbuf")["a.mbuf"]
    assert b"MODL\2\0\0\0" in file, "version 1.0 must refuse it"
    for flags in 0, MB.LOAD_LEFT_HANDED:
        assert parse(file, flags=flags).info.leftHanded
        assert_same_poses(left, parse(file, flags=flags))


@pytest.mark.parametrize("name", ["a.glb", "a.mm3d", "a.obj"])
def test_other_formats_get_the_model_back_as_it_was(name):
    files = [
        save_to_memory(load(ASSETS / "robot.iqm", flags=it), name)
        for it in (0, MB.LOAD_LEFT_HANDED)
    ]
    assert_same_poses(*(parse(it[name]) for it in files))


def test_clips_join_across_handedness():
    left, clips = (load(ASSETS / "robot.iqm", flags=it) for it in (MB.LOAD_LEFT_HANDED, 0))
    joined = with_animations(left, clips)
    assert np.allclose(
        Pose(joined, left.info.animationCount + 1, 0.3).skin(), Pose(left, 1, 0.3).skin(), atol=1e-4
    )


@pytest.mark.parametrize("scale", [0, 2])
def test_metres_follow_the_stated_unit(scale):
    usual = load(GOLDEN / "shapes.fbx")
    metric = load(GOLDEN / "shapes.fbx", flags=MB.LOAD_METERS, scale=scale)
    factor = usual.info.metersPerUnit * (scale or 1)
    assert usual.info.metersPerUnit != 1 and metric.info.metersPerUnit == 1 / (scale or 1)
    assert np.allclose(Pose(metric, 0, 0.4).skin(), Pose(usual, 0, 0.4).skin() * factor)


def test_a_file_without_a_unit_gets_a_warning():
    model = parse(f"{TRIANGLE}f 1 2 3", flags=MB.LOAD_METERS)
    assert kinds(model) == [MB.WARNING_UNMET_OPTION] and "unit" in model.warnings[0]


def test_the_tool_has_both_options_and_names_the_kinds():
    found = info(ASSETS / "robot.iqm", "--left-handed", "--meters")
    assert found["left_handed"] and found["warning_kinds"] == ["unmet_option"]


MAPPED = {"model.mtl": "newmtl m\nmap_Kd t.png"}


@pytest.mark.parametrize(
    "kind, body, files",
    [
        (MB.WARNING_MISSING_TEXTURE, quad(), MAPPED),
        (MB.WARNING_BROKEN_TEXTURE, quad(), MAPPED | {"t.png": "no image"}),
        (MB.WARNING_MOVED_FILE, quad(), MAPPED | {"textures/t.png": solid(1)}),
        (MB.WARNING_MISSING_MATERIAL, quad("other"), MAPPED),
        (MB.WARNING_REPAIRED, f"{TRIANGLE}f 1/9 2/9 3/9", {}),
        (MB.WARNING_UNKNOWN_FEATURE, f"{TRIANGLE}wobble 1\nf 1 2 3", {}),
        (MB.WARNING_CONVENTION, "v 1e6 0 0\nv 1e6 1 0\nv 1e6 0 1\nf 1 2 3", {}),
        (MB.WARNING_EMPTY, Document(nodes=[{}]).glb(), {}),
    ],
    ids=lambda it: it if isinstance(it, int) else "",
)
def test_a_warning_has_its_kind(kind, body, files):
    model = parse(body, files)
    assert kinds(model) == [kind] and lib.meshbufGetWarningKind(model.handle, 1) == 0
