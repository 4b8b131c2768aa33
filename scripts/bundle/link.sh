#!/usr/bin/env bash
# Links the bundle's programs from its objects and the given objects of src/cuda.
# Usage: link.sh CUDA_OBJECT...   CUDACXX and CXX name the compilers.
set -euo pipefail
bundle=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
PATH=$PATH:/usr/local/cuda/bin
mapfile -t back_end < <(realpath "$@")
cd "$bundle/objects"
mkdir -p ../bin

# In a file, the dollar sign is safe from the shell that nvcc starts.
echo "-rpath=\$ORIGIN/../lib" >run-path
libraries=()
for library in ../lib/*.so.*; do libraries+=("-l:${library##*/}"); done

for list in *.txt; do
  mapfile -t objects <"$list"
  program=../bin/${list%.txt}
  # nvcc knows where its runtime is. The older kind of run path holds for the libraries' libraries.
  "${CUDACXX:-nvcc}" -ccbin "${CXX:-g++}" --no-device-link -o "$program.new" \
    "${objects[@]}" "${back_end[@]}" -L../lib "${libraries[@]}" \
    -Xlinker --as-needed,--strip-all,--disable-new-dtags,-rpath-link=../lib,@run-path
  mv "$program.new" "$program"
done
