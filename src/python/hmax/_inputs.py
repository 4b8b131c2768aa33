"""Whatever a user gives as images, in batches that the jobs take."""

from __future__ import annotations

import itertools
import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypeAlias, TypeGuard

from . import _native
from ._errors import ImageError, UsageError, warn
from ._options import FILE_KEYS, Options, Path, files_of
from ._pixels import Stack, WholeArray, is_pillow_image, is_pixels, name_of, packed, stack_of_item
from ._running import Call

# Paths, or pixels: an array, a tensor, a Pillow image, or an iterable of any of them.
Images: TypeAlias = Any
Labels: TypeAlias = "Path | Iterable[Any] | None"

# Enough to keep every thread or a GPU busy. Two batches are held at a time.
BATCH_IMAGES = max(64, 16 * _native.available_cpus())
BATCH_BYTES = 64 << 20


def is_path(item: object) -> TypeGuard[Path]:
    return isinstance(item, str | os.PathLike)


def paths_of(images: Any) -> list[str]:
    paths = [images] if is_path(images) else [*images]
    for number, path in enumerate(paths):
        if not is_path(path):
            raise TypeError(f"item {number} should be a path, not {type(path).__name__}")
    return [os.fspath(path) for path in paths]


def label_text(label: Any) -> str:
    """None, NaN and pandas' NA are no label."""
    label = label.tolist() if hasattr(label, "tolist") else label
    if isinstance(label, list | tuple | dict):
        raise UsageError(f"a label is a name or a number, not {label!r:.60}")
    if label is None or (label == label) is not True:
        return ""
    if isinstance(label, float) and label.is_integer():
        return str(int(label))
    return os.fsdecode(label) if isinstance(label, bytes) else str(label)


def labels_for(names: list[str], labels: Labels, column: str | None, call: Call) -> list[str]:
    """From a table, or one for each name."""
    if isinstance(labels, str | os.PathLike):
        return call.wait(_native.labels_from(os.fspath(labels), column or "", names))
    if column is not None:
        raise UsageError("label_column= needs a table as labels=")
    if labels is None or isinstance(labels, Mapping | set):
        raise TypeError("labels= is a table's path, or a label for each image in their order")
    given = [label_text(label) for label in labels]
    if len(given) != len(names):
        raise UsageError(f"there are {len(given)} labels for {len(names)} images")
    return given


class Inputs:
    """The images of one call. Files are opened at once; pixels are taken as they are needed."""

    def __init__(
        self, images: Images, options: Options, call: Call, average: float | None = None
    ) -> None:
        self.files: _native.Files | None = None
        self.count: int | None = None
        self._opened: _native.Images | None = None
        self._labels: list[str] = []
        self._stacks: Iterator[Stack] = iter(())
        self._axes = options.get("axes")
        self._average = average

        if is_pillow_image(images) or is_path(images):
            images = [images]
        if is_pixels(images):
            array = WholeArray(images, self._axes)
            self._stacks, self.count = array.stacks(), array.count
            self._labels = [""] * array.count
        else:
            self._take_iterable(images, options, call)
        if self.files is None:
            if average is not None:
                raise UsageError("average= needs the file of a video, as pixels have no times")
            call.needs_every_image = True
            for key in options.keys() & FILE_KEYS:
                warn(f"{key}= has no effect, as the images are not files")

    def _take_iterable(self, images: Any, options: Options, call: Call) -> None:
        if isinstance(images, Mapping | bytes) or not (
            isinstance(images, Iterable) or hasattr(images, "__getitem__")
        ):
            raise TypeError(f"images are paths or pixels, not {type(images).__name__}")
        rest = iter(images)
        first = [*itertools.islice(rest, 1)]
        if not first and "list" not in options:
            raise UsageError("there are no images")
        if not first or is_path(first[0]):
            self.files = files_of(paths_of([*first, *rest]), options, self._average)
            self._opened = call.wait(self.files.open())
            self.count, self._labels = self._opened.count(), self._opened.labels()
            return
        is_held = isinstance(images, list | tuple)
        self._stacks = self._stacks_of(itertools.chain(first, rest), must_copy=not is_held)
        if isinstance(images, list | tuple) and all(map(self._is_one_image, images)):
            self.count = len(images)

    def _stacks_of(self, items: Iterator[Any], must_copy: bool) -> Iterator[Stack]:
        """A generator may fill the same buffer again while its last image is still waiting."""
        for item in items:
            number = len(self._labels)
            labels: Any
            pixels, labels = item if _is_labelled(item) else (item, None)
            if not is_pixels(pixels):
                shape = f" of shape {list(pixels.shape)}" if hasattr(pixels, "shape") else ""
                raise ImageError(
                    f"{name_of(number)}: it should be an array of two to four axes or a Pillow "
                    f"image, not {type(pixels).__name__}{shape}"
                )
            stack = packed(stack_of_item(pixels, number, self._axes))
            if not _is_list(labels) or self._is_one_image(pixels):
                labels = [labels] * len(stack)
            if len(labels) != len(stack):
                raise UsageError(f"a batch of {len(stack)} images has {len(labels)} labels")
            self._labels += map(label_text, labels)
            yield stack.copy() if must_copy else stack

    def _is_one_image(self, item: Any) -> bool:
        if is_pillow_image(item):
            return True
        return "N" not in (self._axes or "").upper() and len(getattr(item, "shape", ())) in (2, 3)

    def batches(self) -> Iterator[_native.Images]:
        if self._opened is not None:
            yield self._opened
        first = 0
        while stacks := self._next_stacks():
            yield _native.borrow_stacks(stacks, first)
            first += sum(map(len, stacks))

    def _next_stacks(self) -> list[Stack]:
        stacks, images, size = [], 0, 0
        for stack in self._stacks:
            stacks.append(stack)
            images, size = images + len(stack), size + stack.nbytes
            if images >= BATCH_IMAGES or size >= BATCH_BYTES:
                break
        return stacks

    def whole(self) -> _native.Images:
        """For a job that goes back and forth among them."""
        if self._opened is not None:
            return self._opened
        return _native.borrow_stacks([*self._stacks], 0)

    def labels(self, given: Labels, column: str | None, call: Call) -> list[str]:
        """Without a `count`, only once all batches have been taken."""
        if given is None and column is None:
            if doubt := _native.doubt_about_labels([*set(self._labels)]):
                warn(doubt)
            return self._labels
        numbers = map(name_of, range(self.count or len(self._labels)))
        names = [*numbers] if self._opened is None else self._opened.names()
        return labels_for(names, given, column, call)


def as_one_image(image: Images) -> Images:
    """For a call that takes just one, so that [3, H, W] is in colour."""
    return [image] if is_pixels(image) else image


def _is_labelled(item: Any) -> bool:
    """As the items of PyTorch's datasets and loaders are."""
    is_pair = isinstance(item, list | tuple) and len(item) == 2
    return is_pair and is_pixels(item[0]) and not is_pixels(item[1])


def _is_list(labels: Any) -> bool:
    return isinstance(labels, list | tuple) or len(getattr(labels, "shape", ())) > 0
