#!/bin/sh
# Runs the tests on a library that counts its lines, and prints the share of each parser that ran.
# Usage: coverage.sh PYTHON
set -eu
cd "$(dirname "$0")/.."
python=$1
llvm=$(rustc -vV | sed -n 's/^LLVM version: \([0-9]*\).*/\1/p')
PATH=$(rustc --print target-libdir)/../bin:/usr/lib/llvm-$llvm/bin:$PATH
if ! command -v llvm-cov >/dev/null; then
    echo "This needs LLVM $llvm's tools: rustup component add llvm-tools, or Debian's llvm-$llvm" >&2
    exit 1
fi

counts=$(mktemp -d)
trap 'rm -r "$counts"' EXIT
# Through this wrapper, only our own crate is instrumented.
printf '#!/bin/sh\nexec "$@" -C instrument-coverage\n' >"$CARGO_TARGET_DIR/instrumented-rustc"
chmod +x "$CARGO_TARGET_DIR/instrumented-rustc"
export RUSTC_WORKSPACE_WRAPPER="$CARGO_TARGET_DIR/instrumented-rustc"
export LLVM_PROFILE_FILE="$counts/%m.profraw"
cargo build --release --locked
programs=$(cargo test --release --locked --lib --test sweeps --no-run 2>&1 | sed -n 's/.*Executable.*(\(.*\))/\1/p')
for program in $programs; do "$program" -q; done
"$python" -m pytest tests --ignore tests/gl --ignore tests/web --ignore tests/project --ignore tests/python \
    --ignore tests/ffi/test_lifetimes.py --ignore tests/save/test_growth.py
"$python" -m pytest tests/gl/test_compressed.py

llvm-profdata merge -sparse "$counts"/*.profraw -o "$CARGO_TARGET_DIR/counts"
built=$CARGO_TARGET_DIR/release
# shellcheck disable=SC2046,SC2086
llvm-cov export -format=lcov -instr-profile "$CARGO_TARGET_DIR/counts" "$built/libmeshbuf.so" \
    $(printf ' -object %s' "$built/meshbuf" $programs) src >"$CARGO_TARGET_DIR/lcov.info"
awk -F '[:,]' '
    /^SF:/ {
        part = ""
        if (match($2, "src/(formats/[a-z0-9]+/|formats/md2\\.|source/|texture/)") && $2 !~ "/(write|tests)[./]")
            part = substr($2, RSTART, RLENGTH - 1)
    }
    /^DA:/ && part { lines[part]++; ran[part] += $3 > 0 }
    END {
        for (part in lines) {
            printf "%-22s %5d of %5d lines, %.1f%%\n", part, ran[part], lines[part], 100 * ran[part] / lines[part]
            if (ran[part] < 0.95 * lines[part]) status = 1
        }
        exit status
    }' "$CARGO_TARGET_DIR/lcov.info"
