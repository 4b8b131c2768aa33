"""The pictures that hmax layers and hmax filters draw."""

import numpy as np
import pytest
from conftest import CPU_PRESETS, GPU_PRESETS, ROOT
from PIL import Image
from scipy import ndimage

FIRST_MARK = (230, 57, 70)


def pixels(name):
    return np.array(Image.open(name).convert("RGB")).astype(int)


def panels(picture):
    """The large areas that are not paper, from top to bottom and from left to right."""
    areas = ndimage.find_objects(ndimage.label(picture.min(2) < 250)[0])
    large = [area for area in areas if min(picture[area].shape[:2]) > 150]
    return [picture[area] for area in sorted(large, key=lambda a: (a[0].start, a[1].start))]


def direction(weights):
    """Of the gradients, in degrees from the x axis with y upwards, between 0 and 180."""
    down, right = np.gradient(ndimage.gaussian_filter(weights.astype(float), 2))
    return np.degrees(np.angle(np.sum((right - 1j * down) ** 2))) / 2 % 180


@pytest.mark.parametrize("preset", [preset for preset in GPU_PRESETS if preset != "pixels"])
def test_every_preset_can_be_drawn(hmax, preset):
    hmax("layers", ROOT / "data/samples/cat.jpg", "--model", preset, "-o", "sheet.png")
    sheet = pixels("sheet.png")
    assert len(panels(sheet)) >= 8
    # Matches come from a global pool, which the detector lacks.
    assert np.all(sheet == FIRST_MARK, 2).any() == (preset != "detector")
    hmax("filters", "--model", preset, "-o", "filters.png")
    ink = np.min if preset == "colour-do" else np.max  # Its bars are all in colour.
    assert (ink(pixels("filters.png")[120:], 2) < 80).mean() > 0.002


@pytest.mark.parametrize("preset", [*CPU_PRESETS, "pixels"])
def test_the_controls_can_be_drawn(hmax, preset):
    hmax("layers", ROOT / "data/samples/cat.jpg", "--model", preset, "-o", "sheet.png")
    assert len(panels(pixels("sheet.png"))) >= (1 if preset == "pixels" else 8)


def test_a_grating_lights_up_its_own_orientation(hmax, small):
    columns = 128 + 100 * np.cos(2 * np.pi * np.arange(64) / 3.5)
    Image.fromarray(np.tile(columns, (64, 1)).astype(np.uint8)).save("vertical.png")
    hmax("layers", "vertical.png", *small, "--layers", "c1", "-o", "sheet.png")
    brightness = [panel.mean() for panel in panels(pixels("sheet.png"))]
    assert len(brightness) == 4 and brightness[2] > 3 * max(brightness[:2] + brightness[3:])


def test_the_first_mark_is_where_the_only_pattern_is(hmax, small):
    image = np.full((100, 140), 128, np.uint8)
    image[64:88, 18:42] = np.random.default_rng(0).integers(0, 256, (24, 24))
    Image.fromarray(image).save("patch.png")
    np.savez("busy.npz", shapes=np.int32([[4, 2, 2]]), values=np.full(16, 0.6, np.float32))
    options = [*small, "--dictionary", "busy.npz", "--layers", "c2"]
    hmax("layers", "patch.png", *options, "-o", "sheet.png")
    shown = max(panels(pixels("sheet.png")), key=np.size)
    y, x = np.argwhere(np.all(shown == FIRST_MARK, 2)).mean(0) / shown.shape[:2] * image.shape
    assert 58 < y < 88 and 12 < x < 42


def test_a_blank_prototype_is_drawn_faint_and_never_marked(hmax, small):
    image = np.full((100, 140), 128, np.uint8)
    image[64:88, 18:42] = np.random.default_rng(0).integers(0, 256, (24, 24))
    Image.fromarray(image).save("patch.png")
    values = np.random.default_rng(0).uniform(0.3, 0.6, (3, 16)) * [[1e-4], [1], [1]]
    np.savez("d.npz", shapes=np.int32([[4, 2, 2]] * 3), values=values.ravel())
    hmax("filters", "d.npz", "-o", "bars.png")
    blank, *others = (panel.min() for panel in panels(pixels("bars.png")))
    assert blank > 220 and max(others) < 80
    hmax("layers", "patch.png", *small, "--dictionary", "d.npz", "--layers", "c2", "-o", "s.png")
    shown = max(panels(pixels("s.png")), key=np.size)
    y, x = np.argwhere(np.all(shown == FIRST_MARK, 2)).mean(0) / shown.shape[:2] * image.shape
    assert 58 < y < 88 and 12 < x < 42


def test_bars_lie_along_the_stripes_of_their_gabors(hmax):
    hmax("filters", "--stage", "s1", "--set", "s1.gabor.size=15", "-o", "gabors.png")
    np.savez("one.npz", shapes=np.int32([[4, 1, 1]] * 4), values=np.eye(4, dtype="f4").ravel())
    hmax("filters", "one.npz", "-o", "bars.png")
    for name in ("gabors.png", "bars.png"):
        found = [direction(panel[..., 1]) for panel in panels(pixels(name))]
        assert np.allclose((np.subtract(found, [90, -45, 0, 45]) + 90) % 180, 90, atol=8), name


@pytest.mark.parametrize("response", ["gaussian", "distance"])
def test_a_deep_layer_is_bright_where_its_best_channel_matches(hmax, small, response):
    image = np.full((100, 100), 128, np.uint8)
    image[:, :50] = np.random.default_rng(0).integers(0, 256, (100, 50))
    Image.fromarray(image).save("half.png")
    values = np.full((30, 16), 5, np.float32)
    values[17] = 0.01  # Only this one resembles anything: the blank half.
    np.savez("deep.npz", shapes=np.int32([[4, 2, 2]] * 30), values=values.ravel())
    options = [*small, "--dictionary", "deep.npz", "--set", f"s2.response={response}"]
    hmax("layers", "half.png", *options, "--layers", "s2", "-o", "sheet.png")
    left, right = np.array_split(max(panels(pixels("sheet.png")), key=np.size), 2, axis=1)
    assert right.mean() > left.mean() + 40


def test_odd_requests_still_give_a_picture(hmax, small, draw):
    for height, width in [(28, 900), (900, 28)]:
        image = draw("thin.png", height, width)
        hmax("layers", image, *small, "--layers", "c2,s2,c0,s1", "-o", "sheet.png")
        assert 800 < len(pixels("sheet.png")) < 3000
    Image.new("L", (40, 40)).save("black.png")
    hmax("layers", "black.png", *small, "-o", "sheet.png")
    np.savez("other.npz", shapes=np.int32([[7, 3, 5]]), values=np.zeros(105, np.float32))
    hmax("filters", "other.npz", "-o", "other.png")
    assert pixels("other.png")[120:].min() == 0
    assert "c1" in hmax("filters", "--stage", "c1", "-o", "none.png", code=2).stderr
    assert "replace" in hmax("layers", "black.png", *small, "-o", "./black.png", code=2).stderr
