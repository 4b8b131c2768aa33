"""The cbcl model in lean PyTorch: the yardstick of compare_pytorch.py."""

import math
from collections.abc import Callable, Sequence
from functools import cache

import torch
import torch.nn.functional as F
from torch import Tensor

FACTOR = 1.113
Search = Callable[[Tensor, Tensor], Tensor]


def gabors(
    side: int,
    wavelength: float,
    sigma: float,
    degrees: Sequence[float],
    aspect: float = 0.3,
    phase: float = 0,
) -> Tensor:
    """[orientations, 1, side, side] in float64."""
    places = torch.arange(side, dtype=torch.float64) - (side - 1) / 2
    row, column = torch.meshgrid(places, places, indexing="ij")
    filters = []
    for angle in map(math.radians, degrees):
        u = column * math.cos(angle) - row * math.sin(angle)
        v = column * math.sin(angle) + row * math.cos(angle)
        g = torch.exp(-(u**2 + (aspect * v) ** 2) / (2 * sigma**2))
        g *= torch.cos(2 * math.pi * u / wavelength - math.radians(phase))
        g *= torch.hypot(row, column) <= side / 2
        g -= g.mean()
        filters.append(g / g.norm())
    return torch.stack(filters)[:, None]


def gabor_bank() -> Tensor:
    return gabors(7, 3.5, 2.8, (90, -45, 0, 45)).round(decimals=4).float()


def normalized_dots(images: Tensor, bank: Tensor, epsilon: float) -> Tensor:
    side = bank.shape[-1]
    energy = F.avg_pool2d(images * images, (1, side), 1, divisor_override=1)
    energy = F.avg_pool2d(energy, (side, 1), 1, divisor_override=1)
    return F.conv2d(images, bank).abs_() * (energy + epsilon).rsqrt_()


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


def search_by_convolution(band: Tensor, weights: Tensor) -> Tensor:
    """The least of |window|^2 + window . weights in a band."""
    band = band.contiguous(memory_format=torch.channels_last)
    squares = (band * band).sum(1, keepdim=True)
    energy = F.avg_pool2d(squares, weights.shape[-1], 1, divisor_override=1)
    return F.conv2d(band, weights).add_(energy).amin((2, 3))


def search_by_matrix_product(band: Tensor, weights: Tensor) -> Tensor:
    windows = F.unfold(band, weights.shape[-1]).transpose(1, 2)
    energy = (windows * windows).sum(2, keepdim=True)
    return (windows @ weights.flatten(1).T).add_(energy).amin(1)


def search_by_augmented_product(band: Tensor, weights: Tensor) -> Tensor:
    """The energy is one more column of the product, which saves a pass over the scores. Seven
    columns of zeros keep the length a multiple of 8, as tensor cores need."""
    size = weights.shape[-1]
    energy = F.avg_pool2d((band * band).sum(1, keepdim=True), size, 1, divisor_override=1)
    windows = torch.cat([F.unfold(band, size), F.pad(energy.flatten(2), (0, 0, 0, 7))], 1)
    columns = F.pad(F.pad(weights.flatten(1), (0, 1), value=1), (0, 7))
    return (windows.transpose(1, 2) @ columns.T).amin(1)


SEARCHES: tuple[Search, ...] = (
    search_by_convolution,
    search_by_matrix_product,
    search_by_augmented_product,
)


def least_in(bands: list[Tensor], group: Tensor, search: Search) -> Tensor:
    """Each prototype's least squared distance, in the type of `bands`. S2 has that of `group`."""
    weights = -2 * group
    least = torch.stack([search(band.to(group.dtype), weights) for band in bands]).amin(0)
    return (least + group.to(bands[0].dtype).square().sum((1, 2, 3))).clamp_(min=0)


def least_distances(images: Tensor, bank: Tensor, groups: list[Tensor], search: Search) -> Tensor:
    """[batch, prototypes] on the host; C2 is exp of minus this."""
    bands = c1_bands(images, bank)
    return torch.cat([least_in(bands, group, search) for group in groups], 1).cpu()
