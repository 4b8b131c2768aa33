"""A rerun or a merge vouches only for rows that are right."""

import json
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
from conftest import ROOT
from stimuli import pictures, pixel_model, save_video


def change_a_value(name):
    if name.endswith(".h5"):
        with h5py.File(name, "r+") as file:
            file["c2"][1, 2] += 1e-6
    elif name.endswith(".npy"):
        np.save(name, np.load(name)[[1, 0, *range(2, len(np.load(name)))]])
    else:
        Path(name).write_bytes(Path(name).read_bytes()[:-4])


@pytest.mark.parametrize("kind", ["h5", "npy", "csv", "libsvm"])
def test_changed_values_are_noticed(hmax, small, photos, kind):
    extract = ["extract", "photos", *small]
    for shard in range(2):
        hmax(*extract, "--shard", f"{shard}/2", "-o", f"{shard}.{kind}")
    merge = ["merge", f"0.{kind}", f"1.{kind}", "-o"]
    hmax(*merge, f"f.{kind}")
    assert "up to date" in hmax(*extract, "-o", f"f.{kind}").stderr
    for name in (f"f.{kind}", f"1.{kind}"):
        change_a_value(name)
    assert "--force" in hmax(*extract, "-o", f"f.{kind}", code=2).stderr
    assert f"1.{kind}" in hmax(*merge, "g.npz", code=2).stderr and not Path("g.npz").exists()


def test_edited_features_are_not_taken_for_the_models(hmax, small, photos):
    hmax("extract", "photos", *small, "-o", "f.h5")
    change_a_value("f.h5")
    assert "no images" in hmax("train", "f.h5", "-o", "c.npz").stderr
    hmax("extract", "photos", *small, "-o", "f.csv")
    Path("f.csv").write_text(Path("f.csv").read_text().replace(",cat,", ",dog,", 1))
    assert "labels" in hmax("extract", "photos", *small, "-o", "f.csv", code=2).stderr


def as_from_version_1_1(name, gain=1):
    arrays = dict(np.load(name))
    provenance = json.loads(arrays["provenance"].item())
    del provenance["inputs"]["values_hash"]
    np.savez(name, **arrays | {"c0": gain * arrays["c0"], "provenance": json.dumps(provenance)})


@pytest.mark.parametrize("images", ["x.mkv", "x.npy"])
def test_a_row_that_an_earlier_version_may_have_got_wrong_is_computed_again(hmax, images):
    save_video("x.mkv", pictures(4), "-c:v ffv1")
    np.save("x.npy", pictures(4) / 250)
    command = ["extract", images, *pixel_model(), "-o", "f.npz"]
    for gain, code, message in ((1, 0, "up to date"), (0.93, 2, f"{images}#0 is wrong")):
        hmax(*command, "--force")
        as_from_version_1_1("f.npz", gain)
        assert message in hmax(*command, code=code).stderr
        hmax("merge", "f.npz", "--force", "-o", "merged.npz")
        assert message in hmax(*command[:-1], "merged.npz", code=code).stderr


def test_earlier_frames_do_not_join_new_ones(hmax):
    save_video("x.mkv", pictures(4), "-c:v ffv1")
    for shard in range(2):
        hmax("extract", "x.mkv", *pixel_model(), "--shard", f"{shard}/2", "-o", f"{shard}.npz")
    as_from_version_1_1("0.npz")
    assert "0.npz is from hmax 1.1" in hmax("merge", "0.npz", "1.npz", "-o", "f.npz", code=2).stderr


def test_an_interrupted_run_of_an_earlier_version_gives_true_frames(hmax, tmp_path):
    shutil.copytree(ROOT / "tests/data/compat", tmp_path, dirs_exist_ok=True)
    command = ["extract", "full_range.webm", "--model", "model.json", "--layers", "c0", "-o"]
    for name in ("frames.npz", "new.npz"):
        hmax(*command, name)
    np.testing.assert_array_equal(np.load("frames.npz")["c0"], np.load("new.npz")["c0"])
