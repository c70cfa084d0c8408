#!/bin/sh
# Builds release 1.0 from its commit, for the benchmark to compare with. Usage: baseline.sh FOLDER
# The library and the tool are then in FOLDER/target/release.
set -eu
cd "$(dirname "$0")/.."

commit=bdb3df1
[ -x "$1/target/release/meshbuf" ] && exit 0
if ! git cat-file -e "$commit" 2>/dev/null; then
    echo "This checkout lacks the history of release 1.0, so nothing is compared with that." >&2
    exit 0
fi
echo "Building meshbuf 1.0 in $1"
mkdir -p "$1"
git archive "$commit" | tar -x -C "$1"
# Otherwise Cargo takes it for a stray member of the workspace that the folder lies in.
echo "[workspace]" >>"$1/Cargo.toml"
cargo build --release --locked --manifest-path "$1/Cargo.toml" --target-dir "$1/target"
