"""A model, and the jobs that take one."""

from __future__ import annotations

import json
import os
import pathlib
import tempfile
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._errors import UsageError
from ._features import Features
from ._inputs import Images, Inputs, Labels, as_one_image, is_path, paths_of
from ._options import (
    Dictionaries,
    Names,
    Options,
    Path,
    assignment,
    device_of,
    dictionaries_of,
    files_of,
    input_settings,
    lasting,
    merged,
    names_of,
    to_json,
    whole,
    without_input_keys,
)
from ._picture import Picture, drawn_by
from ._running import Call, EngineCache, finish, wait_for_cancelled_jobs

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Model:
    """An HMAX model with its prototypes. It never changes, and threads can share it.

    Its files are read once, here, so it pickles whole. `options` hold for all its calls, each of
    which takes them too; `help(hmax.Options)` lists them.

    Args:
        model: A preset (`hmax.presets()`), a JSON file, or what such a file holds as a dict.
        dictionary: A file of prototypes, or a dict with a file for each stage.
        settings: Changes such as {"c1.step": 4}. `model.settings` shows what there is.
    """

    def __init__(
        self,
        model: Path | Mapping[str, Any] = "standard",
        *,
        dictionary: Dictionaries = None,
        settings: Mapping[str, Any] | None = None,
        **options: Unpack[Options],
    ) -> None:
        options = lasting(options)
        changes = [(assignment(key, value), "") for key, value in (settings or {}).items()]
        changes += input_settings(options)
        name, document = (
            ("the model", to_json(model)) if isinstance(model, Mapping) else (os.fspath(model), "")
        )
        read = _native.read_model(name, document, dictionaries_of(dictionary), changes)
        self._hold(finish(read), without_input_keys(options))

    def _hold(self, model: _native.Model, options: Options) -> None:
        device_of(options)
        self._model = model
        self._options = options
        self._engine: EngineCache[_native.Extraction] = EngineCache()

    @property
    def settings(self) -> dict[str, Any]:
        """Every setting, as a model file has them. Changing this copy changes nothing."""
        return dict(json.loads(self._model.json()))

    @property
    def stages(self) -> list[str]:
        """The names of the stages, any of which can be a layer."""
        return [stage["name"] for stage in self.settings["stages"]]

    def _prepare(self, given: Options) -> tuple[_native.Model, Options]:
        options = merged(self._options, given)
        return self._model.with_settings(input_settings(options)), options

    def _with_options(self, given: Options) -> Model:
        model, options = self._prepare(given)
        return _model_of(model, without_input_keys(options))

    def extract(
        self,
        images: Images = (),
        layers: Names = None,
        *,
        matches: bool = False,
        labels: Labels = None,
        label_column: str | None = None,
        average: float | None = None,
        **options: Unpack[Options],
    ) -> Features:
        """Computes a row of features for each image.

        Args:
            images: A path or paths, as the command line takes them. Or pixels: an array or tensor
                of [H, W], [N, H, W], [N, H, W, C] or [N, C, H, W]; or any iterable of arrays,
                tensors or Pillow images, with or without labels, as a PyTorch loader gives them.
                Colours are RGB. White is 1 for floats, and the full scale for integers.
            layers: The stages to keep. By default the last.
            matches: Also find the band and the place behind each value of the last layer.
            labels: One for each image, or the path of a table with the column `label_column`.
            average: Of a video, a row for each so many seconds: the mean features of its frames.

        A file that cannot be used draws a warning, and has no row. Such pixels are an ImageError.
        """
        options = merged(self._options, options)
        with Call(options.get("progress")) as call:
            return self._extract(
                call, images, layers, options, matches, labels, label_column, average
            )

    def __call__(
        self, images: Images, layers: Names = None, **options: Unpack[Options]
    ) -> NDArray[Any]:
        """Just the features, as [images, features] with the layers side by side.

        With no paths to tell the rows by, any image that cannot be used is an ImageError.
        """
        options = merged(self._options, options)
        with Call(options.get("progress")) as call:
            call.needs_every_image = True
            features = self._extract(call, images, layers, options)
        arrays = [*features._arrays.values()]
        return arrays[0] if len(arrays) == 1 else np.hstack(arrays)

    def _extract(
        self,
        call: Call,
        images: Images,
        layers: Names,
        options: Options,
        matches: bool = False,
        labels: Labels = None,
        label_column: str | None = None,
        average: float | None = None,
    ) -> Features:
        names, settings = names_of(layers), input_settings(options)
        inputs = Inputs(images, options, call, average)
        # Where the images can be counted, wrong labels show before the work.
        is_early = inputs.count is not None and (labels is not None or label_column is not None)
        early = inputs.labels(labels, label_column, call) if is_early else None

        def open_engine() -> _native.Extraction:
            model = self._model.with_settings(settings)
            return call.wait(model.open_engine(names, bool(matches), device_of(options)))

        key = (*settings, *names, matches, options.get("device"), options.get("threads"))
        with self._engine.borrow(key, open_engine) as engine:
            builder = _native.MemoryExtraction(engine, inputs.files)
            for _ in call.each(builder.add, inputs.batches(), inputs.count):
                pass
            parts = builder.finish(early or inputs.labels(labels, label_column, call))
        return Features(parts, self._model)

    def extract_to(
        self,
        output: Path,
        images: Path | Iterable[Path] = (),
        layers: Names = None,
        *,
        matches: bool = False,
        labels: Path | None = None,
        label_column: str | None = None,
        average: float | None = None,
        shard: tuple[int, int] = (0, 1),
        force: bool = False,
        **options: Unpack[Options],
    ) -> int:
        """As `hmax extract`: from files to a file of any size, and returns its number of rows.

        After an interruption, the same call resumes. `shard=(i, n)` does part i (from 0) of n, for
        `hmax merge` to join. `force` replaces an output of other images or settings.
        """
        model, options = self._prepare(options)
        if labels is not None and not is_path(labels):
            raise TypeError("extract_to takes the path of a table as labels=")
        table = ("" if labels is None else os.fspath(labels), label_column or "")
        files = files_of(paths_of(images), options, average)
        wait_for_cancelled_jobs()
        task = model.extract(
            files,
            os.fspath(output),
            names_of(layers),
            bool(matches),
            table,
            shard,
            force,
            device_of(options),
        )
        with Call(options.get("progress")) as call:
            return call.wait(task)

    def learn(
        self,
        images: Images = (),
        count: int | None = None,
        *,
        sizes: int | str | Iterable[int] | None = None,
        method: Literal["imprint", "kmeans"] | None = None,
        seed: int = 0,
        stage: str | None = None,
        **options: Unpack[Options],
    ) -> Model:
        """Returns a new Model, with prototypes that are learned from the images.

        It draws windows from all of them, so a generator's images are held in memory meanwhile.
        Options such as `resize` that are given here hold for the new model too.

        Args:
            count: Prototypes in a stage. This, `sizes` and `method` are by default the model's.
            sizes: Their sides, in cells.
            method: "imprint" copies random windows, and "kmeans" clusters them.
            stage: The stage to learn. By default all that hold prototypes.
        """
        model, options = self._prepare(options)
        sizes = [*map(int, sizes.split(","))] if isinstance(sizes, str) else sizes
        sides = [] if sizes is None else sizes if isinstance(sizes, Iterable) else [sizes]
        if not 0 <= whole("seed", seed) < 2**64:
            raise UsageError(f"seed= should be from 0 to {2**64 - 1}, not {seed}")
        with Call(options.get("progress")) as call:
            source = Inputs(images, options, call).whole()
            call.needs_every_image = False  # There are no rows to lose count of.
            settings = (stage or "", whole("count", count), [*map(str, sides)], method or "", seed)
            learned = call.wait(model.learn(source, *settings, device_of(options)))
        return _model_of(learned, self._options)

    def save_dictionary(self, path: Path, *, stage: str | None = None, force: bool = False) -> None:
        """Writes the prototypes, or the filters of one stage, as .npz, .mat or .txt.

        A file that holds other prototypes is replaced only with `force`.
        """
        finish(self._model.export_filters(stage or "", os.fspath(path), force))

    def draw_filters(self, stage: str | None = None) -> Picture:
        """A picture of a stage's filters; by default of the prototypes."""
        return drawn_by(lambda folder: self.save_dictionary(folder / "filters.png", stage=stage))

    def draw_layers(
        self, image: Images, layers: Names = None, **options: Unpack[Options]
    ) -> Picture:
        """A picture of one image's bands, and of the prototypes that match it best."""
        model, options = self._prepare(options)
        with Call(progress=False) as call:
            one = Inputs(as_one_image(image), options, call).whole()
            if one.count() != 1:
                raise UsageError(f"this takes one image, not {one.count()}")

            def draw(folder: pathlib.Path) -> None:
                output = str(folder / "layers.png")
                call.wait(model.export_layers(one, names_of(layers), output, device_of(options)))

            return drawn_by(draw)

    def __getstate__(self) -> dict[str, Any]:
        """In the formats of model and dictionary files, which later versions read."""
        with tempfile.TemporaryDirectory(prefix="hmax-") as folder:
            file = pathlib.Path(folder, "dictionary.npz")
            stages = self._model.write_own_banks(str(file))
            dictionary = file.read_bytes() if stages else b""
        return {
            "name": self._model.name,
            "model": self._model.json(),
            "stages": stages,
            "dictionary": dictionary,
            "options": self._options,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        parts = (state[key] for key in ("name", "model", "stages", "dictionary"))
        self._hold(_native.restore_model(*parts), state["options"])

    def __deepcopy__(self, memo: object) -> Model:
        return self

    def __repr__(self) -> str:
        return f"<hmax.Model {self._model.name!r}: {', '.join(self.stages)}>"


def _model_of(native: _native.Model, options: Options) -> Model:
    model = Model.__new__(Model)
    model._hold(native, options)
    return model
