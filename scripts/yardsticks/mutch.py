"""The two models of Mutch and Lowe."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from .layers import Axis, bank_of, centred_levels, normalized_dots, resample
from .presets import Dictionary, Model, Settings, stages_of
from .searches import SEARCHES, Search, least_in


def inhibit(cells: Tensor, stage: Settings) -> Tensor:
    if "inhibit" not in stage:
        return cells
    low, high = cells.aminmax(dim=1, keepdim=True)
    return cells * (cells >= low + stage["inhibit"] * (high - low))


class FrontEnd:
    def __init__(self, stages: Settings, side: int, device: str) -> None:
        self.stages = stages
        self.frame = int(stages["c0"]["frame"].split("x")[0])
        gabor, size, step = stages["s1"]["gabor"], stages["c1"]["size"], stages["c1"]["step"]
        self.bank = bank_of(gabor, device)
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
        dots = [normalized_dots(level, self.bank, 1e-30) for level in levels]
        s1 = [inhibit(cells, self.stages["s1"]) for cells in dots]
        bands = []
        for b, windows in enumerate(self.windows):
            pooled = [s1[b + i][:, :, w].amax(3)[..., w].amax(4) for i, w in enumerate(windows)]
            bands.append(inhibit(torch.maximum(*pooled), self.stages["c1"]))
        return bands


def local_search(
    front: FrontEnd, group: Tensor, origins: Any, least_side: int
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


def model(stages: Settings, side: int, search: Search, device: str) -> Model:
    dictionary = Dictionary(stages["s2"], device)
    front, s2 = FrontEnd(stages, side, device), stages["s2"]

    def search_for(group: Tensor, members: Any) -> Callable[[list[Tensor]], Tensor]:
        if "radius" in stages["c2"]:
            origins = dictionary.arrays["origins"][members]
            return local_search(front, group, origins, dictionary.groups[0].shape[-1])
        fit = sum(axis.size >= group.shape[-1] for axis in front.axes)
        return lambda bands: least_in(bands[:fit], group, search)

    searches = list(map(search_for, dictionary.groups, dictionary.members))
    sigmas = [s2["sigma"] * group.shape[-1] / s2["size_correction"] for group in dictionary.groups]

    def run(images: Tensor) -> Tensor:
        bands = front(images)
        scaled = [find(bands) / (-2 * s**2) for find, s in zip(searches, sigmas, strict=True)]
        return torch.cat(scaled, 1)[:, dictionary.order].exp_()

    return run


def models(preset: str, side: int, device: str) -> list[Model]:
    stages = stages_of(preset)
    searches = SEARCHES[:1] if "radius" in stages["c2"] else SEARCHES
    return [model(stages, side, search, device) for search in searches]
