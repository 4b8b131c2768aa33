#!/usr/bin/env python3
"""Check that the folders of src depend one way, and that each keeps to its libraries."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

# What each folder may include, besides all that those folders may.
FOLDERS: dict[str, list[str]] = {
    "core": [],
    "model": ["core"],
    "plan": ["model"],
    "reference": ["plan"],
    "cpu": ["plan"],
    "cuda": ["plan"],
    "opencv": ["core"],
    "io": ["model"],
    "image": ["io", "opencv"],
    "pipeline": ["reference", "cpu", "cuda", "image"],
    "analysis": ["plan", "image"],
    "api": ["pipeline"],
    "cli": ["pipeline", "analysis"],
}

# The only folders that may include a library's headers.
LIBRARIES: dict[str, list[str]] = {
    "opencv2/": ["opencv"],
    "hwy/": ["cpu"],
    "cuda": ["cuda"],
    "CLI/": ["cli"],
    "nlohmann/": ["io", "pipeline", "analysis", "cli"],
    "tbb/": ["cpu", "pipeline", "analysis"],
    "Eigen/": ["model", "image", "analysis"],
}

INCLUDE = re.compile(r'^\s*#\s*include\s*(["<])([^">]+)', re.MULTILINE)


def reachable(folder: str) -> set[str]:
    return {folder}.union(*(reachable(below) for below in FOLDERS[folder]))


def is_allowed(folder: str, quote: str, header: str) -> bool:
    if header.startswith("hmax/"):
        return True
    if folder == "hmax":  # The public headers need the standard library alone.
        return quote == "<" and re.fullmatch(r"[a-z_]+", header) is not None
    if quote == '"':
        return folder in FOLDERS and header.split("/")[0] in reachable(folder)
    return all(folder in users for name, users in LIBRARIES.items() if header.startswith(name))


def main() -> int:
    faults = [
        f"{path.relative_to(ROOT)}: may not include {header}"
        for top in (ROOT / "src", ROOT / "include")
        for path in sorted(top.rglob("*"))
        if path.suffix in (".h", ".cpp", ".cu", ".cuh")
        for quote, header in INCLUDE.findall(path.read_text())
        if not is_allowed(path.relative_to(top).parts[0], quote, header)
    ]
    for fault in faults:
        print(fault)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
