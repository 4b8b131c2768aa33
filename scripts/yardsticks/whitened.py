"""The models whose S2 is a dot product with a whitened window."""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor

from .layers import bank_of, centred_levels, cubic_matrix, normalized_dots, resample
from .presets import Dictionary, Model, Settings, stages_of


def root(values: Tensor, stage: Settings) -> Tensor:
    if "power" not in stage:
        return values
    return values.add_(stage["power_offset"]).sqrt_().sub_(stage["power_offset"] ** 0.5)


def local_pool(cells: Tensor, stage: Settings) -> Tensor:
    pool = F.avg_pool2d if stage.get("reduction") == "mean" else F.max_pool2d
    cells = cells.contiguous(memory_format=torch.channels_last)
    return root(pool(cells, stage["size"], stage["step"]), stage)


def matcher(s2: Settings, device: str) -> Model:
    """From [batch, depth, y, x] to [batch, y, x, filters]."""
    dictionary = Dictionary(s2, device)
    (group,) = dictionary.groups
    _, depth, side, _ = group.shape
    filters = group.flatten(1).T.contiguous()
    mean, whitening = (
        torch.tensor(dictionary.arrays[f"whitening_{part}_{depth}x{side}x{side}"], device=device)
        for part in ("mean", "matrix")
    )
    shift = -whitening @ mean
    # Windows are copied quickest with their channels last.
    whitening = whitening.unflatten(1, (depth, -1)).transpose(1, 2).flatten(1)
    margins = (side // 2 if s2["address"] == "zero" else 0,) * 4

    def run(cells: Tensor) -> Tensor:
        views = F.pad(cells, margins).unfold(2, side, 1).unfold(3, side, 1)
        windows = views.permute(0, 2, 3, 4, 5, 1).flatten(3).contiguous()
        windows -= windows.mean(3, keepdim=True)
        windows /= windows.norm(dim=3, keepdim=True).add_(s2["contrast"])
        whitened = F.linear(windows, whitening, shift)
        whitened *= whitened.norm(dim=3, keepdim=True).square_().add_(s2["epsilon"]).rsqrt_()
        responses = whitened @ filters
        if "compete" in s2:
            responses.sub_(responses.amax(3, keepdim=True), alpha=s2["compete"]).relu_()
        return responses

    return run


def pool_grids(
    responses: Tensor, grids: list[int], reduction: Callable[[Tensor, int], Tensor]
) -> Tensor:
    """From [batch, y, x, filters] to [batch, cells, filters], with one pass over the responses."""
    size = responses.shape[1]
    cuts = [[(2 * i * size + grid) // (2 * grid) for i in range(grid + 1)] for grid in grids]
    edges = sorted({cut for own in cuts for cut in own})

    def pool(values: Tensor, bounds: list[int]) -> Tensor:
        for axis in (1, 2):
            parts = values.tensor_split(bounds[1:-1], axis)
            values = torch.stack([reduction(part, axis) for part in parts], axis)
        return values

    pieces = pool(responses, edges)
    return torch.cat([pool(pieces, list(map(edges.index, own))).flatten(1, 2) for own in cuts], 1)


def as_features(cells: Tensor, grids: list[int]) -> Tensor:
    parts = cells.split([grid * grid for grid in grids], 1)
    return torch.cat([part.transpose(1, 2).flatten(1) for part in parts], 1)


def mirrored_pyramid(stages: Settings, side: int, device: str) -> Callable[[Tensor], list[Tensor]]:
    """The border that S1 needs is part of each level's matrix."""
    frame, half = stages["input"]["resize"], stages["s1"]["gabor"]["size"] // 2
    shrink = cubic_matrix(side, side / frame / 2, side / frame, frame).to(device)
    matrices = [
        torch.cat([matrix[:half].flip(0), matrix, matrix[-half:].flip(0)]).to(device)
        for _, matrix in centred_levels(frame, frame, stages["c0"])
    ]

    def run(images: Tensor) -> list[Tensor]:
        small = resample(images, shrink)
        return [resample(small, matrix) for matrix in matrices]

    return run


def front_end(stages: Settings, device: str) -> Model:
    bank = bank_of(stages["s1"]["gabor"], device)
    return lambda level: normalized_dots(level, bank, stages["s1"]["epsilon"])


def spatial(preset: str, side: int, device: str) -> list[Model]:
    stages = stages_of(preset)
    pyramid, grids = mirrored_pyramid(stages, side, device), stages["c2"]["grids"]
    s1, s2 = front_end(stages, device), matcher(stages["s2"], device)

    def run(images: Tensor) -> Tensor:
        bands = (s2(local_pool(s1(level), stages["c1"])) for level in pyramid(images))
        best = torch.stack([pool_grids(band, grids, torch.amax) for band in bands]).amax(0)
        return as_features(best, grids)

    return [run]


def multipath(preset: str, side: int, device: str) -> list[Model]:
    stages = stages_of(preset)
    pyramid, s1 = mirrored_pyramid(stages, side, device), front_end(stages, device)
    names = ("colour", "fine", "medium", "coarse")
    matchers = {name: matcher(stages[f"s2_{name}"], device) for name in names}
    mix = torch.tensor(stages["grey"]["mix"], device=device)
    half, grids = stages["s1"]["gabor"]["size"] // 2, stages["best_fine"]["grids"]

    def branch(name: str, inputs: list[Tensor]) -> Tensor:
        best, sums, counts = [], [], []
        for cells in inputs:
            band = matchers[name](local_pool(cells, stages[f"c1_{name}"]))
            best.append(pool_grids(band, grids, torch.amax))
            sums.append(pool_grids(band, grids, torch.sum))
            counts.append(pool_grids(torch.ones_like(band[:1, ..., :1]), grids, torch.sum))
        mean = torch.stack(sums).sum(0) / torch.stack(counts).sum(0)
        return torch.cat([torch.stack(best).amax(0), root(mean, stages[f"mean_{name}"])], 2)

    def run(images: Tensor) -> Tensor:
        levels = pyramid(images)
        colours = [level[..., half:-half, half:-half] for level in levels]
        edges = [s1((mix @ level.flatten(2)).unflatten(2, level.shape[2:])) for level in levels]
        edges = [band.contiguous(memory_format=torch.channels_last) for band in edges]
        pools = [branch(name, colours if name == "colour" else edges) for name in names]
        return as_features(torch.cat(pools, 2), grids)

    return [run]


def detector(preset: str, _side: int, device: str) -> list[Model]:
    stages = stages_of(preset)
    s1, s2 = front_end(stages, device), matcher(stages["s2"], device)

    def run(images: Tensor) -> Tensor:
        responses = s2(local_pool(s1(images), stages["c1"]))
        return local_pool(responses.permute(0, 3, 1, 2), stages["c2"]).flatten(1)

    return [run]
