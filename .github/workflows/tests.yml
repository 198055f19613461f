name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: mamba-org/setup-micromamba@v2
      - name: Install Wine, for the tests of Windows
        run: |
          sudo apt-get update
          sudo apt-get install -y --no-install-recommends wine wine64 binutils-mingw-w64-x86-64
      - run: .ci/run
        env:
          CHROMIUM: google-chrome

  # Most other tests use Linux's own tools, such as signals and /proc.
  laptop:
    strategy:
      fail-fast: false
      matrix:
        system: [macos-latest, windows-latest]
        python: ["3.10", "3.13"]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 45
    steps:
      - name: Keep line ends as they are
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - name: Grade the example class in the WebAssembly sandbox
        run: python run.py grader batch poker_hand examples/class --out out
      - name: Test what does not need Linux
        run: python run.py pytest tests/scores tests/lms tests/sandbox/test_wasm.py
