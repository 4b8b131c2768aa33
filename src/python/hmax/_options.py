"""Keywords, and how they become the settings of a request."""

from __future__ import annotations

import difflib
import json
import numbers
import os
from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypeAlias, TypedDict, cast

from . import _native
from ._errors import UsageError

Path: TypeAlias = "str | os.PathLike[str]"
Names: TypeAlias = "str | Iterable[str] | None"
Dictionaries: TypeAlias = "Path | Iterable[Path] | Mapping[str, Path] | None"
Settings: TypeAlias = "list[tuple[str, str]]"


class Options(TypedDict, total=False):
    """The keywords of every call that takes images. They mean what the command line's options do.

    Given to a `Model` or a `Classifier`, they hold for all its calls. None leaves one as it is.

    resize:     The shorter side N, an exact size as "WxH" or (N, N), or "none".
    fit:        How an image of another aspect gets to that size: "crop", "pad" or "stretch".
    crop:       The region to keep before any resizing, as "WxH+X+Y".
    range:      The sample values that mean black and white, such as (0, 255) for such floats.
    background: The grey behind transparency and padding, from 0 to 1.
    list:       A file with a path a line, and optionally a tab and a label.
    dataset:    The array of a stack, where its file has several.
    axes:       Those of an array or a stack, such as "NHW" or "CHW", where its shape leaves doubt.
    frames:     "all" takes every page of a TIFF or GIF, and the videos in a folder.
    fps:        Of a video, the frames that are showing at 0, 1/fps, 2/fps ... seconds.
                It may be a fraction, such as "30000/1001".
    device:     "auto", "cpu", "cuda", "cuda:0,1", "cuda:all" or "reference".
    threads:    By default, the CPUs that this process may use.
    progress:   False hides the bar that long calls show if tqdm is installed.
    """

    resize: int | str | tuple[int, int] | None
    fit: Literal["crop", "pad", "stretch"] | None
    crop: str | None
    range: tuple[float, float] | str | None
    background: float | None
    list: Path | None
    dataset: str | None
    axes: str | None
    frames: Literal["first", "all"] | None
    fps: float | str | None
    device: str | None
    threads: int | None
    progress: bool | None


INPUT_KEYS = ("resize", "fit", "crop", "range", "background")
FILE_KEYS = ("list", "dataset", "frames", "fps")


def merged(defaults: Options, given: Options) -> Options:
    known = Options.__annotations__
    for key in given:
        if key not in known:
            close = difflib.get_close_matches(key, known, n=1)
            hint = f"did you mean {close[0]}?" if close else "help(hmax.Options) lists them"
            raise TypeError(f"there is no keyword {key}; {hint}")
    return cast(Options, {**defaults, **{k: v for k, v in given.items() if v is not None}})


def lasting(given: Options) -> Options:
    """Those that are to hold for all calls."""
    if given.get("list") is not None:
        raise TypeError("list= names images, so it belongs to a call")
    return merged({}, given)


def without_input_keys(options: Options) -> Options:
    return cast(Options, {key: value for key, value in options.items() if key not in INPUT_KEYS})


def to_json(value: Any) -> str:
    return json.dumps(value, default=_plain)


def _plain(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value.tolist() if hasattr(value, "tolist") else [*value]


def assignment(key: str, value: Any) -> str:
    is_text = isinstance(value, str | os.PathLike)
    return f"{key}={os.fspath(value) if is_text else to_json(value)}"


def _size(resize: Any) -> Any:
    if isinstance(resize, str) or not isinstance(resize, Iterable):
        return resize
    sides = [str(side) for side in resize]
    size = "x".join(sides)
    if len(set(sides)) == 2:
        raise UsageError(
            f'resize=({", ".join(sides)}) could be either way round; give resize="{size}" for a '
            f'width of {sides[0]}, or resize="{"x".join(sides[::-1])}" for a height of {sides[0]}'
        )
    return size


def input_settings(options: Options) -> Settings:
    return [
        (assignment(f"input.{key}", _size(value) if key == "resize" else value), key)
        for key, value in options.items()
        if key in INPUT_KEYS and value is not None
    ]


def whole(keyword: str, value: Any) -> Any:
    """As it is, if it is an integer or None. The extension would not name the keyword."""
    if value is None or isinstance(value, numbers.Integral):
        return value
    raise TypeError(f"{keyword}= should be a whole number, not {value!r}")


def real(keyword: str, value: Any) -> Any:
    if value is None or isinstance(value, numbers.Real):
        return value
    raise TypeError(f"{keyword}= should be a number, not {value!r}")


def device_of(options: Options) -> _native.Device:
    threads = whole("threads", options.get("threads"))
    return _native.Device(str(options.get("device") or "auto"), threads)


def files_of(paths: list[str], options: Options, average: float | None = None) -> _native.Files:
    frames, listed = options.get("frames") or "first", options.get("list")
    if frames not in ("first", "all"):
        raise UsageError(f'frames= should be "first" or "all", not {frames!r}')
    lists = [] if listed is None else [os.fspath(listed)]
    fps = options.get("fps")
    rate = fps if fps is None or isinstance(fps, str) else repr(float(real("fps", fps)))
    seconds = real("average", average)
    return _native.Files(paths, lists, *stack_choice(options), frames == "all", rate, seconds)


def stack_choice(options: Options) -> tuple[str, str]:
    return options.get("dataset") or "", options.get("axes") or ""


def names_of(given: Names) -> list[str]:
    return given.split(",") if isinstance(given, str) else [] if given is None else [*given]


def dictionaries_of(given: Dictionaries) -> list[str]:
    if isinstance(given, Mapping):
        return [f"{stage}={os.fspath(file)}" for stage, file in given.items()]
    if isinstance(given, str | os.PathLike):
        return [os.fspath(given)]
    return [] if given is None else [os.fspath(file) for file in given]
