"""Labels from a table, when features are extracted and afterwards."""

import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from stimuli import pictures, read, save_folder, save_video

NAMES = ["a/01.png", "a/02.png", "b/03.png", "b/04.png"]
TABLE = "file,animate,category\n03.png,1,big cat\n01.png,0,tool\n04.png,1,dog\n02.png,0,toy\n"
CATEGORIES = ["tool", "toy", "big cat", "dog"]


@pytest.fixture
def labelled(hmax):
    save_folder("set", pictures(4), NAMES)

    def run(table, *options, inputs=("set",), encoding="utf-8", code=0):
        Path("t.csv").write_text(table, encoding)
        if code == 2:
            return hmax(
                "extract", *inputs, "--labels", "t.csv", *options, "-o", "f.npz", code=2
            ).stderr
        return read(hmax, *inputs, "--labels", "t.csv", *options, code=code)

    return run


@pytest.mark.parametrize(
    "table",
    [
        TABLE,
        TABLE.replace(",", ";").replace("\n", "\r\n"),
        "Stimuli of study 2\n\n" + TABLE.replace(",", "\t"),
        TABLE.replace(".png", ""),
        TABLE.replace(".png", "").replace("\n0", "\n"),
        TABLE.replace("\n03", "\nC:\\set\\b\\03").replace(",", ", "),
        TABLE.replace("file,", ","),
        "".join(f"{i or ''},{line}\n" for i, line in enumerate(TABLE.splitlines())),
        TABLE + "01.png,1,tool\n",
        "Details,,Values\n" + TABLE,
        "Stimulus,Ratings,\n" + TABLE,
        "Stimulus,Ratings,Ratings\n" + TABLE,
    ],
)
def test_rows_are_joined_by_name(labelled, table):
    found = labelled(table)
    assert found["labels"] == CATEGORIES and "warning" not in found["stderr"]


def test_a_column_can_be_chosen_and_must_be_if_it_is_unclear(labelled):
    assert labelled(TABLE, "--label-column", "Animate", encoding="utf-16")["labels"] == list("0011")
    assert "animate, kind with --label-column" in labelled(
        TABLE.replace("category", "kind"), code=2
    )
    assert 'did you mean "animate"' in labelled(TABLE, "--label-column", "animat", code=2)


def test_what_finds_no_partner_is_reported(labelled):
    found = labelled(TABLE.replace("04.png", "40.png"))
    assert found["labels"] == [*CATEGORIES[:3], ""]
    assert '1 row, such as "40.png" on line 4' in found["stderr"]
    assert "1 image, such as set/b/04.png" in found["stderr"]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (TABLE + "01.png,0,dog\n", "lines 3 and 6"),
        (TABLE.partition("\n")[2], "should be a header"),
        (TABLE.replace("\n0", "\nother"), "may name others"),
        (TABLE + "05.png,1,a,b\n", "line 6"),
        ("label\na\nb\nc\n", "has 3 below its header, for 4 images"),
        ("file\n01.png\n02.png\n03.png\n04.png\n", "no column of labels"),
        ("", "header"),
    ],
)
def test_a_table_that_cannot_be_trusted_is_refused(labelled, table, cause):
    message = labelled(table, code=2)
    assert "t.csv" in message and cause in message


def test_a_table_without_names_goes_by_position(labelled):
    assert labelled("kind\n" + "\n".join(CATEGORIES))["labels"] == CATEGORIES
    found = labelled("trial,rating,label\n1,7,a\n2,3,b\n3,3,c\n4,1,d\n")
    assert found["labels"] == list("abcd") and "warning" not in found["stderr"]


@pytest.mark.parametrize("names", ["4 3 2 1", "12 10 11 13", "S3 S1 S4 S2"])
def test_position_is_refused_where_a_column_speaks_against_it(labelled, names):
    rows = [f"{name},{label}" for name, label in zip(names.split(), "aabb", strict=True)]
    assert '"item" may name others' in labelled("\n".join(["item,label", *rows]), code=2)


def test_position_is_refused_where_folders_have_reordered_the_images(labelled):
    table = "label\n" + "\n".join(CATEGORIES)
    assert "comes before" in labelled(table, inputs=["set/b", "set/a"], code=2)
    listed = [f"set/{NAMES[i]}" for i in (3, 0, 2, 1)]
    assert labelled(table, inputs=listed)["labels"] == CATEGORIES


def test_two_columns_that_name_the_images_need_a_heading(labelled):
    rows = "01.png,02.png,a\n02.png,01.png,b\n03.png,04.png,c\n04.png,03.png,d\n"
    assert "both name the images" in labelled("left,right,label\n" + rows, code=2)
    assert labelled("foil,file,label\n" + rows)["labels"] == list("badc")


@pytest.mark.parametrize("mark", ["NA", "n/a", "NaN", "#N/A", "<NA>"])
def test_marks_of_missing_labels(labelled, mark):
    assert labelled(TABLE.replace("dog", mark))["labels"] == [*CATEGORIES[:3], ""]
    assert labelled("label\nBA\nDA\nNA\nNA\n")["labels"] == ["BA", "DA", "NA", "NA"]


def test_items_of_containers(labelled):
    with zipfile.ZipFile("x.zip", "w") as archive:
        for name in NAMES:
            archive.write(f"set/{name}", name)
    assert labelled(TABLE, inputs=["x.zip"])["labels"] == CATEGORIES
    np.save("x.npy", pictures(2))
    assert labelled("image,label\nx.npy#1,b\nx.npy#0,a\n", inputs=["x.npy"])["labels"] == ["a", "b"]
    assert labelled("image,label\n1,a\n2,b\n", inputs=["x.npy"])["labels"] == ["a", "b"]
    for name in ("run.mkv", "jump.mkv"):
        save_video(name, pictures(2), "-c:v ffv1")
    found = labelled("clip,label\njump.mkv,up\nrun.mkv,on\n", inputs=["run.mkv", "jump.mkv"])
    assert found["labels"] == ["on", "on", "up", "up"]


def test_evaluate_and_compare_relabel_as_a_new_run_would(hmax, small, photos):
    Path("t.csv").write_text("path,odd\n" + "".join(f"{p},{i % 2}\n" for i, p in enumerate(photos)))
    hmax("extract", "photos", *small, "-o", "old.npz")
    hmax("extract", "photos", *small, "--labels", "t.csv", "-o", "new.npz")
    old, new = (
        json.loads(hmax("evaluate", *arguments, "--json").stdout)
        for arguments in (["old.npz", "--labels", "t.csv"], ["new.npz"])
    )
    assert old["classes"] == ["0", "1"] and old["splits"] == new["splits"]
    hmax("compare", "old.npz", "--labels", "t.csv", "-o", "d.npz")
    np.testing.assert_array_equal(np.load("d.npz")["labels"], np.load("new.npz")["labels"])
    for i in range(2):
        hmax("extract", "photos", *small, "--shard", f"{i}/2", "-o", f"{i}.npz")
    result = hmax("evaluate", "0.npz", "--test", "1.npz", "--labels", "t.csv", "--json")
    assert json.loads(result.stdout)["classes"] == ["0", "1"] and "warning" not in result.stderr


def test_a_no_break_space_makes_no_class_and_an_empty_column_is_named(hmax):
    np.savez("f.npz", c2=np.eye(4))
    Path("t.csv").write_text("label,later\nbig cat,\nbig\u00a0cat,\ndog,\ndog,\n", encoding="utf-8")
    options = ["evaluate", "f.npz", "--labels", "t.csv"]
    assert json.loads(hmax(*options, "--json").stdout)["classes"] == ["big cat", "dog"]
    assert '"later" is empty' in hmax(*options, "--label-column", "later", code=2).stderr


def test_spellings_of_a_number(hmax):
    np.savez("f.npz", c2=np.eye(4), labels=["1", "1.0", "2.5", "2.5"])
    np.savez("g.npz", c2=np.eye(4), labels=["1.00", "1.00", "2.5", "2.5"])
    report = hmax("evaluate", "f.npz", "--test", "g.npz", "--json").stdout
    assert json.loads(report)["classes"] == ["1", "2.5"]
    np.savez("f.npz", c2=np.eye(4), labels=["1.1", "1.10"] * 2)
    assert "the same number" in hmax("evaluate", "f.npz", code=2).stderr


def test_positions_count_the_images_that_were_refused(hmax, small):
    images = pictures(6) / 255
    images[2] = np.nan
    np.save("x.npy", images)
    Path("t.csv").write_text("\n".join(["label", *"abcdef"]))
    hmax("extract", "x.npy", *small, "-o", "f.npz", code=3)
    hmax("compare", "f.npz", "--labels", "t.csv", "-o", "d.npz")
    assert np.load("d.npz")["labels"].tolist() == list("abdef")
