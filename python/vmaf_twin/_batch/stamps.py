"""Stamps of the settings and the inputs, which tell whether a job must be scored again."""

import hashlib
import json
import os
import urllib.request
from http.client import HTTPException
from typing import Any

from .. import _native
from .._options import to_flags, to_words
from .jobs import is_url

# These decide how fast the scores come, and not what they are.
_SPEED_OPTIONS = ("threads", "decoders", "device")
_SAMPLE_BYTES = 1 << 16


def digest(value: Any) -> str:
    return hashlib.sha256(value if isinstance(value, bytes) else json.dumps(value, sort_keys=True).encode()).hexdigest()


def stamp_of_settings(options: dict[str, Any]) -> str:
    """It also finds the options' faults, before any job starts."""
    models = _native.check(to_words(to_flags(options), "reference", ["distorted"]))
    flags = to_flags({name: value for name, value in options.items() if name not in _SPEED_OPTIONS})
    return digest([_native.VERSION, flags, [digest(model.read_bytes()) for model in models]])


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
