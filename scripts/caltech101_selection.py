#!/usr/bin/env python3
"""Scores all of spatial's prototypes, a selected quarter and a random quarter, on the splits of
caltech101.py, and prints a Markdown table. Images/s is for `hmax predict`."""

import argparse
import csv
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from caltech101 import Result, draw_split, find_classes, parse_arguments, run_hmax, table_row


def save_random_quarter(dictionary: Path, quarter: Path, seed: int) -> int:
    """Gives the number of its prototypes, which are all of one shape."""
    arrays = dict(np.load(dictionary))
    count = len(arrays["shapes"])
    chosen = np.random.default_rng(seed).choice(count, count // 4, replace=False)
    subset = {name: array for name, array in arrays.items() if name.startswith("whitening")}
    subset["values"] = arrays["values"].reshape(count, -1)[chosen].ravel()
    np.savez(quarter, shapes=arrays["shapes"][chosen], **subset)
    return len(chosen)


def score(
    lists: dict[str, list[str]], arguments: argparse.Namespace, seed: int, folder: Path
) -> dict[str, Result]:
    hmax = partial(run_hmax, arguments)
    listed = ["--list", "-", "--device", arguments.device]
    training = partial(hmax, lines=lists["train"])

    def extract(dictionary: Path) -> Path:
        features = dictionary.with_suffix(".h5")
        training("extract", *listed, "--model=spatial", "--dictionary", dictionary, "-o", features)
        return features

    def test(features: Path, *options: object) -> Result:
        classifier, answers = folder / "classifier.npz", folder / "answers.csv"
        hmax("train", features, *options, "-o", classifier)
        start = time.perf_counter()
        hmax("predict", classifier, *listed, "-o", answers, lines=lists["test"])
        seconds = time.perf_counter() - start
        with answers.open(newline="", encoding="utf-8") as file:
            given = {f"{row['path']}\t{row['label']}" for row in csv.DictReader(file)}
        return Result(len(given & set(lists["test"])) / len(given), len(given) / seconds)

    whole, quarter = folder / "whole.npz", folder / "quarter.npz"
    training("learn", *listed, "--model=spatial", "--seed", seed, "-o", whole)
    count = save_random_quarter(whole, quarter, seed)
    features = extract(whole)
    return {
        "all": test(features),
        f"--select {count}": test(features, "--select", count),
        f"{count} at random": test(extract(quarter)),
    }


def main() -> None:
    arguments = parse_arguments(argparse.ArgumentParser(description=__doc__))
    classes = find_classes(arguments)
    splits = []
    for seed in range(arguments.seed, arguments.seed + arguments.splits):
        with tempfile.TemporaryDirectory(prefix="hmax-caltech-") as folder:
            splits.append(
                score(draw_split(classes, arguments, seed), arguments, seed, Path(folder))
            )
    print("| Prototypes | Accuracy, % (mean ± SD) | Each split | Images/s |\n|---|---|---|---|")
    for name in splits[0]:
        print(table_row(name, [split[name] for split in splits]))


if __name__ == "__main__":
    main()
