"""The command-line tool."""

import json
import os
import shutil
import subprocess
import time

import numpy as np
import pytest
from PIL import Image
from support.api import ASSETS, BUILD, MB, ROOT, info, load, text, tool
from support.gltf import Document
from support.poses import arm_file
from support.samples import TRIANGLE, quad, solid, triangle_buffer, write_tree

LIGHTHOUSE, ROBOT = ASSETS / "lighthouse.obj", ASSETS / "robot.iqm"


def test_info_as_json():
    found = info(LIGHTHOUSE, "--generate-tangents")
    assert (found["format"], found["triangles"], found["lines"]) == ("obj", 680, 0)
    assert found["bounds"] == [[-2.3, 0, -2.3], [2.3, 6.3, 2.3]]
    assert found["attributes"] == ["position", "texcoord", "normal", "tangent"]
    assert found["generated"] == ["tangent"]
    assert (
        found["meshes"][1].items()
        >= {"name": "tower", "material": "brick", "triangles": 40}.items()
    )
    image = {"file": "lighthouse_brick.png", "width": 96, "height": 120}
    assert found["materials"][1]["textures"] == {"diffuse": image}
    assert found["materials"][2]["triangles"] == 240
    assert found["joints"] == found["attachments"] == found["animations"] == found["warnings"] == []


def test_info_reads_a_pipe_and_escapes_names():
    output = tool("info", "/dev/stdin", input=TRIANGLE + "usemtl a\x1b[31m\nf 1 2 3\n" * 3).stdout
    assert "triangles   3" in output and "is not defined" in output and "\x1b" not in output


def test_a_closed_pipe_is_no_error():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(
        [BUILD / "meshbuf", "info", LIGHTHOUSE], stdout=writer, stderr=subprocess.PIPE
    )
    assert (done.returncode, done.stderr) == (0, b"")


def test_a_bad_file_exits_with_1_and_leaves_no_output(tmp_path):
    write_tree(tmp_path, {"bad.obj": TRIANGLE + "f 1 2 7"})
    for call in ["info bad.obj", "render bad.obj -o a.png", "convert bad.obj a.obj"]:
        done = tool(*call.split(), status=1, cwd=tmp_path)
        assert done.stderr.startswith("bad.obj:4: position index 7") and not done.stdout
    assert os.listdir(tmp_path) == ["bad.obj"]


def test_a_failed_write_leaves_nothing_behind(tmp_path):
    """The images and the library are staged by the time that the model is refused."""
    (tmp_path / "out.obj").mkdir()
    assert "out.obj" in tool("convert", LIGHTHOUSE, tmp_path / "out.obj", status=1).stderr
    assert os.listdir(tmp_path) == ["out.obj"]


@pytest.mark.parametrize(
    "call",
    [
        "",
        "info",
        "info a --scale 0",
        "render a",
        "render a -o a.gif",
        "render a -o a.png --size 0",
        "convert a a.dae",
    ],
)
def test_a_wrong_call_exits_with_2(call):
    assert tool(*call.split(), status=2).stderr


def test_render_frames_the_model_the_right_way_up(tmp_path):
    tool("render", LIGHTHOUSE, "-o", tmp_path / "a.png", "--size", "200x300", "--transparent")
    covered = np.array(Image.open(tmp_path / "a.png"))[..., 3] > 0
    assert covered.shape == (300, 200)
    rows = np.flatnonzero(covered.any(axis=1))
    assert 0 < rows[0] and rows[-1] < 299 and len(rows) > 150 and not covered[:, [0, -1]].any()
    assert covered[rows[10]].sum() * 3 < covered[rows[-10]].sum()


def test_render_takes_a_texture_from_the_command_line(tmp_path):
    write_tree(tmp_path, {"m.obj": quad(), "t.png": solid(10, 200, 30)})
    tool(*"render m.obj -o a.png --unlit --texture m=t.png".split(), cwd=tmp_path)
    assert Image.open(tmp_path / "a.png").getpixel((400, 300)) == pytest.approx(
        (10, 200, 30), abs=1
    )


def test_render_without_a_driver_says_what_to_install(tmp_path):
    environment = os.environ | {"__EGL_VENDOR_LIBRARY_FILENAMES": str(tmp_path / "none.json")}
    done = tool("render", LIGHTHOUSE, "-o", tmp_path / "a.png", status=1, env=environment)
    assert "no OpenGL context" in done.stderr and not os.listdir(tmp_path)


def test_convert_keeps_geometry_names_and_materials(tmp_path):
    tool("convert", LIGHTHOUSE, tmp_path / "a b.obj")
    before, after = load(LIGHTHOUSE), load(tmp_path / "a b.obj")
    assert np.array_equal(before.corners(), after.corners()) and not after.warnings
    assert np.array_equal(before.corners(MB.VERT_TEX0_ID), after.corners(MB.VERT_TEX0_ID))
    assert [text(it.name) for it in before.meshes] == [text(it.name) for it in after.meshes]
    for old, new in zip(before.materials, after.materials, strict=True):
        assert (old.alphaMode, old.opacity, list(old.emissive)) == (
            new.alphaMode,
            new.opacity,
            list(new.emissive),
        )


def test_convert_reads_a_headerless_buffer(tmp_path):
    write_tree(tmp_path, {"raw": triangle_buffer()[58:]})
    tool(*"convert raw a.obj --shortcode 0x8000C000 --index-count 3".split(), cwd=tmp_path)
    assert (tmp_path / "a.obj").read_text() == TRIANGLE + "f 1 2 3\n"


def test_info_lists_joints_and_the_clips_of_other_files():
    found = info(ROBOT, "--clips", ROBOT)
    assert found["joints"][:2] == [{"name": "hips", "parent": -1}, {"name": "chest", "parent": 0}]
    walk = {"name": "walk", "type": 1, "frames": 24, "fps": 24, "seconds": 1, "loop": True}
    assert found["animations"][::2] == [walk, walk] and found["format"] == "iqm"


def test_clips_that_do_not_fit_and_unknown_animations_are_explained(tmp_path):
    write_tree(tmp_path, {"arm.iqm": arm_file()})
    done = tool("info", ROBOT, "--clips", "arm.iqm", status=1, cwd=tmp_path)
    assert done.stderr.startswith("arm.iqm: the clips do not fit")
    done = tool("render", ROBOT, "--animation", "fly", "-o", "a.png", status=2, cwd=tmp_path)
    assert '0 "walk", 1 "wave"' in done.stderr


def test_convert_writes_the_posed_mesh(tmp_path):
    write_tree(tmp_path, {"arm.iqm": arm_file()})
    tool(*"convert arm.iqm a.obj --animation slide --time 1.5".split(), cwd=tmp_path)
    assert np.allclose(load(tmp_path / "a.obj").corners(), [[[1.5, 0, 0], [3.5, 0, 0], [0, 1, 0]]])


def test_a_contact_sheet_has_a_different_moment_in_each_cell(tmp_path):
    tool("render", ROBOT, "--frames", 8, "--size", "60x80", "-o", tmp_path / "a.png")
    cells = np.array(Image.open(tmp_path / "a.png")).reshape(2, 80, 4, 60, 3).swapaxes(1, 2)
    assert len({cell.tobytes() for row in cells for cell in row}) == 8


def test_convert_uses_its_own_library_again_and_replaces_no_other(tmp_path):
    theirs = {"a_b.mtl": "newmtl kept", "scene.mtl": "newmtl kept\n" * 9}
    write_tree(tmp_path, theirs)
    for name in ["a b.obj", "scene.obj"] * 2:
        tool("convert", LIGHTHOUSE, tmp_path / name)
        assert not load(tmp_path / name).warnings
    assert {name: (tmp_path / name).read_text() for name in theirs} == theirs
    assert {path.name for path in tmp_path.glob("*.mtl")} == {*theirs, "a b.mtl", "scene.2.mtl"}


def test_convert_says_what_the_output_loses(tmp_path):
    write_tree(tmp_path, {"s.obj": TRIANGLE + "s 1\nf 1 2 3"})
    assert "smoothing groups" in tool("convert", "s.obj", "a.obj", cwd=tmp_path).stderr
    said = tool("convert", ROBOT, tmp_path / "b.obj").stderr
    assert "Z is up" in said and "animations" in said


@pytest.mark.parametrize("command", ["", "info", "render", "convert", "bake"])
def test_help_has_examples(command):
    shown = tool(*command.split(), "--help").stdout
    assert f"  meshbuf {command}" in shown.partition("Examples:")[2]


def test_a_slow_load_shows_progress_on_a_terminal_alone(tmp_path):
    def slow_load(stderr):
        command = [BUILD / "meshbuf", "info", "/dev/stdin"]
        pipes = dict(stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=stderr)
        with subprocess.Popen(command, env=os.environ | {"TERM": "xterm"}, **pipes) as process:
            # More than a pipe holds, so the load has begun before the wait does.
            process.stdin.write(b"v 0 0 0\n" * 20_000)
            time.sleep(0.4)
            return process.communicate()[1]

    screen, terminal = os.openpty()
    slow_load(terminal)
    os.close(terminal)
    assert b"loading" in os.read(screen, 4096) and slow_load(subprocess.PIPE) == b""


def test_render_does_not_replace_a_texture_of_the_model(tmp_path):
    shutil.copytree(ASSETS, tmp_path, dirs_exist_ok=True)
    done = tool("render", "robot.iqm", "-o", "./robot.png", cwd=tmp_path, status=2)
    assert "is a texture of the model" in done.stderr
    assert (tmp_path / "robot.png").read_bytes() == (ASSETS / "robot.png").read_bytes()


@pytest.mark.parametrize(
    "source, output",
    [
        ("far-point.mm3d", "a.glb"),
        ("false-bounds.mbuf", "a.glb"),
        ("vast-scale.mbuf", "a.glb"),
        ("far-joint.iqm", "a.glb"),
        ("far-joint.mbuf", "a.glb"),
        ("flat-joint.mbuf", "a.glb"),
    ],
)
def test_a_value_that_overflows_in_another_format_is_not_written(source, output, tmp_path):
    done = tool("convert", ROOT / "tests/seeds" / source, tmp_path / output, status=1)
    assert "beyond the range of a float" in done.stderr and not list(tmp_path.iterdir())


@pytest.mark.parametrize("scale", [0, 1e-10, 1e12])
@pytest.mark.parametrize("flags", [[], ["--keep-scene"]])
def test_an_extreme_scale_that_does_not_overflow_is_written(scale, flags, tmp_path):
    file = Document()
    file.add("nodes", mesh=file.mesh(), scale=[scale] * 3)
    write_tree(tmp_path, {"in.glb": file.glb()})
    tool("convert", *flags, "in.glb", "out.glb", cwd=tmp_path)
    before, after = (load(tmp_path / name).bounds() for name in ("in.glb", "out.glb"))
    assert np.allclose(after, before, atol=0)


def test_a_vertex_at_the_largest_float_is_not_quantised_beyond_it(tmp_path):
    source = ROOT / "tests/seeds/widest.bin"
    tool("convert", "--quantize", source, tmp_path / "a.glb")
    expected = load(source, upAxis=MB.AXIS_Y).bounds()
    assert np.array_equal(load(tmp_path / "a.glb").bounds(), expected)


def test_a_key_that_overflows_in_mm3d_is_not_written(tmp_path):
    # MM3D holds a translation in the joint's own space, which is tiny here.
    file = Document()
    file.add("nodes", mesh=file.mesh(), scale=[1e-10] * 3)
    file.clip("far", (0, "translation", "LINEAR", [0, 1], [(0, 0, 0), (1e30, 0, 0)]))
    write_tree(tmp_path, {"in.glb": file.glb()})
    done = tool("convert", "in.glb", "a.mm3d", cwd=tmp_path, status=1)
    assert "beyond the range of a float" in done.stderr and os.listdir(tmp_path) == ["in.glb"]


def test_a_skeleton_that_was_moved_too_far_to_read_back_is_not_baked(tmp_path):
    source = ROOT / "tests/seeds/far-space.mbuf"
    done = tool("convert", "--recenter", source, tmp_path / "a.mbuf", status=1)
    assert "beyond the range of a float" in done.stderr and not list(tmp_path.iterdir())


def test_info_shows_the_tree():
    path = ASSETS / "courtyard.glb"
    assert '  "Door": mesh "door", {"key":"red"}\n    "DoorHandle"' in tool("info", path).stdout
    about = info("--keep-scene", path)
    door = next(node for node in about["nodes"] if node["name"] == "Door")
    assert (door["parent"], door["meshes"], door["hidden"]) == (-1, [2], False)
    assert door["extras"] == {"key": "red"} and door["world"][12:] == [0, 0, -1, 1]
    assert [own["name"] for own in about["cameras"] + about["lights"]] == ["Intro", "Lamp"]
    assert about["vertices"] == 96 and not about["meshes"][0]["hidden"]


def test_render_looks_through_a_camera(tmp_path):
    path, out = ASSETS / "courtyard.glb", tmp_path / "out.png"
    tool("render", path, "--camera", "Intro", "--size", "90x60", "--unlit", "-o", out)
    red, green, _ = Image.open(out).getpixel((39, 28))
    assert red > 2 * green
    assert (
        'the model has "Intro" (0)'
        in tool("render", path, "--camera", "x", "-o", out, status=2).stderr
    )


@pytest.mark.parametrize("flag", ["--root=.", "--allow-outside-root"])
def test_a_file_of_clips_may_name_what_the_model_may(flag, tmp_path):
    seed = ROOT / "tests/seeds/everything.gltf"
    file = seed.read_text().replace("everything.bin", "../everything.bin")
    write_tree(
        tmp_path, {"in/m.gltf": file, "everything.bin": seed.with_suffix(".bin").read_bytes()}
    )
    done = tool("info", "--json", "in/m.gltf", flag, "--clips", "in/m.gltf", cwd=tmp_path)
    assert len(json.loads(done.stdout)["animations"]) == 2 * len(info(seed)["animations"])


def test_a_file_of_clips_may_lie_outside_the_root(tmp_path):
    both = info(ROBOT, "--root", ASSETS, "--clips", shutil.copy(ROBOT, tmp_path))
    assert len(both["animations"]) == 2 * len(info(ROBOT)["animations"])
