#!/bin/sh
# Packs a build into an archive that needs no Rust. Usage: dist.sh BUILD FOLDER
set -eu
build=$1 folder=$2
source=$(dirname "$0")/..
name=meshbuf-$("$build/meshbuf" --version | cut -d' ' -f2)-linux-$(uname -m)
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

"$source/scripts/install.sh" "$build" "$stage/$name" >/dev/null
strip "$stage/$name/bin/meshbuf" "$stage/$name/lib/libmeshbuf.so"
cp -R "$source/docs" "$source/c-examples" "$stage/$name/share/doc/meshbuf"
python3 "$source/scripts/third_party_licenses.py" default >"$stage/$name/share/doc/meshbuf/THIRD-PARTY-LICENSES.txt"
tar -C "$stage" --owner=0 --group=0 -czf "$folder/$name.tar.gz" "$name"
echo "Wrote $folder/$name.tar.gz"
