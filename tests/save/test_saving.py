"""Saving replaces only the named file, loses nothing, and reports a lack of memory."""

import json
import os
import resource
import stat
import struct
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from samples import large
from support.api import ASSETS, BUILD, MB, NULL, each, ffi, lib, load, parse, pixels, refused, tool
from support.api import struct as options
from support.baking import saved
from support.gltf import Document
from support.peers import validator_errors
from support.poses import assert_like_three, assert_same_poses, posed_corners
from support.samples import encode, grid, pattern, quad, solid, write_tree

LIGHTHOUSE = ASSETS / "lighthouse.obj"
COMMANDS = {
    "a.obj": ["convert"],
    "a.mm3d": ["convert"],
    "a.mbuf": ["bake", "--textures=outside"],
}


def tree(folder):
    return {
        str(it.relative_to(folder)): it.read_bytes() for it in folder.rglob("*") if it.is_file()
    }


def colors(model):
    return [pixels(model.image(it))[0, 0].tolist() for it in range(len(model.materials))]


def painted(*color):
    return {"in.obj": quad(), "model.mtl": "newmtl m\nmap_Kd t.png", "t.png": solid(*color)}


def document(path):
    file = path.read_bytes()
    return json.loads(file[20 : 20 + struct.unpack_from("<I", file, 12)[0]])


def capped(megabytes, *arguments, cwd):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (megabytes << 20,) * 2)

    command = [BUILD / "meshbuf", *arguments, "--threads=1"]
    environment = os.environ | {"MALLOC_ARENA_MAX": "1"}
    return subprocess.run(
        command, cwd=cwd, preexec_fn=cap, env=environment, capture_output=True, text=True
    )


@pytest.mark.parametrize("name", COMMANDS)
def test_only_the_named_file_is_replaced_and_a_second_run_adds_nothing(name, tmp_path):
    source = write_tree(tmp_path / "in", painted(1, 2, 3)) / "in.obj"
    theirs = dict.fromkeys(["t.png", "a_t.png", "a_t.2.png", "a.mtl"], b"theirs")
    out = write_tree(tmp_path / "out", theirs | {name: "old"})
    assert "a_t.3.png" in tool(*COMMANDS[name], source, out / name).stderr
    first = tree(out)
    assert theirs.items() <= first.items() and colors(load(out / name)) == [[1, 2, 3]]
    tool(*COMMANDS[name], source, out / name)
    assert tree(out) == first


@pytest.mark.parametrize("name", COMMANDS)
def test_a_renamed_output_keeps_its_images_when_the_name_is_used_again(name, tmp_path):
    out, kept = tmp_path / name, tmp_path / f"kept-{name}"
    tool(*COMMANDS[name], write_tree(tmp_path / "red", painted(9, 0, 0)) / "in.obj", out)
    out.rename(kept)
    tool(*COMMANDS[name], write_tree(tmp_path / "blue", painted(0, 0, 9)) / "in.obj", out)
    assert (colors(load(kept)), colors(load(out))) == ([[9, 0, 0]], [[0, 0, 9]])


@pytest.mark.parametrize("name", COMMANDS)
def test_images_of_one_name_stay_apart_and_come_back_to_their_files(name, tmp_path):
    write_tree(tmp_path, {"in.glb": large.gallery(5)})
    for _ in range(2):
        tool(*COMMANDS[name], "in.glb", name, cwd=tmp_path)
        assert [it[0] for it in colors(load(tmp_path / name))] == [0, 1, 2, 3, 4]
        assert len(list(tmp_path.glob("*.png"))) == 5


def test_no_image_is_written_through_a_link_or_into_a_folder(tmp_path):
    files = {"in.obj": quad(), "model.mtl": "newmtl m\nmap_Kd maps/t.png", "maps/t.png": solid(5)}
    source = write_tree(tmp_path / "in", files) / "in.obj"
    out = write_tree(tmp_path / "out", {"a_t.2.png/x": ""})
    (tmp_path / "elsewhere").mkdir()
    (out / "maps").symlink_to("../elsewhere")
    (out / "a_t.png").symlink_to("../elsewhere/new.png")
    tool("bake", "--textures=outside", source, out / "a.mbuf")
    assert not tree(tmp_path / "elsewhere") and colors(load(out / "a.mbuf")) == [[5]]


def test_threads_that_want_one_name_each_get_their_own_image(tmp_path):
    models = [parse(quad(), painted(number), textures=MB.TEXTURES_ENCODED) for number in range(8)]
    outside = options("MeshbufSaveOptions", flags=MB.SAVE_TEXTURES_OUTSIDE)
    for attempt in range(20):
        (folder := tmp_path / str(attempt)).mkdir()
        paths = [bytes(folder / f"{number}.mbuf") for number in range(8)]
        handles = [it.handle for it in models]
        with ThreadPoolExecutor(8) as pool:
            assert set(pool.map(lib.meshbufSave, handles, paths, [outside] * 8)) == {MB.OK}
        assert [colors(load(it)) for it in paths] == [[[number]] for number in range(8)]
        assert len(tree(folder)) == 16


@pytest.mark.parametrize("name", ["a.glb", "a.mbuf", "a.mm3d", "a.obj"])
def test_a_link_is_written_through_and_the_mode_is_kept(name, tmp_path):
    real = write_tree(tmp_path, {"store/real": "old"}) / "store/real"
    real.chmod(0o600)
    (tmp_path / "step").symlink_to("store/real")
    (tmp_path / name).symlink_to("step")
    content = saved(load(LIGHTHOUSE), tmp_path / name)
    assert (tmp_path / name).is_symlink() and tree(tmp_path / "store") == {"real": content}
    assert stat.S_IMODE(real.stat().st_mode) == 0o600 and not load(tmp_path / name).warnings


def test_a_link_to_nothing_gets_its_file_and_a_loop_an_error(tmp_path):
    (tmp_path / "a.glb").symlink_to("new.glb")
    tool("convert", LIGHTHOUSE, tmp_path / "a.glb", umask=0o027)
    assert stat.S_IMODE((tmp_path / "new.glb").stat().st_mode) == 0o640
    (tmp_path / "b.glb").symlink_to("b.glb")
    call = lib.meshbufSave, load(LIGHTHOUSE).handle, bytes(tmp_path / "b.glb"), NULL
    refused(MB.ERROR_IO, "b.glb: its symbolic links form a loop", *call)


def test_glb_copies_images_that_would_not_fit_in_memory(tmp_path):
    write_tree(tmp_path, {"in.glb": large.gallery(3, side=6000)})
    done = capped(100, "convert", "in.glb", "out.glb", cwd=tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
    written = load(tmp_path / "out.glb", textures=MB.TEXTURES_ENCODED)
    files = [ffi.buffer(it.data, it.size)[:] for it in each(lib.meshbufGetImage, written.handle)]
    assert files == [large.tile(number, 6000) for number in range(3)]


def test_glb_repacks_one_image_at_a_time_or_fails_for_memory(tmp_path):
    count = 12
    files = {f"{n}.png": large.tile(n, 2000) for n in range(count)}
    files["model.mtl"] = "".join(f"newmtl {n}\nmap_Pr {n}.png\n" for n in range(count))
    write_tree(tmp_path, files | {"in.obj": "".join(quad(n) for n in range(count))})
    statuses = []
    for megabytes in range(40, 170, 12):
        done = capped(megabytes, "convert", "in.obj", "out.glb", cwd=tmp_path)
        statuses.append(done.returncode)
        if done.returncode == 0:
            break
        assert "not enough memory" in done.stderr and not (tmp_path / "out.glb").exists()
    assert statuses[0] == 1 and statuses[-1] == 0 and set(statuses) == {0, 1}
    assert len(document(tmp_path / "out.glb")["images"]) == count


@pytest.mark.parametrize("kind", ["png", "jpeg"])
def test_glb_leaves_a_cut_image_out_with_a_warning(kind, tmp_path):
    noise = np.random.default_rng(1).integers(0, 256, (64, 64, 3))
    write_tree(tmp_path, painted(0) | {"t.png": encode(noise, kind)[:2000]})
    assert '"t.png" is left out' in tool("convert", "in.obj", "a.glb", cwd=tmp_path).stderr
    assert "images" not in document(tmp_path / "a.glb")


def test_glb_learns_the_alpha_mode_of_an_image_that_it_copies(tmp_path):
    write_tree(tmp_path, painted(0) | {"t.png": encode(pattern(9, 9, 4))})
    tool("convert", "in.obj", "a.glb", cwd=tmp_path)
    assert document(tmp_path / "a.glb")["materials"][0]["alphaMode"] == "BLEND"
    assert (tmp_path / "t.png").read_bytes() in (tmp_path / "a.glb").read_bytes()


@pytest.mark.parametrize("are_named", [True, False])
def test_a_clip_gets_channels_only_for_what_it_moves(are_named, tmp_path):
    model = parse(large.performers(40, are_named=are_named))
    saved(model, out := tmp_path / "a.glb")
    written = document(out)
    assert [len(it["channels"]) for it in written["animations"]] == [1] * 40
    assert {len(it["weights"]) for it in written["meshes"]} == {1} and not validator_errors(out)
    assert_same_poses(model, load(out))


def test_frames_become_sparse_weights_that_others_read(tmp_path):
    sizes = []
    for frames in 3000, 300:
        model = parse(large.flipbook(frames))
        sizes.append(len(saved(model, out := tmp_path / "a.glb")))
        assert_same_poses(model, load(out, maxMemory=40 * sizes[-1]))
        assert len(saved(load(out), tmp_path / "again.glb")) < 1.1 * sizes[-1]
    assert sizes[0] < 11 * sizes[1] and not validator_errors(out)
    assert_like_three(load(out), out)


def test_a_face_is_written_as_mm3d_in_little_more_memory_than_its_file(tmp_path):
    write_tree(tmp_path, {"in.glb": large.face(5000, 52, 2000)})
    done = capped(60, "convert", "in.glb", "out.mm3d", cwd=tmp_path)
    assert done.returncode == 1 and "out.mm3d: not enough memory" in done.stderr
    assert capped(150, "convert", "in.glb", "out.mm3d", cwd=tmp_path).returncode == 0
    assert (tmp_path / "out.mm3d").stat().st_size > 70e6


def test_morph_weights_become_the_same_frames_in_mm3d(tmp_path):
    model = parse(large.face(400, 20, 30))
    saved(model, tmp_path / "a.mm3d")
    assert_same_poses(model, load(tmp_path / "a.mm3d"))


def test_millions_of_still_frames_are_two_keys(tmp_path):
    write_tree(tmp_path, {"in.iqm": large.statue(100, 4_000_000)})
    assert capped(40, "convert", "in.iqm", "a.glb", cwd=tmp_path).returncode == 0
    written = load(tmp_path / "a.glb")
    assert lib.meshbufGetAnimation(written.handle, 0).seconds == pytest.approx(4e6 / 30)
    assert posed_corners(written, 0, 99.0)[0, 0] == pytest.approx([0, 1, 0], abs=1e-6)
    assert "needs 4000000 frames" in capped(40, "convert", "in.iqm", "a.mm3d", cwd=tmp_path).stderr


def test_a_fan_keeps_its_triangles_and_its_good_order(tmp_path):
    write_tree(tmp_path, {"in.obj": large.fan(2000)})
    said = tool("bake", "in.obj", "a.mbuf", "--lossless", cwd=tmp_path).stdout
    before, after = (load(tmp_path / it).corners().tolist() for it in ("in.obj", "a.mbuf"))
    assert sorted(before) == sorted(after) and float(said.split("misses")[1].split()[0]) < 1.2


@pytest.mark.parametrize("change", ["cut", "rewritten"])
@pytest.mark.parametrize("threads", [1, 2])
def test_a_file_that_changes_while_it_loads_is_an_error(change, threads, tmp_path):
    text = grid(300)
    path = write_tree(tmp_path, {"a.obj": text}) / "a.obj"
    os.utime(path, (1, 1))
    pending = [text[: text.index("\n", len(text) * 9 // 10)] if change == "cut" else text]

    @ffi.callback("MeshbufProgressCallback")
    def progress(_, fraction):
        if pending:
            path.write_text(pending.pop())
        return 0

    refused(MB.ERROR_IO, "a.obj: the file changed", load, path, progress=progress, threads=threads)


def test_a_png_that_is_damaged_in_its_middle_is_not_copied_into_a_glb(tmp_path):
    image = bytearray(large.tile(1, 64))
    image[image.index(b"IDAT") + 12] ^= 0xFF
    write_tree(tmp_path, {"in.obj": quad(), "model.mtl": "newmtl m\nmap_Kd t.png", "t.png": image})
    assert '"t.png" is left out' in tool("convert", "in.obj", "out.glb", cwd=tmp_path).stderr


def test_compressing_textures_gives_an_error_under_any_cap(tmp_path):
    write_tree(tmp_path, {"in.glb": large.gallery(1, side=2500)})
    bake = "bake", "--textures=bc", "in.glb", "out.mbuf"
    runs = [capped(megabytes, *bake, cwd=tmp_path) for megabytes in range(40, 130, 8)]
    assert {it.returncode for it in runs} == {0, 1}
    assert all("memory" in it.stderr for it in runs if it.returncode)


def test_a_node_that_grows_from_nothing_does_so_in_mm3d_too(tmp_path):
    file = Document()
    file.add("nodes", mesh=file.mesh(), scale=[0, 0, 0])
    file.clip("grow", (0, "scale", "LINEAR", [0, 1], [(0, 0, 0), (2, 2, 2)]))
    write_tree(tmp_path, {"in.glb": file.glb()})
    assert "cannot hold a rest pose" in tool("convert", "in.glb", "out.mm3d", cwd=tmp_path).stderr
    source, written = load(tmp_path / "in.glb"), load(tmp_path / "out.mm3d")
    for seconds in 0, 0.5, 1:
        expected = posed_corners(source, 0, seconds)
        assert np.allclose(posed_corners(written, 0, seconds), expected, atol=1e-5)


def test_the_normals_of_a_point_cloud_get_a_warning_in_obj(tmp_path):
    file = Document()
    file.add("nodes", mesh=file.mesh(attributes={"NORMAL": file.accessor(np.eye(3))}, mode=0))
    write_tree(tmp_path, {"in.glb": file.glb()})
    assert (
        "points have neither normals" in tool("convert", "in.glb", "out.obj", cwd=tmp_path).stderr
    )
