"""Arrays of images, and the pages of TIFF and GIF files, against the same pictures in a folder."""

import json
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.io
from PIL import Image, ImageSequence
from stimuli import HEIGHT, WIDTH, cut, flip_bytes, pictures, pixel_model, read, save_folder

COUNT = 70  # More than one block holds.


def hdf5(**options):
    def save(name, array):
        with h5py.File(name, "w") as file:
            file.create_dataset("stimuli/images", data=array, **options)
            file["labels"] = np.arange(len(array))

    return save


def mat(**options):
    return lambda name, array: scipy.io.savemat(name, {"x": np.moveaxis(array, 0, -1)}, **options)


def mat73(name, array):
    with h5py.File(name, "w", userblock_size=512) as file:
        stored = file.create_dataset("x", data=np.moveaxis(array, 0, -1).T, compression="gzip")
        kind = {"float64": "double", "float32": "single"}.get(array.dtype.name, array.dtype.name)
        stored.attrs["MATLAB_class"] = np.bytes_(kind)
    with open(name, "r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


WRITERS = {
    "plain.npy": np.save,
    "fortran.npy": lambda name, array: np.save(name, np.asfortranarray(array)),
    "plain.npz": lambda name, array: np.savez(name, labels=np.eye(len(array)), images=array),
    "deflated.npz": np.savez_compressed,
    "fortran.npz": lambda name, array: np.savez_compressed(name, np.asfortranarray(array)),
    "plain.h5": hdf5(),
    "chunked.hdf5": hdf5(chunks=True),
    "gzip.h5": hdf5(compression="gzip", shuffle=True, fletcher32=True),
    "plain.mat": mat(),
    "deflated.mat": mat(do_compression=True),
    "version73.mat": mat73,
}


@pytest.mark.parametrize("channels", [None, 3, 4])
def test_every_writer_gives_the_bits_of_a_folder(hmax, small, channels):
    images = pictures(COUNT, channels)
    save_folder("folder", images)
    for name, save in WRITERS.items():
        save(name, images)
    found = read(hmax, "folder", *WRITERS)
    assert "warning" not in found["stderr"]
    assert found["paths"][COUNT:] == [f"{name}#{i}" for name in WRITERS for i in range(COUNT)]
    hmax("extract", "folder", *WRITERS, *small, "-o", "f.npz")
    for rows in (found["c0"], np.load("f.npz")["c2"]):
        np.testing.assert_array_equal(rows, np.tile(rows[:COUNT], (len(WRITERS) + 1, 1)))
    assert "times" not in found


@pytest.mark.parametrize("name", ["plain.npy", "gzip.h5", "plain.mat", "version73.mat"])
def test_types_of_samples_follow_the_rules_for_files(hmax, name):
    images = pictures(4)
    for array, options in [
        (images.astype(np.uint16) * 257, []),
        (images / 255, []),
        ((images / 255).astype(np.float32), []),
        (images.astype(np.float64), ["--range", "0,255"]),
        (images.astype(np.int64), ["--range", "0,255"]),
        (images.astype(np.int16) - 100, ["--range", "-100,155"]),
    ]:
        WRITERS[name](name, array)
        found = read(hmax, name, *options)
        np.testing.assert_array_equal(found["c0"], read_bytes_as_rows(images))
        assert "warning" not in found["stderr"]
    for kind in (np.float32, np.int32):
        WRITERS[name](name, images.astype(kind))
        assert "--range" in hmax("extract", name, *pixel_model(), "-o", "x.npz", code=1).stderr


def read_bytes_as_rows(images):
    return images.transpose(0, 3, 1, 2).reshape(len(images), -1) / np.float32(255)


@pytest.mark.parametrize("name", ["plain.npy", "plain.h5", "plain.mat"])
def test_true_is_white_and_bytes_may_come_in_either_order(hmax, name):
    images = pictures(4)
    WRITERS[name](name, images > 127)
    np.testing.assert_array_equal(read(hmax, name)["levels"], 255 * (images > 127))
    WRITERS[name](name, (images.astype(np.uint16) << 8).astype(">u2"))
    np.testing.assert_array_equal(read(hmax, name, "--range", "0,65280")["levels"], images)


def test_doubles_that_matlab_stores_as_bytes_are_doubles(hmax):
    scipy.io.savemat("x.mat", {"x": np.moveaxis(pictures(4) > 127, 0, -1).astype(np.uint8)})
    data = bytearray(Path("x.mat").read_bytes())
    assert data[144] == 9
    data[144] = 6  # The class, from uint8 to double.
    Path("x.mat").write_bytes(data)
    np.testing.assert_array_equal(read(hmax, "x.mat")["levels"], 255 * (pictures(4) > 127))


def test_several_arrays_need_a_choice_that_shards_and_reruns_keep(hmax, small):
    np.savez("x.npz", train=pictures(6), test=pictures(6, seed=1), y=np.arange(6))
    command = ["extract", "x.npz", *small]
    message = hmax(*command, "-o", "f.npz", code=2).stderr
    assert "--dataset" in message and "train: [6, 32, 48, 3]; test: " in message
    assert "train" in hmax(*command, "--dataset", "trian", "-o", "f.npz", code=2).stderr
    np.testing.assert_array_equal(
        read(hmax, "x.npz", "--dataset", "test")["levels"], pictures(6, seed=1)
    )
    hmax(*command, "--dataset", "train", "--shard", "0/2", "-o", "0.npz")
    hmax(*command, "--dataset", "test", "--shard", "1/2", "-o", "1.npz")
    assert "--dataset" in hmax("merge", "0.npz", "1.npz", "-o", "f.npz", code=2).stderr


def test_two_arrays_of_one_file_are_not_taken_for_the_same_images(hmax, small):
    np.savez("x.npz", train=pictures(8), test=pictures(8, seed=1))
    Path("y.csv").write_text("label\n" + "a\nb\n" * 4)
    hmax("learn", "x.npz", "--dataset", "train", *small, "--count", 4, "--sizes", 2, "-o", "d.npz")
    for part in ("train", "test"):
        options = ["--dataset", part, "--labels", "y.csv", "--dictionary", "d.npz"]
        hmax("extract", "x.npz", *small, *options, "-o", f"{part}.npz")
    assert "warning" not in hmax("evaluate", "train.npz", "--test", "test.npz").stderr
    assert "learned from" in hmax("evaluate", "test.npz", "--test", "train.npz").stderr


def test_a_file_that_is_no_stack_is_refused_and_the_rest_go_on(hmax):
    np.save("good.npy", pictures(2))
    np.save("cut.npy", pictures(2))
    cut("cut.npy", 5000)
    np.save("flat.npy", np.zeros(100))
    np.save("objects.npy", np.array([None, 1]))
    np.savez("names.npz", names=["a", "b"])
    scipy.io.savemat("cells.mat", {"c": np.array([np.eye(3), np.eye(2)], object)})
    Path("text.h5").write_text("no HDF5")
    with h5py.File("unwritten.h5", "w") as file:
        file.create_dataset("x", (4, 8, 8), np.uint8)
    causes = {
        "cut.npy": "holds only",
        "flat.npy": "[100], but images are",
        "objects.npy": "pickled",
        "names.npz": "names: text",
        "cells.mat": "cells",
        "text.h5": "not an HDF5 file",
        "unwritten.h5": "never written",
    }
    found = read(hmax, *causes, "good.npy", code=3)
    assert found["paths"] == ["good.npy#0", "good.npy#1"]
    for name, cause in causes.items():
        assert cause in found["refused"][name]


def test_a_bad_image_or_chunk_costs_only_itself(hmax):
    images = pictures(8) / 255
    images[1, 3, 3] = np.nan
    with h5py.File("x.h5", "w") as file:
        stored = file.create_dataset(
            "x", images.shape, float, chunks=(2, HEIGHT, WIDTH, 3), compression="gzip"
        )
        stored[:6] = images[:6]
        third = stored.id.get_chunk_info(2).byte_offset
    flip_bytes("x.h5", third + 500)
    found = read(hmax, "x.h5", code=3)
    assert found["paths"] == ["x.h5#0", "x.h5#2", "x.h5#3"]
    for number, cause in [(1, "NaN"), (4, "damaged"), (5, "damaged"), (7, "never written")]:
        assert cause in found["refused"][f"x.h5#{number}"]
    assert "HDF5-DIAG" not in found["stderr"]


@pytest.mark.parametrize("name", ["plain.npz", "deflated.npz", "deflated.mat"])
def test_no_image_passes_from_an_array_whose_checksum_is_wrong(hmax, name):
    WRITERS[name](name, pictures(COUNT))
    flip_bytes(name, Path(name).stat().st_size // 2)
    np.save("good.npy", pictures(1))
    found = read(hmax, name, "good.npy", code=3)
    assert found["paths"] == ["good.npy#0"]
    assert all("damaged" in cause for cause in found["refused"].values())


@pytest.mark.parametrize("options", [{}, {"shuffle": True, "fletcher32": True}])
def test_h5pys_own_compression_needs_no_plugin(hmax, monkeypatch, options):
    images = pictures(COUNT)
    images[1:, 8:] = 7  # The first chunk stays as it is, because it does not shrink.
    hdf5(compression="lzf", chunks=images[:1].shape, **options)("x.h5", images)
    monkeypatch.setenv("HDF5_PLUGIN_PATH", str(Path.cwd()))
    np.testing.assert_array_equal(read(hmax, "x.h5")["levels"], images)


def test_a_compression_that_needs_a_plugin_is_named(hmax, monkeypatch):
    zstandard = 32015
    with h5py.File("x.h5", "w") as file:
        options = {"compression": zstandard, "allow_unknown_filter": True}
        file.create_dataset("x", data=np.zeros((4, 8, 8), np.uint8), **options)
    monkeypatch.setenv("HDF5_PLUGIN_PATH", str(Path.cwd()))
    assert "filter 32015" in hmax("extract", "x.h5", "-o", "f.npz", code=1).stderr


def save_pages(name, images, **options):
    first, *rest = map(Image.fromarray, images)
    first.save(name, save_all=True, append_images=rest, **options)


@pytest.mark.parametrize("compression", [None, "tiff_lzw"])
def test_tiff_pages(hmax, compression):
    images = pictures(5)
    Path("in/cats").mkdir(parents=True)
    save_pages("in/cats/many.tif", images, compression=compression)
    save_pages("in/one.tif", images[:1])
    found = read(hmax, "in", "--frames", "all")
    assert found["paths"] == [f"in/cats/many.tif#{i}" for i in range(5)] + ["in/one.tif"]
    assert found["labels"] == ["cats"] * 5 + [""] and "warning" not in found["stderr"]
    np.testing.assert_array_equal(found["levels"], images[[0, 1, 2, 3, 4, 0]])
    first = read(hmax, "in")
    assert len(first["paths"]) == 2 and "only the first" in first["stderr"]


@pytest.mark.parametrize("disposal", [1, 2, 3])
def test_gif_frames_are_drawn_as_pillow_draws_them(hmax, disposal):
    images = np.repeat(pictures(1, None) & 0xF0, 6, axis=0)
    for i, image in enumerate(images):
        image[3 * i : 3 * i + 5, 5 * i : 5 * i + 9] = 255 - i
    save_pages("x.gif", images, disposal=disposal)
    drawn = [np.array(f.convert("RGB")) for f in ImageSequence.Iterator(Image.open("x.gif"))]
    found = read(hmax, "x.gif", "--frames", "all")
    # Where a frame is cleared, Pillow shows the first colour, and a browser what lies behind.
    seen = np.any(found["c0"].reshape(6, 3, HEIGHT, WIDTH) != 0.5, axis=1)
    assert seen[0].all() and (seen.all() or disposal > 1)
    np.testing.assert_array_equal(found["levels"][seen], np.array(drawn)[seen])


@pytest.mark.parametrize("name", ["x.tif", "x.gif"])
def test_pages_that_are_cut_off_are_reported(hmax, name):
    images = pictures(6, None)
    save_pages(name, images)
    cut(name, Path(name).stat().st_size * 3 // 5)
    found = read(hmax, name, "--frames", "all", code=3)
    assert "cut short" in found["refused"][name]
    np.testing.assert_array_equal(found["levels"][..., 0], images[:3])


def test_info_describes_a_stack(hmax):
    hdf5()("x.h5", pictures(5))
    facts = json.loads(hmax("info", "x.h5", "--json").stdout)
    assert facts == {"kind": "images", "images": 5, "width": WIDTH, "height": HEIGHT}
    assert "48x32" in hmax("info", "x.h5#4").stdout
