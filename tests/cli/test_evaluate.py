"""hmax evaluate, against scikit-learn."""

import json

import numpy as np
import pytest
from feature_files import write_classes
from PIL import Image
from sklearn.linear_model import RidgeClassifier, RidgeClassifierCV
from sklearn.metrics import balanced_accuracy_score, confusion_matrix
from sklearn.preprocessing import StandardScaler


def evaluate(hmax, *arguments):
    return json.loads(hmax("evaluate", *arguments, "--json").stdout)


def answers(classifier, x, y, x_test):
    scaler = StandardScaler().fit(x)
    return classifier.fit(scaler.transform(x), y).predict(scaler.transform(x_test))


@pytest.mark.parametrize(
    ("sizes", "width", "train"),
    [([110, 150, 90, 200], 1100, 70), ([900, 700, 1500], 270, 600), ([30, 45], 40, 20)],
    ids=["more features", "more rows", "two classes and a square matrix"],
)
def test_penalties_and_scores_are_those_of_scikit_learn(hmax, sizes, width, train):
    x, y = write_classes("x.npz", sizes, width)
    report = evaluate(hmax, "x.npz", "--train-per-class", train, "--splits", 2)
    scores, confusion = [], 0
    for split in report["splits"]:
        seen, unseen = split["train_rows"], split["test_rows"]
        assert sorted(seen + unseen) == list(range(len(y)))
        assert set(np.unique(y[seen], return_counts=True)[1]) == {train}
        ridge = RidgeClassifierCV(max(len(seen), width) * 10 ** np.arange(-4, 3.5, 0.5))
        predicted = answers(ridge, x[seen], y[seen], x[unseen])
        scores.append(balanced_accuracy_score(y[unseen], predicted))
        confusion += confusion_matrix(y[unseen], predicted)
        assert split["penalty"] == pytest.approx(ridge.alpha_)
        assert split["accuracy"] == pytest.approx(scores[-1], abs=0.003)
    assert 1.2 / len(sizes) < report["accuracy"] < 0.99
    assert report["accuracy"] == pytest.approx(np.mean(scores), abs=0.003)
    assert report["standard_deviation"] == pytest.approx(np.std(scores, ddof=1), abs=0.003)
    assert abs(confusion - report["confusion"]).sum() <= 2
    assert np.mean(report["class_accuracy"]) == pytest.approx(report["accuracy"])


def test_a_test_file_has_no_say_in_training(hmax):
    x, y = write_classes("train.npz", [20, 35, 50], 80)
    x_test, y_test = write_classes("test.npz", [40, 10, 25], 80, seed=1)
    shifted = (x_test + 2 * x.std(0)).astype(np.float32)
    np.savez("shifted.npz", c2=shifted, labels=y_test)
    report = evaluate(hmax, "train.npz", "--test", "shifted.npz", "--penalty", 30)
    predicted = answers(RidgeClassifier(30, class_weight="balanced"), x, y, shifted.astype(float))
    assert report["confusion"] == confusion_matrix(y_test, predicted).tolist()
    assert len(report["splits"]) == 1 and report["standard_deviation"] is None

    reports = [evaluate(hmax, "train.npz", "--test", name) for name in ("test.npz", "shifted.npz")]
    assert reports[0]["splits"][0]["penalty"] == reports[1]["splits"][0]["penalty"]


def test_splits_depend_on_the_seed_and_not_on_threads(hmax):
    write_classes("x.npz", [20, 31, 40], 30)
    options = ["x.npz", "--test-per-class", 12]
    first = evaluate(hmax, *options, "--threads", 1)
    assert first == evaluate(hmax, *options, "--threads", 3)
    assert first["splits"] != evaluate(hmax, *options, "--seed", 1)["splits"]
    assert len({tuple(split["train_rows"]) for split in first["splits"]}) == 5
    assert np.sum(first["confusion"], 1).tolist() == [5 * 10, 5 * 12, 5 * 12]
    assert f"{100 * first['accuracy']:.1f}% (SD" in hmax("evaluate", *options).stdout


def test_the_confusion_picture_has_true_classes_as_rows(hmax):
    np.savez("train.npz", c2=np.eye(2)[[0, 0, 1, 1]], labels=list("aabb"))
    np.savez("test.npz", c2=np.eye(2)[[1, 1]], labels=list("ab"))
    hmax("evaluate", "train.npz", "--test", "test.npz", "--confusion", "c.png")
    green = np.array(Image.open("c.png"))[300:800:400, 300:800:400, 1]
    assert (green > 128).tolist() == [[False, True], [False, True]]


def test_a_test_file_must_have_the_same_settings(hmax, small, photos):
    hmax("extract", "photos", *small, "--set", "s2.sigma=3", "-o", "other.npz")
    hmax("extract", "photos", *small, "-o", "usual.npz")
    assert "sigma" in hmax("evaluate", "usual.npz", "--test", "other.npz", code=2).stderr


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        (["", "", "", ""], [], "no image has a label"),
        (["a", "a", "a", ""], [], "only one class"),
        (["a", "a", "a", "b"], [], '"b" is too small'),
        (["a", "a", "b", "b"], ["--train-per-class", 2], "too small"),
        (["a", "a", "c", "c"], ["--test", "ab.npz"], 'no training image has the label "b"'),
        (["a", "a", "b", "b"], ["--test", "wide.npz"], "has 5 features"),
        (["a", "a", "b", "b"], ["--test", "ab.npz", "--splits", 3], "alike"),
        (["a", "a", "b", "b"], ["--confusion", "c.jpg"], ".png"),
    ],
)
def test_what_cannot_be_scored_is_explained(hmax, labels, options, message):
    np.savez("x.npz", c2=np.eye(4), labels=labels)
    np.savez("ab.npz", c2=np.eye(2, 4), labels=["a", "b"])
    np.savez("wide.npz", c2=np.eye(2, 5), labels=["a", "b"])
    assert message in hmax("evaluate", "x.npz", *options, code=2).stderr


def test_constant_features_score_chance_and_unlabelled_rows_are_left_out(hmax):
    np.savez("x.npz", c2=np.ones((9, 3)), labels=[*"aaaabbbb", ""])
    result = hmax("evaluate", "x.npz")
    assert "per class: 50.0%" in result.stdout and "4 training and 4 test" in result.stdout
    assert "1 image with no label" in result.stderr
