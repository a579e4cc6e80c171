"""Results. Each is made from a JSON report, so those of a run and of a stored report are alike."""

from __future__ import annotations

import json
import math
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from . import _native, _notebook
from ._errors import InputError, OptionError

if TYPE_CHECKING:
    import pandas

_RECEIPT = ("backend_used", "device", "frame_import", "feature_backends")
_FORMATS = ("json", "xml", "csv", "sub")


class Result:
    """The scores of one distorted video. `score` and `read_report` make it."""

    def __init__(self, report: dict[str, Any], main_keys: list[str]) -> None:
        self.report = report
        """The whole JSON report."""
        self._main_keys = main_keys

    @cached_property
    def pooled(self) -> dict[str, dict[str, float]]:
        """For each key: `mean`, `harmonic_mean`, `min`, `max`, `p1`, `p5`, `p25` and `median`."""

        def numbers(key: str, statistics: dict[str, float | None]) -> dict[str, float]:
            # JSON has null for a value that is infinite, and the frames say which it was.
            stated = (frame.get("infinite", {}).get(key) for frame in self.report["frames"])
            null = float(next(filter(None, stated), "nan")) if None in statistics.values() else math.nan
            return {name: null if value is None else value for name, value in statistics.items()}

        return {key: numbers(key, statistics) for key, statistics in self.report["pooled_metrics"].items()}

    @property
    def aggregates(self) -> dict[str, float]:
        """The values that exist only for the whole video, and those of metrics with their own pooling."""
        stated = self.report.get("aggregate_metrics", {})
        return {key: math.nan if value is None else value for key, value in stated.items()}

    @cached_property
    def frames(self) -> list[dict[str, Any]]:
        """For each scored pair: its index `frame`, `time`, `reference_frame`, `distorted_frame` and each key."""
        return [
            {
                "frame": frame["frameNum"],
                **{name: frame.get(name) for name in ("time", "reference_frame", "distorted_frame")},
                **{key: math.nan if value is None else value for key, value in frame["metrics"].items()},
                **{key: float(text) for key, text in frame.get("infinite", {}).items()},
            }
            for frame in self.report["frames"]
        ]

    @property
    def warnings(self) -> list[dict[str, str]]:
        """Each with its `kind` and `message`. Read them before you trust the scores."""
        return list(self.report.get("warnings") or [])

    @property
    def receipt(self) -> dict[str, Any]:
        """Which device computed each metric, and whether the frames had to be copied."""
        return {name: self.report[name] for name in _RECEIPT if name in self.report}

    @property
    def complete(self) -> bool:
        """False if an input was damaged, or if this encode failed among several."""
        return self.report.get("complete") is not False and bool(self.report["pooled_metrics"])

    @property
    def gates(self) -> list[dict[str, Any]]:
        """Each gate's `rule`, whether it `passed`, its `value`, and the worst frame."""
        return list(self.report.get("gates") or [])

    @property
    def passed(self) -> bool:
        """Whether it is complete, and no gate has failed."""
        return self.complete and all(gate["passed"] for gate in self.gates)

    def to_pandas(self) -> pandas.DataFrame:
        """A row for each scored pair, indexed by `frame`."""
        import pandas

        return pandas.DataFrame(self.frames, columns=None if self.frames else ["frame"]).set_index("frame")

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the report with every digit, as the name says: .json, .xml, .csv or .sub."""
        ending = Path(path).suffix.lower().removeprefix(".")
        if ending not in _FORMATS:
            raise OptionError(
                f"the name '{path}' does not say which report to write: end it with .{', .'.join(_FORMATS)}"
            )
        with _stored([self]) as [stored]:
            _native.save(stored, Path(path), ending)

    @property
    def _name(self) -> str:
        return str(((self.report.get("inputs") or {}).get("distorted") or {}).get("name") or "distorted video")

    def _value(self, key: str) -> float:
        """The mean, unless the metric has its own pooling."""
        return self.aggregates.get(key, self.pooled[key]["mean"])

    def __repr__(self) -> str:
        facts = [f"{key}={self._value(key):.3f}" for key in self._main_keys]
        facts += [f"{len(self.report['frames'])} frames"]
        facts += [f"{len(self.warnings)} warnings"] if self.warnings else []
        facts += [] if self.passed else ["failed a gate" if self.complete else "incomplete"]
        return f"<Result of {self._name!r}: {', '.join(facts)}>"

    def _repr_html_(self) -> str:
        return Results([self])._repr_html_()


class Results(list[Result]):
    """A result for each of several distorted videos, in the order given."""

    @property
    def comparison(self) -> dict[str, Any]:
        """Their table with the convex hull and the BD-rates, as a JSON report has it."""
        with _stored(self) as paths:
            return dict(json.loads(_native.compare(paths)))

    def to_pandas(self) -> pandas.DataFrame:
        """A row for each encode, with `KEY`, `KEY_min`, `KEY_p1`, `KEY_p5` and `KEY_max` for each metric."""
        import pandas

        rows = self.comparison["encodes"]
        for row in rows:
            for key, values in row.pop("scores").items():
                row.update({key if name == "value" else f"{key}_{name}": value for name, value in values.items()})
        return pandas.DataFrame([{"name": row["name"]} | row for row in rows])

    def _repr_html_(self) -> str:
        with _stored(result for result in self if result.report["frames"]) as paths:
            return _notebook.html(self, _native.plot(paths) if paths else None)


def read_report(path: str | os.PathLike[str]) -> Result | Results:
    """Reads a report or a log of any format, also one of libvmaf's. One with several encodes gives `Results`."""
    results = read_all(Path(path))
    return results[0] if len(results) == 1 else results


def read_all(path: Path) -> Results:
    with TemporaryDirectory() as folder:
        each = _native.convert(path, Path(folder))
        results = Results(Result(json.loads(file.read_bytes()), keys) for file, keys in each)
    if not results:
        raise InputError(f"the report '{path}' holds no scores")
    return results


@contextmanager
def _stored(results: Iterable[Result]) -> Iterator[list[Path]]:
    with TemporaryDirectory() as folder:
        paths: list[Path] = []
        for result in results:
            paths.append(Path(folder, str(len(paths))))
            paths[-1].write_text(json.dumps(result.report))
        yield paths
