"""Outputs that are large enough to be written while their rows are computed."""

import resource
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from conftest import PROGRAM
from feature_files import assert_same, load


@pytest.fixture
def command(hmax, small, draw):
    """Its rows come to over 4 MB. whole.mat has them, and was written after the last."""
    for i in range(30):
        draw(f"many/{i // 15}/{i}.png", 96, 96)
    command = ["extract", "many", *small, "--layers", "s1,c2"]
    hmax(*command, "-o", "whole.mat")
    assert load("whole.mat").values.nbytes > 4 << 20
    return command


def leftovers():
    return sorted(path.name for path in Path().glob("*f.*"))


@pytest.mark.parametrize("kind", ["npz", "npy", "csv", "libsvm"])
def test_the_file_is_that_of_a_run_that_writes_last(hmax, command, kind):
    hmax(*command, "-o", f"f.{kind}")
    assert_same(f"f.{kind}", "whole.mat")
    assert leftovers() == (["f.npz"] if kind == "npz" else [f"f.{kind}", f"f.{kind}.json"])


@pytest.mark.parametrize("bad", [0, 20, 29])
def test_a_refused_image_leaves_just_its_row_out(hmax, command, bad):
    Path(f"many/{bad // 15}/{bad}.png").write_text("not a picture")
    hmax(*command, "-o", "f.npz", code=3)
    np.testing.assert_array_equal(load("f.npz").values, np.delete(load("whole.mat").values, bad, 0))
    assert leftovers() == ["f.npz", "f.npz.failures.tsv"]


def test_the_output_grows_with_the_rows_and_a_kill_loses_nothing(hmax, command):
    hidden = Path(".f.npz.hmax-tmp")
    slow = [*command, "--device", "reference", "--threads", "1", "-o", "f.npz"]
    with subprocess.Popen([PROGRAM, *slow, "-q"]) as run:
        while not hidden.exists() or hidden.stat().st_size == 0:
            assert run.poll() is None
            time.sleep(0.001)
        run.kill()
    assert not Path("f.npz").exists()
    assert " 0 to go" not in (said := hmax(*slow).stderr) and "resuming" in said
    np.testing.assert_allclose(load("f.npz").values, load("whole.mat").values, atol=1e-4)
    assert leftovers() == ["f.npz"]


def test_a_disk_that_has_room_for_the_rows_but_not_the_output(hmax, command):
    limit = load("whole.mat").values.nbytes + 100_000

    def fill_up():
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

    assert "f.csv" in hmax(*command, "-o", "f.csv", code=1, preexec_fn=fill_up).stderr
    assert leftovers() == ["f.csv.partial"]
    assert "30 done, 0 to go" in hmax(*command, "-o", "f.csv").stderr
    assert_same("f.csv", "whole.mat")
