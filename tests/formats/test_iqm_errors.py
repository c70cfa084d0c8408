"""IQM files that are cut or inconsistent, and their materials."""

import struct

import numpy as np
import pytest
from support.api import MB, Failure, lib, parse, refused, text
from support.poses import Pose, arm_file
from support.samples import solid

FILE = arm_file()
HUGE = 0xFFFFFFF0


def word(offset):
    return struct.unpack_from("<I", FILE, offset)[0]


def patched(changes):
    file = bytearray(FILE)
    for offset, value in changes.items():
        struct.pack_into("<f" if isinstance(value, float) else "<I", file, offset, value)
    return file


MESH, ARRAYS, TRIANGLES, JOINTS, POSES, CLIPS = map(word, (40, 52, 60, 72, 80, 88))
POSITIONS, JOINT_NUMBERS = word(ARRAYS + 16), word(ARRAYS + 3 * 20 + 16)


@pytest.mark.parametrize(
    "changes, place, cause",
    [
        ({20: HUGE}, len(FILE), "the file is cut"),
        ({28: HUGE}, 32, "the string table"),
        ({36: HUGE}, 40, "the meshes"),
        ({48: HUGE}, ARRAYS + 16, "a vertex array"),
        ({56: HUGE}, 60, "the triangles"),
        ({60: 4}, 60, "the triangles"),
        ({64: HUGE}, 64, "the adjacency"),
        ({68: HUGE}, 72, "the joints"),
        ({76: 1}, 76, "1 poses for 2 joints"),
        ({92: HUGE}, 100, "the frames"),
        ({96: 1}, 96, "a frame has 1 channels"),
        ({116: HUGE, 120: 124, 128: 0, 136: 124}, 136, "extensions returns to offset 124"),
        ({MESH: 9999}, MESH, "the string at offset 9999"),
        ({MESH + 12: 4}, MESH + 8, "4 vertices from number 0 on; the file has 3"),
        ({MESH + 16: HUGE}, MESH + 16, "1 triangles from number"),
        ({ARRAYS: 9}, 48, "no positions"),
        ({ARRAYS + 8: 9}, ARRAYS + 8, "unknown vertex format 9"),
        ({ARRAYS + 12: 0}, ARRAYS + 12, "0 components"),
        ({POSITIONS + 16: np.inf}, POSITIONS + 12, "the position of vertex 1 is not finite"),
        ({JOINT_NUMBERS: 2}, JOINT_NUMBERS, "vertex 0 has weight on joint 2; there are 2"),
        ({TRIANGLES + 4: 3}, TRIANGLES + 4, "index 3 is out of range"),
        ({JOINTS + 4: 2}, JOINTS + 4, "parent 2 is out of range"),
        ({JOINTS + 4: 1, POSES: 1}, JOINTS + 4, "joint 0 is its own ancestor"),
        ({JOINTS + 8: np.nan}, JOINTS + 8, "not finite"),
        ({POSES: 1}, POSES, "different parents"),
        ({POSES + 4: 1 << 10}, POSES + 4, "unknown bits"),
        ({CLIPS + 4: 7}, CLIPS + 4, '"slide" has 4 frames from frame 7 on; the file has 8'),
    ],
    ids=str,
)
def test_the_error_gives_the_byte_and_the_cause(changes, place, cause):
    refused(
        MB.ERROR_MALFORMED,
        f"^a.iqm: byte {place}: .*{cause}",
        parse,
        patched(changes),
        name="a.iqm",
    )


def test_a_later_version_is_named():
    refused(MB.ERROR_UNSUPPORTED, "byte 16: this is IQM version 3", parse, patched({16: 3}))


def test_billions_of_frames_without_channels_take_no_memory():
    file = patched({92: HUGE, 96: 0, POSES + 4: 0, POSES + 92: 0, CLIPS + 8: HUGE})
    refused(MB.ERROR_TOO_LARGE, "limit of 4194304 frames", parse, file)
    model = parse(file, maxFrames=HUGE, maxMemory=1 << 20)
    assert lib.meshbufGetAnimation(model.handle, 0).frameCount == HUGE
    assert Pose(model, 0, 1e9).origins().tolist() == [[0, 0, 0], [1, 0, 0]]


def test_every_cut_is_refused_and_whatever_loads_after_a_changed_byte_poses():
    for length in range(16, len(FILE)):
        refused(MB.ERROR_MALFORMED, "cut", parse, FILE[:length])
    loaded = 0
    for offset in range(len(FILE)):
        for value in (0, 1, 0x7F, 0xFF):
            try:
                model = parse(FILE[:offset] + bytes([value]) + FILE[offset + 1 :])
                assert Pose(model, model.info.animationCount - 1, 0.5).skin().shape[0] <= 255
                loaded += 1
            except Failure as failure:
                assert failure.status not in (MB.ERROR_INTERNAL, MB.ERROR_INVALID_ARGUMENT), failure
    assert loaded > 1000


@pytest.mark.parametrize(
    "material, found, warns",
    [
        ("Skin.TGA", "skin.tga", False),
        ("/home/artist/skin.tga", "skin.tga", True),
        ("skin", "skin.tga", False),
        ("other.png", None, True),
        ("Materialcube", None, False),
        ("", None, False),
    ],
)
def test_a_material_that_names_an_image_finds_it(material, found, warns):
    model = parse(arm_file(material=material), {"skin.tga": solid(1)})
    assert (text(model.image().file) if model.image() else None, bool(model.warnings)) == (
        found,
        warns,
    )
    assert text(model.materials[0].name) == material


def test_weights_that_do_not_add_up_are_reported():
    weights = word(ARRAYS + 4 * 20 + 16)
    assert f"byte {weights}: the weights of vertex 0" in parse(patched({weights: 0.5})).warnings[0]


def test_a_fourth_weight_that_is_negative_gets_a_warning():
    weights = next(at for at in range(ARRAYS, ARRAYS + 20 * word(44), 20) if word(at) == 5)
    changes = {weights + 8: 7, weights + 16: len(FILE), 20: len(FILE) - 16 + 48}
    body = patched(changes) + struct.pack("<12f", 1, 0, 0, -1, *[1, 0, 0, 0] * 2)
    assert any("of 1 vertices is unusable" in warning for warning in parse(body).warnings)
