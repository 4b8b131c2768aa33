#!/usr/bin/env bash
# Usage: lint.sh [quick|tidy]
# Runs the linters that need no build; or clang-tidy, and the check that the code compiles for Windows
# and macOS; or all. The latter need the build/compile_commands.json that scripts/test.sh makes.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

scripts/install_packages.sh lint
tools=build/lint-tools
if ! cmp -s scripts/packages/lint-requirements.txt "$tools/requirements.txt"; then
  /usr/bin/python3 -m venv "$tools"
  "$tools/bin/pip" install --quiet -r scripts/packages/lint-requirements.txt
  cp scripts/packages/lint-requirements.txt "$tools/requirements.txt"
fi
files() { git ls-files -z --cached --others --exclude-standard -- "$@"; }

if [[ ${1:-} != tidy ]]; then
  echo "clang-format"
  files '*.h' '*.cpp' '*.cu' '*.cuh' | xargs -0 clang-format --dry-run --Werror
  echo "shellcheck"
  files '*.sh' '*.bash' '*.sbatch' .ci/run | xargs -0 shellcheck --external-sources
  echo "ruff"
  "$tools/bin/ruff" check --no-cache .
  "$tools/bin/ruff" format --no-cache --check .
  echo "mypy"
  files '*.py' '*.pyi' ':!tests' | xargs -0 "$tools/bin/mypy" --cache-dir build/mypy
  echo "folder dependencies"
  "$tools/bin/python" scripts/check_layers.py
fi
if [[ ${1:-} != quick ]]; then
  echo "clang-tidy"
  "$tools/bin/python" -B scripts/run_clang_tidy.py build
  "$tools/bin/python" -B scripts/check_systems.py build
fi
