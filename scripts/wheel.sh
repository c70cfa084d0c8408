#!/bin/sh
# Packs the library of scripts/portable.sh into TARGET_FOLDER/wheels. Usage: wheel.sh TARGET_FOLDER
set -eu
cd "$(dirname "$0")/.."
folder=$(realpath "$1")
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
export PATH="$folder/packaging/bin:$PATH"

strip -o "$stage/libmeshbuf.so" "$folder/portable/libraries/libmeshbuf.so"
MESHBUF_LIBRARY=$stage/libmeshbuf.so python3 -m build --wheel --no-isolation -o "$stage" .
auditwheel repair --only-plat --plat "manylinux_2_17_$(uname -m)" -w "$folder/wheels" "$stage"/*.whl
