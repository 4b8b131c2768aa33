"""hmax compare, against SciPy."""

import csv
import io
import json
import re
from pathlib import Path

import numpy as np
import pytest
import scipy.io
from PIL import Image
from scipy.spatial.distance import pdist, squareform
from scipy.stats import spearmanr, zscore


def write_features(rows, width):
    """As with C2, all rows are nearly alike."""
    random = np.random.default_rng(0)
    values = (random.random(width) + 0.01 * random.random((rows, width))).astype(np.float32)
    paths = [f'set/{i},"é".png' for i in range(rows)]
    labels = [f"class{3 * i // rows}" for i in range(rows)]
    np.savez("x.npz", c1=values[:, :7], c2=values, paths=paths, labels=labels)
    return values.astype(float), paths


def correlation(hmax, file):
    return float(re.search(r": (\S+) ", hmax("compare", "x.npz", "--against", file).stdout)[1])


@pytest.mark.parametrize("normalize", ["none", "zscore"])
@pytest.mark.parametrize("metric", ["correlation", "cosine", "euclidean", "sqeuclidean"])
def test_distances_and_neighbours_are_those_of_scipy(hmax, metric, normalize):
    values, paths = write_features(401, 300)
    expected = squareform(pdist(zscore(values) if normalize == "zscore" else values, metric))
    options = ["compare", "x.npz", "--metric", metric, "--normalize", normalize]
    hmax(*options, "-o", "d.npy")
    np.testing.assert_allclose(np.load("d.npy"), expected, rtol=1e-6)
    record = json.loads(Path("d.npy.json").read_text())
    assert record["paths"] == paths
    assert (record["provenance"]["metric"], record["provenance"]["normalize"]) == (
        metric,
        normalize,
    )

    table = list(csv.DictReader(io.StringIO(hmax(*options, "--top", 4).stdout)))
    found = np.reshape([paths.index(line["neighbour"]) for line in table], (401, 4))
    nearest = np.sort(expected)[:, 1:5]
    np.testing.assert_allclose(np.take_along_axis(expected, found, 1), nearest, rtol=1e-6)
    np.testing.assert_allclose([float(line["distance"]) for line in table], nearest.ravel(), 1e-6)
    assert [(line["path"], line["rank"]) for line in table[3:5]] == [
        (paths[0], "4"),
        (paths[1], "1"),
    ]


def test_every_format_holds_the_same_labelled_matrix_and_reads_back(hmax):
    values, paths = write_features(9, 20)
    for extension in ("csv", "mat", "npz"):
        hmax("compare", "x.npz", "--layer", "c1", "-o", f"d.{extension}")
    stored, mat = np.load("d.npz"), scipy.io.loadmat("d.mat", simplify_cells=True)
    with open("d.csv", encoding="utf-8") as file:
        header, *rows = csv.reader(file)
    expected = squareform(pdist(values[:, :7], "correlation"))
    np.testing.assert_allclose(stored["distances"], expected, rtol=1e-6)
    assert np.array_equal(stored["distances"], mat["distances"])
    assert np.array_equal(stored["distances"], np.array([row[1:] for row in rows], np.float32))
    assert header[1:] == [row[0] for row in rows] == list(mat["paths"]) == paths
    assert json.loads(mat["provenance"])["layer"] == "c1"
    rho = spearmanr(squareform(expected), pdist(values, "correlation"))[0]
    for extension in ("csv", "mat", "npz"):
        assert correlation(hmax, f"d.{extension}") == pytest.approx(rho, abs=1e-6)


def test_spearman_is_that_of_scipy_however_the_other_matrix_is_stored(hmax):
    values, paths = write_features(12, 20)
    ours = pdist(values, "correlation")
    pairs = np.round(2 * ours / ours.std() + np.random.default_rng(1).normal(size=66)) / 4  # Ties.
    other = squareform(pairs)
    np.save("square.npy", other)
    np.save("pairs.npy", pairs)
    scipy.io.savemat("pairs.mat", {"rdm": pairs})
    np.savetxt("plain.csv", other, delimiter=",")
    np.savetxt("spaces.txt", np.tril(other), fmt="%9.3f")
    np.savetxt("column.txt", pairs)
    np.savetxt("upper.tsv", np.where(np.tri(12), np.nan, other), delimiter="\t")
    order = np.random.default_rng(2).permutation(12)
    names = [Path(paths[i]).stem for i in order]
    with open("named.csv", "w", encoding="utf-8-sig", newline="") as file:
        rows = [[name, *other[i, order]] for name, i in zip(names, order, strict=True)]
        csv.writer(file, delimiter=";").writerows([["", *names], *rows])
    files = "square.npy pairs.npy pairs.mat plain.csv spaces.txt column.txt upper.tsv named.csv"
    for name in files.split():
        assert correlation(hmax, name) == pytest.approx(spearmanr(ours, pairs)[0], abs=1e-6), name


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("0,1\n1,0", "3 images need 3 x 3"),
        ("0,1,2\n1,0\n2,3,0", "line 2: it has 2 cells"),
        ("0\t1,500\t2\n1,500\t0\t3\n2\t3\t0", '"1,500" is not a number'),
        ("#REF!,.5,2\n.5,0,3\n2,3,0", 'line 1: column 1: "#REF!"'),
        ("0,1,2\n1,0,3\n2,4,0", "not symmetric"),
        ("0,1,\n1,0,3\n,3,0", "missing"),
        ("0,1,1\n1,0,1\n1,1,0", "equal"),
    ],
)
def test_an_unusable_other_matrix_is_explained(hmax, content, message):
    write_features(3, 20)
    Path("other.csv").write_text(content)
    assert message in hmax("compare", "x.npz", "--against", "other.csv", code=2).stderr


def test_names_in_the_header_alone_order_the_matrix_or_are_refused(hmax):
    values, order = np.random.default_rng(0).random((5, 9)), [3, 0, 4, 1, 2]
    np.savez("x.npz", c2=values, paths=[f"set/{name}.png" for name in "abcde"])
    shuffled = squareform(pdist(values[order], "correlation"))
    for header in ("d,a,e,b,c", "v,w,x,y,z"):
        np.savetxt(f"{header[0]}.csv", shuffled, delimiter=",", header=header, comments="")
    assert correlation(hmax, "d.csv") == 1
    assert "--match position" in hmax("compare", "x.npz", "--against", "v.csv", code=2).stderr


def test_equal_rows_are_at_zero_and_flat_rows_are_pointed_out(hmax):
    values = np.random.default_rng(0).random((4, 50)) + 1000
    values[1], values[3] = values[0], 0.1
    np.savez("x.npz", c2=values, paths=list("abcd"))
    assert "such as d" in hmax("compare", "x.npz", "-o", "d.npy").stderr
    assert np.load("d.npy")[1, 0] == 0
    np.testing.assert_array_equal(np.load("d.npy")[3], [np.nan, np.nan, np.nan, 0])
    nearest = hmax("compare", "x.npz", "--top", 3).stdout.splitlines()
    assert (nearest[3], nearest[10]) == ("a,,3,d,,nan", "d,,1,a,,nan")
    hmax("compare", "x.npz", "--metric", "euclidean", "--top", 99, "-o", "n.csv")
    lines = Path("n.csv").read_text().splitlines()
    assert len(lines) == 1 + 4 * 3 and lines[1] == "a,,1,b,,0"


def test_the_heat_map_shows_the_matrix(hmax):
    np.savez("x.npz", c2=[[0.0], [1.0], [5.0]], paths=["a.png", "b.png", "c.png"])
    hmax("compare", "x.npz", "--metric", "euclidean", "-o", "d.png")
    green = np.array(Image.open("d.png"))[250:800:267, 200:750:267, 1].astype(int)
    assert np.array_equal(green, green.T)
    assert green[0, 0] <= green[0, 1] < green[1, 2] < green[0, 2]


def test_wrong_requests_change_nothing(hmax):
    write_features(3, 20)
    before = Path("x.npz").read_bytes()
    assert "replace an input" in hmax("compare", "x.npz", "-o", "./x.npz", code=2).stderr
    assert "--top" in hmax("compare", "x.npz", code=2).stderr
    assert ".csv" in hmax("compare", "x.npz", "--top", 1, "-o", "d.npy", code=2).stderr
    assert "c1" in hmax("compare", "x.npz", "--layer", "s9", "-o", "d.npy", code=2).stderr
    assert Path("x.npz").read_bytes() == before and not Path("d.npy").exists()


def test_distances_replace_distances_but_never_features(hmax, small, photos):
    for name in ("a.npz", "b.csv"):
        hmax("extract", "photos", *small, "-o", name)
    assert "holds features" in hmax("compare", "a.npz", "-o", "b.csv", code=2).stderr
    assert "holds features" in hmax("compare", "b.csv", "-o", "a.npz", code=2).stderr
    for name in ("d.csv", "d.csv", "d.mat", "d.mat", "d.png", "d.png"):
        hmax("compare", "b.csv", "-o", name)
