"""Builds and runs the C examples, and looks at what they draw."""

import re

import numpy as np
import pytest
from PIL import Image
from support.api import ASSETS, ROOT, data, tool
from support.programs import SHARED, STATIC, build, colors, covered, run

ROBOT = ASSETS / "robot.iqm"


def drawn(name, folder, *arguments):
    program = build(f"c-examples/{name}.c", folder)
    run(program, *arguments, folder / "out.png")
    return np.array(Image.open(folder / "out.png").convert("RGB")).astype(int)


def test_the_loop_of_the_obj2buf_wiki_draws_the_same_pixels(tmp_path):
    names = "default-m up-teapot wiki-tangents big-mixed idx-byte idx-none fault-tans-w-short"
    files = [data(f"obj2buf/out/{name}.bin") for name in names.split()]
    output = run(build("tests/c/wiki_loop.c", tmp_path), *files, ASSETS / "lighthouse.obj")
    assert output.count("same") == len(files) + 1


@pytest.mark.parametrize("library", [SHARED, STATIC], ids=["shared", "static"])
def test_the_example_draws_our_sample(library, tmp_path):
    program = build("c-examples/draw_model.c", tmp_path, library)
    run(program, ASSETS / "lighthouse.obj", tmp_path / "out.png")
    assert colors(tmp_path / "out.png") > 1000


def test_the_example_draws_the_spider_textured_from_its_archive(tmp_path):
    program = build("c-examples/draw_model.c", tmp_path)
    run(program, data("obj/real/spider/assets.zip"), tmp_path / "out.png")
    counted = Image.open(tmp_path / "out.png").getcolors(1 << 24)
    # Its materials are grey; only the textures are brown.
    assert sum(count for count, (red, _, blue) in counted if red > 1.5 * blue) > 8000


def test_the_demo_shows_our_character_moving(tmp_path):
    run(build("c-examples/animate_model.c", tmp_path), ASSETS / "robot.iqm", tmp_path / "out.png")
    cells = [Image.open(tmp_path / "out.png").crop((x, 0, x + 300, 400)) for x in (0, 300, 600)]
    assert len({cell.tobytes() for cell in cells}) == 3 and colors(tmp_path / "out.png") > 1000


def test_the_walk_travels_marks_time_and_glides(tmp_path):
    run(build("c-examples/play_masks.c", tmp_path), ASSETS / "walker.mm3d", tmp_path / "out.png")
    sheet = np.array(Image.open(tmp_path / "out.png").convert("RGB")).astype(int)
    cells = (sheet[..., 0] > sheet[..., 2]).reshape(3, 240, 6, 240).transpose(0, 2, 1, 3)
    both, frame, skeletal = [[np.nonzero(cell)[1] for cell in row] for row in cells]
    for row in both, skeletal:
        assert (np.diff([columns.mean() for columns in row]) > 10).all()
    assert np.ptp([columns.mean() for columns in frame]) < 4
    assert (cells[1, 0] != cells[1, 1]).sum() > 50 < (cells[0, 1] != cells[2, 1]).sum()


def test_the_obj2buf_loader_draws_the_same_before_and_after(tmp_path):
    tool("obj2buf", "-m", "-ru", "-n", "byte", ASSETS / "lighthouse.obj", tmp_path / "mesh.bin")
    before, after = (
        drawn(f"obj2buf_{it}", tmp_path, tmp_path / "mesh.bin") for it in ("before", "after")
    )
    assert covered(before).mean() > 0.05 and np.abs(before - after).max() <= 2


@pytest.mark.parametrize("model", ["robot.iqm", "walker.mm3d"])
def test_the_hosts_own_shader_draws_normals(model, tmp_path):
    picture = drawn("own_shader", tmp_path, ASSETS / model)
    normals = picture[covered(picture)] / 127.5 - 1
    assert len(normals) > 10_000 and np.median(np.linalg.norm(normals, axis=1)) == pytest.approx(
        1, abs=0.05
    )


def test_a_prop_rises_with_the_limb_that_waves(tmp_path):
    def flag_row(clip):
        picture = drawn(
            "blend_and_attach",
            tmp_path,
            ROBOT,
            "walk",
            clip,
            "shoulder.R",
            ASSETS / "flag.obj",
            "elbow.R",
        )
        is_flag = picture[..., 0] > 3 * picture[..., 1:].max(axis=2)
        assert is_flag.sum() > 100
        return np.nonzero(is_flag)[0].mean()

    assert flag_row("wave") < flag_row("walk") - 50


def test_the_crowd_spreads_over_the_picture(tmp_path):
    rows, columns = np.nonzero(covered(drawn("crowd", tmp_path, ROBOT)))
    assert len(rows) > 20_000 and np.ptp(columns) > 450


def test_a_model_loaded_on_a_worker_looks_the_same(tmp_path):
    model = ASSETS / "lighthouse.obj"
    assert (
        np.abs(drawn("worker_thread", tmp_path, model) - drawn("draw_model", tmp_path, model)).max()
        <= 1
    )


def test_the_data_alone_needs_no_gl(tmp_path):
    program = build("c-examples/data_only.c", tmp_path, gl=[])
    assert "lighthouse_brick.png" in run(program, ASSETS / "lighthouse.obj")
    assert "GL" not in run("ldd", program)


def test_the_program_for_other_platforms_passes_here(tmp_path):
    printed = run(
        build("tests/c/portable.c", tmp_path, gl=[]), tmp_path, ROBOT, ASSETS / "lighthouse.obj"
    )
    assert "100000 triangles" in printed and (tmp_path / "größe 模型.mbuf").exists()


def test_every_example_is_listed():
    listed = set(re.findall(r"\]\((\w+\.c)\)", (ROOT / "c-examples/README.md").read_text()))
    assert listed == {it.name for it in (ROOT / "c-examples").glob("*.c")}


def test_the_terrain_is_green_and_fills_the_picture(tmp_path):
    picture = drawn("terrain", tmp_path)
    assert (picture[..., 1] > picture[..., 2] + 20).mean() > 0.1 and colors(
        tmp_path / "out.png"
    ) > 500


def test_the_level_has_its_door_open_and_the_robot_at_the_marker(tmp_path):
    program = build("c-examples/walk_level.c", tmp_path)
    printed = run(program, ASSETS / "courtyard.glb", ROBOT, tmp_path / "out.png")
    assert 'the door has {"key": "red"}' in printed and "6 meshes are near" in printed
    picture = np.array(Image.open(tmp_path / "out.png").convert("RGB")).astype(int)
    door_columns = np.nonzero((picture[..., 0] > 1.8 * picture[..., 1]).sum(0) > 100)[0]
    assert 20 < len(door_columns) < 110 and colors(tmp_path / "out.png") > 500
    printed = run(program, data("gltf/levels/level.glb"), ROBOT, tmp_path / "out.png")
    assert '"locked": true' in printed


def test_the_runner_keeps_its_feet_on_the_slope(tmp_path):
    program = build("c-examples/locomotion.c", tmp_path)
    printed = run(program, ASSETS / "runner.iqm", tmp_path / "out.png")
    assert "miss their places by 0.0000" in printed and colors(tmp_path / "out.png") > 1000


def test_the_hosts_own_pbr_shader_shows_shadows_and_occlusion_on_the_second_set(tmp_path):
    picture = drawn("pbr_shadow", tmp_path, ASSETS / "spheres.glb")
    content = (ASSETS / "spheres.glb").read_bytes()
    (tmp_path / "open.glb").write_bytes(content.replace(b"occlusionTexture", b"nothingOfInteres"))
    without = drawn("pbr_shadow", tmp_path, tmp_path / "open.glb")
    darkening = (without - picture).max(axis=2)
    assert darkening.min() >= 0 and (darkening > 20).sum() > 500
    sunlit, shaded = without[420, 640], without[365, 668]
    assert sunlit[2] > sunlit[0] and (sunlit > shaded + 30).all()
