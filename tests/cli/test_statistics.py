"""The permutation test, the bootstrap and two classes' sensitivity, against SciPy and scikit-learn,
and the hand-over to rsatoolbox."""

import json
import subprocess

import numpy as np
import pytest
from conftest import rsatoolbox_python
from feature_files import write_classes
from scipy import stats
from scipy.spatial.distance import pdist, squareform
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics import recall_score, roc_auc_score
from sklearn.preprocessing import StandardScaler


def report(hmax, *arguments):
    return json.loads(hmax(*arguments, "--json").stdout)


def write_sets(sizes, gap):
    """The matrix of their distances, and the rows of each set."""
    random = np.random.default_rng(2)
    labels = random.permutation(np.repeat(np.arange(len(sizes)), sizes))
    values = random.normal(size=(len(labels), 12)) + gap * np.eye(12)[labels]
    np.savez("x.npz", c2=values.astype(np.float32), labels=[f"set{label}" for label in labels])
    matrix = squareform(pdist(values, "correlation"))
    return matrix, [np.flatnonzero(labels == label) for label in range(len(sizes))]


def scipy_test(matrix, sets, resamples):
    def difference(*groups):
        labels = np.empty(len(matrix))
        for label, rows in enumerate(groups):
            labels[rows.astype(int)] = label
        same = pdist(labels[:, None]) == 0
        return squareform(matrix)[~same].mean() - squareform(matrix)[same].mean()

    return stats.permutation_test(
        sets, difference, n_resamples=resamples, alternative="greater", random_state=0
    )


@pytest.mark.parametrize("sizes", [[5, 5], [3, 8], [2, 3, 4], [2, 2, 2, 2]])
def test_with_few_images_every_permutation_is_taken(hmax, sizes):
    expected = scipy_test(*write_sets(sizes, 1), np.inf)
    found = report(hmax, "compare", "x.npz", "--by-label")["by_label"]
    assert found["exact"] and found["permutations"] == len(expected.null_distribution)
    assert found["difference"] == pytest.approx(expected.statistic, abs=1e-6)
    assert found["p_value"] == pytest.approx(expected.pvalue)


def test_random_permutations_agree_within_their_error(hmax):
    matrix, sets = write_sets([25, 30, 15], 0.45)
    expected = scipy_test(matrix, sets, 9999)
    options = ["compare", "x.npz", "--by-label", "--permutations", 99_999]
    found = report(hmax, *options, "--threads", 1)["by_label"]
    assert 0.01 < expected.pvalue < 0.9 and not found["exact"]
    error = np.sqrt(expected.pvalue * (1 - expected.pvalue) * (1 / 9999 + 1 / 99_999))
    assert found["p_value"] == pytest.approx(expected.pvalue, abs=4 * error)
    within = [squareform(matrix[np.ix_(rows, rows)]) for rows in sets]
    assert found["within"] == pytest.approx(np.concatenate(within).mean())
    assert [one["within"] for one in found["labels"]] == pytest.approx([w.mean() for w in within])
    assert found == report(hmax, *options, "--threads", 3)["by_label"]
    assert found != report(hmax, *options, "--seed", 1)["by_label"]
    assert f"p = {found['p_value']:.4g} (one-sided" in hmax(*options).stdout


def test_a_p_value_is_never_zero_and_equal_distances_give_one(hmax):
    write_sets([20, 20], 9)
    found = report(hmax, "compare", "x.npz", "--by-label", "--permutations", 99)
    assert found["by_label"]["p_value"] == 0.01
    np.savez("x.npz", c2=np.eye(30), labels=["a", "b", ""] * 10)
    found = report(hmax, "compare", "x.npz", "--by-label")
    assert found["by_label"]["p_value"] == 1 and "10 images with no label" in found["warnings"][0]


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        (["", "", ""], "--by-label", "no image has a label"),
        (["a", "a", "a"], "--by-label", "only one class"),
        (["a", "b", "c"], "--by-label", "label"),
        (["a", "a", "b"], "--bootstrap 10 -o d.npy", "--against"),
    ],
)
def test_what_cannot_be_tested_is_explained(hmax, labels, options, message):
    np.savez("x.npz", c2=np.eye(3), labels=labels)
    assert message in hmax("compare", "x.npz", *options.split(), code=2).stderr


def test_the_interval_is_that_of_resampled_images(hmax):
    matrix, _ = write_sets([12, 12], 1)
    random = np.random.default_rng(3)
    other = np.round(squareform(matrix) + 0.4 * random.normal(size=276), 1)
    other[:9] = np.nan
    np.save("other.npy", other)
    other = squareform(other, checks=False)
    np.fill_diagonal(other, np.nan)  # An image is not compared with its own copy.

    def correlation(rows):
        ours, theirs = (squareform(m[np.ix_(rows, rows)], checks=False) for m in (matrix, other))
        return stats.spearmanr(ours[~np.isnan(theirs)], theirs[~np.isnan(theirs)])[0]

    expected = np.quantile(
        [correlation(random.choice(24, 24)) for _ in range(4000)], [0.025, 0.975]
    )
    options = ["compare", "x.npz", "--against", "other.npy", "--bootstrap", 20_000]
    found = report(hmax, *options, "--threads", 1)["correlations"]
    np.testing.assert_allclose(found[0]["interval"], expected, atol=0.015)
    assert found == report(hmax, *options, "--threads", 3)["correlations"]
    assert found != report(hmax, *options, "--seed", 1)["correlations"]
    assert "95% interval {:.3f} to {:.3f}".format(*found[0]["interval"]) in hmax(*options).stdout


def test_two_classes_get_the_roc_area_and_d_prime(hmax):
    x, y = write_classes("x.npz", [60, 90], 20)
    options = ["evaluate", "x.npz", "--penalty", 10, "--splits", 3]
    found = report(hmax, *options)
    for split in found["splits"]:
        seen, unseen = split["train_rows"], split["test_rows"]
        scaled = StandardScaler().fit(x[seen]).transform(x)
        ridge = RidgeClassifier(10).fit(scaled[seen], y[seen])
        area = roc_auc_score(y[unseen], ridge.decision_function(scaled[unseen]))
        recalls = recall_score(y[unseen], ridge.predict(scaled[unseen]), average=None)
        assert 0.6 < area < 1 and split["roc_auc"] == pytest.approx(area)
        assert split["d_prime"] == pytest.approx(stats.norm.ppf(recalls).sum())
    assert found["roc_auc"] == pytest.approx(np.mean([s["roc_auc"] for s in found["splits"]]))
    assert f"ROC curve: {found['roc_auc']:.3f}; d': {found['d_prime']:.2f}" in hmax(*options).stdout


def test_sensitivity_at_its_ends(hmax):
    labels = ["a", "b"] * 10
    np.savez("perfect.npz", c2=np.eye(2)[[0, 1] * 10], labels=labels)
    found = report(hmax, "evaluate", "perfect.npz")
    assert (found["roc_auc"], found["d_prime"]) == (1, pytest.approx(2 * stats.norm.ppf(4.5 / 5)))
    np.savez("constant.npz", c2=np.ones((20, 2)), labels=labels)
    found = report(hmax, "evaluate", "constant.npz")
    assert (found["roc_auc"], found["d_prime"]) == (0.5, 0)
    write_classes("three.npz", [6, 6, 6], 4)
    assert report(hmax, "evaluate", "three.npz")["roc_auc"] is None


LOAD_IN_RSATOOLBOX = """
import json, numpy as np, rsatoolbox
rdms = rsatoolbox.rdm.load_rdm("d.h5")
np.save("loaded.npy", rdms.get_matrices())
assert rdms.subset_pattern("labels", ["é"]).n_cond == 3
names = {key: list(rdms.pattern_descriptors[key]) for key in ("paths", "labels")}
print(json.dumps([rdms.dissimilarity_measure, list(rdms.rdm_descriptors["layer"]), names]))
"""


def test_rsatoolbox_loads_the_matrix(hmax):
    values = np.random.default_rng(0).random((9, 20), np.float32)
    names = {"paths": [f"größe/{'x' * i}.png" for i in range(9)], "labels": ["a", "é", ""] * 3}
    np.savez("x.npz", c2=values, **names)
    hmax("compare", "x.npz", "--metric", "cosine", "-o", "d.h5")
    command = [rsatoolbox_python(), "-c", LOAD_IN_RSATOOLBOX]
    loaded = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
    assert json.loads(loaded) == ["cosine", ["c2"], names]
    np.testing.assert_allclose(np.load("loaded.npy"), [squareform(pdist(values, "cosine"))], 1e-6)


def test_the_matrix_for_rsatoolbox_is_read_again_by_name(hmax):
    values, paths = np.random.default_rng(0).random((9, 20)), [f"{i}.png" for i in range(9)]
    np.savez("x.npz", c2=values, paths=paths)
    np.savez("reversed.npz", c2=values[::-1], paths=paths[::-1])
    hmax("compare", "x.npz", "-o", "d.h5")
    (found,) = report(hmax, "compare", "reversed.npz", "--against", "d.h5")["correlations"]
    assert (found["spearman"], found["paired_by"]) == (pytest.approx(1), "names")
    assert "metric: correlation" in hmax("info", "d.h5").stdout
