"""HMAX features of images: arrays in, arrays out.

>>> import hmax
>>> features = hmax.Model("serre2007", resize=(160, 160)).extract("photos", layers=["c1", "c2"])
>>> features["c2"]  # float32 [images, features]

The manual's page is docs/python.md.
"""

from . import _native
from ._classifier import Classifier, Detections, Predictions, train
from ._errors import Error, HmaxWarning, ImageError, UsageError
from ._features import Features, load
from ._model import Model
from ._options import Options
from ._picture import Picture

__all__ = [
    "Classifier",
    "Detections",
    "Error",
    "Features",
    "HmaxWarning",
    "ImageError",
    "Model",
    "Options",
    "Picture",
    "Predictions",
    "UsageError",
    "devices",
    "load",
    "presets",
    "train",
]
__version__ = _native.version()


def presets() -> list[str]:
    """The names of the built-in models."""
    return _native.preset_names()


def devices() -> list[str]:
    """A line about each device, or about why there is none of a kind."""
    return _native.describe_devices()


# Tracebacks, help and pickles then give the public names.
for _name in __all__:
    globals()[_name].__module__ = __name__
