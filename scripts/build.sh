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
# A compiler can take a gigabyte, so a machine with many cores may still not run one on each.
gigabytes=$(awk '/MemAvailable/ { print int($2 / 1048576) + 1 }' /proc/meminfo)
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$((gigabytes < $(nproc) ? gigabytes : $(nproc)))}
cmake --build build --parallel "$jobs" --target "${@:-all}" |
  sed -u '/Re-checking globbed directories/d; /no work to do/d'
