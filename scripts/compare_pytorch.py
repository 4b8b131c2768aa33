#!/usr/bin/env python3
"""Time hmax beside a lean PyTorch version of the cbcl model, and check that they agree.

The workload is 256 x 256 crops of photographs and equally many prototypes of sides 4, 8, 12 and 16,
cut from other photographs. hmax is timed as a whole process, from PNG files to an .npz. PyTorch is
timed warm, on decoded images, with the fastest of three formulations: in float32, and on a GPU also
with TF32 and with S2 in fp16. Each error is the largest of a squared distance, against float64.
With --presets, each is also timed on the same images beside a PyTorch version of that preset.
Needs numpy, pillow and torch.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import torch
import torch_cbcl
import torch_presets
from numpy.typing import NDArray
from PIL import Image
from torch import Tensor

ROOT = Path(__file__).resolve().parents[1]
SIDE = 256
SIZES = (4, 8, 12, 16)
BATCH = {"cpu": 1, "cuda": 64}
BASELINE_BATCHES = 6
DISTINCT_CROPS = 1024
PRECISIONS = {"float32": torch.float32, "tf32": torch.float32, "fp16": torch.float16}
Crops = NDArray[np.uint8]


def random_crops(photos: list[Path], count: int, rng: np.random.Generator) -> Crops:
    crops = np.empty((count, SIDE, SIDE), np.uint8)
    for crop in crops:
        photo = Image.open(photos[rng.integers(len(photos))]).convert("L")
        side = int(min(photo.size) * rng.uniform(0.8, 1))
        x, y = (int(rng.integers(length - side + 1)) for length in photo.size)
        crop[:] = photo.resize((SIDE, SIDE), Image.Resampling.BICUBIC, (x, y, x + side, y + side))
    return crops


def as_batch(crops: Crops, device: str) -> Tensor:
    return torch.from_numpy(crops).to(device)[:, None] / 255


def imprint(crops: Crops, per_size: int, rng: np.random.Generator) -> list[Tensor]:
    bands = torch_cbcl.c1_bands(as_batch(crops, "cpu"), torch_cbcl.gabor_bank())

    def cut(size: int) -> Tensor:
        band = bands[rng.integers(len(bands))]
        y, x = rng.integers(band.shape[-1] - size + 1, size=2)
        return band[rng.integers(len(band)), :, y : y + size, x : x + size]

    return [torch.stack([cut(size) for _ in range(per_size)]) for size in SIZES]


def exact_distances(crops: Crops, groups: list[Tensor], device: str) -> Tensor:
    bank = torch_cbcl.gabor_bank().to(device, torch.float64)
    groups = [group.to(device, torch.float64) for group in groups]
    search = torch_cbcl.search_by_matrix_product
    images = as_batch(crops, device).double().split(min(BATCH[device], 8))
    return torch.cat([torch_cbcl.least_distances(some, bank, groups, search) for some in images])


def largest_error(distances: Tensor, exact: Tensor) -> float:
    """Of squared distances, because exp(-d) would hide the error of a poor match."""
    return float(((distances - exact).abs() / exact.clamp(min=1)).max())


def time_fastest(
    formulations: list[Callable[[Tensor], Tensor]], crops: Crops, device: str
) -> tuple[float, Tensor]:
    """Seconds an image of the fastest, and its results."""
    runs = []
    for run in formulations:
        seconds, results = [], []
        for images in as_batch(crops, device).split(BATCH[device]):
            began = time.perf_counter()
            results.append(run(images).cpu())
            seconds.append((time.perf_counter() - began) / len(images))
        runs.append((float(np.median(seconds[1:])), torch.cat(results)))
    return min(runs, key=lambda run: run[0])


def allow_tf32(allowed: bool) -> None:
    torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = allowed


def time_pytorch(
    crops: Crops, groups: list[Tensor], device: str, precision: str
) -> tuple[float, Tensor]:
    """Seconds an image of the fastest formulation, and its squared distances."""
    allow_tf32(precision != "float32")
    bank = torch_cbcl.gabor_bank().to(device)
    groups = [group.to(device, PRECISIONS[precision]) for group in groups]
    run = partial(torch_cbcl.least_distances, bank=bank, groups=groups)
    return time_fastest([partial(run, search=s) for s in torch_cbcl.SEARCHES], crops, device)


def write_workload(folder: Path, crops: Crops, count: int, groups: list[Tensor]) -> None:
    """The crops repeat, as links, until there are `count` files."""
    (folder / "images").mkdir()
    paths = [folder / "images" / f"{index:06}.png" for index in range(count)]
    for crop, path in zip(crops, paths, strict=False):
        Image.fromarray(crop).save(path, compress_level=1)
    for earlier, path in zip(paths, paths[len(crops) :], strict=False):
        os.link(earlier, path)
    np.savez(
        folder / "dictionary.npz",
        shapes=np.array([p.shape for group in groups for p in group], np.int32),
        values=torch.cat([group.flatten() for group in groups]).numpy(),
    )


def time_hmax(folder: Path, options: list[str], args: argparse.Namespace) -> float:
    """Seconds an image. Leaves the features in the folder."""
    program = str(args.hmax.absolute())  # As a Path, ./hmax would be looked up on the PATH.
    command = [program, "extract", str(folder / "images"), "-o", str(folder / "out.npz")]
    command += ["--device", args.device, "--threads", str(args.threads), "--quiet", *options]
    (folder / "out.npz").unlink(missing_ok=True)
    began = time.perf_counter()
    subprocess.run(command, check=True)
    return (time.perf_counter() - began) / int(args.count)


def compare_preset(
    preset: str, folder: Path, crops: Crops, sample: NDArray[np.int_], args: argparse.Namespace
) -> bool:
    """Prints the ratio on the preset's own work, and returns whether the features agree."""
    allow_tf32(False)
    make = torch_presets.MODELS[preset]
    models = [make(preset, SIDE, search, args.device) for search in torch_cbcl.SEARCHES]
    theirs, expected = time_fastest(models, crops[sample], args.device)
    ours = time_hmax(folder, ["--model", preset], args)
    features = torch.from_numpy(np.load(folder / "out.npz")["c2"][sample])
    errors = (features - expected).abs() / expected.abs().clamp(min=1)
    agreeing = float((errors <= 1e-4).double().mean())
    print(
        f"{preset}: {theirs / ours:.1f}x PyTorch, "
        f"{1 / ours:.1f} against {1 / theirs:.2f} images/s; {agreeing:.2%} of the values "
        f"within 1e-4, largest error {float(errors.max()):.1e}"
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
        "--presets", nargs="+", default=[], choices=tuple(torch_presets.MODELS), help="also these"
    )
    return parser.parse_args()


def main() -> int:
    args = parse_arguments()
    torch.set_num_threads(args.threads)
    torch.backends.cudnn.benchmark = True
    photos = sorted(p for p in args.photos.rglob("*") if p.suffix in (".jpg", ".png"))
    if len(photos) < 2:
        sys.exit(f"{args.photos} needs at least two .jpg or .png files")
    rng = np.random.default_rng(args.seed)
    groups = imprint(random_crops(photos[::2], 32, rng), args.prototypes // len(SIZES), rng)
    crops = random_crops(photos[1::2], min(args.count, DISTINCT_CROPS), rng)
    sample = np.linspace(0, len(crops) - 1, BATCH[args.device] * BASELINE_BATCHES).astype(int)
    exact = exact_distances(crops[sample], groups, args.device)

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_workload(folder, crops, args.count, groups)
        ours = time_hmax(
            folder, ["--model", "cbcl", "--dictionary", f"{folder}/dictionary.npz"], args
        )
        features = torch.from_numpy(np.load(folder / "out.npz")["c2"][sample])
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
        agreed = [compare_preset(preset, folder, crops, sample, args) for preset in args.presets]
    return 0 if error < 1e-3 and all(agreed) else 1


if __name__ == "__main__":
    sys.exit(main())
