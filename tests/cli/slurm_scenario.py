"""Run by test_shards.py inside local_cluster.sh, with the options for hmax extract."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

SUBMIT = str(Path(__file__).resolve().parents[2] / "scripts/slurm/submit.sh")


def output_of(*command: str) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def wait_for_empty_queue() -> None:
    while output_of("squeue", "--noheader"):
        time.sleep(0.1)


def wrap_program(script: str) -> None:
    """Puts shell code before each start of the program in a task."""
    wrapper = Path("wrapper.sh").resolve()
    wrapper.write_text(
        f'#!/bin/bash\nif [[ $SLURM_ARRAY_TASK_ID ]]; then {script}; fi\nexec "{PROGRAM}" "$@"\n'
    )
    wrapper.chmod(0o755)
    os.environ["HMAX"] = str(wrapper)


def kill_a_task_and_submit_again() -> None:
    submit = [SUBMIT, "--shards", "2", "--cpus", "1", "-o", "merged.npz", "--", *sys.argv[1:]]
    shards = Path("merged.npz.shards")
    wrap_program("echo $$ > task$SLURM_ARRAY_TASK_ID.pid")
    output_of(*submit)
    partial = shards / "1-of-2.npz.partial"
    while not partial.exists() or b"reference\0" not in partial.read_bytes():
        time.sleep(0.001)
    os.kill(int(Path("task1.pid").read_text()), signal.SIGKILL)
    wait_for_empty_queue()
    assert partial.exists() and not Path("merged.npz").exists()

    output_of(*submit)
    wait_for_empty_queue()
    assert "up to date" in (shards / "0-of-2.log").read_text()
    assert "resuming" in (shards / "1-of-2.log").read_text()
    assert "1 thread" in (shards / "1-of-2.log").read_text()


def ask_for_a_gpu() -> None:
    """The node's GPU is a pretence, so this ends at what the program is given."""
    wrap_program('echo "$CUDA_VISIBLE_DEVICES $*" > granted; exit 1')
    output_of(SUBMIT, "--shards", "1", "--cpus", "2", "--gpu", "-o", "g.npz", "--", *sys.argv[1:])
    wait_for_empty_queue()
    assert Path("granted").read_text().startswith("0 extract --device cuda ")


PROGRAM = os.environ["HMAX"]
signal.alarm(120)
kill_a_task_and_submit_again()
ask_for_a_gpu()
