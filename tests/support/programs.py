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


def run(*command, cwd=None, **variables):
    # The leak checker of AddressSanitizer can crash on Mesa's threads; Valgrind looks for leaks.
    variables["ASAN_OPTIONS"] = "detect_leaks=0"
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    done = subprocess.run(command, capture_output=True, text=True, cwd=cwd, env=environment)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def build(source, folder, library=SHARED, gl=EGL):
    program = folder / (ROOT / source).stem
    run("cc", "-std=c99", "-pthread", *STRICT, ROOT / source, "-o", program, *library, *gl)
    return program


def colors(picture):
    return len(Image.open(picture).getcolors(1 << 24))


def covered(pixels):
    """Where a picture differs from its background, which its first pixel shows."""
    pixels = np.asarray(pixels)
    return (pixels != pixels[0, 0]).any(axis=2)
