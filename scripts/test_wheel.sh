#!/usr/bin/env bash
# Installs a wheel in a new root of Debian 11, as a user who is not root. There it runs the README's
# examples, and compares the features of each format with those of build/hmax.
# It needs root, debootstrap, and micromamba for a Python later than Debian 11's.
# Usage: test_wheel.sh WHEEL
set -euo pipefail
wheel=$(realpath "$1")
cd "$(dirname "${BASH_SOURCE[0]}")/.."
root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT
chmod 755 "$root"
home=$root/home/user

debootstrap --variant=minbase bullseye "$root" >/dev/null
minor=$(sed -E 's/.*-cp3([0-9]+)-(cp3[0-9]+|abi3)-.*/\1/' <<<"$wheel")
"${MAMBA_EXE:-micromamba}" create --quiet --yes --prefix "$root/opt/python" --always-copy \
  --relocate-prefix /opt/python --override-channels --channel conda-forge "python=3.$minor"
mkdir -p "$home"/{data,photos/{brick,grass}}
python3 -m pip download --quiet --dest "$home/wheels" --only-binary :all: \
  --python-version "3.$minor" --platform manylinux_2_28_x86_64 "$wheel"

# What the examples take a reader to have, and a file of each rarer format.
cp -r data/samples "$home/data"
cp data/samples/cat.jpg "$home/photo.jpg"
for label in brick grass; do
  ffmpeg -v error -loop 1 -i "data/samples/$label.png" -vf 'crop=80:80:8*n:0' -frames 16 \
    "$home/photos/$label/%d.png"
done
ffmpeg -v error -loop 1 -i data/samples/cat.jpg -vf 'crop=160:160:n:0' -frames 50 "$home/movie.mp4"
seq 496 >"$home/cortex.csv"
build/hmax filters --model serre2007 -o "$home/patches.mat"
cp -r data/samples "$home/formats"
for name in picture.{bmp,webp,jp2,tif,gif} movie.{mp4,webm,avi}; do
  ffmpeg -v error -i data/samples/camera.png -vf scale=160:160 "$home/formats/$name"
done
build/hmax extract "$home/formats" --frames all -o "$home/wanted.h5"

grep -E '^hmax .*(--| -o )' README.md >"$home/readme.sh"
# shellcheck disable=SC2016 # Those are Markdown's backquotes.
sed -n '/^```python/,/^```$/{//!p}' README.md >"$home/readme.py"
cat >>"$home/readme.py" <<'END'
import numpy as np

found = hmax.Model()("formats", frames="all")
np.testing.assert_allclose(found, hmax.load("wanted.h5")["c2"], atol=1e-4)
assert np.array_equal(hmax.load("shell.mat")["c2"], found)
print(*hmax.devices(), sep="\n")
END
chown -R nobody "$home"
unshare --mount --mount-proc="$root/proc" chroot --userspec nobody "$root" \
  env -i -C /home/user HOME=/home/user PATH=/home/user/env/bin:/opt/python/bin:/usr/bin:/bin bash -ec '
    python3 -m venv env
    pip install --quiet --no-index --find-links wheels hmax
    bash -ex readme.sh
    hmax extract formats --frames all -o shell.mat
    python readme.py'
echo "On Debian 11 the wheel runs the README's examples, and gives the features of build/hmax."
