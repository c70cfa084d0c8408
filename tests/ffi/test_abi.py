"""The C boundary: symbols, NULL, struct sizes, and the header in C and C++."""

import re
import threading

import pytest
from support import release
from support.api import (
    BUILD,
    HEADER,
    MB,
    NULL,
    Model,
    ffi,
    lib,
    parse,
    refused,
    struct,
    text,
)
from support.programs import SHARED, STRICT, run
from support.samples import TRIANGLE

FUNCTIONS = sorted(set(re.findall(r"^\w[\w *]*?(meshbuf\w+)\(", HEADER, re.M)))


def test_the_shared_library_exports_the_header_and_nothing_else():
    assert release.symbols() == FUNCTIONS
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
