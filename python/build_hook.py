"""Puts the C library into the wheel: the one that MESHBUF_LIBRARY names, or else a new build."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

FILE = {"win32": "meshbuf.dll", "darwin": "libmeshbuf.dylib"}.get(sys.platform, "libmeshbuf.so")


def build(root: Path) -> Path:
    cargo = shutil.which("cargo") or shutil.which("cargo", path=Path.home() / ".cargo/bin")
    if not cargo:
        raise RuntimeError("Building meshbuf needs Rust (https://rustup.rs). A wheel does not.")
    target = root / os.environ.get("CARGO_TARGET_DIR", "target/wheel")
    flags = [
        "--release",
        "--locked",
        "--lib",
        "--no-default-features",
        "--features=basis,draco,fbx,gltf,meshopt,optimize,tiff,webp",
    ]
    subprocess.run([cargo, "build", *flags, "--target-dir", target], cwd=root, check=True)
    return target / "release" / FILE


class LibraryHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        library = os.environ.get("MESHBUF_LIBRARY") or build(Path(self.root))
        platform = sysconfig.get_platform().replace("-", "_").replace(".", "_")
        build_data["force_include"][str(library)] = f"meshbuf/{FILE}"
        build_data.update(pure_python=False, tag=f"py3-none-{platform}")
        if version == "editable":
            shutil.copy(library, Path(self.root) / "python/meshbuf" / FILE)
