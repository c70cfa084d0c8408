#!/bin/sh
# Installs what a make target needs on Debian or Ubuntu. It says what first, and does nothing
# about what is already there. Usage: scripts/setup.sh build | demo | test | cross | fuzz | bench
set -eu
cd "$(dirname "$0")/.."

rust_version=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
gl="libegl-dev libegl-mesa0 libgl1-mesa-dri libgl-dev libopengl-dev"
case $1 in
    build | fuzz) packages="build-essential" ;;
    demo) packages="build-essential $gl" ;;
    test) packages="build-essential $gl libgles-dev python3 python3-venv libassimp-dev assimp-testmodels
        cmake pkg-config git gltfpack libglfw3-dev libx11-dev xvfb xdotool valgrind" ;;
    cross) packages="build-essential rustc-web cargo-web rust-web-src gcc-mingw-w64-x86-64-win32 wine
        wine64 gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user" ;;
    bench) packages="build-essential $gl python3 python3-venv libtinyobjloader-dev libassimp-dev
        assimp-testmodels libstb-dev draco gltfpack zstd git time" ;;
    *) echo "usage: $0 build | demo | test | cross | fuzz | bench" >&2 && exit 2 ;;
esac

has() { command -v "$1" >/dev/null 2>&1; }

rust_is_recent() {
    has cargo || return 1
    found=$(cargo --version 2>/dev/null | cut -d' ' -f2)
    [ "$(printf '%s\n' "$rust_version" "$found" | sort -V | head -n1)" = "$rust_version" ]
}

install_packages() {
    if ! has apt-get; then
        echo "This is not Debian or Ubuntu. Make sure that you have the equivalent of: $*"
        return
    fi
    missing=
    for package in "$@"; do
        dpkg-query -W -f='${Status}\n' "$package" 2>/dev/null | grep -q 'ok installed' ||
            missing="$missing $package"
    done
    [ -n "$missing" ] || return 0
    echo "Installing these system packages with apt-get:$missing"
    sudo=
    [ "$(id -u)" = 0 ] || sudo=sudo
    $sudo apt-get update -qq
    # shellcheck disable=SC2086
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
}

install_rust() {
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

install_python_tools() {
    venv=${CARGO_TARGET_DIR:-target}/venv
    cmp -s tests/requirements.txt "$venv/requirements.txt" && return
    echo "Installing these Python packages into $venv: $(tr '\n' ' ' <tests/requirements.txt)"
    python3 -m venv "$venv"
    "$venv/bin/pip" install -q -r tests/requirements.txt
    cp tests/requirements.txt "$venv/requirements.txt"
}

install_node_tools() {
    folder=${CARGO_TARGET_DIR:-target}/node
    cmp -s tests/node/package.json "$folder/package.json" && [ -d "$folder/node_modules" ] && return
    has npm || install_packages nodejs npm
    echo "Installing the glTF validator, three.js and the reference codecs into $folder"
    mkdir -p "$folder"
    cp tests/node/package.json "$folder"
    npm install --prefix "$folder" --no-audit --no-fund --silent
}

# shellcheck disable=SC2086
install_packages $packages
rust_is_recent || install_rust
if [ "$1" = fuzz ] && ! has cargo-fuzz; then
    echo "Installing cargo-fuzz with cargo"
    cargo install --locked cargo-fuzz
fi
case $1 in test | bench) install_python_tools ;; esac
if [ "$1" = test ]; then install_node_tools; fi
