import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT
from PIL import Image

SAMPLES = ROOT / "data" / "samples"
DEEP = ["--model", ROOT / "configs" / "examples" / "deep.json", "--resize", 110]
PRESETS = ["standard", "cbcl", "serre2007", "mutch2008-base", "mutch2008", "spatial"]
PRESETS += ["serre2007-torch", "colour-so", "colour-do", "multipath", "detector"]


def prototypes(path):
    stored = np.load(path)
    ends = stored["shapes"].prod(axis=1).cumsum()
    parts = np.split(stored["values"], ends[:-1])
    return [part.reshape(shape) for part, shape in zip(parts, stored["shapes"], strict=True)]


@pytest.mark.parametrize("method", ["imprint", "kmeans"])
def test_the_seed_decides_and_the_threads_do_not(hmax, tmp_path, method):
    options = ["--method", method, "--count", 10, "--sizes", "4,6,3", "--resize", 80]
    options += ["--set", "s2.learn.samples=3000"]
    for name, seed, threads in (("a", 1, 1), ("b", 1, 3), ("c", 2, 1)):
        hmax("learn", SAMPLES, "-o", f"{name}.npz", *options, "--seed", seed, "--threads", threads)
    assert (tmp_path / "a.npz").read_bytes() == (tmp_path / "b.npz").read_bytes()
    assert not np.array_equal(np.load("a.npz")["values"], np.load("c.npz")["values"])
    assert np.load("a.npz")["shapes"][:, 1].tolist() == [4] * 3 + [6] * 4 + [3] * 3


@pytest.mark.parametrize("preset", ["standard", "mutch2008"])
def test_each_prototype_is_found_again_in_its_source(hmax, preset):
    hmax("learn", SAMPLES, "-o", "d.npz", "--model", preset, "--count", 60)
    hmax("extract", SAMPLES, "-o", "f.npz", "--model", preset, "--dictionary", "d.npz")
    features = np.load("f.npz")
    rows = [features["paths"].tolist().index(source) for source in np.load("d.npz")["sources"]]
    assert (features["c2"][rows, range(60)] == 1).all()
    assert features["c2"].mean() < 0.95


def test_origins_are_the_centres_of_the_windows(hmax):
    image = SAMPLES / "coffee.jpg"
    hmax("learn", image, "-o", "d.npz", "--model", "mutch2008-base", "--count", 30)
    hmax("layers", image, "-o", "c1.npz", "--model", "mutch2008-base", "--layers", "c1")
    for patch, (b, *place) in zip(prototypes("d.npz"), np.load("d.npz")["origins"], strict=True):
        band = np.load("c1.npz")[f"c1/band{int(b)}"]
        n = patch.shape[1]
        y, x = (
            round((f - 0.5) * 140 / (5 * 2 ** (b / 4)) + (band.shape[1] - n) / 2) for f in place
        )
        np.testing.assert_array_equal(band[:, y : y + n, x : x + n], patch)


def test_kmeans_finds_the_clusters(hmax, tmp_path):
    random = np.random.default_rng(0)
    pixels = random.choice([40, 200], (60, 60)) + random.integers(-20, 21, (60, 60))
    Image.fromarray(pixels.astype(np.uint8)).save("x.png")
    stage = {"name": "s", "type": "filter", "learn": {"samples": 3000}}
    (tmp_path / "m.json").write_text(json.dumps({"version": 1, "stages": [stage]}))
    options = "--model m.json --stage s --method kmeans --count 2 --sizes 1"
    hmax("learn", "x.png", "-o", "d.npz", *options.split())
    np.testing.assert_allclose(np.sort(np.load("d.npz")["values"]) * 255, [40, 200], atol=1.5)


def test_whitening_evens_out_the_variances(hmax, tmp_path):
    image = SAMPLES / "gravel.png"
    stage = {"name": "s", "type": "filter", "response": "signed_normalized_dot", "whiten": True}
    stage["learn"] = {"count": 4, "sizes": 2, "samples": 40000, "regularizer": 1e-6}
    (tmp_path / "m.json").write_text(json.dumps({"version": 1, "stages": [stage]}))
    hmax("learn", image, "-o", "d.npz", "--model", "m.json", "--stage", "s")
    stored = np.load("d.npz")
    windows = np.lib.stride_tricks.sliding_window_view(np.array(Image.open(image)) / 255, (2, 2))
    white = (windows.reshape(-1, 4) - stored["whitening_mean_1x2x2"]) @ stored[
        "whitening_matrix_1x2x2"
    ].reshape(4, 4).T
    np.testing.assert_allclose(white.T @ white / len(white), np.eye(4), atol=0.06)
    np.testing.assert_allclose(np.linalg.norm(stored["values"].reshape(4, 4), axis=1), 1, atol=1e-6)


def test_unreadable_images_are_named_and_others_take_their_place(hmax, tmp_path):
    (tmp_path / "in").mkdir()
    shutil.copy(SAMPLES / "camera.png", "in")
    (tmp_path / "in/empty.png").touch()
    (tmp_path / "in/half.jpg").write_bytes((SAMPLES / "cat.jpg").read_bytes()[:6000])
    result = hmax("learn", "in", "-o", "d.npz", "--count", 40, code=3)
    assert "in/empty.png" in result.stderr and "in/half.jpg" in result.stderr
    assert np.load("d.npz")["sources"].tolist() == ["in/camera.png"] * 40
    lines = (tmp_path / "d.npz.failures.tsv").read_text().splitlines()
    assert [line.split("\t")[0] for line in lines] == ["in/empty.png", "in/half.jpg"]


def test_another_dictionary_is_replaced_only_by_force(hmax):
    command = ["learn", SAMPLES / "cat.jpg", "-o", "d.txt", "--count", 4]
    hmax(*command)
    hmax(*command)
    assert "--force" in hmax(*command, "--seed", 1, code=2).stderr
    hmax(*command, "--seed", 1, "--force")


@pytest.mark.parametrize("change", ["--count 5", "--seed 1", "--resize 40", "--set c1.step=2"])
def test_other_settings_are_refused_before_any_image_is_read(hmax, small, photos, change):
    command = ["learn", "photos", *small, "-o", "d.npz", "--count", 4, "--sizes", 2]
    hmax(*command)
    Path("photos/empty.png").touch()
    errors = hmax(*command, *change.split(), code=2).stderr
    assert "--force" in errors and "empty.png" not in errors


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--sizes 64 --resize 64", "prototype of size 64"),
        ("--sizes 4,4", "twice"),
        ("--sizes four", "whole number"),
        ("--stage c1", "not a filter stage"),
        ("--set s2.learn.band=6", "must be under 6"),
        ("--count 1000000 --sizes 64", "4 GB"),
    ],
)
def test_impossible_requests_are_refused(hmax, tmp_path, options, message):
    assert message in hmax("learn", SAMPLES, "-o", "d.npz", *options.split(), code=2).stderr
    assert not (tmp_path / "d.npz").exists()


def test_a_deeper_stack_is_learned_stage_by_stage(hmax):
    assert "hmax learn --stage s2" in hmax("extract", SAMPLES, "-o", "f.npz", *DEEP, code=2).stderr
    hmax("learn", SAMPLES, "-o", "s2.npz", *DEEP, "--count", 10)
    first = [*DEEP, "--dictionary", "s2.npz"]
    hmax("learn", SAMPLES, "-o", "s3.npz", *first, "--stage", "s3", "--count", 40)
    for device in ("cpu", "reference"):
        options = [*first, "--dictionary", "s3=s3.npz", "--device", device]
        assert "warning" not in hmax("extract", SAMPLES, "-o", f"{device}.npz", *options).stderr
    c3 = np.load("cpu.npz")["c3"]
    assert c3.shape == (12, 40) and c3.std() > 0.001
    np.testing.assert_allclose(c3, np.load("reference.npz")["c3"], atol=1e-4)


@pytest.mark.parametrize("preset", PRESETS)
def test_each_preset_has_a_dictionary_learned_under_its_own_settings(hmax, preset):
    options = ["--model", preset, *(["--resize", "64x64"] if preset == "detector" else [])]
    assert "warning" not in hmax("extract", SAMPLES, "-o", "f.npz", *options).stderr
    c2 = np.load("f.npz")["c2"]
    assert c2.shape[1] >= 1000 and len(np.unique(c2, axis=0)) == len(c2)


def test_the_built_in_dictionaries_are_small_and_can_be_made_again(hmax):
    folder = ROOT / "data" / "dictionaries"
    assert max(path.stat().st_size for path in folder.glob("*.npz")) <= 4_000_000
    hmax("learn", SAMPLES, "-o", "d.npz", "--device", "cpu")
    np.testing.assert_allclose(
        np.load("d.npz")["values"], np.load(folder / "cbcl.npz")["values"], atol=1e-4
    )


def test_an_equal_dictionary_is_not_said_to_be_written(hmax):
    learn = ["learn", SAMPLES, "--count", 4, "--sizes", 4, "--resize", 80, "-o", "d.npz"]
    for command in (learn, ["filters", "d.npz", "-o", "d.mat"]):
        assert "wrote 4 " in hmax(*command).stderr
        assert f"{command[-1]} is up to date" in hmax(*command).stderr
