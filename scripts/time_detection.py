#!/usr/bin/env python3
"""Times `hmax detect` beside `hmax predict` on the same windows, and compares their scores.

Only windows that lie inside a picture are cut out, though detection also scores those that cross
its edge. They go into one array, so that no time is spent on decoding or on writing features.
"""

import argparse
import csv
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image

ROOT = Path(__file__).resolve().parents[1]


def read_rows(path: Path) -> list[dict[str, str]]:
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def save_windows(boxes: list[dict[str, str]], stack: Path) -> list[float]:
    """Gives the scores of the boxes that it took."""
    pictures = {path: np.array(Image.open(path)) for path in {box["path"] for box in boxes}}
    windows, scores = [], []
    for box in boxes:
        x, y, width, height = (int(box[key]) for key in ("x", "y", "width", "height"))
        window = pictures[box["path"]][y : y + height, x : x + width]
        if min(x, y) >= 0 and window.shape[:2] == (height, width):
            windows.append(window)
            scores.append(float(box["score"]))
    np.save(stack, windows)
    return scores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("classifier", help="trained on features of the preset detector")
    parser.add_argument("images", nargs="+", help="a few: each has thousands of windows")
    parser.add_argument("--class", dest="name", required=True)
    parser.add_argument("--hmax", type=Path, default=ROOT / "build" / "hmax")
    arguments = parser.parse_args()

    def seconds(*words: object) -> float:
        start = time.perf_counter()
        subprocess.run([str(word) for word in (arguments.hmax, *words, "--quiet")], check=True)
        return time.perf_counter() - start

    with tempfile.TemporaryDirectory(prefix="hmax-detection-") as folder:
        table, stack = Path(folder, "table.csv"), Path(folder, "windows.npy")
        detect = ["detect", arguments.classifier, *arguments.images, "--class", arguments.name]
        seconds(*detect, "--threshold", -1e9, "--overlap", 1, "-o", table)
        scores = save_windows(read_rows(table), stack)
        sliding = seconds(*detect, "-o", table)
        one_by_one = seconds("predict", arguments.classifier, stack, "-o", table)
        alone = [float(row[f"score_{arguments.name}"]) for row in read_rows(table)]
    print(f"{len(scores)} windows: {sliding:.2f} s sliding, {one_by_one:.2f} s one by one")
    print(f"{one_by_one / sliding:.0f} times as fast", end="; ")
    print(f"scores differ by at most {abs(np.subtract(scores, alone)).max():.1e}")


if __name__ == "__main__":
    main()
