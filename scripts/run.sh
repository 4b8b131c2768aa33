#!/usr/bin/env bash
# Installs what is missing, builds, and runs hmax with these arguments.
set -euo pipefail
scripts=$(dirname "${BASH_SOURCE[0]}")
"$scripts/build.sh"
exec "$scripts/../build/hmax" "$@"
