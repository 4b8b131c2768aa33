#!/usr/bin/env bash
# Fuzzes the readers under the address and undefined-behaviour sanitizers, in build-fuzz/. It needs
# clang, its libFuzzer, and a finished build/.
# Usage: fuzz.sh SECONDS TARGET...
# A target is `image`, or a name that tests/damage/parsers.cpp takes, such as matrix.csv,
# matrix.mat, features.libsvm or filters.txt. What stops one is saved as build-fuzz/TARGET-*.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
seconds=$1
shift

mkdir -p build-fuzz/seeds
for archive in tests/data/*.tar.gz; do tar -xzf "$archive" -C build-fuzz/seeds; done
read -ra flags <<<"$(pkg-config --cflags eigen3 hdf5 liblzf)"
flags+=(-std=c++20 -O1 -g1 -Isrc -Iinclude -Itests -D_GLIBCXX_ASSERTIONS -fno-sanitize-recover=all)

# Compiles the readers themselves with the sanitizers, and takes all else from build/.
build() {
  local program=build-fuzz/$1
  shift
  # shellcheck disable=SC2016
  printf '%s\n' "$@" | xargs -P "$(nproc)" -I{} sh -c \
    'object=build-fuzz/$(echo "$0" | tr / _).o; [ "$object" -nt build/hmax ] || clang++ "$@" -c "$0" -o "$object"' \
    {} "${flags[@]}" -fsanitize=fuzzer-no-link,address,undefined
  local objects=("${@//\//_}")
  objects=("${objects[@]/#/build-fuzz/}")
  read -ra libraries <<<"$(pkg-config --libs hdf5 liblzf libzip zlib libxxhash libutf8proc tbb libjpeg libpng libtiff-4 libarchive)"
  clang++ -fsanitize=fuzzer,address,undefined "${objects[@]/%/.o}" \
    build/src/{extraction,features,model_files,store,sources,tables,image,model,opencv,video,system,core}/libhmax_*.a "${libraries[@]}" -lgif -o "$program"
}

for target; do
  corpus=build-fuzz/$target.corpus
  mkdir -p "$corpus"
  if [[ $target == image ]]; then
    program=images seeds=(-size -20k)
    build images src/image/{,codecs/}*.cpp src/sources/list_file.cpp src/tables/table.cpp tests/image/fuzz.cpp
  else
    program=parsers seeds=(-name "*.${target##*.}")
    build parsers src/arrays/*.cpp src/similarity/rdm_*.cpp src/features/feature{s,_readers,_arrays,_csv,_libsvm}.cpp \
      src/model_files/filter_{arrays,file,patches,text}.cpp src/tables/table.cpp src/system/unicode.cpp tests/damage/parsers.cpp
  fi
  find build-fuzz/seeds tests/data/compat -type f "${seeds[@]}" -exec cp {} "$corpus" \;
  # MAT 7.3 is left out: what stops there is the HDF5 library, which trusts a file's structure.
  grep -rlZa '^MATLAB 7.3' "$corpus" | xargs -0 rm -f || true
  HMAX_FUZZ=$target LD_LIBRARY_PATH=build "build-fuzz/$program" -max_total_time="$seconds" \
    -max_len=16000 -artifact_prefix="build-fuzz/$target-" -verbosity=0 -print_funcs=0 -print_final_stats=1 "$corpus"
done
