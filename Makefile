# `build` and `install` only say what is missing. Every other target first installs what it needs;
# scripts/setup.sh says what.
export PATH := $(PATH):$(HOME)/.cargo/bin

TARGET := $(or $(CARGO_TARGET_DIR),target)
LIBRARIES := $(abspath $(TARGET)/release)
PYTHON := $(TARGET)/venv/bin/python
WARNINGS := -Wall -Wextra -Werror -pedantic
MODEL ?= c-examples/assets/robot.iqm
GL_PROFILES := gl21 gl21-lean gl33 gl45 gl45-compat es20 es20-lean es20-strict es30 webgl2-strict

PREFIX ?= /usr/local

.PHONY: build demo install dist wheel portable web test test-git test-web cross lint coverage memcheck \
	fuzz bench compare header freeze clean

build:
	@scripts/setup.sh build
	cargo build --release --locked

demo:
	@scripts/setup.sh demo
	cargo build --release --locked
	$(CC) -std=c99 $(WARNINGS) -Iinclude c-examples/animate_model.c -o $(TARGET)/animate_model \
		-L$(LIBRARIES) -Wl,-rpath,$(LIBRARIES) -lmeshbuf -lEGL -lOpenGL
	$(TARGET)/animate_model "$(MODEL)" demo.png

# After `make`, `sudo make install` needs no Rust.
install: $(if $(shell PATH="$(PATH)" command -v cargo),build,$(if $(wildcard $(LIBRARIES)/meshbuf),,build))
	scripts/install.sh "$(LIBRARIES)" "$(DESTDIR)$(PREFIX)"

portable:
	@scripts/setup.sh packaging
	scripts/portable.sh "$(TARGET)"

dist: portable
	scripts/dist.sh "$(TARGET)/portable/libraries" "$(TARGET)"

wheel: portable
	scripts/wheel.sh "$(TARGET)"

FEATURES ?= library
web:
	@scripts/setup.sh web
	scripts/web.sh "$(TARGET)" "$(FEATURES)"

# Mesa fixes its GL version for the life of a process, so each profile gets its own. Two commands
# run at a time, and each prints its log whole.
PYTEST := $(PYTHON) -m pytest
test:
	@scripts/setup.sh test
	cargo build --release --locked
	@printf '%s\n' 'cargo test --release --locked' '$(PYTEST) tests --ignore tests/gl --ignore tests/web' \
		$(GL_PROFILES:%='$(PYTEST) tests/gl --profile %') | \
		xargs -P 2 -I {} sh -c 'log=$$($$0 2>&1); status=$$?; printf "%s\n%s\n" "$$0" "$$log"; exit $$status' {}

# The archive, the wheel, and the routes that build the last commit from a git URL.
test-git: dist wheel
	@scripts/setup.sh test
	cargo build --release --locked
	$(PYTHON) -m pytest tests/project/test_adoption.py -m git

test-web: web
	@scripts/setup.sh test-web
	cargo build --release --locked
	$(PYTHON) -m pytest tests/web

cross:
	@scripts/setup.sh cross
	cargo build --release --locked
	scripts/cross.sh "$(TARGET)" $(ONLY)

# One plain profile lets the three packages share their checks, and builds their C code quickly.
lint: export CARGO_PROFILE_DEV_OPT_LEVEL := 0
lint: export CARGO_PROFILE_DEV_DEBUG := false
lint:
	@scripts/setup.sh test && scripts/setup.sh bench
	cargo fmt --check
	cargo fmt --check --manifest-path benches/Cargo.toml
	cargo fmt --check --manifest-path fuzz/Cargo.toml
	cargo clippy --locked --all-targets -- -D warnings
	cargo clippy --locked --no-default-features -- -D warnings
	cargo clippy --locked --manifest-path benches/Cargo.toml --target-dir $(TARGET) -- -D warnings
	cargo clippy --locked --manifest-path fuzz/Cargo.toml --target-dir $(TARGET) -- -D warnings
	$(PYTHON) -m ruff check .
	$(PYTHON) -m ruff format --check .
	$(PYTHON) -m mypy

# These two build a library of their own, with light optimisation and with assertions.
coverage memcheck: export CARGO_TARGET_DIR := $(abspath $(TARGET))/checked
coverage memcheck: export CARGO_PROFILE_RELEASE_OPT_LEVEL := 1
coverage memcheck: export CARGO_PROFILE_RELEASE_DEBUG_ASSERTIONS := true

coverage:
	@scripts/setup.sh test
	scripts/coverage.sh $(CARGO_TARGET_DIR)/venv/bin/python

memcheck:
	@scripts/setup.sh test
	cargo build --release --locked
	MESHBUF_VALGRIND=1 $(CARGO_TARGET_DIR)/venv/bin/python -m pytest tests/project/test_examples.py \
		tests/project/test_releases.py tests/ffi/test_lifetimes.py

fuzz:
	@scripts/setup.sh fuzz
	scripts/fuzz.sh $(or $(FUZZ_SECONDS),600) $(ONLY)

# Its build of the library has other features, and in a shared folder would replace the main one.
bench:
	@scripts/setup.sh bench
	cargo build --release --locked
	scripts/baseline.sh benches/target/baseline
	MESHBUF_BUILD=$(LIBRARIES) PYTHON=$(abspath $(PYTHON)) cargo run --release --locked --manifest-path benches/Cargo.toml \
		--target-dir benches/target -- $(ONLY)

compare:
	@scripts/setup.sh test
	cargo build --release --locked
	scripts/baseline.sh benches/target/baseline
	$(PYTHON) benches/compare.py $(LIBRARIES)/libmeshbuf.so benches/target/baseline/target/release/libmeshbuf.so \
		"$(or $(MESHBUF_TEST_DATA),../shared/data)" /usr/share/assimp/models

header:
	MESHBUF_UPDATE_HEADER=1 cargo test --release --test header
	scripts/make_bindings.py

freeze:
	@scripts/setup.sh test
	cargo build --release --locked
	PYTHONPATH=python:scripts:tests $(PYTHON) -m support.release

clean:
	cargo clean
	cargo clean --manifest-path benches/Cargo.toml
	rm -f demo.png
