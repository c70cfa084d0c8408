#!/bin/sh
# Builds the library for other platforms, and checks as much of each as can run on Linux.
# Usage: cross.sh TARGET_FOLDER [arm | windows | 32-bit | macos | android]
set -eu
cd "$(dirname "$0")/.."
target=$(realpath "$1")
platforms=${2:-arm windows 32-bit macos android}
work=$target/cross
flags="-std=c99 -Wall -Wextra -Werror -pedantic -Iinclude"
models="c-examples/assets/lighthouse.obj c-examples/assets/robot.iqm c-examples/assets/walker.mm3d
    tests/golden/everything.glb tests/golden/shapes.fbx tests/golden/flap.mbuf"
export CARGO_TARGET_DIR="$work" PATH="$target/packaging/bin:$PATH"
mkdir -p "$work"

# Prints what the C program without GL finds. The arguments are the command that runs it.
# shellcheck disable=SC2086
portable_output() {
    saved=$(realpath --relative-to=. "$(mktemp -d "$work/saved.XXXXXX")")
    "$@" "$saved" $models >"$work/raw"
    [ -f "$saved/größe 模型.mbuf" ]
    rm -r "$saved"
    tr -d '\r' <"$work/raw"
}

# Builds the C tests through CMake, as a user with a toolchain file would, and compares their
# output with this machine's. Arguments: a name, a system, a processor, a compiler and an emulator.
check_through_cmake() {
    build=$work/$1
    cmake -S tests/c -B "$build" -DCMAKE_SYSTEM_NAME="$2" -DCMAKE_SYSTEM_PROCESSOR="$3" \
        -DCMAKE_C_COMPILER="$4" -DCMAKE_CROSSCOMPILING_EMULATOR="$5" \
        -DMESHBUF_TARGET_DIR="$work" >/dev/null
    cmake --build "$build"
    ctest --test-dir "$build" --output-on-failure
    portable_output "$5" "$build"/portable_meshbuf* >"$build/printed"
    "$5" "$build"/data_only* c-examples/assets/lighthouse.obj | tr -d '\r' >>"$build/printed"
    diff "$work/native.txt" "$build/printed"
}

check_arm() {
    export QEMU_LD_PREFIX=/usr/aarch64-linux-gnu
    check_through_cmake arm Linux aarch64 aarch64-linux-gnu-gcc qemu-aarch64
}

# shellcheck disable=SC2086
check_windows() {
    compiler=x86_64-w64-mingw32-gcc libraries=$work/x86_64-pc-windows-gnu/release
    export LC_ALL=C.UTF-8 WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml=' WINEPREFIX="$work/wine"
    mkdir -p "$work/windows"
    $compiler -shared tests/c/wine_random.c -ladvapi32 -o "$work/windows/bcryptprimitives.dll"
    check_through_cmake windows Windows AMD64 $compiler wine

    $compiler $flags tests/c/wgl_draw.c -o "$work/windows/draw.exe" -L"$libraries" -lmeshbuf -lopengl32 -lgdi32
    cc $flags tests/c/wgl_draw.c -o "$work/draw" $native -lEGL -lOpenGL
    wineserver --wait
    for model in $models; do
        "$work/draw" "$model" "$work/expected.rgba"
        xvfb-run -a sh -c 'wine "$@" && wineserver --wait' sh "$work/windows/draw.exe" "$model" "$work/found.rgba"
        differing=$(cmp -l "$work/expected.rgba" "$work/found.rgba" | wc -l)
        echo "$model: $differing of 160,000 bytes differ through WGL"
        [ "$differing" -lt 800 ]
        [ "$(wc -c <"$work/found.rgba")" = 160000 ]
    done
}

# The sweeps of damaged files, where any size that overflows 32 bits is a panic that fails them.
check_32_bit() {
    CARGO_PROFILE_DEV_DEBUG=false CARGO_TARGET_I686_UNKNOWN_LINUX_GNU_LINKER=i686-linux-gnu-gcc \
        CARGO_TARGET_I686_UNKNOWN_LINUX_GNU_RUNNER="/usr/i686-linux-gnu/lib/ld-linux.so.2 --library-path /usr/i686-linux-gnu/lib" \
        cargo test --locked --target i686-unknown-linux-gnu --no-default-features --features library --test sweeps
}

check_macos() {
    CARGO_PROFILE_DEV_OPT_LEVEL=0 CARGO_PROFILE_DEV_DEBUG=false \
        cargo zigbuild --locked --target aarch64-apple-darwin --lib --no-default-features --features library
    library=$work/aarch64-apple-darwin/debug/libmeshbuf.dylib
    llvm-objdump --macho --dylib-id "$library" | grep -qx '@rpath/libmeshbuf.dylib'
    # shellcheck disable=SC2086
    python3 -m ziglang cc -target aarch64-macos $flags tests/c/portable.c "$library" -o "$work/portable-macos"
}

# FBX is left out, since its C code needs the NDK.
check_android() {
    cargo check --locked --target aarch64-linux-android --lib --no-default-features \
        --features basis,draco,gltf,meshopt,optimize,tiff,webp
    grep -q -- '-soname,libmeshbuf.so$' "$work"/aarch64-linux-android/debug/build/meshbuf-*/output
}

native="-L$target/release -Wl,-rpath,$target/release -lmeshbuf"
# shellcheck disable=SC2086
cc $flags tests/c/portable.c -o "$work/portable" $native
portable_output "$work/portable" >"$work/native.txt"
# shellcheck disable=SC2086
cc $flags c-examples/data_only.c -o "$work/data_only" $native
"$work/data_only" c-examples/assets/lighthouse.obj >>"$work/native.txt"
for platform in $platforms; do
    "check_$(echo "$platform" | tr - _)"
    echo "$platform: passed"
done
