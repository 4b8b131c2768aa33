import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from conftest import PROGRAM, ROOT
from feature_files import FORMATS, assert_same, load


@pytest.fixture
def shard(hmax, small, photos):
    def extract(part, output, *options, code=0):
        hmax("extract", "photos", *small, "--shard", part, "-o", output, *options, code=code)
        return output

    return extract


def test_merged_shards_of_any_format_and_order_equal_one_run(hmax, small, shard):
    Path("photos/cat/0.png").write_text("not a picture")
    parts = [
        shard(f"{i}/{len(FORMATS)}", f"part.{kind}", "--layers", "c1,c2", code=0 if i else 3)
        for i, kind in enumerate(FORMATS)
    ]
    command = ["extract", "photos", *small, "--layers", "c1,c2"]
    hmax(*command, "-o", "single.npz", code=3)
    hmax("merge", *parts[::-1], "-o", "merged.npz", code=3)
    for suffix in ("npz", "npz.failures.tsv"):
        assert Path(f"merged.{suffix}").read_bytes() == Path(f"single.{suffix}").read_bytes()
    assert "up to date" in hmax("merge", *parts, "-o", "merged.npz", code=3).stderr
    assert "up to date" in hmax(*command, "-o", "merged.npz", code=3).stderr


@pytest.mark.parametrize("kind", FORMATS)
def test_a_shard_may_be_empty(hmax, small, draw, kind):
    command = ["extract", draw("only.png"), *small]
    for i in range(2):
        hmax(*command, "--shard", f"{i}/2", "-o", f"{i}.{kind}")
    hmax("merge", f"0.{kind}", f"1.{kind}", "-o", "merged.npz")
    hmax(*command, "-o", "single.npz")
    assert_same("merged.npz", "single.npz")


def test_merge_refuses_missing_repeated_and_mismatched_shards(hmax, shard, draw):
    def refusal(*parts):
        message = hmax("merge", *parts, "-o", "merged.npz", code=2).stderr
        assert not list(Path().glob("*merged*"))
        return message

    first, second = shard("0/2", "0.npz"), shard("1/2", "1.npz")
    assert "missing shard 0/2" in refusal(second)
    assert "repeated" in refusal(first, second, shard("1/2", "again.npz"))
    assert "3 shards" in refusal(first, shard("1/3", "third.npz"))
    assert "s2.sigma" in refusal(first, shard("1/2", "sigma.npz", "--set", "s2.sigma=2"))
    os.remove(shard("1/2", "bare.csv") + ".json")
    assert "bare.csv.json" in refusal(first, "bare.csv")
    draw("photos/new.png")
    assert "12 input images" in refusal(first, shard("1/2", "more.npz"))


def test_another_device_is_no_mismatch(hmax, shard):
    parts = shard("0/2", "0.npz"), shard("1/2", "1.npz", "--device", "reference")
    hmax("merge", *parts, "-o", "merged.npz")
    single = load(shard("0/1", "single.npz"))
    np.testing.assert_allclose(load("merged.npz").values, single.values, atol=1e-4)


def test_merge_replaces_another_output_only_with_force(hmax, shard, photos, draw):
    shard("0/1", "merged.npz")
    draw(photos[0])
    assert "--force" in hmax("merge", shard("0/1", "new.npz"), "-o", "merged.npz", code=2).stderr
    hmax("merge", "new.npz", "-o", "merged.npz", "--force")
    assert_same("merged.npz", "new.npz")


def test_a_slurm_array_with_a_killed_task_equals_one_run(hmax, small, draw):
    for i in range(120):
        draw(f"it's 100%/{i}.png", 96, 96)
    Path("it's 100%/broken.png").write_text("not a picture")
    shutil.make_archive("more", "zip", "it's 100%")
    options = ["it's 100%", "more.zip", *small, "--device", "reference"]
    hmax("extract", *options, "-o", "single.npz", code=3)
    scenario = [sys.executable, Path(__file__).with_name("slurm_scenario.py"), *options]
    result = subprocess.run(
        [ROOT / "scripts/slurm/local_cluster.sh", *scenario],
        env=os.environ | {"HMAX": str(PROGRAM)},
        capture_output=True,
        text=True,
        timeout=300,
    )
    if result.returncode == 77:
        pytest.skip(result.stderr)
    assert result.returncode == 0, result.stdout + result.stderr
    assert Path("merged.npz").read_bytes() == Path("single.npz").read_bytes()
