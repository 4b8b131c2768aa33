#!/usr/bin/env python3
"""Run clang-tidy on each of the project's sources that a C++ compiler builds here.

Usage: run_clang_tidy.py BUILD_FOLDER [PATH_PART...]

CUDA sources are checked as the emulator compiles them, since clang cannot take nvcc's flags.
"""

import sys
from pathlib import Path

from each_source import ROOT, all_pass, sources_by_target

# Since version 21 it skips the libraries' headers, which halves its time.
CLANG_TIDY = ["clang-tidy-22", "--quiet", f"--config-file={ROOT / '.clang-tidy'}"]


def tidy(source: Path, flags: list[str]) -> list[str]:
    # Compiler warnings are the build's business, and clang does not know all of GCC's.
    return [*CLANG_TIDY, str(source), "--", "-w", *flags]


def main() -> int:
    build, parts = Path(sys.argv[1]).resolve(), sys.argv[2:] or [""]
    groups = sources_by_target(build, lambda source: any(part in str(source) for part in parts))
    return 0 if all_pass("clang-tidy", tidy, groups) else 1


if __name__ == "__main__":
    sys.exit(main())
