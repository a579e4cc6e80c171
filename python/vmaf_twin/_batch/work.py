"""The tasks that read videos. They run on a thread of this process, or on a worker of a cluster."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from .. import _native
from .._errors import Error
from .._options import to_words
from .._progress import Watch
from . import outcome
from .outcome import Outcome

# The first pair, and the end unless the range reaches that of the video.
Range = tuple[int, int | None]


class Worker(NamedTuple):
    flags: list[str]
    # Gives the watch for one run.
    watch: Callable[[], Watch]


def score_title(worker: Worker, reference: str, encodes: list[str], longest: int | None) -> list[Outcome] | None:
    """Scores the encodes from one decode of their reference, unless they have more than `longest` frames."""
    # Each is asked alone, since a bad or short encode must not keep the others from being cut.
    estimates = (_native.estimated_frames(to_words(worker.flags, reference, [encode])) for encode in encodes)
    if longest and any(frames and frames > longest for frames in estimates):
        return None
    with TemporaryDirectory() as folder:
        report, failure = Path(folder, "report.json"), None
        try:
            _native.score(to_words(worker.flags, reference, encodes, report), worker.watch())
        except Error as error:
            failure = error
        outcomes = outcome.of_report(report) if report.exists() else []
    if not failure:
        return outcomes
    if len(encodes) == 1:
        return [outcome.of_error(failure, outcomes[0] if outcomes else None)]
    # Alone, each of the others gets its own error and its own report.
    whole = {position: one for position, one in enumerate(outcomes) if one.is_complete}
    return [whole.get(position) or _alone(worker, reference, encode) for position, encode in enumerate(encodes)]


def _alone(worker: Worker, reference: str, distorted: str) -> Outcome:
    [one] = score_title(worker, reference, [distorted], None) or []
    return one


def survey_openings(worker: Worker, reference: str, distorted: str) -> tuple[bytes | None, int] | None:
    """The survey for the ranges to assume, and about how many pairs there are. `None` for a bad file."""
    try:
        return _native.cut(to_words(worker.flags, reference, [distorted]), worker.watch())
    except Error:
        return None


def score_range(
    worker: Worker, reference: str, distorted: str, pairs: Range, survey: bytes | None, is_assumed: bool
) -> tuple[bytes, list[bytes]] | None:
    """Its report, and the fingerprints that check an assumed survey. `None` for a bad file."""
    with TemporaryDirectory() as folder:
        report = Path(folder, "report.json")
        words = to_words(worker.flags, reference, [distorted], report)
        try:
            fingerprints = _native.score_part(words, pairs, survey, is_assumed, worker.watch())
        except Error:
            return None
        return report.read_bytes(), fingerprints
