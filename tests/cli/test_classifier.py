"""hmax train and hmax predict, against scikit-learn."""

import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT
from feature_files import FORMATS, write_classes
from PIL import Image
from sklearn.linear_model import RidgeClassifier, RidgeClassifierCV
from sklearn.preprocessing import StandardScaler


def predict(hmax, *arguments, code=0):
    """The paths, the answers and the scores."""
    hmax("predict", *arguments, "-o", "p.csv", code=code)
    with open("p.csv", newline="", encoding="utf-8") as file:
        rows = list(csv.reader(file))[1:]
    return [r[0] for r in rows], [r[1] for r in rows], np.array([r[2:] for r in rows], np.float32)


def record_of(name):
    return json.loads(np.load(name)["provenance"].item())


@pytest.fixture
def trained(hmax, small, photos):
    """The features of the photos in f.npz, and their classifier in c.npz."""
    hmax("extract", "photos", *small, "--layers", "c1,c2", "-o", "f.npz")
    hmax("train", "f.npz", "-o", "c.npz")


@pytest.mark.parametrize(
    ("sizes", "width"), [([40, 55, 30], 300), ([300, 200, 250, 90], 40), ([30, 45], 75)]
)
@pytest.mark.parametrize("class_weight", ["balanced", None])
def test_scores_are_those_of_scikit_learn(hmax, sizes, width, class_weight):
    x, y = write_classes("train.npz", sizes, width)
    x_test, _ = write_classes("test.npz", sizes, width, seed=1)
    hmax("train", "train.npz", *([] if class_weight else ["--class-weight", "none"]), "-o", "c.npz")
    paths, answers, scores = predict(hmax, "c.npz", "test.npz")

    scaler = StandardScaler().fit(x)
    penalties = max(len(x), width) * 10 ** np.arange(-4, 3.5, 0.5)
    ridge = RidgeClassifierCV(penalties, class_weight=class_weight)
    expected = ridge.fit(scaler.transform(x), y).decision_function(scaler.transform(x_test))
    expected = expected if len(sizes) > 2 else np.c_[-expected, expected]
    assert record_of("c.npz")["penalty"] == pytest.approx(ridge.alpha_)
    np.testing.assert_allclose(scores, expected, atol=1e-3)
    assert answers == ridge.predict(scaler.transform(x_test)).tolist()
    assert paths == np.load("test.npz")["paths"].tolist()
    header = ["path", "label", *(f"score_{name}" for name in ridge.classes_)]
    assert Path("p.csv").read_text().splitlines()[0] == ",".join(header)

    c = np.load("c.npz")
    by_hand = (x_test[:, c["columns"]] - c["mean"]) * c["gain"] @ c["weights"].T + c["biases"]
    np.testing.assert_allclose(scores, by_hand, atol=1e-4)


def test_the_file_alone_classifies_images(hmax, trained, photos):
    expected = predict(hmax, "c.npz", "f.npz")
    for name in ("small.json", "small.npz", "f.npz"):
        Path(name).unlink()
    shutil.make_archive("photos", "zip", base_dir="photos")
    for source, threads in (("photos", 1), ("photos", 3), ("photos.zip", 2)):
        _, answers, scores = predict(hmax, "c.npz", source, "--threads", threads)
        assert answers == expected[1]
        np.testing.assert_array_equal(scores, expected[2])
    assert expected[0] == photos
    facts = json.loads(hmax("info", "c.npz", "--json").stdout)
    assert (facts["classes"], facts["prototypes"]) == (["cat", "dog"], {"s2": 6})
    assert "predictions of the classifier c.npz" in hmax("info", "p.csv").stdout


@pytest.mark.parametrize("kind", FORMATS)
def test_every_feature_format_gives_the_same_classifier(hmax, trained, kind):
    hmax("merge", "f.npz", "-o", f"other.{kind}")
    hmax("train", f"other.{kind}", "-o", "other_c.npz")
    np.testing.assert_array_equal(np.load("other_c.npz")["weights"], np.load("c.npz")["weights"])
    np.testing.assert_array_equal(
        predict(hmax, "other_c.npz", "photos")[2], predict(hmax, "c.npz", f"other.{kind}")[2]
    )


def test_a_dictionary_that_has_moved_is_known_by_its_hash(hmax, trained):
    Path("small.npz").rename("moved.npz")
    assert "--dictionary" in hmax("train", "f.npz", "-o", "new.npz", code=2).stderr
    moved = np.load("moved.npz")
    np.savez("small.npz", shapes=moved["shapes"], values=moved["values"] * 2)
    assert "small.npz holds others" in hmax("train", "f.npz", "-o", "new.npz", code=2).stderr
    hmax("train", "f.npz", "--dictionary", "moved.npz", "-o", "new.npz")
    np.testing.assert_array_equal(
        predict(hmax, "new.npz", "photos")[2], predict(hmax, "c.npz", "photos")[2]
    )
    hmax("train", "f.npz", "--layer", "c1", "-o", "needs_none.npz")


def test_labels_from_a_table_and_rows_without_one(hmax, trained, photos):
    rows = [path + (',"a, b"' if i % 2 else ",é") for i, path in enumerate(photos)]
    Path("t.csv").write_text("\n".join(["file,kind", *rows[:-2]]), encoding="utf-8")
    options = ["--labels", "t.csv", "--layer", "c1", "--penalty", 1]
    assert "2 images with no label" in hmax("train", "f.npz", *options, "-o", "c.npz").stderr
    assert predict(hmax, "c.npz", "photos")[1][:9] == ["é", "a, b"] * 4 + ["é"]


def test_an_image_of_another_shape_is_refused_and_the_rest_go_on(hmax, trained, draw, photos):
    hmax("train", "f.npz", "--layer", "c1", "-o", "c1.npz")
    draw("large.png", 64, 64)
    Path("broken.png").write_bytes(Path("large.png").read_bytes()[:100])
    paths, _, _ = predict(hmax, "c1.npz", "large.png", photos[0], "broken.png", code=3)
    assert paths == photos[:1]
    failures = Path("p.csv.failures.tsv").read_text()
    assert "--resize 32x32" in failures and "broken.png" in failures
    assert predict(hmax, "c1.npz", "large.png", "--resize", "32x32")[0] == ["large.png"]
    assert not Path("p.csv.failures.tsv").exists()


def eliminate(x, y, prototypes, wanted, penalty):
    """The columns that stay, where column i belongs to prototypes[i]."""
    kept = np.unique(prototypes)
    while len(kept) > wanted:
        stays = np.isin(prototypes, kept)
        ridge = RidgeClassifier(penalty).fit(StandardScaler().fit_transform(x[:, stays]), y)
        worth = np.bincount(prototypes[stays], (np.atleast_2d(ridge.coef_) ** 2).sum(0))
        kept = kept[np.argsort(-worth[kept])[: max(wanted, len(kept) * 3 // 4)]]
    return np.flatnonzero(np.isin(prototypes, kept))


def test_selection_is_recursive_elimination_by_prototype(hmax, small, photos):
    options = ["photos", *small, "--set", "c2.grids=[1,2]"]
    hmax("learn", *options, "--count", 40, "--sizes", "2,3", "-o", "d.npz")
    hmax("extract", *options, "--dictionary", "d.npz", "-o", "f.npz")
    hmax("train", "f.npz", "--select", 7, "--penalty", 20, "-o", "c.npz")
    columns = csv.DictReader(hmax("info", "f.npz", "--columns").stdout.splitlines())
    prototypes = np.array([int(column["channel"]) for column in columns])
    features = np.load("f.npz")
    expected = eliminate(features["c2"].astype(float), features["labels"], prototypes, 7, 20)
    assert np.load("c.npz")["columns"].tolist() == expected.tolist()
    assert len(np.load("c.npz")["s2__shapes"]) == 7
    np.testing.assert_allclose(
        predict(hmax, "c.npz", "photos")[2], predict(hmax, "c.npz", "f.npz")[2], atol=1e-4
    )


@pytest.mark.parametrize(
    "preset", ["spatial", "multipath", "mutch2008", "serre2007", "riesenhuber1999", "detector"]
)
def test_a_selected_model_gives_the_features_that_it_was_trained_on(hmax, preset):
    for label in ("brick", "grass", "gravel"):
        Path("set", label).mkdir(parents=True)
        picture = Image.open(ROOT / f"data/samples/{label}.png")
        for i in range(2):
            picture.crop((50 * i, 0, 50 * i + 64, 64)).save(f"set/{label}/{i}.png")
    hmax("extract", "set", "--model", preset, "--resize", 64, "-o", "f.npz")
    hmax("train", "f.npz", "--select", 3, "-o", "c.npz")
    expected = predict(hmax, "c.npz", "f.npz")[2]
    assert expected.std() > 0.01
    np.testing.assert_allclose(predict(hmax, "c.npz", "set")[2], expected, atol=1e-3)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train f.npz --select 7 -o x.npz", "only 6 prototypes"),
        ("train f.npz --layer c1 --select 2 -o x.npz", "the channels of c1 are none"),
        ("train foreign.npz --select 2 -o x.npz", "needs features from hmax extract"),
        ("train f.npz -o x.csv", ".npz"),
        ("train f.npz -o f.npz --force", "f.npz"),
        ("train f.npz -o small.npz", "--force"),
        ("train c.npz -o x.npz", "classifier"),
        ("predict f.npz photos -o x.csv", "classifier"),
        ("predict missing.npz photos -o x.csv", "missing.npz"),
        ("predict c.npz foreign.npz -o x.csv", "has 3 features"),
        ("predict c.npz other.npz -o x.csv", "sigma"),
        ("predict c.npz f.npz photos -o x.csv", "must be the only input"),
        ("predict c.npz photos -o features.csv", "--force"),
        ("predict foreign_c.npz photos -o x.csv", "takes no images"),
        ("extract photos -o c.npz", "--force"),
        ("filters -o c.npz", "--force"),
    ],
)
def test_what_cannot_be_done_is_explained_and_nothing_is_lost(hmax, trained, arguments, message):
    write_classes("foreign.npz", [4, 4], 3)
    assert "no images" in hmax("train", "foreign.npz", "-o", "foreign_c.npz").stderr
    hmax("extract", "photos", "--model", "small.json", "--set", "s2.sigma=3", "-o", "other.npz")
    hmax("merge", "f.npz", "-o", "features.csv")
    before = {path: path.read_bytes() for path in Path().glob("*.*")}
    assert message in hmax(*arguments.split(), code=2).stderr
    assert before == {path: path.read_bytes() for path in Path().glob("*.*")}


def later_version(arrays):
    return json.dumps(json.loads(arrays["provenance"].item()) | {"format_version": 2})


@pytest.mark.parametrize(
    ("array", "change"),
    [
        ("weights", lambda a: a["weights"].T),
        ("gain", lambda a: a["gain"] * np.nan),
        ("classes", lambda a: a["classes"][:1]),
        ("model_columns", lambda a: a["model_columns"] + 1),
        ("model_columns", lambda a: a["model_columns"][::-1]),
        ("s2__values", lambda a: a["s2__values"][:-1]),
        ("provenance", later_version),
    ],
)
def test_a_classifier_that_was_changed_wrongly_is_refused(hmax, trained, array, change):
    arrays = dict(np.load("c.npz"))
    np.savez("changed.npz", **arrays | {array: change(arrays)})
    assert "changed.npz" in hmax("predict", "changed.npz", "photos", "-o", "p.csv", code=2).stderr
