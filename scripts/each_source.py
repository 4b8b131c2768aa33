"""Runs a check on each of the project's sources that a C++ compiler builds.

Most of a check's time goes to headers, so the sources of a target are first checked as one text.
Where that finds fault, which may only be two private names that clash, each is checked alone.
"""

import json
import os
import re
import shlex
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
# The compiler and its files, and what only GCC can take.
NOT_FOR_CLANG = re.compile(
    r"^(\S*ccache )?\S+| -[oc] \S+| -fno-tree-\S+| -include \S*cmake_pch.hxx"
)

# From a source and its flags to the command that checks it.
Check = Callable[[Path, list[str]], Sequence[str | Path]]


class Group(NamedTuple):
    sources: list[Path]
    flags: list[str]


def sources_by_target(build: Path, is_wanted: Callable[[Path], bool]) -> list[Group]:
    targets: dict[Path, tuple[str, str]] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source, command = Path(entry["file"]), entry["command"]
        ours = source.is_relative_to(ROOT) and not source.is_relative_to(build)
        if ours and "nvcc" not in command and is_wanted(source):
            objects = command.rpartition(" -o ")[2].partition(".dir/")[0]
            targets[source] = (objects, NOT_FOR_CLANG.sub("", command))
    groups = defaultdict(list)
    for source, target in targets.items():
        groups[target].append(source)
    return [Group(sources, shlex.split(flags)) for (_, flags), sources in groups.items()]


def all_pass(name: str, check: Check, groups: list[Group]) -> bool:
    """Prints the faults."""

    def faults_in(source: Path, flags: list[str]) -> str:
        result = subprocess.run(check(source, flags), capture_output=True, text=True)
        return f"{source}:\n{result.stdout}{result.stderr}" if result.returncode != 0 else ""

    def pass_together(group: Group) -> bool:
        folders = sorted({f"-iquote{source.parent}" for source in group.sources})
        with tempfile.TemporaryDirectory() as folder:
            joined = Path(folder, "joined.cpp")
            joined.write_bytes(b"".join(source.read_bytes() for source in group.sources))
            return not faults_in(joined, group.flags + folders)

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed = pool.map(pass_together, groups)
        doubtful = [group for group, passes in zip(groups, passed, strict=True) if not passes]
        alone = [(source, flags) for sources, flags in doubtful for source in sources]
        faults = list(filter(None, pool.map(lambda one: faults_in(*one), alone)))
    print(*faults, sep="\n", end="")
    count = sum(len(group.sources) for group in groups)
    print(f"{name} checked {count} files, {len(alone)} of them alone, and faulted {len(faults)}")
    return count > 0 and not faults
