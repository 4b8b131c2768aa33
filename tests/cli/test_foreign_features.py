"""Feature files that another program wrote, or changed."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import scipy.io
from scipy.spatial.distance import pdist, squareform

VALUES = np.random.default_rng(0).random((6, 5))
LABELS = [1, 1, 1, 20, 20, 20]


@pytest.mark.parametrize("name", ["x.npz", "x.mat"])
def test_big_endian_columns_with_numbers_for_labels(hmax, name):
    np.savez("x.npz", mine=np.asfortranarray(VALUES, ">f8"), labels=np.array(LABELS, ">i2"))
    scipy.io.savemat("x.mat", {"notes": {"seed": 1.0}, "mine": VALUES, "labels": LABELS})
    hmax("compare", name, "--layer", "mine", "-o", "d.npz")
    found = np.load("d.npz")
    np.testing.assert_allclose(found["distances"], squareform(pdist(VALUES, "correlation")), 1e-5)
    assert found["labels"].tolist() == list(map(str, LABELS))
    assert "holds distances, not features" in hmax("evaluate", "d.npz", code=2).stderr


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"c2": VALUES, "labels": LABELS[:5]}, "6 rows but 5 labels"),
        ({"c2": VALUES.ravel()}, "no [images, features] array"),
        ({"c1": VALUES[:4], "c2": VALUES}, "c1 is [4, 5], c2 is [6, 5]; choose with --layer"),
        ({"c2": VALUES[:1]}, "of several images"),
    ],
)
def test_arrays_that_do_not_fit_together(hmax, arrays, message):
    np.savez("x.npz", **arrays)
    errors = hmax("compare", "x.npz", "--top", 1, code=2).stderr
    assert "x.npz" in errors and message in errors


def drop_a_row(arrays, provenance):
    arrays.update({name: arrays[name][1:] for name in ("c2", "paths", "labels")})


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (drop_a_row, "has 10 rows, but was written with 11"),
        (lambda a, p: a.update(c2=a["c2"][:, 1:]), "not have the shape that the provenance states"),
        (lambda a, p: p.update(format_version=2), "needs a newer hmax"),
        (lambda a, p: p.pop("layers"), "damaged"),
        (lambda a, p: p["identity"].update(stages=3), "the model is malformed"),
        (lambda a, p: p["inputs"].update(shard={"index": 3, "count": 2}), "damaged"),
        (lambda a, p: p["inputs"].update(list_hash="x"), "damaged"),
    ],
)
def test_an_edited_file_is_not_merged(hmax, small, photos, change, message):
    hmax("extract", "photos", *small, "-o", "f.npz")
    arrays = dict(np.load("f.npz"))
    provenance = json.loads(arrays["provenance"].item())
    change(arrays, provenance)
    np.savez("f.npz", **arrays | {"provenance": json.dumps(provenance)})
    errors = hmax("merge", "f.npz", "-o", "g.npz", code=2).stderr
    assert "f.npz" in errors and message in errors


def test_a_matrix_that_no_longer_fits_the_file_beside_it(hmax, small, photos):
    hmax("extract", "photos", *small, "-o", "f.npy")
    np.save("f.npy", np.load("f.npy")[:, :4])
    assert "4 features, but f.npy.json states 6" in hmax("evaluate", "f.npy", code=2).stderr


def test_a_setting_of_a_later_version_is_named_as_the_difference(hmax, small, photos):
    hmax("extract", "photos", *small, "-o", "f.npy")
    beside = json.loads(Path("f.npy.json").read_text())
    beside["provenance"]["identity"]["stages"][2]["blur"] = 2
    Path("f.npy.json").write_text(json.dumps(beside))
    assert "c1.blur=2" in hmax("extract", "photos", *small, "-o", "f.npy", code=2).stderr


def distances(hmax, name, *options):
    result = hmax("compare", name, *options, "-o", "d.npy")
    return np.load("d.npy"), result.stderr


@pytest.mark.parametrize(
    "name",
    "Xy.mat scipy_lists.mat oct_char.mat extra_3d.mat oct_struct.mat extra_dict.npz f16.npy "
    "bytes_labels.npz h73.mat ml73.mat sk_default.libsvm sk_comment.libsvm".split(),
)
def test_features_as_other_programs_save_them(hmax, cases, name):
    reference = np.load(cases / "formats/ref.npz")
    found, messages = distances(hmax, cases / "formats" / name)
    np.testing.assert_allclose(found, squareform(pdist(reference["X"], "correlation")), atol=1e-6)
    assert "warning" not in messages
    names = json.loads(Path("d.npy.json").read_text())
    if name in ("scipy_lists.mat", "h73.mat", "ml73.mat"):
        assert names["paths"] == reference["paths"].tolist()
    if name in ("scipy_lists.mat", "oct_char.mat", "oct_struct.mat", "bytes_labels.npz"):
        assert names["labels"] == reference["labels"].tolist()


@pytest.mark.parametrize("name", ["ml_string_labels.mat", "ml73_string.mat"])
def test_matlab_strings_are_named_as_the_obstacle(hmax, cases, name):
    assert "cellstr" in hmax("evaluate", cases / "formats" / name, code=2).stderr
    assert "cellstr" in distances(hmax, cases / "formats" / name)[1]


@pytest.mark.parametrize("compressed", [False, True])
def test_matlab_numbers_of_every_class_among_other_variables(hmax, compressed):
    whole = np.round(100 * VALUES)
    kinds = {kind: whole.astype(kind) for kind in "i1 u1 i2 u2 i4 u4 i8 u8 f4 f8".split()}
    others = {"weights": np.ones((5, 3)), "complex": whole * 1j, "nested": {"a": {"b": [1, 2]}}}
    names = {"labels": ["é", "𝄞𝄞", "abc"] * 2}
    scipy.io.savemat("x.mat", kinds | others | names, do_compression=compressed)
    for kind in kinds:
        found, _ = distances(hmax, "x.mat", "--layer", kind, "--metric", "euclidean")
        np.testing.assert_allclose(found, squareform(pdist(whole)), rtol=1e-6)
    assert json.loads(Path("d.npy.json").read_text())["labels"] == names["labels"]
    assert "choose with --layer" in hmax("compare", "x.mat", "--top", 1, code=2).stderr


def test_sparse_files_line_up_though_they_lack_columns_at_either_end(hmax, cases):
    formats = cases / "formats"
    hmax("evaluate", formats / "sk_one.libsvm", "--test", formats / "sk_test_sparse.libsvm")
    Path("train.libsvm").write_text("1 0:1 1:5\n1 1:6\n2 2:5\n2 2:6 3:1\n")
    Path("test.libsvm").write_text('1 1:4 # "one\n2 2:4\n')
    assert "100.0%" in hmax("evaluate", "train.libsvm", "--test", "test.libsvm").stdout


def test_tables_with_other_separators_and_encodings(hmax, cases):
    expected, _ = distances(hmax, cases / "runs/csv/f.csv")
    header, *rows = (cases / "runs/csv/f.csv").read_text().splitlines()
    german = [row.replace(",", ";").replace("0.", "0,") for row in [header, *rows]]
    variants = {
        "capitals.csv": [header.upper(), ",,,,,", *rows, ",,,,,"],
        "titled.csv": ["Features; of 3 May", "", header, *rows[:3], header, *rows[3:]],
        "tabs.tsv": [row.replace(",", "\t") + "\t" for row in [header, *rows]],
        "numbered.csv": ["," + header, *(f"{i},{row}" for i, row in enumerate(rows))],
        "german.csv": german,
        "total.csv": [row.replace(",", ", ") for row in [header, *rows, "Total,,1,2,3,4"]],
    }
    for name, lines in variants.items():
        Path(name).write_text("\n".join(lines))
    for name in [*variants, *(cases / f"runs/csv/{kind}.csv" for kind in ("semi", "cr", "u16"))]:
        assert np.array_equal(distances(hmax, name)[0], expected), name


def test_an_added_column_is_no_feature(hmax, cases):
    found, messages = distances(hmax, cases / "runs/csv/two_c.csv")
    assert np.array_equal(found, distances(hmax, cases / "runs/csv/two_b.csv")[0])
    assert '"subject"' in messages
    rows = [f"{i}.png,{i * i},a," + ",".join(map(str, row)) for i, row in enumerate(VALUES)]
    Path("r.csv").write_text("\n".join(["path,age,label,V1,V2,V3,V4,V5", *rows]))
    assert "V (5 wide), unnumbered (1 wide)" in hmax("evaluate", "r.csv", code=2).stderr
    for layer, values in (("V", VALUES), ("all", np.c_[np.arange(6) ** 2, VALUES])):
        found, _ = distances(hmax, "r.csv", "--layer", layer)
        np.testing.assert_allclose(found, squareform(pdist(values, "correlation")), atol=1e-6)


@pytest.mark.parametrize("added", [["rating1", "rating2"], ["rt_0"]])
@pytest.mark.parametrize("headings", ["c2_{i}", "ori{j}_{angle}"])
def test_numbered_columns_beside_the_features(hmax, headings, added):
    values = np.random.default_rng(1).random((6, 40 + len(added)))
    names = [headings.format(i=i, j=i // 20, angle=i % 20 * 9) for i in range(40)]
    rows = [f"{i}.png," + ",".join(map(str, row)) for i, row in enumerate(values)]
    Path("t.csv").write_text("\n".join([",".join(["path", *names, *added]), *rows]))
    options = ["--layer", "ori"] if headings.startswith("ori") else []
    hmax("compare", "t.csv", "--top", 1, code=2 if options else 0)
    found, messages = distances(hmax, "t.csv", *options)
    np.testing.assert_allclose(found, squareform(pdist(values[:, :40], "correlation")), atol=1e-6)
    assert added[0] in messages


def test_shuffled_lines_do_not_take_the_labels_beside_them(hmax, small, photos):
    hmax("extract", "photos", *small, "-o", "f.libsvm")
    lines = Path("f.libsvm").read_text().splitlines(True)
    Path("f.libsvm").write_text("".join(lines[::2] + lines[1::2]))
    assert "reordered" in hmax("evaluate", "f.libsvm", code=2).stderr


def test_a_table_that_is_cut_short(hmax, cases, small, photos):
    assert "cut short" in hmax("compare", cases / "runs/csv/cut.csv", "--top", 1, code=2).stderr
    hmax("extract", "photos", *small, "-o", "f.libsvm")
    Path("f.libsvm").write_bytes(Path("f.libsvm").read_bytes()[:-17])
    assert "f.libsvm" in hmax("compare", "f.libsvm", "--top", 1, code=2).stderr
    hmax("extract", "photos", *small, "-o", "f.csv")
    Path("f.csv").write_text("".join(Path("f.csv").read_text().splitlines(True)[:-2]))
    assert "9 rows, but f.csv.json lists 11" in distances(hmax, "f.csv")[1]


def test_labels_that_only_look_different_are_one_class(hmax, cases):
    result = hmax("evaluate", cases / "runs/csv/nfd.csv", "--json")
    assert json.loads(result.stdout)["classes"] == ["café", "owl"] and "one class" in result.stderr
    np.savez("x.npz", c2=VALUES, labels=["Owl", "owl", "\u00a0fox"] * 2)
    assert "letter case" in hmax("evaluate", "x.npz", code=2).stderr
    np.savez("x.npz", c2=VALUES, labels=["Я", "я", "\u00a0fox"] * 2)
    assert json.loads(hmax("evaluate", "x.npz", "--json").stdout)["classes"] == ["fox", "Я", "я"]


@pytest.mark.parametrize("kind", ["npz", "npy", "mat", "csv", "libsvm"])
def test_labels_that_are_not_utf8_stay_apart(hmax, cases, kind):
    for folder, classes in (("latin", 3), ("latin1", 2)):
        shutil.copytree(cases / "runs" / folder, folder)
        options = ["extract", folder, "--model", cases / "runs/tiny.json", "--force"]
        hmax(*options, "-o", f"f.{kind}")
        for shard in range(2):
            hmax(*options, "--shard", f"{shard}/2", "-o", f"{shard}.{kind}")
        hmax("merge", f"0.{kind}", f"1.{kind}", "--force", "-o", "merged.libsvm")
        for name in (f"f.{kind}", "merged.libsvm"):
            assert len(json.loads(hmax("evaluate", name, "--json").stdout)["classes"]) == classes


def test_padded_numbers_are_their_own_libsvm_labels(hmax, small, draw):
    for label in ("01", "02", "10"):
        draw(f"set/{label}/a.png")
    hmax("extract", "set", *small, "-o", "f.libsvm")
    assert [line.split()[0] for line in Path("f.libsvm").read_text().splitlines()] == [
        "1",
        "2",
        "10",
    ]


def test_a_test_file_need_only_share_the_chosen_layer(hmax, cases, small, photos, draw):
    hmax("evaluate", cases / "runs/p1.npz", "--test", cases / "runs/p2.npz")
    hmax("extract", "photos", *small, "--layers", "c1,c2", "-o", "both.npz")
    draw("more/cat/1.png"), draw("more/dog/1.png")
    hmax("extract", "more", *small, "--layers", "c1", "-o", "c1.npz")
    hmax("extract", "photos", *small, "--layers", "c1", "--set", "s1.epsilon=1", "-o", "other.npz")
    hmax("evaluate", "both.npz", "--layer", "c1", "--test", "c1.npz")
    hmax("evaluate", "c1.npz", "--test", "both.npz")
    assert "s1.epsilon" in hmax("evaluate", "c1.npz", "--test", "other.npz", code=2).stderr


def test_empty_arrays_and_cells_do_not_crash(hmax, cases):
    runs = cases / "runs"
    assert "q.csv" in hmax("compare", runs / "five.npz", "--against", runs / "q.csv", code=2).stderr
    assert len(hmax("compare", runs / "zero.npz", "--top", 1).stdout.splitlines()) == 6
    hmax("compare", runs / "zero.npz", "--layer", "b", "--top", 1, code=2)
