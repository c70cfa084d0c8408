"""The baked file: its layout, its versions, borrowing, and damage."""

import mmap
import struct

import numpy as np
import pytest
from support.api import ASSETS, MB, NULL, ROOT, Model, ffi, lib, load, parse, refused, tool
from support.baking import assert_same_contents, saved
from support.flap import flap_file
from support.poses import Pose, arm_file, count_sound_changes
from support.samples import solid

GOLDEN = ROOT / "tests" / "golden"
CALLBACKS = []


def marker(file):
    return file.index(b"meshbuf\x1a")


def chunks(file):
    """The offset of each, by its tag."""
    at, size = struct.unpack_from("<2Q", file, marker(file) + 12)
    found = {}
    while at < size:
        found[file[at : at + 4]] = at
        at += 16 + -(-struct.unpack_from("<Q", file, at + 8)[0] // 16) * 16
    return found


@pytest.fixture
def robot(tmp_path):
    tool("bake", ASSETS / "robot.iqm", tmp_path / "robot.mbuf", "--textures", "bc")
    return (tmp_path / "robot.mbuf").read_bytes()


def test_a_loader_from_the_wiki_finds_the_mesh(robot):
    magic, _, vertices_at, vertex_bytes, indices_at, index_bytes, count = struct.unpack_from(
        "<H6I", robot
    )
    scale, bias = np.frombuffer(robot, "f4", 6, 26).reshape(2, 3)
    assert (magic, index_bytes // count, vertices_at % 16, indices_at % 4) == (0xBDA7, 2, 0, 0)
    entries = np.frombuffer(robot, "u1", 4 * robot[53], 54).reshape(-1, 4)
    assert entries[:3, 0].tolist() == [0, 1, 2] and entries[0, 2:].tolist() == [0x83, 0]
    stored = np.frombuffer(robot, "i2", vertex_bytes // 2, vertices_at).reshape(-1, robot[52] // 2)
    corners = (stored[:, :3] / 32767 * scale + bias)[np.frombuffer(robot, "u2", count, indices_at)]
    a, b, c = corners.reshape(-1, 3, 3).transpose(1, 0, 2)
    area = np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 2
    assert area == pytest.approx(load(ASSETS / "robot.iqm").area(), rel=1e-4)


def test_unknown_chunks_are_skipped_and_newer_versions_named(robot):
    file, at = bytearray(robot + struct.pack("<4sIQ16x", b"NEXT", 7, 5)), marker(robot)
    struct.pack_into("<Q", file, at + 20, len(file))
    assert parse(file).info.jointCount == 11
    newer = robot[: at + 8] + b"\3" + robot[at + 9 :]
    refused(
        MB.ERROR_UNSUPPORTED, "the baked file has version 3, from a newer meshbuf", parse, newer
    )


@pytest.mark.parametrize("tag", ["MODL", "MATL", "IMAG", "SKEL", "MRPH", "ANIM", "ORIG"])
def test_each_chunk_has_a_version_of_its_own(tag):
    files = [(GOLDEN / name).read_bytes() for name in ("maps.mbuf", "flap.mbuf")]
    file = next(it for it in files if tag.encode() in chunks(it))
    at = chunks(file)[tag.encode()] + 4
    for version, status in (0, MB.ERROR_MALFORMED), (9, MB.ERROR_UNSUPPORTED):
        changed = file[:at] + bytes([version]) + file[at + 1 :]
        refused(status, f"byte {at}: the {tag} chunk has version {version}", parse, changed)


@pytest.mark.parametrize("name", ["maps", "arm"])
def test_a_file_without_curves_of_joints_is_saved_again_byte_for_byte(name, tmp_path):
    path = GOLDEN / f"{name}.mbuf"
    model = load(path, textures=MB.TEXTURES_ENCODED)
    assert saved(model, tmp_path / "a.mbuf") == path.read_bytes()


@pytest.mark.parametrize("name", ["flap", "shapes", "everything"])
def test_curves_of_version_1_are_saved_as_a_block_with_the_same_poses(name, tmp_path):
    old = load(GOLDEN / f"{name}.mbuf")
    file = saved(old, tmp_path / "a.mbuf")
    assert b"ANIM\2" in file and saved(parse(file), tmp_path / "b.mbuf") == file
    assert_same_contents(old, parse(file))


@pytest.mark.parametrize(
    "name", ["maps.obj", "arm.iqm", "flap.mm3d", "shapes.fbx", "everything.glb"]
)
def test_files_of_version_1_still_load_whole(name):
    """Each was baked from the source beside it. Neither may ever change."""
    # An FBX take has as many keys as the reader samples.
    sampled = dict(has_same_keys=False, leave_out=["frameCount"]) if name.endswith("fbx") else {}
    assert_same_contents(load(GOLDEN / name), load((GOLDEN / name).with_suffix(".mbuf")), **sampled)


def test_version_1_with_blocks_and_zstandard_still_loads():
    model = load(GOLDEN / "maps-bc-zstd.mbuf")
    assert (model.image().blockFormat, model.image().levelCount) == (0x83F1, 5)
    assert (model.corners() == load(GOLDEN / "maps.mbuf").corners()).all()


def test_a_model_with_far_more_weights_than_shapes_is_saved_so_that_it_loads(tmp_path):
    model = load(ROOT / "tests/seeds/spare-weights.mbuf")
    saved(model, tmp_path / "again.mbuf")
    assert load(tmp_path / "again.mbuf").info.morphTargetCount == model.info.morphTargetCount == 1


def borrow(memory, released, size=None):
    start = ffi.from_buffer(memory)
    callback = ffi.callback("MeshbufReleaseCallback", lambda _: released.append(start))
    CALLBACKS.append(callback)
    return Model(lib.meshbufLoadBorrowed, start, size or len(start), callback, NULL, NULL)


def test_a_borrowed_file_is_not_copied_and_is_released_with_its_last_user(robot, tmp_path):
    with open(tmp_path / "robot.mbuf", "rb") as file:
        mapping, released = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), []
    model, start = borrow(mapping, released), ffi.from_buffer(mapping)
    getters = lib.meshbufGetVertexData, lib.meshbufGetIndexData
    for pointer in [it(model.handle, NULL) for it in getters] + [model.image().data]:
        assert 0 < ffi.cast("char *", pointer) - start < len(robot)
    derived, pose = model.with_texture(0, MB.SLOT_SPECULAR, solid(1)), Pose(model, 0, 0.3)
    ffi.release(model.handle)
    assert not released
    ffi.release(derived.handle)
    assert len(released) == 1 and (pose.skin() == Pose(parse(robot), 0, 0.3).skin()).all()


def test_other_loans_end_at_once_and_unaligned_memory_works(robot):
    model = borrow(arm_file(), released := [])
    assert len(released) == 1 and model.info.jointCount == 2
    refused(MB.ERROR_MALFORMED, "is cut", borrow, robot, released := [], 500)
    assert len(released) == 1
    shifted = borrow(memoryview(b"x" + robot)[1:], released := [])
    assert shifted.raw(lib.meshbufGetVertexData) == parse(robot).raw(lib.meshbufGetVertexData)
    ffi.release(shifted.handle)


def test_borrowed_indices_and_joints_are_still_validated(robot):
    model = parse(robot)
    vertices_at, _, indices_at = struct.unpack_from("<3I", robot, 6)
    for at, cause in (
        (indices_at + 101, "index"),
        (vertices_at + model.attributes["joints"].offset, "joints"),
    ):
        refused(
            MB.ERROR_MALFORMED,
            f"{cause}.* out of range",
            borrow,
            robot[:at] + b"\xff" + robot[at + 1 :],
            [],
        )


@pytest.mark.parametrize("source", [arm_file(material="t.png"), flap_file()], ids=["iqm", "mm3d"])
def test_no_cut_loads_and_no_changed_byte_makes_an_internal_error(source, tmp_path):
    file = saved(parse(source, {"t.png": solid(1, 2, 3)}), tmp_path / "out.mbuf")
    for size in range(2, len(file)):
        refused(MB.ERROR_MALFORMED, r"byte \d+", parse, file[:size])
    assert count_sound_changes(file, range(len(file)), b"\0\1\x7f\xff") > len(file)
