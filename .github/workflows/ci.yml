name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-latest
    # The tests' pictures and peers are those of Debian 12.
    container: debian:12
    timeout-minutes: 45
    env:
      MESHBUF_TEST_DATA: /opt/meshbuf/data
    steps:
      - uses: actions/checkout@v4
      - name: Fetch the test data
        env:
          # A .tar.gz file that holds the folder `data`. Other people's files are not in this repository.
          TEST_DATA_URL: ${{ vars.TEST_DATA_URL }}
        run: |
          : "${TEST_DATA_URL:?set this repository variable; see docs/development.md}"
          apt-get update -qq
          apt-get install -y -qq ca-certificates curl
          mkdir -p /opt/meshbuf
          curl -fsSL "$TEST_DATA_URL" -o /opt/meshbuf/data.tar.gz
          tar -xzf /opt/meshbuf/data.tar.gz -C /opt/meshbuf
      - run: .ci/run

  c-tests:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - run: rustup default 1.95
      - run: cmake -S tests/c -B build
      - run: cmake --build build --config Release
      - run: ctest --test-dir build -C Release --output-on-failure
