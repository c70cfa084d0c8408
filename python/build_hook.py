"""Puts the C library into the wheel: the one that MESHBUF_LIBRARY names, or else a new build."""

from __future__ import annotations

import os
import shutil
import struct
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

FILE = {"win32": "meshbuf.dll", "darwin": "libmeshbuf.dylib"}.get(sys.platform, "libmeshbuf.so")
LICENSES = "THIRD-PARTY-LICENSES.txt"

MACH_O_MAGIC = 0xFEEDFACF
MACH_O_PROCESSORS = {0x01000007: "x86_64", 0x0100000C: "arm64"}
# The load commands that hold the oldest macOS on which a library runs, and where in them it is.
MACH_O_VERSION_PLACES = {0x24: 8, 0x32: 12}


def find_cargo() -> tuple[str, dict[str, str]]:
    """Returns Cargo's path, and an environment in which a script finds Cargo too."""
    path = os.pathsep.join([os.environ.get("PATH", ""), str(Path.home() / ".cargo/bin")])
    cargo = shutil.which("cargo", path=path)
    if not cargo:
        raise RuntimeError("Building meshbuf needs Rust (https://rustup.rs). A wheel does not.")
    return cargo, {**os.environ, "PATH": path}


def build(root: Path, cargo: str) -> Path:
    target = root / os.environ.get("CARGO_TARGET_DIR", "target/wheel")
    flags = ["--release", "--locked", "--lib", "--no-default-features", "--features=library"]
    subprocess.run([cargo, "build", *flags, "--target-dir", target], cwd=root, check=True)
    return target / "release" / FILE


def platform_tag(library: bytes) -> str:
    """A Python for macOS may call itself universal, so there the library's own header decides."""
    magic, processor, _, _, command_count = struct.unpack_from("<5I", library)
    if magic != MACH_O_MAGIC:
        return sysconfig.get_platform().replace("-", "_").replace(".", "_")
    place = 32
    for _ in range(command_count):
        command, size = struct.unpack_from("<2I", library, place)
        if command in MACH_O_VERSION_PLACES:
            version_place = place + MACH_O_VERSION_PLACES[command]
            _, minor, major = struct.unpack_from("<BBH", library, version_place)
            # From macOS 11 on, pip knows only whole versions.
            if major >= 11 and minor > 0:
                major, minor = major + 1, 0
            return f"macosx_{major}_{minor}_{MACH_O_PROCESSORS[processor]}"
        place += size
    raise RuntimeError("The library does not say which macOS it needs.")


class LibraryHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        cargo, environment = find_cargo()
        library = Path(os.environ.get("MESHBUF_LIBRARY") or build(root, cargo))
        build_data["force_include"][str(library)] = f"meshbuf/{FILE}"
        build_data.update(pure_python=False, tag=f"py3-none-{platform_tag(library.read_bytes())}")
        if version == "editable":
            shutil.copy(library, root / "python/meshbuf" / FILE)

        self.stage = tempfile.TemporaryDirectory()
        licenses = Path(self.stage.name, LICENSES)
        listing = [sys.executable, str(root / "scripts/third_party_licenses.py"), "default"]
        licenses.write_bytes(subprocess.check_output(listing, env=environment))
        build_data["extra_metadata"][str(licenses)] = LICENSES

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.stage.cleanup()
