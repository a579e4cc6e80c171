"""What runs the tasks. This engine is the machine itself; `cluster` has the other."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from .. import _native
from .._options import to_flags
from .._progress import Watch
from .work import Worker

T = TypeVar("T")

# While one job opens its files, others keep the device busy.
_JOBS_ON_THE_CPU = 2
_JOBS_ON_A_CARD = 8


class Stopped(Exception):
    """The batch has been interrupted."""


class WorkerLost(Exception):
    """A task has ended without a result, as often as the cluster would try it."""


def with_backend(options: dict[str, Any]) -> dict[str, Any]:
    """The command leaves a short clip on the CPU, to save starting a device. In a batch it is open anyway."""
    is_open = options.get("backend") in (None, "auto") and options.get("device") is None
    return options | {"backend": _native.first_hardware()} if is_open else options


class Engine:
    def __init__(self) -> None:
        self.stop = threading.Event()
        # For the progress bar.
        self.frames = 0
        self._lock = threading.Lock()

    def count_frames(self, frames: int) -> None:
        with self._lock:
            self.frames += frames

    def slots(self) -> int:
        """How many tasks can run at once."""
        raise NotImplementedError

    def titles_in_flight(self) -> int:
        return self.slots()

    def shortest_range(self) -> int | None:
        """The fewest frames that are worth a task of their own. `None` if ranges gain nothing."""
        return None

    def run_all(self, task: Callable[..., T], calls: Sequence[tuple[Any, ...]]) -> Iterator[tuple[int, T]]:
        """Gives each call's position and result as it ends. The task gets a `Worker` before those arguments."""
        raise NotImplementedError

    def run(self, task: Callable[..., T], *arguments: Any) -> T:
        [(_, result)] = self.run_all(task, [arguments])
        return result


class Local(Engine):
    """Runs each task on its caller's thread, so all share the process's open devices."""

    def __init__(self, options: dict[str, Any], jobs: int | None) -> None:
        super().__init__()
        options = with_backend(options)
        on_a_card = max(_JOBS_ON_THE_CPU, min(_JOBS_ON_A_CARD, len(os.sched_getaffinity(0)) // 2))
        self._jobs = jobs or (_JOBS_ON_THE_CPU if options.get("backend") == "cpu" else on_a_card)
        self._worker = Worker(to_flags(options), self._watch)

    def slots(self) -> int:
        return self._jobs

    def run_all(self, task: Callable[..., T], calls: Sequence[tuple[Any, ...]]) -> Iterator[tuple[int, T]]:
        return enumerate(task(self._worker, *arguments) for arguments in calls)

    def _watch(self) -> Watch:
        counted = 0

        def watch(done: int, _: int | None) -> None:
            nonlocal counted
            if self.stop.is_set():
                raise Stopped
            self.count_frames(max(0, done - counted))
            counted = done

        return watch
