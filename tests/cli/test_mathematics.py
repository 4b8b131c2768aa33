"""Every layer against NumPy, SciPy and Pillow, which share no geometry with the program."""

import json

import numpy as np
import oracle
import pytest
from conftest import ROOT
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image
from scipy import ndimage

SAMPLES = ROOT / "data" / "samples"
TOLERANCE = 1e-4


@pytest.fixture
def picture(tmp_path):
    """Writes x.png, a photograph of this size with a little noise, and returns it in 0..1."""

    def make(height, width):
        grey = np.array(Image.open(SAMPLES / "coffee.jpg").convert("L").resize((width, height)))
        noise = np.random.default_rng(height).integers(0, 24, grey.shape)
        pixels = (0.9 * grey + noise).astype(np.uint8)
        Image.fromarray(pixels).save(tmp_path / "x.png")
        return pixels / 255

    return make


@pytest.fixture
def layers(hmax):
    """Runs x.png, and returns the bands of each of the layers named."""

    def run(names, *options):
        hmax("layers", "x.png", "-o", "x.npz", "--layers", names, "--device", "cpu", *options)
        stored = np.load("x.npz")
        return [
            [stored[key] for key in stored.files if key.startswith(name + "/")]
            for name in names.split(",")
        ]

    return run


def assert_bands(actual, expected):
    assert [band.shape[-2:] for band in actual] == [band.shape[-2:] for band in expected]
    for ours, theirs in zip(actual, expected, strict=True):
        theirs = np.nan_to_num(theirs).reshape(ours.shape)
        np.testing.assert_allclose(ours, theirs, atol=TOLERANCE, rtol=TOLERANCE)


def save_dictionary(depth, sides, **more):
    random = np.random.default_rng(0)
    patches = [random.uniform(0, 0.3, (depth, n, n)).astype(np.float32) for n in sides]
    values = np.concatenate([patch.ravel() for patch in patches])
    np.savez("d.npz", shapes=np.array([p.shape for p in patches], np.int32), values=values, **more)
    return patches


def save_model(*stages):
    with open("m.json", "w") as file:
        json.dump({"version": 1, "stages": stages}, file)
    return ["--model", "m.json"]


@pytest.mark.parametrize("size", [(67, 67), (75, 131), (118, 69)])
def test_cbcl(layers, picture, size):
    image = picture(*size)
    patches = save_dictionary(4, [4, 3, 2, 4])
    c0, s1, c1, c2 = layers("c0,s1,c1,c2", "--model", "cbcl", "--dictionary", "d.npz")
    assert_bands(c0, expected := oracle.cbcl_c0(image))
    assert_bands(s1, expected := oracle.cbcl_s1(expected, oracle.cbcl_bank()))
    assert_bands(c1, expected := oracle.cbcl_c1(expected))
    assert_bands(c2, [oracle.cbcl_c2(expected, patches).reshape(-1, 1, 1)])


def test_every_cbcl_parameter_can_be_set(layers, picture):
    image = picture(90, 77)
    patches = save_dictionary(4, [3, 3])
    settings = (
        "c0.scales=7 c0.factor=1.25 c1.size=5 c1.step=2 c1.scales=3 c1.scale_step=1 s2.sigma=.4"
    )
    options = [word for setting in settings.split() for word in ("--set", setting)]
    c1, s2 = layers("c1,s2", "--model", "cbcl", "--dictionary", "d.npz", *options)
    s1 = oracle.cbcl_s1(oracle.cbcl_c0(image, 1.25, 7), oracle.cbcl_bank())
    assert_bands(c1, expected := oracle.cbcl_c1(s1, 5, 2, 3, 1, exact=True))
    maps = [oracle.cbcl_s2(expected, patch, 0.4) for patch in patches]
    assert_bands(s2, [np.stack(band) for band in zip(*maps, strict=True)])


@pytest.mark.parametrize("keep_borders", [False, True])
@pytest.mark.parametrize("size", [(48, 61), (23, 40)])
def test_serre2007(layers, picture, size, keep_borders):
    image = picture(*size)
    patches = save_dictionary(4, [4, 5, 16])
    options = ["--model", "serre2007", "--dictionary", "d.npz"]
    options += ["--set", f"s1.keep_borders={json.dumps(keep_borders)}"]
    s1, c1, c2 = layers("s1,c1,c2", *options)
    assert_bands(s1, expected := oracle.serre_s1(image, oracle.serre_bank(), keep_borders))
    assert_bands(c1, expected := oracle.serre_c1(expected))
    squared = oracle.serre_c2(expected, patches).reshape(-1, 1, 1)
    assert_bands(c2, [squared])
    for response, values in (("distance", np.sqrt(squared)), ("gaussian", np.exp(-squared / 2))):
        assert_bands(layers("c2", *options, "--set", f"s2.response={response}")[0], [values])


@pytest.mark.parametrize(
    ("size", "frame"), [((97, 160), (140, 140)), ((300, 211), (151, 140)), ((50, 64), (140, 183))]
)
def test_mutch2008_in_any_frame(layers, picture, size, frame):
    image = picture(*size)
    setting = ["--set", f"c0.frame={frame[1]}x{frame[0]}", "--dictionary", "d.npz"]
    patches = save_dictionary(4, [4, 8, 12, 16])
    c0, c1, c2 = layers("c0,c1,c2", "--model", "mutch2008-base", *setting)
    assert_bands(c0, oracle.mutch_c0(image, frame))
    expected_c1, expected_c2 = oracle.mutch2008_base(image, patches, frame)
    assert_bands(c1, expected_c1)
    assert_bands(c2, [expected_c2.reshape(-1, 1, 1)])

    random = np.random.default_rng(1)
    origins = np.c_[random.integers(0, 8, 24), random.uniform(0.2, 0.8, (24, 2))].astype(np.float32)
    patches = save_dictionary(12, [4, 4, 8] * 8, origins=origins)
    _, expected_c2 = oracle.mutch2008_full(image, patches, origins, frame)
    assert expected_c2.any()
    assert_bands(layers("c2", "--model", "mutch2008", *setting)[0], [expected_c2.reshape(-1, 1, 1)])


MODES = {"zero": "grid-constant", "clamp": "nearest", "repeat": "grid-wrap", "mirror": "reflect"}


@pytest.mark.parametrize("address", MODES)
def test_filter_borders_follow_scipy(layers, picture, address):
    image = picture(9, 20)
    (kernel,) = save_dictionary(1, [11])[0]
    stage = {"name": "s1", "type": "filter", "filters": "d.npz", "address": address}
    (s1,) = layers("s1", *save_model(stage | {"response": "signed_normalized_dot"}))
    energy = ndimage.correlate(image**2, np.ones_like(kernel), mode=MODES[address])
    assert_bands(s1, [ndimage.correlate(image, kernel, mode=MODES[address]) / np.sqrt(energy)])


@pytest.mark.parametrize("address", [*MODES, "none"])
@pytest.mark.parametrize("interpolation", ["nearest", "linear"])
def test_the_pyramids_sampler_follows_scipy(layers, picture, interpolation, address):
    image = picture(10, 21)  # The last samples of level 1 lie past the last row and column.
    stage = {"name": "c0", "type": "pyramid", "scales": 2, "factor": 1.02}
    (c0,) = layers("c0", *save_model(stage | {"interpolation": interpolation, "address": address}))
    order = int(interpolation == "linear")
    positions = np.mgrid[:10, :21] * 1.02
    expected = ndimage.map_coordinates(
        image, positions, order=order, mode=MODES.get(address, "nearest")
    )
    assert_bands(c0, [image, expected[:-1, :-1] if address == "none" and order else expected])


@pytest.mark.parametrize(
    ("options", "scaled", "region"),
    [
        ("--resize 40", (40, 61), np.s_[:, :]),
        ("--resize 150", (150, 228), np.s_[:, :]),
        ("--resize 30x50", (50, 76), np.s_[:, 23:53]),
        ("--resize 30x50 --fit stretch", (50, 30), np.s_[:, :]),
    ],
)
def test_resizing_follows_pillow_away_from_the_edges(layers, picture, options, scaled, region):
    image = Image.fromarray(picture(90, 137).astype(np.float32))
    (c0,) = layers("c0", "--set", "c0.scales=1", *options.split())
    expected = np.array(image.resize(scaled[::-1], Image.Resampling.BICUBIC)).clip(0, 1)[region]
    assert c0[0].shape == (1, *expected.shape)
    assert_bands([c0[0][:, 3:-3, 3:-3]], [expected[3:-3, 3:-3]])


def test_cropping_and_padding_keep_the_pixels(layers, picture):
    image = picture(40, 50)
    options = "--set c0.scales=1 --crop 20x10+7+5 --resize 20x16 --fit pad --background 0.25"
    expected = np.pad(image[5:15, 7:27], ((3, 3), (0, 0)), constant_values=0.25)
    assert_bands(layers("c0", *options.split())[0], [expected])


def test_sine_gabors_power_whitening_and_grids(hmax, layers, picture):
    image = picture(58, 70)
    gabor = {
        "size": 5,
        "wavelength": 4,
        "sigma": 2,
        "aspect": 1,
        "orientations": [0, 90],
        "phase": 90,
    }
    model = save_model(
        {"name": "s1", "type": "filter", "gabor": gabor, "response": "normalized_dot"},
        {"name": "c1", "type": "local_pool", "size": 3, "step": 3, "scales": 1}
        | {"power": 0.5, "power_offset": 0.01},
        {"name": "s2", "type": "filter", "response": "signed_normalized_dot"}
        | {"contrast": 0.1, "whiten": True},
        {"name": "c2", "type": "global_pool", "grids": [1, 2, 4]},
    )
    hmax("learn", "x.png", "-o", "d.npz", *model, "--count", 5, "--sizes", 3)
    c1, c2 = layers("c1,c2", *model, "--dictionary", "d.npz")

    y, x = np.mgrid[-2:3, -2:3]
    edge = np.exp(-(x**2 + y**2) / 8) * np.sin(np.pi * x / 2) * (np.hypot(x, y) <= 2.5)
    dots, energy = oracle.filter_and_energy(image, np.array([edge, edge.T]) / np.linalg.norm(edge))
    pooled = (dots / np.sqrt(energy)).reshape(2, 18, 3, 22, 3).max((2, 4))
    assert_bands(c1, [expected := np.sqrt(pooled + 0.01) - 0.1])

    stored = np.load("d.npz")
    windows = sliding_window_view(expected, (2, 3, 3)).reshape(16, 20, 18)
    windows = windows - windows.mean(2, keepdims=True)
    windows /= np.linalg.norm(windows, axis=2, keepdims=True) + 0.1
    white = (windows - stored["whitening_mean_2x3x3"]) @ stored["whitening_matrix_2x3x3"].T
    s2 = white / np.linalg.norm(white, axis=2, keepdims=True) @ stored["values"].reshape(5, 18).T
    grids = [
        s2.reshape(n, 16 // n, n, 20 // n, 5).max((1, 3)).transpose(2, 0, 1) for n in (1, 2, 4)
    ]
    assert_bands(c2, grids)
