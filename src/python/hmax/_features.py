"""The result of an extraction."""

from __future__ import annotations

import json
import os
import zlib
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._errors import UsageError, warn
from ._options import Path
from ._running import finish

MATCH_ARRAYS = ("match_band", "match_y", "match_x")


class Features:
    """A row for each image. `Model.extract` and `load` make these.

    `features["c2"]` is a float32 array of [images, features], as in an .npz file. With
    `matches=True` there are "match_band", "match_y" and "match_x" too.
    """

    def __init__(self, parts: _native.FeatureParts, model: _native.Model | None = None) -> None:
        arrays, self._paths, self._labels, self._times, self._make_provenance = parts[:5]
        self._headings = parts[5]
        self._arrays: dict[str, NDArray[Any]] = arrays
        self._checksums: dict[str, int] = {}  # Of each array, as it was first handed out.
        self._model = model  # For `train`, as its prototypes may be in no file.
        if MATCH_ARRAYS[0] in arrays:
            self._arrays[MATCH_ARRAYS[0]] = arrays[MATCH_ARRAYS[0]].astype(np.int32)

    @property
    def paths(self) -> NDArray[np.str_]:
        """Each row's file. Pixels are named "array#0", "array#1" and so on."""
        return self._descriptors["paths"]

    @property
    def labels(self) -> NDArray[np.str_]:
        """Each row's label, or an empty string."""
        return self._descriptors["labels"]

    @property
    def times(self) -> NDArray[np.float64] | None:
        """Seconds from a video's first frame, and NaN for other images. None without a video."""
        return self._descriptors.get("times")

    @cached_property
    def _descriptors(self) -> dict[str, NDArray[Any]]:
        columns = {"paths": np.array(self._paths, str), "labels": np.array(self._labels, str)}
        if self._times is not None:
            columns["times"] = np.array(self._times)
        for column in columns.values():
            column.flags.writeable = False
        return columns

    def __getitem__(self, name: str) -> NDArray[Any]:
        if name not in self._arrays:
            raise KeyError(f"there is no {name!r} among {', '.join(self)}; layers= chooses them")
        if name not in self._checksums:
            self._checksums[name] = zlib.crc32(self._arrays[name].data)
        return self._arrays[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._arrays)

    def __len__(self) -> int:
        """The number of rows."""
        return len(self._paths)

    def keys(self) -> list[str]:
        """The names of the layers, and of any matches."""
        return [*self._arrays]

    @property
    def layers(self) -> list[str]:
        """The names of the layers."""
        has_matches = self.provenance.get("matches") is not None
        return [name for name in self if not (has_matches and name in MATCH_ARRAYS)]

    @cached_property
    def _provenance(self) -> str:
        return self._make_provenance()

    @cached_property
    def provenance(self) -> dict[str, Any]:
        """How they were made, as docs/formats.md describes it. Empty unless hmax made them."""
        try:
            stored = json.loads(self._provenance)
        except ValueError:
            return {}
        return stored if isinstance(stored, dict) and "hmax_version" in stored else {}

    @property
    def refused(self) -> dict[str, str]:
        """The files that have no row, each with the cause."""
        refusals = self.provenance.get("inputs", {}).get("refused", [])
        return {refusal["path"]: refusal["cause"] for refusal in refusals}

    def _band_shapes(self, layer: str) -> list[list[int]]:
        for stored in self.provenance.get("layers", []):
            if stored["name"] == layer:
                return [*stored["bands"]]
        return []

    def bands(self, layer: str) -> list[NDArray[np.float32]]:
        """Views of a layer, one for each scale, as [images, depth, height, width]."""
        rows, shapes = self[layer], self._band_shapes(layer)
        if not shapes:
            raise UsageError(f"the bands of {layer} are not known, as it is no layer of hmax's")
        parts = np.split(rows, np.cumsum(np.prod(shapes, axis=1))[:-1], axis=1)
        return [part.reshape(len(rows), *shape) for part, shape in zip(parts, shapes, strict=True)]

    def columns(self, layer: str) -> dict[str, NDArray[np.int32]]:
        """The "band", "channel", "y" and "x" of each of a layer's columns, from 0."""
        places = [
            np.indices((1, *band.shape[1:]), np.int32).reshape(4, -1) for band in self.bands(layer)
        ]
        for band, place in enumerate(places):
            place[0] = band
        return dict(zip(("band", "channel", "y", "x"), np.hstack(places), strict=True))

    def save(self, path: Path, *, force: bool = False) -> None:
        """Writes .npz, .mat, .h5, .npy, .csv or .libsvm, as `hmax extract` does.

        A file that is there already is replaced only with `force`. Without it, one that was made
        from other images or settings is an error.
        """
        finish(self._borrowed().save(os.fspath(path), force))

    def to_rsatoolbox(self, layer: str | None = None) -> Any:
        """A layer, by default the last, as an rsatoolbox `Dataset`.

        Its observations have the descriptors "paths" and "labels", and "times" if there are any.
        Its channels have those of `columns`.
        """
        from rsatoolbox.data import Dataset

        layer = layer or self.layers[-1]
        return Dataset(
            self[layer].astype(np.float64),  # Its distances cancel badly in float32.
            descriptors={"layer": layer},
            obs_descriptors={name: row.copy() for name, row in self._descriptors.items()},
            channel_descriptors=self.columns(layer) if self._band_shapes(layer) else None,
        )

    def _borrowed(self, labels: list[str] | None = None) -> _native.MemoryFeatures:
        names, provenance = self.keys(), self._provenance
        for name, checksum in self._checksums.items():
            if self.provenance and zlib.crc32(self._arrays[name].data) != checksum:
                warn(f"{name} was changed in place, so the features count as another program's")
                # Of those, the last array is the default layer.
                names, provenance = sorted(names, key=self.layers.__contains__), ""
                break
        arrays = [self._arrays[name].astype(np.float32, copy=False) for name in names]
        labels = self._labels if labels is None else labels
        rows = (self._paths, labels, self._times)
        return _native.MemoryFeatures(names, arrays, *rows, provenance, self._headings)

    def __getstate__(self) -> dict[str, Any]:
        parts = (self._arrays, self._paths, self._labels, self._times)
        return {
            "parts": parts,
            "provenance": self._provenance,
            "checksums": self._checksums,
            "headings": self._headings,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        arrays, paths, labels, times = state["parts"]
        headings = state.get("headings", {})
        Features.__init__(
            self, (arrays, paths, labels, times, lambda: state["provenance"], headings)
        )
        self._checksums = state["checksums"]

    def __repr__(self) -> str:
        arrays = ", ".join(f"{name} {list(array.shape)}" for name, array in self._arrays.items())
        return f"<hmax.Features: {arrays}>"


def load(path: Path, layer: str | None = None) -> Features:
    """Reads a feature file of any format, whether hmax wrote it or another program did.

    `layer` says which arrays or columns are the features, where another program's file has several.
    """
    return Features(finish(_native.load_features(os.fspath(path), layer or "")))
