#!/usr/bin/env python3
"""Check that the folders of src depend one way, and that each keeps to its libraries."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

# What each folder may include, besides itself and core. Each names only folders above it.
STORED = ["system", "arrays", "store"]
MODELS = [*STORED, "model", "model_files"]
ROWS = [*MODELS, "image", "tables", "sources", "features"]
RUNS = [*ROWS, "plan", "engine", "draw", "learn", "extraction"]
SUBJECTS = [*RUNS, "similarity", "balance", "recognition", "detection", "info"]
FOLDERS: dict[str, list[str]] = {
    "core": [],
    "system": [],
    "model": [],
    "plan": ["model"],
    "reference": ["model", "plan"],
    "cpu": ["model", "plan", "system/processor.h"],
    "cuda": ["model", "plan"],
    "opencv": ["system"],
    "video": ["system"],
    "arrays": ["system"],
    "image": ["system", "opencv"],
    "tables": ["system", "image"],
    "sources": ["system", "video", "arrays", "image", "tables"],
    "engine": ["system", "model", "plan", "reference", "cpu", "cuda", "sources"],
    "draw": ["system", "model", "plan", "opencv"],
    "store": ["system", "opencv", "arrays"],
    "model_files": [*STORED, "model"],
    "learn": [*MODELS, "plan", "cpu", "sources", "engine"],
    "features": ROWS,
    "extraction": RUNS,
    "similarity": [*ROWS, "cpu", "draw"],
    "balance": [*RUNS, "similarity"],
    "recognition": RUNS,
    "detection": [*RUNS, "recognition"],
    "info": [*RUNS, "recognition"],
    "jobs": SUBJECTS,
    "api": ["image", "sources", "model_files", "extraction"],
    "cli": [*SUBJECTS, "jobs"],
    "python": [*SUBJECTS, "jobs"],
}

# The only folders that may include a library's headers. Any other header that is not C++'s own is
# the operating system's, and for `system` alone.
LIBRARIES: dict[str, list[str]] = {
    "opencv2/": ["opencv"],
    **dict.fromkeys(["libav", "libswscale/"], ["video"]),
    **dict.fromkeys(["hwy/", "cpuid.h"], ["cpu"]),
    **dict.fromkeys(["cuda", "vector_types.h"], ["cuda"]),
    "CLI/": ["cli"],
    "nlohmann/": [
        *["system", "store", "model_files", "learn", "features", "extraction", "similarity"],
        *["balance", "recognition", "detection", "info", "jobs", "cli", "python"],
    ],
    "nanobind/": ["python"],
    "tbb/": [
        "system",
        "cpu",
        "engine",
        "learn",
        "extraction",
        "similarity",
        "balance",
        "recognition",
        "detection",
    ],
    "Eigen/": [
        "model",
        "cpu",
        "arrays",
        "image",
        "features",
        "similarity",
        "recognition",
        "detection",
    ],
    "unsupported/Eigen/": ["model", "cpu", "recognition"],
    **dict.fromkeys(["utf8.h", "utf8proc.h", "fast_float/", "xxhash.h"], ["system"]),
    **dict.fromkeys(["hdf5.h", "lzf.h"], ["arrays"]),
    "archive": ["sources"],
    **dict.fromkeys(["zip.h", "zlib.h"], ["arrays", "sources"]),
    **dict.fromkeys(["jpeglib.h", "jerror.h", "png.h", "tiffio.h", "gif_lib.h"], ["image"]),
}

# Only the command line knows that an option is a flag; others use core/option_names.h.
FLAG = re.compile(r'^[^/\n]*("(?:(?!hmax )[^"\n])*--[a-z]+)', re.MULTILINE)
WRITES = re.compile(r"\bOutputFile \w+[({]|\bofstream\b")
SYSTEM_MACRO = re.compile(r"\b(?:_WIN32|_WIN64|__APPLE__|__linux__|__unix__|__GLIBC__)\b")
INCLUDE = re.compile(r'^\s*#\s*include\s*(["<])([^">]+)', re.MULTILINE)


def is_allowed(folder: str, quote: str, header: str) -> bool:
    if header.startswith("hmax/"):
        return True
    if quote == "<" and re.fullmatch(r"[a-z_]+", header):
        return True
    if folder == "hmax":  # The public headers need the standard library alone.
        return False
    if quote == '"':
        return bool({header, header.split("/")[0]} & {folder, "core", *FOLDERS[folder]})
    users = [users for name, users in LIBRARIES.items() if header.startswith(name)]
    return folder in (users[0] if users else ["system"])


def faults_of(path: Path, folder: str) -> list[str]:
    source = path.read_text()
    faults = [
        f"may not include {header}"
        for quote, header in INCLUDE.findall(source)
        if not is_allowed(folder, quote, header)
    ]
    if folder != "cli":
        faults += [f"names a flag: {found}" for found in FLAG.findall(source)]
    if folder != "system":
        faults += [f"asks for {found}; only system may" for found in SYSTEM_MACRO.findall(source)]
    if WRITES.search(source) and folder not in ("system", "store"):
        faults.append("opens a file for writing; only store/output.h may")
    return faults


def main() -> int:
    faults = [
        f"{path.relative_to(ROOT)}: {fault}"
        for top in (ROOT / "src", ROOT / "include")
        for path in sorted(top.rglob("*"))
        if path.suffix in (".h", ".cpp", ".cu", ".cuh")
        for fault in faults_of(path, path.relative_to(top).parts[0])
    ]
    for fault in faults:
        print(fault)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
