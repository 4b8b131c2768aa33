#!/usr/bin/env python3
"""Time hmax beside a lean PyTorch version of the cbcl model, and check that they agree.

The workload is 256 x 256 crops of photographs and equally many prototypes of sides 4, 8, 12 and 16,
cut from other photographs. hmax is timed as a whole process, from PNG files to an .npz. PyTorch is
timed warm, on decoded images, with the fastest of three formulations: in float32, and on a GPU also
with TF32 and with S2 in fp16. Each error is the largest of a squared distance, against float64.
With --presets, each is also timed on such crops beside a PyTorch version of that preset. The two
take turns, and the least time of each counts.
Needs numpy, pillow and torch.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from torch import Tensor
from yardsticks import FORMULATIONS, cbcl, searches
from yardsticks.presets import Model, stages_of

ROOT = Path(__file__).resolve().parents[1]
SIDE = 256
SIZES = (4, 8, 12, 16)
BATCH = {"cpu": 1, "cuda": 64}
BASELINE_BATCHES = 6
DISTINCT_CROPS = 1024
PRECISIONS = {"float32": torch.float32, "tf32": torch.float32, "fp16": torch.float16}
Crops = NDArray[np.uint8]


def random_crops(photos: list[Path], count: int, mode: str, rng: np.random.Generator) -> Crops:
    """[count, y, x], and in the mode RGB a last axis of colours."""
    crops = np.empty((count, SIDE, SIDE, 3) if mode == "RGB" else (count, SIDE, SIDE), np.uint8)
    for crop in crops:
        photo = Image.open(photos[rng.integers(len(photos))]).convert(mode)
        side = int(min(photo.size) * rng.uniform(0.8, 1))
        x, y = (int(rng.integers(length - side + 1)) for length in photo.size)
        crop[:] = photo.resize((SIDE, SIDE), Image.Resampling.BICUBIC, (x, y, x + side, y + side))
    return crops


def as_batch(crops: Crops, device: str) -> Tensor:
    images = torch.from_numpy(crops).to(device).reshape(len(crops), SIDE, SIDE, -1)
    return images.permute(0, 3, 1, 2).contiguous() / 255


def imprint(crops: Crops, per_size: int, rng: np.random.Generator) -> list[Tensor]:
    bands = cbcl.c1_bands(as_batch(crops, "cpu"), cbcl.gabor_bank())

    def cut(size: int) -> Tensor:
        band = bands[rng.integers(len(bands))]
        y, x = rng.integers(band.shape[-1] - size + 1, size=2)
        return band[rng.integers(len(band)), :, y : y + size, x : x + size]

    return [torch.stack([cut(size) for _ in range(per_size)]) for size in SIZES]


def exact_distances(crops: Crops, groups: list[Tensor], device: str) -> Tensor:
    bank = cbcl.gabor_bank().to(device, torch.float64)
    groups = [group.to(device, torch.float64) for group in groups]
    search = searches.search_by_matrix_product
    images = as_batch(crops, device).double().split(min(BATCH[device], 8))
    return torch.cat([cbcl.least_distances(some, bank, groups, search) for some in images])


def largest_error(distances: Tensor, exact: Tensor) -> float:
    """Of squared distances, because exp(-d) would hide the error of a poor match."""
    return float(((distances - exact).abs() / exact.clamp(min=1)).max())


def time_model(run: Model, crops: Crops, device: str) -> tuple[float, Tensor]:
    """Seconds an image, and the results."""
    seconds, results = [], []
    for images in as_batch(crops, device).split(BATCH[device]):
        began = time.perf_counter()
        results.append(run(images).cpu())
        seconds.append((time.perf_counter() - began) / len(images))
    return float(np.median(seconds[1:])), torch.cat(results)


def allow_tf32(allowed: bool) -> None:
    torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = allowed


def time_pytorch(
    crops: Crops, groups: list[Tensor], device: str, precision: str
) -> tuple[float, Tensor]:
    """Seconds an image of the fastest formulation, and its squared distances."""
    allow_tf32(precision != "float32")
    bank = cbcl.gabor_bank().to(device)
    groups = [group.to(device, PRECISIONS[precision]) for group in groups]
    run = partial(cbcl.least_distances, bank=bank, groups=groups)
    runs = [time_model(partial(run, search=s), crops, device) for s in searches.SEARCHES]
    return min(runs, key=lambda run: run[0])


def write_images(folder: Path, crops: Crops, count: int) -> None:
    """The crops repeat, as links, until there are `count` files."""
    folder.mkdir()
    paths = [folder / f"{index:06}.png" for index in range(count)]
    for crop, path in zip(crops, paths, strict=False):
        Image.fromarray(crop).save(path, compress_level=1)
    for earlier, path in zip(paths, paths[len(crops) :], strict=False):
        os.link(earlier, path)


def write_dictionary(path: Path, groups: list[Tensor]) -> None:
    np.savez(
        path,
        shapes=np.array([p.shape for group in groups for p in group], np.int32),
        values=torch.cat([group.flatten() for group in groups]).numpy(),
    )


def time_hmax(images: Path, options: list[str], args: argparse.Namespace) -> float:
    """Seconds an image. Leaves the features beside the folder, under its name."""
    program = str(args.hmax.absolute())  # As a Path, ./hmax would be looked up on the PATH.
    command = [program, "extract", str(images), "-o", f"{images}.npz"]
    command += ["--device", args.device, "--threads", str(args.threads), "--quiet", *options]
    images.with_suffix(".npz").unlink(missing_ok=True)
    began = time.perf_counter()
    subprocess.run(command, check=True)
    return (time.perf_counter() - began) / int(args.count)


def time_decoded(images: Path, preset: str, args: argparse.Namespace) -> float:
    """Seconds an image, timed as PyTorch is: warm, and without decoding."""
    command = [str(args.hmax.absolute()), "bench", str(images), "--model", preset, "--json"]
    command += ["--device", args.device, "--threads", str(args.threads), "--seconds", "0.5"]
    return float(1 / json.loads(subprocess.check_output(command))["images_per_second"])


def compare_preset(
    preset: str, images: Path, crops: Crops, sample: NDArray[np.int_], args: argparse.Namespace
) -> bool:
    """Prints the ratio to the fastest formulation, and returns whether the closest one agrees."""
    allow_tf32(False)
    ours = time_hmax(images, ["--model", preset], args)
    layer = "features" if "features" in stages_of(preset) else "c2"
    features = torch.from_numpy(np.load(f"{images}.npz")[layer][sample]).flatten(1)
    trials = []
    for model in FORMULATIONS[preset](preset, SIDE, args.device):
        seconds, expected = time_model(model, crops[sample], args.device)
        errors = (features - expected).abs() / expected.abs().clamp(min=1)
        trials.append((seconds, model, errors))
    theirs, fastest, their_errors = min(trials, key=lambda trial: trial[0])
    errors = min((trial[2] for trial in trials), key=lambda own: float(own.max()))
    decoded = time_decoded(images, preset, args)
    for _ in range(args.turns - 1):
        decoded = min(decoded, time_decoded(images, preset, args))
        ours = min(ours, time_hmax(images, ["--model", preset], args))
        theirs = min(theirs, time_model(fastest, crops[sample], args.device)[0])
    agreeing = float((errors <= 1e-4).double().mean())
    print(
        f"{preset}: {theirs / ours:.1f}x PyTorch ({theirs / decoded:.1f}x on decoded images), "
        f"{1 / ours:.1f} against {1 / theirs:.2f} images/s; {agreeing:.2%} of the values "
        f"within 1e-4, largest error {float(errors.max()):.1e} "
        f"({float(their_errors.max()):.1e} for the fastest formulation)"
    )
    # Rounding decides a few of mutch2008's inhibited units.
    return agreeing >= (0.99 if preset == "mutch2008" else 1)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hmax", type=Path, default=ROOT / "build/hmax", help="the program")
    parser.add_argument("--photos", type=Path, default=ROOT / "data/samples", help="a folder")
    parser.add_argument("--device", choices=tuple(BATCH), default="cpu")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--count", type=int, default=64, help="images; use 10000 on a GPU")
    parser.add_argument("--prototypes", type=int, default=4000)
    parser.add_argument(
        "--precisions", nargs="+", choices=tuple(PRECISIONS), help="default: all on a GPU"
    )
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--presets", nargs="+", default=[], choices=("all", *FORMULATIONS), help="also these"
    )
    parser.add_argument("--turns", type=int, default=3, help="for each preset")
    return parser.parse_args()


def main() -> int:
    args = parse_arguments()
    torch.set_num_threads(args.threads)
    torch.backends.cudnn.benchmark = True
    photos = sorted(p for p in args.photos.rglob("*") if p.suffix in (".jpg", ".png"))
    if len(photos) < 2:
        sys.exit(f"{args.photos} needs at least two .jpg or .png files")
    rng = np.random.default_rng(args.seed)
    groups = imprint(random_crops(photos[::2], 32, "L", rng), args.prototypes // len(SIZES), rng)
    crops = random_crops(photos[1::2], min(args.count, DISTINCT_CROPS), "L", rng)
    sample = np.linspace(0, len(crops) - 1, BATCH[args.device] * BASELINE_BATCHES).astype(int)
    exact = exact_distances(crops[sample], groups, args.device)

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_images(folder / "grey", crops, args.count)
        write_dictionary(folder / "dictionary.npz", groups)
        options = ["--model", "cbcl", "--dictionary", f"{folder}/dictionary.npz"]
        ours = time_hmax(folder / "grey", options, args)
        features = torch.from_numpy(np.load(folder / "grey.npz")["c2"][sample])
        error = largest_error(-features.double().log(), exact)
        print(
            f"hmax on {args.device}, {args.threads} thread(s): "
            f"{1 / ours:.1f} images/s, distance error {error:.1e}"
        )
        for precision in args.precisions or (PRECISIONS if args.device == "cuda" else ["float32"]):
            theirs, distances = time_pytorch(crops[sample], groups, args.device, precision)
            print(
                f"{theirs / ours:.1f}x PyTorch in {precision}: {1 / theirs:.2f} images/s, "
                f"distance error {largest_error(distances, exact):.1e}"
            )
        inputs, agreed = {"grey": crops}, []
        for preset in FORMULATIONS if "all" in args.presets else args.presets:
            colour = stages_of(preset)["input"].get("colour", "grey")
            if colour not in inputs:
                inputs[colour] = random_crops(photos[1::2], len(crops), "RGB", rng)
                write_images(folder / colour, inputs[colour], args.count)
            agreed.append(compare_preset(preset, folder / colour, inputs[colour], sample, args))
    return 0 if error < 1e-3 and all(agreed) else 1


if __name__ == "__main__":
    sys.exit(main())
