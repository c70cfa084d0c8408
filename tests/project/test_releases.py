"""Programs written against a release still work, and the files that it wrote still open."""

import json
from pathlib import Path

import pytest
from support import release
from support.api import ROOT
from support.programs import STRICT, build, run

RELEASES = sorted(release.RELEASES.iterdir(), key=lambda it: [*map(int, it.name.split("."))])
each_release = pytest.mark.parametrize("folder", RELEASES, ids=lambda it: it.name)


def recorded(folder, name):
    return json.loads((folder / f"{name}.json").read_text())


def assert_kept(old, new, place):
    """Keys may have been added."""
    if isinstance(old, dict):
        for key, value in old.items():
            assert key in new, f"{place}: {key} is gone"
            assert_kept(value, new[key], f"{place}.{key}")
    elif isinstance(old, list):
        for number, pair in enumerate(zip(old, new, strict=True)):
            assert_kept(*pair, f"{place}[{number}]")
    else:
        assert new == (pytest.approx(old, abs=1e-4) if isinstance(old, float) else old), place


@each_release
@pytest.mark.parametrize("is_rebuilt", [False, True], ids=["its header", "today's header"])
def test_its_c_program_passes(folder, is_rebuilt, tmp_path):
    headers = ROOT / "include" if is_rebuilt else folder
    program = build(folder / "program.c", tmp_path, headers=headers)
    run(program, folder / "files", tmp_path)


@each_release
def test_its_c_program_calls_every_function(folder, tmp_path):
    run("cc", *STRICT, "-c", folder / "program.c", "-o", tmp_path / "program.o")
    called = run("nm", "-u", "-j", tmp_path / "program.o").split()
    assert set((folder / "symbols.txt").read_text().split()) <= set(called)


@each_release
def test_its_declarations_and_wrapper_agree_with_todays_header(folder, tmp_path):
    """C refuses a second declaration of another type, which a call might convert to silently."""
    declarations = (folder / "meshbuf.h").read_text().partition('extern "C" {')[2]
    declarations = declarations.partition("\n#endif // __cplusplus")[2].partition("#ifdef")[0]
    (tmp_path / "again.c").write_text(f"#include <meshbuf.h>\n{declarations}")
    assert "meshbufDraw(" in declarations
    run("cc", *STRICT, "-fsyntax-only", tmp_path / "again.c")
    (tmp_path / "wrapper.cpp").write_text((folder / "meshbuf.hpp").read_text())
    run("c++", *STRICT, "-fsyntax-only", tmp_path / "wrapper.cpp")


def test_the_exported_symbols_are_those_of_the_releases():
    lists = [(it / "symbols.txt").read_text().split() for it in RELEASES]
    assert release.symbols() == lists[-1] and all(set(it) <= set(lists[-1]) for it in lists)


def test_the_records_have_every_format_that_is_written():
    names = [name for folder in RELEASES for name in recorded(folder, "files")]
    assert {Path(name).suffix for name in names} == set(release.WRITTEN)


def test_the_latest_record_has_every_constant_and_field():
    assert (RELEASES[-1] / "layout.h").read_text() == release.layout()


@each_release
def test_its_files_open_whole(folder):
    files = recorded(folder, "files")
    assert files
    for name, old in files.items():
        assert_kept(old, release.contents(folder / "files" / name), name)


@each_release
def test_its_flags_remain(folder):
    flags = release.flags()
    for command, old in recorded(folder, "flags").items():
        assert set(old) <= set(flags[command]), command


@each_release
def test_its_python_api_remains(folder):
    api = release.python_api()
    for name, old in recorded(folder, "python").items():
        new = api[name]
        if isinstance(old, list):
            positional = [it for it in old if not it.startswith("*")]
            assert new[: len(positional)] == positional and set(old) <= set(new), name
            assert all("=" in it for it in new if it not in old), name
        else:
            assert new == old, name
