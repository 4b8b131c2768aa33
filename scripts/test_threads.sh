#!/usr/bin/env bash
# Runs the engine, the journal and the writers under ThreadSanitizer, in build-threads/. For Debian.
# It builds TBB from Debian's source too, as the sanitizer cannot see how the packaged one locks.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
scripts/install_packages.sh build test
build=$PWD/build-threads
flags="-fsanitize=thread -g1"

if [[ ! -d $build/tbb/lib ]]; then
  mkdir -p "$build"/apt/{lists/partial,sources}
  (
    cd "$build/apt"
    for list in /etc/apt/sources.list /etc/apt/sources.list.d/*; do
      [[ ! -f $list ]] || sed 's/^deb /deb-src /; s/^Types:.*/Types: deb-src/' "$list" >"sources/${list##*/}"
    done
    apt=(apt-get -qq -o Dir::Etc::SourceList=/dev/null -o Dir::Etc::SourceParts="$PWD/sources"
      -o Dir::State::Lists="$PWD/lists" -o Dir::Cache="$PWD" -o APT::Sandbox::User="$(id -un)")
    "${apt[@]}" update
    "${apt[@]}" source onetbb
    cmake -S onetbb-*/ -B tbb -G Ninja -DTBB_TEST=OFF -DTBB_STRICT=OFF -DTBBMALLOC_BUILD=OFF -DTBB_ENABLE_IPO=OFF \
      -DTBB_SANITIZE=thread -DCMAKE_INSTALL_LIBDIR=lib -DCMAKE_INSTALL_PREFIX="$build/tbb"
    cmake --build tbb --target install
  )
fi

cmake -B "$build" -G Ninja -DHMAX_CUDA=OFF -DCMAKE_CXX_FLAGS="$flags" -DTBB_DIR="$build/tbb/lib/cmake/TBB"
cmake --build "$build" --parallel "$(nproc)" --target hmax_program test_engine test_extraction

# The sanitizer needs fixed addresses. A report ends the program with a code of its own.
export TSAN_OPTIONS="halt_on_error=1 exitcode=66"
setarch -R ctest --test-dir "$build" -R '^(engine|extraction)$' --output-on-failure

# Usage: expect EXIT_CODE ARGUMENT...
expect() {
  local code=0
  echo "hmax ${*:2}"
  setarch -R "$build/hmax" "${@:2}" --quiet || code=$?
  ((code == $1))
}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/images"
cp data/samples/*.{jpg,png} "$work/images"
cd "$work"
# Rows this wide are written on a thread of their own, while later ones are computed.
wide=(--layers s1 --resize 96x96 --threads 4)
for format in npz npy csv libsvm mat h5; do expect 0 extract images "${wide[@]}" -o "f.$format"; done
# A limit on file size interrupts a run, which then resumes from its journal.
(
  ulimit -f 4000
  expect 1 extract images "${wide[@]}" -o resumed.npz
)
expect 0 extract images "${wide[@]}" -o resumed.npz
cmp f.npz resumed.npz
# A refused image makes that thread give up.
echo "no image" >images/m.png
for shard in 0 1; do expect $((3 * shard)) extract images "${wide[@]}" --shard $shard/2 -o $shard.npz; done
expect 3 merge 0.npz 1.npz -o merged.npz
expect 0 compare merged.npz --threads 4 -o distances.csv
mkdir sets sets/a sets/b
cp images/*.jpg sets/a
cp images/[b-h]*.png sets/b
expect 0 balance sets --model gist --choose 3 --permutations 99 --threads 4 -o chosen.txt
echo "No data race was found."
