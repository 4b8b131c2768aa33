"""Models that extend others, branch and join, and dictionaries of several stages."""

import json
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT, SMALL_MODEL
from PIL import Image, ImageDraw

PROTOTYPES = {"type": "filter", "learn": {"count": 5, "sizes": 2}}
BRANCHED = {
    "version": 1,
    "stages": [
        *SMALL_MODEL["stages"][:3],
        {"name": "fine", **PROTOTYPES},
        {"name": "c2_fine", "type": "global_pool"},
        {"name": "wide", "from": "c1", "dilation": 2, **PROTOTYPES},
        {"name": "c2_wide", "type": "global_pool", "reduction": "mean"},
        {"name": "c2", "type": "join", "from": ["c2_fine", "c2_wide"]},
    ],
}


def save(name, model):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(json.dumps(model))
    return ["--model", name]


def stages_of(hmax, name):
    return {s["name"]: s for s in json.loads(hmax("info", name, "--json").stdout)["stages"]}


def features(hmax, *options, layer="c2"):
    hmax("extract", "photos", "-o", "f.npz", "--force", "--layers", layer, *options)
    return np.load("f.npz")[layer]


def test_extending_is_the_same_as_setting(hmax, small, photos):
    changes = [{"name": "s1", "gabor": {"aspect": 0.5}}, {"name": "c1", "size": 5}]
    save("sub/one.json", {"extends": "../small.json", "stages": changes})
    model = save("two.json", {"extends": "sub/one.json", "input": {"resize": 40}})
    settings = ["--set", "s1.gabor.aspect=0.5", "--set", "c1.size=5", "--resize", 40]
    assert np.array_equal(features(hmax, *model), features(hmax, *small, *settings))


def test_new_stages_go_last_or_ahead_of_their_reader(hmax):
    changes = [
        {"name": "soft", "type": "local_pool", "scales": 1, "reduction": "mean"},
        {"name": "s2", "from": "soft", "combinations": 1},
        {"name": "c1", "type": "energy"},
        {"name": "total", "type": "global_pool", "from": "c1"},
    ]
    save("m.json", {"extends": "cbcl", "stages": changes})
    stages = stages_of(hmax, "m.json")
    assert list(stages) == ["c0", "s1", "c1", "soft", "s2", "c2", "total"]
    assert stages["s2"]["filters"] == ""
    assert stages["c1"]["size"] == 2


def pool(name, source, **more):
    return {"name": name, "type": "global_pool", "from": source, **more}


def join(*names):
    return {"name": "j", "type": "join", "from": names}


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        ({"extends": "m.json"}, "extends itself"),
        ({"extends": "sere2007"}, 'did you mean "serre2007"'),
        ({"extends": 3}, "extends"),
        ({"stages": [{"name": "C1", "size": 3}]}, 'did you mean "c1"'),
        ({"stages": [{"name": "c1", "from": "s2"}]}, "not an earlier stage"),
        ({"stages": [{"name": "c2", "from": ["s2", "c1"]}]}, "only one stage"),
        ({"stages": [join("c2")]}, "at least two"),
        ({"stages": [join("c1", "c2")]}, "c1 has 2 bands, but c2 has 1"),
        (
            {"stages": [{"name": "s2", "response": "distance"}, pool("p", "c1"), join("c2", "p")]},
            "small in the other",
        ),
        ({"stages": [{"name": "e", "type": "energy", "size": 4}]}, "6 channels cannot be cut"),
        ({"stages": [{"name": "c1", "scales": [1, 2]}]}, "pools 3 scales, but its input has 4"),
        ({"input": {"colour": "rgb"}}, '"channels": "each"'),
        ({"stages": [{"name": "s1", "gabor": {"opponent": True}}]}, "input.colour=rgb"),
    ],
)
def test_a_model_that_cannot_run_says_why(hmax, small, photos, model, cause):
    options = save("m.json", {"extends": "small.json"} | model)
    assert cause in hmax("extract", "photos", "-o", "f.npz", *options, code=2).stderr


def test_units_that_do_not_lie_on_each_other_are_not_joined(hmax, small, photos):
    stages = [pool("p", "s2", grids=2), join("c2", "p")]
    options = save("m.json", {"extends": "small.json", "stages": stages})
    result = hmax("extract", "photos", "-o", "f.npz", *options, code=None)
    assert result.returncode != 0
    assert "c2 and p cannot be joined: in band 0 they have 1x1 and 2x2 units" in result.stderr


def test_the_base_is_no_output(hmax, small, photos):
    Path("base.csv").write_text(json.dumps(SMALL_MODEL))
    options = save("m.json", {"extends": "base.csv"})
    hmax("extract", "photos", "-o", "base.csv", "--force", *options, code=2)
    assert json.loads(Path("base.csv").read_text()) == SMALL_MODEL


@pytest.mark.parametrize("suffix", ["npz", "mat"])
def test_learn_fills_every_stage_as_it_would_one_by_one(hmax, photos, suffix):
    model = save("m.json", BRANCHED)
    whole = f"all.{suffix}"
    hmax("learn", "photos", "-o", whole, *model)
    named = []
    for stage in ("fine", "wide"):
        hmax("learn", "photos", "-o", f"{stage}.npz", "--stage", stage, *model)
        named += ["--dictionary", f"{stage}={stage}.npz"]
    expected = features(hmax, *model, *named)
    assert expected.shape == (11, 10)
    assert np.array_equal(features(hmax, *model, "--dictionary", whole), expected)
    assert list(json.loads(hmax("info", whole, "--json").stdout)["stages"]) == ["fine", "wide"]

    hmax("filters", whole, "-o", "copy.npz")
    assert np.array_equal(features(hmax, *model, "--dictionary", "copy.npz"), expected)
    hmax("filters", whole, "--stage", "wide", "-o", "one.npz")
    assert np.array_equal(np.load("one.npz")["values"], np.load("wide.npz")["values"])

    hmax("learn", "photos", "-o", whole, *model)
    hmax("learn", "photos", "-o", whole, "--stage", "fine", *model, code=2)
    hmax("filters", "fine.npz", "-o", whole, code=2)


def test_a_named_dictionary_wins_over_one_of_all_stages(hmax, small, photos):
    model = save("m.json", BRANCHED)
    hmax("learn", "photos", "-o", "all.npz", *model)
    both = ["--dictionary", "wide=small.npz", "--dictionary", "all.npz"]
    assert features(hmax, *model, *both).shape == (11, 11)
    result = hmax("extract", "photos", "-o", "g.npz", *small, "--dictionary", "all.npz", code=2)
    assert "has the filters of the stages fine, wide, but none of s2" in result.stderr


def test_a_dilated_prototype_finds_itself(hmax, photos):
    model = save("m.json", BRANCHED)
    hmax("learn", "photos", "-o", "all.npz", *model)
    options = [*model, "--dictionary", "all.npz", "--set", "c2_wide.reduction=best"]
    assert np.array_equal(features(hmax, *options, layer="c2_wide").max(0), np.ones(5))


def test_a_deep_stage_learns_from_the_one_before_or_is_left_out(hmax, photos):
    stages = [*BRANCHED["stages"][:4], {"name": "deep", **PROTOTYPES}, pool("c2", "deep")]
    model = save("m.json", {"version": 1, "stages": stages})
    hmax("learn", "photos", "-o", "all.npz", "--count", 7, *model)
    assert np.load("all.npz")["deep__shapes"].tolist() == [[7, 2, 2]] * 5
    assert np.array_equal(features(hmax, *model, "--dictionary", "all.npz").max(0), np.ones(5))
    result = hmax("learn", "photos", "-o", "some.npz", "--set", "deep.learn.sizes=30", *model)
    assert "deep was not learned" in result.stderr
    assert "stages" not in np.load("some.npz")


@pytest.mark.parametrize("change", ["c2.from=c2_wide,c2_fine", "c2_wide.reduction=lp"])
def test_features_of_another_graph_are_not_taken_for_these(hmax, photos, change):
    options = [*save("m.json", BRANCHED), "--dictionary", "all.npz"]
    hmax("learn", "photos", "-o", "all.npz", *options[:2])
    hmax("extract", "photos", "-o", "f.npz", *options)
    result = hmax("extract", "photos", "-o", "f.npz", *options, "--set", change, code=2)
    assert change.split("=")[0] in result.stderr


def test_averages_do_not_depend_on_the_threads_or_on_what_is_stored(hmax, draw):
    draw("photos/large.png", 1000, 1100)
    stages = [
        {"name": "s1", "type": "filter", "gabor": {"orientations": 12}, "response": "dot"},
        pool("c2", "s1", reduction="lp", grids=[1, 3]),
    ]
    model = save("m.json", {"version": 1, "stages": stages})
    expected = features(hmax, *model, "--threads", 1)
    assert np.array_equal(features(hmax, *model, "--threads", 5), expected)
    stages.insert(1, {"name": "e", "type": "energy"})
    stages += [pool("p", "e")]
    model = save("m.json", {"version": 1, "stages": stages})
    hmax("extract", "photos", "-o", "g.npz", "--layers", "c2,p", *model)
    assert np.array_equal(np.load("g.npz")["c2"], expected)


@pytest.mark.parametrize("preset", ["colour-so", "colour-do", "multipath"])
def test_colour_presets_tell_apart_discs_of_one_grey(hmax, preset):
    Path("photos").mkdir()
    for name, colour in (("red", (255, 0, 0)), ("green", (0, 130, 0))):
        picture = Image.new("RGB", (64, 64), (128, 128, 128))
        ImageDraw.Draw(picture).ellipse((16, 16, 48, 48), colour)
        picture.save(f"photos/{name}.png")
    grey = features(hmax, "--model", "serre2007")
    assert np.array_equal(grey[0], grey[1])
    red, green = features(hmax, "--model", preset)
    assert np.linalg.norm(red - green) > 0.02 * np.linalg.norm(red)


@pytest.mark.parametrize(
    "example", sorted((ROOT / "configs/examples").glob("*.json")), ids=lambda p: p.stem
)
def test_the_examples_run(hmax, example):
    picture = ROOT / "data/samples/cat.jpg"
    options = ["--model", example, "--resize", 200]
    if "learn" in example.read_text():
        hmax("learn", ROOT / "data/samples/coffee.jpg", "-o", "d.npz", "--count", 20, *options)
        options += ["--dictionary", "d.npz"]
    result = hmax("extract", picture, "-o", "f.npz", *options)
    assert "warning" not in result.stderr
    stored = np.load("f.npz")
    assert stored[list(stages_of(hmax, example))[-1]].std() > 0
