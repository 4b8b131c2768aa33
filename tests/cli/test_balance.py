"""hmax balance, against NumPy and SciPy."""

import json
import shutil
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from conftest import not_on_windows
from PIL import Image
from scipy import ndimage, stats
from scipy.spatial.distance import pdist, squareform


def save(name, pixels):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.rint(np.clip(pixels, 0, 255)).astype(np.uint8)).save(name)


def texture(random, shape=(40, 40), blur=1.0):
    """With a mean of 0 and a deviation of 1."""
    return stats.zscore(ndimage.gaussian_filter(random.normal(size=shape), blur), None)


def report(hmax, *arguments, code=0):
    return json.loads(hmax("balance", *arguments, "--json", code=code).stdout)


def test_the_measures_and_their_statistics(hmax, small):
    random, values = np.random.default_rng(0), {}
    for label, count, top in (("a", 5, 255), ("b", 7, 200)):
        for i in range(count):
            pixels = random.integers(0, random.integers(100, top, 3), (30 + i, 44 - i, 3))
            save(f"in/{label}/{i}.png", pixels)
            grey = np.rint(pixels @ [0.298936, 0.587043, 0.114021]) / 255
            red, green, blue = pixels.transpose(2, 0, 1) / 255
            saturation = np.ptp(pixels, axis=2) / np.maximum(pixels.max(2), 1)
            own = [grey.mean(), grey.std(), saturation.mean(), (red - green).mean()]
            values.setdefault(label, []).append([*own, (blue - (red + green) / 2).mean()])
    found = report(hmax, "in", *small)
    assert found["averaged_layers"] == ["c1"] and found["images"] == {"a": 5, "b": 7}
    names = ["luminance", "contrast", "saturation", "red_green", "blue_yellow"]
    for name, a, b in zip(names, np.transpose(values["a"]), np.transpose(values["b"]), strict=True):
        measure, both = found["measures"][name], np.r_[a, b]
        assert measure["means"] == pytest.approx({"a": a.mean(), "b": b.mean()}, abs=1e-5)
        effect = stats.ttest_ind(a, b).statistic * np.sqrt(1 / 5 + 1 / 7)
        error = np.sqrt(1 / 5 + 1 / 7 + effect**2 / 20)
        assert measure["effect"] == pytest.approx(effect, abs=1e-3)
        assert measure["interval"] == pytest.approx(
            stats.norm.interval(0.95, effect, error), abs=1e-3
        )
        shifts = np.array([abs(np.mean(some) - both.mean()) for some in combinations(both, 5)])
        assert measure["p_value"] == pytest.approx(np.mean(shifts >= shifts[0]), abs=2e-3)


def test_the_layers_get_the_test_of_compare(hmax, small, photos):
    found = report(hmax, "photos", *small)["measures"]
    hmax("extract", "photos", *small, "--layers", "c1,c2", "-o", "f.npz")
    labels = np.load("f.npz")["labels"]
    for layer in ("c1", "c2"):
        test = json.loads(hmax("compare", "f.npz", "--layer", layer, "--by-label", "--json").stdout)
        assert found[layer]["p_value"] == test["by_label"]["p_value"]
        pairs = pdist(np.load("f.npz")[layer].astype(float), "correlation")

        def effect(kept, pairs=pairs):
            own = squareform(squareform(pairs)[np.ix_(kept, kept)])
            same = squareform(labels[kept, None] == labels[kept], checks=False)
            return (own[~same].mean() - own[same].mean()) / pairs.std()

        everyone = np.arange(11)
        error = np.sqrt(10) * np.std([effect(np.delete(everyone, i)) for i in everyone])
        expected = stats.norm.interval(0.95, effect(everyone), error)
        assert found[layer]["interval"] == pytest.approx(expected, abs=1e-4)


def test_half_the_brightness_shows_where_the_model_is_blind(hmax, small):
    random = np.random.default_rng(1)
    for i in range(8):
        pixels = np.rint(50 + 3 * i + 12 * texture(random)).clip(0, 127)
        save(f"dim/{i}.png", pixels)
        save(f"bright/{i}.png", 2 * pixels)
    found = report(hmax, "bright", "dim", *small, "-o", "picture.png")
    assert found["differing"] == ["luminance", "contrast"]
    assert [found["measures"]["saturation"][key] for key in ("effect", "p_value")] == [0, 1]
    assert (
        "differ (p < 0.05) in luminance, contrast."
        in hmax("balance", "bright", "dim", *small).stdout
    )
    picture = np.array(Image.open("picture.png"))[:330, :760]
    bright, dim = (np.all(picture == ink, 2).nonzero()[1] for ink in ((0, 114, 178), (230, 159, 0)))
    assert dim.max() < bright.min()


def test_spatial_frequency_is_in_cycles_per_image_at_any_size(hmax, small):
    for label, cycles in (("coarse", 8), ("fine", 24), ("flat", 0)):
        for side in (160, 300):
            row = np.cos(2 * np.pi * cycles * np.arange(side + 40) / side)
            Path(label).mkdir(exist_ok=True)
            grating = np.tile(0.5 + 0.4 * row, (side, 1)) * (1 - side / 1000)
            Image.fromarray(grating.astype(np.float32)).save(f"{label}/{side}.tif")
    found = report(hmax, "coarse", "fine", "flat", *small, "--resize", 32)["measures"]
    expected = {"coarse": 8, "fine": 24, "flat": 0}
    assert found["spatial_frequency"]["means"] == pytest.approx(expected, abs=0.4)
    assert found["spatial_frequency"]["labels"] == ["fine", "flat"]


@pytest.fixture
def pools(hmax):
    """They overlap, but differ in luminance, contrast and blur."""
    random = np.random.default_rng(2)
    for shift, label in enumerate("abc"):
        for i in range(50):
            mean, contrast, blur = random.normal([110, 25, 1.2], [15, 5, 0.2]) + np.multiply(
                shift, [7, 2.5, 0.1]
            )
            save(f"pool/{label}/{i}.png", mean + contrast * texture(random, blur=blur))


def test_chosen_sets_are_matched_and_the_list_gives_them_back(hmax, small, pools):
    command = ["pool", *small, "--choose", 12, "--permutations", 499, "-o", "chosen.txt"]
    found = report(hmax, *command, "--threads", 1)
    assert {"luminance", "contrast", "spatial_frequency"} <= set(found["before"]["differing"])
    assert found["differing"] == [] and found["images"] == dict.fromkeys("abc", 12)
    assert all(abs(one["effect"]) < 0.15 for one in found["measures"].values() if "labels" in one)
    listed = Path("chosen.txt").read_text()
    assert len(set(listed.splitlines())) == 36
    again = report(hmax, "--list", "chosen.txt", *small, "--permutations", 499)["measures"]
    for name, measure in found["measures"].items():
        assert again[name]["effect"] == pytest.approx(measure["effect"], abs=1e-6)
    report(hmax, *command, "--threads", 3)
    assert Path("chosen.txt").read_text() == listed
    report(hmax, *command, "--seed", 1)
    assert Path("chosen.txt").read_text() != listed


def test_it_names_the_measure_that_cannot_be_matched(hmax, small):
    random = np.random.default_rng(3)
    for label, red in (("a", 0), ("b", 30)):
        for i in range(40):
            grey = random.normal(120, 10) + random.normal(20, 4) * texture(random)
            tint = np.multiply(red + random.normal(0, 3), [1, -0.509, 0])
            save(f"{label}/{i}.png", grey[..., None] + tint)
    result = hmax("balance", "a", "b", *small, "--choose", 10, "-o", "chosen.txt")
    unmatched = result.stderr.partition("still differ in ")[2].partition(";")[0].split(", ")
    assert "red_green" in unmatched and not {"luminance", "contrast"} & set(unmatched)


@not_on_windows("it has no such names")
def test_odd_names_survive_the_list(hmax, small, draw):
    names = [draw(name) for name in ("=1+1.png", ' "x".png', "'y'.png", "a,b.png")]
    rows = [
        json.dumps(name).replace('\\"', '""') + f",{'=a' if i < 2 else 'b'}"
        for i, name in enumerate(names)
    ]
    Path("labels.csv").write_text("\n".join(["file,label", *rows]))
    hmax("balance", *names, *small, "--labels", "labels.csv", "--choose", 2, "-o", "chosen.txt")
    assert not any(
        cell.lstrip('"').startswith("=") for cell in Path("chosen.txt").read_text().split()
    )
    hmax("extract", "--list", "chosen.txt", *small, "-o", "f.npz")
    assert np.load("f.npz")["paths"].tolist() == names
    assert np.load("f.npz")["labels"].tolist() == ["=a", "=a", "b", "b"]


def test_a_label_that_a_list_would_lose_is_refused_before_the_work(hmax, small, photos):
    Path("photos/cat").rename("photos/NA")
    result = hmax("balance", "photos", *small, "--choose", 2, "-o", "chosen.txt", code=2)
    assert 'with the label "NA"' in result.stderr and not result.stdout


def test_copies_count_once_and_a_bad_file_is_left_out(hmax, small, photos):
    expected = report(hmax, "photos", *small)["measures"]
    shutil.copy(photos[0], "photos/cat/99.png")
    Path("photos/dog/0.png").write_text("no image")
    found = report(hmax, "photos", *small, code=3)
    assert found["measures"]["luminance"] == expected["luminance"]
    assert "as do copies" in "".join(found["warnings"])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("photos/cat", "no image has a label"),
        ("photos --choose 6 -o chosen.txt", '"cat" has 5 images, and --choose needs 6'),
        ("photos --choose 2", "--output FILE.txt"),
        ("photos -o chosen.txt", "must be .png"),
        ("photos --choose 2 -o notes.txt", "notes.txt exists"),
        ("photos -o photos/cat/1.png --force", "would replace an input"),
    ],
)
def test_what_cannot_work_is_refused(hmax, small, photos, options, cause):
    Path("notes.txt").write_text("mine")
    assert cause in hmax("balance", *options.split(), *small, code=2).stderr
    assert Path("notes.txt").read_text() == "mine"


def test_a_crop_limits_every_measure(hmax, small):
    random = np.random.default_rng(3)
    for i in range(8):
        pixels = random.integers(0, 255, (44, 60, 3))
        save(f"whole/{i % 2}/{i}.png", pixels)
        save(f"cut/{i % 2}/{i}.png", pixels[3:35, 20:56])
    save("whole/0/too small.png", pixels[:32, :32])
    found = report(hmax, "whole", *small, "--crop", "36x32+20+3", code=3)["measures"]
    for name, measure in report(hmax, "cut", *small)["measures"].items():
        assert found[name]["means"] == pytest.approx(measure["means"], abs=1e-4), name


def test_sets_too_small_for_the_test_do_not_pass_it(hmax, small):
    random = np.random.default_rng(4)
    for i in range(6):
        save(f"in/{i % 2}/{i}.png", 60 + 120 * (i % 2) + 10 * texture(random))
    assert "too few for any p < 0.05" in hmax("balance", "in", *small).stdout
