"""Interrupted runs, and outputs that are there already."""

import contextlib
import fcntl
import json
import os
import random
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from conftest import PROGRAM, needs_linux, not_on_windows
from feature_files import FORMATS, assert_same, load

KILLS = int(os.environ.get("HMAX_TEST_KILLS", 8))


def size_of(name):
    with contextlib.suppress(FileNotFoundError):
        return os.path.getsize(name)
    return 0


def limit_files(size):
    """A disk that fills up at `size` bytes a file."""
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))}


def saved_rows(hmax, output="f.npz"):
    return json.loads(hmax("info", f"{output}.partial", "--json").stdout)["rows"]


@pytest.fixture
def command(small, photos):
    return ["extract", "photos", *small, "--layers", "c1,c2"]


@pytest.fixture
def interrupted(hmax, command):
    """Leaves f.npz.partial with some of the rows, and the last one torn."""
    result = hmax(*command, "-o", "f.npz", code=1, **limit_files(12000))
    assert "f.npz" in result.stderr and "resumes" in result.stderr
    assert 1 < saved_rows(hmax) < 11 and not Path("f.npz").exists()
    return saved_rows(hmax)


@pytest.fixture
def stalled(hmax, command):
    """A run that is stuck after five rows, on its warning about the sixth image."""
    Path("photos/cat/6.png").write_text("not a picture")
    reader, writer = os.pipe()
    os.write(writer, b" " * fcntl.fcntl(writer, fcntl.F_GETPIPE_SZ))
    with subprocess.Popen([PROGRAM, *command, "-q", "-o", "f.npz"], stderr=writer) as run:
        os.close(writer)
        try:
            while size_of("f.npz.partial") == 0 or saved_rows(hmax) < 5:
                assert run.poll() is None
            with os.fdopen(reader) as messages:
                yield run, messages
        finally:
            run.kill()


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
@not_on_windows("under Wine a full pipe stalls nothing; test_systems.py has the like")
@needs_linux
def test_a_signal_loses_nothing_and_failures_are_retried(hmax, command, draw, stalled, how):
    run, messages = stalled
    run.send_signal(how)
    assert ("resumes" in messages.read()) == (how != signal.SIGKILL)
    assert run.wait() == -how
    draw("photos/cat/6.png")
    assert "resuming" in hmax(*command, "-o", "f.npz").stderr
    hmax(*command, "-o", "unbroken.npz")
    assert Path("f.npz").read_bytes() == Path("unbroken.npz").read_bytes()
    assert [path.name for path in Path().glob("*f.npz*")] == ["f.npz"]


@not_on_windows("under Wine a full pipe stalls nothing; test_systems.py has the like")
@needs_linux
def test_a_second_run_leaves_the_first_alone(hmax, command, photos, stalled):
    run, messages = stalled
    assert "another run" in hmax(*command, "-o", "f.npz", "--force", code=1).stderr
    messages.read()
    assert run.wait() == 3
    assert load("f.npz").paths == photos


def test_kills_at_seeded_moments_lose_nothing(hmax, small, draw):
    for i in range(150):
        draw(f"many/{i}.png", 40, 40)
    command = ["extract", "many", *small, "--layers", "c1,c2", "--device", "reference", "-q"]
    hmax(*command, "-o", "unbroken.npz")
    whole = size_of("unbroken.npz")
    moments = random.Random(6)
    kills = 0
    while kills < KILLS:
        output = f"f{kills}.{moments.choice(FORMATS)}"
        partial, saved = f"{output}.partial", 0
        while kills < KILLS and not Path(output).exists():
            # A mark beyond the last row falls in the writing of the output.
            mark = size_of(partial) + moments.uniform(0, whole / 2)
            with subprocess.Popen([PROGRAM, *command, "-o", output]) as run:
                while size_of(partial) + size_of(f".{output}.hmax-tmp") < mark:
                    if run.poll() is not None:
                        break
                    time.sleep(0.0002)
                run.kill()
            assert run.returncode in (0, -signal.SIGKILL)
            kills += run.returncode != 0
            if not Path(output).exists():
                assert saved_rows(hmax, output) >= saved
                saved = saved_rows(hmax, output)
        hmax(*command, "-o", output)
        assert_same(output, "unbroken.npz")
        assert not list(Path().glob("*.partial"))


def test_a_disk_that_fills_while_the_output_is_written(hmax, command):
    hmax(*command, "-o", "unbroken.csv")
    hmax(*command, "-o", "f.csv", code=1, **limit_files(size_of("unbroken.csv") - 1))
    assert [path.name for path in Path().glob("*f.csv*")] == ["f.csv.partial"]
    assert "11 done, 0 to go" in hmax(*command, "-o", "f.csv").stderr
    assert_same("f.csv", "unbroken.csv")


def test_an_output_that_cannot_fit_its_disk_is_refused_before_any_work(hmax, small, draw):
    terabytes = shutil.disk_usage(".").free // 10**12 + 1
    Path("list").write_text(f"{draw('a.png')}\n" * 1000 * terabytes)
    options = ["--resize", "10000x10000", "--layers", "s1", "-o", "f.npz"]  # 5 GB an image.
    assert "no space" in hmax("extract", "--list", "list", *small, *options, code=1).stderr
    assert not list(Path().glob("f.*"))


def test_an_interrupted_run_cannot_be_merged(hmax, interrupted):
    for name in ("f.npz", "f.npz.partial"):
        assert "not finished" in hmax("merge", name, "-o", "g.npz", code=2).stderr


def test_damaged_and_outdated_rows_are_computed_again(hmax, command, photos, draw, interrupted):
    journal = bytearray(Path("f.npz.partial").read_bytes())
    journal[-2000] ^= 1
    Path("f.npz.partial").write_bytes(journal)
    draw(photos[0])
    draw("photos/cat/0.png")
    assert f"{interrupted - 2} done" in hmax(*command, "-o", "f.npz").stderr
    hmax(*command, "-o", "unbroken.npz")
    assert_same("f.npz", "unbroken.npz")


def test_a_run_resumes_on_another_device(hmax, command, interrupted):
    hmax(*command, "-o", "f.npz", "--device", "reference")
    hmax(*command, "-o", "unbroken.npz")
    np.testing.assert_allclose(load("f.npz").values, load("unbroken.npz").values, atol=1e-4)
    assert load("f.npz").provenance["device"].endswith("+reference")


def test_other_settings_do_not_discard_an_interrupted_run(hmax, command, draw, interrupted):
    other = [*command, "--set", "s2.sigma=2"]
    assert "s2.sigma" in hmax(*other, "-o", "f.npz", code=2).stderr
    elsewhere = [draw("other.png") if word == "photos" else word for word in command]
    assert "other images" in hmax(*elsewhere, "-o", "f.npz", code=2).stderr
    assert saved_rows(hmax) == interrupted
    hmax(*other, "-o", "f.npz", "--force")
    hmax(*other, "-o", "unbroken.npz")
    assert_same("f.npz", "unbroken.npz")


def test_a_matching_output_is_up_to_date(hmax, command, photos):
    hmax(*command, "-o", "f.npz")
    before = os.stat("f.npz").st_ino
    os.utime(photos[0], (1, 1))
    hmax("filters", "small.npz", "-o", "same.txt")
    for same in ([], ["--device", "reference", "--threads", "1"], ["--dictionary", "same.txt"]):
        assert "up to date" in hmax(*command, *same, "-o", "f.npz").stderr
    assert os.stat("f.npz").st_ino == before


@pytest.mark.parametrize(
    "change", ["setting", "layers", "shard", "dictionary", "pixels", "list", "cut", "foreign"]
)
def test_a_different_output_is_replaced_only_with_force(hmax, command, photos, draw, change):
    draw("photos/dog/20.bmp")
    hmax(*command, "-o", "f.npz")
    if change == "setting":
        command += ["--set", "s2.sigma=2"]
    elif change == "layers":
        command[-1] = "c2"
    elif change == "shard":
        command += ["--shard", "0/2"]
    elif change == "dictionary":
        arrays = dict(np.load("small.npz"))
        np.savez("small.npz", shapes=arrays["shapes"], values=arrays["values"][::-1])
    elif change == "pixels":  # Neither the size of the file nor its time gives it away.
        time_ns = os.stat("photos/dog/20.bmp").st_mtime_ns
        os.utime(draw("photos/dog/20.bmp"), ns=(time_ns, time_ns))
    elif change == "list":
        os.rename(photos[0], "photos/cat/0.png")
    elif change == "cut":
        os.truncate("f.npz", 5000)
    else:
        np.savez("f.npz", thesis=np.ones((3, 3)))
    before = Path("f.npz").read_bytes()
    assert "--force" in hmax(*command, "-o", "f.npz", code=2).stderr
    assert Path("f.npz").read_bytes() == before
    hmax(*command, "-o", "f.npz", "--force")
    hmax(*command, "-o", "fresh.npz")
    assert_same("f.npz", "fresh.npz")


@pytest.mark.parametrize("kind", FORMATS)
def test_a_mended_image_joins_a_finished_output(hmax, command, draw, kind):
    Path("photos/cat/2b.png").write_text("not a picture")
    hmax(*command, "-o", f"f.{kind}", code=3)
    assert "up to date" in hmax(*command, "-o", f"f.{kind}", code=3).stderr
    draw("photos/cat/2b.png")
    hmax(*command, "-o", f"f.{kind}")
    hmax(*command, "-o", "fresh.npz")
    assert_same(f"f.{kind}", "fresh.npz")
    assert not Path(f"f.{kind}.failures.tsv").exists()
