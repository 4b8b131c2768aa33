"""Three ways to find each prototype's nearest window."""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor

Search = Callable[[Tensor, Tensor], Tensor]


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
