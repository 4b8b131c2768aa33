"""The cbcl model."""

from functools import cache, partial

import torch
import torch.nn.functional as F
from torch import Tensor

from .layers import gabors, normalized_dots
from .presets import Dictionary, Model, stages_of
from .searches import SEARCHES, Search, least_in

FACTOR = 1.113


def gabor_bank() -> Tensor:
    return gabors(7, 3.5, 2.8, (90, -45, 0, 45)).round(decimals=4).float()


# The tables are made once, because a copy to the GPU would stall it.
@cache
def neighbours(length: int, device: torch.device, dtype: torch.dtype) -> tuple[Tensor, ...]:
    """For each pixel of a shrunk axis: the pixels before and after it, and the latter's weight."""
    position = torch.arange(int(length / FACTOR + 0.5), dtype=torch.float64) * FACTOR
    low = position.floor().long().to(device)
    return low, (low + 1).clamp(max=length - 1), position.frac().to(device, dtype)


@cache
def stretch(coarse: int, fine: int, device: torch.device) -> Tensor:
    return torch.arange(fine, device=device) * coarse // fine


def shrink(images: Tensor, axis: int) -> Tensor:
    low, high, weight = neighbours(images.shape[axis], images.device, images.dtype)
    weight = weight.view([-1] + [1] * (3 - axis))
    return torch.lerp(images.index_select(axis, low), images.index_select(axis, high), weight)


def low_and_span(images: Tensor) -> tuple[Tensor, Tensor]:
    low = images.amin((2, 3), keepdim=True)
    return low, images.amax((2, 3), keepdim=True) - low + 1e-6


def c1_bands(images: Tensor, bank: Tensor) -> list[Tensor]:
    """From [batch, 1, y, x] in 0..1 to six bands of [batch, 4, y, x]."""
    low, span = low_and_span(images)
    s1 = []
    for _ in range(12):
        s1.append(normalized_dots(images, bank, 1e-6))
        images = shrink(shrink(images, 2), 3)
        new_low, new_span = low_and_span(images)
        images = (images - new_low) * (span / new_span) + low
    bands = []
    for fine, coarse in zip(s1[::2], s1[1::2], strict=True):
        for axis in (2, 3):
            index = stretch(coarse.shape[axis], fine.shape[axis], fine.device)
            coarse = coarse.index_select(axis, index)
        bands.append(F.max_pool2d(torch.maximum(fine, coarse), 8, 3))
    return bands


def least_distances(images: Tensor, bank: Tensor, groups: list[Tensor], search: Search) -> Tensor:
    """[batch, prototypes] on the host; C2 is exp of minus this."""
    bands = c1_bands(images, bank)
    return torch.cat([least_in(bands, group, search) for group in groups], 1).cpu()


def models(preset: str, _side: int, device: str) -> list[Model]:
    s2 = stages_of(preset)["s2"]
    bank, dictionary = gabor_bank().to(device), Dictionary(s2, device)

    def run(search: Search, images: Tensor) -> Tensor:
        bands = c1_bands(images, bank)
        least = [least_in(bands, group, search) for group in dictionary.groups]
        return torch.cat(least, 1)[:, dictionary.order].mul_(-0.5 / s2["sigma"] ** 2).exp_()

    return [partial(run, search) for search in SEARCHES]
