"""How each kind of build system is told of a target."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from .recipes import Library
from .targets import Target, from_pypi

MESON = "meson==1.9.1"  # Debian 12's does not know Zig's linker.
CONFINED = {f"FIND_ROOT_PATH_MODE_{kind}": "ONLY" for kind in ("INCLUDE", "LIBRARY", "PACKAGE")}
JOBS = f"-j{os.cpu_count()}"
FLAGS = "-O2 -fPIC -ffunction-sections -fdata-sections -w"


class Builder:
    """Installs libraries in WORK/prefix, where WORK/toolchain.cmake has CMake look first."""

    def __init__(self, target: Target, work: Path) -> None:
        self.target, self.work, self.prefix = target, work, work / "prefix"
        self.toolchain = work / "toolchain.cmake"
        self.flags = f"{FLAGS} {target.compile_flags}"
        self._write_toolchain()

    def _write_toolchain(self) -> None:
        target = self.target
        settings = {
            "C_COMPILER": target.tools / "cc",
            "CXX_COMPILER": target.tools / "c++",
            "AR": target.tools / "ar",
            "RANLIB": target.tools / "ranlib",
            "FIND_ROOT_PATH": self.prefix,
            "PREFIX_PATH": "/",
            "LINK_DEPENDS_USE_LINKER": "OFF",
            **{f"{kind}_FLAGS_INIT": target.compile_flags for kind in ("C", "CXX")},
            **{f"{kind}_LINKER_FLAGS_INIT": target.link_flags for kind in ("EXE", "MODULE")},
        }
        if target.is_foreign:
            settings |= {"SYSTEM_NAME": target.system, "SYSTEM_PROCESSOR": target.processor}
            settings["RC_COMPILER"] = target.tools / "rc"
        lines = [f'set(CMAKE_{key} "{value}")' for key, value in settings.items()]
        lines.append(f'set(ENV{{PKG_CONFIG_LIBDIR}} "{self.prefix}/lib/pkgconfig")')
        text = "\n".join(lines) + "\n"
        if not self.toolchain.exists() or self.toolchain.read_text() != text:
            self.toolchain.write_text(text)

    def write_link_settings(self) -> None:
        """For `cmake -C`. Static libraries do not say what they need, so each program gets all."""
        archives = " ".join(map(str, sorted(self.prefix.glob("lib/*.a"))))
        if self.target.system == "Linux":
            archives = f"-Wl,--start-group {archives} -Wl,--end-group"
        settings = {
            "TOOLCHAIN_FILE": self.toolchain,
            "CXX_STANDARD_LIBRARIES": f"{archives} {self.target.system_libraries}",
        }
        if self.target.is_foreign:  # Zig has a cache of its own, and no precompiled headers.
            settings |= {"CXX_COMPILER_LAUNCHER": "", "DISABLE_PRECOMPILE_HEADERS": "ON"}
            settings |= CONFINED  # A wheel also needs the machine's Python and CUDA.
        else:
            # Debian keeps pyconfig.h there.
            settings["CXX_FLAGS"] = "-idirafter /usr/include"
        lines = (
            f'set(CMAKE_{key} "{value}" CACHE STRING "" FORCE)\n' for key, value in settings.items()
        )
        (self.work / "hmax.cmake").write_text("".join(lines))

    def build(self, library: Library, source: Path) -> None:
        self._folder = self.work / "libraries" / library.name
        shutil.rmtree(self._folder, ignore_errors=True)
        self._folder.mkdir(parents=True)
        for name in ("include", "lib"):
            (self.prefix / name).mkdir(parents=True, exist_ok=True)
        getattr(self, f"_{library.system}")(source / library.folder, library.options.split())
        shutil.rmtree(self._folder)

    def _run(self, *command: str | Path) -> None:
        tools = {name: str(self.target.tools / name.lower()) for name in ("CC", "AR", "RANLIB")}
        environment = os.environ | tools
        environment["CXX"] = str(self.target.tools / "c++")
        environment["PKG_CONFIG_LIBDIR"] = str(self.prefix / "lib/pkgconfig")
        for name in ("CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS", "PKG_CONFIG_PATH"):
            environment.pop(name, None)
        log = self._folder.with_name(f"{self._folder.name}.log")
        with log.open("a") as file:
            done = subprocess.run(
                command, cwd=self._folder, env=environment, stdout=file, stderr=file
            )
        if done.returncode != 0:
            ending = "\n".join(log.read_text(errors="replace").splitlines()[-30:])
            raise SystemExit(f"{ending}\n{command[0]} failed; see {log}")

    def _headers(self, source: Path, options: list[str]) -> None:
        shutil.copytree(source / options[0], self.prefix / "include", dirs_exist_ok=True)

    def _files(self, source: Path, options: list[str]) -> None:
        """For a small library whose own build cannot be used. It gets an empty config.h."""
        name, *words = options
        (self._folder / "config.h").touch()
        for header in (source / word for word in words if word.endswith((".h", ".h.in"))):
            shutil.copy(header, self.prefix / "include" / header.name.removesuffix(".in"))
        flags = [*self.flags.split(), *(word for word in words if word.startswith("-"))]
        flags += ["-I.", f"-I{self.prefix}/include"]
        for file in (source / word for word in words if word.endswith(".c")):
            self._run(self.target.tools / "cc", *flags, "-c", file, "-o", f"{file.stem}.o")
        archive = self.prefix / f"lib/lib{name.rstrip(':')}.a"
        self._run(self.target.tools / "ar", "rcs", archive, *sorted(self._folder.glob("*.o")))

    def _cmake(self, source: Path, options: list[str]) -> None:
        settings = [
            f"CMAKE_TOOLCHAIN_FILE={self.toolchain}",
            f"CMAKE_INSTALL_PREFIX={self.prefix}",
            *(f"CMAKE_{kind}_FLAGS_RELEASE={FLAGS} -DNDEBUG" for kind in ("C", "CXX")),
            *"CMAKE_BUILD_TYPE=Release CMAKE_INSTALL_LIBDIR:PATH=lib BUILD_SHARED_LIBS=OFF".split(),
            *"BUILD_TESTING=OFF CMAKE_POLICY_VERSION_MINIMUM=3.5".split(),
            *(f"CMAKE_{key}={value}" for key, value in CONFINED.items()),
            *options,
        ]
        self._run("cmake", "-G", "Ninja", source, *(f"-D{setting}" for setting in settings))
        self._run("ninja", JOBS, "install")

    def _meson(self, source: Path, options: list[str]) -> None:
        target = self.target
        cross = self._folder / "cross.ini"
        cross.write_text(
            f"[binaries]\nc = '{target.tools}/cc'\nar = '{target.tools}/ar'\n[host_machine]\n"
            f"system = '{target.system.lower()}'\ncpu_family = 'x86_64'\ncpu = 'x86_64'\n"
            "endian = 'little'\n"
        )
        settings = [f"prefix={self.prefix}", "libdir=lib", "default_library=static", *options]
        foreign = [f"--cross-file={cross}"] * target.is_foreign
        meson = [
            "env",
            f"PYTHONPATH={from_pypi(self.work, MESON)}",
            sys.executable,
            "-m",
            "mesonbuild.mesonmain",
        ]
        self._run(*meson, "setup", "build", source, *foreign, *(f"-D{one}" for one in settings))
        self._run(*meson, "install", "-C", "build")

    def _vpx(self, source: Path, options: list[str]) -> None:
        unwanted = "examples tools docs unit-tests vp8-encoder vp9-encoder multithread"
        self._run(
            source / "configure",
            *(f"--prefix={self.prefix}", "--target=generic-gnu", f"--extra-cflags={self.flags}"),
            *("--enable-vp9-highbitdepth", *(f"--disable-{one}" for one in unwanted.split())),
            *options,
        )
        self._run("make", JOBS, "HAVE_GNU_STRIP=no", "install")

    def _ffmpeg(self, source: Path, options: list[str]) -> None:
        listed = (source / "libavcodec/allcodecs.c").read_text().partition("/* audio codecs */")[0]
        decoders = [
            *re.findall(r"ff_(\w+)_decoder;", listed),
            "libdav1d",
            "libvpx_vp8",
            "libvpx_vp9",
        ]
        unwanted = (
            "doc programs autodetect avdevice avfilter swresample network encoders decoders"
            " muxers protocols hwaccels"
        )
        tools = self.target.tools
        foreign = ["--enable-cross-compile", "--target-os=mingw32", "--arch=x86_64"]
        self._run(
            source / "configure",
            *(f"--prefix={self.prefix}", "--enable-pic", "--pkg-config-flags=--static"),
            *(f"--{name}={tools / name}" for name in ("cc", "ar", "ranlib")),
            f"--extra-cflags={self.target.compile_flags} -w -I{self.prefix}/include",
            f"--extra-ldflags=-L{self.prefix}/lib",
            *(foreign if self.target.is_foreign else []),
            "--enable-debug=0",  # With --disable-debug it wants an option of GNU's linker.
            *(f"--disable-{one}" for one in unwanted.split()),
            *(
                f"--enable-{one}"
                for one in ["protocol=file", f"decoder={','.join(decoders)}", *options]
            ),
            f"--enable-{'w32threads' if self.target.system == 'Windows' else 'pthreads'}",
        )
        self._run("make", JOBS, "install")
