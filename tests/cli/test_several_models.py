"""hmax compare with several models, controls and a reference, against SciPy and rsatoolbox."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import rsatoolbox_python
from PIL import Image
from scipy.spatial.distance import pdist, squareform
from scipy.stats import rankdata, spearmanr


def distances(file, layer="c2", metric="correlation"):
    return pdist(np.load(file)[layer].astype(float), metric)


def partial(a, b, *controls):
    design = np.column_stack([np.ones(len(a)), *map(rankdata, controls)])
    ranks = np.column_stack([rankdata(a), rankdata(b)])
    rest = ranks - design @ np.linalg.lstsq(design, ranks, rcond=None)[0]
    # In a small resample the controls may explain all, and leave only rounding errors.
    return np.corrcoef(rest.T)[0, 1] if rest.std(axis=0).min() > 1e-9 else np.nan


def report(hmax, *arguments):
    return json.loads(hmax("compare", *arguments, "--json").stdout)


@pytest.fixture
def brains(hmax, small, photos):
    """Makes hmax.npz and pixels.npz, and in brains.npy five subjects, whose pairs it returns."""
    hmax("extract", "photos", *small, "--layers", "c1,c2", "-o", "hmax.npz")
    hmax("extract", *photos[::-1], "--model", "pixels", "-o", "pixels.npz")
    shared = distances("hmax.npz", "c1")
    pairs = shared + np.random.default_rng(0).normal(0, shared.std(), (5, len(shared)))
    pairs = pairs.round(2)  # So that there are ties.
    np.save("brains.npy", [squareform(one) for one in pairs])
    np.save("one.npy", squareform(pairs[0]))
    return pairs


def pixel_distances():
    return pdist(np.load("pixels.npz")["features"][::-1].astype(float), "correlation")


def test_models_are_joined_by_path_and_controls_regressed_out(hmax, brains):
    other = np.random.default_rng(1).random(55)
    np.savetxt("other.csv", squareform(other), delimiter=",")
    controls = ["--partial", "pixels.npz", "--partial", "other.csv", "--partial", "pixels.npz"]
    found = report(
        hmax, "hmax.npz", "pixels.npz", "--layer", "c1,c2", "--against", "one.npy", *controls
    )["correlations"]
    assert [one["model"] for one in found] == ["hmax c1", "hmax c2", "pixels"]
    models = [distances("hmax.npz", "c1"), distances("hmax.npz"), pixel_distances()]
    expected = [spearmanr(one, brains[0])[0] for one in models]
    assert [one["spearman"] for one in found] == pytest.approx(expected)
    expected = [partial(one, brains[0], models[2], other) for one in models[:2]]
    assert [one["partial"] for one in found[:2]] == pytest.approx(expected)
    assert found[2]["partial"] is None


def test_features_count_as_their_own_matrix(hmax, brains):
    (found,) = report(hmax, "pixels.npz", "--against", "hmax.npz", "--variable", "c1")[
        "correlations"
    ]
    expected = spearmanr(pixel_distances(), distances("hmax.npz", "c1"))[0]
    assert found["spearman"] == pytest.approx(expected) and found["paired_by"] == "names"
    table = hmax("compare", "pixels.npz", "hmax.npz", "--against", "hmax.npz").stdout
    assert table.startswith("Correlation with hmax.npz: c2 (")


def test_position_is_only_for_rows_that_paths_cannot_pair(hmax, brains):
    values = np.random.default_rng(3).random((11, 8))
    np.savez("strangers.npz", c2=values, paths=list("abcdefghijk"))
    options = ["--against", "one.npy", "--partial", "pixels.npz", "--match", "position"]
    found = report(hmax, "hmax.npz", "strangers.npz", *options)
    models = [distances("hmax.npz"), distances("strangers.npz")]
    expected = [partial(one, brains[0], pixel_distances()) for one in models]
    assert [one["partial"] for one in found["correlations"]] == pytest.approx(expected)
    assert "they pair by path" in found["warnings"][0]


def test_namesakes_in_other_folders_are_paired_with_a_warning(hmax, draw):
    for folder in ("faces", "houses"):
        images = [draw(f"{folder}/{i}.png") for i in range(4)]
        hmax("extract", *images, "--model", "pixels", "-o", f"{folder}.npz")
    (warning,) = report(hmax, "faces.npz", "--against", "houses.npz")["warnings"]
    assert "houses/0.png with faces/0.png" in warning


def test_an_image_that_one_model_lacks_counts_for_none(hmax, brains, photos):
    hmax("extract", *photos[1:], "--model", "pixels", "-o", "fewer.npz")
    found = report(hmax, "hmax.npz", "fewer.npz", "--against", "one.npy")
    assert photos[0] in found["warnings"][0]
    expected = [
        spearmanr(one[10:], brains[0, 10:])[0] for one in (distances("hmax.npz"), pixel_distances())
    ]
    assert [one["spearman"] for one in found["correlations"]] == pytest.approx(expected)


def test_an_image_that_a_control_lacks_is_not_in_the_ceiling(hmax, brains, photos):
    hmax("extract", *photos[1:], "--model", "pixels", "-o", "fewer.npz")
    options = ["--against", "brains.npy", "--noise-ceiling"]
    found = report(hmax, "hmax.npz", *options, "--partial", "fewer.npz")
    assert found["averages"][0]["images"] == 10
    expected = report(hmax, "hmax.npz", "fewer.npz", *options)["noise_ceiling"]
    assert found["noise_ceiling"] == expected


def test_the_ceiling_and_the_mean_correlation_are_those_of_rsatoolbox(hmax, brains):
    np.savez("pairs.npz", brains=brains, model=distances("hmax.npz"))
    script = """import numpy as np, rsatoolbox as rsa
given = np.load("pairs.npz")
brains = rsa.rdm.RDMs(given["brains"])
ceiling = rsa.inference.boot_noise_ceiling(brains, method="spearman")
print(*ceiling, rsa.rdm.compare(rsa.rdm.RDMs(given["model"][None]), brains, "spearman").mean())
"""
    expected = subprocess.check_output([rsatoolbox_python(), "-c", script], text=True).split()
    found = report(hmax, "hmax.npz", "--against", "brains.npy", "--noise-ceiling")
    ours = [*found["noise_ceiling"], found["averages"][0]["spearman"]]
    assert ours == pytest.approx(list(map(float, expected)))


def test_intervals_are_those_of_resampled_images(hmax, brains):
    options = ["--against", "brains.npy", "--partial", "pixels.npz", "--bootstrap", 4000]
    (found,) = report(hmax, "hmax.npz", "--layer", "c1", *options)["averages"]
    squares = [squareform(one) for one in (distances("hmax.npz", "c1"), pixel_distances(), *brains)]
    random, (above, beside), means = np.random.default_rng(2), np.triu_indices(11, 1), []
    for drawn in random.integers(0, 11, (1000, 11)):
        first, second = drawn[above], drawn[beside]
        ours, control, *theirs = (square[first, second][first != second] for square in squares)
        means.append(np.mean([partial(ours, one, control) for one in theirs]))
    expected = np.nanpercentile(means, [2.5, 97.5])
    assert found["partial_interval"] == pytest.approx(expected, abs=0.04)


def test_the_chart_has_a_bar_as_tall_as_each_correlation(hmax, brains):
    command = ["hmax.npz", "--layer", "c1,c2", "--against", "brains.npy", "--noise-ceiling"]
    found = report(hmax, *command, "-o", "bars.png")
    heights = np.all(np.array(Image.open("bars.png")) == (0, 114, 178), 2).sum(0)
    starts = np.flatnonzero(np.diff(np.r_[0, np.convolve(heights, np.ones(9), "same") > 0]) == 1)
    first, second = heights[starts + 10]
    expected = abs(found["averages"][1]["spearman"] / found["averages"][0]["spearman"])
    assert second / first == pytest.approx(expected, abs=0.02) and found["bootstrap"] == 1000
    table = hmax("compare", *command).stdout
    assert "Noise ceiling: {:.3f} to {:.3f}".format(*found["noise_ceiling"]) in table


def test_a_reference_makes_a_distance_independent_of_the_other_images(hmax, small, brains, photos):
    hmax("extract", *photos[:2], *small, "-o", "two.npz")
    references = ["--reference", "pixels.npz", "--reference", "hmax.npz"]
    hmax("compare", "two.npz", "--normalize", "zscore", *references, "-o", "d.npy")
    values = np.load("hmax.npz")["c2"].astype(float)
    expected = pdist((values[:2] - values.mean(0)) / values.std(0), "correlation")
    np.testing.assert_allclose(np.load("d.npy")[0, 1], expected, rtol=1e-5)

    hmax("extract", "photos", *small, "--set", "c1.size=5", "-o", "other.npz")
    result = hmax("compare", "two.npz", "--reference", "other.npz", "-o", "d.npy", code=2)
    assert "c1.size=5, not 4" in result.stderr


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("hmax.npz pixels.npz -o d.npz", "one at a time"),
        ("hmax.npz pixels.npz --against one.npy -o d.npz", "distances of one model"),
        ("hmax.npz pixels.npz --layer c1,c3 --against one.npy", "c3"),
        ("hmax.npz --against one.npy --noise-ceiling", "one.npy: it has one matrix"),
        ("hmax.npz --partial pixels.npz --by-label", "--partial needs --against"),
        ("hmax.npz --reference hmax.npz --normalize none -o d.npz", "needs --normalize zscore"),
        ("hmax.npz --reference pixels.npz -o pixels.npz --force", "would replace an input"),
        ("hmax.npz strangers.npz --against one.npy", "none of the images of hmax.npz"),
        ("unnamed.npy pixels.npz --against one.npy", "not in the order of their file names"),
        ("hmax.npz short.npy --against one.npy", "it has 10 rows, but hmax.npz has 11"),
        ("hmax.npz --against one.npy --partial unnamed.npy", "if they are features"),
    ],
)
def test_what_cannot_work_is_refused(hmax, brains, options, cause):
    np.savez("strangers.npz", c2=np.eye(11), paths=list("abcdefghijk"))
    np.save("unnamed.npy", np.eye(11, 20))
    np.save("short.npy", np.eye(10, 20))
    assert cause in hmax("compare", *options.split(), code=2).stderr
    assert not Path("d.npz").exists()
