"""The output folder: each job's report, and the records by which a later run knows what is done."""

import fcntl
import hashlib
import json
import os
import re
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPException
from pathlib import Path
from typing import Any

from .. import _native
from .._errors import Error
from .jobs import is_url
from .outcome import Outcome

_SAMPLE_BYTES = 1 << 16


def digest(value: Any) -> str:
    return hashlib.sha256(value if isinstance(value, bytes) else json.dumps(value, sort_keys=True).encode()).hexdigest()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A file to write, which then takes this name. A run that is killed leaves no half of one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    yield partial
    partial.replace(path)


def write(path: Path, contents: bytes) -> None:
    with replacing(path) as partial:
        partial.write_bytes(contents)


def version_of(name: str) -> list[Any] | None:
    """What changes when an input does. `None` if that cannot be told, so that its jobs are never skipped."""
    try:
        if name.lower().startswith(("http://", "https://")):
            # Signed URLs refuse HEAD.
            with urllib.request.urlopen(
                urllib.request.Request(name, headers={"Range": "bytes=0-0"}), timeout=30
            ) as reply:
                marks = [reply.headers[mark] for mark in ("ETag", "Last-Modified", "Content-Range", "Content-Length")]
                return marks if any(marks[:2]) else None
        if is_url(name) or not os.path.isfile(name):
            return None
        with open(name, "rb") as file:
            status = os.fstat(file.fileno())
            # A copy can keep both the size and the time of the file that it replaces.
            starts = [0, status.st_size // 2, max(0, status.st_size - _SAMPLE_BYTES)]
            samples = b"".join(os.pread(file.fileno(), _SAMPLE_BYTES, start) for start in starts)
            return [status.st_size, status.st_mtime_ns, digest(samples)]
    except (OSError, ValueError, HTTPException):
        return None


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._state = path / ".state"
        self._state.mkdir(parents=True, exist_ok=True)
        # It stays open, and so locked, until the process ends.
        lock = os.open(self._state / "lock", os.O_WRONLY | os.O_CREAT, 0o666)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Error(f"another vmaf-batch is writing to '{path}'") from None

    def name(self, reference: str, distorted: str) -> str:
        """A job's name depends on its inputs alone, so it stays when the list is edited."""
        plain = _native.without_secrets(distorted) if is_url(distorted) else distorted
        stem = re.sub(r"[^\w.-]", "_", Path(plain).stem)[:48].lstrip(".-")
        return f"{stem}-{digest([reference, distorted])[:16]}"

    def ranges(self, name: str) -> Path:
        """The folder for the finished ranges of a job."""
        return self._state / "ranges" / name

    def recall(self, name: str, stamp: str | None) -> Outcome | None:
        """The earlier outcome, if it has this stamp of inputs and settings and its report is as it was written."""
        try:
            record = json.loads(self._record(name).read_bytes())
            if stamp and record["stamp"] == stamp and record["sha256"] == digest(self._report(name).read_bytes()):
                return Outcome(record["code"], record["summary"])
        except (OSError, ValueError, KeyError):
            pass
        return None

    def keep(self, name: str, stamp: str | None, outcome: Outcome) -> Outcome:
        """Writes the report, and returns the outcome with its path in place of its contents."""
        if outcome.report is None:
            # An earlier run's scores must not pass for these.
            self._report(name).unlink(missing_ok=True)
            return outcome
        write(self._report(name), outcome.report)
        summary = outcome.summary | {"report": str(self._report(name).relative_to(self.path))}
        if outcome.is_complete:
            record = {"stamp": stamp, "sha256": digest(outcome.report), "code": outcome.code, "summary": summary}
            write(self._record(name), json.dumps(record).encode())
        return Outcome(outcome.code, summary)

    def _report(self, name: str) -> Path:
        return self.path / "reports" / f"{name}.json"

    def _record(self, name: str) -> Path:
        return self._state / "done" / name
