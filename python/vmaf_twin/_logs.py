"""Passes the library's log and the results' warnings to Python's logging."""

import logging

from . import _native
from ._result import Results

log = logging.getLogger("vmaf_twin")


def forward_logs() -> None:
    for level, line in _native.take_logs():
        log.log(level, "%s", line)


def log_warnings(results: Results) -> Results:
    for message in dict.fromkeys(warning["message"] for result in results for warning in result.warnings):
        log.warning("%s", message)
    return results
