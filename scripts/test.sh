#!/usr/bin/env bash
# Installs what is missing, builds, and tests the C++ code, the program and the Python package.
# If pip fails, the tests that need it are skipped; with --strict, that is a failure.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
export HMAX=$PWD/build/hmax PYTHONDONTWRITEBYTECODE=1

scripts/install_packages.sh build test
# The first python3 on the path may not be the one that the packages were installed for.
has_packages() { "$1" -c 'import numpy, pytest, scipy, sklearn, xdist' 2>/dev/null; }
python=/usr/bin/python3
has_packages "$python" || python=python3
# Debian packages neither nanobind nor rsatoolbox, which needs a later NumPy and SciPy than Debian's.
tools=$PWD/build/test-tools
if ! cmp -s scripts/packages/test-requirements.txt "$tools/requirements.txt"; then
  "$python" -m venv "$tools"
  if "$tools/bin/pip" install --quiet --no-compile -r scripts/packages/test-requirements.txt; then
    cp scripts/packages/test-requirements.txt "$tools/requirements.txt"
  else
    echo "pip failed, so the tests of the Python package and with rsatoolbox cannot run." >&2
    [[ ${1:-} != --strict ]] || exit 1
  fi
fi
if ! has_packages "$python"; then # Homebrew and environment.yml bring none of them.
  python=$tools/bin/python
  has_packages "$python" ||
    "$tools/bin/pip" install --quiet -r scripts/packages/test-fallback-requirements.txt
fi
has_tools=OFF
[[ ! -f $tools/requirements.txt ]] || has_tools=ON

[[ -f build/CMakeCache.txt ]] || cmake --preset release
cmake build -DHMAX_PYTHON=$has_tools -DPython_EXECUTABLE="$tools/bin/python" >/dev/null
scripts/build.sh all tests

# The package's tests run on one core, and so beside the others.
package_log=build/python-tests.log
if [[ $has_tools == ON ]]; then
  PYTHONPATH=$PWD/build/python "$tools/bin/python" -m pytest -q tests/python >"$package_log" 2>&1 &
  package_tests=$!
fi
status=0
ctest --test-dir build --output-on-failure --parallel "$(nproc 2>/dev/null || sysctl -n hw.ncpu)" || status=1
"$python" -m pytest -q tests/cli --numprocesses auto --maxprocesses 4 --dist loadfile || status=1
if [[ $has_tools == ON ]]; then
  wait "$package_tests" || status=1
  cat "$package_log"
fi
exit $status
