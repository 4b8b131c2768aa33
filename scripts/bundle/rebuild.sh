#!/usr/bin/env bash
# Compiles the bundle's src/cuda and links its programs again. It needs only nvcc and a C++ compiler.
# Usage: rebuild.sh [ARCHITECTURE [NVCC_OPTION...]]   Such as 90. The default is this host's cards.
# CUDACXX and CXX name the compilers.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")"
PATH=$PATH:/usr/local/cuda/bin
nvcc=${CUDACXX:-nvcc}
if ! command -v "$nvcc" >/dev/null; then
  echo "rebuild.sh: $nvcc was not found; install the CUDA toolkit, or set CUDACXX to its nvcc" >&2
  exit 2
fi
architecture=native
(($# == 0)) || architecture=sm_${1#sm_}

objects=$(mktemp -d)
trap 'rm -rf "$objects"' EXIT
# The largest go first, so that the cores finish together.
find src/cuda -path src/cuda/absent -prune -o \( -name '*.cu' -o -name '*.cpp' \) -printf '%s %p\n' |
  sort -rn | cut -d' ' -f2- |
  xargs -d '\n' -n 1 -P "$(nproc)" "$nvcc" -ccbin "${CXX:-g++}" -std=c++20 -O2 -Isrc -Iinclude \
    -arch="$architecture" -lineinfo -Xptxas=-warn-spills "${@:2}" --output-directory "$objects" -c
./link.sh "$objects"/*.o
echo "Rebuilt $PWD/bin for $architecture in $SECONDS s"
