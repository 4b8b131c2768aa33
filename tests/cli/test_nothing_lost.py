"""Inputs, dictionaries and saved rows outlast mistakes and outages."""

import json
import os
import resource
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import PROGRAM, needs_linux, not_on_windows
from feature_files import assert_same


@pytest.fixture
def learned(hmax, small, photos):
    """One dictionary as d.npz, d.mat and d.txt."""
    hmax("learn", "photos", *small, "--count", 6, "--sizes", "2,3", "-o", "d.npz")
    for kind in ("mat", "txt"):
        hmax("filters", "d.npz", *small, "-o", f"d.{kind}")
    return {name: Path(name).read_bytes() for name in ("d.npz", "d.mat", "d.txt")}


@pytest.mark.parametrize(
    "command",
    [
        "layers photos/cat/1.png --dictionary d.txt -o d.txt",
        "layers photos/cat/1.png --dictionary d.npz -o link.npz",
        "extract photos --dictionary d.mat -o ./d.mat",
        "extract photos --config run.csv.json -o run.csv",
        "extract --list list.csv -o list.csv",
        "extract photos --model model.npy.json -o model.npy",
    ],
)
def test_an_input_is_never_an_output(hmax, small, learned, command):
    Path("link.npz").symlink_to("d.npz")
    Path("list.csv").write_text("photos/cat/1.png\n")
    Path("run.csv.json").write_text("{}")
    shutil.copy("small.json", "model.npy.json")
    name, *rest = command.split()
    assert "replace an input" in hmax(name, *small, *rest, "--force", code=2).stderr
    assert all(Path(name).read_bytes() == held for name, held in learned.items())


@pytest.mark.parametrize(
    "command",
    [
        "filters --dictionary d.mat --stage s1 -o d.mat",
        "filters --stage s1 -o d.txt",
        "filters d.txt -o d.npz",
        "layers photos/cat/1.png -o d.txt",
    ],
)
def test_a_dictionary_is_replaced_only_with_force(hmax, small, learned, command):
    assert "--force" in hmax(*command.split(), *small, code=2).stderr
    assert all(Path(name).read_bytes() == held for name, held in learned.items())
    hmax(*command.split(), *small, "--force")


def test_another_programs_dictionary_is_kept_and_quick_results_are_not(hmax, small, photos, draw):
    hmax("extract", "photos", *small, "-o", "f.npz")
    assert "dictionary" in hmax("compare", "f.npz", "-o", "small.npz", code=2).stderr
    np.savez("theirs.npz", x=np.eye(3))
    assert "features" in hmax("compare", "f.npz", "-o", "theirs.npz", code=2).stderr
    assert "replace an input" in hmax("compare", "f.npz", "-o", photos[3], code=2).stderr
    draw("other.png", 40, 50)
    for layer in ("c0", "s1", "c1", "c2", "c1"):
        for image in (photos[0], "other.png"):
            hmax("layers", image, *small, "--layers", layer, "-o", "l.txt")
    for size in (5, 9):
        hmax("filters", *small, "--stage", "s1", "--set", f"s1.gabor.size={size}", "-o", "g.txt")


@pytest.mark.parametrize("closed", ["2>&-", ">&- 2>&-", "<&- >&- 2>&-"])
@not_on_windows("Wine hangs without its standard descriptors")
def test_messages_never_reach_a_file(hmax, cases, closed):
    for name in ("gone.txt", "s.png"):
        shutil.copy(cases / "runs" / name, name)
    hmax("extract", "--list", "gone.txt", "-o", "plain.npz", code=3)
    script = f'"$0" extract --list gone.txt -o f.npz {closed}'
    assert subprocess.run(["sh", "-c", script, PROGRAM], check=False).returncode == 3
    assert_same("f.npz", "plain.npz")


@pytest.fixture
def shard(hmax, small, photos):
    """The command for half of a list, and a function that leaves it interrupted with all rows."""
    Path("list.txt").write_text("\n".join(photos))
    command = [
        "extract",
        "--list",
        "list.txt",
        *small,
        "--layers",
        "c1",
        "--shard",
        "1/2",
        "-o",
        "f.csv",
    ]
    hmax(*command[:-1], "plain.csv")
    limit = Path("plain.csv").stat().st_size * 3 // 4  # Text takes more than the saved rows.

    def interrupt():
        hmax(
            *command,
            code=1,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
        )
        assert "6 rows" in hmax("info", "f.csv.partial").stdout

    return command, interrupt


@pytest.mark.parametrize("force", [[], ["--force"]])
def test_a_shard_that_can_read_nothing_fails_and_keeps_its_rows(hmax, shard, force):
    command, interrupt = shard
    interrupt()
    os.rename("photos", "away")
    assert "cannot be read" in hmax(*command, *force, code=1).stderr
    assert not Path("f.csv").exists()
    os.rename("away", "photos")
    assert "6 done, 0 to go" in hmax(*command).stderr
    os.rename("photos", "away")
    hmax(*command, *force, code=1)
    assert_same("f.csv", "plain.csv")


def test_rows_of_images_that_are_away_for_a_while_are_kept(hmax, shard, photos):
    command, interrupt = shard
    interrupt()
    os.rename(photos[7], "away.png")
    assert "keeping 1 saved row" in hmax(*command, code=3).stderr
    hmax(*command[:-4], "--shard", "0/2", "-o", "first.npz")
    hmax("merge", "first.npz", "f.csv", "-o", "all.npz", code=3)
    os.rename("away.png", photos[7])
    assert "1 row" not in hmax(*command).stderr and not Path("f.csv.partial").exists()
    assert_same("f.csv", "plain.csv")
    hmax("merge", "first.npz", "f.csv", "-o", "all.npz")
    assert np.load("all.npz")["paths"].tolist() == photos
    os.rename(photos[7], "away.png")
    assert "left as it is" in hmax(*command, code=1).stderr


def test_a_shard_stores_only_its_own_classes(hmax, small, draw):
    Path("list.txt").write_text("".join(f"{draw('a.png')}\tc{i}\n" for i in range(12)))
    hmax("extract", "--list", "list.txt", *small, "--shard", "2/4", "-o", "f.libsvm")
    beside = json.loads(Path("f.libsvm.json").read_text())
    assert beside["classes"] == {"c6": 6, "c7": 7, "c8": 8}
    assert beside["provenance"]["inputs"]["classes"] == ["c6", "c7", "c8"]


@not_on_windows("Wine hides symbolic links, and Windows has no such modes")
def test_links_and_modes_are_respected(hmax, shard):
    command, _ = shard
    Path("disk").mkdir()
    Path("between.csv").symlink_to("disk/real.csv")
    Path("f.csv").symlink_to("between.csv")
    limit = Path("plain.csv").stat().st_size * 3 // 4
    hmax(
        *command,
        code=1,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
    )
    assert Path("disk/real.csv.partial").exists() and not Path("f.csv.partial").exists()
    assert "6 done" in hmax(*command).stderr
    for mode in (0o600, 0o440):
        Path("disk/real.csv").chmod(mode)
        hmax(*command, "--force")
        assert Path("f.csv").is_symlink() and Path("disk/real.csv").stat().st_mode & 0o777 == mode
    assert_same("disk/real.csv", "plain.csv")


@not_on_windows("Wine hides a link that leads nowhere")
def test_a_class_folder_whose_disk_is_away_is_named(hmax, small, photos):
    Path("photos/owl").symlink_to("/nowhere/owl")
    assert "photos/owl" in hmax("extract", "photos", *small, "-o", "f.npz", code=3).stderr


@pytest.mark.parametrize("error", [37, 524])
@not_on_windows("it replaces a function of Unix")
@needs_linux
def test_a_file_system_without_locks(hmax, cases, small, photos, error):
    source = f"#include <errno.h>\nint flock(int file, int how) {{ errno = {error}; return -1; }}"
    subprocess.run(
        "cc -shared -fPIC -xc - -o no_locks.so".split(), input=source, text=True, check=True
    )
    environment = os.environ | {"LD_PRELOAD": os.path.abspath("no_locks.so")}
    hmax("compare", cases / "formats/ml73.mat", "--top", 1, env=environment)
    hmax("extract", "photos", *small, "-o", "f.mat", env=environment)


@pytest.mark.parametrize(
    "command",
    ["info {}", "info {}.png", "info {}.npz", "layers {}.png -o l.npz", "compare {}.csv --top 1"],
)
@not_on_windows("named pipes are no files on Windows")
def test_a_named_pipe_holds_nothing_up(hmax, command):
    arguments = command.format("./pipe").split()
    os.mkfifo(arguments[1])
    assert "not a regular file" in hmax(*arguments, code=2).stderr


def test_a_large_image_that_is_saved_again_meanwhile(hmax, small):
    whole = b"P5 3000 3000 255\n" + b"\x80" * 9_000_000
    Path("large.pgm").write_bytes(whole)
    options = [*small, "--resize", "32", "--layers", "c0"]
    hmax("extract", "large.pgm", *options, "-o", "plain.npz")
    command = [PROGRAM, "extract", *["large.pgm"] * 40, *options, "-o", "f.npz"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as run:
        while run.poll() is None:
            Path("large.pgm").write_bytes(whole)
        messages = run.stderr.read()
    assert run.returncode in (0, 1, 3)
    if run.returncode == 1:
        assert "no image could be used" in messages and not Path("f.npz").exists()
    else:  # Each row is that of the whole image, and each that is missing is named.
        rows = np.load("f.npz")["c0"]
        assert (rows == np.load("plain.npz")["c0"]).all()
        assert len(rows) + messages.count("refused large.pgm: ") == 40


@not_on_windows("no name can have control codes on Windows")
def test_escape_codes_in_names_do_not_reach_the_terminal(hmax, cases, small):
    shutil.copytree(cases / "runs/esc", "esc")
    Path("esc/b/\x1b]0;title\x07\u009b.png").write_text("no image")
    shown = hmax("extract", "esc", *small, "-o", "f.npz", code=3).stderr
    shown += Path("f.npz.failures.tsv").read_text()
    shown += hmax("info", "f.npz").stdout + hmax("compare", "f.npz", "--top", 1).stdout
    assert "[31mred" in shown and not set(shown) & set("\x1b\x07\u009b")
