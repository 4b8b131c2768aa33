#!/usr/bin/env python3
"""Scores presets on your copy of Caltech-101, and prints a Markdown table.

For each split it draws training and test images from every class, learns a dictionary from the
training images alone, extracts both sets, and has `hmax evaluate` score them. Any data set with a
folder of images for each class works too.
"""

import argparse
import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
IMAGE_SUFFIXES = {".jpg", ".jpeg", ".png"}
# Mutch and Lowe's paper scales the shorter side to 140. Presets that would run at an image's own
# size get the same, and theirs get the paper's framing in place of the released code's square.
RESIZED = ["--resize", "140"]
FRAMED = [*RESIZED, "--set", "c0.frame=none"]
PRESET_OPTIONS = {
    "standard": [],
    "cbcl": RESIZED,
    "serre2007": RESIZED,
    "colour-so": RESIZED,
    "colour-do": RESIZED,
    "mutch2008-base": FRAMED,
    "mutch2008": FRAMED,
    "spatial": [],
    "multipath": [],
}
PRESETS = list(PRESET_OPTIONS)


@dataclass
class Result:
    accuracy: float
    images_per_second: float


def parse_arguments(parser: argparse.ArgumentParser) -> argparse.Namespace:
    """Adds the options of a split to those that `parser` has."""
    parser.add_argument("dataset", type=Path, help="the folder with one subfolder a class")
    parser.add_argument("--splits", type=int, default=3)
    parser.add_argument("--train", type=int, default=15, help="training images a class")
    parser.add_argument("--test", type=int, default=15, help="test images a class")
    parser.add_argument("--classes", type=int, help="use only the first N classes")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--device", default="auto")
    parser.add_argument("--hmax", type=Path, default=ROOT / "build" / "hmax")
    arguments = parser.parse_args()
    if min(arguments.splits, arguments.train, arguments.test) < 1:
        parser.error("--splits, --train and --test must be at least 1")
    if not arguments.dataset.is_dir():
        parser.error(f"{arguments.dataset} is not a folder")
    if not arguments.hmax.is_file():
        parser.error(f"{arguments.hmax} is missing; run scripts/build.sh or give --hmax")
    return arguments


def visible(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if not path.name.startswith("."))


def find_classes(arguments: argparse.Namespace) -> dict[str, list[Path]]:
    folders = [path for path in visible(arguments.dataset.resolve()) if path.is_dir()]
    classes = {
        folder.name: [path for path in visible(folder) if path.suffix.lower() in IMAGE_SUFFIXES]
        for folder in folders[: arguments.classes]
    }
    if len(classes) < 2:
        sys.exit(f"{arguments.dataset}: expected a subfolder of images for each class")
    needed = arguments.train + arguments.test
    for name, images in classes.items():
        if len(images) < needed:
            sys.exit(f"the class {name} has {len(images)} images, and a split needs {needed}")
    return classes


def draw_split(
    classes: dict[str, list[Path]], arguments: argparse.Namespace, seed: int
) -> dict[str, list[str]]:
    """The lines of the training and the test list."""
    chance = random.Random(seed)
    lists: dict[str, list[str]] = {"train": [], "test": []}
    for name, images in classes.items():
        # Only random() is promised to give the same draws in every version of Python.
        lines = [f"{path}\t{name}" for path in sorted(images, key=lambda _: chance.random())]
        lists["train"] += lines[: arguments.train]
        lists["test"] += lines[arguments.train : arguments.train + arguments.test]
    return lists


def run_hmax(arguments: argparse.Namespace, *words: object, lines: list[str] | None = None) -> str:
    command = [str(word) for word in (arguments.hmax.resolve(), *words, "--quiet")]
    done = subprocess.run(
        command, input="\n".join(lines or []), stdout=subprocess.PIPE, text=True, check=False
    )
    # A refused image would make presets differ in what they are tested on.
    if done.returncode != 0:
        sys.exit(f"exit code {done.returncode} from: {' '.join(command)}")
    return done.stdout


def score(
    preset: str, lists: dict[str, list[str]], arguments: argparse.Namespace, seed: int
) -> Result:
    hmax = partial(run_hmax, arguments)
    options = ["--model", preset, *PRESET_OPTIONS.get(preset, [])]
    options += ["--device", arguments.device, "--list", "-"]
    with tempfile.TemporaryDirectory(prefix="hmax-caltech-") as folder:
        if not arguments.built_in:
            dictionary = f"{folder}/dictionary.npz"
            hmax("learn", *options, "--seed", seed, "-o", dictionary, lines=lists["train"])
            options += ["--dictionary", dictionary]
        start = time.perf_counter()
        for name, lines in lists.items():
            hmax("extract", *options, "-o", f"{folder}/{name}.npz", lines=lines)
        seconds = time.perf_counter() - start
        report = hmax("evaluate", f"{folder}/train.npz", "--test", f"{folder}/test.npz", "--json")
    return Result(json.loads(report)["accuracy"], sum(map(len, lists.values())) / seconds)


def table_row(preset: str, results: list[Result]) -> str:
    percents = [100 * result.accuracy for result in results]
    spread = f" ± {statistics.stdev(percents):.1f}" if len(results) > 1 else ""
    cells = [
        f"`{' '.join([preset, *PRESET_OPTIONS.get(preset, [])])}`",
        f"{statistics.mean(percents):.1f}{spread}",
        ", ".join(f"{percent:.1f}" for percent in percents),
        f"{statistics.median(result.images_per_second for result in results):.0f}",
    ]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--presets", default=",".join(PRESETS), help="presets or model files")
    parser.add_argument("--built-in", action="store_true", help="do not learn dictionaries")
    arguments = parse_arguments(parser)
    classes = find_classes(arguments)
    seeds = range(arguments.seed, arguments.seed + arguments.splits)
    print(f"{len(classes)} classes, {arguments.train} training and {arguments.test} test", end=" ")
    print("images a class.\n")
    print("| Preset | Accuracy, % (mean ± SD) | Each split | Images/s |\n|---|---|---|---|")
    for preset in arguments.presets.split(","):
        results = [
            score(preset, draw_split(classes, arguments, seed), arguments, seed) for seed in seeds
        ]
        print(table_row(preset, results), flush=True)


if __name__ == "__main__":
    main()
