"""A linear classifier on features, and the detector that slides it over images."""

from __future__ import annotations

import json
import os
import pathlib
import tempfile
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._errors import UsageError, warn
from ._features import Features, load
from ._inputs import Images, Inputs, Labels, as_one_image, is_path, label_text, labels_for
from ._model import Model
from ._options import (
    Dictionaries,
    Options,
    Path,
    device_of,
    dictionaries_of,
    input_settings,
    lasting,
    merged,
    real,
    stack_choice,
    whole,
)
from ._picture import Picture, drawn_by
from ._running import Call, EngineCache, finish

if TYPE_CHECKING:
    from typing_extensions import Unpack


@dataclass(frozen=True, eq=False)
class Predictions:
    """For each image its path, its predicted label, and its score for each of the `classes`.

    `refused` has the files that have no row, each with the cause.
    """

    paths: NDArray[np.str_]
    labels: NDArray[np.str_]
    scores: NDArray[np.float32]
    classes: NDArray[np.str_]
    refused: dict[str, str]


@dataclass(frozen=True, eq=False)
class Detections:
    """A row for each box, with each image's best first.

    `images` counts the images from 0. `boxes` is [x, y, width, height] in pixels of the upright
    image, from its top left corner. `refused` has the files that were not searched.
    """

    images: NDArray[np.int64]
    paths: NDArray[np.str_]
    boxes: NDArray[np.float64]
    scores: NDArray[np.float32]
    refused: dict[str, str]


class Classifier:
    """A classifier with its model and prototypes, from a file of `save` or of `hmax train`.

    `options` hold for all its calls; `help(hmax.Options)` lists them.
    """

    def __init__(self, path: Path, **options: Unpack[Options]) -> None:
        name = os.fspath(path)
        self._hold(finish(_native.read_classifier(name)), name, lasting(options))

    def _hold(self, classifier: _native.Classifier, name: str, options: Options) -> None:
        self._classifier = classifier
        self._name = name
        self._options = options
        self._predictor: EngineCache[_native.Predictor] = EngineCache()
        self._detector: EngineCache[_native.Detector] = EngineCache()

    @property
    def classes(self) -> NDArray[np.str_]:
        """The labels that it tells apart, in the order of their scores."""
        return np.array(self._classifier.classes, str)

    @property
    def provenance(self) -> dict[str, Any]:
        """How it was made, as docs/formats.md describes it."""
        return dict(json.loads(self._classifier.provenance()))

    def _use(self, options: Options) -> tuple[_native.ClassifierUse, tuple[Any, ...]]:
        """With a key that is equal if the use is."""
        settings = input_settings(options)
        use = _native.ClassifierUse(self._name, settings, device_of(options))
        return use, (*settings, options.get("device"), options.get("threads"))

    def predict(self, images: Images | Features = (), **options: Unpack[Options]) -> Predictions:
        """Classifies `Features`, a feature file, or any images that `Model.extract` takes."""
        given, options = options, merged(self._options, options)
        use, key = self._use(options)
        if is_path(images) and _native.is_feature_file(os.fspath(images), *stack_choice(options)):
            images = load(images, self.provenance["layer"])
        with Call(options.get("progress")) as call:
            if isinstance(images, Features):
                for _, option in input_settings(given):
                    warn(f"{option}= has no effect on features")
                parts = [call.wait(self._classifier.predict_features(images._borrowed(), use))]
            else:
                inputs = Inputs(images, options, call)
                with self._predictor.borrow(
                    key, lambda: call.wait(self._classifier.open_predictor(use))
                ) as predictor:
                    runs = call.each(predictor.run, inputs.batches(), inputs.count)
                    parts = [part for _, part in runs]
        paths, answers, scores = (np.concatenate(column) for column in zip(*parts, strict=True))
        return Predictions(paths, self.classes[answers], scores, self.classes, call.refused)

    def detect(
        self,
        images: Images,
        class_name: Any,
        *,
        scale_range: tuple[float, float] = (1, 1),
        threshold: float | None = None,
        overlap: float | None = None,
        draw: Path | None = None,
        force: bool = False,
        **options: Unpack[Options],
    ) -> Detections:
        """Finds the objects of one class. The model must be able to slide, as "detector" is.

        Args:
            scale_range: The least and greatest size of objects, relative to the training images.
            threshold: The least score of a box. Training aims at 1 for the class, and -1 otherwise.
                By default it follows from the scores of the training images.
            overlap: Of two boxes that share more than this part of the smaller, only the better
                stays. By default 0.3.
            draw: A folder for a picture of each image with its boxes.
            force: Lets those replace files that hmax did not draw.
        """
        options = merged(self._options, options)
        for option in sorted(options.keys() & {"resize", "fit", "crop"}):
            raise UsageError(f"detection takes no {option}=; scale_range= sets the objects' sizes")
        use, key = self._use(options)
        least, greatest = (real("scale_range", scale) for scale in scale_range)
        limits = (real("threshold", threshold), real("overlap", overlap))
        search = (label_text(class_name), (least, greatest), *limits)
        folder = "" if draw is None else os.fspath(draw)
        names: list[str] = []
        parts = []
        with Call(options.get("progress")) as call:
            inputs = Inputs(images, options, call)
            with self._detector.borrow(
                (key, search), lambda: call.wait(self._classifier.open_detector(use, *search))
            ) as detector:
                for batch, rows in call.each(
                    lambda batch: detector.run(batch, folder, force, device_of(options)),
                    inputs.batches(),
                    inputs.count,
                ):
                    rows[:, 0] += len(names)
                    names += batch.names()
                    parts.append(rows)
        found = np.concatenate(parts)
        numbers, scores = found[:, 0].astype(np.int64), found[:, 5].astype(np.float32)
        paths = np.array(names, str)[numbers]
        return Detections(numbers, paths, found[:, 1:5].copy(), scores, call.refused)

    def draw_detections(self, image: Images, class_name: Any, **settings: Any) -> Picture:
        """A picture of one image with the boxes that `detect` finds, whose keywords it takes."""

        def draw(folder: pathlib.Path) -> None:
            self.detect(as_one_image(image), class_name, draw=folder, **settings)

        return drawn_by(draw)

    def save(self, path: Path, *, force: bool = False) -> None:
        """Writes an .npz file. Data, features or a dictionary are replaced only with `force`."""
        finish(self._classifier.save(os.fspath(path), force))

    def __getstate__(self) -> dict[str, Any]:
        """In the format of its file, which later versions read."""
        with tempfile.TemporaryDirectory(prefix="hmax-") as folder:
            file = pathlib.Path(folder, "classifier.npz")
            self.save(file)
            return {"name": self._name, "file": file.read_bytes(), "options": self._options}

    def __setstate__(self, state: dict[str, Any]) -> None:
        with tempfile.TemporaryDirectory(prefix="hmax-") as folder:
            file = pathlib.Path(folder, "classifier.npz")
            file.write_bytes(state["file"])
            self._hold(finish(_native.read_classifier(str(file))), state["name"], state["options"])

    def __repr__(self) -> str:
        return f"<hmax.Classifier of {len(self.classes)} classes>"


def train(
    features: Features | Path,
    labels: Labels = None,
    *,
    label_column: str | None = None,
    layer: str | None = None,
    select: int | None = None,
    penalty: float | None = None,
    class_weight: Literal["balanced", "none"] | None = "balanced",
    dictionary: Dictionaries | Model = None,
    threads: int | None = None,
) -> Classifier:
    """Fits a ridge classifier to `Features` or a feature file, as `hmax train` does.

    Args:
        labels: One for each row, or the path of a table. By default the features' own.
        layer: By default the last.
        select: Keep only so many prototypes, the most useful, which makes prediction faster.
        penalty: By default it is chosen by leaving each image out in turn.
        class_weight: "balanced" gives each class the same weight, and "none" or None each image.
        dictionary: The prototypes that made stored features, if their file has moved or they
            were learned in memory: a file, or the Model.
    """
    features = features if isinstance(features, Features) else load(features, layer)
    model, files = (
        (dictionary._model, [])
        if isinstance(dictionary, Model)
        else (features._model, dictionaries_of(dictionary))
    )
    if class_weight not in ("balanced", "none", None):
        raise UsageError(f'class_weight= should be "balanced" or "none", not {class_weight!r}')
    ridge = (real("penalty", penalty), class_weight == "balanced")
    settings = (whole("select", select), *ridge, device_of({"threads": threads}))
    with Call() as call:
        given = None
        if labels is not None or label_column is not None:
            given = labels_for(features.paths.tolist(), labels, label_column, call)
        task = _native.train(features._borrowed(given), layer or "", files, model, *settings)
        classifier = Classifier.__new__(Classifier)
        classifier._hold(call.wait(task), "the classifier", {})
    return classifier
