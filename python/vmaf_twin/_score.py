"""`score`, for files and for frames."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, overload

from typing_extensions import Unpack

from . import _frames, _native
from ._errors import DamagedInputError, InputError, OptionError
from ._frames import Frames
from ._logs import forward_logs, log_warnings
from ._meter import Measurement, Rate
from ._options import Options, PathOrUrl, to_flags, to_words
from ._progress import Watch, watching
from ._result import Result, Results, read_all


@overload
def score(  # type: ignore[overload-overlap]
    reference: PathOrUrl | None,
    distorted: PathOrUrl,
    *,
    progress: bool | Watch | None = None,
    **options: Unpack[Options],
) -> Result: ...
@overload
def score(
    reference: PathOrUrl | None,
    distorted: Sequence[PathOrUrl],
    *,
    progress: bool | Watch | None = None,
    **options: Unpack[Options],
) -> Results: ...
@overload
def score(
    reference: Frames | None,
    distorted: Frames,
    *,
    fps: Rate | None = None,
    progress: bool | Watch | None = None,
    **options: Unpack[Options],
) -> Any: ...
def score(
    reference: Any,
    distorted: Any,
    *,
    fps: Rate | None = None,
    progress: bool | Watch | None = None,
    **options: Unpack[Options],
) -> Result | Results:
    """Scores a distorted video against its reference, as the `vmaf` command does.

    Both are paths or URLs, or both are frames: luma as N x H x W, a tuple of the planes Y, U and V, or RGB as
    N x H x W x 3 or N x 3 x H x W. Frames may be NumPy arrays or CUDA tensors, or come from an iterable.
    A list of distorted videos gives `Results`, in which a bad file fails alone. With `None` for the reference,
    it computes the metrics that need none.

    The options are the command's flags, such as `models=["vmaf_v0.6.1neg"]`, `features=["psnr"]`,
    `backend="cuda"` and `fail_under=90`. A failed gate raises nothing: see `Result.passed`. `fps` is the rate of
    frames. `progress` turns the bar on or off, or is a function that gets the frames done and their total.
    """
    if _is_path(reference) and isinstance(distorted, Iterable) and not isinstance(distorted, str | Mapping):
        distorted = list(distorted)
    has_several = _are_several(reference, distorted)
    encodes = list(distorted) if has_several else [distorted]
    are_paths = [_is_path(video) for video in [reference, *encodes] if video is not None]
    if not encodes or any(encode is None for encode in encodes):
        raise InputError("there is no distorted video to score")
    if any(are_paths) and not all(are_paths):
        raise TypeError("the videos must all be paths, or all be frames; give several encodes as a list")
    if any(are_paths) and fps is not None:
        raise OptionError("the option 'fps' is for frames, not for files")
    with watching(progress) as watch:
        if any(are_paths):
            results = _score_files(reference, encodes, has_several, options, watch)
        else:
            results = _score_frames(reference, encodes, fps, options, watch)
    return results if has_several else results[0]


def _is_path(video: object) -> bool:
    return isinstance(video, str | os.PathLike)


def _are_several(reference: Any, distorted: Any) -> bool:
    if not isinstance(distorted, list | tuple) or _frames.are_planes(distorted):
        return False
    if not distorted or _is_path(distorted[0]):
        return True
    # Otherwise a list may also be one video, in single frames or in the same pieces as its reference.
    holds_videos = _frames.count(distorted[0]) != 1
    if reference is None:
        return holds_videos
    whole = _frames.count(reference)
    return whole is not None and (whole == 1 or holds_videos)


def _score_files(
    reference: PathOrUrl | None, encodes: list[PathOrUrl], has_several: bool, options: Mapping[str, Any], watch: Watch
) -> Results:
    with TemporaryDirectory() as folder:
        report = Path(folder, "report.json")
        words = to_words(to_flags(options), reference, encodes, report)
        try:
            _native.score(words, watch)
        except InputError as error:
            results = read_all(report) if report.exists() else Results()
            if not any(result.complete for result in results):
                if isinstance(error, DamagedInputError) and results:
                    error.result = results if has_several else results[0]
                raise
            return log_warnings(results)
        finally:
            forward_logs()
        return log_warnings(read_all(report))


def _score_frames(
    reference: Frames | None, encodes: list[Frames], fps: Rate | None, options: Mapping[str, Any], watch: Watch
) -> Results:
    measurement = Measurement(reference is not None, len(encodes), fps, options)
    try:
        total = _frames.count(encodes[0] if reference is None else reference)
        for done, _ in enumerate(measurement.push([reference, *encodes], is_all=True), 1):
            watch(done, total)
        return measurement.finish()
    finally:
        measurement.close()
