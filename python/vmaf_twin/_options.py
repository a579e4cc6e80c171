"""The options of scoring. Each stands for the command's flag of that name, and the command checks its value."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TypedDict

from ._errors import OptionError

PathOrUrl = str | os.PathLike[str]


class FrameOptions(TypedDict, total=False):
    """Those for files and for arrays."""

    models: PathOrUrl | Sequence[PathOrUrl] | None
    features: str | Sequence[str] | None
    subsample: int | None
    fail_under: float | str | Sequence[float | str] | None
    fail_over: float | str | Sequence[float | str] | None
    allow_missing: int | None
    backend: str | None
    device: int | str | None
    no_fallback: bool
    threads: int | None
    pairing: str | None
    max_offset: float | None
    crop: str | None
    scale: str | tuple[int, int] | None
    color: str | None
    bitdepth: int | None


class Options(FrameOptions, total=False):
    """Those for files."""

    frames: str | range | None
    start: float | str | None
    duration: float | str | None
    stream: int | str | None
    deinterlace: bool | str | None
    no_film_grain: bool
    decoder: str | None
    decoders: int | None
    width: int | None
    height: int | None
    pixel_format: str | None


_LISTS = {"models": "model", "features": "feature", "fail_under": "fail_under", "fail_over": "fail_over"}


def to_flags(options: Mapping[str, object], allowed: type = Options) -> list[str]:
    flags = []
    for name, value in options.items():
        if name not in allowed.__annotations__:
            if name in Options.__annotations__:
                raise OptionError(f"the option '{name}' is for files, not for frames")
            raise TypeError(f"there is no option '{name}'; the options are {', '.join(allowed.__annotations__)}")
        if value is None or value is False:
            continue
        if isinstance(value, Mapping):
            raise TypeError(
                f"the option '{name}' takes the command's text, such as 'psnr=enable_apsnr=true', not a dict"
            )
        if name in _LISTS:
            values = list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
            flags += [f"--{_LISTS[name]}={_text(name, one)}" for one in values]
            if name == "models" and not values:
                flags.append("--no_prediction")
        else:
            flags.append(f"--{name}" if value is True else f"--{name}={_text(name, value)}")
    return flags


def _text(name: str, value: object) -> str:
    if isinstance(value, range) and value.step == 1:
        return f"{value.start}:{value.stop}"
    if name == "scale" and isinstance(value, tuple | list):
        return "x".join(map(str, value))
    return os.fsdecode(value) if isinstance(value, os.PathLike) else str(value)


def to_words(
    flags: list[str], reference: PathOrUrl | None, distorted: Iterable[PathOrUrl], report: Path | None = None
) -> list[str]:
    """A command line whose JSON report has every digit."""
    output = [f"--output={report}", "--json", "--precision=max"] if report else []
    first = "inspect" if reference is None else os.fsdecode(reference)
    return [*flags, *output, "--", first, *map(os.fsdecode, distorted)]
