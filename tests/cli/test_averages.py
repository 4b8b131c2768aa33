"""extract --average, against the mean of the frames' own rows."""

import csv
from pathlib import Path

import numpy as np
import pytest
from feature_files import assert_same
from stimuli import flip_bytes, pictures, save_video

LOSSLESS = "-c:v png"


@pytest.fixture
def extract(hmax, small):
    def run(*arguments, output="f.npz", code=0):
        hmax("extract", *arguments, *small, "--force", "-o", output, code=code)
        return dict(np.load(output))

    return run


def expected_means(frames, end, seconds):
    starts = np.arange(0, end - 1e-6, seconds)
    edges = np.r_[frames["times"], end]
    shown = np.diff(np.clip(edges, starts[:, None], starts[:, None] + seconds))
    return starts, shown @ frames["c2"] / shown.sum(1, keepdims=True)


@pytest.mark.parametrize("seconds", [0.4, 0.5, 0.03, 7])
@pytest.mark.parametrize("sampling", [[], ["--fps", "7"]])
def test_each_frame_counts_for_as_long_as_it_shows(extract, sampling, seconds):
    save_video("x.mov", pictures(30), LOSSLESS)
    starts, means = expected_means(extract("x.mov", *sampling), 1.2, seconds)
    found = extract("x.mov", *sampling, "--average", seconds)
    np.testing.assert_allclose(found["times"], starts, atol=1e-9)
    np.testing.assert_allclose(found["c2"], means, rtol=1e-6)


def test_frames_of_uneven_length(extract):
    save_video("x.mov", pictures(10), LOSSLESS + " -vf setpts=N*N/25/TB -vsync vfr")
    frames = extract("x.mov")
    assert np.ptp(np.diff(frames["times"])) > 0.5
    found = extract("x.mov", "--average", 1)
    np.testing.assert_allclose(found["c2"][:3], expected_means(frames, 4, 1)[1][:3], rtol=1e-6)
    assert found["paths"][:3].tolist() == ["x.mov#0", "x.mov#5", "x.mov#7"]


def test_rounded_times_add_no_interval(extract):
    save_video("x.mkv", pictures(60), "-c:v ffv1", rate=30)
    assert extract("x.mkv", "--average", 0.5)["paths"].tolist() == [
        f"x.mkv#{15 * i}" for i in range(4)
    ]


def test_shards_and_a_mended_run_give_the_same_file(hmax, small, extract, draw):
    for seed, name in enumerate(["a.mov", "b.mov"]):
        save_video(name, pictures(30, seed=seed), LOSSLESS)
    inputs = ["a.mov", draw("still.png", 32, 48), "b.mov", "--average", 0.5]
    whole = extract(*inputs, output="whole.npz")
    np.testing.assert_array_equal(whole["times"], [0, 0.5, 1, np.nan, 0, 0.5, 1])
    np.testing.assert_array_equal(whole["c2"][3], extract("still.png")["c2"][0])
    for part in range(3):
        extract(*inputs, "--shard", f"{part}/3", output=f"{part}.npz")
    hmax("merge", "0.npz", "1.npz", "2.npz", "-o", "merged.npz")
    assert_same("merged.npz", "whole.npz")

    command = ["extract", *inputs, *small, "-o", "mended.npz"]
    Path("still.png").rename("aside.png")
    Path("still.png").write_text("no image")
    hmax(*command, code=3)
    Path("aside.png").replace("still.png")
    assert "finished but for 1" in hmax(*command).stderr
    assert_same("mended.npz", "whole.npz")
    assert "up to date" in hmax(*command).stderr
    assert "--average 0.5" in hmax(*command, "--average", 0.51, code=2).stderr


def test_an_interval_with_a_damaged_frame_has_no_row(extract):
    save_video("x.mkv", pictures(30), "-c:v ffv1 -level 3 -g 1")
    sound = extract("x.mkv", "--average", 0.4)
    flip_bytes("x.mkv", Path("x.mkv").stat().st_size // 2)
    found = extract("x.mkv", "--average", 0.4, code=3)
    np.testing.assert_array_equal(found["c2"], sound["c2"][[0, 2]])
    assert "x.mkv#10\ta frame in its interval" in Path("f.npz.failures.tsv").read_text()


def test_a_table_of_frames_has_their_times(hmax, small, draw):
    save_video("x.mov", pictures(3), LOSSLESS)
    hmax("extract", "x.mov", draw("still.png"), *small, "-o", "f.csv")
    with open("f.csv", newline="") as file:
        assert [row["time"] for row in csv.DictReader(file)] == ["0.0", "0.04", "0.08", ""]
    assert "warning" not in hmax("merge", "f.csv", "-o", "f.npz").stderr
    np.testing.assert_array_equal(np.load("f.npz")["times"], [0, 0.04, 0.08, np.nan])
    Path("f.csv.json").unlink()
    assert "c2: 6 features" in hmax("info", "f.csv").stdout


def test_options_that_do_not_go_with_it(hmax, small, draw):
    command = ["extract", draw("still.png"), *small, "--average", 1, "-o", "f.npz"]
    assert "--matches cannot go with --average" in hmax(*command, "--matches", code=2).stderr
    assert "--average has no effect" in hmax(*command).stderr


def test_compare_warns_of_rows_over_other_intervals(hmax, extract):
    save_video("x.mov", pictures(30), LOSSLESS)
    extract("x.mov", output="frames.npz")
    extract("x.mov", "--average", 0.2)
    result = hmax("compare", "f.npz", "--against", "frames.npz")
    assert "not averaged over the same intervals" in result.stderr
