"""The classifier, the detector and the scikit-learn transformer."""

import csv
import pickle
from pathlib import Path

import hmax
import numpy as np
import pytest
from carts import HEIGHT, WIDTH, save_cart_windows, scene
from conftest import assert_same_bits, cli, crops
from hmax.sklearn import HmaxTransformer
from PIL import Image
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler


@pytest.fixture
def windows():
    """The paths, pixels and labels of windows/, in the order of their rows."""
    save_cart_windows(Path("windows"))
    paths = sorted(Path().glob("windows/*/*"), key=lambda path: (path.parent, int(path.stem)))
    return (
        paths,
        np.stack([Image.open(path) for path in paths]),
        [path.parent.name for path in paths],
    )


def table(name):
    with open(name, newline="") as file:
        return np.array(list(csv.reader(file))[1:])


@pytest.mark.parametrize("select", [None, 4])
def test_a_classifier_of_learned_prototypes_is_that_of_the_program(small, windows, select):
    _, pixels, labels = windows
    cli("learn windows --model small.json -o d.npz")
    cli("extract windows --model small.json --dictionary d.npz -o f.npz")
    cli("train f.npz -o c.npz" + (f" --select {select}" if select else ""))
    cli("predict c.npz windows -o p.csv")
    Path("d.npz").unlink()
    wanted = table("p.csv")

    model = small.learn(pixels)
    features = model.extract(pixels, labels=labels)
    trained = hmax.train(features, select=select)
    trained.save("ours.npz")
    assert_same_bits(np.load("ours.npz")["weights"], np.load("c.npz")["weights"])
    for classifier in [
        trained,
        pickle.loads(pickle.dumps(trained)),
        hmax.Classifier("c.npz"),
        hmax.train("f.npz", select=select, dictionary=model),
        hmax.train(model.extract(pixels), labels, select=select),
    ]:
        assert list(classifier.classes) == ["cart", "gravel"]
        for images in (pixels, iter(pixels), "windows", features, "f.npz"):
            found = classifier.predict(images)
            assert list(found.labels) == list(wanted[:, 1])
            assert_same_bits(found.scores, wanted[:, 2:].astype(np.float32))
    assert list(found.paths) == list(wanted[:, 0])


def test_a_classifier_refuses_what_it_cannot_be_right_about(small, windows):
    _, pixels, labels = windows
    features = small.learn(pixels).extract(pixels, labels=labels)
    with pytest.raises(hmax.UsageError, match="other s2 filters"):
        hmax.train(features).predict(small.learn(pixels, seed=1).extract(pixels))
    with pytest.raises(hmax.UsageError, match="learned in memory.*dictionary="):
        hmax.train(pickle.loads(pickle.dumps(features)))
    with pytest.raises(hmax.UsageError, match="no image has a label"):
        hmax.train(small.extract(pixels))
    features.save("f.npz")
    with pytest.raises(hmax.UsageError, match="holds features; force=True"):
        hmax.train(features).save("f.npz")


def test_detection_is_that_of_the_program(windows, monkeypatch):
    monkeypatch.setattr(hmax._inputs, "BATCH_IMAGES", 2)
    _, pixels, labels = windows
    carts = [[(30, 40, 1)], [], [(10, 10, 1), (100, 60, 1.3)]]
    scenes = [scene(200, 130, placed, seed) for seed, placed in enumerate(carts)]
    for number, picture in enumerate(scenes):
        picture.save(f"{number}.png")
    classifier = hmax.train(hmax.Model("detector").extract(pixels, labels=labels))
    classifier.save("c.npz")
    cli("detect c.npz 0.png 1.png 2.png --class cart --scale-range 1,1.4 -o boxes.csv --draw boxes")
    wanted = table("boxes.csv")

    found = classifier.detect(iter(scenes), "cart", scale_range=(1, 1.4))
    assert list(found.images) == [0, 2, 2] and [f"{n}.png" for n in found.images] == list(
        wanted[:, 0]
    )
    assert list(found.paths) == ["array#0", "array#2", "array#2"]
    np.testing.assert_allclose(found.boxes, wanted[:, 1:5].astype(float), atol=0.01)
    np.testing.assert_allclose(found.boxes[0], [30, 40, WIDTH, HEIGHT], atol=4)
    assert_same_bits(found.scores, wanted[:, 5].astype(np.float32))
    picture = classifier.draw_detections(scenes[2], "cart", scale_range=(1, 1.4))
    assert picture.png == Path("boxes/2_boxes.png").read_bytes()
    assert classifier.detect(scenes[1], "cart").boxes.shape == (0, 4)
    for keywords in ({"scale_range": (2, 1)}, {"overlap": 2}, {"resize": 100}):
        with pytest.raises(hmax.UsageError, match=f"{next(iter(keywords))}="):
            classifier.detect(scenes, "cart", **keywords)


def test_a_grid_search_over_a_pipeline(small, windows):
    paths, pixels, labels = windows
    pipeline = make_pipeline(HmaxTransformer("small.json"), StandardScaler(), RidgeClassifier())
    grid = {"hmaxtransformer__count": [2, 30], "hmaxtransformer__sizes": [[3]]}
    search = GridSearchCV(pipeline, grid, cv=2, n_jobs=2, error_score="raise").fit(pixels, labels)
    assert search.best_params_["hmaxtransformer__count"] == 30 and search.best_score_ > 0.9
    fitted = pickle.loads(pickle.dumps(search.best_estimator_))
    assert_same_bits(fitted[0].transform(paths), small.learn(pixels, 30, sizes="3")(pixels))


def test_the_transformer_keeps_what_is_given_and_learns_only_what_is_needed(small):
    grey = crops(3)[..., 0]
    flat = grey.reshape(3, -1)
    for transformer, images, wanted in [
        (HmaxTransformer("small.json", dictionary="small.npz"), grey, small(list(grey))),
        (HmaxTransformer(small, resize=44), list(grey), small(list(grey), resize=44)),
        (HmaxTransformer(small, image_shape=(40, 48)), flat, small(list(grey))),
        (HmaxTransformer(layers="c1", resize=40), grey, hmax.Model(resize=40)(list(grey), "c1")),
    ]:
        assert_same_bits(clone(transformer).fit_transform(images), wanted)
    with pytest.raises(NotFittedError):
        HmaxTransformer().transform(grey)
    for transformer, images, named in [
        (HmaxTransformer(small), flat, "image_shape="),
        (HmaxTransformer(small, count=3), grey, "count="),
        (HmaxTransformer(small), [crops(2)], "1 gave 2"),
    ]:
        with pytest.raises(hmax.UsageError, match=named):
            transformer.fit_transform(images)


def test_the_transformer_names_its_features(small):
    transformer = HmaxTransformer(small, layers="c1,c2")
    rows, names = transformer.fit_transform(crops(2)), transformer.get_feature_names_out()
    assert len(names) == rows.shape[1] and (names[0], names[-1]) == ("c1_0", "c2_5")


def test_tables_class_weights_and_missing_labels():
    pandas = pytest.importorskip("pandas")
    table = pandas.DataFrame(np.random.default_rng(0).random((9, 3)), columns=["hue", "x", "area"])
    table["label"] = pandas.array([*"aaaaaabb", None], "string")
    table.to_csv("t.csv")
    table[["area", "label", "x", "hue"]].to_csv("turned.csv")
    cli("train t.csv --class-weight none -o c.npz")
    with pytest.warns(hmax.HmaxWarning):
        classifier = hmax.train("t.csv", table["label"], class_weight=None)
    assert classifier.provenance["class_sizes"] == [6, 2]
    wanted = hmax.Classifier("c.npz").predict("t.csv").scores
    assert_same_bits(classifier.predict(hmax.load("turned.csv")).scores, wanted)
