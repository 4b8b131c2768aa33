"""Fixtures for the Python package, whose answers come from the program."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import hmax
import numpy as np
import pytest
from PIL import Image

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("HMAX") or shutil.which("hmax")).resolve()
SAMPLES = ROOT / "data/samples"
needs_linux = pytest.mark.skipif(
    sys.platform != "linux", reason="it watches or limits the process as only Linux can"
)


# Where a test expects no warning, there is none.
def pytest_configure(config):
    config.addinivalue_line("filterwarnings", "error::hmax.HmaxWarning")


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def cli(line, code=0):
    result = subprocess.run(
        [PROGRAM, *line.split()], capture_output=True, text=True, errors="replace"
    )
    assert result.returncode == code, result.stderr
    return result


def extracted(arguments, code=0):
    """The arrays that the program makes with the small model."""
    cli(f"extract {arguments} --model small.json --force -o cli.npz", code)
    return dict(np.load("cli.npz"))


def assert_same_bits(ours, theirs):
    assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape)
    assert ours.tobytes() == theirs.tobytes()


def crops(count, height=40, width=48):
    """Different parts of a colour photograph, as [count, height, width, 3]."""
    photo = np.asarray(Image.open(SAMPLES / "astronaut.jpg"))
    corners = np.random.default_rng(0).integers(0, 150, (count, 2))
    return np.stack([photo[y : y + height, x : x + width] for y, x in corners])


@pytest.fixture
def small(in_own_folder):
    """A cheap model with six prototypes, which small.json and small.npz hold too."""
    shapes = np.array([[4, 2, 2], [4, 3, 3]] * 3, np.int32)
    values = np.random.default_rng(0).uniform(0, 0.3, shapes.prod(axis=1).sum())
    np.savez("small.npz", shapes=shapes, values=values.astype(np.float32))
    stages = [
        {"name": "c0", "scales": 4},
        {"name": "s1", "gabor": {"size": 7}},
        {"name": "c1", "size": 4, "step": 3},
        {"name": "s2", "filters": "small.npz", "learn": {"count": 8, "sizes": [2, 3]}},
    ]
    model = {"version": 1, "extends": "standard", "input": {"resize": "none"}, "stages": stages}
    Path("small.json").write_text(json.dumps(model))
    return hmax.Model("small.json")


def python_with(*modules):
    """This interpreter, or the system's if that alone has the modules and takes this package."""
    finds = f"all(importlib.util.find_spec(name) for name in {modules})"
    for python in (sys.executable, "/usr/bin/python3"):
        check = f"import importlib.util, hmax; assert {finds}"
        if (
            os.path.exists(python)
            and not subprocess.run([python, "-c", check], capture_output=True).returncode
        ):
            return python
    pytest.skip(f"no Python has {' and '.join(modules)}")


def run_python(script, python=sys.executable):
    Path("script.py").write_text(script)
    command = [python, "-W", "error::UserWarning:__main__", "script.py"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert result.returncode == 0, result.stdout + result.stderr
    return result
