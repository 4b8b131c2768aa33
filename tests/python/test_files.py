"""The inputs of the command line, and features in files."""

import json
import os
import pickle
import shutil
import tarfile
from pathlib import Path

import hmax
import numpy as np
import pytest
from conftest import assert_same_bits, cli, crops, extracted
from stimuli import moving_scene, save_folder, save_video

NAMES = ["cat/1.png", "cat/2.png", "cat/10.png", "dog/1.png", "dog/2.png"]


@pytest.fixture
def photos():
    save_folder("photos", crops(5), NAMES)


def assert_as_stored(features, stored):
    assert features.provenance == json.loads(stored.pop("provenance").item())
    assert list(features.paths) == list(stored.pop("paths"))
    assert list(features.labels) == list(stored.pop("labels"))
    np.testing.assert_array_equal(features.times, stored.pop("times", None))
    assert features.keys() == list(stored)
    for name, array in stored.items():
        assert_same_bits(features[name], array)


@pytest.mark.parametrize(
    ("arguments", "images", "keywords"),
    [
        ("photos --layers c1,c2 --matches", "photos", {"layers": ["c1", "c2"], "matches": True}),
        ("photos/dog photos/cat/1.png", [Path("photos/dog"), "photos/cat/1.png"], {}),
        ("photos/dog photos/cat", np.array(["photos/dog", "photos/cat"]), {}),
        ("--list list.txt", (), {"list": "list.txt"}),
        ("backwards.tar.gz", "backwards.tar.gz", {}),
        ("two.npz --dataset b", "two.npz", {"dataset": "b"}),
        (
            "movie.mkv photos --fps 10 --resize 40",
            ["movie.mkv", "photos"],
            {"fps": 10, "resize": 40},
        ),
        ("movie.mkv --average 0.1", "movie.mkv", {"average": 0.1}),
        (". --frames all --resize 40x40", ".", {"frames": "all", "resize": (40, 40)}),
        (
            "photos --labels t.csv --label-column b",
            "photos",
            {"labels": "t.csv", "label_column": "b"},
        ),
        (
            "photos --crop 32x36+2+1 --resize 60x40 --fit pad --background 0.2 --range 10,200",
            "photos",
            {
                "crop": "32x36+2+1",
                "resize": "60x40",
                "fit": "pad",
                "background": 0.2,
                "range": (10, 200),
            },
        ),
    ],
)
@pytest.mark.filterwarnings("ignore:.*out of range")
def test_files_give_all_that_the_program_writes(small, photos, arguments, images, keywords):
    Path("list.txt").write_text("photos/dog/2.png\tpet\nphotos/cat/1.png\twild\n")
    Path("t.csv").write_text("file,a,b\n" + "".join(f"{name},x,{len(name)}\n" for name in NAMES))
    np.savez("two.npz", a=crops(2), b=crops(4))
    save_video("movie.mkv", moving_scene(9), "-c:v ffv1")
    with tarfile.open("backwards.tar.gz", "w:gz") as archive:
        for name in reversed(NAMES):
            archive.add(f"photos/{name}", name)
    assert_as_stored(small.extract(images, **keywords), extracted(arguments))


def test_a_bad_file_is_named_and_left_out(small, photos):
    Path("photos/cat/2.png").write_bytes(b"no picture")
    with pytest.warns(hmax.HmaxWarning, match="refused photos/cat/2.png: "):
        features = small.extract("photos", ["c1", "c2"], matches=True)
        relabelled = small.extract("photos", labels=list("abcde"))
    assert_as_stored(features, extracted("photos --layers c1,c2 --matches", code=3))
    assert list(features.refused) == ["photos/cat/2.png"]
    assert list(relabelled.labels) == list("acde")
    with pytest.raises(hmax.ImageError, match="photos/cat/2.png: "):
        small("photos")
    with pytest.raises(hmax.Error, match="no image could be used"), pytest.warns(hmax.HmaxWarning):
        small.extract("photos/cat/2.png")


def test_names_that_are_not_utf8(small, photos):
    name = os.fsdecode(b"photos/cat/k\xe4tze.png")
    shutil.copy("photos/cat/1.png", name)
    features = small.extract(name)
    features.save("f.npz")
    assert list(features.paths) == list(np.load("f.npz")["paths"]) == [name]


@pytest.mark.parametrize("extension", ["npz", "mat", "h5", "npy", "csv", "libsvm"])
def test_a_saved_file_is_the_programs_own_and_loads_again(small, photos, extension):
    matches = extension in ("npz", "mat", "h5")
    arguments = "photos --layers c1,c2" + " --matches" * matches
    small.extract("photos", "c1,c2", matches=matches).save(f"f.{extension}")
    assert "up to date" in cli(f"extract {arguments} --model small.json -o f.{extension}").stderr
    loaded = pickle.loads(pickle.dumps(hmax.load(f"f.{extension}")))
    assert_as_stored(loaded, extracted(arguments))
    assert loaded.layers == ["c1", "c2"] and len(loaded) == 5


def test_saving_replaces_only_the_same_features_unasked(small):
    images = crops(6)
    small.extract(images[:4]).save("f.npz")
    small.extract(images[:4]).save("f.npz")
    np.savez("mine.npz", notes=[1, 2])
    for features, name in [
        (small.extract(images[2:]), "f.npz"),
        (small.extract(images[:4], resize=44), "f.npz"),
        (small.extract(images), "mine.npz"),
    ]:
        before = Path(name).read_bytes()
        with pytest.raises(hmax.UsageError, match=f"{name} exists.*force=True"):
            features.save(name)
        assert Path(name).read_bytes() == before
    features.save("f.npz", force=True)
    assert len(hmax.load("f.npz")) == 6


def test_saving_spares_the_stack_that_they_came_from(small):
    np.save("stack.npy", crops(4))
    with pytest.raises(hmax.UsageError, match="would replace an input"):
        small.extract("stack.npy").save("stack.npy", force=True)


def test_features_that_were_changed_in_place_lose_their_provenance(small):
    features = small.extract(crops(6), "c1,c2", matches=True, labels=[0, 1] * 3)
    features.bands("c2")[0] -= 1
    with pytest.warns(hmax.HmaxWarning, match="c2 was changed in place"):
        features.save("f.npz")
    with pytest.warns(hmax.HmaxWarning):
        classifier = hmax.train(features)
    assert_same_bits(np.load("f.npz")["c2"], features["c2"])
    assert "hmax_version" not in np.load("f.npz")["provenance"].item()
    assert classifier.provenance["layer"] == "c2"
    with pytest.raises(hmax.UsageError, match="takes no images"):
        classifier.predict(crops(1))
    with pytest.raises(ValueError, match="read-only"):
        features.labels[0] = "a longer label"


def test_arrays_of_two_runs_are_not_taken_for_the_same_images(small):
    images = crops(24)
    small.extract(images[:12], labels=[0, 1] * 6).save("train.npz")
    small.extract(images[12:], labels=[0, 1] * 6).save("test.npz")
    assert "warning" not in cli("evaluate train.npz --test test.npz").stderr
    small.learn(images).extract(images, labels=[0, 1] * 12).save("leaky.npz")
    assert "cannot be checked" in cli("evaluate leaky.npz").stderr


def test_another_programs_features_load_and_save():
    np.savez("theirs.npz", X=np.eye(3), y=[1, 2, 1])
    features = hmax.load("theirs.npz")
    features.save("ours.csv")
    assert_same_bits(hmax.load("ours.csv")["X"], np.eye(3, dtype=np.float32))
    assert list(features.labels) == ["1", "2", "1"] and features.provenance == {}
    with pytest.raises(hmax.UsageError, match="bands of X"):
        features.bands("X")


def test_bands_are_views_and_columns_name_their_places(small, photos):
    features = small.extract("photos/cat/1.png", "c1")
    cli("layers photos/cat/1.png --model small.json --layers c1 -o layers.npz")
    bands = features.bands("c1")
    assert len(bands) == len(np.load("layers.npz")) - 1 > 1
    for number, band in enumerate(bands):
        assert_same_bits(band[0], np.load("layers.npz")[f"c1/band{number}"])
        assert np.shares_memory(band, features["c1"])
    features.save("f.npz")
    table = np.genfromtxt(
        cli("info f.npz --columns").stdout.splitlines(), delimiter=",", names=True
    )
    for name, column in features.columns("c1").items():
        np.testing.assert_array_equal(column, table[name])


def test_extract_to_writes_shards_that_the_program_merges(small, photos):
    rows = [small.extract_to(f"part{i}.h5", "photos", shard=(i, 2)) for i in range(2)]
    cli("merge part0.h5 part1.h5 -o all.npz")
    assert rows == [2, 3]
    assert_as_stored(hmax.load("all.npz"), extracted("photos"))


def test_to_rsatoolbox_gives_the_distances_of_the_program(small, photos):
    import rsatoolbox

    features = small.extract("photos", "c1,c2")
    features.save("f.npz")
    cli("compare f.npz --layer c1 -o distances.h5")
    theirs = rsatoolbox.rdm.load_rdm("distances.h5")
    ours = rsatoolbox.rdm.calc_rdm(features.to_rsatoolbox("c1"), "correlation")
    np.testing.assert_allclose(ours.dissimilarities, theirs.dissimilarities, atol=1e-6)
    for descriptor in ("paths", "labels"):
        assert list(ours.pattern_descriptors[descriptor]) == list(
            theirs.pattern_descriptors[descriptor]
        )
