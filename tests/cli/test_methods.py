"""hmax info --methods."""

import json
import re
from pathlib import Path

import pytest
from conftest import PRESETS, ROOT
from stimuli import pictures, save_video

CITED = {
    "standard": "Serre et al., 2007",
    "colour-do": "Zhang et al., 2012",
    "gabor-jet": "Lades et al., 1993; Margalit et al., 2016",
    "gabor-pyramid": "Kay et al., 2008",
    "gist": "Oliva and Torralba, 2001",
    "mutch2008": "Mutch and Lowe, 2008",
    "riesenhuber1999": "Riesenhuber and Poggio, 1999",
}


def methods_of(hmax, *arguments):
    hmax("extract", *arguments, "--force", "-o", "f.npz")
    return json.loads(hmax("info", "f.npz", "--methods", "--json").stdout)


@pytest.mark.parametrize("preset", PRESETS)
def test_every_preset_is_described_and_cited(hmax, draw, preset):
    found = methods_of(hmax, draw("x.png", 70, 70), "--model", preset)
    paragraph, bibtex = found["methods"], found["bibtex"]
    assert hmax("--version").stdout.strip() in paragraph
    assert (
        f'using the preset "{preset}"' + (f" ({CITED[preset]})" if preset in CITED else "")
        in paragraph
    )
    model = json.loads(hmax("info", preset, "--json").stdout)
    assert all(f"Stage {stage['name']}" in paragraph for stage in model["stages"])
    keys = re.findall(r"^@\w+\{(\w+),$", bibtex, re.MULTILINE)
    assert len(set(keys)) == len(model.get("citations", [])) + 1
    assert bibtex.count("{") == bibtex.count("}") and "#" not in paragraph


def test_whatever_changes_the_values_changes_the_paragraph(hmax, small, draw):
    changes = """c0.scales=6 c0.factor=1.2 c0.address=zero c0.keep_range=true c0.antialias=true
        s1.gabor.sigma=2 s1.gabor.aspect=0 s1.gabor.phase=90 s1.gabor.disc=false s1.epsilon=0.1
        s1.address=mirror s1.inhibit=0.5 s1.dilation=2 c1.step=2 c1.layout=cover c1.power=0.5
        c1.reduction=mean s2.sigma=2 s2.sparse=true c2.grids=2 c2.offset=1 input.resize=40
        input.crop=30x30+1+2 input.range=0,300 input.background=0 c0.scales=4""".split()
    command = [draw("x.png", 40, 40), *small]
    paragraphs = {methods_of(hmax, *command, "--set", one)["methods"] for one in changes}
    assert len(paragraphs) == len(changes)


def test_the_dictionary_and_the_sampling_are_told(hmax, photos):
    hmax("learn", "photos", "--count", 40, "--sizes", 4, "--seed", 7, "-o", "mine.npz")
    save_video("x.mov", pictures(10), "-c:v png")
    found = methods_of(hmax, "x.mov", "--dictionary", "mine.npz", "--fps", 10, "--average", 0.2)
    for part in [
        'a changed form of the preset "standard"',
        "40 prototypes from the file mine.npz",
        "of side 4 from 11 images with seed 7",
        "10 frames per second",
        "intervals of 0.2 s",
        "for 2 intervals",
    ]:
        assert part in found["methods"]


def test_a_model_may_carry_citations_which_do_not_decide_its_values(hmax, draw):
    work = {"author": "Author, A.", "title": "On images", "year": "2020"}
    Path("mine.json").write_text(json.dumps({"extends": "pixels", "citations": [work]}))
    found = methods_of(hmax, draw("x.png"), "--model", "mine.json")
    assert "(Author, 2020)" in found["methods"] and "@misc{author2020," in found["bibtex"]
    assert "up to date" in hmax("extract", "x.png", "--model", "pixels", "-o", "f.npz").stderr


def test_features_of_an_earlier_version_are_told_as_its_own(hmax):
    printed = hmax("info", ROOT / "tests/data/compat/detector_features.npz", "--methods").stdout
    assert 'with hmax 1.0.0, using the preset "detector"' in printed
