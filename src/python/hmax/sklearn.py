"""HMAX as a step of a scikit-learn pipeline."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from ._errors import UsageError
from ._inputs import Images, is_path
from ._model import Model
from ._options import Dictionaries, Names, Options, Path, names_of

__all__ = ["HmaxTransformer"]


class HmaxTransformer(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Turns images into features. X has an image for each sample: as pixels, or as paths.

    `fit` learns the prototypes from its images, so that none comes from a test fold. It keeps them
    if `dictionary` is given (such as "builtin:serre2007"), or if `model` is a `Model`.

    Args:
        model, dictionary, settings: As for `hmax.Model`.
        layers: Those to put side by side. By default the last.
        count, sizes, method, seed: As for `hmax.Model.learn`.
        image_shape: Such as (64, 64), if each sample is an image that was flattened to one row.
        resize, fit_mode, crop, range, background, device, threads, progress: As `hmax.Options`
            has them. `fit_mode` is its `fit`.

    Attributes:
        model_: The fitted `hmax.Model`.
    """

    def __init__(
        self,
        model: Path | Mapping[str, Any] | Model = "standard",
        *,
        dictionary: Dictionaries = None,
        settings: Mapping[str, Any] | None = None,
        layers: Names = None,
        count: int | None = None,
        sizes: int | Iterable[int] | None = None,
        method: Literal["imprint", "kmeans"] | None = None,
        seed: int = 0,
        image_shape: tuple[int, ...] | None = None,
        resize: int | str | tuple[int, int] | None = None,
        fit_mode: Literal["crop", "pad", "stretch"] | None = None,
        crop: str | None = None,
        range: tuple[float, float] | None = None,
        background: float | None = None,
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> None:
        self.model = model
        self.dictionary = dictionary
        self.settings = settings
        self.layers = layers
        self.count = count
        self.sizes = sizes
        self.method = method
        self.seed = seed
        self.image_shape = image_shape
        self.resize = resize
        self.fit_mode = fit_mode
        self.crop = crop
        self.range = range
        self.background = background
        self.device = device
        self.threads = threads
        self.progress = progress

    def _unfitted_model(self) -> Model:
        options = Options(
            resize=self.resize,
            fit=self.fit_mode,
            crop=self.crop,
            range=self.range,
            background=self.background,
            device=self.device,
            threads=self.threads,
            progress=self.progress,
        )
        if not isinstance(self.model, Model):
            return Model(self.model, dictionary=self.dictionary, settings=self.settings, **options)
        if self.dictionary is not None or self.settings is not None:
            raise UsageError("a Model has its own dictionary= and settings=")
        return self.model._with_options(options)

    def _images(self, X: Images) -> Images:
        if self.image_shape is not None:
            X = np.reshape(X, (len(X), *self.image_shape))
        shape = getattr(X, "shape", ())
        if len(shape) == 2:
            raise UsageError(
                f"X has the shape {list(shape)}; if each row is an image, give image_shape=(H, W)"
            )
        # Three samples of [H, W] are not to be taken for colours.
        return X[:, None] if len(shape) == 3 and hasattr(X, "__dlpack__") else X

    def fit(self, X: Images, y: object = None) -> HmaxTransformer:
        """Learns the prototypes that the layers need, unless they were given."""
        model = self._unfitted_model()
        is_given = self.dictionary is not None or isinstance(self.model, Model)
        if is_given and any(value is not None for value in (self.count, self.sizes, self.method)):
            raise UsageError("the prototypes are given, so count=, sizes= and method= cannot apply")
        if not is_given and model._model.prototypes_behind(names_of(self.layers)):
            if iter(X) is X:
                raise TypeError("X is read more than once, so it cannot be a generator")
            model = model.learn(
                self._images(X), self.count, sizes=self.sizes, method=self.method, seed=self.seed
            )
        self.model_ = model
        self._widths: dict[str, int] = {}
        if not is_path(X) and iter(X) is not X:
            first = model.extract([next(iter(self._images(X)))], self.layers)
            self._widths = {layer: first[layer].shape[1] for layer in first}
        return self

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        """Such as "c2_0", for images of the size of the first that it was fitted on."""
        check_is_fitted(self)
        if not getattr(self, "_widths", None):
            raise UsageError("the features have names once it is fitted on an array or a list")
        names = [f"{layer}_{i}" for layer, width in self._widths.items() for i in range(width)]
        return np.array(names, object)

    def transform(self, X: Images) -> NDArray[np.float32]:
        """Returns [samples, features]."""
        check_is_fitted(self)
        rows = self.model_(self._images(X), self.layers)
        if hasattr(X, "__len__") and not is_path(X) and len(rows) != len(X):
            raise UsageError(f"each sample must be one image, but {len(X)} gave {len(rows)}")
        return rows

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = tags.input_tags.string = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags
