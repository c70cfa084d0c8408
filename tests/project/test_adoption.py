"""Each way to take meshbuf into a project, from an empty folder to a drawn, animated model."""

import os
import platform
import re
import shutil
import struct
import subprocess
import sys
import zipfile
from pathlib import Path

import build_hook
import pytest
from support.api import ASSETS, BUILD, MB, ROOT
from support.programs import EGL, SHARED, STRICT, WARNINGS, colors, run

VERSION = f"{MB.VERSION_MAJOR}.{MB.VERSION_MINOR}.{MB.VERSION_PATCH}"
LIBRARY = BUILD / "libmeshbuf.so"
URL = ROOT.as_uri()
LICENSES = "THIRD-PARTY-LICENSES.txt"
RUST_PAGE = (ROOT / "docs/rust.md").read_text()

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


def unpacked(folder):
    """The prefix in the archive that a folder holds."""
    [archive] = folder.glob(f"meshbuf-{VERSION}-linux-*.tar.gz")
    run("tar", "xf", archive)
    return Path(archive.name.removesuffix(".tar.gz")).resolve()


def assert_lists_licenses(text):
    assert re.search(r"^ufbx [\d.]+: .*MIT", text, re.M) and re.search(r"^zune-jpeg ", text, re.M)
    assert "Permission is hereby granted" in text and not re.search(r"^cbindgen ", text, re.M)


def test_the_archive_is_enough(project):
    run(ROOT / "scripts/dist.sh", BUILD, project)
    prefix = unpacked(project)
    assert (prefix / "bin/meshbuf").exists()
    assert_lists_licenses((prefix / "share/doc/meshbuf" / LICENSES).read_text())
    through_pkg_config(prefix, "meshbuf")
    draws("./game", LD_LIBRARY_PATH=prefix / "lib")


@pytest.mark.parametrize("target", ["build", "install"])
def test_make_installs_nothing_and_says_what_is_missing(target, tmp_path):
    (tmp_path / "bin").mkdir()
    for name in "make dirname sed cut sort head".split():
        (tmp_path / "bin" / name).symlink_to(shutil.which(name))
    for installer in "apt-get", "sudo", "curl", "rustup":
        (tmp_path / "bin" / installer).write_text(f"#!/bin/sh\n>{tmp_path}/called")
        (tmp_path / "bin" / installer).chmod(0o755)
    bare = dict(PATH=f"{tmp_path}/bin", HOME=str(tmp_path), CARGO_TARGET_DIR=str(tmp_path))
    command = ["make", target, f"PREFIX={tmp_path}"]
    done = subprocess.run(command, cwd=ROOT, env=bare, capture_output=True, text=True)
    assert done.returncode and "Rust 1." in done.stderr and "a C compiler" in done.stderr
    assert [own.name for own in tmp_path.iterdir()] == ["bin"]


def test_a_cmake_project_ships_the_shared_library_that_its_program_finds(project):
    reuse = [f"-DMESHBUF_TARGET_DIR={BUILD.parent}", "-DMESHBUF_FEATURES=default"]
    places = [f"-DCMAKE_INSTALL_PREFIX={project}/game", "-DCMAKE_INSTALL_RPATH=$ORIGIN/../lib"]
    run("cmake", "-S", ROOT / "tests/c", "-B", "build", *reuse, *places)
    run("cmake", "--build", "build", "--target", "install")
    assert "100% tests passed" in run("ctest", "--test-dir", "build")
    assert f"{project}/game/bin/../lib/libmeshbuf.so" in run("ldd", "game/bin/portable_meshbuf")
    assert "robot.iqm" in run("game/bin/portable_meshbuf", project, "robot.iqm")


def test_a_parent_projects_settings_reach_cargo_at_the_first_configure(project):
    lines = [
        "cmake_minimum_required(VERSION 3.16)",
        "project(game C)",
        "set(MESHBUF_FEATURES gltf)",
    ]
    lines += ["set(MESHBUF_RUST_TARGET x86_64-unknown-linux-musl)", f"add_subdirectory({ROOT} m)"]
    (project / "CMakeLists.txt").write_text("\n".join(lines))
    run("cmake", "-B", "build", "-G", "Unix Makefiles")
    rules = (project / "build/m/CMakeFiles/meshbuf_cargo.dir/build.make").read_text()
    assert "--target x86_64-unknown-linux-musl" in rules and "--features=gltf " in rules


TOOLCHAINS = {
    "": "SYSTEM_NAME=Linux SYSTEM_PROCESSOR=x86_64",
    "i686-unknown-linux-gnu": "SYSTEM_NAME=Linux SYSTEM_PROCESSOR=x64 C_FLAGS=-m32 SIZEOF_VOID_P=4",
    "aarch64-unknown-linux-gnu": "SYSTEM_NAME=Linux SYSTEM_PROCESSOR=aarch64 CROSSCOMPILING=ON",
    "armv7-unknown-linux-gnueabihf": "SYSTEM_NAME=Linux SYSTEM_PROCESSOR=arm CROSSCOMPILING=ON",
    "x86_64-pc-windows-gnu": "SYSTEM_NAME=Windows SYSTEM_PROCESSOR=AMD64 WIN32",
    "i686-pc-windows-msvc": "C_COMPILER_ARCHITECTURE_ID=X86 SIZEOF_VOID_P=4 MSVC",
    "aarch64-pc-windows-msvc": "SYSTEM_PROCESSOR=AMD64 C_COMPILER_ARCHITECTURE_ID=ARM64 MSVC",
    "x86_64-apple-darwin": "SYSTEM_NAME=Darwin OSX_ARCHITECTURES=x86_64 APPLE",
    "aarch64-apple-ios-sim": "SYSTEM_NAME=iOS OSX_ARCHITECTURES=arm64 OSX_SYSROOT=Simulator APPLE",
    "aarch64-apple-ios": "SYSTEM_NAME=iOS APPLE",
    f"{platform.machine()}-unknown-linux-gnu": "SYSTEM_NAME=Linux C_COMPILER=cc CROSSCOMPILING=ON",
    "aarch64-linux-android": "SYSTEM_PROCESSOR=aarch64 ANDROID",
    "armv7-linux-androideabi": "SYSTEM_PROCESSOR=armv7-a SIZEOF_VOID_P=4 ANDROID",
    "wasm32-unknown-emscripten": "SYSTEM_PROCESSOR=x86 SIZEOF_VOID_P=4 EMSCRIPTEN",
}


@pytest.mark.parametrize("target", TOOLCHAINS)
def test_cmake_names_the_toolchains_target_for_cargo(target, tmp_path):
    script = f"cmake_policy(VERSION 3.16)\ninclude({ROOT}/packaging/rust_target.cmake)\n"
    (tmp_path / "a.cmake").write_text(script + 'meshbuf_rust_target(a)\nmessage(STATUS "${a}.")')
    settings = [f"-DCMAKE_{it}" if "=" in it else f"-D{it}=ON" for it in TOOLCHAINS[target].split()]
    assert run("cmake", *settings, "-P", tmp_path / "a.cmake") == f"-- {target}.\n"


@pytest.mark.parametrize(
    "processor, command, tag",
    [
        (0x0100000C, [0x32, 24, 1, 11 << 16, 0, 0], "macosx_11_0_arm64"),
        (0x01000007, [0x24, 16, 10 << 16 | 12 << 8, 0], "macosx_10_12_x86_64"),
        (0x01000007, [0x32, 24, 1, 13 << 16 | 3 << 8, 0, 0], "macosx_14_0_x86_64"),
    ],
)
def test_a_macos_wheel_is_tagged_for_what_its_library_holds(processor, command, tag):
    words = [0xFEEDFACF, processor, 0, 6, 2, 0, 0, 0, 0x1B, 24, 0, 0, 0, 0, *command]
    assert build_hook.platform_tag(struct.pack(f"<{len(words)}I", *words)) == tag


def test_the_library_feature_leaves_out_the_tools_dependencies():
    [features] = re.findall(r'default-features = false, features = \["(\w+)"\]', RUST_PAGE)
    listing = ["cargo", "tree", "--edges=normal", "--prefix=none", "--no-default-features"]
    crates = run(*listing, f"--features={features}", cwd=ROOT).split()
    assert "ufbx" in crates and not {"clap", "indicatif", "khronos-egl", "zstd"} & set(crates)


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
    [licenses] = project.glob(f"venv/lib/*/site-packages/meshbuf-*/**/{LICENSES}")
    assert_lists_licenses(licenses.read_text())


def newest_glibc(binary):
    versions = re.findall(r"GLIBC_2\.(\d+)", run("objdump", "-T", binary))
    return max(map(int, versions))


@pytest.mark.git
def test_the_archive_of_make_dist_serves_c_and_cmake_on_an_old_glibc(project):
    prefix = unpacked(BUILD.parent)
    assert max(newest_glibc(prefix / it) for it in ("bin/meshbuf", "lib/libmeshbuf.so")) <= 17
    for package in "meshbuf", "meshbuf-static":
        through_pkg_config(prefix, package)
        draws("./game", LD_LIBRARY_PATH=prefix / "lib")
    through_cmake("find_package(meshbuf REQUIRED)", f"-DCMAKE_PREFIX_PATH={prefix}")
    run(prefix / "bin/meshbuf", "render", "robot.iqm", "--animation", "walk", "-o", "out.png")
    assert colors("out.png") > 300


@pytest.mark.git
def test_the_wheel_of_make_wheel_is_for_manylinux(project):
    [wheel] = BUILD.parent.glob(f"wheels/meshbuf-{VERSION}-py3-none-*manylinux_2_17_*.whl")
    assert newest_glibc(zipfile.ZipFile(wheel).extract("meshbuf/libmeshbuf.so", "inside")) <= 17
    through_pip(wheel)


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
