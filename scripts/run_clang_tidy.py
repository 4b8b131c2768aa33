#!/usr/bin/env python3
"""Run clang-tidy on each of the project's sources that a C++ compiler builds.

Usage: run_clang_tidy.py BUILD_FOLDER [PATH_PART...]

Most of its time goes to headers, so the sources of a target are first checked as one text. Where
that finds fault, which may only be two private names that clash, each is checked alone.

CUDA sources are checked as the emulator compiles them, since clang cannot take nvcc's flags.
"""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
# Since version 21 it skips the libraries' headers, which halves its time.
CLANG_TIDY = "clang-tidy-22"
# The compiler and its files, and what only GCC can take.
NOT_FOR_CLANG = re.compile(
    r"^(\S*ccache )?\S+| -[oc] \S+| -fno-tree-\S+| -include \S*cmake_pch.hxx"
)


def sources_by_target(build: Path, wanted: list[str]) -> list[tuple[str, list[Path]]]:
    """With the flags that they share."""
    targets: dict[Path, tuple[str, str]] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source, command = Path(entry["file"]), entry["command"]
        ours = source.is_relative_to(ROOT) and not source.is_relative_to(build)
        if ours and "nvcc" not in command and any(part in str(source) for part in wanted):
            objects = command.rpartition(" -o ")[2].partition(".dir/")[0]
            targets[source] = (objects, NOT_FOR_CLANG.sub("", command))
    groups = defaultdict(list)
    for source, target in targets.items():
        groups[target].append(source)
    return [(flags, sources) for (_, flags), sources in groups.items()]


def faults_in(flags: str, source: Path) -> str:
    options = ["--quiet", f"--config-file={ROOT / '.clang-tidy'}"]
    # Compiler warnings are the build's business, and clang does not know all of GCC's.
    command = [CLANG_TIDY, *options, str(source), "--", "-w", *shlex.split(flags)]
    result = subprocess.run(command, capture_output=True, text=True)
    return f"{source}:\n{result.stdout}{result.stderr}" if result.returncode != 0 else ""


def pass_together(flags: str, sources: list[Path]) -> bool:
    folders = {f" -iquote {shlex.quote(str(source.parent))}" for source in sources}
    with tempfile.TemporaryDirectory() as folder:
        joined = Path(folder, "joined.cpp")
        joined.write_bytes(b"".join(source.read_bytes() for source in sources))
        return not faults_in(flags + "".join(sorted(folders)), joined)


def main() -> int:
    groups = sources_by_target(Path(sys.argv[1]).resolve(), sys.argv[2:] or [""])
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed = pool.map(lambda group: pass_together(*group), groups)
        doubtful = [group for group, passes in zip(groups, passed, strict=True) if not passes]
        alone = [(flags, source) for flags, sources in doubtful for source in sources]
        faults = list(filter(None, pool.map(lambda one: faults_in(*one), alone)))
    print(*faults, sep="\n", end="")
    count = sum(len(sources) for _, sources in groups)
    print(
        f"clang-tidy checked {count} files, {len(alone)} of them alone, and faulted {len(faults)}"
    )
    return 1 if faults or not groups else 0


if __name__ == "__main__":
    sys.exit(main())
