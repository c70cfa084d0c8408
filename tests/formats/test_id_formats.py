"""MD2, MD3 and MD5."""

import io
import struct

import numpy as np
import pytest
from PIL import Image
from support.api import MB, ROOT, each, lib, load, parse, pixels, refused, text
from support.baking import saved
from support.classic import MD5_ANIM, MD5_MESH, VARIANTS, md2, md3
from support.peers import ASSIMP_MODELS, validator_errors
from support.poses import Pose, assert_same_poses, posed_corners, with_animations

GREY = (ROOT / "tests/golden/grey.png").read_bytes()


def clips(model):
    found = each(lib.meshbufGetAnimation, model.handle)
    return [(text(clip.name), clip.frameCount) for clip in found]


def height(model, clip, seconds):
    return pytest.approx(posed_corners(model, clip, seconds)[0, 0, 2], abs=1e-5)


def pcx(mode):
    image = Image.new("RGB", (6, 2), "red")
    image.putpixel((1, 0), (0, 0, 255))
    image.convert(mode).save(file := io.BytesIO(), "PCX")
    return file.getvalue()


def test_md2_frames_become_clips_by_their_names():
    model = parse(md2(), {"grey.png": GREY})
    assert (model.info.format, model.info.upAxis, model.warnings) == (MB.FORMAT_MD2, MB.AXIS_Z, [])
    assert clips(model) == [("run", 3), ("pain1", 2), ("pain2", 1)]
    assert model.area_vectors().tolist() == [[0, 0, 0.5]]
    assert (model.decode(MB.VERT_NORM_ID) == [0, 0, 1]).all()
    assert model.decode(MB.VERT_TEX0_ID, 2).tolist() == [[0, 0], [0, 0.5], [1, 0]]
    assert [height(model, *at) for at in [(0, 0.15), (0, 9), (1, 0.05)]] == [1.5, 2, 3.5]
    assert clips(parse(md2(["a_1", "a_2", "a_1"]))) == [("a", 2), ("a", 1)]


@pytest.mark.parametrize("mode", ["P", "RGB"])
def test_pcx_skins_are_found_from_the_games_folder_and_become_variants(mode):
    files = {"game/m/a.pcx": pcx(mode), "game/m/b.pcx": pcx(mode)[:130]}
    model = parse(md2(skins=["m/a.pcx", "m/b.pcx"]), files, name="game/x/tris.md2")
    assert pixels(model.image())[0, :2].tolist() == [[255, 0, 0], [0, 0, 255]]
    assert model.info.variantCount == 2
    assert len(model.warnings) == 1 and "PCX" in model.warnings[0]


def test_a_model_without_a_skin_takes_the_image_of_its_name():
    assert load(ASSIMP_MODELS / "MD2/sydney.md2").image().width > 0
    assert '"m/grey.pcx" was not found' in parse(md2(), {}).warnings[0]


def test_md3_tags_move_with_the_frames():
    model = parse(md3(), {"grey.png": GREY})
    assert (model.info.format, model.warnings, clips(model)) == (MB.FORMAT_MD3, [], [("frames", 4)])
    assert model.area_vectors().tolist() == [[0, 0, 0.5]]
    assert model.decode(MB.VERT_NORM_ID)[0] == pytest.approx([0, 1, 0], abs=0.01)
    tag = Pose(model, 0, 1.5 / 24).attachments()[0]
    assert tag[:3, 3] == pytest.approx([1, 0, 1.5]) and height(model, 0, 1.5 / 24) == 1.5
    assert tag[:3, 0] == pytest.approx([0.5**0.5, 0.5**0.5, 0], abs=1e-5)


@pytest.mark.parametrize("variant", VARIANTS)
def test_md3_takes_its_clips_and_its_skin_from_beside_it(variant):
    files = {
        "animation.cfg": VARIANTS[variant](b"sex m\n0 2 2 10 // UP\n1 -3 0 10 // DOWN\n"),
        "gun_default.skin": VARIANTS[variant](b"tag_hand,\nbody,models/gun/n.tga\n"),
        "n.png": GREY,
    }
    model = parse(md3(), files, name="gun.md3")
    assert (clips(model), model.warnings) == ([("UP", 2), ("DOWN", 3)], [])
    assert [height(model, *at) for at in [(0, 0.175), (1, 0), (1, 9)]] == [0.25, 3, 1]
    assert model.image().width > 0


def test_a_broken_list_of_clips_is_only_a_warning():
    model = parse(md3(shader=""), {"animation.cfg": "\n0 2 2\n"})
    assert clips(model) == [("frames", 4)]
    assert model.warnings == ["animation.cfg:2: a clip needs four numbers; the file is not used"]


def test_clips_that_fit_in_part_get_warnings():
    model = parse(md3(shader=""), {"animation.cfg": "9 2 0 10 // far\n0 4 2 10 // partly\n"})
    assert clips(model) == [("partly", 4)]
    assert model.warnings == [
        'animation.cfg:1: animation "far" has frames 9 to 10 of 4, and is skipped',
        'animation.cfg:2: animation "partly" loops as a whole, and not only its last 2 frames',
    ]


def test_clips_may_not_repeat_the_frames_without_end():
    files = {"animation.cfg": "0 4 0 10\n" * 99}
    refused(MB.ERROR_TOO_LARGE, "animation.cfg:80: .* 64 times over", parse, md3(shader=""), files)


def test_an_md3_of_one_frame_has_no_clip():
    assert clips(parse(md3(1, ""), {"animation.cfg": "0 1 0 10\n"})) == []


def test_a_level_of_detail_takes_the_skin_of_the_full_model():
    files = {"gun.skin": 'no comma\n"body", "n.png"\n', "n.png": GREY}
    model = parse(md3().replace(b"Body\0\0", b"Body_1"), files, name="gun_1.md3")
    assert model.warnings == ["gun.skin:1: a line without a comma is skipped"]
    assert model.image().width > 0


def test_a_players_halves_share_one_list_of_clips():
    files = {"animation.cfg": "0 1 0 10\n" * 6 + "1 2 0 10\n" * 7 + "3 3 3 10\n6 2 0 10\n"}
    upper, lower = (parse(md3(5, ""), files, name=name) for name in ("upper.md3", "lower_1.md3"))
    assert (len(clips(upper)), clips(upper)[6]) == (13, ("TORSO_GESTURE", 2))
    assert clips(lower)[6:] == [("LEGS_WALKCR", 3), ("LEGS_WALK", 1)] and height(lower, 6, 0) == 1
    assert lower.warnings == [
        'animation.cfg:15: animation "LEGS_WALK" has frames 4 to 5 of 5, and is cut'
    ]


@pytest.mark.parametrize("variant", VARIANTS)
def test_md5_clips_join_their_mesh(variant):
    mesh = parse(MD5_MESH, {"grey.png": GREY})
    assert (mesh.info.format, text(mesh.meshes[0].name)) == (MB.FORMAT_MD5, "arm")
    assert mesh.corners() == pytest.approx(np.array([[(0, 0, 0), (2, 0, 0), (1, 1, 0)]]), abs=1e-6)
    model = with_animations(mesh, parse(VARIANTS[variant](MD5_ANIM), name="wave.md5anim"))
    assert (clips(model), model.warnings) == ([("wave", 2)], [])
    wanted = [(0, 0, 2), (1.5, 0.5, 2), (1, -1, 2)]
    assert Pose(model, 0, 0.25).skin() == pytest.approx(np.array(wanted), abs=1e-5)


def test_md5_keeps_more_than_four_weights():
    mesh = "numJoints 6 numMeshes 1 joints {" + "".join(f"j{n} -1 (0 0 0)(0 0 0)" for n in range(6))
    mesh += "} mesh { numverts 1 vert 0 (0 0) 0 6 numtris 1 tri 0 0 0 0 numweights 6 "
    mesh += "".join(f"weight {n} {n} {1 / 6} (0 0 0)" for n in range(6)) + "}"
    clip = "numFrames 1 numJoints 6 frameRate 1 numAnimatedComponents 0 hierarchy {"
    clip += "".join(f"j{n} -1 0 0 " for n in range(6)) + "} baseframe {"
    clip += "".join(f"({n} 0 0)(0 0 0)" for n in range(6)) + "} frame 0 {}"
    model = with_animations(parse(mesh), parse(clip))
    assert Pose(model, 0).skin()[0] == pytest.approx([2.5, 0, 0])


@pytest.mark.parametrize("ending", ["mbuf", "glb", "mm3d"])
@pytest.mark.parametrize("kind", ["md2", "md3", "md5"])
def test_they_play_alike_when_turned_and_saved(kind, ending, tmp_path):
    files = {"animation.cfg": "0 3 3 10 // a\n1 3 0 10 // b\n", "grey.pcx": pcx("P")}
    model = parse(dict(md2=md2(), md3=md3(), md5=MD5_MESH)[kind], files, upAxis=MB.AXIS_Y)
    if kind == "md5":
        model = with_animations(model, parse(MD5_ANIM))
        assert Pose(model, 0, 0.25).skin()[2] == pytest.approx([1, 2, 1], abs=1e-5)
    saved(model, file := tmp_path / f"a.{ending}")

    def times(model):
        found = enumerate(each(lib.meshbufGetAnimation, model.handle))
        return [(n, clip.seconds * share) for n, clip in found for share in (0, 0.5, 0.9)]

    assert_same_poses(model, load(file), 0.01, times=times)
    assert load(file).image().width == 6
    assert ending != "glb" or not validator_errors(file)


def patched(file, at, value):
    return file[:at] + struct.pack("<i", value) + file[at + 4 :]


@pytest.mark.parametrize(
    "body, message",
    [
        (md2()[:40], ": byte 40: the file ends within its header"),
        (patched(md2(), 40, 2**30), ": byte 56: 1073741824 frames need"),
        (patched(md2(), 144, 3), ": byte 144: index 3 is out of range; there are 3 vertices"),
        (patched(md2(), 156, -1), ": byte 156: .*not finite"),
        (patched(md3(), 80, 2**30), ": byte 96: .* tags need"),
        (md3()[:-1], r": byte \d+: 4 frames need 96 bytes"),
        (MD5_MESH.replace(b"verts 3", b"verts 99999"), ":12: 99999 lines cannot fit"),
        (MD5_MESH.replace(b") 3 1", b") 3 2"), ":14: a vertex has 2 weights from number 3 on"),
        (MD5_MESH.replace(b"vert 2", b"vert 0"), ":12: vert 0 is given twice"),
        (MD5_MESH.replace(b'root" -1', b'root" 1'), r":\d: joint \d is its own ancestor"),
        (MD5_MESH.replace(b"weight 3 1", b"weight 3 2"), ":22: index 2 is out of range"),
        (MD5_ANIM.replace(b"32 1", b"32 2"), ":9: a joint's channels do not fit"),
        (MD5_ANIM.replace(b"\n2 0\n", b"\n2\n"), ':24: expected a number, found "}"'),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_errors_name_the_place_and_the_cause(body, message):
    refused(MB.ERROR_MALFORMED, "^bad" + message, parse, body, name="bad")


def test_md5_files_that_disagree_with_themselves_are_warned_of():
    for old, new, warning in [
        (b"numMeshes 1", b"numMeshes 2", "after 1 of its 2 meshes"),
        (b"0.5 ( 1 1 0 )", b"0.5 ( 1 2 0 )", "disagree about its place by 0.500"),
    ]:
        assert warning in parse(MD5_MESH.replace(old, new), {"grey.png": GREY}).warnings[0]
