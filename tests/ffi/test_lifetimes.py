"""Handles, threads and the library itself come and go, under AddressSanitizer and Valgrind."""

import pytest
from support.api import ASSETS, BUILD, ROOT
from support.programs import USES_VALGRIND, VALGRIND, build, run
from support.samples import grid

MODEL = ROOT / "tests/golden/everything.glb"


@pytest.mark.parametrize("part", ["orders", "threads"])
def test_handles_in_any_order_and_on_many_threads(part, tmp_path):
    run(build("tests/c/lifetimes.c", tmp_path), part, MODEL)


def test_ten_thousand_cycles_leave_memory_and_gl_objects_flat(tmp_path):
    run(build("tests/c/lifetimes.c", tmp_path, watched=False), "cycles", MODEL)


def test_every_format_is_read_and_written_cleanly_under_valgrind(tmp_path):
    models = [MODEL.with_name(it) for it in ("maps.obj", "arm.iqm", "flap.mm3d", "shapes.fbx")]
    program = build("tests/c/portable.c", tmp_path, gl=[], watched=False)
    # Optimised Rust reads unset bytes and then discards them, which Valgrind cannot follow.
    valgrind = VALGRIND + ["--undef-value-errors=no"] * (not USES_VALGRIND)
    assert "threads" in run(*valgrind, program, tmp_path, MODEL, ASSETS / "flag.obj", *models)


def test_the_library_is_unloaded_a_hundred_times(tmp_path):
    (tmp_path / "a.obj").write_text(grid(150))
    program = build("tests/c/reload.c", tmp_path, library=["-ldl"], gl=[])
    run(program, BUILD / "libmeshbuf.so", tmp_path / "a.obj")
