import csv
import json
import os
import pty
import subprocess
from pathlib import Path

import numpy as np
import pytest
import scipy.io
from conftest import FOR_WINDOWS, PROGRAM, ROOT, not_on_windows
from feature_files import FORMATS, assert_same, load
from PIL import Image

PUBLISHED = ROOT / "tests/data/published"


def test_rows_are_the_published_values_of_the_right_pictures(hmax):
    names = ["coffee", "camera", "chelsea", "camera"]
    listing = "".join(f"{PUBLISHED / name}.png\t{name}\n" for name in names)
    model = ["--model", "cbcl", "--dictionary", PUBLISHED / "cbcl/dictionary.txt"]
    result = hmax("extract", "--list", "-", "-o", "f.npz", *model, input=listing)
    assert result.stdout == ""
    with np.load("f.npz") as file:
        assert file["c2"].dtype == np.float32
        assert (file["paths"].dtype.kind, file["provenance"].shape) == ("U", ())
        assert file["labels"].tolist() == names
        for row, name in zip(file["c2"], names, strict=True):
            np.testing.assert_allclose(row, np.load(PUBLISHED / f"cbcl/{name}.c2.npy"), atol=1e-4)


@pytest.mark.parametrize("kind", FORMATS)
def test_every_format_holds_the_same_floats_and_names(hmax, small, photos, kind):
    command = ["extract", "photos", *small, "--layers", "c2,c1"]
    hmax(*command, "-o", "expected.npz")
    hmax(*command, "-o", f"f.{kind}")
    assert_same(f"f.{kind}", "expected.npz")
    assert load(f"f.{kind}").paths == photos
    assert load(f"f.{kind}").labels == ["cat"] * 5 + ["dog"] * 6
    assert "up to date" in hmax(*command, "-o", f"f.{kind}").stderr
    facts = json.loads(hmax("info", f"f.{kind}", "--json").stdout)
    assert (facts["images"], facts["layers"]["c2"], facts["labels"]["dog"]) == (11, 6, 6)
    assert not [*Path().glob(".*"), *Path().glob("*.partial"), *Path().glob("*.tsv")]


@pytest.mark.parametrize("kind", FORMATS)
def test_awkward_names_stay_text(hmax, small, draw, kind):
    names = ["=1+1.png", "'=2.png", '@a,"b".png', "two\nlines.png", "grün 猫.png", "😀.png"]
    if FOR_WINDOWS:  # No name can have these there.
        names = [name.replace('"', "'").replace("\n", " ").replace("\t", " ") for name in names]
    hmax("extract", *map(draw, names), *small, "-o", f"f.{kind}")
    guarded = [f"'{name}" for name in names[:3]] + names[3:]
    assert load(f"f.{kind}").paths == (guarded if kind == "csv" else names)
    hmax("merge", f"f.{kind}", "-o", "back.npz")
    assert load("back.npz").paths == names


@not_on_windows("names are Unicode on Windows")
def test_a_name_that_is_not_utf8_still_opens_its_file(hmax, small, draw):
    draw(os.fsdecode(b"latin/caf\xe9.png"))
    for kind in FORMATS:
        hmax("extract", "latin", *small, "-o", f"f.{kind}")
        assert load(f"f.{kind}").paths[0].startswith("latin/caf")
    assert os.path.exists(load("f.npz").paths[0])


def test_whole_numbers_are_their_own_libsvm_labels(hmax, small, photos):
    listing = f"{photos[0]}\t7\n{photos[1]}\t-1\n"
    hmax("extract", "--list", "-", *small, "-o", "f.libsvm", input=listing)
    assert [line.split()[0] for line in Path("f.libsvm").read_text().splitlines()] == ["7", "-1"]


def test_provenance_tells_how_the_features_were_made(hmax, small, photos):
    arrays = dict(np.load("small.npz"))
    np.savez("d.npz", **arrays, sources=["a.png", "b.png"] * 3, provenance='{"images": ["/a.png"]}')
    settings = ["--dictionary", "d.npz", "--set", "s2.response=distance", "--device", "reference"]
    hmax("extract", "photos", *small, *settings, "-o", "f.npz")
    provenance = load("f.npz").provenance
    assert provenance["format_version"] == 1
    assert provenance["hmax_version"] in hmax("--version").stdout
    assert (provenance["device"], provenance["large_is_good"]) == ("reference", False)
    assert provenance["model"]["stages"][3]["response"] == "distance"
    assert provenance["filters"]["s2"] == {
        "hash": json.loads(hmax("info", "small.npz", "--json").stdout)["hash"],
        "count": 6,
        "provenance": {"images": ["/a.png"]},
        "sources": ["a.png", "b.png"],
    }


def test_refused_images_are_named_and_skipped(hmax, small, photos, draw):
    hmax("extract", "photos", *small, "-o", "clean.npz")
    Path("photos/cat/2b.png").write_text("not a picture")
    draw("photos/dog/7b.png", 9, 9)
    Path("photos/notes.txt").write_text("notes")
    result = hmax("extract", "photos", *small, "-o", "f.npz", code=3)
    assert "2b.png" in result.stderr and "1 file that is not an image" in result.stderr
    assert load("f.npz").paths == photos
    np.testing.assert_array_equal(load("f.npz").values, load("clean.npz").values)
    with open("f.npz.failures.tsv") as file:
        failures = list(csv.reader(file, delimiter="\t"))
    assert [path for path, _ in failures] == ["photos/cat/2b.png", "photos/dog/7b.png"]
    assert "small" in failures[1][1]


def test_a_run_without_a_single_row_fails(hmax, small):
    Path("bad.png").write_text("not a picture")
    assert "no image" in hmax("extract", "bad.png", *small, "-o", "f.npz", code=1).stderr
    assert [path.name for path in Path().glob("f.*")] == ["f.npz.failures.tsv"]


def test_rows_are_the_flattened_bands_of_hmax_layers(hmax, small, photos):
    hmax("extract", photos[3], *small, "--layers", "s1,c1", "-o", "f.npz")
    hmax("layers", photos[3], *small, "--layers", "s1,c1", "-o", "l.npz")
    hmax("layers", photos[3], *small, "--layers", "c1", "-o", "l.txt")
    rows, bands = np.load("f.npz"), np.load("l.npz")
    for stage, count in (("s1", 4), ("c1", 2)):
        flat = np.concatenate([bands[f"{stage}/band{b}"].ravel() for b in range(count)])
        np.testing.assert_array_equal(rows[stage][0], flat)
    assert bands["s1/band0"].shape == (4, 26, 26)
    blocks = [[*bands[f"c1/band{b}"].shape, *bands[f"c1/band{b}"].ravel()] for b in range(2)]
    numbers = np.array(Path("l.txt").read_text().split(), np.float32)
    np.testing.assert_array_equal(numbers, [2, *blocks[0], *blocks[1]])
    assert "c1/band1" in hmax("info", "l.npz").stdout


def test_layers_in_a_mat_file_are_height_by_width_by_depth(hmax, small, draw):
    command = ["layers", draw("x.png", 531, 45), *small, "--layers", "c0,s1,c2"]
    for name in ("l.npz", "l.mat", "l.mat"):  # It is hmax's own, and so is replaced.
        hmax(*command, "-o", name)
    stored = scipy.io.loadmat("l.mat")
    bands = {name: band for name, band in np.load("l.npz").items() if name != "provenance"}
    assert len(bands) == 9
    for name, band in bands.items():
        np.testing.assert_array_equal(stored[name.replace("/", "_")], band.transpose(1, 2, 0))
    said = hmax("info", "l.mat").stdout
    assert "height x width x depth" in said and "c0_band0: 531 x 45 x 1" in said


def test_layers_of_unlike_shapes_are_refused_before_any_work(hmax, small, draw):
    # Equally long rows, whose columns would mean different places.
    command = ["extract", draw("wide.png", 32, 48), draw("tall.png", 48, 32), *small, "-o", "f.npz"]
    message = hmax(*command, "--layers", "c1", code=2).stderr
    assert "--resize WxH" in message and "tall.png" in message
    assert not list(Path().glob("f.*"))
    hmax(*command, "--layers", "c1", "--resize", "40x40")
    assert len(load("f.npz").values) == 2


def test_crop_is_the_same_as_cropping_the_file(hmax, small, draw):
    Image.open(draw("whole.png", 50, 60)).crop((7, 3, 47, 33)).save("part.png")
    hmax("extract", "whole.png", *small, "--crop", "40x30+7+3", "-o", "a.npz")
    hmax("extract", "part.png", *small, "-o", "b.npz")
    np.testing.assert_allclose(load("a.npz").values, load("b.npz").values, atol=1e-6)


def test_matches_point_at_the_place_that_a_prototype_was_cut_from(hmax, small, draw):
    hmax("layers", draw("a.png", 60, 70), *small, "--layers", "c1", "-o", "l.npz")
    patch = np.load("l.npz")["c1/band0"][:, 5:8, 11:14]
    np.savez("d.npz", shapes=[patch.shape], values=patch.ravel())
    command = ["extract", "a.png", *small, "--dictionary", "d.npz", "--matches"]
    hmax(*command, "-o", "f.npz")
    file = np.load("f.npz")
    assert file["match_band"].dtype == np.int32 and file["match_band"].tolist() == [[0]]
    # The middle C1 cell is 3 cells on per step, pools 4 of them, and S1 trims 3 pixels.
    assert (file["match_y"].item(), file["match_x"].item()) == (6 * 3 + 4.5, 12 * 3 + 4.5)
    hmax("merge", "f.npz", "-o", "f.mat")
    hmax("merge", "f.mat", "-o", "back.npz")
    assert Path("back.npz").read_bytes() == Path("f.npz").read_bytes()
    assert ".npz" in hmax(*command, "-o", "f.csv", code=2).stderr
    assert "global pool" in hmax(*command, "--layers", "c1", "-o", "g.npz", code=2).stderr


@pytest.mark.parametrize("kind", FORMATS)
def test_a_dry_run_predicts_the_size_and_writes_nothing(hmax, small, photos, kind):
    command = ["extract", "photos", *small, "--layers", "s1", "-o", f"f.{kind}"]
    before = sorted(os.listdir())
    words = hmax(*command, "--dry-run").stdout.split()
    assert words[:2] == ["11", "images,"] and sorted(os.listdir()) == before
    assert hmax(*command, "--quiet").stderr == ""
    predicted = float(words[-2]) * {"kB": 1e3, "MB": 1e6}[words[-1]]
    assert predicted == pytest.approx(os.path.getsize(f"f.{kind}"), rel=0.15)


@pytest.mark.parametrize(
    ("output", "cause"), [("no/f.npz", "no folder"), ("f.xlsx", ".libsvm"), ("photos", "a folder")]
)
def test_an_output_that_cannot_be_written_is_found_first(hmax, small, photos, output, cause):
    assert cause in hmax("extract", "photos", *small, "-o", output, code=2).stderr


@not_on_windows("a Unix terminal is no Windows console")
def test_only_a_terminal_gets_a_progress_bar(hmax, small, draw):
    Path("list").write_text(f"{draw('a.png', 200, 200)}\n" * 5000)
    command = [PROGRAM, "extract", "--list", "list", *small, "--device", "reference", "-o", "f.npz"]
    screen, terminal = pty.openpty()
    with subprocess.Popen(command, stderr=terminal) as run:
        os.close(terminal)
        shown = b""
        while b" left" not in shown:
            shown += os.read(screen, 1000)
        run.kill()
    os.close(screen)
    assert b"/5000, " in shown and b"images/s" in shown
    Path("list").write_text("a.png\n" * 100)
    log = hmax(*command[1:], "-o", "g.npz").stderr
    assert [line[:6] for line in log.splitlines()] == ["hmax: "] * 2


def test_columns_say_where_each_feature_lies(hmax, small, draw):
    options = [draw("x.png", 40, 56), *small, "--set", "c2.grids=1,2", "--layers", "c1,c2"]
    hmax("extract", *options, "-o", "f.h5")
    hmax("layers", *options, "-o", "layers.npz")
    header, *lines = hmax("info", "f.h5", "--columns").stdout.splitlines()
    assert header == "layer,band,channel,y,x"
    bands = dict(np.load("layers.npz"))
    places = [line.split(",") for line in lines]
    values = [bands[f"{layer}/band{band}"][tuple(map(int, unit))] for layer, band, *unit in places]
    np.testing.assert_array_equal(load("f.h5").values[0], values)
