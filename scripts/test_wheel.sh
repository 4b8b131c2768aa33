#!/usr/bin/env bash
# Uses a wheel in a new Debian root that has only Python, as a user who is not root, and compares
# its results with those of build/hmax. It needs root and debootstrap.
# Usage: test_wheel.sh WHEEL
set -euo pipefail
wheel=$(realpath "$1")
cd "$(dirname "${BASH_SOURCE[0]}")/.."
root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT
chmod 755 "$root"
home=$root/home/user

# shellcheck source=/dev/null
debootstrap --variant=minbase --include=python3-venv "$(. /etc/os-release && echo "$VERSION_CODENAME")" \
  "$root" >/dev/null
mkdir "$home"
/usr/bin/python3 -m venv "$root/tmp/tools"
"$root/tmp/tools/bin/pip" download --quiet --dest "$home/wheels" "$wheel"
cp -r data/samples "$home/inputs"
for name in picture.{bmp,webp,jp2} movie.{mp4,webm}; do
  frames=1
  [[ $name == picture.* ]] || frames=3
  ffmpeg -v error -loop 1 -i data/samples/camera.png -vf scale=160:160 -frames $frames "$home/inputs/$name"
done
build/hmax extract "$home/inputs" --frames all -o "$home/wanted.h5"

cat >"$home/use.py" <<'END'
import hmax
import numpy as np

wanted = hmax.load("wanted.h5")["c2"]
assert np.array_equal(hmax.load("shell.mat")["c2"], wanted)
assert np.array_equal(hmax.Model()("inputs", frames="all"), wanted)
print(hmax.Model().draw_layers(np.eye(200)), *hmax.devices(), sep="\n")
END
chown -R nobody "$home"
unshare --mount --mount-proc="$root/proc" chroot --userspec nobody "$root" env -i -C /home/user HOME=/home/user \
  PATH=/home/user/env/bin:/usr/bin bash -ec '
    python3 -m venv env
    pip install --quiet --no-index --find-links wheels hmax
    hmax extract inputs --frames all -o shell.mat
    python use.py'
echo "The wheel gives the same bits as build/hmax."
