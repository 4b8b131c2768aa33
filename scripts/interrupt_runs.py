#!/usr/bin/env python3
"""Kill extract, merge and learn at seeded moments, or fill their disk, and check what is left.

After each blow the output must be absent, the whole earlier one, or the whole new one. The same
command must then give the bytes of an undisturbed run, and leave nothing else behind.
"""

import argparse
import os
import random
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
FEATURE_FORMATS = ["npz", "mat", "npy", "csv", "libsvm"]
MODEL = ["--resize", "48x48", "--set", "c0.scales=4", "--device", "cpu"]
OUTPUTS = Path("out")


@dataclass
class Job:
    name: str
    command: list[str]
    earlier: list[str]  # Writes a different result to the same output.
    output: str


@dataclass
class Answers:
    files: dict[str, bytes]
    earlier_files: dict[str, bytes]
    seconds: float


def list_jobs(hmax: str) -> list[Job]:
    extract = [hmax, "extract", "--list", "list.txt", *MODEL, "--layers", "c1"]
    other = [*extract, "--set", "c1.size=6"]
    learn = [hmax, "learn", "--list", "list.txt", *MODEL, "--sizes", "2,4", "--count", "300"]
    shards = [f"{i}.{kind}" for i, kind in enumerate(FEATURE_FORMATS)]
    for i, shard in enumerate(shards):
        subprocess.run([*extract, "--shard", f"{i}/{len(shards)}", "-qo", shard], check=True)
    return [
        *(Job("extract", extract, other, f"f.{kind}") for kind in FEATURE_FORMATS),
        *(Job("merge", [hmax, "merge", *shards], other, f"f.{kind}") for kind in FEATURE_FORMATS),
        *(
            Job("learn", learn, [*learn, "--seed", "1"], f"d.{kind}")
            for kind in ("npz", "mat", "txt")
        ),
    ]


def start(
    command: list[str], job: Job, setup: Callable[[], None] | None = None
) -> "subprocess.Popen[bytes]":
    arguments = [*command, "--force", "-qo", str(OUTPUTS / job.output)]
    return subprocess.Popen(arguments, stderr=subprocess.DEVNULL, preexec_fn=setup)


def files_now() -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in OUTPUTS.iterdir()}


def put_files(files: dict[str, bytes]) -> None:
    for path in OUTPUTS.iterdir():
        path.unlink()
    for name, content in files.items():
        (OUTPUTS / name).write_bytes(content)


def undisturbed(job: Job) -> Answers:
    put_files({})
    start(job.earlier, job).wait()
    earlier = files_now()
    put_files({})
    begun = time.monotonic()
    start(job.command, job).wait()
    return Answers(files_now(), earlier, time.monotonic() - begun)


def fill_disk(job: Job, room: int, real: bool) -> int:
    """Runs the job with so many bytes to spare: on the whole disk, or else for each file."""
    if not real:
        return start(
            job.command, job, lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
        ).wait()
    ballast = OUTPUTS / "ballast"
    with open(ballast, "wb") as file:
        os.posix_fallocate(file.fileno(), 0, max(shutil.disk_usage(OUTPUTS).free - room, 1))
    status = start(job.command, job).wait()
    ballast.unlink()
    return status


def trial(job: Job, answers: Answers, chance: random.Random, real_disk: bool) -> str:
    """Returns what happened. Raises AssertionError if something was lost."""
    before = chance.choice([{}, answers.earlier_files])
    put_files(before)
    if chance.random() < 0.5:
        run = start(job.command, job)
        time.sleep(chance.uniform(0.2, 1) * answers.seconds)
        run.send_signal(chance.choice([2, 9, 15]))
        blow, status = "kill", run.wait()
    else:
        room = chance.randrange(sum(map(len, answers.files.values())) * (2 if real_disk else 1))
        blow, status = "full disk", fill_disk(job, room, real_disk)
        assert status in (0, 1), f"exit code {status}"
    left = files_now()
    kept = {name: left.get(name) for name in answers.files}
    # A matrix gives way before its names do, so that the two never disagree.
    between = job.output not in left and len(answers.files) > 1 and blow == "kill"
    assert between or kept in (answers.files, {name: before.get(name) for name in kept}), (
        "a damaged output"
    )
    assert status != 0 or kept == answers.files, "success without the result"
    assert start(job.command, job).wait() == 0, "the rerun failed"
    assert files_now() == answers.files, "the rerun left another result"
    return f"{job.name}, {blow}, {'too late' if status == 0 else 'stopped'}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1000, help="blows that stop a run")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--hmax", type=Path, default=ROOT / "build" / "hmax")
    parser.add_argument(
        "--disk",
        type=Path,
        help="a file system of about 20 MB to fill; by default a limit on file size stands in",
    )
    options = parser.parse_args()
    hmax, disk = str(options.hmax.resolve()), options.disk and options.disk.resolve()
    chance = random.Random(options.seed)
    tally: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory(dir=disk) as outputs:
        os.chdir(folder)
        OUTPUTS.symlink_to(outputs)
        images = sorted(
            path
            for path in (ROOT / "data" / "samples").iterdir()
            if path.suffix in (".png", ".jpg")
        )
        Path("list.txt").write_text("".join(f"{path}\t{path.stem}\n" for path in images * 3))
        jobs = [(job, undisturbed(job)) for job in list_jobs(hmax)]
        while sum(n for outcome, n in tally.items() if "too late" not in outcome) < options.trials:
            job, answers = chance.choice(jobs)
            try:
                tally[trial(job, answers, chance, disk is not None)] += 1
            except AssertionError as error:
                print(f"trial {tally.total()}: {job.name} to {job.output}: {error}")
                tally["LOST"] += 1
    for outcome, count in sorted(tally.items()):
        print(f"{count:5} {outcome}")
    return 1 if tally["LOST"] else 0


if __name__ == "__main__":
    sys.exit(main())
