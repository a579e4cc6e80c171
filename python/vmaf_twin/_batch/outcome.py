"""What becomes of a job."""

from __future__ import annotations

import json
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from .. import _native
from .._errors import DamagedInputError, DeviceError
from .._result import Result

# The command's exit codes.
FAILED, UNAVAILABLE, DAMAGED, GATE_FAILED = 1, 100, 102, 103


class Outcome(NamedTuple):
    code: int
    # Its columns of the table. The metrics' are under `scores`.
    summary: dict[str, Any]
    report: bytes | None = None

    @property
    def is_complete(self) -> bool:
        return self.code in (0, GATE_FAILED)


def of_error(error: Exception | str, partial: Outcome | None = None) -> Outcome:
    code = (
        DAMAGED if isinstance(error, DamagedInputError) else UNAVAILABLE if isinstance(error, DeviceError) else FAILED
    )
    summary = (partial.summary if partial else {}) | {"status": "failed", "error": str(error)}
    return Outcome(code, summary, partial.report if partial else None)


def of_report(path: Path) -> list[Outcome]:
    """One for each of its encodes."""
    with TemporaryDirectory() as folder:
        return [_of_one(file.read_bytes(), keys) for file, keys in _native.convert(path, Path(folder))]


def _of_one(report: bytes, keys: list[str]) -> Outcome:
    result = Result(json.loads(report), keys)
    scores = {}
    for key in keys:
        scores[key] = result._value(key)
        scores.update({f"{key}_{name}": result.pooled[key][name] for name in ("min", "p1", "p5", "max")})
    failures = [f"{gate['rule']} fails, with {gate['value']}" for gate in result.gates if not gate["passed"]]
    summary = {
        "status": "gate_failed" if failures else "ok",
        "error": "; ".join(failures),
        "frames": len(result.report["frames"]),
        "ranges": 1,
        "scores": scores,
        "backend": result.receipt.get("backend_used"),
        "warnings": "; ".join(warning["message"] for warning in result.warnings),
    }
    outcome = Outcome(GATE_FAILED if failures else 0, summary, report)
    return outcome if result.complete else of_error("the scores do not cover all of the video", outcome)
