"""Pyramids and Gabor filters."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from .presets import Settings


class Axis(NamedTuple):
    """The units of a band, in the pixels of the frame."""

    size: int
    origin: float
    spacing: float

    def within(self, centre: float, radius: float) -> range:
        middle, reach = (centre - self.origin) / self.spacing, radius / self.spacing + 0.001
        return range(max(0, math.ceil(middle - reach)), min(self.size, int(middle + reach + 1)))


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


def turned_axes(side: int, degrees: float) -> tuple[Tensor, Tensor]:
    """Across and along the stripes, in float64."""
    places = torch.arange(side, dtype=torch.float64) - (side - 1) / 2
    row, column = torch.meshgrid(places, places, indexing="ij")
    cosine, sine = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return column * cosine - row * sine, column * sine + row * cosine


def unit_bank(planes: list[Tensor]) -> Tensor:
    """[filters, 1, side, side], each of zero mean and unit length."""
    centred = [plane - plane.mean() for plane in planes]
    return torch.stack([plane / plane.norm() for plane in centred])[:, None]


def gabors(
    side: int,
    wavelength: float,
    sigma: float,
    degrees: Sequence[float],
    aspect: float = 0.3,
    phase: float = 0,
) -> Tensor:
    planes = []
    for u, v in (turned_axes(side, angle) for angle in degrees):
        envelope = torch.exp(-(u**2 + (aspect * v) ** 2) / (2 * sigma**2))
        stripes = torch.cos(2 * math.pi * u / wavelength - math.radians(phase))
        planes.append(envelope * stripes * (torch.hypot(u, v) <= side / 2))
    return unit_bank(planes)


def bank_of(gabor: Settings, device: str) -> Tensor:
    """Of a stage that has one size, and a number of orientations."""
    angles = [180 * i / gabor["orientations"] for i in range(gabor["orientations"])]
    shape = {key: gabor[key] for key in ("aspect", "phase") if key in gabor}
    bank = gabors(gabor["size"], gabor["wavelength"], gabor["sigma"], angles, **shape)
    return bank.float().to(device)


def normalized_dots(images: Tensor, bank: Tensor, epsilon: float) -> Tensor:
    side = bank.shape[-1]
    energy = F.avg_pool2d(images * images, (1, side), 1, divisor_override=1)
    energy = F.avg_pool2d(energy, (side, 1), 1, divisor_override=1)
    return F.conv2d(images, bank).abs_() * (energy + epsilon).rsqrt_()
