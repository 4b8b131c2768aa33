#!/usr/bin/env python3
"""Time the Python package on images in memory, beside the same images in PNG files.

Usage: time_python.py [MODEL [IMAGES]]

Each figure is the best of five turns, and each way takes its turn after the other.
"""

import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import hmax
import numpy as np
from numpy.typing import NDArray
from PIL import Image

SAMPLES = Path(__file__).resolve().parents[1] / "data/samples"
SIDE = 256
TURNS = 5


def photographs(count: int) -> NDArray[np.uint8]:
    photos = [Image.open(path).convert("RGB") for path in sorted(SAMPLES.glob("*.jpg"))]
    sizes = [(SIDE + i, SIDE + i) for i in range(count)]
    scaled = [photos[i % len(photos)].resize(size) for i, size in enumerate(sizes)]
    return np.stack([np.asarray(photo)[:SIDE, :SIDE] for photo in scaled])


def main() -> None:
    model = hmax.Model(sys.argv[1] if len(sys.argv) > 1 else "standard", progress=False)
    levels = photographs(int(sys.argv[2]) if len(sys.argv) > 2 else 192)
    floats = np.ascontiguousarray(levels.transpose(0, 3, 1, 2) / np.float32(255))
    with tempfile.TemporaryDirectory() as folder:
        for number, image in enumerate(levels):
            Image.fromarray(image).save(f"{folder}/{number}.png")
        ways: dict[str, Callable[[], NDArray[np.float32]]] = {
            "PNG files": lambda: model(folder),
            "uint8 [N, H, W, 3]": lambda: model(levels),
            "float32 [N, 3, H, W]": lambda: model(floats),
            "a generator": lambda: model(iter(levels)),
            "a call for each image": lambda: np.vstack([model(image) for image in levels]),
        }
        wanted = model(folder)
        seconds = dict.fromkeys(ways, float("inf"))
        for _ in range(TURNS):
            for name, run in ways.items():
                start = time.perf_counter()
                rows = run()
                seconds[name] = min(seconds[name], time.perf_counter() - start)
                if not np.array_equal(rows, wanted):
                    sys.exit(f"{name}: the features differ from those of the files")
    for name, taken in seconds.items():
        print(f"{name:24}{len(levels) / taken:8.1f} images/s {seconds['PNG files'] / taken:6.2f}x")


if __name__ == "__main__":
    main()
