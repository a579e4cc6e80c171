"""Reads the jobs from a list, or from two folders."""

import csv
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TextIO

from .. import _native
from .._errors import InputError

INPUTS = ["reference", "distorted"]
_DELIMITERS = ",;\t|"
_MOST_TITLE_ROWS = 100
# What often lies beside videos.
_NOT_A_VIDEO = re.compile(
    r"\.(txt|md|log|jsonl?|xml|[ct]sv|html|pdf|srt|vtt|sub|wav|md5|db|ini|parquet)$", re.IGNORECASE
)


class Job(NamedTuple):
    # Absolute paths or URLs.
    reference: str
    distorted: str
    # Its row of the table: the two inputs as they were given, and the other columns.
    cells: list[str]
    # Why it cannot be scored.
    fault: str | None = None


class JobList(NamedTuple):
    columns: list[str]
    jobs: Iterator[Job]


def is_url(name: str) -> bool:
    return "://" in name


def from_csv(path: Path, encoding: str) -> JobList:
    rows = _rows(path, encoding)
    _, header = next(rows)
    names = [name.strip().lower() for name in header]
    if twice := [name for name in INPUTS if names.count(name) > 1]:
        raise InputError(f"'{path}' has two columns named {twice[0]}")
    first = [names.index(name) for name in INPUTS]
    others = [position for position in range(len(header)) if position not in first]
    folder = os.path.dirname(os.path.abspath(path))

    def jobs() -> Iterator[Job]:
        for line, row in rows:
            if any(cell.strip() for cell in row[len(header) :]):
                raise InputError(
                    f"line {line} of '{path}' has {len(row)} cells, but the header has {len(header)}; "
                    "put quotes around a cell that holds the separator"
                )
            row += [""] * (len(header) - len(row))
            given = [row[position].strip() for position in first]
            # Lists that were joined repeat their header.
            if [name.lower() for name in given] == INPUTS:
                continue
            places = [name if is_url(name) else _place(folder, name) for name in given]
            lacks = " and no ".join(role for role, name in zip(INPUTS, given, strict=True) if not name)
            cells = [*map(_native.without_secrets, given), *(row[position] for position in others)]
            yield Job(places[0], places[1], cells, f"line {line} of the list names no {lacks} file" if lacks else None)

    return JobList(INPUTS + [header[position].strip() for position in others], jobs())


def _place(folder: str, name: str) -> str:
    return str(Path(folder, os.path.expanduser(name)))


def _rows(path: Path, encoding: str) -> Iterator[tuple[int, list[str]]]:
    """The header and the rows below it that are not empty, each with its line."""
    line = 0
    try:
        with open(path, encoding=encoding, newline="") as file:
            delimiter, titles = _find_header(path, file)
            file.seek(0)
            for _ in range(titles):
                file.readline()
            reader = csv.reader(file, delimiter=delimiter, skipinitialspace=True, strict=True)
            for row in reader:
                line = titles + reader.line_num
                if "\0" in "".join(row):
                    raise csv.Error("it holds a zero byte")
                if any(cell.strip() for cell in row):
                    yield line, row
    except UnicodeError:
        raise InputError(
            f"'{path}' is not text in {encoding.removesuffix('-sig')}; save it as CSV in UTF-8, "
            "or name its encoding, such as --encoding cp1252 or --encoding utf-16"
        ) from None
    except csv.Error as cause:
        raise InputError(f"cannot read '{path}' after line {line}: {cause}") from None
    except (OSError, LookupError) as cause:
        raise InputError(f"cannot read '{path}': {getattr(cause, 'strerror', None) or cause}") from None


def _find_header(path: Path, file: TextIO) -> tuple[str, int]:
    """The delimiter with which a line names both inputs, and the number of lines above that one."""
    lines = list(islice(iter(file.readline, ""), _MOST_TITLE_ROWS))
    for number, line in enumerate(lines):
        for delimiter in _DELIMITERS:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            if set(INPUTS) <= {cell.strip().lower() for cell in cells}:
                return delimiter, number
    start = next((f"it starts with {line.strip()[:80]!r}" for line in lines if line.strip()), "it is empty")
    raise InputError(f"'{path}' has no header with the columns reference and distorted; {start}")


def from_folders(references: Path, encodes: Path, out: Path) -> JobList:
    """A distorted file's reference has its name, with any ending. The one at the same place below its folder wins."""
    for folder in (references, encodes):
        if not folder.is_dir():
            raise InputError(f"'{folder}' is not a folder; give one list of jobs, or two folders")
    by_stem = defaultdict(list)
    for name in _videos(references, [encodes, out]):
        by_stem[_stem(name)].append(name)

    def job(reference: str, distorted: str, fault: str | None = None) -> Job:
        cells = [
            name and os.path.join(folder, name) for folder, name in [(references, reference), (encodes, distorted)]
        ]
        return Job(_place(os.getcwd(), cells[0]), _place(os.getcwd(), cells[1]), cells, fault)

    def jobs() -> Iterator[Job]:
        uses: Counter[str] = Counter()
        for name in _videos(encodes, [references, out]):
            alike = by_stem.get(_stem(name), [])
            beside = [other for other in alike if os.path.dirname(other) == os.path.dirname(name)]
            found = [name] if name in beside else beside or alike
            uses.update(found)
            if len(found) == 1:
                yield job(found[0], name)
            else:
                many = f"several files could be its reference: {', '.join(found[:5])}"
                yield job("", name, many if found else f"'{references}' has no file of that name")
        for name in (name for names in by_stem.values() for name in names if not uses[name]):
            yield job(name, "", f"'{encodes}' has no file of that name")

    return JobList(INPUTS, jobs())


def _stem(name: str) -> str:
    return os.path.splitext(os.path.basename(name))[0]


def _videos(folder: Path, others: list[Path]) -> Iterator[str]:
    def fail(cause: OSError) -> None:
        raise InputError(f"cannot read the folder '{cause.filename}': {cause.strerror}")

    left_out = {os.path.realpath(other) for other in others}
    for parent, folders, files in os.walk(folder, onerror=fail):
        visible = sorted(name for name in folders if not name.startswith("."))
        folders[:] = [name for name in visible if os.path.realpath(os.path.join(parent, name)) not in left_out]
        below = os.path.relpath(parent, folder)
        for name in sorted(files):
            if not name.startswith(".") and not _NOT_A_VIDEO.search(name):
                yield name if below == "." else os.path.join(below, name)
