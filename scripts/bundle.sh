#!/usr/bin/env bash
# Packs what a GPU host needs to run, test, time and recompile hmax. docs/contributing/cuda.md describes it.
# Usage: bundle.sh [BUILD_FOLDER]   Writes hmax-bundle.tar.xz there.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

if (($# == 0)); then
  build=$root/build
  "$root/scripts/install_packages.sh" build test
  "$root/scripts/build.sh"
else
  build=$(cd "$1" && pwd)
fi
if [[ ! -d $build/bundle ]]; then
  echo "bundle.sh: the build in $build lacks CUDA or the tests; install nvcc and configure it again" >&2
  exit 2
fi
cmake --build "$build" --target hmax_program test_cuda test_cpu >&2

work=$(mktemp -d "$build/bundle.XXXXXX")
trap 'rm -rf "$work"' EXIT
bundle=$work/hmax-bundle
mkdir -p "$bundle"/{lib/licences,objects}

copy_from_checkout() {
  cd "$root"
  cp scripts/bundle/*.sh "$bundle"
  cp -r --parents LICENSE configs/*.json data/{samples,dictionaries} tests/data/published docs/contributing/cuda.md \
    scripts/compare_pytorch.py scripts/yardsticks/*.py include src/cuda src/{core,model,plan}/*.h "$bundle"
}

copy_objects() {
  cd "$build"
  for list in bundle/*.txt; do
    xargs -d '\n' realpath --relative-to=. <"$list" | tee "$bundle/objects/${list##*/}" |
      xargs -d '\n' cp --parents -t "$bundle/objects"
  done
}

# The C and C++ runtimes must match the host's loader and compiler, and libcuda its driver.
copy_libraries() {
  local hosts='/(ld-linux.*|lib(c|m|mvec|dl|rt|pthread|resolv|util|stdc\+\+|gcc_s|cuda))\.so'
  mapfile -t libraries < <(ldd "$build/hmax" "$build"/tests/test_{cuda,cpu} |
    sed -n 's/.* => \(.*\) (0x.*/\1/p' | grep -Ev "$hosts" | sort -u)
  cp -L "${libraries[@]}" "$build"/libhmax_{opencv,video}.so "$bundle/lib"

  # The shared libarchive needs libxml2 and ICU, 35 MB in all, for a format that hmax does not read.
  local static
  static=$(dirname "$(setting LibArchive_LIBRARY)")/libarchive.a
  if [[ -f $static ]]; then
    cp "$static" "$bundle/objects"
    echo libarchive.a >>"$bundle/objects/hmax.txt"
    rm -f "$bundle"/lib/lib{archive,xml2,icu*}.so.*
  fi
  "$root/scripts/copy_licences.sh" "$bundle/lib/licences" "${libraries[@]}"
}

setting() { sed -n "s/^$1:[A-Z]*=//p" "$build/CMakeCache.txt"; }

copy_from_checkout
copy_objects
copy_libraries
CUDACXX=$(setting CMAKE_CUDA_COMPILER) CXX=$(setting CMAKE_CXX_COMPILER) \
  "$bundle/link.sh" "$build/src/cuda/libhmax_cuda.a"

# A window that spans the whole archive stores the built-in dictionaries once.
tar -C "$work" --sort=name --owner=0 --group=0 -I 'xz --threads=1 --lzma2=preset=1,dict=128MiB' \
  -cf "$work/archive" hmax-bundle
mv "$work/archive" "$build/hmax-bundle.tar.xz"
du -h "$build/hmax-bundle.tar.xz"
echo "Unpack it on the host, and run hmax-bundle/report.sh"
