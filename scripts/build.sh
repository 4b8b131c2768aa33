#!/usr/bin/env bash
# Installs what is missing, and builds in build/. Silent if there is nothing to do.
# Usage: build.sh [TARGET...]
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cd "$root"
exec </dev/null >&2

scripts/install_packages.sh build
mkdir -p build
# The tasks of a job array may all start here at once.
exec 9>build/.lock
flock 9 2>/dev/null || true

[[ -f build/build.ninja || -f build/Makefile ]] || cmake --preset release
jobs=$(nproc 2>/dev/null || sysctl -n hw.ncpu)
if [[ -r /proc/meminfo ]]; then
  # A compiler can take a gigabyte, so a machine with many cores may still not run one on each.
  gigabytes=$(awk '/MemAvailable/ { print int($2 / 1048576) + 1 }' /proc/meminfo)
  jobs=$((gigabytes < jobs ? gigabytes : jobs))
fi
cmake --build build --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$jobs}" --target "${@:-all}" |
  { grep --line-buffered -v -e 'Re-checking globbed directories' -e 'no work to do' || true; }
