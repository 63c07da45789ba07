# Builds and tries a wheel for each platform, and attaches them all to a draft release.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  wheel:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - name: Build for manylinux2014, and the source distribution
        if: runner.os == 'Linux'
        run: make wheel
      - name: Build
        if: runner.os != 'Linux'
        run: python -m pip wheel --no-deps --wheel-dir dist .
      - name: Try the wheel, outside the checkout
        working-directory: ${{ runner.temp }}
        run: |
          python -m pip install "${GITHUB_WORKSPACE//\\//}"/dist/*.whl
          python "$GITHUB_WORKSPACE/tests/installed.py"
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.runner }}
          path: |
            dist/*.whl
            ${{ matrix.runner == 'ubuntu-24.04' && 'dist/*.tar.gz' || '' }}

  release:
    if: github.ref_type == 'tag'
    needs: wheel
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --repo "$GITHUB_REPOSITORY"
        env:
          GH_TOKEN: ${{ github.token }}
