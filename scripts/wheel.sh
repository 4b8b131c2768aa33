#!/usr/bin/env bash
# Builds a wheel that holds the package, the program and every library, on Debian or Ubuntu.
# Usage: wheel.sh [PYTHON]   Writes it to build-wheel/dist. That of Python 3.12 serves later ones.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
python=${1:-/usr/bin/python3}
work=$PWD/build-wheel
media=$work/media/prefix
tools=$work/tools
most_bytes=100000000 # PyPI's limit.

scripts/install_packages.sh build wheel
scripts/wheel/build_media_libraries.sh "$work/media"
"$python" -m venv --clear "$tools"
"$tools/bin/pip" install --quiet auditwheel nanobind patchelf scikit-build-core wheel
export PATH=$tools/bin:$PATH LD_LIBRARY_PATH=$media/lib

rm -rf "$work"/{plain,unpacked,repaired}
CMAKE_PREFIX_PATH=$media pip wheel . --no-deps --no-build-isolation --wheel-dir "$work/plain" \
  --config-settings build-dir="$work/cmake"
if ! compgen -G "$work/cmake/src/cuda/CMakeFiles/hmax_cuda.dir/kernels/*.o" >/dev/null; then
  echo "wheel.sh: the wheel would lack the CUDA back end; install nvcc 12 or later" >&2
  exit 1
fi
auditwheel repair --wheel-dir "$work/repaired" "$work"/plain/*.whl

wheel unpack --dest "$work/unpacked" "$work"/repaired/*.whl
licences=$(echo "$work"/unpacked/*/*.dist-info)/licenses/libraries
mkdir -p "$licences"
cp "$work/media/ffmpeg/COPYING.LGPLv2.1" "$licences/ffmpeg"
cp "$work/media/opencv/LICENSE" "$licences/opencv"
mapfile -t libraries < <(ldd "$work"/cmake/{hmax,libhmax_opencv.so,libhmax_video.so} |
  sed -n 's/.* => \(.*\) (0x.*/\1/p' | sort -u)
scripts/copy_licences.sh "$licences" "${libraries[@]}"
mkdir -p "$work/dist"
wheel pack --dest-dir "$work/dist" "$work"/unpacked/*

wheel=$work/dist/$(basename "$work"/repaired/*.whl)
du -h --si "$wheel"
if (($(stat --format %s "$wheel") > most_bytes)); then
  echo "wheel.sh: that is too large for PyPI" >&2
  exit 1
fi
