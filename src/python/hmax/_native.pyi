# The extension that src/python/*.cpp make. It is private: only the package calls it.

from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

_T = TypeVar("_T", covariant=True)

_Settings: TypeAlias = list[tuple[str, str]]
# The arrays, paths, labels, times, what gives the provenance, and each layer's headings.
FeatureParts: TypeAlias = tuple[
    dict[str, NDArray[np.float32]],
    list[str],
    list[str],
    list[float] | None,
    Callable[[], str],
    dict[str, list[str]],
]
# The paths, the index of each one's class, and the scores.
_PredictionParts: TypeAlias = tuple[list[str], list[int], NDArray[np.float32]]

ARRAY_PREFIX: str

def version() -> str: ...
def available_cpus() -> int: ...
def preset_names() -> list[str]: ...
def describe_devices() -> list[str]: ...

class Task(Generic[_T]):
    def wait(self, seconds: float, /) -> bool: ...
    def cancel(self) -> None: ...
    def result(self) -> _T: ...
    def take_remarks(self) -> list[tuple[str, str, str]]: ...
    def progress(self) -> tuple[int, int]: ...

class Device:
    def __init__(self, name: str, threads: int | None, /) -> None: ...

def find_axes(shape: Sequence[int], given: str, /) -> str: ...
def doubt_about_labels(distinct: list[str], /) -> str | None: ...
def labels_from(table: str, column: str, names: list[str], /) -> Task[list[str]]: ...
def borrow_stacks(stacks: list[NDArray[Any]], first_number: int, /) -> Images: ...

class Files:
    def __init__(
        self,
        inputs: list[str],
        lists: list[str],
        dataset: str,
        axes: str,
        all_frames: bool,
        fps: str | None,
        average: float | None,
        /,
    ) -> None: ...
    def open(self) -> Task[Images]: ...

class Images:
    def count(self) -> int: ...
    def names(self) -> list[str]: ...
    def labels(self) -> list[str]: ...

class Extraction: ...

class MemoryExtraction:
    def __init__(self, model: Extraction, files: Files | None, /) -> None: ...
    def add(self, images: Images, /) -> Task[None]: ...
    def finish(self, labels: list[str], /) -> FeatureParts: ...

def load_features(path: str, layer: str, /) -> Task[FeatureParts]: ...

class MemoryFeatures:
    def __init__(
        self,
        names: list[str],
        arrays: list[NDArray[np.float32]],
        paths: list[str],
        labels: list[str],
        times: list[float] | None,
        provenance: str,
        headings: dict[str, list[str]],
        /,
    ) -> None: ...
    def save(self, path: str, force: bool, /) -> Task[None]: ...

def read_model(
    name: str, document: str, dictionaries: list[str], settings: _Settings, /
) -> Task[Model]: ...
def restore_model(name: str, document: str, stages: list[str], npz: bytes, /) -> Model: ...

class Model:
    @property
    def name(self) -> str: ...
    def json(self) -> str: ...
    def with_settings(self, settings: _Settings, /) -> Model: ...
    def prototypes_behind(self, layers: list[str], /) -> list[str]: ...
    def write_own_banks(self, path: str, /) -> list[str]: ...
    def open_engine(
        self, layers: list[str], matches: bool, device: Device, /
    ) -> Task[Extraction]: ...
    def extract(
        self,
        files: Files,
        output: str,
        layers: list[str],
        matches: bool,
        labels: tuple[str, str],
        shard: tuple[int, int],
        force: bool,
        device: Device,
        /,
    ) -> Task[int]: ...
    def learn(
        self,
        images: Images,
        stage: str,
        count: int | None,
        sizes: list[str],
        method: str,
        seed: int,
        device: Device,
        /,
    ) -> Task[Model]: ...
    def export_filters(self, stage: str, output: str, force: bool, /) -> Task[None]: ...
    def export_layers(
        self, image: Images, layers: list[str], output: str, device: Device, /
    ) -> Task[None]: ...

def train(
    features: MemoryFeatures,
    layer: str,
    dictionaries: list[str],
    model: Model | None,
    select: int | None,
    penalty: float | None,
    is_balanced: bool,
    device: Device,
    /,
) -> Task[Classifier]: ...
def is_feature_file(path: str, dataset: str, axes: str, /) -> bool: ...
def read_classifier(path: str, /) -> Task[Classifier]: ...

class ClassifierUse:
    def __init__(self, name: str, settings: _Settings, device: Device, /) -> None: ...

class Predictor:
    def run(self, images: Images, /) -> Task[_PredictionParts]: ...

class Detector:
    def run(
        self, images: Images, folder: str, force: bool, device: Device, /
    ) -> Task[NDArray[np.float64]]: ...

class Classifier:
    @property
    def classes(self) -> list[str]: ...
    def provenance(self) -> str: ...
    def save(self, path: str, force: bool, /) -> Task[None]: ...
    def predict_features(
        self, features: MemoryFeatures, use: ClassifierUse, /
    ) -> Task[_PredictionParts]: ...
    def open_predictor(self, use: ClassifierUse, /) -> Task[Predictor]: ...
    def open_detector(
        self,
        use: ClassifierUse,
        class_name: str,
        scales: tuple[float, float],
        threshold: float | None,
        overlap: float | None,
        /,
    ) -> Task[Detector]: ...
