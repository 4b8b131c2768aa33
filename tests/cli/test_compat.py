"""What releases wrote stays readable, and what is written now keeps its names and values."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import scipy.io
from conftest import ROOT
from feature_files import FORMATS, load

EXTRACT = ["extract", "images", "--model", "model.json", "--layers", "c1,c2"]


@pytest.fixture(autouse=True)
def stored_files(tmp_path):
    shutil.copytree(ROOT / "tests/data/compat", tmp_path, dirs_exist_ok=True)


def assert_keeps_keys(new, old):
    for key, value in old.items():
        assert key in new
        if isinstance(value, dict):
            assert_keeps_keys(new[key], value)


def assert_like_stored(name, stored="features.npz"):
    new, old = load(name), load(stored)
    np.testing.assert_allclose(new.values, old.values, atol=1e-4)
    assert (new.paths, new.labels) == (old.paths, old.labels)
    assert_keeps_keys(new.provenance, old.provenance)


@pytest.mark.parametrize("kind", FORMATS)
def test_feature_files(hmax, kind):
    assert "up to date" in hmax(*EXTRACT, "-o", f"features.{kind}").stderr
    hmax("merge", f"features.{kind}", "-o", "read.npz")
    np.testing.assert_array_equal(load("read.npz").values, load("features.npz").values)
    hmax(*EXTRACT, "-o", f"new.{kind}")
    assert_like_stored(f"new.{kind}", f"features.{kind}")


def test_frames_keep_their_times(hmax):
    assert "up to date" in hmax("extract", "movie.mkv", *EXTRACT[2:], "-o", "movie.h5").stderr
    hmax("merge", "movie.h5", "-o", "read.npz")
    np.testing.assert_array_equal(load("read.npz").values, load("features.npz").values)
    assert np.load("read.npz")["times"].tolist() == [0, 0.25, 0.5, 0.75]


def test_an_interrupted_run_resumes(hmax):
    assert "2 done, 2 to go" in hmax(*EXTRACT, "-o", "resumed.npz").stderr
    assert_like_stored("resumed.npz")


def test_an_old_shard_merges_with_a_new_one(hmax):
    hmax(*EXTRACT, "--matches", "--shard", "1/2", "-o", "shard1.npz")
    hmax("merge", "shard0.npz", "shard1.npz", "-o", "merged.npz")
    assert_like_stored("merged.npz")
    hmax(*EXTRACT, "--matches", "-o", "single.npz")
    for name in ("match_band", "match_y", "match_x"):
        np.testing.assert_allclose(np.load("merged.npz")[name], np.load("single.npz")[name])


@pytest.mark.parametrize("kind", ["npz", "txt", "mat"])
def test_filter_files(hmax, kind):
    hmax("filters", f"filters.{kind}", "-o", "read.npz")
    stored = np.load("filters.npz")
    for name in ["shapes", "values"] if kind == "txt" else stored:
        np.testing.assert_array_equal(np.load("read.npz")[name], stored[name])


@pytest.mark.parametrize("kind", ["npz", "mat"])
def test_learned_dictionaries(hmax, kind):
    options = ["images", "--model", "whitened.json", "--dictionary", f"whitened.{kind}"]
    assert "warning" not in hmax("extract", *options, "-o", "new.npz").stderr
    assert_like_stored("new.npz", "whitened_features.npz")
    assert "up to date" in hmax("extract", *options, "-o", "whitened_features.npz").stderr


@pytest.mark.parametrize("kind", ["npz", "npy", "mat", "h5", "csv"])
def test_distance_files(hmax, kind):
    result = hmax("compare", "features.npz", "--against", f"distances.{kind}", "-o", f"new.{kind}")
    assert "correlation: 1.000000" in result.stdout and "warning" not in result.stderr
    new, old = (
        json.loads(hmax("info", f"{name}.{kind}", "--json").stdout) for name in ("new", "distances")
    )
    assert_keeps_keys(new, old)


def test_reports_keep_their_columns_and_keys(hmax):
    new, old = (
        [line.split(",")[:-1] for line in table.splitlines()]
        for table in (
            hmax("compare", "features.npz", "--top", 2).stdout,
            Path("neighbours.csv").read_text(),
        )
    )
    assert new == old
    # The dictionary is from a whole class, so C2 has no fair test.
    new = json.loads(hmax("evaluate", "features.npz", "--layer", "c1", "--json").stdout)
    old = json.loads(Path("evaluation.json").read_text())
    assert_keeps_keys(new, old)
    assert [s["train_rows"] for s in new["splits"]] == [s["train_rows"] for s in old["splits"]]


def test_a_classifier_gives_the_answers_that_it_gave(hmax):
    hmax("extract", "images", "--model", "detector", "-o", "new.npz")
    assert_like_stored("new.npz", "detector_features.npz")
    detect = ["detect", "classifier.npz", "images", "--class", "a", "--scale-range", "0.8,1"]
    for stored, command in [
        ("predictions.csv", ["predict", "classifier.npz", "images"]),
        ("predictions.csv", ["predict", "classifier.npz", "detector_features.npz"]),
        ("detections.csv", detect),
    ]:
        hmax(*command, "-o", "new.csv")
        new, old = (np.loadtxt(name, str, delimiter=",") for name in ("new.csv", stored))
        assert (new[0] == old[0]).all() and (new[:, :2] == old[:, :2]).all()
        np.testing.assert_allclose(new[1:, 2:].astype(float), old[1:, 2:].astype(float), atol=1e-3)
        assert "classifier.npz" in hmax("info", stored).stdout


@pytest.mark.parametrize("stored", ["options.json", "options_1.1.json", "options_1.2.json"])
def test_every_command_keeps_its_options(hmax, stored):
    for command, options in json.loads(Path(stored).read_text()).items():
        offered = re.findall(r"^  (?:-\w, )?(--[\w-]+)", hmax(command, "-h").stdout, re.MULTILINE)
        assert set(options.split()) <= set(offered)


def test_layer_files(hmax):
    stored = np.load("layers.npz")
    assert json.loads(hmax("info", "layers.npz", "--json").stdout)["bands"]["c1/band0"] == [4, 5, 6]
    for name in ("new.npz", "new.txt"):
        hmax("layers", "images/a/1.png", "--model", "model.json", "--layers", "c1", "-o", name)
    for band in ("c1/band0", "c1/band1"):
        np.testing.assert_allclose(np.load("new.npz")[band], stored[band], atol=1e-4)
    new, old = (
        np.array(Path(name).read_text().split(), float) for name in ("new.txt", "layers.txt")
    )
    np.testing.assert_allclose(new, old, atol=1e-4)


@pytest.mark.parametrize(
    "preset", ["standard", "cbcl", "serre2007", "mutch2008-base", "mutch2008", "spatial"]
)
def test_presets_keep_their_values(hmax, preset):
    hmax("extract", ROOT / "tests/data/published/chelsea.png", "--model", preset, "-o", "new.npz")
    new, old = np.load("new.npz")["c2"][0], np.load("presets.npz")[preset]
    np.testing.assert_allclose(new, old, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize(
    "preset", ["serre2007-torch", "colour-so", "colour-do", "riesenhuber1999", "multipath"]
)
def test_presets_since_1_0_keep_their_values(hmax, preset):
    hmax("extract", ROOT / "data/samples/cat.jpg", "--resize", 64, "--model", preset, "-o", "n.npz")
    new, old = np.load("n.npz")["c2"][0, ::7], np.load("presets_1.1.npz")[preset]
    np.testing.assert_allclose(new, old, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("kind", ["npz", "mat"])
def test_dictionaries_of_several_stages(hmax, kind):
    options = ["images", "--model", "branched.json", "--dictionary", f"branched.{kind}"]
    assert "warning" not in hmax("extract", *options, "-o", "new.npz").stderr
    assert_like_stored("new.npz", "branched_features.npz")
    assert "up to date" in hmax("extract", *options, "-o", "branched_features.npz").stderr


@pytest.mark.parametrize(
    ("stored", "command"),
    [
        ("features_1.2.npz", EXTRACT),
        ("averages.csv", ["extract", "movie.mkv", *EXTRACT[2:], "--average", 0.4]),
        ("jets.npz", ["extract", "images", "--model", "gabor-jet", "--set", "energy.count=2"]),
    ],
)
def test_features_with_a_hash_of_their_values(hmax, stored, command):
    assert "up to date" in hmax(*command, "-o", stored).stderr
    hmax("merge", stored, "-o", "read.npz")
    np.testing.assert_array_equal(load("read.npz").values, load(stored).values)
    hmax(*command, "-o", "new.npz")
    assert_like_stored("new.npz", stored)


def test_intervals_keep_their_times(hmax):
    hmax("merge", "averages.csv", "-o", "read.npz")
    assert np.load("read.npz")["times"].tolist() == [0, 0.4, 0.8]


@pytest.mark.parametrize("preset", ["gist", "gabor-jet", "gabor-pyramid", "pixels"])
def test_controls_keep_their_values(hmax, preset):
    hmax("extract", ROOT / "data/samples/cat.jpg", "--model", preset, "-o", "new.npz")
    new, old = load("new.npz").values[0, ::7], np.load("presets_1.2.npz")[preset]
    np.testing.assert_allclose(new, old, atol=1e-4, rtol=1e-4)


def test_a_classifier_keeps_its_threshold(hmax):
    hmax("train", "detector_features.npz", "--select", 4, "-o", "new.npz")
    new, old = np.load("new.npz"), np.load("classifier_1.2.npz")
    assert_keeps_keys(*(json.loads(file["provenance"].item()) for file in (new, old)))
    for name in ("new", "classifier_1.2"):
        found = hmax("detect", f"{name}.npz", "images", "--class", "a", "-o", f"{name}.csv")
        assert "warning" not in found.stderr
    assert Path("new.csv").read_text() == Path("classifier_1.2.csv").read_text()


def test_layers_for_matlab(hmax):
    stored = json.loads(hmax("info", "layers.mat", "--json").stdout)
    assert stored["bands"] == {"c1_band0": [5, 6, 4], "c1_band1": [4, 5, 4]}
    hmax("layers", "images/a/1.png", "--model", "model.json", "--layers", "c1", "-o", "new.mat")
    new, old = (scipy.io.loadmat(name) for name in ("new.mat", "layers.mat"))
    for band in stored["bands"]:
        np.testing.assert_allclose(new[band], old[band], atol=1e-4)


def test_a_chosen_list_and_the_reports_on_controls(hmax):
    hmax("extract", "--list", "chosen.txt", *EXTRACT[2:], "-o", "new.npz")
    assert_like_stored("new.npz")
    balance = ["balance", "images", "--model", "model.json", "--choose", 2, "-o", "chosen.txt"]
    compare = ["compare", "features.npz", "--layer", "c1,c2", "--against", "distances.npz"]
    compare += ["--partial", "jets.npz", "--bootstrap", 10]
    for stored, command in [("balance.json", balance), ("comparison.json", compare)]:
        new, old = json.loads(hmax(*command, "--json").stdout), json.loads(Path(stored).read_text())
        assert_keeps_keys(new, old)
    for row, stored_row in zip(new["correlations"], old["correlations"], strict=True):
        assert_keeps_keys(row, stored_row)
        assert row["partial"] == pytest.approx(stored_row["partial"])
