"""Limits, and loads that are cancelled or run short of memory or files."""

import mmap
import re
import resource
import struct
import subprocess
import zlib

import numpy as np
import pytest
from support import large
from support.api import BUILD, MB, ROOT, Failure, Model, data, ffi, lib, load, parse, refused, tool
from support.api import struct as options
from support.containers import zstandard
from support.gltf import Document
from support.host import Host
from support.poses import arm_file
from support.programs import build, run
from support.samples import TRIANGLE, archive, encode, quad, solid, write_tree

SAMPLES = "golden/maps.obj golden/arm.iqm golden/flap.mm3d golden/maps.mbuf golden/shapes.fbx"
SAMPLES = f"{SAMPLES} seeds/everything.gltf seeds/packed.inc seeds/quad.zip".split()


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    return large.write_all(tmp_path_factory.mktemp("large"), side=190)


def chain(length):
    document = Document(nodes=[dict(children=[n + 1]) for n in range(length - 1)])
    document.add("nodes", mesh=document.mesh())
    return document.glb()


TEXTURED = {"a.obj": quad(), "model.mtl": "newmtl m\nmap_Kd t.png", "t.png": solid(1)}
OBJ = f"{TRIANGLE}f 1 2 3\n".encode()


@pytest.mark.parametrize(
    "option, body, needed, words",
    [
        ("maxJoints", arm_file(), 2, "2 joints are more than the limit of 1"),
        ("maxNodeDepth", arm_file(), 2, "deeper than the limit of 1 levels"),
        ("maxNodeDepth", chain(9), 9, "deeper than the limit of 8 levels"),
        ("maxFrames", arm_file(), 4, "more than the limit of . frames"),
        ("maxFiles", archive(TEXTURED), 3, "limit of 2 files"),
        ("maxUnpackedBytes", archive(TEXTURED), sum(map(len, TEXTURED.values())), "unpacked bytes"),
        ("maxUnpackedBytes", 2 * zstandard(OBJ), 2 * len(OBJ), "unpacked bytes"),
    ],
    ids=lambda it: it if isinstance(it, str) and it.startswith("max") else "",
)
def test_a_limit_admits_its_own_number_and_no_more(option, body, needed, words):
    assert parse(body, **{option: needed}).info.triangleCount
    refused(MB.ERROR_TOO_LARGE, words, parse, body, **{option: needed - 1})


def test_an_image_past_the_limit_is_left_out():
    body = archive(TEXTURED | {"t.png": encode(np.zeros((4, 5, 1)))})
    assert parse(body, maxPixels=20).image()
    assert "5 by 4 is more than the limit of 19 pixels" in parse(body, maxPixels=19).warnings[0]


def test_the_tool_takes_limits():
    done = tool("info", ROOT / "tests/golden/arm.iqm", "--limit", "joints=1", status=1)
    assert "limit of 1" in done.stderr
    tool("info", ROOT / "tests/golden/arm.iqm", "--limit", "joints=0")
    tool("info", ROOT / "tests/golden/arm.iqm", "--limit", "elbows=1", status=2)


def zstandard_run(blocks):
    """A frame that does not say its size, of 128 KiB of line ends for each four bytes."""
    block = ((128 << 10) << 3 | 2).to_bytes(3, "little") + b"\n"
    return b"\x28\xb5\x2f\xfd\x00\x58" + blocks * block + b"\1\0\0"


def huge_png(side):
    header = b"IHDR" + struct.pack(">2I5B", side, side, 8, 6, 0, 0, 0)
    whole = solid(1)
    return whole[:12] + header + struct.pack(">I", zlib.crc32(header)) + whole[33:]


def crowd_of_meshes():
    document = Document()
    mesh = document.mesh(np.arange(90_000).reshape(-1, 3))
    document["nodes"] = [dict(mesh=mesh)] * 100_000
    return document.glb()


def promised_vertices(count=300_000_000):
    document = Document(nodes=[dict(mesh=0)])
    document.mesh()
    document["accessors"][0] = dict(componentType=5126, type="VEC3", count=count)
    return document.glb()


def test_buffers_past_4_gib_are_refused_before_they_are_made():
    refused(MB.ERROR_TOO_LARGE, "limit is 4 GiB", parse, promised_vertices(360_000_000))
    blank = ffi.from_buffer(mmap.mmap(-1, 36 << 27, mmap.MAP_PRIVATE, mmap.PROT_READ))
    positions = options("MeshbufLoadOptions", shortcode=0xC000)
    call = Model, lib.meshbufLoadMemory, blank, len(blank), positions
    refused(MB.ERROR_TOO_LARGE, "4831838208 bytes or more; the limit is 4 GiB", *call)


def test_frames_that_are_not_for_the_decoder_are_skipped():
    note = b"\x5e\x2a\x4d\x18\3\0\0\0abc"
    assert parse(note + zstandard(OBJ) + note).info.triangleCount == 1
    refused(MB.ERROR_MALFORMED, "skippable frame is cut", parse, zstandard(OBJ) + note[:-1])


def archive_of_blanks():
    body = bytearray(archive({"a.obj": bytes(1000)}))
    struct.pack_into("<I", body, body.index(b"PK\1\2") + 24, 4_000_000_000)
    return body


BOMBS = {
    "zstd": lambda: zstandard_run(400_000),
    "zip": archive_of_blanks,
    "png": lambda: archive(TEXTURED | {"t.png": huge_png(16_000)}),
    "names": lambda: (
        f"{TRIANGLE}o {'x' * 500_000}\n" + "".join(f"g {n}\nf 1 2 3\n" for n in range(99_999))
    ),
    "instances": crowd_of_meshes,
    "accessor": promised_vertices,
}


@pytest.mark.parametrize("kind", BOMBS)
def test_a_small_file_that_asks_for_much_is_refused_under_caps(kind, tmp_path):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (800 << 20,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    write_tree(tmp_path, {"bomb": BOMBS[kind]()})
    command = [BUILD / "meshbuf", "info", "bomb", "--threads=1", f"--limit=memory={200 << 20}"]
    done = subprocess.run(command, cwd=tmp_path, preexec_fn=cap, capture_output=True, text=True)
    assert done.returncode == 1, done.stderr
    assert re.search("^bomb.*the limit (of 209715200 bytes of memory|is 4 GiB)", done.stderr)


@pytest.fixture(scope="module")
def scarce_memory(tmp_path_factory):
    return build(
        "tests/c/scarce_memory.c", tmp_path_factory.mktemp("program"), gl=[], watched=False
    )


@pytest.mark.parametrize(
    "name", [it for it in large.NAMES if it not in ("a.fbx", "zstd.mbuf", "compressed.mbuf")]
)
def test_any_large_allocation_of_our_own_parsers_may_fail(name, models, scarce_memory):
    printed = run(scarce_memory, "each", str(MB.LOAD_GENERATE_NORMALS), models / name)
    assert int(printed.split()[0]) > 0


@pytest.mark.parametrize("name", ["parts.obj", "parts.glb", "parts.mbuf", "parts.mm3d"])
def test_many_meshes_and_materials_give_a_status_under_any_cap(name, models, scarce_memory):
    assert int(run(scarce_memory, "capped", "0", models / name).split()[0]) > 0


@pytest.mark.parametrize("name", ["a.obj", "a.mm3d", "a.glb", "parts.obj"])
def test_what_follows_a_load_gives_a_status_under_any_cap(name, models, scarce_memory, tmp_path):
    assert int(run(scarce_memory, "later", "0", models / name, cwd=tmp_path).split()[0]) > 10


WITH_TEXCOORDS = [name for name in large.NAMES if name not in ("a.stl", "a.md5anim")]


@pytest.mark.parametrize(
    "name, flags",
    [(name, 0) for name in large.NAMES]
    + [(name, MB.LOAD_GENERATE_TANGENTS) for name in WITH_TEXCOORDS],
)
def test_any_cap_on_memory_gives_a_status(name, flags, models, scarce_memory):
    assert int(run(scarce_memory, "capped", str(flags), models / name).split()[0]) > 0


@pytest.mark.parametrize("flags", [0, MB.LOAD_GENERATE_TANGENTS], ids=["plain", "tangents"])
@pytest.mark.parametrize("name", large.NAMES + ["parts.glb", "parts.mm3d", "face.glb", "face.fbx"])
def test_the_least_limit_that_admits_a_load_is_near_its_peak(name, flags, models, scarce_memory):
    limit, peak = map(int, run(scarce_memory, "limited", str(flags), models / name).split())
    assert peak / 2 < limit < peak * 1.5


def test_what_a_callback_frees_is_not_credited_to_the_load(models):
    held = [load(models / "a.mm3d") for _ in range(8)]

    @ffi.callback("MeshbufProgressCallback")
    def free_one(user, fraction):
        del held[-1:]
        return 0

    limit = len(held[0].raw(lib.meshbufGetVertexData))
    options = dict(maxMemory=limit * 3 // 2, progress=free_one, threads=1)
    refused(MB.ERROR_TOO_LARGE, "bytes of memory", load, models / "a.mm3d", **options)
    assert len(held) < 8


def test_old_fbx_takes_give_a_status_under_any_limit(scarce_memory):
    files = sorted(data("fbx").glob("*_6100_*.fbx"))
    assert files
    for file in files:
        run(scarce_memory, "limited", "0", file)


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("name", SAMPLES + ["a.obj", "a.mm3d"])
def test_a_load_may_be_cancelled_at_each_progress_call(name, threads, models):
    path = models / name if name.startswith("a.") else ROOT / "tests" / name
    for allowed in range(1000):
        calls = []

        @ffi.callback("MeshbufProgressCallback")
        def progress(_, fraction, calls=calls, allowed=allowed):
            calls.append(fraction)
            return len(calls) > allowed

        try:
            load(path, progress=progress, threads=threads)
        except Failure as failure:
            assert failure.status == MB.ERROR_CANCELLED and len(calls) == allowed + 1
        else:
            break
    assert 2 <= len(calls) <= allowed and calls == sorted(calls) and calls[-1] == 1


@pytest.mark.parametrize("status", [MB.ERROR_IO, MB.ERROR_NOT_FOUND, MB.ERROR_OUT_OF_MEMORY, 99])
@pytest.mark.parametrize("name", SAMPLES[:-1])
def test_any_file_callback_may_fail(name, status):
    folder, name = name.split("/")
    files = {it.name: it.read_bytes() for it in (ROOT / "tests" / folder).iterdir()}
    sound = Host(files)
    expected = load(name, source=sound).warnings
    for failing in set(sound.log) & set(files):
        host = Host(files, status=status, failing=failing)
        try:
            assert len(load(name, source=host).warnings) > len(expected)
        except Failure as failure:
            assert failure.status != MB.ERROR_INTERNAL and name in str(failure)
        assert host.log.count("release") == len(host.log) // 2
