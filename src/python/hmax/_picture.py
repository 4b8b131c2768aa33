"""Pictures that the jobs draw."""

from __future__ import annotations

import pathlib
import tempfile
from collections.abc import Callable

from ._errors import UsageError
from ._options import Path


class Picture:
    """A picture that shows itself in a notebook. `png` holds the bytes of its file."""

    def __init__(self, png: bytes) -> None:
        self.png = png

    def save(self, path: Path) -> None:
        """Writes a .png file."""
        file = pathlib.Path(path)
        if file.suffix.lower() != ".png":
            raise UsageError(f"{file}: a picture's name ends in .png")
        file.write_bytes(self.png)

    def _repr_png_(self) -> bytes:
        return self.png

    def __repr__(self) -> str:
        width, height = (int.from_bytes(self.png[at : at + 4], "big") for at in (16, 20))
        return f"<hmax.Picture of {width}x{height} pixels>"


def drawn_by(draw: Callable[[pathlib.Path], object]) -> Picture:
    """`draw` puts one .png file in the folder that it is given."""
    with tempfile.TemporaryDirectory(prefix="hmax-") as folder:
        draw(pathlib.Path(folder))
        files = [*pathlib.Path(folder).glob("*.png")]
        if len(files) != 1:
            raise UsageError(f"this takes one image, not {len(files)}")
        return Picture(files[0].read_bytes())
