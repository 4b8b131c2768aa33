"""Samples whose black and white are in doubt: the picture's features, or a refusal."""

import numpy as np
import pytest
from conftest import ROOT
from PIL import Image
from stimuli import pictures, pixel_model, read

PHOTO = np.array(Image.open(ROOT / "data/samples/camera.png").convert("L").resize((64, 64)))
MISSCALED = {
    "floats to 255": (PHOTO.astype(np.float32), "0,255"),
    "8 of 16 bits": (PHOTO.astype(np.uint16), "0,255"),
    "8 of 15 bits": (PHOTO.astype(np.int16), "0,255"),
    "12 of 16 bits": (np.rint(PHOTO / 255 * 4095).astype(np.uint16), "0,4095"),
    "opaque floats to 255": (np.dstack([PHOTO] * 3 + [PHOTO * 0 + 255])[None] * 1.0, "0,255"),
}


@pytest.fixture
def extract(hmax):
    def run(array, *options, code=0):
        np.save("x.npy", array)
        result = hmax("extract", "x.npy", *options, "--force", "-qo", "f.npy", code=code)
        assert code or not result.stderr
        return result.stderr if code else np.load("f.npy")

    return run


@pytest.mark.parametrize("kind", MISSCALED)
@pytest.mark.parametrize(
    "options",
    ["--model spatial", "--model colour-so", "--layers c0,c1", "--resize 140x160 --fit pad"],
)
def test_another_scale_is_refused_where_it_would_change_the_features(extract, kind, options):
    array, span = MISSCALED[kind]
    assert f"--range {span}" in extract(array, *options.split(), code=1)
    found = extract(array, *options.split(), "--range", span)
    wanted = extract(PHOTO, *options.split())
    assert np.linalg.norm(found - wanted) <= 0.005 * np.linalg.norm(wanted)


@pytest.mark.parametrize("kind", MISSCALED)
@pytest.mark.parametrize("model", ["standard", "serre2007-torch"])
def test_a_model_that_divides_the_scale_out_takes_any(extract, kind, model):
    found, wanted = (extract(array, "--model", model) for array in (MISSCALED[kind][0], PHOTO))
    assert np.linalg.norm(found - wanted) <= 0.001 * np.linalg.norm(wanted)


@pytest.mark.parametrize(
    "array",
    [PHOTO / 127.5 - 1, PHOTO / 2550 - 0.05, (PHOTO / 255 - 0.1) / 0.3, PHOTO.astype("i2") - 128],
)
def test_signed_samples_are_refused_by_every_model(extract, array):
    assert "--range LOW,HIGH" in extract(array, code=1)


def test_what_a_resize_leaves_is_no_doubt(extract):
    squares = Image.fromarray((PHOTO > 128).astype(np.float32))
    ringing = np.array(squares.resize((100, 100), Image.BICUBIC))
    assert ringing.min() < -0.05 and ringing.max() > 1.05
    found = extract(ringing, *pixel_model())
    np.testing.assert_array_equal(found[0, : ringing.size], ringing.ravel())


@pytest.mark.parametrize("opaque", [1, 255])
def test_a_float_alpha_may_be_on_the_scale_of_the_colours(hmax, opaque):
    images = pictures(2, 4)
    np.save("bytes.npy", images)
    np.save("floats.npy", images * [1, 1, 1, opaque / 255])
    found = read(hmax, "floats.npy", "--range", "0,255")["c0"]
    np.testing.assert_allclose(found, read(hmax, "bytes.npy")["c0"], atol=1e-6)


def test_a_transparent_image_is_a_blank_unless_it_hides_a_picture(hmax):
    images = pictures(2, 4)
    images[0], images[1, ..., 3] = 0, 0
    np.save("x.npy", images)
    found = read(hmax, "x.npy", code=3)
    assert (found["c0"] == 0.5).all() and "transparent" in found["refused"]["x.npy#1"]
