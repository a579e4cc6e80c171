"""Runs the tasks on a Ray cluster, which places them and runs them again if a worker dies."""

import logging
import math
import os
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, wait
from typing import Any

import ray

from .. import _native
from .._errors import Error
from .._options import to_flags
from .engine import Engine, Stopped, T, WorkerLost, with_backend
from .work import Worker

_TASKS_ON_A_CARD = 4
# A range must open and seek in both files, which should stay a small part of its time.
_SHORTEST_ON_A_CORE, _SHORTEST_ON_A_CARD = 100, 2000
_SECONDS_BETWEEN_COUNTS = 5
# A process cannot change the cards that it sees once CUDA has started, and its next task may get another.
_SEES_EVERY_CARD = {"RAY_EXPERIMENTAL_NOSET_CUDA_VISIBLE_DEVICES": "1"}


def _on_worker(
    task: Callable[..., T], driver: tuple[str, str], options: dict[str, Any], *arguments: Any
) -> tuple[T, int]:
    """The task's result, and how many frames it has read."""
    version, folder = driver
    if version != _native.VERSION:
        raise Error(f"a worker has vmaf-twin {_native.VERSION}, but the driver has {version}")
    # A model's path may be relative.
    if os.path.isdir(folder):
        os.chdir(folder)
    options = with_backend(options)
    if (cards := ray.get_gpu_ids()) and options["backend"] == "cuda":
        visible = os.environ.get("CUDA_VISIBLE_DEVICES")
        options["device"] = visible.split(",").index(str(cards[0])) if visible else cards[0]
    frames = 0

    def watch(done: int, _: int | None) -> None:
        nonlocal frames
        frames = done

    return task(Worker(to_flags(options), lambda: watch), *arguments), frames


class Cluster(Engine):
    def __init__(self, address: str, options: dict[str, Any], jobs: int | None) -> None:
        super().__init__()
        os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
        try:
            ray.init(address, logging_level=logging.WARNING)
        except (OSError, ValueError, RuntimeError, ray.exceptions.RayError) as cause:
            raise Error(f"cannot reach a Ray cluster at '{address}': {cause}") from None
        self._counted, self._resources = time.monotonic(), ray.cluster_resources()
        self._has_cards = options.get("backend") != "cpu" and self._resources.get("GPU", 0) > 0
        self._tasks_on_a_card = jobs or _TASKS_ON_A_CARD
        self._cores = options.get("threads") or 1
        needs: dict[str, Any] = {"num_cpus": self._cores}
        if self._has_cards:
            # Ray counts in ten-thousandths.
            needs["num_gpus"] = math.floor(10_000 / self._tasks_on_a_card) / 10_000
            needs["runtime_env"] = {"env_vars": _SEES_EVERY_CARD}
        else:
            # A card that Ray has not given us may be someone else's.
            is_open = options.get("backend") in (None, "auto")
            options = options | {"threads": self._cores} | ({"backend": "cpu"} if is_open else {})
        self._options = options
        # By default Ray ends a process after each task that had a GPU, which would close the device.
        self._remote = ray.remote(max_calls=0, **needs)(_on_worker)

    def slots(self) -> int:
        if time.monotonic() - self._counted > _SECONDS_BETWEEN_COUNTS:
            self._counted, self._resources = time.monotonic(), ray.cluster_resources()
        slots = self._resources.get("CPU", 0) // self._cores
        if self._has_cards:
            slots = min(slots, self._resources.get("GPU", 0) * self._tasks_on_a_card)
        return max(1, int(slots))

    def titles_in_flight(self) -> int:
        # Tasks that wait keep the workers busy, and show an autoscaler that more are wanted.
        return 2 * self.slots() + 2

    def shortest_range(self) -> int:
        return _SHORTEST_ON_A_CARD if self._has_cards else _SHORTEST_ON_A_CORE * self._cores

    def run_all(self, task: Callable[..., T], calls: Sequence[tuple[Any, ...]]) -> Iterator[tuple[int, T]]:
        remote, driver = self._remote.options(name=task.__name__), (_native.VERSION, os.getcwd())
        results = [remote.remote(task, driver, self._options, *arguments) for arguments in calls]
        running = {result.future(): (position, result) for position, result in enumerate(results)}
        del results
        try:
            while running:
                if self.stop.is_set():
                    raise Stopped
                for future in wait(running, timeout=0.5, return_when=FIRST_COMPLETED).done:
                    position, _ = running.pop(future)
                    value, frames = future.result()
                    self.count_frames(frames)
                    yield position, value
        except ray.exceptions.RayError as error:
            raise WorkerLost(f"the cluster could not score it: {getattr(error, 'cause', error)}") from None
        finally:
            for _, result in running.values():
                ray.cancel(result)
