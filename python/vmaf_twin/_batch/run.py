"""Takes each title through the engine, unless an earlier run has done it."""

import shutil
import sys
import time
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from typing import Any, NamedTuple

from tqdm import tqdm

from .. import _native
from .._options import to_flags
from . import outcome, work
from .engine import Engine, Stopped, WorkerLost
from .folder import Folder
from .jobs import is_url
from .outcome import Outcome
from .ranges import Cutting, Title, choose_cutting
from .spool import Spool
from .stamps import digest, version_of

# Each waits for the tasks of one title, and is started only when it is needed.
_MOST_THREADS = 4096


class Done(NamedTuple):
    reference: str
    distorted: str
    outcome: Outcome
    is_skipped: bool


class Batch:
    def __init__(self, engine: Engine, folder: Folder, options: dict[str, Any], settings: str) -> None:
        self._engine, self._folder, self._flags, self._settings = engine, folder, to_flags(options), settings
        self.skipped = 0
        # Setting it makes `run` return soon.
        self.is_interrupted = False

    def run(self, spool: Spool, range_frames: int | None, is_quiet: bool) -> None:
        engine, start = self._engine, time.monotonic()
        running: set[Future[list[Done]]] = set()
        # A log gets a line now and then.
        seconds = 0.2 if sys.stderr.isatty() else 30
        bar = tqdm(total=spool.pairs, unit="job", disable=is_quiet, mininterval=seconds, miniters=0, smoothing=0)

        def note(dones: list[Done]) -> None:
            for done in dones:
                spool.add(*done[:3])
                self.skipped += done.is_skipped
                if done.outcome.code:
                    name = _native.without_secrets(done.distorted) if is_url(done.distorted) else done.distorted
                    bar.write(f"vmaf-batch: {name}: {done.outcome.summary['error']}", file=sys.stderr)
            bar.set_postfix_str(f"{engine.frames / (time.monotonic() - start):.0f} fps", refresh=False)
            bar.update(len(dones))

        def collect() -> None:
            for future in wait(running, timeout=0.5, return_when=FIRST_COMPLETED).done:
                note(future.result())
                running.remove(future)
            note([])
            if self.is_interrupted:
                raise Stopped

        with suppress(Stopped), bar, ThreadPoolExecutor(_MOST_THREADS) as threads:
            try:
                for number, (reference, encodes) in enumerate(spool.titles()):
                    while len(running) >= min(engine.titles_in_flight(), _MOST_THREADS):
                        collect()
                    titles = spool.title_count
                    cutting = choose_cutting(engine, len(encodes), titles, titles - number)
                    cutting = Cutting(range_frames) if range_frames else cutting
                    running.add(threads.submit(self._title, reference, encodes, cutting))
                while running:
                    collect()
            finally:
                engine.stop.set()

    def _title(self, reference: str, encodes: list[str], cutting: Cutting | None) -> list[Done]:
        source = version_of(reference)
        stamps, dones = {}, []
        for distorted in encodes:
            # It is taken first, so that a file which changes meanwhile is scored again next time.
            version = version_of(distorted)
            stamp = digest([self._settings, source, version]) if source and version else None
            if earlier := self._folder.recall(self._folder.name(reference, distorted), stamp):
                dones.append(Done(reference, distorted, earlier, True))
            else:
                stamps[distorted] = stamp
        for distorted, scored in self._score(reference, stamps, cutting) if stamps else []:
            name = self._folder.name(reference, distorted)
            dones.append(Done(reference, distorted, self._folder.keep(name, stamps[distorted], scored), False))
            shutil.rmtree(self._folder.ranges(name), ignore_errors=True)
        return dones

    def _score(
        self, reference: str, stamps: dict[str, str | None], cutting: Cutting | None
    ) -> Iterator[tuple[str, Outcome]]:
        """`stamps` has the encodes."""
        try:
            longest = cutting.longest_whole_title if cutting else None
            outcomes = self._engine.run(work.score_title, reference, list(stamps), longest)
        except WorkerLost as error:
            if len(stamps) == 1:
                yield next(iter(stamps)), outcome.of_error(error)
                return
            # One file may have killed the worker, and must fail alone.
            outcomes, cutting = None, None
        if outcomes:
            yield from zip(stamps, outcomes, strict=True)
            return
        for distorted, stamp in stamps.items():
            folder = self._folder.ranges(self._folder.name(reference, distorted))
            title = Title(self._engine, self._flags, reference, distorted, folder, stamp)
            if cutting and (merged := title.score(cutting)):
                yield distorted, merged
            else:
                yield from self._score(reference, {distorted: stamp}, None)
