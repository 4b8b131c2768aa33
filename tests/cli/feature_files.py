"""Feature files, read and written by other programs than ours."""

import csv
import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

FORMATS = ["npz", "npy", "mat", "h5", "csv", "libsvm"]


class Features(NamedTuple):
    values: Any  # All layers side by side.
    paths: list[str]
    labels: list[str]
    provenance: Any


def load(name: str | Path) -> Features:
    kind = Path(name).suffix
    if kind == ".npz":
        with np.load(name) as file:
            provenance = json.loads(file["provenance"].item())
            values = np.hstack([file[layer["name"]] for layer in provenance["layers"]])
            return Features(values, file["paths"].tolist(), file["labels"].tolist(), provenance)
    if kind == ".mat":
        import scipy.io

        mat = scipy.io.loadmat(name)
        provenance = json.loads(mat["provenance"].item())
        values = np.hstack([mat[layer["name"]] for layer in provenance["layers"]])
        paths, labels = (["".join(c) for c in mat[key].ravel()] for key in ("paths", "labels"))
        return Features(values, paths, labels, provenance)
    if kind == ".h5":
        import h5py

        with h5py.File(name) as file:
            provenance = json.loads(file["provenance"][()])
            values = np.hstack([file[layer["name"]] for layer in provenance["layers"]])
            paths, labels = (file[key].asstr()[:].tolist() for key in ("paths", "labels"))
            return Features(values, paths, labels, provenance)
    beside = json.loads(Path(f"{name}.json").read_text(encoding="utf-8"))
    if kind == ".csv":
        with open(name, newline="", encoding="utf-8") as text:
            header, *rows = csv.reader(text)
        first = 3 if header[2] == "time" else 2
        values = np.array([row[first:] for row in rows], np.float32)
        return Features(values, [r[0] for r in rows], [r[1] for r in rows], beside["provenance"])
    if kind == ".libsvm":
        from sklearn.datasets import load_svmlight_file

        matrix, numbers = load_svmlight_file(str(name), dtype=np.float32, zero_based=False)
        label_of = {number: label for label, number in beside["classes"].items()}
        labels = [label_of[number] for number in numbers]
        return Features(matrix.toarray(), beside["paths"], labels, beside["provenance"])
    return Features(np.load(name), beside["paths"], beside["labels"], beside["provenance"])


def assert_same(first: str | Path, second: str | Path) -> None:
    """Bit for bit, names and provenance included."""
    one, other = load(first), load(second)
    np.testing.assert_array_equal(one.values, other.values)
    assert one[1:] == other[1:]


def write_classes(name, sizes, width, seed=0):
    """Overlapping classes, whose features are correlated and of very different scales."""
    fixed, random = np.random.default_rng(0), np.random.default_rng(seed + 1)
    classes = random.permutation(np.repeat(np.arange(len(sizes)), sizes))
    values = fixed.normal(size=(len(sizes), width))[classes] * (0.9 / width**0.3)
    values += random.normal(size=values.shape) + 2 * random.normal(size=(len(values), 1))
    values = (values * 10 ** fixed.uniform(-3, 3, width) + 5).astype(np.float32)
    values[:, 0] = 0.1
    labels = np.array([f"class{c}" for c in classes])
    np.savez(name, c2=values, labels=labels, paths=[f"{name}/{i}" for i in range(len(labels))])
    return values.astype(float), labels
