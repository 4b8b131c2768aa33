"""Without --force, hmax replaces only a result of its own."""

import json
import os
import resource
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.io
from PIL import Image

# Each takes its output's name last.
WRITERS = {
    "compare f.npz -o": ["csv", "npy", "npz", "mat", "h5", "png"],
    "compare f.npz --top 2 -o": ["csv"],
    "evaluate f.npz --confusion": ["png"],
    "train f.npz -o": ["npz"],
    "predict c.npz photos -o": ["csv"],
    "filters --model small.json --stage s1 -o": ["npz", "mat", "txt", "png"],
    "layers photos/cat/1.png --model small.json -o": ["npz", "txt", "png"],
}
QUICK = [f"{command} out.{kind}" for command, kinds in WRITERS.items() for kind in kinds]
COSTLY = [
    "extract photos --model small.json -o out.h5",
    "merge f.npz -o out.csv",
    "filters small.npz -o out.mat",
    "learn photos --model small.json --count 4 --sizes 2 -o out.npz",
]


@pytest.fixture
def study(hmax, small, photos):
    hmax("extract", "photos", *small, "-o", "f.npz")
    hmax("train", "f.npz", "-o", "c.npz")


def save_own_data(path):
    stack = np.random.default_rng(0).integers(0, 256, (5, 32, 32), np.uint8)
    if path.suffix == ".h5":
        with h5py.File(path, "w") as file:
            file["images"] = stack
    else:
        {
            ".npy": lambda: np.save(path, stack),
            ".npz": lambda: np.savez(path, images=stack),
            ".mat": lambda: scipy.io.savemat(path, {"images": stack.transpose(1, 2, 0)}),
            ".png": lambda: Image.fromarray(stack[0]).save(path),
            ".csv": lambda: path.write_text("file,rating\n1.png,3\n"),
            ".txt": lambda: path.write_text("Notes from the scanner\n"),
        }[path.suffix]()
    return path.read_bytes()


def files_here():
    return {path.name: path.read_bytes() for path in Path().iterdir() if path.is_file()}


@pytest.mark.parametrize("command", QUICK + COSTLY)
def test_only_force_replaces_what_hmax_did_not_write(hmax, study, command):
    output = Path(command.split()[-1])
    theirs = save_own_data(output)
    before = files_here()
    message = hmax(*command.split(), code=2).stderr
    assert f"{output} exists, and " in message and "--force replaces it" in message
    assert files_here() == before
    hmax(*command.split(), "--force")
    assert output.read_bytes() != theirs
    hmax(*command.split())  # It is now a result of its own,
    output.write_bytes(b"")
    hmax(*command.split())  # and now empty.
    assert output.stat().st_size > 0


@pytest.mark.parametrize("kind", ["h5", "npz", "npy", "mat"])
def test_the_stack_behind_the_features_outlasts_a_move_and_force(hmax, small, tmp_path, kind):
    Path("here").mkdir()
    stack = save_own_data(Path(f"here/stimuli.{kind}"))
    hmax("extract", f"stimuli.{kind}", "--model", "../small.json", "-o", "f.npz", cwd="here")
    command = ["compare", "f.npz", "-o", f"stimuli.{kind}"]
    assert "replace an input" in hmax(*command, "--force", code=2, cwd="here").stderr
    os.rename("here", "there")
    assert "not known to be a result" in hmax(*command, code=2, cwd="there").stderr
    assert Path(f"there/stimuli.{kind}").read_bytes() == stack


def test_train_spares_the_dictionary_that_it_reads(hmax, study):
    shutil.copy("small.npz", "d.npz")
    for output, options in (("small.npz", []), ("d.npz", ["--dictionary", "d.npz"])):
        result = hmax("train", "f.npz", *options, "-o", output, "--force", code=2)
        assert "replace an input" in result.stderr
    assert "shapes" in np.load("d.npz") and "shapes" in np.load("small.npz")


def test_a_result_that_was_edited_is_kept(hmax, study):
    predict = "predict c.npz photos -o p.csv".split()
    hmax(*predict)
    Path("p.csv").write_text(Path("p.csv").read_text().replace("\n", ",checked\n"))
    assert "has changed since hmax wrote it" in hmax(*predict, code=2).stderr
    draw = "filters --stage s1 -o g.png".split()
    hmax(*draw)
    Image.open("g.png").rotate(90).save("g.png")
    assert "not known to be a result" in hmax(*draw, code=2).stderr


def test_a_result_to_which_data_was_added_is_kept(hmax, study):
    for name in ("d.h5", "d.mat"):
        hmax("compare", "f.npz", "-o", name)
    with h5py.File("d.h5", "a") as file:
        file["brain"] = np.eye(11)
    stored = {key: value for key, value in scipy.io.loadmat("d.mat").items() if key[0] != "_"}
    scipy.io.savemat("d.mat", stored | {"brain": np.eye(11)})
    for name in ("d.h5", "d.mat"):
        assert "did not write, brain" in hmax("compare", "f.npz", "-o", name, code=2).stderr


def test_a_classifier_to_which_data_was_added_is_kept(hmax, study):
    train = "train f.npz -o c.npz".split()
    np.savez("c.npz", **dict(np.load("c.npz")), ratings=np.arange(11))
    assert "did not write, ratings" in hmax(*train, code=2).stderr
    assert "ratings" in np.load("c.npz")
    hmax(*train, "--force")
    assert "ratings" not in np.load("c.npz")


def test_a_classifier_with_a_learned_dictionary_gives_way_to_another(hmax, small, photos):
    model = [*small, "--set", "s2.response=normalized_dot", "--set", "s2.whiten=true"]
    hmax("learn", "photos", *model, "--count", "4", "--sizes", "2", "-o", "d.npz")
    hmax("extract", "photos", *model, "--dictionary", "d.npz", "-o", "f.npz")
    for _ in range(2):
        hmax("train", "f.npz", "-o", "c.npz")
    names = " ".join(np.load("c.npz"))
    assert all(f"__{part}" in names for part in ("origins", "sources", "provenance", "whitening"))


@pytest.mark.parametrize("command", ["compare f.npz -o d.csv", "merge f.npz -o d.csv"])
def test_another_programs_file_is_no_sidecar(hmax, study, command):
    Path("d.csv.json").write_text('{"subjects": 12}')
    assert "d.csv.json exists" in hmax(*command.split(), code=2).stderr
    assert json.loads(Path("d.csv.json").read_text()) == {"subjects": 12}
    assert not Path("d.csv").exists()


def test_an_output_and_its_sidecar_change_together(hmax, study):
    hmax("compare", "f.npz", "-o", "d.npy")
    before = files_here()
    limit = len(before["d.npy"]) + 100  # Room for the matrix, but not for its sidecar.
    assert limit < len(before["d.npy.json"])
    failed = hmax(
        *"compare f.npz --metric cosine -o d.npy".split(),
        code=1,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
    )
    assert "d.npy.json" in failed.stderr and files_here() == before


def test_a_sidecar_does_not_outlive_its_file(hmax, small):
    hmax("filters", *small, "--stage", "s1", "-o", "filters.txt")
    assert Path("filters.txt.json").exists()
    hmax("filters", *small, "-o", "filters.txt")
    assert not Path("filters.txt.json").exists()
    hmax("filters", *small, "--stage", "s1", "-o", "filters.txt", code=2)
