"""Scores frames as they come."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from typing_extensions import Self, Unpack

from . import _native
from ._errors import Error, InputError, OptionError
from ._frames import Frames, Reader
from ._logs import forward_logs, log_warnings
from ._options import FrameOptions, to_flags, to_words
from ._result import Result, Results, read_all

Rate = float | str | Fraction


class Measurement:
    """Any number of distorted videos against one reference, or against none."""

    def __init__(self, has_reference: bool, encodes: int, fps: Rate | None, options: Mapping[str, Any]) -> None:
        flags = to_flags(options, FrameOptions)
        self._folder = TemporaryDirectory()
        self._report = Path(self._folder.name, "report.json")
        words = to_words(flags, "reference" if has_reference else None, ["distorted"], self._report)
        self.meter = _native.Meter(words, has_reference, encodes, None if fps is None else _fraction(fps))
        roles = ["reference"] + ["distorted video"] * encodes
        self._readers = [Reader(role, options.get("bitdepth")) for role in roles]

    def push(self, videos: Sequence[Frames | None], is_all: bool) -> Iterator[list[dict[str, Any]]]:
        """Takes a frame of each video in turn, the reference first, and gives the scores that are then ready."""
        pictures = {
            position: reader.pictures(video)
            for position, (reader, video) in enumerate(zip(self._readers, videos, strict=True))
            if video is not None
        }
        for turn in zip_longest(*pictures.values()):
            ready = []
            for position, picture in zip(pictures, turn, strict=True):
                if picture:
                    ready += self.meter.push(position, picture)
                elif is_all:
                    ready += self.meter.end(position)
            yield [{"frame": index, **dict(values)} for _, index, values in ready]

    def finish(self) -> Results:
        try:
            self.meter.finish()
            if not self._report.exists():
                raise InputError("no frames to score")
            results = read_all(self._report)
            for result, reader in zip(results, self._readers[1:], strict=True):
                result.report["warnings"] = [*result.warnings, *self._readers[0].warnings(), *reader.warnings()]
            return log_warnings(results)
        finally:
            self.close()

    def close(self) -> None:
        self.meter.close()
        self._folder.cleanup()
        forward_logs()


def _fraction(fps: Rate) -> tuple[int, int]:
    try:
        rate = Fraction(str(fps)).limit_denominator(1001)
    except (ValueError, ZeroDivisionError):
        rate = Fraction(0)
    if not 0 < rate <= 1_000_000:
        raise OptionError(f"fps must be a positive number or a fraction such as '30000/1001', not {fps!r}")
    return rate.numerator, rate.denominator


class Meter:
    """Scores frames as they come, and keeps only those that are in flight. It takes the options of `score`.

    >>> with vmaf_twin.Meter(features=["psnr"]) as meter:
    ...     for reference, distorted in pairs:
    ...         for frame in meter.push(reference, distorted):
    ...             print(frame["frame"], frame["vmaf"])
    ...     result = meter.finish()
    """

    def __init__(self, *, has_reference: bool = True, fps: Rate | None = None, **options: Unpack[FrameOptions]) -> None:
        self._measurement: Measurement | None = Measurement(has_reference, 1, fps, options)
        self._result: Result | None = None
        self._is_in_step = True

    def push(self, reference: Frames | None, distorted: Frames | None) -> list[dict[str, Any]]:
        """Takes one or more frames of each video, or `None` for one that has nothing new.

        It returns the pairs whose scores have become ready, which are a few frames behind. A CUDA tensor is read
        after this returns, so do not write to it again.
        """
        measurement = self._open()
        if not self._is_in_step:
            raise Error("an earlier push did not end, so later frames might meet the wrong partners; call finish()")
        # An error or Ctrl-C may come when only one video has got its frame.
        self._is_in_step = False
        scores = [frame for ready in measurement.push([reference, distorted], is_all=False) for frame in ready]
        self._is_in_step = True
        return scores

    def finish(self) -> Result:
        """Scores what is left, and returns the result for all the frames."""
        if self._result is None:
            measurement, self._measurement = self._open(), None
            self._result = measurement.finish()[0]
        return self._result

    def _open(self) -> Measurement:
        if self._measurement is None:
            raise Error("this meter is finished or closed")
        return self._measurement

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        """Finishes the meter, so that `finish` can still give its result. After an exception it only closes it."""
        measurement = self._measurement
        if measurement and kind is None:
            self.finish()
        elif measurement:
            self._measurement = None
            measurement.close()
