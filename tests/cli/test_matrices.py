"""compare --against: other programs' matrices, and how their rows meet the images."""

import csv
import json
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.io
from scipy.spatial.distance import pdist, squareform
from scipy.stats import spearmanr

RANDOM = np.random.default_rng(3)
VALUES = RANDOM.random((7, 20)).astype(np.float32)
OURS = pdist(VALUES, "correlation")
SUBJECTS = OURS + 0.2 * RANDOM.random((3, 21))
MATRIX = squareform(SUBJECTS[0])
PATHS = [f"set/{folder}/im{i:02}.png" for i, folder in enumerate("aaabbbb", 1)]
ORDER = [3, 0, 6, 4, 1, 2, 5]
SHUFFLED = MATRIX[np.ix_(ORDER, ORDER)]


def rho(pairs):
    return pytest.approx(spearmanr(OURS, pairs, nan_policy="omit")[0], abs=1e-6)


@pytest.fixture
def against(hmax):
    """The correlations of x.npz with a file, and the warnings."""
    np.savez("x.npz", c2=VALUES, paths=PATHS)

    def compare(file, *options, features="x.npz"):
        result = hmax("compare", features, "--against", file, "--json", *options)
        report = json.loads(result.stdout)
        assert all(warning in result.stderr for warning in report["warnings"])
        return report["correlations"], " ".join(report["warnings"])

    return compare


def write_table(rows, name="m.csv", **dialect):
    with open(name, "w", newline="") as file:
        csv.writer(file, **dialect).writerows(rows)
    return name


def named(names, matrix=SHUFFLED, corner=""):
    return [[corner, *names], *([name, *row] for name, row in zip(names, matrix, strict=True))]


@pytest.mark.parametrize(
    ("name", "figure", "paired_by", "warning"),
    [
        ("unnamed.csv", 0.917787, "position", ""),
        ("names_in_stimuli.npz", 0.917787, "names", ""),
        ("rdm_struct.mat", 0.917787, "position", ""),
        ("subjects.npz", 0.919895, "position", ""),
        ("missing_pair.csv", 0.914024, "position", ""),
        ("v73_python.mat", 0.917787, "position", ""),
        ("char_matrix_names.mat", 0.917787, "names", ""),
        ("triangle_ragged.txt", 0.917787, "position", ""),
    ],
)
def test_reported_matrices(against, cases, name, figure, paired_by, warning):
    found, warnings = against(cases / "reports" / name, features=cases / "reports/features.npz")
    assert found[-1]["spearman"] == pytest.approx(figure, abs=1e-6)
    assert found[-1]["paired_by"] == paired_by
    assert warning in warnings and bool(warning) == bool(warnings)


@pytest.mark.parametrize(
    ("features", "name", "message"),
    [
        ("reports/features_less_one.npz", "reports/unnamed.csv", "10 x 10 values, but 9 images"),
        ("reports/features.npz", "reports/names_one_typo.csv", '"o9.png"'),
        ("formats/ref.npz", "formats/D_string_paths.mat", "cellstr"),
        ("formats/ref.npz", "formats/D_ansi.csv", "save the file as UTF-8"),
        ("runs/csv/sh.npz", "runs/csv/r.csv", "--match names or --match position"),
    ],
)
def test_reported_matrices_that_are_ambiguous(hmax, cases, features, name, message):
    result = hmax("compare", cases / features, "--against", cases / name, code=2)
    assert message in result.stderr and name in result.stderr and not result.stdout


def test_reported_matrices_that_equal_plain_ones(against, cases):
    def figure(name, features="formats/ref.npz", *options):
        return against(cases / name, *options, features=cases / features)[0][0]["spearman"]

    plain = figure("formats/D.npy")
    for name in ("D_hdr.csv", "D_named.csv", "D_tril.txt", "D_tril_trailing.txt"):
        assert figure("formats/" + name) == plain
    subset = figure("reports/named_superset.csv", "reports/features_less_one.npz")
    assert subset == pytest.approx(0.904247, abs=1e-6)
    by_position = figure("runs/csv/r.csv", "runs/csv/sh.npz", "--match", "position")
    assert by_position == figure("runs/csv/plain.csv", "runs/csv/sh.npz", "--match", "position")
    assert by_position != figure("runs/csv/r.csv", "runs/csv/sh.npz", "--match", "names")


@pytest.mark.parametrize(
    "spelling",
    [r"C:\lab\{folder}\im{i:02}.png", "im{i}", "IM{i:03}.JPG", " ./set/{folder}/im{i:02}.png "],
)
def test_names_as_people_write_them(against, spelling):
    names = [spelling.format(folder="aaabbbb"[i], i=i + 1) for i in ORDER]
    [found], warnings = against(write_table(named(names)))
    assert (found["spearman"], found["paired_by"], warnings) == (rho(SUBJECTS[0]), "names", "")


@pytest.mark.parametrize("step", [1, 0.5])
def test_numbers_with_points_as_names(against, step):
    np.savez("x.npz", c2=VALUES, paths=[f"{i * step}.png" for i in range(7)])
    [found], _ = against(write_table(named([float(i * step) for i in ORDER], corner="level")))
    assert (found["spearman"], found["paired_by"]) == (rho(SUBJECTS[0]), "names")


def test_folders_tell_equal_file_names_apart(hmax, against):
    paths = [f"/data/{'ab'[i // 4]}/{i % 4}.png" for i in range(7)]
    np.savez("x.npz", c2=VALUES, paths=paths)
    [found], _ = against(write_table(named([paths[i][6:] for i in ORDER])))
    assert found["spearman"] == rho(SUBJECTS[0])
    write_table(named([paths[i][8:] for i in ORDER]))
    assert "no name of its own" in hmax("compare", "x.npz", "--against", "m.csv", code=2).stderr


def triangle(keep, matrix=MATRIX):
    return [
        [value if keep(i, j) else "" for j, value in enumerate(row)] for i, row in enumerate(matrix)
    ]


NAMES = [Path(PATHS[i]).name for i in ORDER]
LAYOUTS = {
    "title": [["Subject 1", "left"], [], [""] * 8, *named(NAMES)],
    "title above numbers": [["IT"], *MATRIX],
    "margin": [["", *row] for row in named(NAMES, corner="image")],
    "header without a corner": [NAMES, *named(NAMES)[1:]],
    "first column alone": named(NAMES)[1:],
    "comment": [["# " + NAMES[0], *NAMES[1:]], *SHUFFLED],
    "columns in another order": [
        ["", *sorted(NAMES)],
        *([n, *MATRIX[i]] for n, i in zip(NAMES, ORDER, strict=True)),
    ],
    "header over row numbers": [["", *NAMES], *([i, *row] for i, row in enumerate(SHUFFLED))],
    "pandas": named(range(7), MATRIX),
    "pandas without its index": [range(7), *MATRIX],
    "pandas vector": [["", 0], *enumerate(SUBJECTS[0])],
    "R": [["", *(f"V{i + 1}" for i in range(7))], *([i + 1, *row] for i, row in enumerate(MATRIX))],
    "R vector": [["", "x"], *enumerate(SUBJECTS[0], 1)],
    "empty diagonal": triangle(lambda i, j: i != j),
    "lower": triangle(lambda i, j: j <= i),
    "lower without diagonal": triangle(lambda i, j: j < i),
    "upper": triangle(lambda i, j: j >= i),
    "upper without diagonal": triangle(lambda i, j: j > i),
    "named lower": named(NAMES, triangle(lambda i, j: j < i, SHUFFLED)),
    "named upper": named(NAMES, triangle(lambda i, j: j > i, SHUFFLED)),
    "R's dist": [["", *NAMES[:-1]], *([n, *SHUFFLED[i, :i]] for i, n in enumerate(NAMES) if i)],
    "MATLAB's headings": [[name.replace(".", "_") for name in NAMES], *SHUFFLED],
    "ragged lower": [row[:i] for i, row in enumerate(MATRIX)],
    "ragged upper": [row[i + 1 :] for i, row in enumerate(MATRIX)],
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts_of_a_table(against, layout):
    for delimiter in ",;\t":
        [found], warnings = against(write_table(LAYOUTS[layout], delimiter=delimiter))
        assert (found["spearman"], warnings) == (rho(SUBJECTS[0]), "")


@pytest.mark.parametrize("layout", [name for name in LAYOUTS if "named" not in name])
def test_no_layout_is_bent_to_fit_another_number_of_images(hmax, layout):
    write_table(LAYOUTS[layout])
    for count in (6, 8):
        np.savez(
            "x.npz", c2=RANDOM.random((count, 5)), paths=[f"{c}.png" for c in "stuvwxyz"[:count]]
        )
        assert "m.csv" in hmax("compare", "x.npz", "--against", "m.csv", code=2).stderr


def test_ranks_are_not_taken_for_names(hmax, against):
    ranks = squareform(SUBJECTS[0].argsort().argsort() + 1)
    for rows in (ranks, triangle(lambda i, j: i != j, ranks)):
        assert against(write_table(rows))[0][0]["spearman"] == rho(SUBJECTS[0])
        np.savez("six.npz", c2=VALUES[:6])
        hmax("compare", "six.npz", "--against", "m.csv", code=2)


def test_match_settles_names_that_fit_in_part(hmax, against):
    write_table(named([*map(Path, PATHS[:6]), "misspelt"], MATRIX))
    for options in ([], ["--match", "names"]):
        errors = hmax("compare", "x.npz", "--against", "m.csv", *options, code=2).stderr
        assert PATHS[6] in errors and "misspelt" in errors
    assert against("m.csv", "--match", "position")[0][0]["spearman"] == rho(SUBJECTS[0])

    write_table(named(PATHS[:5], MATRIX[:5, :5]))
    assert "--match names" in hmax("compare", "x.npz", "--against", "m.csv", code=2).stderr
    [found], warnings = against("m.csv", "--match", "names")
    expected = spearmanr(pdist(VALUES[:5], "correlation"), squareform(MATRIX[:5, :5]))[0]
    assert found["spearman"] == pytest.approx(expected) and PATHS[5] in warnings


def test_position_is_doubted_where_folders_have_reordered_the_stimuli(hmax, against):
    np.save("m.npy", MATRIX)
    np.savez("x.npz", c2=VALUES, paths=[f"{'ab'[i // 4]}/{n}.png" for i, n in enumerate("1357246")])
    errors = hmax("compare", "x.npz", "--against", "m.npy", code=2).stderr
    assert "a/7.png comes before b/2.png" in errors
    assert against("m.npy", "--match", "position")[1] == ""


@pytest.mark.parametrize("name", ["ratings.csv", "noisy.npy", "similarity.npy", "pairs.npz"])
def test_similarities_need_their_option(hmax, against, name):
    np.savetxt("ratings.csv", 9 - MATRIX, delimiter=",")
    np.save("noisy.npy", -MATRIX - np.eye(7) * np.median(MATRIX) * 0.8 + 5)
    np.save("similarity.npy", -SUBJECTS[0])
    np.savez("pairs.npz", mean_sim=-SUBJECTS[0])
    assert "--similarity" in hmax("compare", "x.npz", "--against", name, code=2).stderr
    assert against(name, "--similarity")[0][0]["spearman"] == rho(SUBJECTS[0])


def test_distances_may_be_negative_or_have_a_misleading_name(against):
    np.save("crossnobis.npy", squareform(SUBJECTS[0] - SUBJECTS[0].mean() - 0.05))
    np.save("similarity_task.npy", MATRIX)
    np.save("dissimilarities.npy", SUBJECTS[0])
    for name in ("crossnobis.npy", "similarity_task.npy", "dissimilarities.npy"):
        assert against(name)[0][0]["spearman"] == rho(SUBJECTS[0])


def test_names_in_attributes_and_records(hmax, against):
    for name in ("attribute.h5", "records.h5", "index.h5"):
        with h5py.File(name, "w") as file:
            file["rdm"] = SHUFFLED
            if name == "attribute.h5":
                file.create_group("descriptors").attrs["stimulus"] = NAMES
            elif name == "records.h5":
                rows = [(1, "a", one) for one in NAMES]
                file["stimuli"] = np.array(rows, [("n", "i1"), ("kind", "S4"), ("file", "S16")])
            else:
                file["rdm"].attrs["index"] = ORDER
    for name in ("attribute.h5", "records.h5"):
        [found], _ = against(name)
        assert (found["spearman"], found["paired_by"]) == (rho(SUBJECTS[0]), "names")
    assert "--match" in hmax("compare", "x.npz", "--against", "index.h5", code=2).stderr


def test_a_blank_image_is_left_out_of_the_figure(against):
    np.savez("x.npz", c2=np.r_[VALUES[:6], np.zeros((1, 20))], paths=PATHS)
    np.save("m.npy", MATRIX)
    [found], warnings = against("m.npy")
    expected = spearmanr(pdist(VALUES[:6], "correlation"), squareform(MATRIX[:6, :6]))[0]
    assert found["spearman"] == pytest.approx(expected) and PATHS[6] in warnings


def test_stacks_give_each_matrix_and_then_their_mean(hmax, against):
    subjects = SUBJECTS.copy()
    subjects[1, 4] = np.nan
    squares = np.stack([squareform(pairs) for pairs in subjects])
    structs = np.array(
        [(m, f"s{i}", [1.0, 0, 0]) for i, m in enumerate(squares)],
        [(f, object) for f in ("RDM", "name", "color")],
    )
    cells = np.empty(3, object)
    cells[:] = list(squares)
    np.save("first.npy", squares)
    np.save("last.npy", squares.transpose(1, 2, 0))
    np.savez("vectors.npz", dissimilarities=subjects, onsets=np.arange(10.0))
    scipy.io.savemat("last.mat", {"rdms": squares.transpose(1, 2, 0)}, do_compression=True)
    scipy.io.savemat("structs.mat", {"RDMs": structs})
    scipy.io.savemat("nested.mat", {"study": {"rdms": cells, "date": "May"}})
    expected = [*map(rho, subjects), rho(np.nanmean(subjects, axis=0))]
    for name in "first.npy last.npy vectors.npz last.mat nested.mat structs.mat".split():
        found, _ = against(name)
        assert [one["spearman"] for one in found] == expected, name
        assert [(one["missing_pairs"], one["mean_of"]) for one in found[1::2]] == [
            (1, None),
            (0, 3),
        ]
    assert found[2]["matrix"] == "RDMs(3) s2"

    np.save("one.npy", MATRIX)
    lines = hmax(
        "compare", "x.npz", "--against", "one.npy", "--against", "last.mat"
    ).stdout.splitlines()
    assert [float(line.split()[2]) for line in lines] == [rho(SUBJECTS[0]), *expected]
    assert all(line.startswith("Spearman correlation: ") for line in lines)
    assert "one.npy" in lines[0] and "last.mat: rdms(:,:,2)" in lines[2] and "mean" in lines[4]


def test_variables_are_chosen_by_the_user_where_several_fit(hmax, against):
    other = squareform(SUBJECTS[1])
    scipy.io.savemat("m.mat", {"v1": MATRIX, "betas": RANDOM.random((7, 30)), "it": {"rdm": other}})
    errors = hmax("compare", "x.npz", "--against", "m.mat", code=2).stderr
    assert "v1 (7 x 7), it.rdm (7 x 7)" in errors and "--variable" in errors
    for variable, pairs in (("v1", SUBJECTS[0]), ("it", SUBJECTS[1]), ("it.rdm", SUBJECTS[1])):
        assert against("m.mat", "--variable", variable)[0][0]["spearman"] == rho(pairs)
    errors = hmax("compare", "x.npz", "--against", "m.mat", "--variable", "v2", code=2).stderr
    assert "v1" in errors


def test_pickled_names_are_not_passed_over(hmax, against):
    np.savez("m.npz", rdm=SHUFFLED, names=np.array(NAMES, object))
    assert "astype(str)" in hmax("compare", "x.npz", "--against", "m.npz", code=2).stderr


def test_names_belong_to_their_own_matrix(hmax, against):
    plain, shuffled = {"rdm": MATRIX, "names": PATHS}, {"rdm": SHUFFLED, "names": NAMES}
    table = np.array([NAMES, list("abababa")], object).T
    scipy.io.savemat("structs.mat", {"one": plain, "two": shuffled})
    scipy.io.savemat("table.mat", {"rdm": SHUFFLED, "stimuli": table})
    np.savez("flat.npz", a=MATRIX, a_names=PATHS, b=SHUFFLED, b_names=NAMES)
    for options in (
        "structs.mat --variable two",
        "table.mat",
        "flat.npz --variable b --variable b_names",
    ):
        assert against(*options.split())[0][0]["spearman"] == rho(SUBJECTS[0]), options
    both = np.array([(MATRIX, PATHS), (SHUFFLED, NAMES)], [("RDM", object), ("labels", object)])
    scipy.io.savemat("both.mat", {"RDMs": both})
    for options in ("both.mat", "flat.npz --variable b"):
        assert "orders" in hmax("compare", "x.npz", "--against", *options.split(), code=2).stderr


def test_row_numbers_of_features_and_names_in_titles_are_not_guessed_at(hmax, against):
    np.save("nameless.npy", VALUES)
    write_table(named([f"{i + 1}.png" for i in ORDER], MATRIX))
    assert "--match" in hmax("compare", "nameless.npy", "--against", "m.csv", code=2).stderr
    np.savetxt("m.txt", SHUFFLED, header=",".join(NAMES) + "\nsubject 3")
    assert "another order" in hmax("compare", "x.npz", "--against", "m.txt", code=2).stderr
    np.savetxt("m.txt", MATRIX, header=",".join(PATHS))
    assert against("m.txt")[0][0]["spearman"] == rho(SUBJECTS[0])


def test_a_struct_array_in_mat_7_3(against):
    with h5py.File("m.mat", "w", userblock_size=512) as file:

        def reference(name, values, kind):
            dataset = file.create_dataset("#refs#/" + name, data=values)
            dataset.attrs["MATLAB_class"] = np.bytes_(kind)
            return [dataset.ref]

        matrices = [reference(f"m{i}", squareform(p), "double") for i, p in enumerate(SUBJECTS)]
        names = [
            reference(f"n{i}", np.array([[ord(c)]], "u2"), "char") for i, c in enumerate("abc")
        ]
        file.create_dataset("RDMs/RDM", data=matrices, dtype=h5py.ref_dtype)
        file.create_dataset("RDMs/name", data=names, dtype=h5py.ref_dtype)
        file["RDMs"].attrs["MATLAB_class"] = np.bytes_("struct")
    with open("m.mat", "r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(116) + bytes(8) + b"\0\2IM")
    found, _ = against("m.mat")
    assert [one["spearman"] for one in found[:3]] == [*map(rho, SUBJECTS)]
    assert found[1]["matrix"] == "RDMs(2) b"
