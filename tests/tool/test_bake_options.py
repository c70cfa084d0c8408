"""Shared bounds, block textures, and skipping what is up to date."""

import json
import os

import numpy as np
import pytest
from PIL import Image
from support.api import MB, load, tool
from support.lods import LIBRARY, bumpy_obj
from support.samples import as_rgba, encode, quad, solid, write_tree


def seam(path):
    positions = load(path).decode(MB.VERT_POSN_ID)
    return {tuple(own) for own in positions[np.abs(positions[:, 0] - 1) < 1e-3]}


def test_tiles_with_the_same_bounds_meet_exactly(tmp_path):
    write_tree(tmp_path / "in", LIBRARY | {"a.obj": bumpy_obj(65), "b.obj": bumpy_obj(65, left=1)})
    tool("bake", "in", "apart", cwd=tmp_path)
    assert seam(tmp_path / "apart/a.mbuf") != seam(tmp_path / "apart/b.mbuf")
    tool("bake", "in", "out", "--bounds", "-1,0,-1,2,1,1", cwd=tmp_path)
    ours, theirs = seam(tmp_path / "out/a.mbuf"), seam(tmp_path / "out/b.mbuf")
    assert ours == theirs and len(ours) == 65
    assert load(tmp_path / "out/a.mbuf").attributes["position"].componentType == MB.TYPE_INT16

    done = tool("bake", "in/b.obj", "b.mbuf", "--bounds", "0,0,-1,1,1,1", status=1, cwd=tmp_path)
    assert "b.obj" in done.stderr and "outside the bounds" in done.stderr
    tool("bake", "in", "out", "--bounds", "1,0,0,0,1,1", status=2, cwd=tmp_path)


def smooth(width, height, kind):
    y, x = np.mgrid[0 : 1 : 1j * height, 0 : 1 : 1j * width]
    normals = np.dstack([x - 0.5, y - 0.5, np.sqrt(1 - (x - 0.5) ** 2 - (y - 0.5) ** 2)])
    channels = dict(
        colour=np.dstack([x, y, 1 - x]),
        alpha=np.dstack([x, y, 1 - x, x * y * y]),
        grey=np.dstack([x * y]),
        normals=normals / 2 + 0.5,
    )
    return (255 * channels[kind]).round().astype("u1")


@pytest.mark.parametrize(
    "kind, statement, slot, formats",
    [
        ("colour", "map_Kd", MB.SLOT_DIFFUSE, dict(etc=0x8D64, bc=0x83F1)),
        ("alpha", "map_Kd", MB.SLOT_DIFFUSE, dict(etc=0x9278, bc=0x83F3)),
        ("grey", "map_Pr", MB.SLOT_ROUGHNESS, dict(etc=0x9270, bc=0x8DBB)),
        ("normals", "norm", MB.SLOT_NORMAL, dict(etc=0x9272, bc=0x8DBD)),
    ],
)
@pytest.mark.parametrize("family", ["etc", "bc"])
def test_blocks_are_whole_and_look_like_their_source(
    kind, statement, slot, formats, family, tmp_path
):
    files = {"model.mtl": f"newmtl m\n{statement} t.png", "t.png": encode(smooth(61, 46, kind))}
    write_tree(tmp_path, files | {"in.obj": quad()})
    tool("bake", "in.obj", "m.mbuf", "--textures", family, cwd=tmp_path)
    image = load(tmp_path / "m.mbuf").image(0, slot)
    assert (image.blockFormat, image.width, image.height, image.levelCount) == (
        formats[family],
        64,
        48,
        7,
    )
    tool("convert", "m.mbuf", "out.obj", cwd=tmp_path)
    decoded = as_rgba(np.array(Image.open(tmp_path / "out_t.png")).reshape(48, 64, -1))
    errors = np.abs(decoded.astype(int) - as_rgba(smooth(64, 48, kind))).mean(axis=(0, 1))
    assert errors[3] < 1 and errors.max() < (5 if kind in ("colour", "alpha") else 1.2), errors


FILES = {"in/a.obj": quad(), "in/model.mtl": "newmtl m\nmap_Kd t.png", "in/t.png": solid(1, 2, 3)}
FILES["in/b.obj"] = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3"


def update(folder, *flags):
    """The last line of the summary."""
    return tool("bake", "in", "out", "--update", *flags, cwd=folder).stdout.splitlines()[-1]


def test_a_batch_ends_with_its_sizes(tmp_path):
    write_tree(tmp_path, FILES)
    last = tool("bake", "in", "out", cwd=tmp_path).stdout.splitlines()[-1]
    made, given = (
        sum(own.stat().st_size for own in (tmp_path / name).iterdir()) for name in ("out", "in")
    )
    assert last == f"2 baked, 0 up to date: {made} bytes, from {given}"


def test_an_update_bakes_only_what_has_changed(tmp_path):
    write_tree(tmp_path, FILES)
    assert update(tmp_path).startswith("2 baked, 0 up to date")
    before = (tmp_path / "out/a.mbuf").stat().st_mtime_ns
    assert update(tmp_path, "--threads", 1).startswith("0 baked, 2 up to date")
    assert update(tmp_path, "--threads=2").startswith("0 baked, 2 up to date")
    assert (tmp_path / "out/a.mbuf").stat().st_mtime_ns == before

    (tmp_path / "in/t.png").write_bytes(solid(3, 2, 1))
    os.utime(tmp_path / "in/t.png", (1e9, 1e9))
    assert update(tmp_path).startswith("1 baked, 1 up to date")
    (tmp_path / "out/b.mbuf").unlink()
    assert update(tmp_path).startswith("1 baked, 1 up to date")
    assert update(tmp_path, "--compress").startswith("2 baked")
    assert update(tmp_path, "--root", ".").startswith("2 baked")
    assert update(tmp_path, "--root", "in").startswith("2 baked")
    _, entry = json.loads((tmp_path / "out/.baked.json").read_text()).popitem()
    assert entry["settings"][1] == ["--root", "in"]
    (tmp_path / "out/.baked.json").write_text('{"damaged')
    assert update(tmp_path, "--compress").startswith("2 baked")


def test_an_update_sees_lost_images_and_keeps_the_depfile_whole(tmp_path):
    write_tree(tmp_path, FILES)
    flags = "--textures", "outside", "--depfile", "all.d"
    update(tmp_path, *flags)
    (tmp_path / "out/t.png").unlink()
    assert update(tmp_path, *flags).startswith("1 baked") and (tmp_path / "out/t.png").exists()
    assert len((tmp_path / "all.d").read_text().splitlines()) == 2

    (tmp_path / "in/t.png").rename(tmp_path / "t.png")
    assert [update(tmp_path, *flags)[:7] for _ in range(2)] == ["1 baked"] * 2


def test_a_given_texture_is_baked_as_the_file_that_it_is(tmp_path):
    image = encode(np.zeros((256, 256, 3), np.uint8), "PNG")
    write_tree(tmp_path, {"m.obj": quad(), "t.png": image})
    tool(*"bake m.obj --texture t.png m.mbuf".split(), cwd=tmp_path)
    assert image in (tmp_path / "m.mbuf").read_bytes()
    assert load(tmp_path / "m.mbuf").image().width == 256


def test_a_slash_marks_a_new_folder_with_a_dot_in_its_name(tmp_path):
    write_tree(tmp_path, {"m.obj": quad()})
    assert "or be a folder" in tool("bake", "m.obj", "v1.0", cwd=tmp_path, status=2).stderr
    tool("bake", "m.obj", "v1.0/", cwd=tmp_path)
    assert load(tmp_path / "v1.0/m.mbuf").info.triangleCount == 2
