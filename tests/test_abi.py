"""The C boundary: symbols, NULL, struct sizes, and the header in C and C++."""

import re
import subprocess
import threading

import numpy as np
import pytest
from PIL import Image
from support.api import (
    ASSETS,
    BUILD,
    HEADER,
    MB,
    NULL,
    ROOT,
    Model,
    data,
    ffi,
    lib,
    parse,
    refused,
    struct,
    text,
)
from support.samples import TRIANGLE

FUNCTIONS = sorted(set(re.findall(r"^\w[\w *]*?(meshbuf\w+)\(", HEADER, re.M)))
STRICT = ["-Wall", "-Wextra", "-Werror", "-pedantic", f"-I{ROOT / 'include'}"]
SHARED = [f"-L{BUILD}", f"-Wl,-rpath,{BUILD}", "-lmeshbuf"]
STATIC = [BUILD / "libmeshbuf.a", "-lpthread", "-ldl", "-lm"]


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def build(source, folder, library=SHARED):
    program = folder / "program"
    run("cc", "-std=c99", *STRICT, ROOT / source, "-o", program, *library, "-lEGL", "-lOpenGL")
    return program


def test_the_shared_library_exports_the_header_and_nothing_else():
    symbols = run("nm", "-D", "--defined-only", "--format=just-symbols", BUILD / "libmeshbuf.so")
    assert sorted(symbols.split()) == FUNCTIONS
    dynamic = run("readelf", "-d", BUILD / "libmeshbuf.so")
    assert f"[libmeshbuf.so.{MB.VERSION_MAJOR}]" in dynamic and "GL" not in dynamic
    assert lib.meshbufGetVersion() == MB.VERSION_NUMBER


@pytest.mark.parametrize(
    "compiler", ["cc -xc -std=c99 -Wpadded", "c++ -xc++ -std=c++11 -Wold-style-cast"]
)
def test_the_header_and_its_initialisers_compile_cleanly(compiler, tmp_path):
    initialisers = re.findall(r"#define (\w+_INIT) \\\n *\{sizeof\((\w+)\)", HEADER)
    assert len(initialisers) >= 6
    lines = [f"{kind} value{kind} = {macro};" for macro, kind in initialisers]
    main = "int main(void) { return meshbufGetVersion() != MESHBUF_VERSION_NUMBER; }"
    (tmp_path / "use").write_text("\n".join(["#include <meshbuf.h>", *lines, main, ""]))
    run(*compiler.split(), *STRICT, tmp_path / "use", "-o", tmp_path / "program", *SHARED)
    run(tmp_path / "program")


@pytest.mark.parametrize("name", FUNCTIONS)
def test_every_function_survives_null_and_zero(name):
    function = getattr(lib, name)
    kinds = [argument.kind for argument in ffi.typeof(function).args]
    result = function(*[0 if kind == "primitive" else NULL for kind in kinds])
    if re.search(rf"^MeshbufStatus {name}\(", HEADER, re.M):
        assert result == MB.ERROR_INVALID_ARGUMENT
        assert "is NULL" in text(lib.meshbufGetErrorMessage())
    else:
        assert not result or "pointer" not in kinds or result == -1


def test_null_inputs_are_named():
    refused(MB.ERROR_INVALID_ARGUMENT, "`path` is NULL", Model, lib.meshbufLoadFile, NULL, NULL)
    refused(
        MB.ERROR_INVALID_ARGUMENT, "`data` is NULL", Model, lib.meshbufLoadMemory, NULL, 9, NULL
    )


@pytest.mark.parametrize(
    "options",
    [
        dict(flags=1 << 31),
        dict(textures=3),
        dict(upAxis=4),
        dict(uvOrigin=3),
        dict(indexSize=3),
        dict(scale=-1),
        dict(scale=float("nan")),
        dict(structSize=0, threads=1),
        dict(structSize=12),
    ],
)
def test_bad_options_are_refused_by_name(options):
    refused(MB.ERROR_INVALID_ARGUMENT, next(iter(options)), parse, TRIANGLE, **options)


def test_options_from_older_and_newer_headers():
    assert parse(TRIANGLE, structSize=0).info.indexSize == 2
    assert parse(TRIANGLE, structSize=8, indexSize=4).info.indexSize == 2
    size = ffi.sizeof("MeshbufLoadOptions")
    known = struct("MeshbufLoadOptions", structSize=size + 8, indexSize=4)

    def load_with(tail):
        longer = ffi.new("char[]", ffi.buffer(known, size)[:] + tail)
        return Model(lib.meshbufLoadMemory, b"v 0 0 0", 7, ffi.cast("MeshbufLoadOptions *", longer))

    assert load_with(bytes(8)).info.indexSize == 4
    refused(MB.ERROR_UNSUPPORTED, "this version of meshbuf lacks", load_with, b"\1" * 8)


def test_getters_answer_zero_out_of_range():
    model = parse(TRIANGLE)
    assert [model.meta(*at) for at in [(0, 3), (0, 8), (58, 1), (56, 4), (2**32 - 1, 4)]] == [0] * 5
    assert not lib.meshbufGetMaterial(model.handle, -1) and not model.texture(0, 99)
    types = [lib.meshbufGetDataType(code) for code in (0x81, 2, 3, 4, 5, 6, 7, 8, 0, 0x101)]
    assert types == [0x1400, 0x1401, 0x1402, 0x1403, 0x1404, 0x1405, 0x140B, 0x1406, 0x1406, 0x1406]
    call = lib.meshbufDecodeAttribute, model.handle, 0, 3, ffi.new("float[8]"), 8
    refused(MB.ERROR_INVALID_ARGUMENT, "room for 8 values; 9 are needed", *call)


def test_each_thread_has_its_own_error():
    refused(MB.ERROR_MALFORMED, "empty", parse, b"")
    seen = []
    thread = threading.Thread(target=lambda: seen.append(text(lib.meshbufGetErrorMessage())))
    thread.start()
    thread.join()
    assert seen == [""] and "empty" in text(lib.meshbufGetErrorMessage())


def test_the_loop_of_the_obj2buf_wiki_draws_the_same_pixels(tmp_path):
    names = "default-m up-teapot wiki-tangents big-mixed idx-byte idx-none fault-tans-w-short"
    files = [data(f"obj2buf/out/{name}.bin") for name in names.split()]
    output = run(build("tests/c/wiki_loop.c", tmp_path), *files, ASSETS / "lighthouse.obj")
    assert output.count("same") == len(files) + 1


def colors(picture):
    return len(Image.open(picture).getcolors(1 << 24))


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


def test_the_snippet_in_the_readme_compiles(tmp_path):
    snippet = re.search(r"```c\n(.*?)```", (ROOT / "README.md").read_text(), re.S)[1]
    start = (
        "void use(char *path, MeshbufGetProcAddress loader, float *viewProjection, int seconds){"
    )
    lines = ["#include <meshbuf.h>", "#include <stdio.h>", start, snippet, "}", ""]
    (tmp_path / "use.c").write_text("\n".join(lines))
    run("cc", "-std=c99", *STRICT, "-fsyntax-only", tmp_path / "use.c")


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
