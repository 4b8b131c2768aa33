"""The package as a guest: among threads, signals, forks and other libraries."""

import multiprocessing
import os
import signal
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import hmax
import numpy as np
import pytest
from conftest import assert_same_bits, crops, needs_linux, python_with, run_python
from PIL import Image
from stimuli import moving_scene, save_video

IMAGES = crops(12)


def test_it_needs_no_call_that_only_linux_has():
    calls = "sched_getaffinity, os.sched_setaffinity, os.memfd_create"
    script = f"import os\nif os.uname().sysname == 'Linux': del os.{calls}\nimport hmax, numpy"
    assert run_python(f"{script}\nprint(len(hmax.Model()(numpy.eye(200))))").stdout == "1\n"


def test_threads_share_a_model(small):
    wanted = small(IMAGES)
    with ThreadPoolExecutor(4) as pool:
        for _ in range(10):
            assert_same_bits(np.vstack([*pool.map(small, IMAGES)]), wanted)


def test_calls_can_fail_on_several_threads_at_once(small):
    def frames():
        yield from [IMAGES[0]] * hmax._inputs.BATCH_IMAGES
        raise OSError

    with ThreadPoolExecutor(4) as pool:
        calls = [pool.submit(small, frames()) for _ in range(100)]
    assert all(isinstance(call.exception(), OSError) for call in calls)


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_processes_take_a_model_that_has_been_used(small, start):
    wanted = small(IMAGES)
    with ProcessPoolExecutor(2, multiprocessing.get_context(start)) as pool:
        assert_same_bits(np.vstack([*pool.map(small, np.split(IMAGES, 2), timeout=100)]), wanted)


@needs_linux
def test_no_thread_outlives_a_call(small):
    """Nor after OpenCV has been used, whose own threads would keep TBB's from ending."""
    for name in ("x.bmp", "x.webp", "x.jp2"):
        Image.fromarray(IMAGES[0]).resize((600, 600)).save(name)
    script = """
import os, time
os.environ["OPENBLAS_NUM_THREADS"] = "1"  # OpenCV may load it, and it starts threads at once.
import hmax, numpy as np
threads = os.listdir("/proc/self/task")
model = hmax.Model("small.json", device="cpu", threads=4)
model(["x.bmp", "x.webp", "x.jp2"])
model.draw_layers("x.bmp")
model(np.zeros((40, 64, 64), np.uint8))
time.sleep(0.1)  # The kernel lists a thread for a moment after it has been joined.
assert os.listdir("/proc/self/task") == threads
"""
    run_python(script)


class Interrupter:
    """In place of the progress bar: once there is progress, another thread presses Ctrl-C."""

    def __init__(self, wanted):
        self.seen = []
        Interrupter.latest = self

    def show(self, done, total):
        if done > 0 and not any(self.seen):
            threading.Thread(target=os.kill, args=(os.getpid(), signal.SIGINT)).start()
        self.seen.append(done)

    def close(self):
        pass


@pytest.fixture
def ctrl_c():
    """A shell has the commands that it starts in the background ignore it."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def test_ctrl_c_stops_a_call_and_the_same_call_resumes(monkeypatch, ctrl_c):
    images = np.tile(IMAGES[..., 0], (10, 1, 1))
    np.save("stack.npy", images)
    model = hmax.Model(threads=1)
    monkeypatch.setattr(hmax._running, "ProgressBar", Interrupter)
    monkeypatch.setattr(hmax._running, "STOPPING_SECONDS", 60)
    with pytest.raises(KeyboardInterrupt):
        model(np.tile(images, (20, 1, 1)))
    assert Interrupter.latest.seen[-1] < 1000 and not hmax._running._stopping
    # As with large images or a slow disk, the job is still stopping when the next call comes.
    monkeypatch.setattr(hmax._running, "STOPPING_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        model.extract_to("f.npz", "stack.npy")
    assert Path("f.npz.partial").exists() and not Path("f.npz").exists()
    monkeypatch.setattr(Interrupter, "show", lambda self, done, total: self.seen.append(done))
    assert model.extract_to("f.npz", "stack.npy") == 120 and Interrupter.latest.seen[0] > 0
    assert_same_bits(hmax.load("f.npz")["c2"][-12:], model(images[:12]))


def test_tqdm_shows_progress_unless_it_is_unwanted_or_missing(small, capsys, monkeypatch):
    monkeypatch.setattr(hmax._running, "QUIET_SECONDS", 0)
    small(IMAGES)
    assert "12/12" in capsys.readouterr().err
    small(IMAGES, progress=False)
    monkeypatch.setitem(os.sys.modules, "tqdm.auto", None)
    small(IMAGES)
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize("resumed", [0, 50])
def test_the_bars_rate_counts_from_the_start_of_the_call(resumed, capsys, monkeypatch):
    now = 0
    monkeypatch.setattr(hmax._running, "time", SimpleNamespace(monotonic=lambda: now))
    monkeypatch.setattr("tqdm.std.time", lambda: now)
    bar = hmax._running.ProgressBar(wanted=True)
    bar.show(resumed, resumed + 90)
    now = 9
    bar.show(resumed + 80, resumed + 90)
    now = 10
    bar.show(resumed + 90, resumed + 90)
    bar.close()
    assert capsys.readouterr().err.endswith("[00:10<00:00,  9.00 images/s]\n")


def test_tqdm_can_be_turned_off_by_its_own_variable(small):
    script = """
import os
os.environ["TQDM_DISABLE"] = "1"
import hmax, numpy
hmax._running.QUIET_SECONDS = 0
print(hmax.Model("small.json")(numpy.eye(64)).size)
"""
    result = run_python(script)
    assert (result.stdout, result.stderr) == ("6\n", "")


@needs_linux
def test_importing_and_using_it_changes_nothing_else(small):
    script = """
import numpy as np, locale, os, signal, sys, warnings

def state():
    masks = [line for line in open("/proc/self/status") if line.startswith(("SigIgn", "SigBlk"))]
    handlers = [signal.getsignal(number) for number in signal.valid_signals()]
    return (masks, handlers, dict(os.environ), locale.setlocale(locale.LC_ALL), warnings.filters[:],
            os.listdir("/proc/self/fd"), sys.getdlopenflags(), np.float32(1e-40) * 2 > 0)

before, modules = state(), set(sys.modules)
import hmax
assert state() == before
added = {name.split(".")[0] for name in set(sys.modules) - modules}
assert added - sys.stdlib_module_names <= {"hmax", "numpy"}, added
assert "opencv" not in open("/proc/self/maps").read()
hmax.Model("small.json", device="cpu")(np.zeros((40, 40)), progress=False)
assert state() == before
"""
    assert run_python(script).stderr == ""


@pytest.mark.parametrize("last", ["torch", "cv2", "h5py", "hmax"])
def test_it_works_beside_torch_cv2_and_h5py(small, last):
    """Debian's share their very libraries with hmax. Each is imported last once, after use."""
    python = python_with("torch", "cv2", "h5py")
    Image.fromarray(IMAGES[0]).save("x.bmp")
    save_video("x.mkv", moving_scene(2), "-c:v ffv1")
    np.save("wanted.npy", small(["x.bmp", "x.mkv"]))
    script = f"""
import numpy as np

def use_torch():
    import torch
    assert torch.ones(300, 300).matmul(torch.ones(300, 300)).sum() == 300 ** 3

def use_cv2(first=[]):
    import cv2
    first.append((cv2.getNumThreads(), cv2.imread("x.bmp").tobytes()))
    assert first[0] == first[-1] and cv2.VideoCapture("x.mkv").read()[0]

def use_h5py():
    import h5py
    with h5py.File("own.h5", "w") as file:
        zeros = file.create_dataset("x", data=np.zeros(1000), compression="lzf")
        assert zeros.id.get_storage_size() < 4000

def use_hmax():
    import hmax
    hmax.Model("small.json").extract(["x.bmp", "x.mkv"]).save("f.h5")
    assert np.array_equal(hmax.load("f.h5")["c2"], np.load("wanted.npy"))

uses = sorted([use_torch, use_cv2, use_h5py, use_hmax], key=lambda use: use is use_{last})
for use in uses * 2:
    use()
"""
    run_python(script, python)
