#!/usr/bin/env bash
# Builds the CPU kernels for 64-bit Arm in build-arm/, and runs their tests under qemu-user.
# For Debian on x86-64. The Arm libraries are unpacked in that folder, and not installed.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
scripts/install_packages.sh build test arm

root=$PWD/build-arm/root
if [[ ! -d $root ]]; then
  mkdir -p build-arm/apt/lists/partial
  (
    cd build-arm/apt
    apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o APT::Sandbox::User="$(id -un)"
      -o Dir::State::Lists="$PWD/lists" -o Dir::State::Status=/dev/null -o Dir::Cache="$PWD")
    "${apt[@]}" update
    "${apt[@]}" download libhwy1 libhwy-dev libtbb12 libtbbmalloc2 libtbbbind-2-5 libtbb-dev
    for package in *.deb; do dpkg-deb --extract "$package" "$root"; done
  )
fi

libraries=$root/usr/lib/aarch64-linux-gnu
PKG_CONFIG_SYSROOT_DIR=$root PKG_CONFIG_LIBDIR=$libraries/pkgconfig \
  cmake -B build-arm -G Ninja --toolchain cmake/aarch64.cmake -DHMAX_BACKENDS_ONLY=ON \
  -DHMAX_CUDA=OFF -DHMAX_WERROR=ON -DTBB_DIR="$libraries/cmake/TBB" -DPKG_CONFIG_EXECUTABLE=pkg-config
cmake --build build-arm --target test_cpu --parallel "$(nproc)"
ctest --test-dir build-arm -R '^cpu$' --verbose
