#!/bin/sh
# Runs fuzz targets side by side, from our samples. Usage: fuzz.sh SECONDS [TARGET...]
set -eu
cd "$(dirname "$0")/.."
seconds=$1
shift
[ $# -gt 0 ] || set -- obj mtl obj2buf iqm mm3d mbuf gltf ply stl md2 md3 md5 image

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
jobs=
for target; do
    mkdir -p "fuzz/corpus/$target" fuzz/artifacts
    # shellcheck disable=SC2046
    cp $(seeds "$target") "fuzz/corpus/$target"
    "$built/$target" "fuzz/corpus/$target" -max_total_time="$seconds" -max_len=8192 -timeout=20 \
        -artifact_prefix="fuzz/artifacts/$target-" 2>"fuzz/artifacts/$target.log" &
    jobs="$jobs $!"
done
status=0
for job in $jobs; do wait "$job" || status=1; done
for target; do echo "$target: $(tail -n 1 "fuzz/artifacts/$target.log")"; done
[ $status = 0 ] || echo "The inputs that failed, and the logs, are in fuzz/artifacts" >&2
exit $status
