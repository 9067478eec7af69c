# Runs the README's test command. A test that lacks a toolchain says so in the log.
name: test
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-24.04, macos-15]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: rustup toolchain install stable --profile minimal --component rustfmt,clippy
      - run: rustup default stable
      - if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install --yes junit4 junit5 libgtest-dev libgmock-dev python3-pytest valgrind
      - run: cargo test --locked --no-fail-fast
      - if: runner.os == 'Linux'
        run: |
          cargo fmt --check
          cargo clippy --locked --all-targets -- -D warnings
