#!/usr/bin/env python3
"""Run clang-tidy once on each of the project's sources that a C++ compiler builds.

Usage: run_clang_tidy.py BUILD_FOLDER [PATH_PART...]

CUDA sources are checked as the emulator compiles them, since clang cannot take nvcc's flags.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
# Since version 21 it skips the libraries' headers, which halves its time.
CLANG_TIDY = "clang-tidy-22"


def main() -> int:
    build = Path(sys.argv[1]).resolve()
    wanted = sys.argv[2:] or [""]
    commands = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source = Path(entry["file"])
        ours = source.is_relative_to(ROOT) and not source.is_relative_to(build)
        if ours and "nvcc" not in entry["command"] and any(part in str(source) for part in wanted):
            # Clang refuses GCC's own optimisation flags.
            commands[source] = entry | {"command": re.sub(r" -fno-tree-\S+", "", entry["command"])}

    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "compile_commands.json").write_text(json.dumps(list(commands.values())))

        def check(source: Path) -> bool:
            # Compiler warnings are the build's business, and clang does not know all of GCC's.
            command = [CLANG_TIDY, "--quiet", "-p", folder, "--extra-arg=-w", str(source)]
            result = subprocess.run(command, capture_output=True, text=True)
            if result.returncode != 0:
                print(result.stdout + result.stderr, flush=True)
            return result.returncode == 0

        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            failed = list(pool.map(check, commands)).count(False)
    print(f"clang-tidy checked {len(commands)} files and found fault with {failed}")
    return 1 if failed or not commands else 0


if __name__ == "__main__":
    sys.exit(main())
