"""The output folder: each job's report, and the records by which a later run knows what is done."""

import fcntl
import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .. import _native
from .._errors import Error
from .jobs import is_url
from .outcome import Outcome
from .stamps import digest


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
            if not stamp or record["stamp"] != stamp:
                return None
            if self._shelved(name).exists():
                self._shelved(name).replace(self._report(name))
            if record["sha256"] == digest(self._report(name).read_bytes()):
                return Outcome(record["code"], record["summary"])
        except (OSError, ValueError, KeyError):
            pass
        return None

    def keep(self, name: str, stamp: str | None, outcome: Outcome) -> Outcome:
        """Writes the report, and returns the outcome with its path in place of its contents."""
        if outcome.is_complete:
            self._shelved(name).unlink(missing_ok=True)
        else:
            self._shelve(name)
        if outcome.report is None:
            return outcome
        write(self._report(name), outcome.report)
        summary = outcome.summary | {"report": str(self._report(name).relative_to(self.path))}
        if outcome.is_complete:
            record = {"stamp": stamp, "sha256": digest(outcome.report), "code": outcome.code, "summary": summary}
            write(self._record(name), json.dumps(record).encode())
        return Outcome(outcome.code, summary)

    def _shelve(self, name: str) -> None:
        """An earlier report must not pass for this run's. But the fault may pass, as when storage is not mounted."""
        report = self._report(name)
        if report.exists() and self._record(name).exists() and not self._shelved(name).exists():
            report.replace(self._shelved(name))
        report.unlink(missing_ok=True)

    def _shelved(self, name: str) -> Path:
        return self._record(name).with_name(f"{name}.json")

    def _report(self, name: str) -> Path:
        return self.path / "reports" / f"{name}.json"

    def _record(self, name: str) -> Path:
        return self._state / "done" / name
