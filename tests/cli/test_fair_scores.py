"""What belongs together stays on one side of a split, and classes count equally."""

import json
from pathlib import Path

import numpy as np
import pytest
from feature_files import write_classes
from scipy.stats import norm
from sklearn.linear_model import Ridge
from sklearn.preprocessing import StandardScaler
from sklearn.utils.class_weight import compute_sample_weight

RANDOM = np.random.default_rng(0)
CLIPS = np.repeat(np.arange(16), RANDOM.integers(5, 12, 16))
CENTRES = RANDOM.normal(size=(16, 30))
FRAMES = CENTRES[CLIPS] + 0.01 * RANDOM.normal(size=(len(CLIPS), 30))


def report(hmax, *arguments):
    return json.loads(hmax(*arguments, "--json").stdout)


@pytest.fixture(params=["frames", "copies"])
def grouped(hmax, request):
    """x.npz, whose labels are arbitrary."""
    is_frames = request.param == "frames"
    paths = [f"{clip}.mp4#{i}" if is_frames else f"{i}.png" for i, clip in enumerate(CLIPS)]
    np.savez("x.npz", c2=FRAMES if is_frames else CENTRES[CLIPS], paths=paths, labels=CLIPS % 2)


@pytest.mark.parametrize("options", [[], ["--train-per-class", 20], ["--test-per-class", 7]])
def test_clips_and_copies_stay_on_one_side(hmax, grouped, options):
    found = report(hmax, "evaluate", "x.npz", "--splits", 20, *options)
    for split in found["splits"]:
        assert not set(CLIPS[split["train_rows"]]) & set(CLIPS[split["test_rows"]])
        if "--train-per-class" in options:
            assert np.bincount(CLIPS[split["train_rows"]] % 2).tolist() == [20, 20]
    assert found["accuracy"] < 0.7 and not found["warnings"]
    assert "left out" not in hmax("train", "x.npz", "-o", "c.npz").stderr


def test_labels_are_shuffled_among_whole_clips(hmax, grouped):
    np.savez("centres.npz", c2=CENTRES, labels=np.arange(16) % 2)
    found, wanted = (
        report(hmax, "compare", name, "--by-label")["by_label"] for name in ("x.npz", "centres.npz")
    )
    assert found["p_value"] == pytest.approx(wanted["p_value"], abs=0.02)
    assert [label["independent_images"] for label in found["labels"]] == [8, 8]


def test_one_clip_cannot_be_split(hmax):
    np.savez("x.npz", c2=FRAMES[:8], paths=[f"a.mkv#{i}" for i in range(8)], labels=[0, 1] * 4)
    for command in (["evaluate"], ["compare", "--by-label"]):
        assert "clip" in hmax(*command, "x.npz", code=2).stderr


def test_copies_of_training_images_are_not_tested(hmax):
    labels = np.arange(16) % 2
    np.savez("train.npz", c2=CENTRES[:10], labels=labels[:10])
    np.savez("test.npz", c2=CENTRES[6:], labels=labels[6:])
    found = report(hmax, "evaluate", "train.npz", "--test", "test.npz")
    assert found["splits"][0]["test_rows"] == list(range(4, 10))
    assert "left 4 images out" in found["warnings"][0]
    assert "fair test" in hmax("evaluate", "train.npz", "--test", "train.npz", code=2).stderr


def test_images_that_the_dictionary_was_learned_from_are_not_tested(hmax, small, photos):
    def extract(name, lines):
        options = [*small, "--dictionary", "learned.npz", "--layers", "c1,c2", "--list", "-"]
        hmax("extract", *options, "-o", name, input="\n".join(lines))

    lines = [f"{path}\t{path.split('/')[1]}" for path in photos]
    hmax("learn", *photos[::2], *small, "--count", 60, "--sizes", 2, "-o", "learned.npz")
    Path("link").symlink_to("photos")
    extract("seen.npz", lines[::2])
    extract("unseen.npz", lines[1::2])
    extract("all.npz", [f"link{line[6:]}" for line in lines])
    assert not report(hmax, "evaluate", "seen.npz", "--test", "unseen.npz")["warnings"]
    found = report(hmax, "evaluate", "all.npz", "--train-per-class", 1)
    assert {row % 2 for split in found["splits"] for row in split["test_rows"]} == {1}
    assert "dictionary was learned" in found["warnings"][0]
    assert "dictionary was learned" in hmax("evaluate", "seen.npz", code=2).stderr
    assert not report(hmax, "evaluate", "seen.npz", "--layer", "c1")["warnings"]


@pytest.mark.parametrize("splits", ["train test", "Training val", "seg_train seg_test seg_pred"])
def test_splits_are_no_classes(hmax, small, draw, splits):
    for split in splits.split():
        for name in ("a/1.png", "a/2.png", "b/1.png"):
            draw(f"data/{split}/{name}")
    assert "look like splits" in hmax("extract", "data", *small, "-o", "f.npz").stderr
    for command in (["evaluate"], ["train", "-o", "c.npz"]):
        assert "look like splits" in hmax(*command, "f.npz", code=2).stderr


def test_a_small_class_counts_as_much_and_is_reported(hmax):
    write_classes("train.npz", [200, 12], 20)
    write_classes("test.npz", [100, 100], 20, seed=1)
    balanced, plain = (
        report(hmax, "evaluate", "train.npz", "--test", "test.npz", *options)
        for options in ([], ["--class-weight", "none"])
    )
    assert balanced["class_accuracy"][1] > plain["class_accuracy"][1] + 0.3
    assert "class1: 12 images" in hmax("train", "train.npz", "-o", "c.npz").stderr
    messages = hmax("predict", "c.npz", "test.npz", "-o", "p.csv").stderr
    for name, share in zip(balanced["classes"], balanced["class_accuracy"], strict=True):
        assert f"{name}: {round(100 * share)} of 100 right" in messages


@pytest.mark.parametrize("width", [6, 60])
def test_thresholds_and_accuracies_are_those_of_leaving_each_image_out(hmax, width):
    labels = np.repeat([0, 1], [30, 10])
    x = np.random.default_rng(1).normal(size=(40, width)) + 8 / width**0.5 * labels[:, None]
    np.savez("x.npz", c2=x, labels=labels)
    hmax("train", "x.npz", "--penalty", 20, "-o", "c.npz")
    x, weights = StandardScaler().fit_transform(x), compute_sample_weight("balanced", labels)
    scores = np.empty(40)
    for i in range(40):
        rest = np.arange(40) != i
        scores[i] = Ridge(20).fit(x[rest], 2 * labels[rest] - 1, weights[rest]).predict(x[[i]])[0]
    record = json.loads(np.load("c.npz")["provenance"].item())
    others, own = scores[:30], scores[30:]
    assert record["class_accuracy"] == [np.mean(others < 0), np.mean(own > 0)]
    wanted = norm.isf(1e-6, others.mean(), others.std())
    assert 0 < wanted < own.mean() and record["thresholds"][1] == pytest.approx(wanted, abs=1e-3)
