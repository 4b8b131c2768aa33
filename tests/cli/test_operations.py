"""The operations beyond the classic five stages, each against NumPy or SciPy."""

import itertools
import json
from pathlib import Path

import numpy as np
import oracle
import pytest
from conftest import ROOT
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image
from scipy import ndimage

RANDOM = np.random.default_rng(0)
FILTERS = RANDOM.uniform(-0.3, 0.3, (12, 3, 3, 4)).astype(np.float32)
PLANES = RANDOM.uniform(-0.3, 0.3, (3, 1, 3, 3)).astype(np.float32)
LINEAR = {"name": "a", "type": "filter", "filters": "filters.npz", "response": "dot"}


def save_filters(name, filters):
    values = np.concatenate([f.ravel() for f in filters])
    np.savez(name, shapes=np.array([f.shape for f in filters], np.int32), values=values)


@pytest.fixture
def image(hmax):
    """Writes x.png and the filter files, and returns the image as [colour, row, column] in 0..1."""
    picture = Image.open(ROOT / "data/samples/coffee.jpg").resize((37, 26))
    picture.save("x.png")
    save_filters("filters.npz", FILTERS)
    save_filters("planes.npz", PLANES)
    return np.array(picture).transpose(2, 0, 1) / 255


@pytest.fixture(params=["cpu", "reference"])
def check(hmax, image, request):
    """Runs x.png through the stages, and compares the bands of the last."""

    def run(stages, *expected, colour="rgb"):
        with open("m.json", "w") as file:
            json.dump({"version": 1, "input": {"colour": colour}, "stages": stages}, file)
        options = ["--model", "m.json", "--device", request.param, "--force"]
        hmax("layers", "x.png", "-o", "x.npz", "--layers", stages[-1]["name"], *options)
        stored = np.load("x.npz")
        bands = [stored[key] for key in stored.files if "/" in key]
        assert [band.shape for band in bands] == [np.shape(band) for band in expected]
        for ours, theirs in zip(bands, expected, strict=True):
            np.testing.assert_allclose(ours, theirs, atol=2e-5, rtol=2e-5)

    return run


def windows(layer, shape, dilation=1):
    """[row, column, channel, y, x]"""
    reach = [(side - 1) * dilation + 1 for side in shape[1:]]
    return sliding_window_view(layer, (shape[0], *reach))[0][..., ::dilation, ::dilation]


def linear(layer, filters=FILTERS, dilation=1):
    return np.einsum("yxdij,fdij->fyx", windows(layer, filters.shape[1:], dilation), filters)


def test_pixels_gain_and_mixes(check, image):
    pyramid = {"name": "c0", "type": "pyramid", "scales": 1}
    check([pyramid], image)
    check([pyramid | {"gain": 2, "offset": -1}], 2 * image - 1)
    mix = [[1, -1, 0], [0.5, 0.5, -1]]
    stage = {"name": "m", "type": "filter", "mix": mix, "response": "dot"}
    check([stage], np.tensordot(mix, image, 1))


def test_a_grey_file_gives_three_equal_planes(check, image):
    grey = Image.open("x.png").convert("L")
    grey.save("x.png")
    check([{"name": "c0", "type": "pyramid", "scales": 1}], np.stack([np.array(grey) / 255] * 3))


def test_linear_and_rectified_responses(check, image):
    check([LINEAR], linear(image))
    check([LINEAR | {"response": "rectified_dot"}], np.maximum(linear(image), 0))


@pytest.mark.parametrize("dilation", [2, 3])
def test_dilation(check, image, dilation):
    stage = LINEAR | {"dilation": dilation}
    check([stage], linear(image, dilation=dilation))
    cells = windows(image, FILTERS.shape[1:], dilation)
    distances = np.stack([((cells - f) ** 2).sum((2, 3, 4)) for f in FILTERS])
    stage |= {"response": "squared_distance"}
    check([stage], distances)
    check([stage, {"name": "c", "type": "global_pool"}], distances.min((1, 2), keepdims=True))


def test_filters_on_each_channel_and_matched_to_channels(check, image):
    def filtered(plane, weights):
        return ndimage.correlate(plane, weights[0].astype(float), mode="constant")

    stage = LINEAR | {"filters": "planes.npz", "address": "zero"}
    check([stage | {"channels": "each"}], [filtered(c, f) for c in image for f in PLANES])
    matched = stage | {"name": "b", "channels": "matched"}
    check([LINEAR, matched], [filtered(c, PLANES[d // 4]) for d, c in enumerate(linear(image))])


def test_sizes_matched_to_bands(check, image):
    sizes = [FILTERS[:2, :, :2, :2], FILTERS[2:4]]
    save_filters("sizes.npz", [f for size in sizes for f in size])
    copies = {"name": "c0", "type": "pyramid", "scales": 2, "factor": 2, "interpolation": "nearest"}
    stage = LINEAR | {"filters": "sizes.npz", "sizes_as": "matched"}
    check([copies, stage], linear(image, sizes[0]), linear(image[:, ::2, ::2], sizes[1]))


@pytest.mark.parametrize(("size", "stride"), [(2, 1), (3, 2), ("all", 4), ("all", 1)])
def test_normalisation_and_energy_in_groups(check, image, size, stride):
    values = linear(image)
    count = 12 // stride if size == "all" else size
    groups = values.reshape(-1, count, stride, *values.shape[1:])
    divisor = np.sqrt(0.1**2 + (groups**2).mean(1, keepdims=True))
    how = {"size": size, "stride": stride}
    check(
        [LINEAR | {"normalize": how | {"constant": 0.1}}], (groups / divisor).reshape(values.shape)
    )
    lengths = np.linalg.norm(groups, axis=1).reshape(-1, *values.shape[1:])
    check([LINEAR, {"name": "e", "type": "energy"} | how], lengths)


def test_competition(check, image):
    values = linear(image)
    check([LINEAR | {"compete": 0.6}], np.maximum(values - 0.6 * values.max(0), 0))


def test_the_energy_of_quadrature_pairs(check, image):
    grey = np.array(Image.open("x.png").convert("L"))
    Image.fromarray(grey).save("x.png")
    down, across = np.indices((9, 9)) - 4
    energies = []
    for u in (across, -down):
        wave = np.exp(-(down**2 + across**2) / 8 + 2j * np.pi * u / 5)
        wave[np.hypot(down, across) > 4.5] = 0
        parts = [part - part.mean() for part in (wave.real, wave.imag)]
        pair = [oracle.correlate(grey / 255, part / np.linalg.norm(part)) for part in parts]
        energies.append(np.hypot(*pair))
    gabor = {"size": 9, "wavelength": 5, "sigma": 2, "aspect": 1, "orientations": 2}
    s1 = {"name": "s1", "type": "filter", "gabor": gabor | {"phase": [0, 90]}, "response": "dot"}
    check([s1, {"name": "e", "type": "energy"}], energies, colour="grey")


def average(values, how, axis):
    if how["reduction"] == "mean":
        return values.mean(axis)
    return (np.abs(values) ** how["p"]).mean(axis) ** (1 / how["p"])


@pytest.mark.parametrize(
    "how", [{"reduction": "mean"}, {"reduction": "lp", "p": 2}, {"reduction": "lp", "p": 3.5}]
)
def test_mean_and_lp_pools(check, image, how):
    values = linear(image)
    local = {"name": "c", "type": "local_pool", "size": 5, "step": 3, "scales": 1} | how
    cells = sliding_window_view(values, (5, 5), axis=(1, 2))[:, ::3, ::3]
    check([LINEAR, local], average(cells, how, (3, 4)))
    starts = [range(0, side, 3) for side in values.shape[1:]]
    cut = [
        average(values[:, y : y + 5, x : x + 5], how, (1, 2)) for y, x in itertools.product(*starts)
    ]
    check([LINEAR, local | {"layout": "cover"}], np.transpose(cut).reshape(12, *map(len, starts)))
    quarters = average(values.reshape(12, 2, 12, 2, 17), how, (2, 4))
    whole = average(values, how, (1, 2)).reshape(12, 1, 1)
    check([LINEAR, {"name": "c", "type": "global_pool", "grids": [2, 1]} | how], quarters, whole)


def test_branches_and_a_join(check, image):
    values = linear(image)
    stages = [
        LINEAR,
        {"name": "most", "type": "global_pool"},
        {"name": "colour", "type": "global_pool", "from": "input", "reduction": "mean"},
        {"name": "mean", "type": "global_pool", "from": "a", "reduction": "mean"},
        {"name": "c2", "type": "join", "from": ["mean", "colour", "most"]},
    ]
    joined = np.concatenate([values.mean((1, 2)), image.mean((1, 2)), values.max((1, 2))])
    check(stages, joined.reshape(-1, 1, 1))


def test_every_combination_of_channels(check, image):
    stage = {"name": "s", "type": "filter", "combinations": 2, "response": "dot"}
    corners = [image[:, :-1, :-1], image[:, :-1, 1:], image[:, 1:, :-1], image[:, 1:, 1:]]
    check([stage], [sum(c[j // 3**k % 3] for k, c in enumerate(corners)) for j in range(81)])


def test_a_distance_is_not_0_where_a_localized_pool_has_nowhere_to_look(hmax, draw):
    model = "--model cbcl --set s2.response=distance --set c2.radius=0.05 --set c2.scale_radius=0"
    hmax(
        "learn", draw("x.png", 200, 200), *model.split(), "--count", 20, "--sizes", 2, "-o", "d.npz"
    )
    extract = ["extract", "x.png", *model.split(), "--dictionary", "d.npz", "-o", "f.npz"]
    refused = hmax(*extract, "--resize", 40, code=1)
    assert "no window within c2.radius of its origin" in refused.stderr
    hmax(*extract, "--resize", 40, "--set", "c2.unmatched=zero")
    hmax(*extract, "--force")


def test_a_local_pool_does_not_turn_an_infinite_distance_into_0(hmax, draw):
    np.savez("huge.npz", shapes=[[1, 2, 2]], values=np.full(4, 1e25, np.float32))
    stages = [
        {"name": "s", "type": "filter", "filters": "huge.npz", "response": "squared_distance"},
        {"name": "c", "type": "local_pool", "size": 2, "step": 2, "scales": 1, "scale_step": 1},
    ]
    Path("m.json").write_text(json.dumps({"version": 1, "stages": stages}))
    result = hmax(
        "extract", draw("x.png"), "--model", "m.json", "--device", "cpu", "-o", "f.npz", code=1
    )
    assert "overflow" in result.stderr
