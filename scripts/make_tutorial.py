#!/usr/bin/env python3
"""Make data/tutorial: stimuli that are cut from the sample pictures, and simulated subjects.

Needs numpy, scipy and pillow.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image, ImageEnhance
from scipy.spatial.distance import pdist
from scipy.stats import zscore

ROOT = Path(__file__).resolve().parents[1]
SOURCES = {
    "made": ["brick.png", "coffee.jpg", "rocket.jpg", "camera.png"],
    "natural": ["cat.jpg", "grass.png", "gravel.png", "retina.jpg"],
}
PER_LABEL, SIDE, SUBJECTS = 40, 128, 8
# The weights of what a simulated distance is made of, each part with a deviation of 1.
CATEGORY, GIST, NOISE = 0.5, 1.0, 1.5


def cut_stimuli(folder: Path, random: np.random.Generator) -> list[str]:
    """Gives their names within the folder."""
    names = []
    for label, sources in SOURCES.items():
        (folder / label).mkdir(parents=True)
        for number in range(PER_LABEL):
            picture = Image.open(ROOT / "data/samples" / sources[number % len(sources)])
            side = int(min(picture.size) * random.uniform(0.3, 0.7))
            x, y = (int(random.integers(length - side)) for length in picture.size)
            crop = picture.resize((SIDE, SIDE), box=(x, y, x + side, y + side))
            crop = ImageEnhance.Contrast(crop).enhance(random.uniform(0.6, 1.2))
            names.append(f"{label}/{number + 1:02}.jpg")
            crop.save(folder / names[-1], quality=80, optimize=True)
    return names


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hmax", type=Path, default=ROOT / "build/hmax", help="the program")
    parser.add_argument("--output", type=Path, default=ROOT / "data/tutorial", help="a new folder")
    args = parser.parse_args()
    random = np.random.default_rng(0)
    names = cut_stimuli(args.output / "stimuli", random)

    is_made = np.array([name.startswith("made") for name in names], int)
    rows = [f"{name},{made},{1 - made}\n" for name, made in zip(names, is_made, strict=True)]
    (args.output / "category.csv").write_text("".join(["path,made,natural\n", *rows]))

    with tempfile.TemporaryDirectory() as scratch:
        command = ["extract", args.output / "stimuli", "--model", "gist", "-o", f"{scratch}/f.npy"]
        subprocess.run([args.hmax.absolute(), *command], check=True)
        gist = pdist(np.load(f"{scratch}/f.npy"), "correlation")
    shared = CATEGORY * zscore(pdist(is_made[:, None])) + GIST * zscore(gist)
    rdms = 10 + shared + NOISE * random.normal(size=(SUBJECTS, len(shared)))
    np.savez_compressed(args.output / "subjects.npz", rdms=rdms.astype(np.float16), stimuli=names)


if __name__ == "__main__":
    main()
