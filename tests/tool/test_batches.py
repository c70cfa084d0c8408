"""Every model of a source is listed, and baked or named in an error, whatever the timing."""

import os
import signal
import subprocess
import time
from pathlib import Path

import pytest
from samples import large
from support.api import BUILD, MB, each, info, lib, load, pixels, refused, source, text, tool
from support.gltf import Document
from support.samples import TRIANGLE, archive, grid, quad, solid, write_tree

OBJ = f"{TRIANGLE}f 1 2 3\n"
LATIN_1 = os.fsdecode(b"caf\xe9")


def listed(path):
    opened = source(lib.meshbufOpenSource, bytes(path))
    return opened, [text(it) for it in each(lib.meshbufGetSourceModel, opened)]


def files_in(folder):
    found = (it for it in folder.rglob("*") if it.is_file())
    return {str(it.relative_to(folder)): it.read_bytes() for it in found}


@pytest.mark.parametrize("is_zip", [False, True], ids=["folder", "zip"])
def test_models_past_the_bounds_of_the_texture_search_are_listed_and_baked(is_zip, tmp_path):
    files = {f"{n}/a.obj": OBJ for n in range(4100)} | {"deep/" * 40 + "a.obj": OBJ}
    write_tree(tmp_path, {"in": archive(files)} if is_zip else {f"in/{k}": OBJ for k in files})
    assert listed(tmp_path / "in")[1] == sorted(files)
    tool("bake", "-q", "in", "out", cwd=tmp_path)
    assert set(files_in(tmp_path / "out")) == {it.replace(".obj", ".mbuf") for it in files}


def test_a_name_that_is_not_utf8_is_listed_loaded_and_baked(tmp_path):
    names = [f"{LATIN_1}.obj", "café.obj", f"é/{LATIN_1}/100%41.obj"]
    write_tree(tmp_path / "in", {name: quad(z=z) for z, name in enumerate(names)})
    opened, found = listed(tmp_path / "in")
    depths = {name: load(name, source=opened).bounds()[0, 2] for name in found}
    assert depths == {"caf%E9.obj": 0, "café.obj": 1, "%C3%A9/caf%E9/100%2541.obj": 2}
    tool("bake", "in", "out", cwd=tmp_path)
    assert set(files_in(tmp_path / "out")) == {it.replace(".obj", ".mbuf") for it in names}
    only = source(lib.meshbufOpenSource, bytes(tmp_path / "in/é"))
    assert load(None, source=only).info.triangleCount == 2


def test_a_folder_that_cannot_be_listed_is_named_in_an_error(tmp_path, monkeypatch):
    """No path can be this long, which stops root too, unlike a lack of permission."""
    monkeypatch.chdir(write_tree(tmp_path, {"in/a.obj": OBJ}) / "in")
    for _ in range(22):
        os.mkdir("x" * 200)
        os.chdir("x" * 200)
    Path("lost.obj").write_text(OBJ)
    os.chdir(tmp_path)
    said = tool("bake", "in", "out", status=1).stderr
    assert "xx/: the folder cannot be listed" in said and list(files_in(Path("out"))) == ["a.mbuf"]
    opened, [model, folder] = listed(tmp_path / "in")
    assert model == "a.obj" and folder.endswith("xx/")
    refused(MB.ERROR_IO, "xx: the folder cannot be listed", load, folder, source=opened)


def test_links_are_followed_once_and_what_is_no_file_is_named(tmp_path):
    write_tree(tmp_path, {"in/real/a.obj": OBJ, "elsewhere/b.obj": OBJ})
    for name, target in dict(again="real", more="../elsewhere", loop=".", up="..").items():
        (tmp_path / "in" / name).symlink_to(target)
    (tmp_path / "in/gone.obj").symlink_to("nowhere")
    os.mkfifo(tmp_path / "in/pipe.obj")
    said = tool("bake", "in", "out", cwd=tmp_path, status=1).stderr
    assert "gone.obj: no such file" in said and "pipe.obj: it is no plain file" in said
    assert set(files_in(tmp_path / "out")) == {"real/a.mbuf", "more/b.mbuf"}
    assert listed(tmp_path / "in")[1] == ["gone.obj", "more/", "pipe.obj", "real/a.obj"]


def test_odd_entries_of_an_archive_are_baked_or_named(tmp_path):
    names = ["../up.obj", "C:/drive.obj", "a/b.obj", "a\\b.obj"]
    write_tree(tmp_path, {"in.zip": archive(dict.fromkeys(names, OBJ))})
    said = tool("bake", "in.zip", "out", cwd=tmp_path, status=1).stderr
    assert "in.zip/a\\b.obj: the file cannot be reached" in said and "1 of 4 models" in said
    assert set(files_in(tmp_path / "out")) == {"up.mbuf", "drive.mbuf", "a/b.mbuf"}


def test_outputs_and_messages_do_not_depend_on_timing_or_threads(tmp_path):
    files = large.library(6, has_folders=True)
    # The first model is slow to load, and the last two have the same image.
    files["kit0/part0.obj"] += grid(200).encode()
    files["kit5/atlas.png"] = files["kit0/atlas.png"]
    inputs = sorted((write_tree(tmp_path / "in", files)).iterdir())
    results = []
    for threads in 1, 2, 6, 6:
        (folder := tmp_path / str(len(results))).mkdir()
        flags = ["--textures=outside", f"--threads={threads}", "--depfile=all.d"]
        done = tool("bake", *flags, *inputs, "out", cwd=folder)
        results.append((files_in(folder), done.stdout, done.stderr))
    assert all(it == results[0] for it in results)
    reds = [pixels(load(folder / f"out/part{n}.mbuf").image())[0, 0, 0] for n in range(6)]
    assert reds == [0, 1, 2, 3, 4, 0] and len(list(folder.glob("out/*.png"))) == 5


def test_a_model_does_not_find_an_image_that_the_same_batch_writes(tmp_path):
    holder = Document()
    image = holder.add("images", name="wood.png", bufferView=holder.view(solid(1)))
    look = dict(baseColorTexture=dict(index=holder.add("textures", source=image)))
    holder.add(
        "nodes", mesh=holder.mesh(material=holder.add("materials", pbrMetallicRoughness=look))
    )
    files = {"a.glb": holder.glb(), "b.obj": quad(), "model.mtl": "newmtl m\nmap_Kd wood.png"}
    done = tool(
        "bake", "--textures=outside", "--threads=1", ".", ".", cwd=write_tree(tmp_path, files)
    )
    assert '"wood.png" was not found' in done.stderr and (tmp_path / "wood.png").exists()


def test_two_tools_that_race_for_a_name_each_keep_their_image(tmp_path):
    """The first has staged its image, and is held up by its second model, when the other runs."""
    write_tree(tmp_path, large.library(2, has_folders=True))
    os.mkfifo(tmp_path / "slow.obj")
    first = start_bake(tmp_path, "kit0/part0.obj", "slow.obj")
    with open(tmp_path / "slow.obj", "w") as pipe:
        tool("bake", "--textures=outside", "kit1/part1.obj", "out", cwd=tmp_path)
        pipe.write(OBJ)
    assert first.wait() == 0
    maps = [info(tmp_path / f"out/part{n}.mbuf")["materials"][0]["textures"] for n in (0, 1)]
    assert [it["diffuse"]["file"] for it in maps] == ["part0_atlas.png", "atlas.png"]
    assert not list(tmp_path.glob("out/.*"))


def start_bake(folder, *inputs, **options):
    command = [BUILD / "meshbuf", "bake", "-q", "--threads=1", "--textures=outside", *inputs, "out"]
    return subprocess.Popen(command, cwd=folder, **options)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT])
def test_an_interrupted_tool_leaves_no_staged_files(number, tmp_path):
    write_tree(tmp_path, {"a.glb": large.gallery(50), "out/a.mbuf": "old"})
    os.mkfifo(tmp_path / "slow.obj")
    heed = dict(preexec_fn=lambda: signal.signal(number, signal.SIG_DFL))
    process = start_bake(tmp_path, "a.glb", "slow.obj", **heed)
    with open(tmp_path / "slow.obj", "w"):
        assert len(files_in(tmp_path / "out")) == 52
        process.send_signal(number)
        assert process.wait() == -number
    assert files_in(tmp_path / "out") == {"a.mbuf": b"old"}


def test_a_signal_that_the_parent_ignores_stays_ignored(tmp_path):
    write_tree(tmp_path, {"a.obj": OBJ})
    os.mkfifo(tmp_path / "slow.obj")
    ignore = dict(preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN))
    process = start_bake(tmp_path, "a.obj", "slow.obj", **ignore)
    with open(tmp_path / "slow.obj", "w") as pipe:
        process.send_signal(signal.SIGHUP)
        time.sleep(0.1)
        pipe.write(OBJ)
    assert process.wait() == 0 and set(files_in(tmp_path / "out")) == {"a.mbuf", "slow.mbuf"}


@pytest.mark.parametrize("lacking", [0, 1])
def test_a_missing_texture_never_becomes_another_models(lacking, tmp_path):
    files = large.library(2, has_folders=True)
    del files[f"kit{lacking}/atlas.png"]
    write_tree(tmp_path, files)
    for _ in range(2):
        tool("bake", "--textures=outside", "kit0/part0.obj", "kit1/part1.obj", "out", cwd=tmp_path)
        has_image = [bool(load(tmp_path / f"out/part{n}.mbuf").image()) for n in range(2)]
        assert has_image == [lacking != 0, lacking != 1] and len(files_in(tmp_path / "out")) == 3


def test_an_edited_texture_is_copied_once_for_all_its_models(tmp_path):
    write_tree(tmp_path / "in", large.library(5))
    tool("bake", "--textures=outside", "in", "out", cwd=tmp_path)
    (tmp_path / "in/atlas.png").write_bytes(solid(77))
    said = tool("bake", "--textures=outside", "in", "out", cwd=tmp_path).stderr
    assert said.count('"part0_atlas.png" is used instead') == 1
    assert len(list(tmp_path.glob("out/*.png"))) == 2
    assert pixels(load(tmp_path / "out/part4.mbuf").image()).max() == 77
