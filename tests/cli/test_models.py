"""What users are told about models, devices and dictionaries that are wrong."""

import json
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT

IMAGE = ROOT / "data" / "samples" / "cat.jpg"
PUBLISHED = ROOT / "tests" / "data" / "published"
PYRAMID = {"name": "c0", "type": "pyramid"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--model sere2007", 'did you mean "serre2007"?'),
        ("--model missing.json", "missing.json"),
        ("--set c1.siz=4", 'did you mean "size"?'),
        ("--set c1.stride=4", "expected name, type, from, size, step"),
        ("--set c9.size=4", 'no stage "c9"; expected input, c0, s1, c1, s2 or c2'),
        ("--set size=4", "STAGE.KEY=VALUE"),
        ("--set c1.size=0", "error: c1.size=0: expected a whole number from 1"),
        ("--set c1.size=2.5", "whole number"),
        ("--set c1.size=4,6", "has 2 values, but the stage makes 6 bands"),
        ("--set c1.scales=13", "pools 13 scales, but its input has 12"),
        ("--set c0.scales=1000000", "from 1 to 64"),
        ("--set c0.factor=0.5", "from 1 to 8"),
        ("--set s2.sigma=0", "sigma"),
        ("--set s2.response=gausian", 'did you mean "gaussian"?'),
        ("--set s1.keep_borders=yes", "true or false"),
        ("--set s1.gabor.wavelength=1,2", "one for each size"),
        ("--set s1.gabor.orientations=6", "have depth 4, but c1 has depth 6"),
        ("--set s1.sparse=true", '"sparse" needs'),
        ("--set c0.frame=100x100", '"frame" needs'),
        ("--model spatial --set s2.whiten=false", "learned with whitening"),
        (f"--model mutch2008 --dictionary {PUBLISHED}/mutch2008/dictionary_full.txt", "no origins"),
        ("--dictionary c1=x.npz", "not a filter stage"),
        ("--dictionary cbcl", 'did you mean "builtin:cbcl"?'),
        ("--dictionary builtin:spacial", 'did you mean "spatial"?'),
        (f"--dictionary {IMAGE}", "cat.jpg: this is no filter file"),
        ("--set s1.gabor.sigma=0.01 --set s1.gabor.size=8", "is flat"),
        ("--set s2.response=distance --set s2.inhibit=0.5", '"inhibit" needs'),
        ("--model mutch2008 --set s2.sizes_as=bands", "equally many of each size"),
        ("--fit pda", '--fit: unknown value "pda"; did you mean "pad"?'),
        ("--fit pad --resize 200", "give --resize WxH"),
        ("--resize 7", "error: --resize: expected a whole number from 8 to"),
        ("--resize big", "N, WxH or none"),
        ("--resize 99999x99999", "from 8 to"),
        ("--crop 10x10", "WxH+X+Y"),
        ("--device gpu", 'no device "gpu"; did you mean "cuda"?'),
        ("--layers C2", 'did you mean "c2"?'),
    ],
)
def test_wrong_options_name_their_cause(hmax, tmp_path, options, message):
    assert message in hmax("extract", IMAGE, "-o", "f.npz", *options.split(), code=2).stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ([], "expected an object"),
        ({"stages": [PYRAMID]}, '"version" is missing'),
        ({"version": 2, "stages": [PYRAMID]}, "needs a newer hmax"),
        ({"version": 1, "stages": []}, "stages: expected a list"),
        ({"version": 1, "stage": [PYRAMID]}, 'did you mean "stages"?'),
        ({"version": 1, "stages": [{"type": "pyramid"}]}, '[0]: the key "name" is missing'),
        ({"version": 1, "stages": [PYRAMID | {"type": "piramid"}]}, 'did you mean "pyramid"?'),
        ({"version": 1, "stages": [PYRAMID | {"scales": "4"}]}, "c0: scales: expected a whole"),
        ({"version": 1, "stages": [PYRAMID | {"name": "paths"}]}, "reserved"),
        ({"version": 1, "stages": [PYRAMID | {"name": "c/0"}]}, "letters, digits or underscores"),
        ({"version": 1, "stages": [PYRAMID, PYRAMID]}, "earlier stage has this name"),
    ],
)
def test_wrong_model_files_name_the_file_and_the_key(hmax, tmp_path, model, message):
    (tmp_path / "m.json").write_text(json.dumps(model))
    errors = hmax("extract", IMAGE, "-o", "f.npz", "--model", "m.json", code=2).stderr
    assert "m.json" in errors and message in errors


def test_a_dictionary_from_other_settings_gets_a_warning(hmax):
    errors = hmax("extract", IMAGE, "-o", "f.npz", "--set", "c1.size=6").stderr
    assert "was learned with c1.size=8, not 6" in errors


def test_a_filter_file_can_stand_in_for_the_gabor_bank(hmax):
    hmax("extract", IMAGE, "-o", "a.npz")
    hmax("extract", IMAGE, "-o", "b.npz", "--set", f"s1.filters={PUBLISHED}/cbcl/s1_filters.txt")
    np.testing.assert_array_equal(np.load("a.npz")["c2"], np.load("b.npz")["c2"])


def test_an_image_too_small_for_a_prototype_is_refused_alone(hmax, draw):
    images = [draw("tiny.png", 58, 200), draw("fits.png", 59, 59)]
    errors = hmax("extract", *images, "-o", "f.npz", "--model", "cbcl", code=3).stderr
    assert "tiny.png" in errors and "16x16 filters of s2 fit no band" in errors
    assert np.load("f.npz")["paths"].tolist() == ["fits.png"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--crop 20x20+25+0", "the crop 20x20+25+0 reaches outside this 40x30 image"),
        ("--resize 14000", "more than 200 megapixels"),
        ("--layers c1 --set c1.size=50", "c1 would be empty"),
        ("--dictionary huge.npz --set s2.response=squared_distance", "overflow float32"),
    ],
)
def test_an_image_that_the_settings_do_not_suit_gets_no_row(hmax, small, draw, options, cause):
    np.savez("huge.npz", shapes=np.int32([[4, 2, 2]]), values=np.full(16, 1e30, np.float32))
    arguments = [draw("a.png", 30, 40), *small, *options.split()]
    assert cause in hmax("extract", *arguments, "-o", "f.npz", code=1).stderr
    assert cause in hmax("layers", *arguments, "-o", "f.npz", code=1).stderr
    assert not Path("f.npz").exists()


def test_a_named_gpu_that_is_missing_is_an_error(hmax):
    assert "GPU" in hmax("extract", IMAGE, "-o", "f.npz", "--device", "cuda:99", code=1).stderr


def test_bench_reports_each_stage_and_what_was_pruned(hmax):
    options = "--device cpu --resize none --side 80 --prototypes 200 --images 2 --seconds 0".split()
    report = json.loads(hmax("bench", *options, "--json").stdout)
    assert list(report["stage_seconds"]) == ["input", "c0", "s1+c1", "s2+c2"]
    assert report["images_per_second"] > 0 and 0.96 < report["pruned"] < 1
    text = hmax("bench", *options, "--search", "exhaustive").stdout
    assert "\n0.00% of windows pruned" in text and report["hardware"] in text


def test_bench_takes_files_and_every_pattern(hmax, small, photos):
    options = [*small, "--seconds", 0, "--json"]
    assert json.loads(hmax("bench", "photos", "--images", 5, *options).stdout)["images"] == 5
    for pattern in ("noise", "stripes", "blank"):
        drawn = ["--pattern", pattern, "--side", 40, "--images", 3]
        assert json.loads(hmax("bench", *drawn, *options).stdout)["images"] == 3
    Path(photos[0]).write_text("not a picture")
    assert photos[0] in hmax("bench", "photos", *options, code=1).stderr


def test_a_dictionary_is_no_model_and_models_extend_only_so_far(hmax):
    hmax("filters", "-o", "patches.mat")
    command = ["extract", "x.png", "-o", "f.npz", "--model"]
    assert "--dictionary patches.mat" in hmax(*command, "patches.mat", code=2).stderr
    for i in range(40):
        Path(f"{i}.json").write_text(json.dumps({"extends": f"{i + 1}.json"}))
    assert "over 32 models" in hmax(*command, "0.json", code=2).stderr
