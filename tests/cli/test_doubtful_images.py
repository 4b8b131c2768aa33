"""Images that are used with a warning, or that are not what they seem."""

import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, TiffImagePlugin

PIXELS = {"version": 1, "stages": [{"name": "c0", "type": "pyramid", "scales": 1}]}
LEVELS = np.random.default_rng(0).integers(0, 256, (24, 24))


@pytest.fixture
def pixels(hmax):
    """What the model is given for a file, and the warnings."""
    Path("pixels.json").write_text(json.dumps(PIXELS))

    def read(name, *options):
        result = hmax(
            "extract", name, "--model", "pixels.json", *options, "-qo", "p.npz", "--force"
        )
        return np.load("p.npz")["c0"][0], result.stderr

    return read


@pytest.mark.parametrize(
    ("name", "reference", "warning"),
    [
        ("reports/extra_bytes.jpg", "reports/ref_clean.jpg", "stray bytes"),
        ("formats/rst_pad2.jpg", "formats/base.jpg", "stray bytes"),
        ("formats/rst_pad0to3_0.jpg", "formats/base.jpg", "stray bytes"),
        ("formats/eoi_pad_ones.jpg", "formats/base.jpg", "stray bytes"),
        ("formats/prog_stray.jpg", "formats/base.jpg", "stray bytes"),
        ("formats/prog_noeoi.jpg", "formats/base.jpg", "end marker"),
        ("formats/noterm.gif", "formats/pal.png", "trailer"),
        ("formats/v5_alpha_all0.bmp", "formats/rgb.png", ""),
        ("formats/ij_one_ifd.tif", "formats/grey.png", "first page"),
        ("formats/mpo_gainmap.jpg", "formats/base.jpg", "first page"),
        ("formats/thumb_second.tif", "formats/rgb.png", ""),
    ],
)
def test_sound_pictures_in_odd_files(pixels, cases, name, reference, warning):
    found, messages = pixels(cases / name)
    assert np.array_equal(found, pixels(cases / reference)[0])
    assert warning in messages and (name in messages) == bool(warning)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("reports/alpha_zero.png", "wholly transparent"),
        ("reports/extra_channels.tif", "marked as grey"),
        ("reports/float_0_255.tif", "--range LOW,HIGH"),
        ("formats/f255.tif", "--range LOW,HIGH"),
        ("formats/u12in16.tif", "--range 0,4095"),
        ("formats/prog_lost_scans.jpg", "lacks scans"),
    ],
)
def test_pixels_that_are_missing_or_not_understood_are_refused(hmax, cases, name, cause):
    message = hmax("extract", cases / name, "--layers", "c0", "-o", "f.npz", code=1).stderr
    assert name in message and cause in message


def test_a_tiff_gives_its_picture_and_not_its_thumbnail(hmax, pixels):
    picture = Image.fromarray(LEVELS.astype(np.uint8))
    picture.save("plain.png")
    with TiffImagePlugin.AppendingTiffWriter("x.tif", True) as file:
        for page, reduced in ((picture.resize((12, 12)), 1), (picture, 0)):
            page.save(file, "TIFF", tiffinfo={254: reduced})
            file.newFrame()
    found, messages = pixels("x.tif")
    assert np.array_equal(found, pixels("plain.png")[0]) and not messages
    Image.new("LAB", (24, 24)).save("lab.tif")
    assert "Lab" in hmax("extract", "lab.tif", "-o", "f.npz", code=1).stderr


def test_range_gives_the_pixels_of_the_plain_file(pixels, cases):
    for name, span, reference in (
        ("reports/float_0_255.tif", "0,255", "reports/ref_grey.png"),
        ("formats/f255.tif", "0,255", "formats/grey.png"),
        ("formats/u12in16.tif", "0,4095", "formats/u12.tif"),
        ("formats/v5_alpha_all0.bmp", "0,255", "formats/rgb.png"),
    ):
        found, messages = pixels(cases / name, "--range", span)
        assert np.array_equal(found, pixels(cases / reference)[0]) and not messages


def test_range_may_be_signed_or_reversed_and_is_part_of_the_result(hmax, pixels):
    Image.fromarray((LEVELS / 127.5 - 1).astype(np.float32)).save("contrast.tif")
    Image.fromarray(LEVELS.astype(np.uint8)).save("plain.png")
    np.testing.assert_allclose(
        pixels("contrast.tif", "--range", "-1,1")[0], LEVELS.ravel() / 255, atol=1e-6
    )
    np.testing.assert_allclose(
        pixels("plain.png", "--range", "255,0")[0], 1 - LEVELS.ravel() / 255, atol=1e-6
    )
    Image.fromarray(LEVELS.astype(np.int32)).save("counts.tif")
    assert np.array_equal(pixels("counts.tif", "--range", "0,255")[0], pixels("plain.png")[0])
    assert "end at 255" in pixels("plain.png", "--range", "0,4095")[1]
    command = ["extract", "plain.png", "--model", "pixels.json", "-o", "p.npz"]
    assert "input.range" in hmax(*command, code=2).stderr
    assert "--range" in hmax(*command, "--range", "3,3", code=2).stderr


@pytest.mark.parametrize("device", ["cpu", "reference"])
def test_values_beyond_black_and_white_survive_resizing(pixels, device):
    values = (LEVELS - 100).astype(np.float32)
    Image.fromarray(values).save("wide.tif")
    as_they_are = ["--range", "0,1", "--device", device]
    found, messages = pixels("wide.tif", "--crop", "16x16+4+4", *as_they_are)
    np.testing.assert_allclose(found, values[4:20, 4:20].ravel(), atol=1e-4)
    assert not messages
    options = ["--resize", 48, "--set", "c0.scales=2", "--set", "c0.interpolation=cubic"]
    found, _ = pixels("wide.tif", *options, *as_they_are)
    for band in (found[: 48 * 48], found[48 * 48 :]):
        assert band.min() < -50 and band.max() > 100


def test_a_cut_in_the_pixels_is_still_refused(hmax, cases, small):
    for name in ("noterm.gif", "prog_noeoi.jpg", "rst_pad2.jpg"):
        whole = (cases / "formats" / name).read_bytes()
        for lost in (9, 200, len(whole) // 2):
            Path(name).write_bytes(whole[:-lost])
            assert "cut short" in hmax("extract", name, *small, "-o", "f.npz", code=1).stderr
    gif = (cases / "formats/noterm.gif").read_bytes()
    block = gif.rindex(b"\xff", 0, -255)
    Path("block.gif").write_bytes(gif[:block])
    hmax("extract", "block.gif", *small, "-o", "f.npz", code=1)


def test_previews_in_camera_files_get_no_row(hmax, cases, small):
    Image.fromarray(LEVELS.astype(np.uint8)).save("a.dng", "TIFF", tiffinfo={50706: b"\1\4\0\0"})
    for name in (cases / "formats/canon.cr2", "a.dng"):
        assert "camera raw" in hmax("extract", name, *small, "-o", "f.npz", code=1).stderr


def test_thumbnails_of_file_servers_get_no_row(hmax, cases, small, photos, draw):
    result = hmax("extract", cases / "reports/nas", *small, "-o", "nas.npz")
    assert len(np.load("nas.npz")["paths"]) == 4 and "2 system folders" in result.stderr
    draw("photos/#recycle/cat/old.png")
    hmax("extract", "photos", *small, "-o", "f.npz")
    assert np.load("f.npz")["paths"].tolist() == photos
