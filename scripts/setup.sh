#!/bin/sh
# Installs what a make target needs on Debian or Ubuntu. It says what first, and does nothing
# about what is already there. For `build` it installs nothing, and only says what is missing.
set -eu
cd "$(dirname "$0")/.."

target=${CARGO_TARGET_DIR:-target}
rust_version=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
gl="libegl-dev libegl-mesa0 libgl1-mesa-dri libgl-dev libopengl-dev"

has() { command -v "$1" >/dev/null 2>&1; }

rust_is_recent() {
    has cargo || return 1
    found=$(cargo --version 2>/dev/null | cut -d' ' -f2)
    [ "$(printf '%s\n' "$rust_version" "$found" | sort -V | head -n1)" = "$rust_version" ]
}

check_build_tools() {
    missing=
    rust_is_recent || missing="$missing\n  Rust $rust_version or later, from https://rustup.rs"
    has "${CC:-cc}" || missing="$missing\n  a C compiler, such as that of Debian's build-essential"
    [ -n "$missing" ] || return 0
    printf 'Building meshbuf needs:%b\nOn Debian or Ubuntu, "make demo" installs what is missing.\n' "$missing" >&2
    exit 1
}

# shellcheck disable=SC2048,SC2086
install_packages() {
    if ! has apt-get; then
        echo "This is not Debian or Ubuntu. Make sure that you have the equivalent of: $*"
        return
    fi
    missing=
    for package in $*; do
        dpkg-query -W -f='${Status}\n' "$package" 2>/dev/null | grep -q 'ok installed' ||
            missing="$missing $package"
    done
    [ -n "$missing" ] || return 0
    echo "Installing these system packages with apt-get:$missing"
    sudo=
    [ "$(id -u)" = 0 ] || sudo=sudo
    $sudo apt-get update -qq
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
}

install_rust() {
    rust_is_recent && return
    if has rustup; then
        echo "Installing Rust $rust_version with rustup, for this folder only"
        rustup toolchain install "$rust_version" --profile minimal -c clippy -c rustfmt
        rustup override set "$rust_version"
    else
        install_packages curl ca-certificates
        echo "Installing rustup and Rust $rust_version into ~/.cargo and ~/.rustup"
        installer=$(curl --proto '=https' -sSf https://sh.rustup.rs)
        sh -c "$installer" rustup-init -y --no-modify-path --default-toolchain "$rust_version" \
            --profile minimal -c clippy -c rustfmt
    fi
}

install_rust_targets() {
    for name in "$@"; do
        [ -d "$(rustc --print target-libdir --target "$name")" ] && continue
        echo "Adding Rust's standard library for $name with rustup"
        rustup target add "$name"
    done
}

# Arguments: a list of requirements, and the name of an environment under the target folder.
install_python_tools() {
    venv=$target/$2
    installed=$venv/$(echo "$1" | tr / -)
    cmp -s "$1" "$installed" && return
    echo "Installing these Python packages into $venv: $(tr '\n' ' ' <"$1")"
    python3 -m venv "$venv"
    "$venv/bin/pip" install -q -r "$1"
    cp "$1" "$installed"
}

install_node_tools() {
    folder=$target/node
    cmp -s tests/node/package.json "$folder/package.json" && [ -d "$folder/node_modules" ] && return
    has npm || install_packages nodejs npm
    echo "Installing the glTF validator, three.js and the reference codecs into $folder"
    mkdir -p "$folder"
    cp tests/node/package.json "$folder"
    npm install --prefix "$folder" --no-audit --no-fund --silent
}

# Debian's Emscripten is too old. conda-forge's comes with an older Binaryen than it needs.
install_emscripten() {
    if has emcc || [ -d "$target/binaryen" ]; then return; fi
    if ! has micromamba; then
        echo "The web build needs Emscripten 4 on the PATH (https://emscripten.org), or micromamba to install it." >&2
        exit 1
    fi
    echo "Installing Emscripten, which takes 2 GB, into $target/emscripten with micromamba"
    mkdir -p "$target"
    micromamba create -q -y -p "$(realpath "$target")/emscripten" -c conda-forge emscripten=4.0.9
    micromamba create -q -y -p "$(realpath "$target")/binaryen" -c conda-forge binaryen=121
}

case ${1:-} in
    build) check_build_tools ;;
    demo)
        install_packages build-essential "$gl"
        install_rust
        ;;
    test)
        install_packages build-essential "$gl" libgles-dev python3 python3-venv libassimp-dev \
            assimp-testmodels cmake pkg-config git gltfpack libglfw3-dev libx11-dev xvfb xdotool valgrind
        install_rust
        install_python_tools tests/requirements.txt venv
        install_node_tools
        ;;
    bench)
        install_packages build-essential "$gl" libgles-dev python3 python3-venv libtinyobjloader-dev \
            libassimp-dev assimp-testmodels libstb-dev draco gltfpack zstd git time
        install_rust
        install_python_tools tests/requirements.txt venv
        ;;
    fuzz)
        install_packages build-essential
        install_rust
        has cargo-fuzz || { echo "Installing cargo-fuzz with cargo" && cargo install --locked cargo-fuzz; }
        ;;
    packaging)
        install_packages build-essential python3 python3-venv
        install_rust
        install_python_tools packaging/requirements.txt packaging
        ;;
    cross)
        scripts/setup.sh packaging
        install_packages "$gl" cmake llvm gcc-mingw-w64-x86-64-win32 wine wine64 xvfb xauth \
            gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user gcc-i686-linux-gnu libc6-dev-i386-cross
        install_rust_targets aarch64-unknown-linux-gnu x86_64-pc-windows-gnu i686-unknown-linux-gnu \
            aarch64-apple-darwin aarch64-linux-android
        ;;
    web)
        install_packages build-essential python3
        install_rust
        install_rust_targets wasm32-unknown-emscripten
        install_emscripten
        ;;
    test-web)
        scripts/setup.sh test
        has chromium || install_packages chromium
        install_python_tools tests/web/requirements.txt venv
        ;;
    *) echo "usage: $0 build | demo | test | bench | fuzz | packaging | cross | web | test-web" >&2 && exit 2 ;;
esac
