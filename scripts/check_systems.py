#!/usr/bin/env python3
"""Check that src still compiles for Windows and for macOS.

Usage: check_systems.py BUILD_FOLDER [--link]

The compiler and each system's headers are Zig's, and the libraries' headers this machine's. The
files that only those systems build also go through clang-tidy. With --link it makes code for macOS,
and links that with nothing missing but the outside libraries; that takes the package llvm.
"""

import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import uuid
from pathlib import Path

from each_source import ROOT, Group, all_pass, sources_by_target
from libraries.targets import MACOS_TRIPLE, WINDOWS_TRIPLE, zig
from run_clang_tidy import CLANG_TIDY, tidy

SOURCE = ROOT / "src"
# The folders that only that system builds, and those that it does not.
SYSTEMS = {
    WINDOWS_TRIPLE: (["system/windows"], ["cuda", "python"]),
    MACOS_TRIPLE: (["system/posix", "system/macos", "cuda/absent"], ["cuda"]),
}
ARCHITECTURE = sysconfig.get_config_var("MULTIARCH")


def system_flags(work: Path, triple: str) -> list[str]:
    """What `zig c++` tells its Clang, as it cannot itself stop short of making code."""
    command = [*zig(work), "c++", "-target", triple, "-v", "-E", "-x", "c++", "/dev/null"]
    told = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    flags = [flag + value for flag, value in re.findall(r" (-isystem|-D) (\S+)", told)]
    target = re.findall(r" -triple (\S+)", told)[0]
    return [f"--target={target}", "-nostdinc", *flags]


def library_flags(work: Path) -> list[str]:
    """Debian's folders of headers, less what would pass for the C library's or insist on Linux."""
    python, headers = Path(sysconfig.get_path("include")), work / "headers"
    shutil.copytree(python, headers, dirs_exist_ok=True)
    shutil.copy(python.parent / ARCHITECTURE / python.name / "pyconfig.h", headers)
    (headers / "features.h").touch()
    others = work / ARCHITECTURE
    glibc = shutil.ignore_patterns("asm", "bits", "gnu", "sys")
    shutil.copytree(Path("/usr/include", ARCHITECTURE), others, ignore=glibc, dirs_exist_ok=True)
    return [f"-isystem{headers}", "-idirafter/usr/include", f"-idirafter{others}"]


def tidy_abroad(source: Path, flags: list[str]) -> list[str]:
    """The headers of intrinsics suit only the Clang that they come with."""
    [own] = Path(shutil.which(CLANG_TIDY[0]) or "").resolve().parents[1].glob("lib/clang/*/include")
    zigs = "ziglang/lib/include"
    return tidy(source, [f"-isystem{own}" if flag.endswith(zigs) else flag for flag in flags])


def compiles_for(triple: str, build: Path, objects: Path | None = None) -> bool:
    own, absent = SYSTEMS[triple]
    work = build / "systems"
    extra = system_flags(work, triple) + library_flags(work)

    def is_shared(source: Path) -> bool:
        return (
            source.is_relative_to(SOURCE)
            and source.relative_to(SOURCE).parts[0] not in absent
            and source.parents[1] != SOURCE / "system"
        )

    def compile_(source: Path, flags: list[str]) -> list[str]:
        aim = ["-O0", "-c", f"-o{objects}/{uuid.uuid4()}.o"] if objects else ["-fsyntax-only"]
        return [*zig(work), "clang", "-w", *extra, *flags, *aim, str(source)]

    [(_, flags)] = sources_by_target(build, lambda source: source == SOURCE / "system/file.cpp")
    special = [Group(sorted(SOURCE.glob(f"{folder}/*.cpp")), extra + flags) for folder in own]
    groups = sources_by_target(build, is_shared) + (special if objects else [])
    compiled = all_pass(f"Clang for {triple}", compile_, groups)
    return all_pass(f"clang-tidy for {triple}", tidy_abroad, special) and compiled


def links_for_macos(build: Path) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        if not compiles_for(MACOS_TRIPLE, build, Path(folder)):
            return False
        program = f"{folder}/hmax"
        link = [
            "c++",
            "-target",
            MACOS_TRIPLE,
            "-w",
            "-Wl,-undefined,dynamic_lookup",
            "-o",
            program,
        ]
        subprocess.run([*zig(build / "systems"), *link, *Path(folder).glob("*.o")], check=True)
        missing = subprocess.check_output(["llvm-nm", "-uC", program], text=True).splitlines()
    # CMake generates the built-in files' source for the system that it builds for.
    ours = [name for name in missing if re.match(r"hmax::(?!builtin_)", name)]
    print(*ours, f"It links for {MACOS_TRIPLE}, and lacks {len(ours)} of our symbols", sep="\n")
    return not ours


def main() -> int:
    build = Path(sys.argv[1]).resolve()
    if sys.argv[2:] == ["--link"]:
        return 0 if links_for_macos(build) else 1
    return 0 if all([compiles_for(triple, build) for triple in SYSTEMS]) else 1


if __name__ == "__main__":
    sys.exit(main())
