"""`meshbuf bake`, and the same steps through the C API."""

import os
import re
import resource
import shutil
import signal
import subprocess

import numpy as np
import pytest
from support.api import (
    ASSETS,
    MB,
    NULL,
    Failure,
    Model,
    data,
    data_files,
    ffi,
    info,
    lib,
    load,
    parse,
    refused,
    struct,
    tool,
)
from support.baking import assert_same_contents, saved
from support.containers import FORMATS
from support.poses import Pose
from support.samples import QUAD, encode, grid, pattern, quad, solid, write_tree
from support.scene import mapped_files

PATTERNS = [
    "mm3d/*.mm3d",
    "iqm/*.iqm",
    "obj/**/*.obj",
    "obj2buf/in/**/*.obj",
    "obj2buf/out/*",
    "gltf/*.glb",
]


@pytest.mark.parametrize("name", [name for pattern in PATTERNS for name in data_files(pattern)])
def test_every_model_bakes_and_loads_back_within_the_stated_error(name, tmp_path):
    try:
        source = load(data(name))
    except Failure as failure:
        assert str(failure) in tool("bake", data(name), tmp_path / "out.mbuf", status=1).stderr
        return
    done = tool("bake", data(name), tmp_path / "out.mbuf")
    baked = load(tmp_path / "out.mbuf")
    assert_same_contents(source, baked, has_same_keys=False)
    stated = re.search(r"largest error  (?:position ([^,\s]+))?", done.stdout)[1]
    error = baked.attributes["position"].error if "position" in baked.attributes else 0
    assert error <= float(stated or 0) <= 1.02 * error

    tool("convert", data(name), tmp_path / "exact.mbuf")
    exact = load(tmp_path / "exact.mbuf")
    for getter in lib.meshbufGetVertexData, lib.meshbufGetIndexData:
        assert exact.raw(getter) == source.raw(getter)
    assert saved(exact, tmp_path / "again.mbuf") == saved(
        load(tmp_path / "again.mbuf"), tmp_path / "more.mbuf"
    )
    for clip in range(source.info.animationCount):
        assert (Pose(exact, clip, 0.21).skin() == Pose(source, clip, 0.21).skin()).all()


def test_the_same_input_gives_the_same_bytes_on_any_threads_and_from_any_folder(tmp_path):
    lines = grid(200).splitlines()
    faces = [re.sub(r" (\d+)", r" \1/\1", line) for line in lines if line[0] == "f"]
    texcoords = [
        f"vt {line.split()[4]} {float(line.split()[5]) ** 2}" for line in lines if line[0] == "v"
    ]
    files = mapped_files() | {
        "in.obj": "\n".join(["mtllib model.mtl\nusemtl m", *lines[:40_000], *texcoords, *faces])
    }
    found = set()
    for threads in 1, 2, 5:
        folder = write_tree(tmp_path / str(threads), files)
        flags = ["--threads", threads, "--generate-tangents", "--textures", "bc"]
        tool("bake", folder / "in.obj", folder / "out.mbuf", *flags)
        found.add((folder / "out.mbuf").read_bytes())
    assert len(found) == 1
    # The tangents were made in several cells, whose borders must not show.
    model = load(folder / "out.mbuf")
    assert model.info.vertexCount == 40_000
    assert np.abs(model.decode(MB.VERT_TANS_ID, 4) - [1, 0, 0, 1]).max() < 1e-3


def baked(text, *flags, folder):
    (folder / "in.obj").write_text(text)
    tool("bake", folder / "in.obj", folder / "out.mbuf", *flags)
    return load(folder / "out.mbuf")


def test_the_default_is_small_unless_that_could_be_seen(tmp_path):
    plain = QUAD.format(z=0)
    assert baked(plain, folder=tmp_path).layout.stride == 16
    assert baked(plain, "--generate-tangents", folder=tmp_path).layout.stride == 20
    assert baked(plain, "--lossless", folder=tmp_path).layout.stride == 32

    tiled = plain.replace("vt 1 1", "vt 37.123 -12.456")
    expected = sorted(parse(tiled).decode(MB.VERT_TEX0_ID, 2).tolist())
    assert sorted(baked(tiled, folder=tmp_path).decode(MB.VERT_TEX0_ID, 2).tolist()) == expected
    bolt = plain + "g bolt\nv 900 0 0\nv 900.01 0 0\nv 900 .01 0\nf -3 -2 -1\n"
    assert baked(bolt, folder=tmp_path).attributes["position"].componentType == MB.TYPE_FLOAT32


@pytest.mark.parametrize("flags", [[], ["--layout", "80005001"]], ids=["default", "layout"])
def test_a_plane_whose_heights_differ_in_the_last_bit_bakes(flags, tmp_path):
    plane = "v 0 1 0\nv 1 0.99999994 0\nv 0 1 1\nf 1 2 3"
    assert baked(plane, *flags, folder=tmp_path).attributes["position"].error < 1e-4


def test_a_layout_is_followed_or_refused(tmp_path):
    model = baked(QUAD.format(z=0), "--layout", "8115507B", folder=tmp_path)
    assert (model.layout.stride, model.layout.tangentPack) == (16, MB.PACK_NORM_Z)
    tiled = parse(QUAD.format(z=0).replace("vt 1 1", "vt 3 3"))
    refused(
        MB.ERROR_INVALID_ARGUMENT,
        "cannot hold the range of the texcoord",
        Model,
        lib.meshbufQuantize,
        tiled.handle,
        0x8115507B,
        0,
    )


def test_optimising_lowers_the_cache_misses_and_keeps_blended_order(tmp_path):
    lines = grid(60).splitlines()
    faces = np.random.default_rng(1).permutation(lines[3600:]).tolist()
    (tmp_path / "in.obj").write_text(text := "\n".join(lines[:3600] + faces))
    done = tool("bake", tmp_path / "in.obj", tmp_path / "out.mbuf")
    after, before = map(
        float, re.search(r"misses +(\S+) a triangle, from (\S+)", done.stdout).groups()
    )
    assert after < 0.8 and before > 1.9
    glass = parse("mtllib m\nusemtl m\n" + text, {"m": "newmtl m\nd 0.5"})
    assert (Model(lib.meshbufOptimize, glass.handle, 0).corners() == glass.corners()).all()


def test_bc_chooses_by_slot_and_alpha_and_makes_mipmaps(tmp_path):
    library = "newmtl m\nmap_Kd a.png\nmap_Ks rgb.png\nnorm n.png\nmap_Pr grey.png\n"
    images = {
        "a.png": pattern(12, 8, 4),
        "rgb.png": pattern(12, 8, 3),
        "grey.png": pattern(12, 8, 1),
    }
    files = {name: encode(it) for name, it in images.items()} | {"n.png": solid(128, 128, 255)}
    model = baked(
        quad(), "--textures", "bc", folder=write_tree(tmp_path, files | {"model.mtl": library})
    )
    slots = {
        MB.SLOT_DIFFUSE: "bc3",
        MB.SLOT_SPECULAR: "bc1",
        MB.SLOT_NORMAL: "bc5",
        MB.SLOT_ROUGHNESS: "bc4",
    }
    assert [model.image(0, it).blockFormat for it in slots] == [
        FORMATS[it][0] for it in slots.values()
    ]
    assert (model.image().levelCount, model.materials[0].alphaMode) == (4, MB.ALPHA_BLEND)


def test_textures_left_outside_keep_their_paths_and_replace_nothing(tmp_path):
    files = {
        "in/a.obj": quad(),
        "in/model.mtl": "newmtl m\nmap_Kd maps/t.png",
        "in/maps/t.png": solid(1, 2, 3),
    }
    write_tree(tmp_path, files | {"new/x": "", "taken/maps/t.png": solid(9)})
    for folder, expected in ("in", "maps/t.png"), ("new", "maps/t.png"), ("taken", "a_t.png"):
        tool("bake", tmp_path / "in/a.obj", tmp_path / folder / "a.mbuf", "--textures", "outside")
        assert b"IMAG" not in (tmp_path / folder / "a.mbuf").read_bytes()
        assert (
            info(tmp_path / folder / "a.mbuf")["materials"][0]["textures"]["diffuse"]["file"]
            == expected
        )
    assert (tmp_path / "taken/maps/t.png").read_bytes() == solid(9)


def test_a_folder_bakes_past_a_bad_file_and_make_reads_the_depfile(tmp_path):
    shutil.copytree(ASSETS, tmp_path / "in/my $et")
    (tmp_path / "in/bad.obj").write_text("v 0 0 0\nf 1 2 3")
    done = tool("bake", "in", "out", "--depfile", "all.d", status=1, cwd=tmp_path)
    assert "in/bad.obj:2:" in done.stderr and "1 of 8 models" in done.stderr
    assert sorted(it.name for it in (tmp_path / "out/my $et").iterdir()) == [
        "courtyard.mbuf",
        "flag.mbuf",
        "lighthouse.mbuf",
        "robot.mbuf",
        "runner.mbuf",
        "spheres.mbuf",
        "walker.mbuf",
    ]

    def is_stale(name):
        (tmp_path / "Makefile").write_text("include all.d\n%.mbuf: ; true\n")
        return subprocess.run(["make", "-q", f"out/my $et/{name}.mbuf"], cwd=tmp_path).returncode

    assert not is_stale("lighthouse")
    os.utime(tmp_path / "in/my $et/lighthouse_brick.png", (4e9, 4e9))
    assert (is_stale("lighthouse"), is_stale("robot")) == (1, 0)
    (tmp_path / "in/bad.iqm").write_text("")
    assert "would both become" in tool("bake", "in", "out", status=2, cwd=tmp_path).stderr


@pytest.mark.parametrize("on_signal", [signal.SIG_DFL, signal.SIG_IGN])
def test_a_failed_write_leaves_the_old_file_and_nothing_else(on_signal, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        signal.signal(signal.SIGXFSZ, on_signal)

    (out := tmp_path / "out.mbuf").write_text("old")
    for command in "bake", "obj2buf":
        tool(command, ASSETS / "robot.iqm", out, status=1, preexec_fn=limit)
        assert out.read_text() == "old" and len(list(tmp_path.iterdir())) == 1


def test_saving_from_c_reports_what_is_lost(tmp_path):
    heard, model = [], load(ASSETS / "robot.iqm")
    callback = ffi.callback("MeshbufWarningCallback", lambda _, it: heard.append(ffi.string(it)))
    options = struct("MeshbufSaveOptions", warning=callback)
    assert lib.meshbufSave(model.handle, bytes(tmp_path / "a.obj"), options) == MB.OK
    assert any(b"cannot hold animations" in it for it in heard)
    refused(MB.ERROR_INVALID_ARGUMENT, "must end in", lib.meshbufSave, model.handle, b"a.txt", NULL)
