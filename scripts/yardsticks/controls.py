"""The control models: GIST, Gabor jets and the Gabor pyramid."""

import math
from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor

from .presets import Model, stages_of

ANGLES = (torch.arange(8, dtype=torch.float64) * math.pi / 8)[:, None, None]


def frequencies(side: int) -> tuple[Tensor, Tensor]:
    """Down and across, in cycles per pixel."""
    line = torch.fft.fftfreq(side, dtype=torch.float64)
    return line[:, None], line[None, :]


def mirrored(images: Tensor, margin: int) -> Tensor:
    for axis in (-1, -2):
        ends = [images.narrow(axis, at, margin).flip(axis) for at in (0, -margin)]
        images = torch.cat([ends[0], images, ends[1]], axis)
    return images


def magnitude(real: Tensor, imaginary: Tensor) -> Tensor:
    """Quicker than the abs of a complex tensor, which guards against overflow."""
    return torch.addcmul(real * real, imaginary, imaginary).sqrt_()


def gist(preset: str, side: int, device: str) -> list[Model]:
    down, across = frequencies(side + 10)
    blur = 2 ** (-(down**2 + across**2) * (side + 10) ** 2 / 16)
    blur = blur[:, : side // 2 + 6].to(device, torch.float32)
    down, across = frequencies(side + 64)
    apart = (torch.atan2(down, across) + ANGLES + math.pi) % math.tau - math.pi
    rings = [torch.hypot(down, across) * n - 1 for n in stages_of(preset)["energy"]["wavelength"]]
    gains = torch.cat([torch.exp(-3.5 * ring**2 - math.tau * apart**2) for ring in rings])
    gains = gains.where(gains > 1e-12, 0).to(device, torch.complex64)  # Denormals are slow.

    def blurred(images: Tensor) -> Tensor:
        result: Tensor = torch.fft.irfft2(torch.fft.rfft2(images) * blur)
        return result

    def run(images: Tensor, at_once: int) -> Tensor:
        grey = images.mean(1, keepdim=True)
        grey = grey - grey.amin((2, 3), keepdim=True)
        detail = mirrored(torch.log1p(255 * grey / grey.amax((2, 3), keepdim=True)), 5)
        detail = detail - blurred(detail)
        plain = (detail / (0.2 + blurred(detail**2).abs().sqrt()))[..., 5:-5, 5:-5]
        spectrum = torch.fft.fft2(mirrored(plain, 32))
        blocks = []
        for some in gains.split(at_once):
            maps = torch.fft.ifft2(spectrum * some)[..., 32:-32, 32:-32]
            sums = magnitude(maps.real, maps.imag).unflatten(2, (4, -1)).mean(3)
            blocks.append(sums.unflatten(3, (4, -1)).mean(4))
        return torch.cat(blocks, 1).transpose(2, 3).flatten(1)

    return [partial(run, at_once=count) for count in (1, 4, 32)]


def gabor_jet(preset: str, side: int, device: str) -> list[Model]:
    wavelengths = stages_of(preset)["energy"]["wavelength"]
    down, across = frequencies(side)

    def bell(x: Tensor, y: Tensor) -> Tensor:
        return torch.exp(-2 * math.pi**2 * (x**2 + y**2))

    gains = torch.cat(
        [bell(across * n - ANGLES.cos(), down * n + ANGLES.sin()) for n in wavelengths]
    )
    gains = (255 * math.tau * gains.where(gains > 1e-12, 0)).to(device, torch.complex64)
    grid = slice(39, 220, 20)

    def by_fft(images: Tensor, at_once: int) -> Tensor:
        """The second pass takes only the columns that are sampled."""
        spectrum = torch.fft.fft2(images - images.mean((2, 3), keepdim=True))
        jets = [
            torch.fft.ifft(torch.fft.ifft(spectrum * some)[..., grid], dim=2)[:, :, grid].abs()
            for some in gains.split(at_once)
        ]
        return torch.cat(jets, 1).permute(0, 2, 3, 1).flatten(1)

    banks = []
    for n in wavelengths:
        line = torch.arange(-int(5.5 * n), int(5.5 * n) + 1, dtype=torch.float64) / n
        turns = math.tau * (line * ANGLES.cos() - line[:, None] * ANGLES.sin())
        envelope = 255 / n**2 * torch.exp(-(line**2 + line[:, None] ** 2) / 2)
        banks.append((envelope * torch.cat([turns.cos(), turns.sin()]))[:, None].float().to(device))

    def by_convolution(images: Tensor) -> Tensor:
        jets = []
        for bank in banks:
            reach = bank.shape[-1] // 2
            wrapped = F.pad(images - 0.5, [reach] * 4, "circular")[..., 39:, 39:]
            pairs = F.conv2d(wrapped[..., : 181 + 2 * reach, : 181 + 2 * reach], bank, stride=20)
            jets.append(magnitude(pairs[:, :8], pairs[:, 8:]))
        return torch.cat(jets, 1).permute(0, 2, 3, 1).flatten(1)

    return [by_convolution, *(partial(by_fft, at_once=count) for count in (2, 8, 40))]


def gabor_pyramid(preset: str, side: int, device: str) -> list[Model]:
    stage = stages_of(preset)["energy"]
    levels = []
    for step in stage["step"]:
        sigma = step * stage["envelope"]
        half = int(sigma * math.sqrt(2 * math.log(100)) + 0.5)
        line = torch.arange(-half, half, dtype=torch.float64) + 0.5
        envelope = torch.exp(-(line**2 + line[:, None] ** 2) / (2 * sigma**2))
        turns = math.tau * (line * ANGLES.sin() + line[:, None] * ANGLES.cos()) / step
        bank = envelope.where(envelope >= 0.01, 0) * torch.cat([turns.cos(), turns.sin()])
        bank = bank / bank.square().sum((1, 2), keepdim=True).sqrt()
        margin = min(half - step // 2, 128 - step)  # The rest would only ever meet zeros.
        kept = slice(half - step // 2 - margin, half + step // 2 + margin)
        levels.append((bank[:, None, kept, kept].float().contiguous().to(device), step, margin))

    def run(images: Tensor, by_product: bool) -> Tensor:
        # PyTorch would leave out the taps beyond the edge, where hmax repeats the last pixel.
        extended = F.pad(images, [side // 64] * 4, "replicate")
        small = F.interpolate(extended, (132, 132), mode="bicubic", antialias=True)
        small = small[..., 2:-2, 2:-2].clamp(0, 1) - 0.5
        values = []
        for bank, step, margin in levels:
            if by_product:
                windows = F.pad(small[:, 0], [margin] * 4).unfold(1, bank.shape[-1], step)
                windows = windows.unfold(2, bank.shape[-1], step).flatten(3)
                pairs = (windows @ bank.flatten(1).T).transpose(1, 2)
            else:
                pairs = F.conv2d(small, bank, stride=step, padding=margin).transpose(1, 3)
            values.append(magnitude(pairs[..., :8], pairs[..., 8:]).flatten(1))
        return torch.cat(values, 1)

    return [partial(run, by_product=choice) for choice in (False, True)]
