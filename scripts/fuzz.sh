#!/bin/sh
# Runs fuzz targets from our samples, one on each core. Usage: fuzz.sh SECONDS [TARGET...]
set -eu
cd "$(dirname "$0")/.."
seconds=$1
shift
[ $# -gt 0 ] || set -- obj mtl obj2buf iqm mm3d mbuf gltf fbx ply stl md2 md3 md5 image

seeds() {
    case $1 in
        obj2buf) echo tests/seeds/floats.bin tests/seeds/big-endian.bin tests/seeds/packed.inc ;;
        gltf) echo tests/seeds/*.gl[bt]* tests/golden/*.glb ;;
        md5) echo tests/seeds/*.md5* ;;
        image) echo tests/seeds/*.ktx* tests/seeds/*.dds tests/seeds/*.pvr tests/seeds/pattern.* tests/golden/*.png ;;
        *) find tests/seeds tests/golden -name "*.$1" ;;
    esac
}

# Sanitizers need a nightly compiler; overflow checks and assertions do not.
cargo fuzz build --sanitizer none --debug-assertions --codegen-units 16
built=${CARGO_TARGET_DIR:-fuzz/target}/$(rustc --print host-tuple)/release
mkdir -p fuzz/artifacts
for target; do
    mkdir -p "fuzz/corpus/$target"
    # shellcheck disable=SC2046
    cp $(seeds "$target") "fuzz/corpus/$target"
done
# With no more fuzzers than cores at a time, each gets its seconds as CPU time.
status=0
# shellcheck disable=SC2016
printf '%s\n' "$@" | xargs -P "$(getconf _NPROCESSORS_ONLN)" -I {} sh -c '"$0/$2" "fuzz/corpus/$2" -max_total_time="$1" \
    -max_len=8192 -timeout=20 -artifact_prefix="fuzz/artifacts/$2-" 2>"fuzz/artifacts/$2.log"' "$built" "$seconds" {} || status=1
for target; do echo "$target: $(tail -n 1 "fuzz/artifacts/$target.log")"; done
[ $status = 0 ] || echo "The inputs that failed, and the logs, are in fuzz/artifacts" >&2
exit $status
