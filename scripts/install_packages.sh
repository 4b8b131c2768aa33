#!/usr/bin/env bash
# Installs what is missing of the Debian or Ubuntu packages in scripts/packages/LIST.txt, or on
# macOS of Homebrew's in scripts/packages/homebrew/LIST.txt.
# A line names a package, and for Debian may go on with the oldest version that will do.
# Usage: install_packages.sh LIST...
set -euo pipefail
lists=$(dirname "${BASH_SOURCE[0]}")/packages

# The environment of environment.yml has them all. cmake/Conda.cmake knows it by the same headers.
headers=${CONDA_PREFIX:-}/include
if [[ ${CONDA_PREFIX:-} && -f $headers/hwy/highway.h && -f $headers/CLI/CLI.hpp ]]; then
  exit 0
fi

# macOS has bash 3.2, which is all that this part may use.
if [[ $(uname) == Darwin ]]; then
  if ! command -v brew >/dev/null; then
    echo "hmax takes its libraries from Homebrew (https://brew.sh), which is not installed." >&2
    echo "Or build from environment.yml: see docs/install.md." >&2
    exit 1
  fi
  installed=$(brew --prefix)/opt
  for list in "$@"; do
    while read -r formula; do
      [[ -e $installed/$formula ]] || brew install "$formula" </dev/null >&2
    done <"$lists/homebrew/$list.txt"
  done
  exit 0
fi
# Elsewhere the user brings the dependencies, and CMake names any that it cannot find.
command -v dpkg-query >/dev/null || exit 0

missing=()
declare -A oldest
for list in "$@"; do
  while read -r package version; do
    [[ -z $package || $package == \#* ]] && continue
    [[ -z $version ]] || oldest[$package]=$version
    status=$(dpkg-query -W -f '${db:Status-Status} ' "$package" 2>/dev/null || true)
    [[ " $status" == *" installed "* ]] || missing+=("$package")
  done <"$lists/$list.txt"
done
((${#missing[@]})) || exit 0

# Stops before anything is installed if the system offers only a version that is too old.
check_versions() {
  for package in "${!oldest[@]}"; do
    offered=$(LC_ALL=C apt-cache policy "$package" | sed -n 's/^ *Candidate: \([0-9].*\)/\1/p')
    if [[ $offered ]] && dpkg --compare-versions "$offered" lt "${oldest[$package]}~"; then
      echo "hmax needs $package ${oldest[$package]} or later, and this system offers $offered." >&2
      echo "Build from environment.yml instead: see docs/install.md." >&2
      exit 1
    fi
  done
}
check_versions

# sudo asks for a password on the terminal itself, whatever standard input is.
has_terminal() { (: </dev/tty) 2>/dev/null; }
as_root=()
if ((EUID != 0)); then
  if ! command -v sudo >/dev/null || ! { sudo -n true 2>/dev/null || { has_terminal && sudo -v; }; }; then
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
  check_versions
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}"
} </dev/null >&2
