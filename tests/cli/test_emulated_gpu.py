"""The whole program with --device cuda, on the emulated card of tests/cuda."""

import os
import subprocess

import numpy as np
import pytest
from conftest import PROGRAM

EMULATED = PROGRAM.parent / "tests" / "hmax_on_emulator"
pytestmark = pytest.mark.skipif(not EMULATED.exists(), reason="this build has no CUDA emulator")


def on_card(*arguments, faulty_launch=0):
    # The libraries under OpenCV keep memory until exit; tests/cuda looks for our own leaks.
    settings = {"ASAN_OPTIONS": "detect_leaks=0", "HMAX_FAULTY_LAUNCH": str(faulty_launch)}
    return subprocess.run(
        [EMULATED, *arguments], capture_output=True, text=True, env=os.environ | settings
    )


@pytest.fixture
def job(hmax, small, draw):
    """The arguments for several batches of mixed sizes, whose CPU features are in cpu.npz."""
    for i in range(140):
        draw(f"photos/{i}.png", 20 + i % 5, 20 + i % 7)
    arguments = ["extract", "photos", *small, "--threads", "2"]
    hmax(*arguments, "--device", "cpu", "-o", "cpu.npz")
    return [*arguments, "-o", "gpu.npz"]


def assert_same_features():
    cpu, gpu = np.load("cpu.npz"), np.load("gpu.npz")
    assert list(gpu["paths"]) == list(cpu["paths"])
    np.testing.assert_allclose(gpu["c2"], cpu["c2"], rtol=0, atol=1e-5)


def test_auto_takes_the_card_and_gives_the_cpus_rows(job):
    result = on_card(*job)
    assert result.returncode == 0, result.stderr
    assert "cuda (Emulator" in result.stderr
    assert_same_features()


def test_auto_passes_over_a_card_that_fails_its_first_check(job):
    result = on_card(*job, faulty_launch=1)
    assert result.returncode == 0, result.stderr
    assert "passing over cuda:0" in result.stderr
    assert_same_features()


def test_a_fault_ends_the_run_without_output_and_the_same_command_finishes_it(job):
    result = on_card(*job, "--device", "cuda", faulty_launch=70)
    assert result.returncode == 1
    assert "cuda (Emulator" in result.stderr
    assert "the GPU failed while" in result.stderr
    assert not os.path.exists("gpu.npz")

    assert on_card(*job, "--device", "cuda").returncode == 0
    assert_same_features()
