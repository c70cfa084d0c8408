#!/bin/sh
# Builds the library for Windows and 64-bit Arm, and runs the C programs that need no GL there.
# Their output must be that of this machine. Usage: cross.sh TARGET_FOLDER
set -eu
cd "$(dirname "$0")/.."
target=$(realpath "$1")
work=$target/cross
flags="-std=c99 -Wall -Wextra -Werror -pedantic -Iinclude"
models="c-examples/assets/lighthouse.obj c-examples/assets/robot.iqm c-examples/assets/walker.mm3d
    tests/golden/everything.glb tests/golden/shapes.fbx tests/golden/flap.mbuf"

# Debian's Rust has the source of the standard library, from which other targets get theirs.
build() {
    PATH=/usr/bin:$PATH RUSTC_BOOTSTRAP=1 CARGO_TARGET_DIR=$work \
        CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc \
        cargo build --release --locked -Zbuild-std --target "$1" --lib \
        --no-default-features --features basis,draco,fbx,gltf,meshopt,optimize,tiff,webp
}

# Arguments: a name, a compiler, the library's folder, the programs' ending, and how to run them.
# shellcheck disable=SC2086
check() {
    out=$work/$1 compiler=$2 library=$3 ending=$4
    shift 4
    rm -rf "$out" && mkdir -p "$out"
    $compiler $flags tests/c/portable.c -o "$out/portable$ending" -L"$library" -lmeshbuf
    $compiler $flags c-examples/data_only.c -o "$out/data_only$ending" -L"$library" -lmeshbuf
    {
        "$@" "$out/portable$ending" "$(realpath --relative-to=. "$out")" $models
        "$@" "$out/data_only$ending" c-examples/assets/lighthouse.obj
    } >"$out/raw"
    tr -d '\r' <"$out/raw" >"$out/printed"
    diff "$work/native/printed" "$out/printed"
    [ -f "$out/größe 模型.mbuf" ]
    echo "$(basename "$out"): passed"
}

check native cc "$target/release" "" env LD_LIBRARY_PATH="$target/release"

arm=aarch64-unknown-linux-gnu
build $arm
check arm aarch64-linux-gnu-gcc "$work/$arm/release" "" \
    qemu-aarch64 -L /usr/aarch64-linux-gnu -E LD_LIBRARY_PATH="$work/$arm/release"

windows=x86_64-pc-windows-gnu
build $windows
x86_64-w64-mingw32-gcc -shared tests/c/wine_random.c -ladvapi32 \
    -o "$work/$windows/release/bcryptprimitives.dll"
check windows x86_64-w64-mingw32-gcc "$work/$windows/release" .exe \
    env LC_ALL=C.UTF-8 WINEDEBUG=-all WINEPREFIX="$work/wine" WINEPATH="$work/$windows/release" wine
