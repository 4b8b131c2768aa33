#!/usr/bin/env bash
# Installs what is missing, builds, and tests the C++ code, the program and the Python package.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
export HMAX=$PWD/build/hmax PYTHONDONTWRITEBYTECODE=1

scripts/install_packages.sh build test
# The first python3 on the path may not be the one that the packages were installed for.
for python in /usr/bin/python3 python3; do
  "$python" -c 'import numpy, pytest, scipy, sklearn, xdist' 2>/dev/null && break
done
# Debian packages neither nanobind nor rsatoolbox, which needs a later NumPy and SciPy than Debian's.
tools=$PWD/build/test-tools
if ! cmp -s scripts/packages/test-requirements.txt "$tools/requirements.txt"; then
  "$python" -m venv "$tools"
  "$tools/bin/pip" install --quiet --no-compile -r scripts/packages/test-requirements.txt &&
    cp scripts/packages/test-requirements.txt "$tools/requirements.txt" ||
    echo "pip failed, so the tests of the Python package and with rsatoolbox are skipped." >&2
fi
has_tools=OFF
[[ ! -f $tools/requirements.txt ]] || has_tools=ON

[[ -f build/CMakeCache.txt ]] || cmake --preset release
cmake build -DHMAX_PYTHON=$has_tools -DPython_EXECUTABLE="$tools/bin/python" >/dev/null
scripts/build.sh all tests
ctest --test-dir build --output-on-failure --parallel "$(nproc)"
"$python" -m pytest -q tests/cli --numprocesses auto --maxprocesses 4 --dist loadfile
[[ $has_tools == OFF ]] || PYTHONPATH=$PWD/build/python "$tools/bin/python" -m pytest -q tests/python
