"""Feature files that another program wrote, or changed."""

import json
from pathlib import Path

import numpy as np
import pytest
import scipy.io
from scipy.spatial.distance import pdist, squareform

VALUES = np.random.default_rng(0).random((6, 5))
LABELS = [1, 1, 1, 20, 20, 20]


@pytest.mark.parametrize("name", ["x.npz", "x.mat"])
def test_big_endian_columns_with_numbers_for_labels(hmax, name):
    np.savez("x.npz", mine=np.asfortranarray(VALUES, ">f8"), labels=np.array(LABELS, ">i2"))
    scipy.io.savemat("x.mat", {"notes": {"seed": 1.0}, "mine": VALUES, "labels": LABELS})
    hmax("compare", name, "--layer", "mine", "-o", "d.npz")
    found = np.load("d.npz")
    np.testing.assert_allclose(found["distances"], squareform(pdist(VALUES, "correlation")), 1e-5)
    assert found["labels"].tolist() == list(map(str, LABELS))
    assert "holds distances, not features" in hmax("evaluate", "d.npz", code=2).stderr


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"c2": VALUES, "labels": LABELS[:5]}, "6 rows but 5 labels"),
        ({"c2": VALUES.ravel()}, "no [images, features] array"),
        ({"c1": VALUES[:4], "c2": VALUES}, "c2 is [6, 5], not [4, 5]"),
        ({"c2": VALUES[:1]}, "of several images"),
    ],
)
def test_arrays_that_do_not_fit_together(hmax, arrays, message):
    np.savez("x.npz", **arrays)
    errors = hmax("compare", "x.npz", "--top", 1, code=2).stderr
    assert "x.npz" in errors and message in errors


def drop_a_row(arrays, provenance):
    arrays.update({name: arrays[name][1:] for name in ("c2", "paths", "labels")})


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (drop_a_row, "has 10 rows, but was written with 11"),
        (lambda a, p: a.update(c2=a["c2"][:, 1:]), "not have the shape that the provenance states"),
        (lambda a, p: p.update(format_version=2), "needs a newer hmax"),
        (lambda a, p: p.pop("layers"), "damaged"),
        (lambda a, p: p["identity"].update(stages=3), "the model is malformed"),
        (lambda a, p: p["inputs"].update(shard={"index": 3, "count": 2}), "damaged"),
        (lambda a, p: p["inputs"].update(list_hash="x"), "damaged"),
    ],
)
def test_an_edited_file_is_not_merged(hmax, small, photos, change, message):
    hmax("extract", "photos", *small, "-o", "f.npz")
    arrays = dict(np.load("f.npz"))
    provenance = json.loads(arrays["provenance"].item())
    change(arrays, provenance)
    np.savez("f.npz", **arrays | {"provenance": json.dumps(provenance)})
    errors = hmax("merge", "f.npz", "-o", "g.npz", code=2).stderr
    assert "f.npz" in errors and message in errors


def test_a_matrix_that_no_longer_fits_the_file_beside_it(hmax, small, photos):
    hmax("extract", "photos", *small, "-o", "f.npy")
    np.save("f.npy", np.load("f.npy")[:, :4])
    assert "4 features, but f.npy.json states 6" in hmax("evaluate", "f.npy", code=2).stderr


def test_a_setting_of_a_later_version_is_named_as_the_difference(hmax, small, photos):
    hmax("extract", "photos", *small, "-o", "f.npy")
    beside = json.loads(Path("f.npy.json").read_text())
    beside["provenance"]["identity"]["stages"][2]["blur"] = 2
    Path("f.npy.json").write_text(json.dumps(beside))
    assert "c1.blur=2" in hmax("extract", "photos", *small, "-o", "f.npy", code=2).stderr
