"""The compilers for each system that hmax is packaged for."""

import os
import platform
import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

ZIG = "ziglang==0.15.2"
# With that glibc as its system root, the compiler makes programs for manylinux_2_28.
CONDA_COMPILERS = ["gxx_linux-64=12", "sysroot_linux-64=2.28"]
OLDEST_MACOS = "13.3"  # The first whose C++ library writes floats with to_chars.
MACOS_TRIPLE = f"aarch64-macos.{OLDEST_MACOS}"
WINDOWS_TRIPLE = "x86_64-windows-gnu"


@dataclass(frozen=True)
class Target:
    system: str  # As CMake names it.
    processor: str
    tools: Path  # It has cc, c++, ar and ranlib.
    is_foreign: bool = False  # Its programs cannot run here.
    compile_flags: str = ""
    link_flags: str = ""
    system_libraries: str = ""


def wrap(folder: Path, commands: dict[str, list[str]]) -> Path:
    """Build systems want each tool as one file."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, command in commands.items():
        script = f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n'
        if not (folder / name).exists() or (folder / name).read_text() != script:
            (folder / name).write_text(script)
            (folder / name).chmod(0o755)
    return folder


def from_pypi(work: Path, requirement: str) -> Path:
    folder = work / requirement.replace("==", "-")
    if not folder.exists():
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-compile"]
        subprocess.run([*pip, "--target", folder, requirement], check=True)
    return folder


def zig(work: Path) -> list[str]:
    """Zig brings Clang, its C++ library, and the headers and libraries of Windows and macOS."""
    program = from_pypi(work, ZIG) / "ziglang/zig"
    return ["env", f"ZIG_GLOBAL_CACHE_DIR={work / 'zig-cache'}", str(program)]


def windows(work: Path) -> Target:
    # Unlike Clang, Zig would add debugging information and a sanitizer, or drop assertions.
    plain = ["-target", WINDOWS_TRIPLE, "-g0", "-fno-sanitize=undefined", "-UNDEBUG"]
    plain.append("-mevex512")  # Or no function could ask for AVX-512.
    tools = {name: [*zig(work), name, *plain] for name in ("cc", "c++")}
    tools |= {name: [*zig(work), name] for name in ("ar", "ranlib", "rc")}
    static = "LIBARCHIVE_STATIC LZMA_API_STATIC OPJ_STATIC UTF8PROC_STATIC LERC_STATIC"
    return Target(
        "Windows",
        "AMD64",
        wrap(work / WINDOWS_TRIPLE, tools),
        is_foreign=True,
        compile_flags=" ".join(f"-D{name}" for name in static.split()),
        system_libraries="-lbcrypt -lshlwapi -lws2_32",
    )


def linux(work: Path) -> Target:
    conda = work / "compilers"
    if not (conda / "bin").exists():
        create = [os.environ.get("MAMBA_EXE", "micromamba"), "create", "--quiet", "--yes"]
        channel = ["--override-channels", "--channel", "conda-forge"]
        subprocess.run([*create, "--prefix", conda, *channel, *CONDA_COMPILERS], check=True)
    tools = {
        name: [f"{conda}/bin/x86_64-conda-linux-gnu-{name}"]
        for name in ("cc", "c++", "ar", "ranlib")
    }
    return Target(
        "Linux",
        "x86_64",
        wrap(work / "tools", tools),
        # An old system has an old C++ library, and nothing may meet a namesake in another package.
        link_flags="-static-libstdc++ -Wl,--exclude-libs,ALL,-Bsymbolic,--as-needed",
        system_libraries="-pthread -ldl -lrt -lm",
    )


def macos(work: Path) -> Target:
    oldest = f"-mmacosx-version-min={OLDEST_MACOS}"
    tools = {"cc": ["/usr/bin/cc", oldest], "c++": ["/usr/bin/c++", oldest]}
    tools |= {name: [f"/usr/bin/{name}"] for name in ("ar", "ranlib")}
    return Target("Darwin", platform.machine(), wrap(work / "tools", tools))


TARGETS = {"linux": linux, "macos": macos, "windows": windows}
