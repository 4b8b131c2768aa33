#!/usr/bin/env bash
# Installs what is missing, builds, and runs the C++ tests and then the end-to-end tests.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

scripts/install_packages.sh build test
# An earlier build was configured without the packages that only tests need.
[[ ! -f build/build.ninja ]] || cmake build >/dev/null
scripts/build.sh all tests
ctest --test-dir build --output-on-failure --parallel "$(nproc)"

# The first python3 on the path may not be the one that the packages were installed for.
for python in /usr/bin/python3 python3; do
  "$python" -c 'import numpy, pytest, scipy, sklearn, xdist' 2>/dev/null && break
done
# Debian does not package rsatoolbox, and it needs a later NumPy and SciPy than Debian's.
tools=build/test-tools
if ! cmp -s scripts/packages/test-requirements.txt "$tools/requirements.txt"; then
  "$python" -m venv "$tools"
  "$tools/bin/pip" install --quiet --no-compile -r scripts/packages/test-requirements.txt &&
    cp scripts/packages/test-requirements.txt "$tools/requirements.txt" ||
    echo "pip failed, so the tests with rsatoolbox are skipped." >&2
fi
HMAX=$PWD/build/hmax PYTHONDONTWRITEBYTECODE=1 "$python" -m pytest -q \
  --numprocesses auto --maxprocesses 4 --dist loadfile
