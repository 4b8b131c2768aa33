"""Which array of a file holds the images, what its axes are, and what its numbers mean."""

import json
import os
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.io
from stimuli import pictures, pixel_model, read

GREY = pictures(5, None)


def grey_levels(hmax, *arguments, **keywords):
    return read(hmax, *arguments, **keywords)["levels"][..., 0]


def refusal(hmax, *arguments, code=2):
    return hmax("extract", *arguments, *pixel_model(), "-o", "f.npz", code=code).stderr


def test_shapes_with_one_reading(hmax):
    images = pictures(5)
    np.save("planes.npy", images.transpose(0, 3, 1, 2))
    np.save("one.npy", images[0])
    scipy.io.savemat("from_python.mat", {"x": images})
    found = read(hmax, "planes.npy", "one.npy", "from_python.mat")
    np.testing.assert_array_equal(found["levels"], np.concatenate([images, images[:1], images]))
    assert "warning" not in found["stderr"]


@pytest.mark.parametrize(
    ("name", "shape", "readings"),
    [
        ("x.npy", (3, 16, 20), "NHW CHW"),
        ("x.npy", (16, 16, 9), "NHW HWN"),
        ("x.npy", (48, 64, 10), "NHW HWN"),
        ("x.npy", (16, 20, 2), "HWC HWN"),
        ("x.mat", (16, 20, 3), "HWN HWC"),
        ("x.mat", (9, 16, 16), "HWN NHW"),
    ],
)
def test_a_shape_with_two_readings_needs_its_axes(hmax, name, shape, readings):
    array = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    np.save("x.npy", array)
    scipy.io.savemat("x.mat", {"x": array})
    message = refusal(hmax, name)
    for axes in readings.split():
        assert f"--axes {axes}" in message and name in message
        found = read(hmax, name, "--axes", axes)
        if "N" in axes:
            wanted = array.transpose([*map(axes.index, "NHW")])[..., None]
        else:
            wanted = array.transpose([*map(axes.index, "HWC")])[None]
        if wanted.shape[-1] == 2:
            wanted = 127.5 + (wanted[..., :1] - 127.5) * (wanted[..., 1:] / 255)
        assert np.abs(found["levels"] - wanted).max() < 0.51


def test_axes_turn_what_h5write_stores_and_are_part_of_the_result(hmax):
    with h5py.File("x.h5", "w") as file:
        file["x"] = GREY.transpose(0, 2, 1)
    np.testing.assert_array_equal(grey_levels(hmax, "x.h5", "--axes", "nwh"), GREY)
    assert json.loads(hmax("info", "x.h5", "--axes", "NWH", "--json").stdout)["width"] == 48
    np.savez_compressed("cube.npz", GREY[:, :10, :10].repeat(2, 0))
    hmax("extract", "cube.npz", "--axes", "HWN", *pixel_model(), "-o", "f.npz")
    assert "--axes HWN" in refusal(hmax, "cube.npz", "--axes", "NHW")
    for axes in ("NHH", "NC", "NHWC", "CHW", "XYZ"):
        assert "--axes" in refusal(hmax, "x.h5", "--axes", axes)


def test_what_matlab_or_octave_has_marked_is_upright(hmax):
    stored = np.moveaxis(GREY, 0, -1).T
    with h5py.File("matlab.h5", "w") as file:
        file.create_dataset("x", data=stored).attrs["MATLAB_class"] = np.bytes_("uint8")
    with h5py.File("octave.h5", "w") as file:
        file["x/value"], file["x/type"] = stored, np.bytes_("uint8 matrix")
        file["x"].attrs["OCTAVE_NEW_FORMAT"] = np.uint8(1)
    for name in ("matlab.h5", "octave.h5"):
        np.testing.assert_array_equal(grey_levels(hmax, name), GREY)


@pytest.mark.parametrize("compressed", [False, True])
def test_a_cell_array_is_a_stack_of_any_sizes(hmax, small, compressed):
    images = [GREY[0], pictures(1)[0, :30], GREY[1, :, :31] / 255]
    cells = np.empty(4, object)
    cells[:] = [*images, "text"]
    scipy.io.savemat("x.mat", {"c": cells, "note": "a"}, do_compression=compressed)
    for i, image in enumerate(images):
        np.save(f"{i}.npy", image)
    hmax("extract", "0.npy", "1.npy", "2.npy", *small, "-o", "each.npz")
    assert "x.mat#3" in hmax("extract", "x.mat", *small, "-o", "cells.npz", code=3).stderr
    np.testing.assert_array_equal(np.load("cells.npz")["c2"], np.load("each.npz")["c2"])


def test_links_are_followed(hmax):
    with h5py.File("part.h5", "w") as file:
        file["deep/images"] = GREY
        file["alias"] = h5py.SoftLink("/deep/images")
    for name, target in (("dataset.h5", "deep/images"), ("group.h5", "deep")):
        with h5py.File(name, "w") as file:
            file["images"], file["masks"] = h5py.ExternalLink("part.h5", target), GREY > 9
        assert "--dataset" in refusal(hmax, name)
    for options in (
        "part.h5",
        "part.h5 --dataset alias",
        "dataset.h5 --dataset images",
        "group.h5 --dataset images/images",
    ):
        np.testing.assert_array_equal(grey_levels(hmax, *options.split()), GREY)
    Path("part.h5").unlink()
    assert "images: it is a link to what is missing" in refusal(hmax, "dataset.h5")


def save_with_type(kind, values):
    with h5py.File("x.h5", "w") as file:
        space = h5py.h5s.create_simple(values.shape)
        h5py.h5d.create(file.id, b"x", kind, space).write(space, space, values)


def test_numbers_of_unusual_bits(hmax):
    bfloat = h5py.h5t.IEEE_F32LE.copy()
    bfloat.set_fields(15, 7, 8, 0, 7)
    bfloat.set_precision(16)
    bfloat.set_size(2)
    save_with_type(bfloat, GREY.astype(np.float32))
    np.testing.assert_array_equal(grey_levels(hmax, "x.h5", "--range", "0,255"), GREY)
    twelve = h5py.h5t.STD_I16BE.copy()
    twelve.set_precision(12)
    save_with_type(twelve, GREY.astype(np.int16) - 100)
    np.testing.assert_array_equal(grey_levels(hmax, "x.h5", "--range", "-100,155"), GREY)


def test_a_stack_may_compress_better_than_deflate_can(hmax):
    images = np.zeros((40, 1024, 1024), np.uint8)
    images[:, 0, 0] = 1
    with h5py.File("x.h5", "w") as file:
        file.create_dataset("x", data=images, chunks=images.shape, scaleoffset=0, compression=9)
    assert images.size > 1500 * os.path.getsize("x.h5")
    assert json.loads(hmax("info", "x.h5", "--json").stdout)["images"] == 40


def test_groups_have_a_limit_on_their_depth(hmax):
    with h5py.File("x.h5", "w") as file:
        file["g/" * 500 + "x"] = GREY
    assert "over 64 deep" in refusal(hmax, "x.h5", code=1)
