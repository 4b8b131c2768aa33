"""Settings that do nothing, or are most likely a mistake, say so."""

import json
from pathlib import Path

import pytest
import scipy.io


@pytest.mark.parametrize(
    ("options", "warning"),
    [
        ("--set s2.response=distance --set s2.sigma=3", "s2.sigma has no effect"),
        ("--set s2.epsilon=0.1", "s2.epsilon has no effect"),
        ("--set c2.scale_radius=2", "c2.scale_radius has no effect"),
        ("--set s2.learn.count=5", "s2.learn have no effect"),
        ("--layers c1 --set s2.sigma=3", "s2 is not run"),
        ("--layers c1 --dictionary small.npz", "s2 is not run"),
        ("--set s1.response=gaussian", "all orientations look alike"),
        ("--set s1.gabor.wavelength=1.5", "under 2 pixels"),
        ("--set s2.sigma=3 --set c1.size=3", ""),
    ],
)
def test_idle_and_doubtful_settings(hmax, small, draw, options, warning):
    messages = hmax("extract", draw("a.png"), *small, *options.split(), "-qo", "f.npz").stderr
    assert warning in messages and len(messages.splitlines()) == bool(warning)


def test_presets_draw_no_warning_and_nor_do_their_files(hmax, draw):
    command = ["extract", draw("a.png", 200, 200), "-qo", "f.npz", "--dry-run", "--model"]
    for preset in json.loads(hmax("info", "--json").stdout)["presets"]:
        Path("own.json").write_text(hmax("info", preset, "--json").stdout)
        assert hmax(*command, preset).stderr == hmax(*command, "own.json").stderr == ""
    assert "s2.sigma has no effect" in hmax(*command, "serre2007", "--set", "s2.sigma=3").stderr


def test_a_dry_run_fails_if_no_image_fits_the_model(hmax, draw):
    command = ["extract", draw("a.png", 40, 100), "--model", "cbcl", "-o", "f.npz", "--dry-run"]
    assert "a.png: too small" in hmax(*command, code=1).stderr
    assert not list(Path().glob("f.npz*"))


def test_a_filter_after_a_global_pool_is_not_told_to_resize(hmax, draw):
    stages = [
        {"name": "c", "type": "global_pool", "grids": [2]},
        {"name": "s", "type": "filter", "gabor": {"size": 7}, "response": "normalized_dot"},
    ]
    Path("m.json").write_text(json.dumps({"version": 1, "stages": stages}))
    errors = hmax("extract", draw("a.png"), "--model", "m.json", "-o", "f.npz", code=2).stderr
    assert "global pool c leaves 2x2" in errors and "--resize" not in errors


def test_info_shows_the_settings_that_were_changed(hmax, small, draw):
    hmax("extract", draw("a.png"), "--set", "c1.size=10", "--set", "s2.sigma=2", "-o", "f.npz")
    assert "standard: c1.size=10 s2.sigma=2\n" in hmax("info", "f.npz").stdout
    hmax("extract", "a.png", *small, "--set", "c1.size=3", "-o", "own.npz")
    assert "local_pool: size=3" in hmax("info", "own.npz").stdout


def test_patch_sizes_are_integers_to_scipy_and_doubles_to_matlab(hmax, small):
    hmax("filters", *small, "-o", "d.mat")
    assert scipy.io.loadmat("d.mat")["patchSizes"].dtype.kind == "i"
    assert scipy.io.loadmat("d.mat", mat_dtype=True)["patchSizes"].dtype == float
