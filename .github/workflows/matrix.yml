# This workflow has never been run: the project has been tested only on Linux, without a GPU.
name: matrix

on:
  workflow_dispatch:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  matrix:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - uses: actions/setup-node@v4 # npm fetches Pyodide.
        with:
          node-version: 22
      - run: python -m pip install --constraint requirements.lock ".[check]"
      - run: onnx-wgsl demo
      - name: Run the cases on every adapter and installed browser
        run: onnx-wgsl matrix --suite suites --output build/matrix
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: matrix-${{ matrix.os }}
          path: build/matrix
