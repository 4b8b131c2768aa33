"""An installed copy, moved to another folder and used from a third."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import PROGRAM, ROOT, needs_linux
from PIL import Image
from stimuli import pictures, save_video


def run(*command, **options):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    if not (PROGRAM.parent / "cmake_install.cmake").exists():
        pytest.skip("the program is not in a build folder")
    folder = tmp_path_factory.mktemp("install")
    run("cmake", "--install", PROGRAM.parent, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


@needs_linux
def test_the_example_builds_against_the_package_and_agrees_with_the_program(prefix, tmp_path):
    shutil.copytree(ROOT / "tests" / "api" / "example", tmp_path / "example")
    run(
        "cmake",
        "-S",
        "example",
        "-B",
        "out",
        "-G",
        "Ninja",
        f"-DCMAKE_PREFIX_PATH={prefix}",
        cwd=tmp_path,
    )
    run("cmake", "--build", tmp_path / "out")
    shape, *values = run(tmp_path / "out" / "example").splitlines()

    grey = np.full((150, 200), 40, np.uint8)
    grey[60:110, 70:120] = 220
    Image.fromarray(grey).save(tmp_path / "x.png")
    run(prefix / "bin/hmax", "extract", "x.png", "-o", "f.npz", "--model", "cbcl", cwd=tmp_path)
    assert shape == "4 46 63"
    np.testing.assert_array_equal(np.float32(values), np.load(tmp_path / "f.npz")["c2"][0])
    assert "opencv" not in run("ldd", tmp_path / "out" / "example")


@needs_linux
def test_a_moved_copy_loads_its_own_opencv_module_and_only_when_needed(prefix, tmp_path, draw):
    def libraries(*arguments):
        result = subprocess.run(
            [prefix / "bin/hmax", *arguments],
            capture_output=True,
            text=True,
            cwd=tmp_path,
            env=os.environ | {"LD_DEBUG": "files"},
        )
        assert result.returncode == 0
        return re.findall(r"calling init: (.*(?:opencv|hmax_video).*)", result.stderr)

    Image.open(tmp_path / draw("x.png", 150, 150)).save(tmp_path / "x.bmp")
    assert not libraries("--version")
    assert not libraries("extract", "x.png", "-o", "png.npy")
    for arguments in (["extract", "x.bmp", "-o", "bmp.npy"], ["filters", "-o", "filters.png"]):
        loaded = libraries(*arguments)
        assert Path(loaded[-1]).is_relative_to(prefix) and "hmax_video" not in str(loaded)
    save_video(tmp_path / "x.mkv", pictures(1), "-c:v ffv1")
    assert Path(libraries("info", "x.mkv")[-1]).is_relative_to(prefix)
    np.testing.assert_array_equal(np.load(tmp_path / "bmp.npy"), np.load(tmp_path / "png.npy"))


def test_without_the_module_a_file_that_needs_it_says_what_to_install(prefix, tmp_path, draw):
    program = shutil.copy(prefix / "bin/hmax", tmp_path)
    Image.open(tmp_path / draw("x.png", 150, 150)).save(tmp_path / "x.bmp")
    run(program, "extract", "x.png", "-o", "png.npy", cwd=tmp_path)
    save_video(tmp_path / "x.mkv", pictures(1), "-c:v ffv1")
    for arguments, name, package in [
        (["extract", "x.bmp", "-o", "out.npy"], "x.bmp", "libopencv-imgcodecs"),
        (["layers", "x.png", "-o", "out.png"], "out.png", "libopencv-imgcodecs"),
        (["extract", "x.mkv", "-o", "out.npy"], "x.mkv", "libswscale"),
    ]:
        result = subprocess.run([program, *arguments], capture_output=True, text=True, cwd=tmp_path)
        assert result.returncode == 1
        assert name in result.stderr and package in result.stderr
        assert not (tmp_path / arguments[-1]).exists()


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("e", ["evaluate", "extract"]),
        ("extract --d", ["--dataset", "--device", "--dictionary", "--dry-run"]),
        ("extract --model mu", ["multipath", "mutch2008", "mutch2008-base"]),
        ("learn --method ''", ["imprint", "kmeans"]),
        ("extract pho", []),
    ],
)
def test_shell_completion(prefix, typed, offered):
    script = f"""source {prefix}/share/bash-completion/completions/hmax
        COMP_WORDS=(hmax {typed}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
        _hmax {prefix}/bin/hmax; echo "${{COMPREPLY[@]}}" """
    assert sorted(run("bash", "-c", script).split()) == offered


def test_it_has_the_matlab_package(prefix):
    assert (prefix / "share/hmax/matlab/+hmax/+internal/run_program.m").exists()


def test_the_schema_is_current_and_takes_every_shipped_model(hmax):
    jsonschema = pytest.importorskip("jsonschema")
    schema = json.loads((ROOT / "docs" / "model.schema.json").read_text())
    assert schema == json.loads(hmax("info", "--schema").stdout)
    for path in (ROOT / "configs").rglob("*.json"):
        jsonschema.validate(json.loads(path.read_text()), schema)
        jsonschema.validate(json.loads(hmax("info", path, "--json").stdout), schema)
    with pytest.raises(jsonschema.ValidationError):
        stage = {"name": "c1", "type": "local_pool", "stride": 3}
        jsonschema.validate({"version": 1, "stages": [stage]}, schema)
