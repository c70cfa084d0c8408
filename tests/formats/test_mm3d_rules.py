"""Frame and combined clips, and MM3D's faults, on files that the tests make."""

import os
import struct
import subprocess
import sys

import numpy as np
import pytest
from samples import mm3d
from samples.mm3d import FRAME, LERP, SKELETAL, STEP, TRANSLATE, Clip, Place
from support.api import ASSETS, MB, ROOT, ffi, info, lib, load, parse, refused, tool
from support.flap import (
    BOTH_CLIP,
    CLIPS,
    FRAME_CLIP,
    SKELETAL_CLIP,
    flap_file,
)
from support.poses import (
    Pose,
    assert_same_poses,
    count_sound_changes,
    posed_corners,
    with_animations,
)


def corner(pose):
    """Where the first corner is."""
    model = parse(flap_file())
    return pose.skin()[model.indices()[0]].tolist()


@pytest.mark.parametrize(
    "clip, mask, expected",
    [(BOTH_CLIP, 0, [2, 0, 4]), (BOTH_CLIP, 1, [2, 0, 0]), (BOTH_CLIP, 2, [0, 0, 4])]
    + [(FRAME_CLIP, mask, [0, -2, 0]) for mask in range(4)]
    + [(SKELETAL_CLIP, mask, [4, 0, 0]) for mask in range(4)],
)
def test_a_mask_chooses_the_halves_of_a_combined_clip_alone(clip, mask, expected):
    pose = Pose(parse(flap_file()), clip, 1, mask)
    assert corner(pose) == expected
    if clip == BOTH_CLIP:
        assert pose.attachments()[0, :3, 3].tolist() == expected


def test_repeating_is_the_callers_choice_and_wrap_the_files():
    keys = [{0: (LERP, (0, 0, z))} for z in (0, 8)]
    for wrap, after_the_last_key in (False, 8), (True, 4):
        pose = Pose(
            parse(flap_file(clips=[Clip("", FRAME, [0, 1], 2, wrap=wrap, vertices=keys)])), 0
        )
        for playback, expected in (MB.PLAY_LOOP, 4), (MB.PLAY_CLAMP, 0 if wrap else 8):
            assert corner(pose.call("SetPlayback", playback).at(2.5))[2] == expected
            assert corner(pose.at(1.5))[2] == after_the_last_key


def test_a_fade_takes_frames_and_attachments_along_and_keeps_the_old_mask():
    pose = Pose(parse(flap_file()), BOTH_CLIP, 1, MB.ANIM_FRAME)
    pose.call("CrossFade", FRAME_CLIP, 0, 2).at(0.5)
    assert corner(pose) == [0, -0.5, 4.5]
    assert pose.attachments()[0, :3, 3].tolist() == [0, 0, 4.5]
    assert corner(pose.call("CrossFade", -1, 0, 1).at(0.5)) == [0, -0.25, 2.25]


def test_each_layer_takes_part_in_the_halves_that_it_plays():
    pose = Pose(parse(flap_file()))

    def blend(*layers):
        return corner(
            pose.blend(
                *[dict(animation=it[0], weight=it[1], seconds=2, **dict(it[2:])) for it in layers]
            )
        )

    assert blend((SKELETAL_CLIP, 1), (FRAME_CLIP, 1)) == [4, -2, 0]
    assert blend((SKELETAL_CLIP, 0.75), (FRAME_CLIP, 0.25)) == [3, -0.5, 0]
    assert blend((BOTH_CLIP, 1), (FRAME_CLIP, 3)) == [4, -1.5, 2]
    assert blend((BOTH_CLIP, 1, ("mask", MB.ANIM_FRAME))) == [0, 0, 8]
    assert blend((BOTH_CLIP, 1), (FRAME_CLIP, 0.5, ("flags", MB.LAYER_COVERS))) == [4, -1, 4]
    assert blend((BOTH_CLIP, 1), (-1, 1, ("jointWeights", np.ones(1)))) == [2, 0, 8]


def test_normals_follow_the_surface_even_where_only_a_neighbour_has_keys():
    normals = posed_corners(parse(flap_file()), BOTH_CLIP, 2, target="normals")[0]
    assert normals == pytest.approx(np.tile([8, 8, 1], (3, 1)) / np.sqrt(129), abs=1e-6)


def test_attachments_are_found_by_name_and_follow_overridden_joints():
    model = parse(flap_file())
    assert [lib.meshbufFindAttachment(model.handle, name) for name in (b"tip", b"root")] == [0, -1]
    assert lib.meshbufGetAttachment(model.handle, 0).joint == 0
    pose = Pose(model).call(
        "SetJointMatrices", 0, 1, [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 5, 6, 7, 1]
    )
    assert pose.attachments()[0, :3, 3].tolist() == [5, 6, 7]
    assert not lib.meshbufGetAttachmentMatrix(pose.handle, 1)


def test_the_cpu_uses_every_influence_and_the_model_warns_of_the_gpu():
    joints = [Place(f"j{n}") for n in range(6)]
    clip = Clip("", SKELETAL, [0], 1, joints=[(5, 0, STEP, TRANSLATE, (100, 0, 0))])
    weights = [dict(enumerate([30, 25, 20, 15, 6, 4])), {0: 1}, {}]
    model = parse(flap_file(joints=joints, clips=[clip], weights=weights))
    assert corner(Pose(model, 0)) == pytest.approx([4, 0, 0])
    assert model.decode(MB.VERT_WEIGHTS_ID, 4)[0].sum() == pytest.approx(1)
    assert "up to 6; skinning on the GPU keeps the strongest four" in model.warnings[0]


def test_root_motion_leaves_out_the_way_back():
    keys = [(0, frame, LERP, TRANSLATE, (3 * frame, 0, 0)) for frame in range(2)]
    model = parse(flap_file(clips=[Clip("", SKELETAL, [0, 1], 2, wrap=True, joints=keys)]))
    motion = ffi.new("MeshbufTransform *")
    assert lib.meshbufGetRootMotion(model.handle, 0, 0, 0.5, 4.5, 0, motion) == MB.OK
    assert list(motion.translation) == [6, 0, 0]


def test_clips_of_another_file_bring_their_skeletal_half():
    model = with_animations(parse(flap_file(clips=CLIPS[1:2])), parse(flap_file()))
    assert [lib.meshbufGetAnimType(model.handle, n) for n in range(4)] == [1, 1, 2, 0]
    assert corner(Pose(model, 1, 1)) == [2, 0, 0] and corner(Pose(model, 2)) == [0, -2, 0]
    assert len(model.warnings) == 2 and "frame data" in model.warnings[0]


PEAK = """
import sys
from support.api import load
from support.poses import Pose
pose = Pose(load(sys.argv[1]), 0, 0.5)
print(pose.bounds()[1, 2], open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""


def test_memory_follows_the_keys(tmp_path):
    """A thousand frames of all 100,000 vertices would take over a gigabyte."""
    positions = [(n // 2, n % 2, 0) for n in range(100_000)]
    strip = [(n + n % 2, n + 1 - n % 2, n + 2) for n in range(len(positions) - 2)]
    peaks, paths = [], os.environ | {"PYTHONPATH": str(ROOT / "scripts")}
    for count in 2, 1000:
        keys = [
            {v: (LERP, (*positions[v][:2], n)) for v in range(5, 100_000, 10_000)}
            for n in range(count)
        ]
        clip = Clip("", FRAME, range(count), count, vertices=keys)
        (tmp_path / "strip.mm3d").write_bytes(mm3d.encode(positions, strip, [clip]))
        command = [sys.executable, "-c", PEAK, tmp_path / "strip.mm3d"]
        height, kib = subprocess.check_output(command, cwd=ROOT / "tests", env=paths).split()
        assert float(height) == 0.5
        peaks.append(int(kib))
    assert peaks[1] - peaks[0] < 16 * 1024


def test_every_cut_names_a_place():
    file = flap_file()
    for size in range(8, len(file)):
        refused(
            MB.ERROR_MALFORMED,
            r"byte \d+: the file is cut in (its header|the .* section)",
            parse,
            file[:size],
        )


def section(file, kind):
    """Where its entry in the table is, and where it starts."""
    entries = [(at, *struct.unpack_from("<HI", file, at)) for at in range(12, 12 + 6 * file[11], 6)]
    return next((at, start) for at, own, start in entries if own & 0x3FFF == kind)


@pytest.mark.parametrize(
    "kind, offset, value, at, cause",
    [
        (0x0001, 12, struct.pack("<f", np.nan), 12, "vertices.*a number is NaN"),
        (0x0001, 2, b"\4", 52, "vertices.*needs 2 more bytes, and 0 are left"),
        (0x0021, 16, b"\3", 16, "triangles.*vertex 3 is out of range; there are 3"),
        (0x0101, 21, b"\1", 21, "groups.*triangle 1 is out of range"),
        (0x0101, 26, b"\1", 26, "groups.*material 1 is out of range"),
        (0x0161, 10, b"\0", 12, "materials.*texture 0 is out of range"),
        (0x0041, 52, bytes(4), 52, "joints.*joint 0 is its own ancestor"),
        (0x0041, 52, b"\1\0\0\0", 52, "joints.*parent 1 is out of range"),
        (0x0146, 15, b"\1", 15, "influences.*joint 1 is out of range"),
        (0x0342, 10, b"\4", 10, "animations.*of type 4"),
        (0x0342, 37, b"\4", 37, "animations.*a run starts with the unknown bytes"),
        (0x0342, 61, b"\3", 61, "animations.*run of 3 vertices from vertex 1 on overshoots the 3"),
        (0x0342, 73, b"\1", 73, "animations.*joint 1 is out of range"),
        (0x0342, 75, b"\1", 75, "animations.*frame 1 is out of range"),
    ],
)
def test_a_fault_names_its_section_and_byte(kind, offset, value, at, cause):
    file = bytearray(flap_file())
    start = section(file, kind)[1]
    file[start + offset : start + offset + len(value)] = value
    refused(
        MB.ERROR_MALFORMED,
        f"^f.mm3d: byte {start + at}: in the {cause}",
        parse,
        file,
        name="f.mm3d",
    )


def test_a_newer_version_and_a_falling_timetable_are_refused():
    refused(MB.ERROR_UNSUPPORTED, "version 2.2", parse, flap_file().replace(b"\2\1", b"\2\2", 1))
    refused(
        MB.ERROR_MALFORMED,
        "goes back from 2 to 1",
        parse,
        flap_file(clips=[Clip("", 1, [2, 1], 2)]),
    )


def test_no_changed_byte_makes_an_internal_error():
    file = flap_file()
    assert count_sound_changes(file, range(len(file)), b"\0\1\x7f\xff") > len(file)


def test_corner_colours_load_and_are_written(tmp_path):
    colors = np.arange(12).reshape(1, 3, 4) / 16
    (tmp_path / "in.mm3d").write_bytes(
        flap_file(more={0x8029: [bytes(4) + mm3d.floats(colors.flat)]})
    )
    tool("convert", tmp_path / "in.mm3d", tmp_path / "out.mm3d")
    assert (load(tmp_path / "out.mm3d").corners(MB.VERT_COLOR_ID, 4) == colors).all()


def test_our_samples_survive_being_written(tmp_path):
    for name, tolerance in ("walker.mm3d", 1e-6), ("robot.iqm", 1e-3), ("lighthouse.obj", 0):
        tool("convert", ASSETS / name, tmp_path / "out.mm3d")
        model, written = load(ASSETS / name), load(tmp_path / "out.mm3d")
        assert_same_poses(model, written, tolerance)
        assert info(ASSETS / name)["animations"] == info(tmp_path / "out.mm3d")["animations"]
        assert (written.info.imageCount, written.warnings) == (model.info.imageCount, [])


def test_writing_keeps_creases_and_warns_of_what_is_lost(tmp_path):
    roof = "v 0 0 0\nv 0 0 1\nv 1 .1 0\nv 1 .1 1\nv 2 0 0\nv 2 0 1\nf 1 2 4 3\nf 3 4 6 5\nl 1 5\n"
    (tmp_path / "in.obj").write_text(roof)
    done = tool("convert", tmp_path / "in.obj", tmp_path / "out.mm3d", "--generate-normals")
    assert "cannot hold the model's lines" in done.stderr
    expected = parse(roof, flags=MB.LOAD_GENERATE_NORMALS).corners(MB.VERT_NORM_ID)
    assert load(tmp_path / "out.mm3d").corners(MB.VERT_NORM_ID) == pytest.approx(expected, abs=1e-6)
