"""What hmax raises, and how it warns."""

import contextlib
import os
import sys
import warnings


class Error(Exception):
    """A job failed. The other errors of hmax derive from this."""


class UsageError(Error, ValueError):
    """An option, a model or a stored file is wrong."""


class ImageError(Error, ValueError):
    """An image cannot be used."""


class HmaxWarning(UserWarning):
    """There is a result, but a reason to doubt it."""


def warn(message: str) -> None:
    """Blames the line that called into the package."""
    # The package's context managers are entered through contextlib.
    ours = (os.path.dirname(__file__) + os.sep, contextlib.__file__)
    frame, level = sys._getframe(), 1
    while frame.f_back is not None and frame.f_code.co_filename.startswith(ours):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, HmaxWarning, stacklevel=level)
