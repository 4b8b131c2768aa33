"""Which rows and columns of another program's table are images and features."""

import csv
import json

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

VALUES = np.random.default_rng(0).normal(size=(12, 5)).round(3)
NAMES = ["area", "hue", "contrast", "edges", "symmetry"]
PEOPLE = "ann ben cy di ed flo gus hal ida jo min max".split()


def save(header, rows, name="t.csv"):
    with open(name, "w", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    return name


def assert_distances(hmax, name, values=VALUES):
    hmax("compare", name, "-o", "d.npy")
    np.testing.assert_allclose(
        np.load("d.npy"), squareform(pdist(values, "correlation")), atol=1e-6
    )


@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("Unnamed: 0", range(40, 52)),
        ("X", range(1, 13)),
        ("index", range(12)),
        ("remark", ["fine", ""] * 6),
    ],
)
def test_an_index_or_words_are_no_feature(hmax, heading, cells):
    rows = [[cell, name, *row] for cell, name, row in zip(cells, PEOPLE, VALUES, strict=True)]
    assert_distances(hmax, save([heading, "path", *NAMES], rows))


def test_a_time_is_a_feature_unless_the_rows_are_frames(hmax):
    header = ["path", "label", "time", *NAMES[1:]]
    rows = [[name, "a", *row] for name, row in zip(PEOPLE, VALUES, strict=True)]
    assert_distances(hmax, save(header, rows))
    rows = [[f"x.mov#{frame}", "a", *row] for frame, row in enumerate(VALUES)]
    assert "4 features" in hmax("info", save(header, rows)).stdout


def test_parallel_series_are_one_set(hmax):
    rows = [[name, *row[:4]] for name, row in zip(PEOPLE, VALUES, strict=True)]
    assert_distances(hmax, save(["path", "x1", "y1", "x2", "y2"], rows), VALUES[:, :4])


@pytest.mark.parametrize("summaries", ["sum", "mean", "std", "min max mean"])
def test_a_summary_is_known_by_its_values_and_not_by_its_name(hmax, summaries):
    rows = [[name, *row] for name, row in zip(PEOPLE, VALUES, strict=True)]
    assert_distances(hmax, save(["path", *NAMES], rows))
    rows += [[f"Gesamt {kind}", *getattr(VALUES, kind)(0).round(2)] for kind in summaries.split()]
    message = hmax("compare", save(["path", *NAMES], rows), "--top", 1, code=2).stderr
    assert "Gesamt" in message and "sums up" in message


def test_columns_meet_by_their_headings(hmax):
    def table(name, order, rows):
        labelled = [["ab"[int(row[0] > 0)], *row[order]] for row in VALUES[rows]]
        return save(["label", *np.array(NAMES)[order]], labelled, name)

    table("train.csv", range(5), slice(0, 8))
    hmax("train", "train.csv", "-o", "c.npz")
    found = []
    for order in (range(5), [3, 0, 4, 2, 1]):
        table("test.csv", order, slice(8, 12))
        hmax("predict", "c.npz", "test.csv", "-o", "p.csv")
        report = hmax("evaluate", "train.csv", "--test", "test.csv", "--json").stdout
        found.append((np.loadtxt("p.csv", str, delimiter=",").tolist(), json.loads(report)))
    assert found[0] == found[1]
    save(["label", *NAMES[:4], "clutter"], [["a", *VALUES[8]]], "test.csv")
    assert '"symmetry"' in hmax("predict", "c.npz", "test.csv", "-o", "p.csv", code=2).stderr
