"""Killed and sharded runs, learning and layers, over each kind of container."""

import json
import os
import resource
import subprocess
import tarfile
import zipfile
from pathlib import Path

import h5py
import numpy as np
import pytest
from conftest import PROGRAM, needs_linux
from feature_files import FORMATS, assert_same, load
from PIL import Image
from stimuli import moving_scene, pictures, read, save_folder, save_video

COUNT = 150
KINDS = ["npy", "npz", "h5", "tif", "gif", "zip", "tar", "tar.gz", "mp4"]


def make(kind, images):
    name = f"x.{kind}"
    if kind in ("npy", "npz"):
        (np.save if kind == "npy" else np.savez_compressed)(name, images)
    elif kind == "h5":
        with h5py.File(name, "w") as file:
            file.create_dataset("x", data=images, chunks=(7, 16, 16, 3), compression="gzip")
    elif kind in ("tif", "gif"):
        first, *rest = map(Image.fromarray, images if kind == "tif" else images[..., 0])
        first.save(name, save_all=True, append_images=rest)
    elif kind == "mp4":
        save_video(name, images, "-c:v libx264 -pix_fmt yuv420p -bf 3 -g 20")
    else:
        save_folder("folder", images)
        with (
            zipfile.ZipFile(name, "w")
            if kind == "zip"
            else tarfile.open(name, "w:" + kind[4:]) as file
        ):
            for i in np.random.default_rng(0).permutation(len(images)):
                (file.write if kind == "zip" else file.add)(f"folder/{i}.png", f"{i}.png")
    return [name, "--frames", "all"]


def kill_after_some_rows(hmax, *command):
    """The reference back end is slow enough to be caught."""
    with subprocess.Popen([PROGRAM, *command], stderr=subprocess.DEVNULL) as run:
        partial = Path(f"{command[-1]}.partial")
        while not partial.exists() or partial.read_bytes().count(b"reference\0") < 3:
            assert run.poll() is None
        run.kill()
    assert not Path(command[-1]).exists()


@pytest.mark.parametrize("kind", KINDS)
def test_killed_and_sharded_runs_equal_an_unbroken_one(hmax, small, kind):
    command = ["extract", *make(kind, moving_scene(COUNT)), *small, "--resize", "64"]
    command += ["--device", "reference"]
    hmax(*command, "-o", "whole.h5")
    assert "up to date" in hmax(*command, "-o", "whole.h5").stderr

    kill_after_some_rows(hmax, *command, "--threads", "1", "-o", "killed.h5")
    assert "resuming" in hmax(*command, "-o", "killed.h5").stderr
    for i in range(3):
        hmax(*command, "--shard", f"{i}/3", "-o", f"{i}.npz")
    hmax("merge", "2.npz", "0.npz", "1.npz", "-o", "merged.h5")
    for name in ("killed.h5", "merged.h5"):
        assert Path(name).read_bytes() == Path("whole.h5").read_bytes()


@pytest.mark.parametrize("kind", KINDS)
def test_a_change_of_one_image_is_noticed(hmax, small, kind):
    images = pictures(20)
    command = ["extract", *make(kind, images), *small, "-o", "f.npz"]
    hmax(*command)
    images[13] //= 2
    make(kind, images)
    assert "have changed" in hmax(*command, code=2).stderr


@pytest.mark.parametrize("kind", KINDS)
def test_learn_and_layers_see_what_they_would_in_a_folder(hmax, small, kind):
    inputs = make(kind, moving_scene(60))
    found = read(hmax, *inputs)
    save_folder("same", found["levels"].astype(np.uint8))
    learn = ["learn", *small, "--count", 9, "--sizes", "2,3"]
    hmax(*learn, *inputs, "-o", "a.npz")
    hmax(*learn, "same", "-o", "b.npz")
    np.testing.assert_array_equal(np.load("a.npz")["values"], np.load("b.npz")["values"])
    assert set(np.load("a.npz")["sources"]) <= set(found["paths"])
    for name, output in ((found["paths"][52], "a.txt"), ("same/52.png", "b.txt")):
        hmax("layers", name, *small, "--layers", "c1", "-o", output)
    assert Path("a.txt").read_text() == Path("b.txt").read_text()
    missing = hmax("layers", f"{inputs[0]}#60", *small, "-o", "c.txt", code=1).stderr
    assert "among the 60" in missing


def test_layers_asks_which_item(hmax, small):
    make("npy", pictures(4))
    assert "x.npy#0" in hmax("layers", "x.npy", *small, "-o", "a.npz", code=2).stderr


@pytest.mark.parametrize("kind", FORMATS)
def test_times_survive_every_format_and_a_merge(hmax, small, kind):
    save_folder("folder", pictures(3))
    save_video("x.mkv", pictures(3), "-c:v ffv1")
    for i in range(2):
        hmax("extract", "folder", "x.mkv", *small, "--shard", f"{i}/2", "-o", f"{i}.{kind}")
    hmax("merge", f"0.{kind}", f"1.{kind}", "-o", "merged.npz")
    hmax("extract", "folder", "x.mkv", *small, "-o", "whole.npz")
    assert_same("merged.npz", "whole.npz")
    np.testing.assert_array_equal(np.load("merged.npz")["times"], [np.nan] * 3 + [0, 0.04, 0.08])


def test_more_containers_than_files_may_be_open(hmax, small):
    images = pictures(150)
    for i, image in enumerate(images):
        np.savez(f"{i}.npz", image[None])
    inputs = [f"{i}.npz" for i in range(150)]
    few = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (100, 100))}
    hmax("extract", *inputs, *small, "-o", "f.h5", **few)
    assert "up to date" in hmax("extract", *inputs, *small, "-o", "f.h5", **few).stderr
    assert len(load("f.h5").paths) == 150


@pytest.mark.parametrize("kind", ["npy", "npz", "h5"])
@needs_linux
def test_a_stack_may_be_larger_than_the_memory(hmax, small, kind):
    images = np.broadcast_to(pictures(1).repeat(8, 1).repeat(8, 2), (400, 256, 384, 3))
    if kind == "h5":
        with h5py.File("x.h5", "w") as file:
            file["x"] = images
    else:
        (np.save if kind == "npy" else np.savez)(f"x.{kind}", images)
    command = [
        "extract",
        f"x.{kind}",
        *small,
        "--crop",
        "32x32+0+0",
        "--threads",
        "1",
        "-o",
        "f.npz",
    ]
    limit = (100 << 20,) * 2
    hmax(
        *command,
        "--device",
        "cpu",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, limit),
    )
    assert os.path.getsize(f"x.{kind}") > limit[0]
    assert json.loads(hmax("info", "f.npz", "--json").stdout)["images"] == 400
