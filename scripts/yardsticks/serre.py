"""The models that filter one image at many sizes. At their sizes an FFT beats a convolution.

In float32 an FFT loses digits beside black areas, and so does a small distance that is taken as a
difference of large squares. Each model therefore also has a slower formulation in float64.
"""

from collections.abc import Callable, Iterator
from functools import partial, reduce
from itertools import islice

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.fft import irfft2, rfft2

from .layers import gabors, turned_axes, unit_bank
from .presets import Dictionary, Model, Settings, stages_of
from .searches import SEARCHES, Search, least_in, search_by_matrix_product

FrontEnd = Callable[[Tensor], Iterator[Tensor]]
"""Gives S1, a size at a time."""

OPPONENT_SIGNS = ((1, -1, 0), (1, -1, -1), (1, 1, -1), (1, 1, 1))


def spectra_of(bank: Tensor, period: int, dtype: torch.dtype, device: str) -> Tensor:
    """Of filters that are symmetric about their middle, whose spectra are real."""
    side = bank.shape[-1]
    wrapped = F.pad(bank, (0, period - side) * 2).roll((-(side // 2),) * 2, (-2, -1))
    return rfft2(wrapped).real.to(device, dtype)[..., None].repeat_interleave(2, -1)


def correlate(spectrum: Tensor, spectra: Tensor) -> Tensor:
    planes: Tensor = irfft2(torch.view_as_complex(torch.view_as_real(spectrum) * spectra))
    return planes


def clear_borders(planes: Tensor, side: int) -> Tensor:
    half = side // 2
    planes[..., : half + 1, :] = planes[..., -half:, :] = 0
    planes[..., : half + 1] = planes[..., -half:] = 0
    return planes


def normalized_s1(
    banks: list[Tensor], side: int, keep_borders: bool, device: str, dtype: torch.dtype
) -> FrontEnd:
    reach = banks[-1].shape[-1] // 2
    # Windows that wrap around must meet only zeros, unless they are cleared.
    period = -(-(side + reach) // 32) * 32 if keep_borders else side
    spectra = [spectra_of(bank[:, 0], period, dtype, device) for bank in banks]

    def run(images: Tensor) -> Iterator[Tensor]:
        spectrum = rfft2(images, (period, period))
        totals = F.pad(images.double().square(), (reach + 1, reach) * 2).cumsum_(2).cumsum_(3)
        for bank, own in zip(banks, spectra, strict=True):
            n = bank.shape[-1]
            low, high = (slice(at, at + side) for at in (reach - n // 2, reach + n // 2 + 1))
            rows = totals[:, :, high] - totals[:, :, low]
            # A black window's energy is rounding alone. It becomes infinite, and the unit 0.
            energy = F.threshold_((rows[..., high] - rows[..., low]).to(dtype), 1e-9, torch.inf)
            dots = correlate(spectrum, own)[..., :side, :side].abs_().mul_(energy.rsqrt_())
            yield dots if keep_borders else clear_borders(dots, n)

    return run


def opponent_s1(stages: Settings, side: int, device: str, dtype: torch.dtype) -> FrontEnd:
    """Each angle's eight filters are sums of two lobes on three colours."""
    banks = [bank[:, 0] for bank in banks_of(stages["s1"]["gabor"])]
    lobes = [torch.stack([bank.clamp(min=0), bank.clamp(max=0)], 1) for bank in banks]
    lobes = [pair / torch.linalg.matrix_norm(pair, 2, keepdim=True) for pair in lobes]
    spectra = [spectra_of(pair[:, :, None], side, dtype, device) for pair in lobes]
    signs = torch.tensor(OPPONENT_SIGNS, device=device)
    signs = torch.cat([signs, -signs])
    mix = torch.cat([signs > 0, signs < 0], 1).to(dtype)
    edges = [
        spectra_of(bank[:, None] * (bank[0].numel() - 1) ** 0.5, side, dtype, device)
        for bank in banks
    ]
    is_double = "edges" in stages
    floor = stages["opponents" if is_double else "s1"]["normalize"]

    def run(images: Tensor) -> Iterator[Tensor]:
        spectrum = rfft2(images * 2 - 1)[:, None, None]
        for bank, first, second in zip(banks, spectra, edges, strict=True):
            dots = (mix @ correlate(spectrum, first).flatten(2, 3).flatten(3)).relu_()
            squares = dots.square().mean(1 if is_double else 2, keepdim=True)
            dots *= squares.add_(floor["constant"] ** 2).rsqrt_()
            maps = clear_borders(dots.unflatten(3, (side, side)), bank.shape[-1])
            if is_double:
                on, off = correlate(rfft2(maps), second).relu_().chunk(2, 2)
                maps = on.square().addcmul_(off, off).sqrt_()
            yield maps.flatten(1, 2)

    return run


def banks_of(gabor: Settings) -> list[Tensor]:
    scales = zip(gabor["size"], gabor["wavelength"], gabor["sigma"], strict=True)
    return [gabors(*scale, gabor["orientations"]) for scale in scales]


def c1_bands(s1: Iterator[Tensor], c1: Settings) -> list[Tensor]:
    scales = c1["scales"] if isinstance(c1["scales"], list) else [c1["scales"]] * len(c1["size"])
    bands = []
    for count, size, step in zip(scales, c1["size"], c1["step"], strict=True):
        best = reduce(torch.maximum, islice(s1, count))
        beyond = size - (c1["layout"] != "cover_end")
        rows = F.pad(best, (0, 0, 0, beyond)).unfold(2, size, step).amax(4)
        bands.append(F.max_pool2d(F.pad(rows, (0, beyond)), (1, size), (1, step)))
    return bands


def distance_models(
    stages: Settings, front_in: Callable[[torch.dtype], FrontEnd], device: str
) -> list[Model]:
    dictionary = Dictionary(stages["s2"], device)

    def model(dtype: torch.dtype, search: Search) -> Model:
        front, groups = front_in(dtype), [group.to(dtype) for group in dictionary.groups]

        def run(images: Tensor) -> Tensor:
            bands, least = c1_bands(front(images.to(dtype)), stages["c1"]), []
            for group in groups:
                margins = ((group.shape[-1] - 1) // 2, group.shape[-1] // 2) * 2
                least.append(least_in([F.pad(band, margins) for band in bands], group, search))
            squares = torch.cat(least, 1)[:, dictionary.order]
            return squares.sqrt_() if stages["s2"]["response"] == "distance" else squares

        return run

    quick = [model(torch.float32, search) for search in SEARCHES]
    return [*quick, model(torch.float64, search_by_matrix_product)]


def grey(preset: str, side: int, device: str) -> list[Model]:
    stages = stages_of(preset)
    banks = banks_of(stages["s1"]["gabor"])
    return distance_models(stages, partial(normalized_s1, banks, side, False, device), device)


def colour(preset: str, side: int, device: str) -> list[Model]:
    stages = stages_of(preset)
    return distance_models(stages, partial(opponent_s1, stages, side, device), device)


def second_derivatives(side: int, sigma: float, degrees: list[float]) -> Tensor:
    axes = [[axis / sigma for axis in turned_axes(side, angle)] for angle in degrees]
    return unit_bank([(u**2 - 1) * torch.exp(-(u**2 + v**2) / 2) for u, v in axes])


def least_combinations(band: Tensor) -> Tensor:
    """Each of the 256 distances is the sum of one of 16 upper terms and one of 16 lower ones."""
    gaps = (band - 1).square_()
    pairs = (gaps[:, None, :, :, :-2] + gaps[:, :, None, :, 2:]).flatten(1, 2)
    upper, lower = pairs[:, :, :-2].flatten(2), pairs[:, :, 2:].flatten(2)
    return torch.cat([(upper + term).amin(2) for term in lower.split(1, 1)], 1)


def riesenhuber(preset: str, side: int, device: str) -> list[Model]:
    stages = stages_of(preset)
    gabor = stages["s1"]["gabor"]
    scales = zip(gabor["size"], gabor["sigma"], strict=True)
    banks = [second_derivatives(*scale, gabor["orientations"]) for scale in scales]

    def run(front: FrontEnd, dtype: torch.dtype, images: Tensor) -> Tensor:
        bands = c1_bands(front(images.to(dtype)), stages["c1"])
        return reduce(torch.minimum, map(least_combinations, bands)).mul_(-0.5).exp_()

    return [
        partial(run, normalized_s1(banks, side, True, device, dtype), dtype)
        for dtype in (torch.float32, torch.float64)
    ]
