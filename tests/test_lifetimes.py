"""Handles, threads and the library itself come and go, under AddressSanitizer and Valgrind."""

import pytest
from support.api import ASSETS, BUILD, ROOT
from support.programs import EGL, build, run
from support.samples import grid

MODEL = ROOT / "tests/golden/everything.glb"
# Optimised safe Rust compares the unset payload of a None before its tag, which Valgrind reports.
VALGRIND = [
    "valgrind",
    "--undef-value-errors=no",
    "-q",
    "--error-exitcode=9",
    "--leak-check=full",
    "--errors-for-leak-kinds=definite",
]


@pytest.mark.parametrize("part", ["orders", "threads"])
def test_under_address_sanitizer(part, tmp_path):
    run(build("tests/c/lifetimes.c", tmp_path, gl=[*EGL, "-fsanitize=address"]), part, MODEL)


def test_ten_thousand_cycles_leave_memory_and_gl_objects_flat(tmp_path):
    run(build("tests/c/lifetimes.c", tmp_path), "cycles", MODEL)


def test_every_format_is_read_and_written_cleanly_under_valgrind(tmp_path):
    models = [MODEL.with_name(it) for it in ("maps.obj", "arm.iqm", "flap.mm3d", "shapes.fbx")]
    program = build("tests/c/portable.c", tmp_path, gl=[])
    assert "threads" in run(*VALGRIND, program, tmp_path, MODEL, ASSETS / "flag.obj", *models)


def test_the_library_is_unloaded_a_hundred_times(tmp_path):
    (tmp_path / "a.obj").write_text(grid(150))
    program = build("tests/c/reload.c", tmp_path, library=["-ldl"], gl=[])
    run(program, BUILD / "libmeshbuf.so", tmp_path / "a.obj")
