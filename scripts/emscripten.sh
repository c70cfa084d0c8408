#!/bin/sh
# Runs a command with Emscripten at hand: the one on the PATH, or else the one that
# scripts/setup.sh has installed. Usage: emscripten.sh TARGET_FOLDER COMMAND...
set -eu
target=$(realpath "$1")
shift
if ! command -v emcc >/dev/null; then
    export PATH="$target/emscripten/bin:$PATH" CONDA_PREFIX="$target/emscripten"
    export EM_BINARYEN_ROOT="$target/binaryen"
    # That Binaryen is newer than the one that Emscripten asks for, which fails at -O2.
    export EMCC_CFLAGS="${EMCC_CFLAGS:-} -Wno-version-check"
fi
exec "$@"
