"""The whole program with --device cuda, on the emulated card of tests/cuda."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import CPU_PRESETS, GPU_PRESETS, PROGRAM, ROOT

EMULATED = PROGRAM.parent / "tests" / "hmax_on_emulator"
FUSED = PROGRAM.parent / "tests" / "hmax_on_fused_emulator"
pytestmark = pytest.mark.skipif(not EMULATED.exists(), reason="this build has no CUDA emulator")
INSUFFICIENT_DRIVER = 35
# For the presets that take images as they are, which is slow to emulate.
SIZES = dict.fromkeys(["colour-so", "colour-do", "serre2007-torch"], "64x64")
SIZES |= {"cbcl": "120", "serre2007": "140", "detector": "150x110"}


def on_card(*arguments, program=EMULATED, visible_cards=1, **settings):
    """The settings are those of tests/cuda/settings_from_environment.cpp, in lower case."""
    settings["visible_cards"] = visible_cards
    environment = {f"HMAX_{name.upper()}": str(value) for name, value in settings.items()}
    # The libraries keep memory until exit; tests/cuda looks for our own leaks.
    environment["ASAN_OPTIONS"] = "detect_leaks=0"
    return subprocess.run(
        [program, *arguments], capture_output=True, text=True, env=os.environ | environment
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


@pytest.mark.parametrize(
    ("trouble", "cause"),
    [
        ({"faulty_launch": 1}, "illegal memory access"),
        ({"idle_kernel": 4}, "cannot be trusted"),
        ({"architecture": 70}, "too old"),
        ({"driver_status": INSUFFICIENT_DRIVER, "driver_version": 11040}, "CUDA 11.4"),
    ],
)
def test_a_card_that_cannot_be_used_fails_cuda_and_makes_auto_say_why(job, trouble, cause):
    result = on_card(*job, "--device", "cuda", **trouble)
    assert result.returncode == 1 and cause in result.stderr
    assert not os.path.exists("gpu.npz")

    result = on_card(*job, "--quiet", **trouble)
    assert result.returncode == 0, result.stderr
    assert "warning: passing over" in result.stderr and cause in result.stderr
    np.testing.assert_array_equal(np.load("gpu.npz")["c2"], np.load("cpu.npz")["c2"])


def test_auto_goes_on_to_the_second_card(job):
    result = on_card(*job, visible_cards=2, idle_kernel=4)
    assert result.returncode == 0, result.stderr
    assert "passing over cuda:0" in result.stderr and "cuda (Emulator" in result.stderr
    assert_same_features()


@pytest.mark.parametrize("device", ["cuda:all", "cuda:1,0"])
def test_two_cards_give_the_bytes_of_one(job, device):
    assert on_card(*job[:-1], "one.npz", "--device", "cuda").returncode == 0
    result = on_card(*job, "--device", device, visible_cards=2)
    assert result.returncode == 0 and "cuda (2 x Emulator" in result.stderr, result.stderr
    assert Path("gpu.npz").read_bytes() == Path("one.npz").read_bytes()


@pytest.mark.parametrize(
    ("device", "trouble", "code", "cause"),
    [
        ("cuda:0,2", {}, 1, "there is no cuda:2"),
        ("cuda:1,1", {}, 2, "twice"),
        ("cuda:0,", {}, 2, "there is no device"),
        ("cuda:1,0", {"idle_kernel": 4}, 1, "cuda:0: "),
        ("cuda:all", {"faulty_launch": 40}, 1, "the GPU failed while"),
    ],
)
def test_every_card_that_is_named_must_work(job, device, trouble, code, cause):
    result = on_card(*job, "--device", device, visible_cards=2, **trouble)
    assert result.returncode == code and cause in result.stderr, result.stderr
    assert not os.path.exists("gpu.npz")


def test_bench_counts_launches_and_tensor_work(hmax, small):
    command = ["bench", *small, "--side", "32", "--images", "2", "--seconds", "0", "--json"]

    def report(*options):
        return json.loads(on_card(*command, "--device", "cuda", *options).stdout)

    plain = report()
    stretched = report("--set", "c0.keep_range=true", "--set", "c0.scales=6")
    assert stretched["launches_per_batch"] == plain["launches_per_batch"] + 3
    assert (
        plain["tensor_flop_per_image"] > report("--search", "float32")["tensor_flop_per_image"] == 0
    )


@pytest.mark.skipif(not FUSED.exists(), reason="needs the CUDA emulator and fused multiply-add")
@pytest.mark.parametrize("preset", GPU_PRESETS)
def test_photographs_agree_with_the_cpu_through_every_preset(hmax, preset):
    photographs = [ROOT / "data/samples" / name for name in ("cat.jpg", "camera.png")]
    arguments = ["extract", *photographs, "--model", preset]
    arguments += ["--resize", SIZES[preset]] if preset in SIZES else []
    is_opponent = preset.startswith("colour")  # Their distances run to millions.
    hmax(*arguments, "--device", "cpu", "-o", "cpu.npy")
    result = on_card(*arguments, "--device", "cuda", "-o", "gpu.npy", program=FUSED)
    assert result.returncode == 0, result.stderr
    expected = np.load("cpu.npy")
    scale = np.maximum(expected, 1) if is_opponent else 1
    agree = abs(np.load("gpu.npy") - expected) <= 1e-4 * scale
    # Rounding decides a few of mutch2008's inhibited units.
    assert agree.mean() >= (0.99 if preset == "mutch2008" else 1)


def test_a_fault_ends_the_run_without_output_and_the_same_command_finishes_it(job):
    result = on_card(*job, "--device", "cuda", faulty_launch=70)
    assert result.returncode == 1
    assert "cuda (Emulator" in result.stderr
    assert "the GPU failed while" in result.stderr
    assert not os.path.exists("gpu.npz")

    assert on_card(*job, "--device", "cuda").returncode == 0
    assert_same_features()


@pytest.mark.parametrize("preset", CPU_PRESETS)
def test_a_stage_without_a_kernel_takes_the_cpu_and_says_so(hmax, preset):
    command = ["extract", ROOT / "data/samples/cat.jpg", "--model", preset, "-o", "f.npz"]
    refused = on_card(*command, "--device", "cuda")
    assert refused.returncode == 2 and "has no GPU kernel; use --device cpu" in refused.stderr
    result = on_card(*command)
    assert result.returncode == 0 and "using the CPU, as stage" in result.stderr
    assert json.loads(np.load("f.npz")["provenance"].item())["device"] == "cpu"
