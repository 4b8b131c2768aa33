"""What differs between systems. These tests need only NumPy and Pillow, and run on Windows too.

If HMAX_PEER names another system's program, they also pass files between the two.
"""

import json
import os
import shutil
import subprocess
import tarfile
import time
import zipfile
from pathlib import Path

import numpy as np
import pytest
from conftest import FOR_WINDOWS, PRESETS, PROGRAM, ROOT, as_typed
from feature_files import FORMATS, load
from PIL import Image

PUBLISHED = ROOT / "tests/data/published"
windows_only = pytest.mark.skipif(not FOR_WINDOWS, reason="for the Windows program")


def assert_close(found, wanted):
    assert found.shape == wanted.shape
    assert np.max(np.abs(found - wanted) / np.maximum(1, np.abs(wanted))) <= 1e-4


@pytest.mark.parametrize(
    ("preset", "folder", "dictionary", "ending"),
    [
        ("cbcl", "cbcl", "cbcl/dictionary.txt", ""),
        ("serre2007", "serre2007", "serre2007/dictionary.mat", ""),
        ("serre2007-torch", "serre2007-torch", "serre2007/dictionary.mat", ""),
        ("mutch2008-base", "mutch2008", "mutch2008/dictionary_base.txt", "_base"),
        ("mutch2008", "mutch2008", "mutch2008/dictionary_full.npz", "_full"),
        ("colour-so", "colour-so", "colour-so/dictionary.mat", ""),
        ("colour-do", "colour-do", "colour-do/dictionary.txt", ""),
        ("riesenhuber1999", "riesenhuber1999", None, ""),
    ],
)
def test_the_published_numbers(hmax, preset, folder, dictionary, ending):
    wanted = sorted((PUBLISHED / folder).glob(f"*.c2{ending}.npy"))
    names = [file.name.partition(".")[0] for file in wanted]
    for name in names:
        own = PUBLISHED / folder / f"{name}.npy"
        Image.fromarray(np.load(own if own.exists() else PUBLISHED / own.name)).save(f"{name}.png")
    options = ["--dictionary", PUBLISHED / dictionary] if dictionary else []
    hmax("extract", *(f"{name}.png" for name in names), "--model", preset, *options, "-o", "f.npz")
    assert_close(load("f.npz").values, np.stack([np.load(file) for file in wanted]))


@pytest.mark.parametrize("kind", ["npz", "npy", "csv"])
def test_names_in_any_script_and_with_spaces(hmax, small, draw, kind):
    names = [draw("Bilder für 猫/böse Katze/猫 1.png"), draw("Bilder für 猫/чай/😀.bmp")]
    output = f"Bilder für 猫/Ergebnis ü.{kind}"
    assert output in hmax("extract", "Bilder für 猫", *small, "-o", output, encoding="utf-8").stderr
    assert (load(output).paths, load(output).labels) == (names, ["böse Katze", "чай"])


@pytest.mark.parametrize("name", ["猫 ü.h5", "猫 ü.mat", "猫 ü.npz"])
def test_libraries_get_such_names_too(hmax, small, draw, name):
    with zipfile.ZipFile("für 猫.zip", "w") as archive:
        archive.write(draw("ü/猫.png"))
    shutil.copy(ROOT / "tests/data/compat/movie.mkv", "für 猫.mkv")
    hmax("extract", "für 猫.zip", "für 猫.mkv", *small, "-o", name)
    hmax("merge", name, "-o", "read.npz")
    assert load("read.npz").paths[:2] == ["für 猫.zip#ü/猫.png", "für 猫.mkv#0"]
    hmax("compare", name, "-o", "für 猫.png")
    assert min(Image.open("für 猫.png").size) > 100


@pytest.mark.parametrize("kind", [tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
def test_such_names_in_a_tar_file(hmax, small, draw, kind):
    names = ["é.png", "ü 猫.png"]
    with tarfile.open("x.tar", "w", format=kind, encoding="utf-8") as archive:
        for name in names:
            archive.add(draw(name))
        for latin in ("z\udce4.png", "z\udce9.png"):  # They are no UTF-8, and must stay apart.
            archive.add(draw("z.png"), latin)
    hmax("extract", "x.tar", *small, "-o", "f.npz")
    paths = load("f.npz").paths
    assert len(set(paths)) == 4 and {f"x.tar#{name}" for name in names} < set(paths)


@windows_only
def test_backslashes_and_drive_letters_give_rows_with_slashes(hmax, small, photos):
    hmax("extract", "photos", *small, "-o", "wanted.npz")
    Path("list.txt").write_text("".join(f"{path}\n" for path in photos).replace("/", "\\"))
    for name, inputs in {"folder": ["photos\\"], "list": ["--list", ".\\list.txt"]}.items():
        hmax("extract", *inputs, *small, "-o", f"photos\\..\\{name}.npz")
        assert load(f"{name}.npz").paths == photos
    folder = as_typed(Path("photos").resolve())
    assert folder[1:3] == ":\\"
    hmax("extract", folder, *small, "-o", f"{folder}\\whole.npz")
    whole, wanted = load("photos/whole.npz"), load("wanted.npz")
    assert whole.paths[0] == folder.replace("\\", "/") + "/cat/1.png"
    assert whole.labels == wanted.labels and np.array_equal(whole.values, wanted.values)


@windows_only
def test_the_program_expands_wildcards_in_natural_order(hmax, small, photos, draw):
    draw("photos/dog/猫.png")
    hmax("extract", "photos\\dog\\*.png", "photos/cat/?.png", *small, "-o", "f.npz")
    assert load("f.npz").paths == [*photos[5:], "photos/dog/猫.png", *photos[:5]]
    hmax("extract", "photos\\*\\1?.PNG", *small, "-o", "h.npz")
    assert load("h.npz").paths == photos[9:]
    assert "*.jpg" in hmax("extract", "photos\\*.jpg", *small, "-o", "g.npz", code=2).stderr


def test_pipes_carry_bytes_as_they_are(hmax, small, photos):
    command = [PROGRAM, "extract", "--list", "-", *small, "-o", "f.npz"]
    subprocess.run(command, input="\r\n".join(photos).encode(), check=True)
    assert load("f.npz").paths == photos
    report = subprocess.check_output([PROGRAM, "info", "f.npz", "--json"])
    assert b"\n" in report and b"\r" not in report


@pytest.fixture
def slow(small, draw):
    """A command that takes a second or so."""
    for i in range(60):
        draw(f"many/{i}.png", 200, 200)
    return ["extract", "many", *small, "--device", "reference", "--threads", "1"]


def start_and_wait_for_rows(program, command):
    run = subprocess.Popen([program, *command, "-q", "-o", "f.npz"])
    asking = [program, "info", "f.npz.partial", "--json"]
    while run.poll() is None:
        report = subprocess.run(asking, capture_output=True)
        if report.returncode == 0 and json.loads(report.stdout)["rows"] > 0:
            return run
        time.sleep(0.01)
    pytest.fail("the run ended before it could be interrupted")


def kill_midway(program, command):
    with start_and_wait_for_rows(program, command) as run:
        run.kill()
    assert not Path("f.npz").exists()


def test_a_killed_run_resumes_and_a_second_writer_is_refused(hmax, slow):
    with start_and_wait_for_rows(PROGRAM, [*slow, "--resize", "600x600"]) as run:
        refused = hmax(*slow, "-o", "f.npz", "--force", code=None)
        run.kill()
    assert refused.returncode == 1 and "another run" in refused.stderr
    Path("f.npz.partial").unlink()
    kill_midway(PROGRAM, slow)
    assert "resuming" in hmax(*slow, "-o", "f.npz").stderr
    hmax(*slow, "-o", "unbroken.npz")
    assert Path("f.npz").read_bytes() == Path("unbroken.npz").read_bytes()
    assert [path.name for path in Path().glob("*f.npz*")] == ["f.npz"]


@pytest.fixture(params=["from the peer", "to the peer"])
def programs(request, hmax):
    if "HMAX_PEER" not in os.environ:
        pytest.skip("HMAX_PEER names no other system's program")
    both = [os.environ["HMAX_PEER"], PROGRAM]
    return both if request.param == "from the peer" else both[::-1]


def run(program, *arguments):
    result = subprocess.run([program, *arguments], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stderr


@pytest.mark.parametrize("preset", PRESETS)
def test_shards_of_two_systems_merge(programs, preset):
    first, second = programs
    for name in ("camera.png", "cat.jpg"):
        Image.open(ROOT / "data/samples" / name).crop((50, 0, 306, 256)).save(name)
    command = ["extract", "camera.png", "cat.jpg", "--model", preset]
    run(first, *command, "--shard", "0/2", "-o", "0.npz")
    run(second, *command, "--shard", "1/2", "-o", "1.h5")
    run(second, "merge", "0.npz", "1.h5", "-o", "merged.npz")
    run(second, *command, "-o", "whole.npz")
    assert_close(load("merged.npz").values, load("whole.npz").values)


@pytest.mark.parametrize("kind", FORMATS)
def test_another_systems_output_is_up_to_date(programs, small, photos, kind):
    command = ["extract", "photos", *small, "-o", f"f.{kind}"]
    run(programs[0], *command)
    assert "up to date" in run(programs[1], *command)


def test_another_systems_interrupted_run_resumes(programs, slow):
    kill_midway(programs[0], slow)
    assert "resuming" in run(programs[1], *slow, "-o", "f.npz")
    run(programs[0], *slow, "-o", "unbroken.npz")
    assert_close(load("f.npz").values, load("unbroken.npz").values)


def test_another_systems_dictionary_and_classifier_serve(programs, small, photos):
    first, second = programs
    run(first, "learn", "photos", *small, "--count", "8", "--sizes", "2", "-o", "d.npz")
    run(second, "extract", "photos", *small, "--dictionary", "d.npz", "-o", "f.mat")
    run(first, "train", "f.mat", "-o", "c.npz")
    for name, program in zip("ab", programs, strict=True):
        run(program, "predict", "c.npz", "photos", "-o", f"{name}.csv")
    answers = [np.loadtxt(f"{name}.csv", str, delimiter=",", usecols=(0, 1)) for name in "ab"]
    assert len(answers[0]) == 12 and np.array_equal(*answers)
