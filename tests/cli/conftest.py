"""Fixtures for tests that run the real program."""

import json
import os
import subprocess
import sys
import tarfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("HMAX", ROOT / "build" / "hmax")).resolve()

# scripts/test_windows.sh makes HMAX a script that starts hmax.exe under Wine.
UNDER_WINE = "HMAX_UNDER_WINE" in os.environ
FOR_WINDOWS = UNDER_WINE or os.name == "nt"
needs_linux = pytest.mark.skipif(
    sys.platform != "linux", reason="it watches or limits the process as only Linux can"
)


def not_on_windows(reason):
    return pytest.mark.skipif(FOR_WINDOWS, reason=reason)


def as_typed(path):
    """An absolute path, as a user of the program's system would type it."""
    return f"Z:{path}".replace("/", "\\") if UNDER_WINE else str(path)


PRESETS = sorted(path.stem for path in ROOT.glob("configs/*.json"))
CPU_PRESETS = ["gabor-jet", "gabor-pyramid", "gist"]  # Those with a stage that no GPU kernel has.
GPU_PRESETS = [preset for preset in PRESETS if preset not in CPU_PRESETS]

# All five stages, at a fraction of a millisecond an image.
SMALL_MODEL = {
    "version": 1,
    "input": {"resize": "none"},
    "stages": [
        {"name": "c0", "type": "pyramid", "scales": 4, "factor": 1.113},
        {"name": "s1", "type": "filter", "gabor": {"size": 7}, "response": "normalized_dot"},
        {"name": "c1", "type": "local_pool", "size": 4, "step": 3, "scales": 2, "scale_step": 2},
        {"name": "s2", "type": "filter", "filters": "small.npz", "response": "gaussian"},
        {"name": "c2", "type": "global_pool"},
    ],
}


def rsatoolbox_python():
    """That of the environment which scripts/test.sh makes for it."""
    tools = PROGRAM.parent / "test-tools"
    if not any(tools.glob("lib/*/site-packages/rsatoolbox")):
        pytest.skip("rsatoolbox is not installed")
    return tools / "bin/python"


@pytest.fixture
def hmax(tmp_path, monkeypatch):
    """Runs the program in tmp_path, which is the test's folder too, and checks its exit code."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, code=0, **options):
        result = subprocess.run(
            [PROGRAM, *map(str, arguments)],
            capture_output=True,
            text=True,
            errors="replace",
            timeout=300,
            **options,
        )
        assert code is None or result.returncode == code, result.stderr
        return result

    return run


@pytest.fixture(scope="session")
def cases(tmp_path_factory):
    """Small files, made for these tests, that other programs write or that once went wrong."""
    folder = tmp_path_factory.mktemp("cases")
    with tarfile.open(ROOT / "tests/data/cases.tar.gz") as archive:
        archive.extractall(folder)
    return folder / "cases"


@pytest.fixture
def small(tmp_path):
    """The options for a cheap model with six prototypes, kept in small.json and small.npz."""
    shapes = np.array([[4, 2, 2], [4, 3, 3], [4, 2, 3]] * 2, np.int32)
    values = np.random.default_rng(0).uniform(0, 0.3, shapes.prod(axis=1).sum())
    np.savez(tmp_path / "small.npz", shapes=shapes, values=values.astype(np.float32))
    (tmp_path / "small.json").write_text(json.dumps(SMALL_MODEL))
    return ["--model", "small.json"]


@pytest.fixture
def draw(tmp_path):
    """Writes a picture of noise under tmp_path. Each call gives a different one."""
    random = np.random.default_rng(1)

    def draw_one(name, height=32, width=32):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(random.integers(0, 256, (height, width), np.uint8)).save(path)
        return name

    return draw_one


@pytest.fixture
def photos(draw):
    """The paths of eleven pictures in two classes under photos/, in the order of their rows."""
    return [draw(f"photos/{'cat' if i < 5 else 'dog'}/{i + 1}.png") for i in range(11)]
