#!/usr/bin/env bash
# Copies the copyright notice of each Debian package that one of the libraries belongs to.
# Usage: copy_licences.sh FOLDER LIBRARY...
set -euo pipefail
folder=$1
command -v dpkg-query >/dev/null || exit 0

mapfile -t files < <(readlink -f "${@:2}")
{ dpkg-query --search "${files[@]}" "${files[@]#/usr}" 2>/dev/null || true; } | cut -d: -f1 | sort -u |
  while read -r package; do
    notice=/usr/share/doc/$package/copyright
    [[ ! -f $notice ]] || cp -L "$notice" "$folder/$package"
  done
