"""Waiting for jobs: their progress, their remarks, and Ctrl-C."""

from __future__ import annotations

import logging
import os
import threading
import time
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import Any, Generic, TypeVar

from . import _native
from ._errors import ImageError, warn

T = TypeVar("T")

POLL_SECONDS = 0.05
QUIET_SECONDS = 0.5
STOPPING_SECONDS = 1.0
MOST_REFUSALS_NAMED = 20

# Cancelled, but within a step that cannot stop, and the id of the process that runs each.
_stopping: dict[_native.Task[Any], int] = {}
_stopping_lock = threading.Lock()  # Only one thread may wait for a task.


class ProgressBar:
    """Appears only if tqdm is installed, and once the call has taken a while."""

    def __init__(self, wanted: bool) -> None:
        self._wanted = wanted
        self._start = time.monotonic()
        self._first_count: int | None = None  # Over 0 in a run that resumes.
        self._bar: Any = None

    def show(self, done: int, total: int | None) -> None:
        if self._first_count is None:
            self._first_count = done
        if self._bar is None and self._wanted and time.monotonic() - self._start > QUIET_SECONDS:
            self._open(min(self._first_count, done), total)
        if self._bar is not None:
            if done < self._bar.n:
                self._bar.initial = 0
                self._bar.reset(total)
            self._bar.total = total
            self._bar.update(done - self._bar.n)

    def _open(self, initial: int, total: int | None) -> None:
        try:
            from tqdm.auto import tqdm
        except ImportError:
            self._wanted = False
            return
        self._bar = tqdm(total=total, initial=initial, desc="hmax", unit=" images")
        if self._bar.disable:  # By TQDM_DISABLE.
            self._bar, self._wanted = None, False
            return
        # Images end in batches, so a rate counted from now would be far too high.
        elapsed = time.monotonic() - self._start
        self._bar.start_t -= elapsed
        self._bar.last_print_t -= elapsed

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()


class Call:
    """The jobs of one call from the user. It is a context, whose end sums up their remarks."""

    def __init__(self, progress: bool | None = None) -> None:
        self.needs_every_image = False
        self.refused: dict[str, str] = {}
        self._bar = ProgressBar(progress is not False)
        self._doubts: Counter[str] = Counter()

    def __enter__(self) -> Call:
        return self

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        self._bar.close()
        if kind is not None:
            return
        for doubt, count in self._doubts.items():
            if count > 1:
                warn(f"{count} images in all: {doubt}")
        if len(self.refused) > MOST_REFUSALS_NAMED:
            warn(f"refused {len(self.refused)} images in all")

    def wait(self, task: _native.Task[T]) -> T:
        with _cancelled_on_failure(task):
            return self._follow(task, self._bar.show)

    def each(
        self,
        start: Callable[[_native.Images], _native.Task[T]],
        batches: Iterator[_native.Images],
        total: int | None,
    ) -> Iterator[tuple[_native.Images, T]]:
        """Runs a job on each batch, and gets the next one meanwhile."""
        before = 0

        def show(done: int, _: int) -> None:
            self._bar.show(before + done, total)

        batch = next(batches, None)
        while batch is not None:
            task = start(batch)
            with _cancelled_on_failure(task):
                following = next(batches, None)
                result = self._follow(task, show)
            yield batch, result
            before += batch.count()
            batch = following

    def _follow(self, task: _native.Task[T], show: Callable[[int, int], None]) -> T:
        while True:
            has_ended = task.wait(POLL_SECONDS)
            for remark in task.take_remarks():
                self._hear(*remark)
            done, total = task.progress()
            if total > 0:
                show(done, total)
            if has_ended:
                return task.result()

    def _hear(self, kind: str, image: str, message: str) -> None:
        if kind == "note":
            logging.getLogger("hmax").info(message)
        elif kind == "warning":
            warn(message)
        elif kind != "refusal":
            self._doubts[kind] += 1
            if self._doubts[kind] == 1:
                warn(f"{image}: {message}")
        elif self.needs_every_image:
            raise ImageError(f"{image}: {message}")
        else:
            self.refused[image] = message
            if len(self.refused) <= MOST_REFUSALS_NAMED:
                warn(f"refused {image}: {message}")


def finish(task: _native.Task[T]) -> T:
    """For a call that is one job."""
    with Call() as call:
        return call.wait(task)


@contextmanager
def _cancelled_on_failure(task: _native.Task[Any]) -> Iterator[None]:
    try:
        yield
    except BaseException:
        task.cancel()
        try:
            task.wait(STOPPING_SECONDS)
        finally:
            with _stopping_lock:
                _stopping[task] = os.getpid()
            _drop_stopped()
        raise


def _drop_stopped() -> bool:
    """Forgets the cancelled jobs that have ended, and says whether this process has no others."""
    with _stopping_lock:
        for task in list(_stopping):
            if task.wait(0):
                del _stopping[task]
        return os.getpid() not in _stopping.values()


def wait_for_cancelled_jobs() -> None:
    """One that is still stopping holds the lock on its output."""
    while not _drop_stopped():
        time.sleep(POLL_SECONDS)


class EngineCache(Generic[T]):
    """The engine of the latest call, which takes longer to make than an image takes to compute.

    One call has it at a time. Another thread makes its own, as does a forked process.
    """

    def __init__(self) -> None:
        self._idle: dict[Hashable, T] = {}

    @contextmanager
    def borrow(self, key: Hashable, make: Callable[[], T]) -> Iterator[T]:
        key = (os.getpid(), key)
        engine = self._idle.pop(key, None)
        if engine is None:
            self._idle = {}
            engine = make()
        yield engine
        self._idle = {key: engine}
