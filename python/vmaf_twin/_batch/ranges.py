"""Scores one long title in ranges, with the same result as one run.

The ranges assume the pairing that the openings suggest. Their fingerprints then show whether it held to the end.
If it did not, they are scored again with the right one, as the command does for whole files.
"""

import json
import math
import shutil
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from .. import _native
from .._errors import Error
from .._options import to_words
from . import outcome, work
from .engine import Engine, WorkerLost
from .folder import write
from .outcome import Outcome
from .work import Range

# About 14 minutes of film: the most that is lost with a worker.
_LONGEST_RANGE = 20_000
# Each range reads the packets before its own, so more would add much reading.
_MOST_RANGES_FOR_SPEED = 64


class Cutting(NamedTuple):
    """A title is cut into ranges of at most `longest` frames, and into `wanted` ones if they have `shortest`."""

    longest: int
    wanted: int = 1
    shortest: int = 1

    @property
    def longest_whole_title(self) -> int:
        return min(self.longest, 2 * self.shortest - 1) if self.wanted > 1 else self.longest

    def ranges(self, pairs: int) -> list[Range]:
        wanted = max(1, min(self.wanted, pairs // self.shortest))
        count = wanted * max(1, math.ceil(pairs / self.longest / wanted))
        # The number of pairs is an estimate, so the last range is open.
        bounds = [pairs * index // count for index in range(count)]
        return [*pairwise(bounds), (bounds[-1], None)]


def choose_cutting(engine: Engine, encodes: int, titles: int, titles_left: int) -> Cutting | None:
    """Cuts finely only where workers would be idle: in a short list, and at the end of a long one."""
    slots, shortest = engine.slots(), engine.shortest_range()
    # Ranges take one encode each, so several would no longer share their reference's decode.
    if shortest is None or (encodes > 1 and titles >= slots):
        return None
    wanted = min(slots, math.ceil(4 * slots / min(titles, slots)), _MOST_RANGES_FOR_SPEED)
    return Cutting(_LONGEST_RANGE, wanted if titles_left <= slots else 1, shortest)


class Title(NamedTuple):
    engine: Engine
    flags: list[str]
    reference: str
    distorted: str
    # It keeps the finished ranges, for a run that starts again with the same stamp.
    folder: Path
    stamp: str | None

    def score(self, cutting: Cutting) -> Outcome | None:
        """`None` if something is wrong with the files. One run over them then says what."""
        try:
            return self._score(cutting)
        except (Error, WorkerLost):
            return None

    def _score(self, cutting: Cutting) -> Outcome | None:
        if not (planned := self._stored_plan() or self._plan(cutting)):
            return None
        survey, ranges = planned
        if not (parts := self._score_ranges("assumed", ranges, survey)):
            return None
        if survey:
            fingerprints = [[part.with_suffix(f".{side}") for part in parts] for side in range(2)]
            survey, pairs, was_right = _native.check_survey(survey, fingerprints)
            if not was_right and not (parts := self._score_ranges("certain", cutting.ranges(pairs), survey)):
                return None
        whole = self.folder / "whole.json"
        _native.merge(to_words(self.flags, self.reference, [self.distorted]), parts, survey, whole)
        [merged] = outcome.of_report(whole)
        return merged._replace(summary=merged.summary | {"ranges": len(parts)})

    def _stored_plan(self) -> tuple[bytes | None, list[Range]] | None:
        try:
            plan = json.loads((self.folder / "plan").read_bytes())
        except (OSError, ValueError):
            return None
        if not self.stamp or plan["stamp"] != self.stamp:
            return None
        return plan["survey"] and plan["survey"].encode(), [(first, end) for first, end in plan["ranges"]]

    def _plan(self, cutting: Cutting) -> tuple[bytes | None, list[Range]] | None:
        shutil.rmtree(self.folder, ignore_errors=True)
        if not (found := self.engine.run(work.survey_openings, self.reference, self.distorted)):
            return None
        survey, ranges = found[0], cutting.ranges(found[1])
        plan = {"stamp": self.stamp, "survey": survey and survey.decode(), "ranges": ranges}
        write(self.folder / "plan", json.dumps(plan).encode())
        return survey, ranges

    def _score_ranges(self, kind: str, ranges: list[Range], survey: bytes | None) -> list[Path] | None:
        parts = [self.folder / f"{kind}-{first}-{end or 'end'}.json" for first, end in ranges]
        left = [(part, pairs) for part, pairs in zip(parts, ranges, strict=True) if not part.exists()]
        calls = [(self.reference, self.distorted, pairs, survey, kind == "assumed") for _, pairs in left]
        for position, scored in self.engine.run_all(work.score_range, calls):
            if not scored:
                return None
            part, (report, fingerprints) = left[position][0], scored
            for side, contents in enumerate(fingerprints):
                write(part.with_suffix(f".{side}"), contents)
            # It comes last, since it marks the range as done.
            write(part, report)
        return parts
