#!/usr/bin/env bash
# Builds a wheel that holds the package, the program and every library, for Linux or for macOS.
# Usage: wheel.sh [PYTHON]   Writes it to build-wheel/dist. That of Python 3.12 serves later ones.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
work=$PWD/build-wheel
tools=$work/python
most_bytes=100000000 # PyPI's limit.

scripts/install_packages.sh libraries
"${1:-/usr/bin/python3}" -m venv --clear "$tools"
export PATH=$tools/bin:$PATH
pip install --quiet nanobind scikit-build-core wheel
if [[ $(uname) == Darwin ]]; then
  system=macos
  export MACOSX_DEPLOYMENT_TARGET=13.3 # As in libraries/targets.py.
else
  system=linux
  pip install --quiet auditwheel patchelf
fi
PYTHONPATH=scripts python -B -m libraries $system "$work"

rm -rf "$work"/{plain,unpacked,dist}
mkdir "$work/dist"
pip wheel . --no-deps --no-build-isolation --wheel-dir "$work/plain" \
  --config-settings build-dir="$work/cmake" --config-settings cmake.args="-C$work/hmax.cmake"
wheel unpack --dest "$work/unpacked" "$work"/plain/*.whl
cp -R "$work/licences" "$(echo "$work"/unpacked/*/*.dist-info)/licenses/libraries"
if [[ $system == linux ]]; then # conda-forge's compiler adds its own folder to the run path.
  # shellcheck disable=SC2016 # The loader expands it.
  patchelf --set-rpath '$ORIGIN' "$work"/unpacked/*/hmax/{hmax,*.so}
fi
wheel pack --dest-dir "$work/plain" "$work"/unpacked/*

if [[ $system == macos ]]; then
  cp "$work"/plain/*.whl "$work/dist"
elif compgen -G "$work/cmake/src/cuda/CMakeFiles/hmax_cuda.dir/kernels/*.o" >/dev/null; then
  # It refuses a symbol that such a system would lack.
  auditwheel repair --plat manylinux_2_28_x86_64 --only-plat -w "$work/dist" "$work"/plain/*.whl
else
  echo "wheel.sh: the wheel would lack the CUDA back end; install nvcc 12 or later" >&2
  exit 1
fi
du -h "$work"/dist/*.whl
if (($(cat "$work"/dist/*.whl | wc -c) > most_bytes)); then
  echo "wheel.sh: that is too large for PyPI" >&2
  exit 1
fi
