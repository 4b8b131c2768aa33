"""Every job keeps to the memory budget, or says what it would need."""

import json
import os
import resource
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from conftest import FOR_WINDOWS, PROGRAM, needs_linux
from feature_files import assert_same
from PIL import Image

needs_ulimit = pytest.mark.skipif(
    FOR_WINDOWS or sys.platform != "linux", reason="only Linux has ulimit -v"
)


def limited(megabytes):
    return {"env": os.environ | {"HMAX_MEMORY": f"{megabytes}M"}}


def capped(megabytes):
    size = megabytes << 20
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_AS, (size, size))}


@needs_ulimit
def test_many_threads_under_a_limit_on_addresses(hmax, cases):
    command = ["extract", cases / "runs/s.png", "--device", "cpu"]
    result = hmax(*command, "--threads", 64, "-o", "f.npz", **capped(976))
    assert "ulimit -v leaves memory for" in result.stderr
    hmax(*command, "-o", "plain.npz")
    assert_same("f.npz", "plain.npz")


@pytest.mark.parametrize("limit", [pytest.param(capped(2000), marks=needs_ulimit), limited(2000)])
def test_an_image_that_cannot_fit_is_refused_by_name(hmax, cases, limit):
    runs = cases / "runs"
    hmax(
        "extract",
        runs / "a8x20000.png",
        runs / "s.png",
        "--device",
        "cpu",
        "-o",
        "f.npz",
        code=3,
        **limit,
    )
    assert len(np.load("f.npz")["paths"]) == 1
    assert "a8x20000.png\tit needs" in Path("f.npz.failures.tsv").read_text()


def test_a_chain_of_stages_needs_no_room_for_its_layers(hmax):
    noise = np.random.default_rng(0).integers(0, 256, (40, 50, 3), np.uint8)
    Image.fromarray(noise).resize((1000, 1000), Image.BICUBIC).save("large.png")
    command = ["extract", "large.png", "--model", "colour-do", "--device", "cpu", "-o", "f.npz"]
    refused = hmax(*command, "--layers", "opponents,c2", code=2, **limited(400))
    assert "no image fits in memory" in refused.stderr
    hmax(*command, **limited(400))
    assert np.load("f.npz")["c2"].shape[0] == 1


@needs_linux
def test_large_images_on_many_threads_stay_under_the_budget(hmax, small):
    noise = np.random.default_rng(0).integers(0, 256, (40, 50, 3), np.uint8)
    for i in range(24):
        width = 5000 if i % 8 == 5 else 1000 + 100 * i  # Some must run alone.
        Image.fromarray(np.roll(noise, i, 0)).resize((width, 3000), Image.NEAREST).save(f"{i}.jpg")
    command = ["extract", ".", *small, "--resize", "64", "--device", "cpu", "--threads", "32"]
    hmax(*command, "-o", "plain.npz")
    # A child starts with its parent's peak, so a small shell stands between.
    script = '"$@" & while grep VmHWM /proc/$!/status; do sleep 0.01; done; wait $!'
    run = subprocess.run(
        ["sh", "-c", script, "sh", PROGRAM, *command, "-o", "f.npz"],
        capture_output=True,
        text=True,
        check=True,
        **limited(300),
    )
    assert 50 << 10 < int(run.stdout.split()[-2]) < 300 << 10
    assert_same("f.npz", "plain.npz")


@pytest.mark.parametrize(
    "command",
    [
        "extract {runs}/s.png --set c0.scales=64 --set c0.factor=1 --resize 8000 -o f.npz "
        "--dry-run",
        "extract {runs}/s.png --set c0.scales=64 --set c0.factor=1 --resize 8000 -o f.npz",
        "layers {runs}/a8x2000.png -o sheet.png",
        "layers {runs}/s.png --resize 4000 --layers s2 -o l.npz",
        "learn {runs}/s.png --method kmeans --sizes 16,18,20,22,24,26,28,30 -o d.npz",
        "compare many.npz -o d.npy",
        "compare many.npz --top 30000",
        "evaluate many.npz",
    ],
)
def test_a_job_that_cannot_fit_is_refused_before_it_starts(hmax, cases, command):
    np.savez("many.npz", c2=np.ones((40_000, 2)), labels=np.arange(40_000) // 2)
    result = hmax(*command.format(runs=cases / "runs").split(), code=None, **limited(2000))
    assert result.returncode in (1, 2) and "of memory, but HMAX_MEMORY leaves" in result.stderr
    assert os.listdir() == ["many.npz"]


def test_the_budget_heeds_slurm_and_a_size_is_checked(hmax):
    np.savez("many.npz", c2=np.ones((20_000, 2)))
    command = ["compare", "many.npz", "-o", "d.npy"]
    slurm = os.environ | {"SLURM_MEM_PER_CPU": "250", "SLURM_CPUS_ON_NODE": "2"}
    assert "the Slurm job leaves" in hmax(*command, code=2, env=slurm).stderr
    assert "such as 500M" in hmax(*command, code=2, env=os.environ | {"HMAX_MEMORY": "8"}).stderr


@needs_ulimit
def test_long_reports_stay_within_the_budget(hmax):
    values = np.random.default_rng(0).random((2000, 4))
    np.savez("x.npz", c2=values, labels=np.arange(2000) % 2)
    options = ["x.npz", "--json", "--threads", 1]
    report = hmax("compare", *options, "--top", 200, **capped(250)).stdout
    assert len(json.loads(report)["neighbours"]) == 2000 * 200
    assert "--splits" in hmax("evaluate", *options, "--splits", 9000, code=2, **limited(100)).stderr


def test_scores_that_cannot_fit_are_refused(hmax):
    values = np.random.default_rng(0).random((100_000, 2))
    np.savez("few.npz", c2=values[:400], labels=np.arange(400))
    np.savez("many.npz", c2=values)
    hmax("train", "few.npz", "-o", "c.npz")
    command = ["predict", "c.npz", "many.npz", "-o", "p.csv"]
    assert "400 classes" in hmax(*command, code=2, **limited(150)).stderr


@pytest.mark.parametrize("option", ["--labels", "--list", "--model", "--config"])
def test_a_huge_file_in_the_wrong_place_is_named(hmax, draw, option):
    for start, cause in ((b"", "not text"), (b"a" * 5000, "the file that you meant")):
        Path("huge.bin").write_bytes(start)
        os.truncate("huge.bin", 3 << 30)
        command = ["extract", draw("x.png"), option, "huge.bin", "-o", "f.npz"]
        message = hmax(*command, code=2, **limited(1000)).stderr
        assert "huge.bin" in message and cause in message
