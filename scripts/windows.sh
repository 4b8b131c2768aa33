#!/usr/bin/env bash
# Cross-compiles the program for Windows, on Linux, and writes a zip to build-windows/dist.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
work=$PWD/build-windows

scripts/install_packages.sh libraries
PYTHONPATH=scripts python3 -B -m libraries windows "$work"
cmake -C "$work/hmax.cmake" -B "$work/cmake" -G Ninja -DHMAX_CUDA=OFF -DHMAX_TESTS=OFF
cmake --build "$work/cmake" --target hmax_program

version=$(sed -n 's/^CMAKE_PROJECT_VERSION:STATIC=//p' "$work/cmake/CMakeCache.txt")
name=hmax-$version-windows-x86_64
rm -rf "$work"/{dist,unpacked}
mkdir -p "$work"/{dist,unpacked}
cmake --install "$work/cmake" --prefix "$work/unpacked/$name" >/dev/null
cp -r "$work/licences" "$work/unpacked/$name"
cp "$work"/ziglang-*/ziglang/lib/libcxx/LICENSE.TXT "$work/unpacked/$name/licences/libc++.txt"
cp "$work"/ziglang-*/ziglang/lib/libc/mingw/COPYING "$work/unpacked/$name/licences/mingw-w64.txt"
(cd "$work/unpacked" && cmake -E tar cf "$work/dist/$name.zip" --format=zip "$name")
du -h --si "$work/dist/$name.zip"
