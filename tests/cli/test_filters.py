import json
import os
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.io
from conftest import ROOT

PUBLISHED = ROOT / "tests/data/published"


def read_text(path):
    numbers = np.array(Path(path).read_text().split(), np.float32)
    filters, at = [], 1
    for _ in range(int(numbers[0])):
        shape = numbers[at : at + 3].astype(int)
        filters.append(numbers[at + 3 : at + 3 + shape.prod()].reshape(shape))
        at += 3 + shape.prod()
    return filters


def assert_holds(path, filters):
    file = np.load(path)
    assert file["shapes"].dtype == np.int32 and file["values"].dtype == np.float32
    assert file["shapes"].tolist() == [list(f.shape) for f in filters]
    np.testing.assert_array_equal(file["values"], np.concatenate([f.ravel() for f in filters]))


def as_cells(groups, dtype=np.float64):
    """Each [count, depth, y, x] group as columns in which the row runs fastest."""
    cells = np.empty(len(groups), object)
    for k, group in enumerate(groups):
        cells[k] = group.transpose(0, 1, 3, 2).reshape(len(group), -1).T.astype(dtype)
    return cells


def save_v73(path, name, cells):
    with h5py.File(path, "w", userblock_size=512) as file:
        references = []
        for k, cell in enumerate(cells):
            matrix = file.create_dataset(f"#refs#/{k}", data=cell.T, compression="gzip")
            matrix.attrs["MATLAB_class"] = np.array("double", "S8")
            references.append([matrix.ref])
        array = file.create_dataset(name, data=references, dtype=h5py.ref_dtype)
        array.attrs["MATLAB_class"] = np.array("cell", "S8")
    with open(path, "r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


@pytest.fixture
def groups():
    random = np.random.default_rng(2)
    return [random.integers(0, 99, (count, 4, n, n)) for count, n in ((3, 2), (2, 5))]


def test_the_s1_bank_is_the_distributed_one(hmax):
    hmax("filters", "--model", "cbcl", "--stage", "s1", "-o", "s1.txt")
    np.testing.assert_array_equal(read_text("s1.txt"), read_text(PUBLISHED / "cbcl/s1_filters.txt"))


def test_conversions_keep_every_bit_and_the_order(hmax, small):
    arrays = dict(np.load("small.npz"))
    arrays["values"][:4] = [1e-45, 3.4028235e38, -0.0, 7.038531e-26]
    np.savez("a.npz", **arrays)
    for source, target in (("a.npz", "b.txt"), ("b.txt", "c.mat"), ("c.mat", "d.npz")):
        hmax("filters", source, "-o", target)
    assert np.load("d.npz")["values"].tobytes() == arrays["values"].tobytes()
    assert_holds("d.npz", read_text("b.txt"))
    hmax("filters", "a.npz", "-o", "e.npz", env=os.environ | {"TZ": "Asia/Tokyo"})
    assert Path("e.npz").read_bytes() == Path("d.npz").read_bytes()


def test_the_published_mat_layout_is_read_and_written(hmax):
    hmax("filters", PUBLISHED / "serre2007/dictionary.mat", "-o", "d.npz")
    assert_holds("d.npz", read_text(PUBLISHED / "serre2007/dictionary.txt"))
    hmax("filters", "d.npz", "-o", "d.mat")
    ours = scipy.io.loadmat("d.mat")
    theirs = scipy.io.loadmat(PUBLISHED / "serre2007/dictionary.mat")
    np.testing.assert_array_equal(ours["patchSizes"], theirs["patchSizes"])
    for one, other in zip(ours["patches"][0], theirs["patches"][0], strict=True):
        np.testing.assert_array_equal(one.astype(np.float32), other.astype(np.float32))


@pytest.mark.parametrize("dtype", [np.float32, np.uint8, np.int64])
def test_patches_of_any_type_and_shape(hmax, groups, dtype):
    groups[1] = groups[1][:, :, :3]
    sizes = np.array([[2, 2, 4, 3], [3, 5, 4, 2]], dtype).T
    arrays = {"patches": as_cells(groups, dtype), "patchSizes": sizes}
    scipy.io.savemat("d.mat", arrays, do_compression=True)
    hmax("filters", "d.mat", "-o", "d.npz")
    assert_holds("d.npz", [*groups[0], *groups[1]])


@pytest.mark.parametrize("version", ["5", "7.3"])
def test_cpatches_take_their_depth_from_the_model(hmax, groups, version):
    if version == "5":
        scipy.io.savemat("d.mat", {"cPatches": as_cells(groups)}, oned_as="column")
    else:
        save_v73("d.mat", "cPatches", as_cells(groups))
    hmax("filters", "d.mat", "-o", "d.npz")
    assert_holds("d.npz", [*groups[0], *groups[1]])
    message = hmax("filters", "d.mat", "--model", "mutch2008", "-o", "d.npz", code=2).stderr
    assert "depth 12" in message and " 4" in message
    os.truncate("d.mat", os.path.getsize("d.mat") - 200)
    assert len(hmax("filters", "d.mat", "-o", "d.npz", code=2).stderr.splitlines()) == 1


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"patchSizes": [[3], [2], [4], [5]]}, "does not fit its patchSizes"),
        ({"patchSizes": [[2], [2], [4]]}, "patchSizes should be 4 x 1"),
        ({"patches": np.ones((16, 5))}, "should be a cell array"),
        ({"patches": as_cells([np.ones((5, 4, 2, 2))], complex)}, "real numbers"),
    ],
)
def test_a_bad_mat_is_refused_with_the_cause(hmax, variables, cause):
    good = {"patches": as_cells([np.ones((5, 4, 2, 2))]), "patchSizes": [[2], [2], [4], [5]]}
    scipy.io.savemat("bad.mat", good | variables)
    errors = hmax("filters", "bad.mat", "-o", "out.npz", code=2).stderr
    assert "bad.mat" in errors and cause in errors


def test_origins_and_whitening_survive_or_are_reported_lost(hmax):
    random = np.random.default_rng(3)
    arrays = {
        "shapes": np.array([[2, 1, 2]] * 2, np.int32),
        "values": random.random(8, np.float32),
        "origins": np.array([[0, 0.5, 0.25], [3, 0.1, 0.9]], np.float32),
        "sources": np.array(["a.png", "grün.png"]),
        "provenance": np.array('{"seed": 1}'),
        "whitening_mean_2x1x2": random.random(4, np.float32),
        "whitening_matrix_2x1x2": np.asfortranarray(random.random((4, 4), np.float32)),
    }
    np.savez_compressed("a.npz", **arrays)
    assert hmax("filters", "a.npz", "-o", "b.mat", "-q").stderr == ""
    hmax("filters", "b.mat", "-o", "c.npz")
    for name, array in arrays.items():
        np.testing.assert_array_equal(np.load("c.npz")[name], array)
    message = hmax("filters", "a.npz", "-o", "d.txt", "-q").stderr
    assert "origins" in message and "whitening" in message
    assert json.loads(hmax("info", "c.npz", "--json").stdout)["origins"] is True


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"shapes": [[4, 99999, 99999]]}, "declares"),
        ({"shapes": [[4, -2, -2]]}, "filter 1"),
        ({"shapes": [4, 2, 2]}, "[filters, 3]"),
        ({"values": np.full(16, np.nan)}, "not finite"),
        ({"values": np.array([None] * 16)}, "type"),
        ({"origins": np.zeros((2, 3))}, "origins"),
        ({"sources": ["a", "b"]}, "sources"),
        ({"version": 2}, "newer"),
    ],
)
def test_a_bad_npz_is_refused_with_the_cause(hmax, change, cause):
    np.savez("d.npz", **({"shapes": [[4, 2, 2]], "values": np.ones(16)} | change))
    message = hmax("filters", "d.npz", "-o", "d.txt", code=2).stderr
    assert "d.npz" in message and cause in message and not Path("d.txt").exists()
