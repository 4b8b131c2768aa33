#!/usr/bin/env python3
"""Make the built-in file riesenhuber1999-rotated. Rebuild afterwards to use it.

The MATLAB version of the 1999 model does not evaluate its filters at each angle. It makes one on a
larger square and turns it by 45 degrees four times, so each filter is a little more blurred than
the one before. docs/models.md has the definition.
"""

import argparse
import math
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

ROOT = Path(__file__).resolve().parents[1]
Plane = NDArray[np.float64]


def turned(plane: Plane) -> Plane:
    """Bilinear samples of the plane turned by 45 degrees, with zeros outside it."""
    half = len(plane) // 2
    padded = np.pad(plane, half + 1)
    down, across = np.indices(plane.shape) - half
    rows = (down + across) / math.sqrt(2) + 2 * half + 1
    columns = (across - down) / math.sqrt(2) + 2 * half + 1
    top, left = np.floor(rows).astype(int), np.floor(columns).astype(int)
    result = np.zeros(plane.shape)
    for y in (top, top + 1):
        for x in (left, left + 1):
            result += (1 - abs(rows - y)) * (1 - abs(columns - x)) * padded[y, x]
    return result


def filters_of_size(size: int) -> list[Plane]:
    side = math.ceil(size * math.sqrt(2)) // 2 * 2 + 1
    down, across = (np.indices((side, side)) - side // 2) / (size / 4)
    plane = (down**2 - 1) * np.exp(-(down**2 + across**2) / 2)
    margin = (side - size) // 2
    filters = []
    for _ in range(4):
        plane = turned(plane)
        middle = plane[margin:-margin, margin:-margin]
        middle = middle - middle.mean()
        filters.append(middle / np.linalg.norm(middle))
    return filters[3:] + filters[:3]  # Four turns give 0 degrees.


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hmax", type=Path, default=ROOT / "build/hmax")
    parser.add_argument("--output", type=Path, default=ROOT / "data/dictionaries")
    args = parser.parse_args()
    filters = [plane for size in range(7, 30, 2) for plane in filters_of_size(size)]
    with tempfile.TemporaryDirectory() as scratch:
        made = Path(scratch, "made.npz")
        np.savez(
            made,
            shapes=np.array([(1, *plane.shape) for plane in filters], np.int32),
            values=np.concatenate([plane.ravel() for plane in filters]).astype(np.float32),
        )
        output = args.output / "riesenhuber1999-rotated.npz"
        subprocess.run([args.hmax, "filters", made, "-o", output, "--force"], check=True)


if __name__ == "__main__":
    main()
