name: Test and package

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
        os: [ubuntu-24.04, macos-15]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - run: scripts/test.sh --strict

  wheel:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - if: runner.os == 'Linux'
        uses: mamba-org/setup-micromamba@v2
      - if: runner.os == 'Linux'
        name: Install nvcc
        run: |
          curl -fsSLO https://developer.download.nvidia.com/compute/cuda/repos/ubuntu2404/x86_64/cuda-keyring_1.1-1_all.deb
          sudo dpkg -i cuda-keyring_*.deb && sudo apt-get update
          sudo apt-get install -y cuda-nvcc-13-0 cuda-cudart-dev-13-0
          echo CUDA_HOME=/usr/local/cuda-13.0 >>"$GITHUB_ENV"
      - run: scripts/wheel.sh python3
      - name: Test the wheel
        run: |
          pip install build-wheel/dist/*.whl pillow pytest
          HMAX=$(command -v hmax) python -m pytest tests/cli/test_systems.py
          python -c 'import hmax; print(hmax.Model()("data/samples").shape)'
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.os }}
          path: build-wheel/dist

  zip:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - run: scripts/windows.sh
      - uses: actions/upload-artifact@v4
        with:
          name: windows
          path: build-windows/dist

  test-zip:
    needs: zip
    runs-on: windows-2022
    env:
      PYTHONUTF8: 1
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - uses: actions/download-artifact@v4
        with:
          name: windows
      - run: |
          Expand-Archive hmax-*.zip unpacked
          $env:HMAX = (Resolve-Path unpacked/*/bin/hmax.exe).Path
          pip install h5py pillow pytest scikit-learn
          python -m pytest tests/cli/test_systems.py tests/cli/test_compat.py
