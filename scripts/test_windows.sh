#!/usr/bin/env bash
# Unpacks the zip outside the checkout, and runs the program's tests on it under Wine. Files are
# passed between it and build/hmax.
# Usage: test_windows.sh ZIP [PYTEST_ARGUMENT...]
set -euo pipefail
zip=$(realpath "$1")
shift
cd "$(dirname "${BASH_SOURCE[0]}")/.."
scripts/install_packages.sh test wine
scripts/build.sh

work=$(mktemp -d)
export WINEPREFIX=$work/wine WINEDEBUG=-all,err+virtual LC_ALL=C.UTF-8 PYTHONDONTWRITEBYTECODE=1
trap 'wineserver --kill; wineserver --wait; rm -rf "$work"' EXIT
(cd "$work" && cmake -E tar xf "$zip")
# Without that signal, a limit on the size of files passes for a full disk.
cat >"$work/hmax" <<END
#!/bin/sh
trap '' XFSZ
exec /usr/lib/wine/wine64 "$(echo "$work"/hmax-*/bin/hmax.exe)" "\$@"
END
chmod +x "$work/hmax"
# Started by a test, Wine's services would hold its pipes open.
mkdir "$WINEPREFIX"
wineserver --persistent
wineboot --init >/dev/null 2>&1

HMAX=$work/hmax HMAX_UNDER_WINE=1 HMAX_PEER=$PWD/build/hmax \
  /usr/bin/python3 -m pytest -q --numprocesses auto --maxprocesses 4 "${@:-tests/cli}"
