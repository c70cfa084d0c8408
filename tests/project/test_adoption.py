"""Each way to take meshbuf into a project, from an empty folder to a drawn, animated model."""

import os
import shutil
import sys
import tarfile

import pytest
from support.api import ASSETS, BUILD, MB, ROOT
from support.programs import EGL, SHARED, STRICT, WARNINGS, colors, run

VERSION = f"{MB.VERSION_MAJOR}.{MB.VERSION_MINOR}.{MB.VERSION_PATCH}"
LIBRARY = BUILD / "libmeshbuf.so"
URL = ROOT.as_uri()

DRAW_IN_PYTHON = """
import meshbuf, pathlib
assert "site-packages" in meshbuf.__file__
pose = meshbuf.Pose(meshbuf.load("robot.iqm"), "walk", 0.25)
pathlib.Path("out.png").write_bytes(pose._repr_png_())
"""


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Staged for one place and then moved to another, as packagers do."""
    stage = tmp_path_factory.mktemp("stage")
    run("make", "install", f"DESTDIR={stage}", "PREFIX=/opt/meshbuf", cwd=ROOT)
    return (stage / "opt/meshbuf").rename(stage / "moved")


@pytest.fixture
def project(tmp_path, monkeypatch):
    for name in "animate_model.c", "offscreen.h", "example.h", "../tests/c/wrapper.cpp":
        shutil.copy(ROOT / "c-examples" / name, tmp_path)
    shutil.copytree(ASSETS, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("MESHBUF_LIBRARY", raising=False)
    return tmp_path


def draws(*command, **variables):
    printed = run(*command, "robot.iqm", "out.png", **variables)
    assert colors("out.png") > 300
    os.remove("out.png")
    return printed


def through_pkg_config(prefix, package):
    flags = run(
        "pkg-config", "--cflags", "--libs", package, PKG_CONFIG_PATH=prefix / "lib/pkgconfig"
    )
    run("cc", *WARNINGS, "animate_model.c", "-o", "game", *flags.split(), *EGL)
    return run("readelf", "-d", "game")


def through_cmake(finding, *flags):
    lines = ["cmake_minimum_required(VERSION 3.16)", "project(game CXX)", finding]
    for kind in "meshbuf", "static":
        lines += [f"add_executable({kind}_game wrapper.cpp)"]
        lines += [f"target_link_libraries({kind}_game meshbuf::{kind} EGL OpenGL)"]
    with open("CMakeLists.txt", "w") as file:
        file.write("\n".join(lines))
    run("cmake", "-B", "build", f"-DCMAKE_CXX_FLAGS={' '.join(WARNINGS)}", *flags)
    run("cmake", "--build", "build")
    assert "walk" in draws("build/meshbuf_game") and "walk" in draws("build/static_game")
    assert "libmeshbuf" not in run("readelf", "-d", "build/static_game")


def through_pip(requirement):
    run(sys.executable, "-m", "venv", "venv")
    run("venv/bin/pip", "install", requirement)
    draws("venv/bin/python", "-c", DRAW_IN_PYTHON)


def test_the_installed_library_has_its_soname_and_links(prefix):
    assert os.readlink(prefix / "lib/libmeshbuf.so") == f"libmeshbuf.so.{MB.VERSION_MAJOR}"
    assert (prefix / "lib/libmeshbuf.so").resolve().name == f"libmeshbuf.so.{VERSION}"


def test_the_crate_the_tool_and_pkg_config_have_the_headers_version(prefix):
    assert run("cargo", "pkgid", cwd=ROOT).split("@")[-1].split("#")[-1] == f"{VERSION}\n"
    assert run(prefix / "bin/meshbuf", "--version") == f"meshbuf {VERSION}\n"
    packages = "pkg-config --modversion meshbuf meshbuf-static".split()
    assert set(run(*packages, PKG_CONFIG_PATH=prefix / "lib/pkgconfig").split()) == {VERSION}


def test_pkg_config_links_the_shared_library(prefix, project):
    assert "libmeshbuf.so" in through_pkg_config(prefix, "meshbuf")
    draws("./game", LD_LIBRARY_PATH=prefix / "lib")


def test_pkg_config_links_the_static_library(prefix, project):
    assert "libmeshbuf" not in through_pkg_config(prefix, "meshbuf-static")
    draws("./game")


def test_cmake_finds_the_package(prefix, project):
    through_cmake(f"find_package(meshbuf {VERSION} REQUIRED)", f"-DCMAKE_PREFIX_PATH={prefix}")
    with pytest.raises(AssertionError, match="compatible"):
        through_cmake("find_package(meshbuf 99 REQUIRED)")


def test_the_archive_is_enough(project):
    run(ROOT / "scripts/dist.sh", BUILD, project)
    [archive] = project.glob(f"meshbuf-{VERSION}-linux-*.tar.gz")
    assert "bin/meshbuf" in {name.partition("/")[2] for name in tarfile.open(archive).getnames()}
    run("tar", "xf", archive)
    prefix = project / archive.name.removesuffix(".tar.gz")
    through_pkg_config(prefix, "meshbuf")
    draws("./game", LD_LIBRARY_PATH=prefix / "lib")


@pytest.mark.parametrize("flag, way", [("-fexceptions", "threw"), ("-fno-exceptions", "returned")])
def test_the_wrapper_works_with_and_without_exceptions(flag, way, project):
    checks = ["-std=c++11", "-Wshadow", "-fsanitize=undefined", "-fno-sanitize-recover"]
    run("c++", flag, *checks, *STRICT, "wrapper.cpp", "-o", "game", *SHARED, *EGL)
    assert draws("./game").split()[:3] == [way, "walk", "wave"]


def test_a_list_of_a_temporary_model_does_not_compile(project):
    (project / "a.cpp").write_text("#include <meshbuf.hpp>\nauto a = meshbuf::Model().meshes();")
    with pytest.raises(AssertionError, match="deleted function"):
        run("c++", *STRICT, "-fsyntax-only", "a.cpp")


def test_pip_installs_the_wheel(project):
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", project]
    run(*build, ROOT, MESHBUF_LIBRARY=LIBRARY)
    [wheel] = project.glob(f"meshbuf-{VERSION}-py3-none-linux_*.whl")
    through_pip(wheel)
    assert list(project.glob("venv/lib/*/site-packages/meshbuf/py.typed"))


@pytest.mark.git
def test_cmake_fetches_the_repository(project):
    declaring = f"FetchContent_Declare(meshbuf GIT_REPOSITORY {URL} GIT_TAG main)"
    cache = [f"-DMESHBUF_TARGET_DIR={BUILD.parent}"] * ("CARGO_TARGET_DIR" in os.environ)
    through_cmake(
        f"include(FetchContent)\n{declaring}\nFetchContent_MakeAvailable(meshbuf)", *cache
    )


@pytest.mark.git
def test_pip_installs_from_the_repository(project):
    through_pip(f"git+{URL}")


@pytest.mark.git
def test_cargo_installs_from_the_repository(project):
    run("cargo", "install", "--locked", "--root", project, "--git", URL, "meshbuf")
    run("bin/meshbuf", "render", "robot.iqm", "--animation", "walk", "-o", "out.png")
    assert colors("out.png") > 300
