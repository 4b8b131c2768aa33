"""Sources from Debian's archive, with its patches, so that security fixes come with them."""

import hashlib
import lzma
import re
import shutil
import subprocess
import tempfile
import urllib.request
from functools import cached_property
from pathlib import Path

ARCHIVE = "https://deb.debian.org/debian"
RELEASE = "trixie"


def download(path: str) -> bytes:
    with urllib.request.urlopen(f"{ARCHIVE}/{path}", timeout=300) as reply:
        return bytes(reply.read())


class Sources:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    @cached_property
    def _index(self) -> dict[str, dict[str, str]]:
        """The fields of each package's latest version."""
        text = lzma.decompress(download(f"dists/{RELEASE}/main/source/Sources.xz")).decode()
        packages = (
            dict(re.findall(r"^(\S+): ?(.*(?:\n .*)*)", stanza, re.MULTILINE))
            for stanza in text.strip().split("\n\n")
        )
        return {one["Package"]: one for one in packages if "Extra-Source-Only" not in one}

    def unpacked(self, name: str) -> Path:
        """Its folder. The file ORIGIN in it says where it came from."""
        target = self._folder / name
        if target.exists():
            return target
        self._folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self._folder) as scratch:
            origins = [self._unpack(name, part, Path(scratch, part)) for part in ("orig", "debian")]
            [source] = Path(scratch, "orig").iterdir()
            shutil.rmtree(source / "debian", ignore_errors=True)
            Path(scratch, "debian/debian").rename(source / "debian")
            apply_patches(source)
            (source / "ORIGIN").write_text("".join(f"{origin}\n" for origin in origins))
            source.rename(target)
        return target

    def _unpack(self, name: str, part: str, folder: Path) -> str:
        package = self._index[name]
        pattern = rf"(\S+) \d+ (\S+\.{part}\.tar\.\w+)$"
        [(digest, file)] = re.findall(pattern, package["Checksums-Sha256"], re.MULTILINE)
        path = f"{package['Directory']}/{file}"
        content = download(path)
        if hashlib.sha256(content).hexdigest() != digest:
            raise SystemExit(f"{file} does not have the checksum that Debian lists")
        folder.mkdir()
        packed = folder.with_suffix(".tar")
        packed.write_bytes(content)
        subprocess.run(["tar", "-xf", packed, "--no-same-owner", "-C", folder], check=True)
        return f"{ARCHIVE}/{path}"


def apply_patches(source: Path) -> None:
    series = source / "debian/patches/series"
    for line in series.read_text().splitlines() if series.exists() else []:
        for patch in line.partition("#")[0].split()[:1]:
            command = ["patch", "--silent", "-p1", "-i", f"debian/patches/{patch}"]
            subprocess.run(command, cwd=source, check=True)
