"""Reads the jobs from a list, as a spreadsheet may have saved it."""

import csv
import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TextIO

from .. import _native
from .._errors import InputError
from .jobs import INPUTS, Job, JobList, is_url, place

_DELIMITERS = ",;\t|"
_MOST_TITLE_ROWS = 100


def from_csv(path: Path, encoding: str) -> JobList:
    rows = _rows(path, encoding)
    _, header = next(rows)
    names = [name.lower() for name in header]
    if twice := [name for name in INPUTS if names.count(name) > 1]:
        raise InputError(f"'{path}' has two columns named {twice[0]}")
    first = [names.index(name) for name in INPUTS]
    others = [position for position in range(len(header)) if position not in first]
    folder = os.path.dirname(os.path.abspath(path))

    def jobs() -> Iterator[Job]:
        for line, row in rows:
            if any(row[len(header) :]):
                raise InputError(
                    f"line {line} of '{path}' has {len(row)} cells, but the header has {len(header)}; "
                    "put quotes around a cell that holds the separator"
                )
            row += [""] * (len(header) - len(row))
            given = [row[position] for position in first]
            # Lists that were joined repeat their header.
            if [name.lower() for name in given] == INPUTS:
                continue
            # Files are named in UTF-8, even where the locale cannot spell their names.
            spelled = [os.fsdecode(name.encode()) for name in given]
            places = [name if is_url(name) else place(folder, name) for name in spelled]
            lacks = " and no ".join(role for role, name in zip(INPUTS, given, strict=True) if not name)
            cells = [*map(_native.without_secrets, given), *(row[position] for position in others)]
            yield Job(places[0], places[1], cells, f"line {line} of the list names no {lacks} file" if lacks else None)

    return JobList(INPUTS + [header[position] for position in others], jobs())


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
                if any(cells := [cell.strip() for cell in row]):
                    yield line, cells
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
