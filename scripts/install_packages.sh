#!/usr/bin/env bash
# Installs what is missing of the Debian or Ubuntu packages in scripts/packages/LIST.txt.
# Usage: install_packages.sh LIST...
set -euo pipefail
lists=$(dirname "${BASH_SOURCE[0]}")/packages

# Elsewhere the user brings the dependencies, and CMake names any that it cannot find.
if ! command -v dpkg-query >/dev/null || [[ -f ${CONDA_PREFIX:-}/include/hwy/highway.h ]]; then
  exit 0
fi

missing=()
for list in "$@"; do
  while read -r package _; do
    [[ -z $package || $package == \#* ]] && continue
    status=$(dpkg-query -W -f '${db:Status-Status} ' "$package" 2>/dev/null || true)
    [[ " $status" == *" installed "* ]] || missing+=("$package")
  done <"$lists/$list.txt"
done
((${#missing[@]})) || exit 0

as_root=()
if ((EUID != 0)); then
  if ! command -v sudo >/dev/null || ! { sudo -n true 2>/dev/null || { [[ -t 0 ]] && sudo -v; }; }; then
    echo "hmax needs packages that only an administrator can install:" >&2
    echo "  sudo apt-get update && sudo apt-get install -y --no-install-recommends ${missing[*]}" >&2
    echo "Without root, build from environment.yml instead: see docs/install.md." >&2
    exit 1
  fi
  as_root=(sudo)
fi
echo "Installing ${missing[*]}" >&2
# Standard input and output belong to the command that the user is running.
{
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}"
} </dev/null >&2
