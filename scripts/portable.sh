#!/bin/sh
# Builds the libraries and the tool against glibc 2.17, so that they run on any Linux since 2014.
# They are then in TARGET_FOLDER/portable/libraries. Usage: portable.sh TARGET_FOLDER
set -eu
cd "$(dirname "$0")/.."
folder=$(realpath "$1")
host=$(rustc --print host-tuple)

PATH=$folder/packaging/bin:$PATH cargo zigbuild --release --locked --target "$host.2.17" \
    --target-dir "$folder/portable"
ln -sfn "$host/release" "$folder/portable/libraries"
