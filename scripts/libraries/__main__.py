"""Builds every outside library for a system, from source. It takes up where it last stopped.

FOLDER then has hmax.cmake, with which `cmake -C` builds hmax against them, and their licences.
"""

import argparse
import shutil
from pathlib import Path

from .builder import Builder
from .debian import Sources
from .recipes import LIBRARIES
from .targets import TARGETS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("system", choices=TARGETS)
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    work = arguments.folder.resolve()
    licences = work / "licences"
    licences.mkdir(parents=True, exist_ok=True)
    builder, sources = Builder(TARGETS[arguments.system](work), work), Sources(work / "sources")
    for library in LIBRARIES:
        licence = licences / f"{library.name}.txt"
        recipe = f"Options: {library.options}\n"
        if licence.exists() and licence.read_text().startswith(recipe):
            continue
        print(f"Building {library.name}", flush=True)
        source = sources.unpacked(library.name)
        builder.build(library, source)
        if library.name == "ffmpeg":
            shutil.copy(source / "COPYING.LGPLv2.1", licences / "ffmpeg-LGPL.txt")
        notice = (source / "debian/copyright").read_text()
        licence.write_text(f"{recipe}Built from\n{(source / 'ORIGIN').read_text()}\n{notice}")
    builder.write_link_settings()


main()
