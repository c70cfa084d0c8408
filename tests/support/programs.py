"""Builds and runs programs, and measures the pictures that they leave."""

import os
import subprocess

import numpy as np
from PIL import Image

from .api import BUILD, ROOT

WARNINGS = ["-Wall", "-Wextra", "-Werror", "-pedantic"]
STRICT = [*WARNINGS, f"-I{ROOT / 'include'}"]
SHARED = [f"-L{BUILD}", f"-Wl,-rpath,{BUILD}", "-lmeshbuf"]
STATIC = [BUILD / "libmeshbuf.a", "-lpthread", "-ldl", "-lm"]
EGL = ["-lEGL", "-lOpenGL"]
VALGRIND = "valgrind -q --error-exitcode=9 --leak-check=full --errors-for-leak-kinds=definite"
VALGRIND = [
    *VALGRIND.split(),
    "--show-leak-kinds=definite",
    f"--suppressions={ROOT / 'tests/c/valgrind.supp'}",
]
# `make memcheck` sets it. It is too slow for every run, and needs an unoptimised library.
USES_VALGRIND = bool(os.environ.get("MESHBUF_VALGRIND"))
_watched = set()


def run(*command, cwd=None, **variables):
    # The leak checker of AddressSanitizer can crash on Mesa's threads; Valgrind looks for leaks.
    variables["ASAN_OPTIONS"] = "detect_leaks=0"
    if USES_VALGRIND and command[0] in _watched:
        command = [*VALGRIND, *command]
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    done = subprocess.run(command, capture_output=True, text=True, cwd=cwd, env=environment)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def build(source, folder, library=SHARED, gl=EGL, watched=True, headers=ROOT / "include"):
    """A program that is `watched` runs under AddressSanitizer or Valgrind."""
    program = folder / (ROOT / source).stem
    flags = ["-std=c99", "-pthread", *WARNINGS, f"-I{headers}"]
    if watched:
        _watched.add(program)
        flags += ["-g"] if USES_VALGRIND else ["-fsanitize=address"]
    run("cc", *flags, ROOT / source, "-o", program, *library, *gl, "-lm")
    return program


def colors(picture):
    return len(Image.open(picture).getcolors(1 << 24))


def covered(pixels):
    """Where a picture differs from its background, which its first pixel shows."""
    pixels = np.asarray(pixels)
    return (pixels != pixels[0, 0]).any(axis=2)
