"""What releases stored stays readable, and their calls keep their arguments."""

import inspect
import json
import pickle
from operator import attrgetter

import hmax
import hmax.sklearn
import numpy as np
import pytest
from conftest import ROOT, assert_same_bits
from PIL import Image

STORED = ROOT / "tests/data/compat"
IMAGES = [Image.open(path) for path in sorted(STORED.glob("images/*/*"))]


@pytest.mark.parametrize("kind", ["npz", "mat", "h5", "npy", "csv", "libsvm"])
def test_feature_files(kind):
    features = hmax.load(STORED / f"features.{kind}")
    assert_same_bits(features["c2"], np.load(STORED / "features.npz")["c2"])
    assert features.bands("c1")[0].shape == (4, 4, 5, 6)


def test_pickles():
    model, features, classifier = pickle.loads((STORED / "python.pickle").read_bytes())
    assert_same_bits(features["both"], hmax.load(STORED / "arrays.npz")["both"])
    np.testing.assert_allclose(model(IMAGES), features["both"], atol=1e-4)
    for images in (IMAGES, features, STORED / "arrays.npz"):
        assert list(classifier.predict(images).labels) == list(features.labels) == list("aabb")


@pytest.mark.parametrize("release", ["1.1", "1.2"])
def test_every_call_keeps_its_arguments(release):
    for name, stored in json.loads((STORED / f"python_{release}.json").read_text()).items():
        thing = attrgetter(name)(hmax)
        offered = (
            thing.__annotations__ if name == "Options" else inspect.signature(thing).parameters
        )
        assert [argument for argument in offered if argument in stored.split()] == stored.split()
