"""Each preset in lean PyTorch, for square images: the yardsticks of compare_pytorch.py.

A model takes [batch, 1, side, side] in 0..1 to the preset's C2, with its built-in dictionary. All
that depends on the side alone is worked out beforehand.
"""

import json
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
import torch_cbcl
from torch import Tensor
from torch_cbcl import Search

ROOT = Path(__file__).resolve().parents[1]
Model = Callable[[Tensor], Tensor]
Settings = dict[str, Any]


class Dictionary:
    def __init__(self, name: str, device: str) -> None:
        with np.load(ROOT / f"data/dictionaries/{name}.npz") as file:
            self.arrays = dict(file)
        shapes = self.arrays["shapes"]
        flat = np.split(self.arrays["values"], shapes.prod(1).cumsum()[:-1])
        self.members = [np.flatnonzero(shapes[:, 1] == side) for side in np.unique(shapes[:, 1])]
        self.groups = [
            torch.tensor(np.stack([flat[i].reshape(shapes[i]) for i in members]), device=device)
            for members in self.members
        ]
        # From the order of the groups to that of the file.
        self.order = torch.tensor(np.concatenate(self.members).argsort(), device=device)


class Axis(NamedTuple):
    """The units of a band, in the pixels of the frame."""

    size: int
    origin: float
    spacing: float

    def within(self, centre: float, radius: float) -> range:
        middle, reach = (centre - self.origin) / self.spacing, radius / self.spacing + 0.001
        return range(max(0, math.ceil(middle - reach)), min(self.size, int(middle + reach + 1)))


def stages_of(preset: str) -> Settings:
    stages = json.loads((ROOT / f"configs/{preset}.json").read_text())["stages"]
    return {stage["name"]: stage for stage in stages}


def cubic_matrix(pixels: int, first: float, step: float, count: int) -> Tensor:
    """[count, pixels]: antialiased cubic samples from `first` on, with the edge repeated."""
    stretch = max(step, 1)
    taps = math.ceil(4 * stretch - 1e-9)
    centres = first + step * np.arange(count)[:, None] - 0.5
    index = np.ceil(centres - taps / 2 - 0.001).astype(int) + np.arange(taps)
    t = np.abs(index - centres) / stretch
    weights = np.where(t <= 1, (1.5 * t - 2.5) * t * t + 1, ((2.5 - t / 2) * t - 4) * t + 2)
    weights *= t <= 2
    matrix = np.zeros((count, pixels))
    place = np.arange(count)[:, None], index.clip(0, pixels - 1)
    np.add.at(matrix, place, weights / weights.sum(1, keepdims=True))
    return torch.tensor(matrix, dtype=torch.float32)


def centred_levels(pixels: int, frame: int, c0: Settings) -> list[tuple[Axis, Tensor]]:
    levels = []
    for spacing in (c0["factor"] ** k for k in range(c0["scales"])):
        count = 2 * int(frame / spacing / 2 + 1e-9)
        origin = frame / 2 - (count - 1) / 2 * spacing
        matrix = cubic_matrix(pixels, origin * pixels / frame, spacing * pixels / frame, count)
        levels.append((Axis(count, origin, spacing), matrix))
    return levels


def resample(images: Tensor, matrix: Tensor) -> Tensor:
    return (matrix @ images @ matrix.T).clamp_(0, 1)


def inhibit(cells: Tensor, stage: Settings) -> Tensor:
    if "inhibit" not in stage:
        return cells
    low, high = cells.aminmax(dim=1, keepdim=True)
    return cells * (cells >= low + stage["inhibit"] * (high - low))


def cbcl(preset: str, _side: int, search: Search, device: str) -> Model:
    bank, dictionary = torch_cbcl.gabor_bank().to(device), Dictionary("cbcl", device)
    gain = 1 / (2 * stages_of(preset)["s2"]["sigma"] ** 2)

    def run(images: Tensor) -> Tensor:
        bands = torch_cbcl.c1_bands(images, bank)
        least = [torch_cbcl.least_in(bands, group, search) for group in dictionary.groups]
        return torch.cat(least, 1)[:, dictionary.order].mul_(-gain).exp_()

    return run


def serre(preset: str, _side: int, search: Search, device: str) -> Model:
    stages, dictionary = stages_of(preset), Dictionary(preset, device)
    gabor = stages["s1"]["gabor"]
    banks = [
        torch_cbcl.gabors(*scale, gabor["orientations"]).float().to(device)
        for scale in zip(gabor["size"], gabor["wavelength"], gabor["sigma"], strict=True)
    ]

    def s1(images: Tensor, bank: Tensor) -> Tensor:
        half = bank.shape[-1] // 2
        inner = torch_cbcl.normalized_dots(images[..., 1:, 1:], bank, 1e-30)
        return F.pad(inner, (half + 1, half) * 2)

    def run(images: Tensor) -> Tensor:
        bands = []
        for b, (size, step) in enumerate(
            zip(stages["c1"]["size"], stages["c1"]["step"], strict=True)
        ):
            both = torch.maximum(s1(images, banks[2 * b]), s1(images, banks[2 * b + 1]))
            rows = F.max_pool2d(F.pad(both, (0, size - 1) * 2), (size, 1), (step, 1))
            bands.append(F.max_pool2d(rows, (1, size), (1, step)))
        least = []
        for group in dictionary.groups:
            margins = ((group.shape[-1] - 1) // 2, group.shape[-1] // 2) * 2
            least.append(torch_cbcl.least_in([F.pad(b, margins) for b in bands], group, search))
        return torch.cat(least, 1)[:, dictionary.order]

    return run


class MutchFrontEnd:
    def __init__(self, stages: Settings, side: int, device: str) -> None:
        self.stages = stages
        self.frame = int(stages["c0"]["frame"].split("x")[0])
        gabor, size, step = stages["s1"]["gabor"], stages["c1"]["size"], stages["c1"]["step"]
        angles = [180 * i / gabor["orientations"] for i in range(gabor["orientations"])]
        bank = torch_cbcl.gabors(gabor["size"], gabor["wavelength"], gabor["sigma"], angles)
        self.bank = bank.float().to(device)
        levels = centred_levels(side, self.frame, stages["c0"])
        self.matrices = [matrix.to(device) for _, matrix in levels]
        half = gabor["size"] // 2
        s1 = [Axis(a.size - 2 * half, a.origin + half * a.spacing, a.spacing) for a, _ in levels]

        def windows(pooled: Axis, source: Axis, radius: float) -> Tensor:
            centres = pooled.origin + pooled.spacing * np.arange(pooled.size)
            spans = [source.within(centre, radius) for centre in centres]
            longest = max(map(len, spans))
            index = [[span[min(i, len(span) - 1)] for i in range(longest)] for span in spans]
            return torch.tensor(index, device=device)

        self.axes, self.windows = [], []
        for fine, coarse in zip(s1, s1[1:], strict=False):
            count = (fine.size - size) // step + 1
            count -= (fine.size - size - (count - 1) * step) % 2
            spacing = step * fine.spacing
            axis = Axis(count, self.frame / 2 - (count - 1) / 2 * spacing, spacing)
            self.axes.append(axis)
            self.windows.append([windows(axis, s, size / 2 * fine.spacing) for s in (fine, coarse)])

    def __call__(self, images: Tensor) -> list[Tensor]:
        levels = [resample(images, matrix) for matrix in self.matrices]
        dots = [torch_cbcl.normalized_dots(level, self.bank, 1e-30) for level in levels]
        s1 = [inhibit(cells, self.stages["s1"]) for cells in dots]
        bands = []
        for b, windows in enumerate(self.windows):
            pooled = [s1[b + i][:, :, w].amax(3)[..., w].amax(4) for i, w in enumerate(windows)]
            bands.append(inhibit(torch.maximum(*pooled), self.stages["c1"]))
        return bands


def local_search(
    front: MutchFrontEnd, group: Tensor, origins: Any, least_side: int
) -> Callable[[list[Tensor]], Tensor]:
    """Gathers the one channel of each cell, of just the windows near each prototype's origin."""
    depth, side, c2 = group.shape[1], group.shape[-1], front.stages["c2"]
    starts = np.cumsum([0] + [depth * axis.size**2 for axis in front.axes])
    lead = (side - least_side + 1) // 2
    windows = []
    for member, (band, *place) in enumerate(origins):
        for b, (size, origin, spacing) in enumerate(front.axes):
            if abs(b - band) > c2["scale_radius"]:
                continue
            corners = Axis(
                size - side + 1, origin + ((least_side - 1) / 2 + lead) * spacing, spacing
            )
            ys, xs = (
                corners.within(float(p) * front.frame, c2["radius"] * front.frame) for p in place
            )
            windows += [(member, starts[b] + y * size + x, size) for y in ys for x in xs]
    members, firsts, sizes = torch.tensor(windows, device=group.device).T
    values, channels = (part[members] for part in group.max(1))
    cells, sizes = torch.arange(side, device=group.device), sizes[:, None, None]
    index = (firsts[:, None, None] + (channels * sizes + cells[:, None]) * sizes + cells).int()

    def run(bands: list[Tensor]) -> Tensor:
        rows = []
        for flat in torch.cat([band.flatten(1) for band in bands], 1):
            gaps = flat.index_select(0, index.flatten()).view_as(values).sub_(values)
            least = flat.new_full((len(group),), math.inf)
            rows.append(least.scatter_reduce_(0, members, gaps.square_().sum((1, 2)), "amin"))
        return torch.stack(rows)

    return run


def mutch(preset: str, side: int, search: Search, device: str) -> Model:
    stages, dictionary = stages_of(preset), Dictionary(preset, device)
    front, s2 = MutchFrontEnd(stages, side, device), stages["s2"]

    def search_for(group: Tensor, members: Any) -> Callable[[list[Tensor]], Tensor]:
        if "radius" in stages["c2"]:
            origins = dictionary.arrays["origins"][members]
            return local_search(front, group, origins, dictionary.groups[0].shape[-1])
        fit = sum(axis.size >= group.shape[-1] for axis in front.axes)
        return lambda bands: torch_cbcl.least_in(bands[:fit], group, search)

    searches = list(map(search_for, dictionary.groups, dictionary.members))
    sigmas = [s2["sigma"] * group.shape[-1] / s2["size_correction"] for group in dictionary.groups]

    def run(images: Tensor) -> Tensor:
        bands = front(images)
        scaled = [find(bands) / (-2 * s**2) for find, s in zip(searches, sigmas, strict=True)]
        return torch.cat(scaled, 1)[:, dictionary.order].exp_()

    return run


def grid_maxima(responses: Tensor, grids: list[int]) -> Tensor:
    """From [batch, y, x, filters] to [batch, cells, filters], with one pass over the responses."""
    size = responses.shape[1]
    cuts = [[(2 * i * size + grid) // (2 * grid) for i in range(grid + 1)] for grid in grids]
    edges = sorted({cut for own in cuts for cut in own})

    def pool(values: Tensor, bounds: list[int]) -> Tensor:
        for axis in (1, 2):
            parts = values.tensor_split(bounds[1:-1], axis)
            values = torch.stack([part.amax(axis) for part in parts], axis)
        return values

    pieces = pool(responses, edges)
    return torch.cat([pool(pieces, list(map(edges.index, own))).flatten(1, 2) for own in cuts], 1)


def spatial(preset: str, side: int, _search: Search, device: str) -> Model:
    stages, dictionary = stages_of(preset), Dictionary(preset, device)
    frame = json.loads((ROOT / f"configs/{preset}.json").read_text())["input"]["resize"]
    s1, c1, s2, grids = stages["s1"], stages["c1"], stages["s2"], stages["c2"]["grids"]
    gabor, (group,) = s1["gabor"], dictionary.groups
    angles = [180 * i / gabor["orientations"] for i in range(gabor["orientations"])]
    shape = gabor["size"], gabor["wavelength"], gabor["sigma"]
    bank = torch_cbcl.gabors(*shape, angles, gabor["aspect"], gabor["phase"]).float().to(device)
    shrink = cubic_matrix(side, side / frame / 2, side / frame, frame).to(device)
    half = gabor["size"] // 2
    # The mirrored border is part of each level's matrix.
    matrices = [
        torch.cat([matrix[:half].flip(0), matrix, matrix[-half:].flip(0)]).to(device)
        for _, matrix in centred_levels(frame, frame, stages["c0"])
    ]
    filters = group.flatten(1).T.contiguous()
    name = "x".join(map(str, group.shape[1:]))
    mean, whitening = (
        torch.tensor(dictionary.arrays[f"whitening_{part}_{name}"], device=device)
        for part in ("mean", "matrix")
    )

    def run_band(level: Tensor) -> Tensor:
        dots = torch_cbcl.normalized_dots(level, bank, s1["epsilon"])
        offset = c1["power_offset"]
        cells = F.max_pool2d(dots, c1["size"], c1["step"]).add_(offset).sqrt_().sub_(offset**0.5)
        windows = F.unfold(cells, group.shape[-1], padding=group.shape[-1] // 2).transpose(1, 2)
        windows = windows - windows.mean(2, keepdim=True)
        windows /= windows.norm(dim=2, keepdim=True) + s2["contrast"]
        whitened = (windows - mean) @ whitening.T
        whitened *= whitened.square().sum(2, keepdim=True).add_(s2["epsilon"]).rsqrt_()
        return grid_maxima((whitened @ filters).unflatten(1, cells.shape[2:]), grids)

    def run(images: Tensor) -> Tensor:
        small = resample(images, shrink)
        best = torch.stack([run_band(resample(small, matrix)) for matrix in matrices]).amax(0)
        parts = best.split([grid * grid for grid in grids], 1)
        return torch.cat([part.transpose(1, 2).flatten(1) for part in parts], 1)

    return run


MODELS = {
    "standard": cbcl,
    "cbcl": cbcl,
    "serre2007": serre,
    "mutch2008-base": mutch,
    "mutch2008": mutch,
    "spatial": spatial,
}
