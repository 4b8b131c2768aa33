"""The control presets, against the original programs, and their stages against NumPy."""

import json
from pathlib import Path

import numpy as np
import pytest
from conftest import CPU_PRESETS, ROOT
from PIL import Image
from scipy.signal import fftconvolve

PUBLISHED = ROOT / "tests/data/published"


def features_of(hmax, *arguments, layer="features"):
    hmax("extract", *arguments, "--force", "-o", "f.npz")
    return np.load("f.npz")[layer]


def run_stages(hmax, image, *stages, code=0):
    """The last stage's bands, each as [channel, y, x]; or else the error."""
    named = [{"name": f"s{i}", **stage} for i, stage in enumerate(stages)]
    Path("model.json").write_text(json.dumps({"version": 1, "stages": named}))
    Image.fromarray(image).save("x.png")
    result = hmax("layers", "x.png", "--model", "model.json", "-o", "l.npz", code=code)
    if code != 0:
        return result.stderr
    return [array for name, array in np.load("l.npz").items() if "/band" in name]


def noise(height, width):
    return np.random.default_rng(0).integers(0, 256, (height, width), np.uint8)


@pytest.mark.parametrize("device", ["cpu", "reference"])
@pytest.mark.parametrize("preset", CPU_PRESETS)
def test_the_numbers_are_those_of_the_originals(hmax, preset, device):
    images = sorted((PUBLISHED / preset).glob("*.png"))
    found = features_of(hmax, *images, "--model", preset, "--device", device)
    expected = np.stack([np.load(image.with_suffix(".npy")).ravel() for image in images])
    error = abs(found - expected) / np.maximum(abs(expected), 1)
    assert len(images) == 2 and error.max() < (1e-5 if preset == "gist" else 1e-4)


def test_pixels_are_those_of_pillow(hmax):
    picture = Image.open(ROOT / "data/samples/camera.png").crop((0, 0, 256, 256))
    picture.save("x.png")
    expected = np.array(picture.convert("F").resize((64, 64), Image.Resampling.BICUBIC)) / 255
    found = features_of(hmax, "x.png", "--model", "pixels").reshape(64, 64)
    # Pillow has another rule at the edge.
    np.testing.assert_allclose(found[2:-2, 2:-2], expected.clip(0, 1)[2:-2, 2:-2], atol=1e-5)


def test_gist_averages_the_colours_and_scales_bilinearly_about_the_centre(hmax):
    picture = Image.open(ROOT / "data/samples/coffee.jpg").resize((640, 384))
    picture.save("x.png")
    grey = Image.fromarray(np.array(picture, np.float32).mean(2) / 255)
    expected = np.array(grey.resize((427, 256), Image.Resampling.BILINEAR))[:, 85:341]
    found = features_of(hmax, "x.png", "--model", "gist", "--layers", "grey", layer="grey")
    np.testing.assert_allclose(found.reshape(256, 256)[1:-1], expected[1:-1], atol=1e-5)


@pytest.mark.parametrize("device", ["cpu", "reference"])
@pytest.mark.parametrize("preset", CPU_PRESETS)
def test_a_blank_image_of_any_size_gives_no_pattern(hmax, preset, device):
    Image.new("L", (301, 187), 77).save("blank.png")
    found = features_of(hmax, "blank.png", "--model", preset, "--device", device)
    assert np.isfinite(found).all()
    if preset != "gabor-pyramid":  # Its filters see the image's edge.
        assert abs(found).max() < 1e-4


def test_gabor_tuning_is_a_gabor_filter_that_wraps_around(hmax):
    image, angle = noise(37, 50), np.radians(30)
    stage = {"type": "fourier", "wavelength": 6, "orientations": [30], "envelope": 0.9}
    (found,) = run_stages(hmax, image, stage | {"origin": 2, "step": 3, "block": 2})
    row, column = np.mgrid[-36:37, -36:37]
    wave = np.exp(2j * np.pi * (column * np.cos(angle) - row * np.sin(angle)) / 6)
    kernel = np.exp(-(row**2 + column**2) / (2 * 5.4**2)) * wave / 5.4**2
    full = abs(fftconvolve(np.pad(image / 255, 36, "wrap"), kernel, "valid"))
    blocks = np.lib.stride_tricks.sliding_window_view(full, (2, 2))[2::3, 2::3].mean((2, 3))
    np.testing.assert_allclose(found[0], blocks, atol=1e-5)


def test_wavelets_lie_on_a_centred_grid(hmax):
    image = noise(24, 33)
    stage = {"type": "wavelets", "wavelength": 4, "orientations": [0], "step": 5}
    (found,) = run_stages(hmax, image, stage)
    row, column = np.mgrid[-13:14, -13:14]
    envelope = np.exp(-(row**2 + column**2) / 32)
    pair = [envelope * (envelope >= 0.01) * wave(np.pi * column / 2) for wave in (np.cos, np.sin)]
    dots = [fftconvolve(image / 255, one / np.linalg.norm(one), "same") for one in pair]
    np.testing.assert_allclose(found[0], np.hypot(*dots)[4:24:5, 3:33:5], atol=1e-5)


def test_flatten_takes_any_order(hmax):
    stage = {"type": "fourier", "wavelength": [3, 5], "orientations": 3, "step": 4}
    bands = np.stack(run_stages(hmax, noise(20, 28), stage))
    order = {"type": "flatten", "order": ["x", "band", "y", "channel"]}
    (row,) = run_stages(hmax, noise(20, 28), stage, order)
    np.testing.assert_array_equal(row.ravel(), bands.transpose(3, 0, 2, 1).ravel())


@pytest.mark.parametrize(
    ("stages", "cause"),
    [
        ([{"type": "pyramid"}, {"type": "fourier"}], "a single plane, but s0 has 12 bands"),
        ([{"type": "fourier"}, {"type": "wavelets"}], "s0 has 4 channels"),
        ([{"type": "flatten"}, {"type": "global_pool"}], "cannot read s0"),
        ([{"type": "flatten", "order": ["x", "y"]}], "each once"),
        ([{"type": "wavelets", "step": [1, 2]}], "one for each wavelength"),
        ([{"type": "wavelets", "wavelength": 9000}], "units wide"),
        ([{"type": "fourier", "count": 41}], "too small for this model"),
        (
            [{"type": "pyramid"}, {"type": "flatten", "order": ["y", "x", "band", "channel"]}],
            "band must come first",
        ),
    ],
)
def test_what_cannot_work_is_refused(hmax, stages, cause):
    assert cause in run_stages(hmax, noise(40, 40), *stages, code=None)
