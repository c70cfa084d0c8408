#!/bin/sh
# Builds the static library for Emscripten, and the viewer page. Usage: web.sh TARGET_FOLDER FEATURES
set -eu
cd "$(dirname "$0")/.."
target=$1 page=$1/web
library=$target/wasm/wasm32-unknown-emscripten/release/libmeshbuf.a

scripts/emscripten.sh "$target" cargo rustc --release --locked --lib --crate-type staticlib \
    --target wasm32-unknown-emscripten --target-dir "$target/wasm" --no-default-features --features "$2"

mkdir -p "$page/samples"
scripts/emscripten.sh "$target" emcc -O2 -Wall -Wextra -Werror -Iinclude c-examples/web/viewer.c "$library" \
    -o "$page/viewer.js" -fwasm-exceptions -sSTACK_SIZE=1MB -sALLOW_MEMORY_GROWTH -sMAXIMUM_MEMORY=4GB \
    -sMAX_WEBGL_VERSION=2 -sGL_ENABLE_GET_PROC_ADDRESS \
    -sMODULARIZE -sEXPORT_NAME=createViewer -sEXPORTED_RUNTIME_METHODS=ccall,FS -sENVIRONMENT=web
cp c-examples/web/index.html c-examples/web/page.css c-examples/web/page.js "$page"
cp c-examples/assets/* "$page/samples"
cp LICENSE-* "$page"
scripts/third_party_licenses.py "$2" wasm32-unknown-emscripten >"$page/THIRD-PARTY-LICENSES.txt"

echo "The library is $library."
echo "To see the page, run: python3 -m http.server --bind 127.0.0.1 --directory $page"
