#!/usr/bin/env bash
# Packs the program, its libraries and the back-end tests for a host that has only an NVIDIA driver
# and a glibc at least as new as this machine's.
# Usage: bundle.sh [BUILD_FOLDER]   Writes hmax-bundle.tar.xz and hmax-libraries.tar.xz there.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

if (($# == 0)); then
  build=$root/build
  "$root/scripts/install_packages.sh" build test
  "$root/scripts/build.sh"
else
  build=$(cd "$1" && pwd)
fi
if grep -q 'cuda/absent' "$build/compile_commands.json"; then
  echo "bundle.sh: the build in $build has no CUDA; install nvcc and configure it again" >&2
  exit 2
fi
cmake --build "$build" --target hmax_program test_cuda test_cpu >&2

work=$(mktemp -d "$build/bundle.XXXXXX")
trap 'rm -rf "$work"' EXIT
bundle=$work/hmax-bundle
mkdir -p "$bundle"/{bin,libexec,lib/licences,scripts,data,tests/data}

# The launchers keep the bundled libstdc++ away from everything else on the host, such as PyTorch.
for program in "$build/hmax" "$build"/tests/test_{cuda,cpu}; do
  name=$(basename "$program")
  strip -o "$bundle/libexec/$name" "$program"
  cat >"$bundle/bin/$name" <<'END'
#!/bin/sh
self=$(readlink -f "$0")
bundle=${self%/bin/*}
if [ ! -d "$bundle/lib" ]; then
  echo "${self##*/}: unpack hmax-libraries.tar.xz in ${bundle%/*} too" >&2
  exit 1
fi
LD_LIBRARY_PATH=$bundle/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} exec "$bundle/libexec/${self##*/}" "$@"
END
  chmod +x "$bundle/bin/$name"
done
cp "$root/LICENSE" "$root/scripts/report.sh" "$bundle"
cp "$root"/scripts/{compare_pytorch,torch_cbcl}.py "$bundle/scripts"
cp -r "$root/data/samples" "$bundle/data"
cp -r "$root/tests/data/published" "$bundle/tests/data"

# glibc must match the host's loader, and libcuda its driver.
host_libraries='^(ld-linux.*|lib(c|m|mvec|dl|rt|pthread|resolv|util|cuda))\.so'
ldd "$build/hmax" "$build"/tests/test_{cuda,cpu} | awk '$2 == "=>" { print $1, $3 }' | sort -u |
  while read -r name path; do
    [[ $name =~ $host_libraries ]] && continue
    cp -L "$path" "$bundle/lib/$name"
  done
if command -v dpkg-query >/dev/null; then
  mapfile -t files < <(ldd "$build/hmax" | awk '$2 == "=>" { print $3 }' | xargs readlink -f)
  { dpkg-query --search "${files[@]}" "${files[@]#/usr}" 2>/dev/null || true; } | cut -d: -f1 | sort -u |
    while read -r package; do
      notice=/usr/share/doc/$package/copyright
      [[ ! -f $notice ]] || cp -L "$notice" "$bundle/lib/licences/$package"
    done
fi

# pack NAME XZ_OPTIONS TAR_ARGUMENT...
pack() {
  tar -C "$work" --sort=name --owner=0 --group=0 -I "xz $2" -cf "$work/$1" "${@:3}"
  mv "$work/$1" "$build/$1"
}

# The libraries take minutes to compress and seldom change.
stamp=$(cd "$bundle/lib" && sha256sum ./*.so* | sha256sum)
if [[ ! -f $build/hmax-libraries.tar.xz || $(cat "$build/hmax-libraries.stamp" 2>/dev/null) != "$stamp" ]]; then
  echo "Compressing the libraries" >&2
  pack hmax-libraries.tar.xz '--threads=0 --block-size=64MiB --x86 --lzma2' hmax-bundle/lib
  echo "$stamp" >"$build/hmax-libraries.stamp"
fi
# A window that spans all three programs stores their built-in dictionaries once.
pack hmax-bundle.tar.xz '--threads=1 --lzma2=dict=64MiB' --exclude=hmax-bundle/lib hmax-bundle
du -h "$build"/hmax-{bundle,libraries}.tar.xz
echo "Unpack both in one folder of the host, and run hmax-bundle/report.sh"
