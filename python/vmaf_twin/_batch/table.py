"""Writes the table of all the jobs, as CSV and as Parquet."""

import csv
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from .folder import replacing
from .spool import Spool

FILES = ("results.csv", "results.parquet")
_BEFORE_SCORES = ["status", "frames", "ranges"]
_AFTER_SCORES = ["backend", "error", "warnings", "report"]
_ROWS_AT_ONCE = 5000
# What a spreadsheet would run as a formula. A plain number is none.
_FORMULA = re.compile(r"(?![+-]\d+([.,]\d+)?\Z)[=+\-@\t\r]")


def write(folder: Path, columns: list[str], spool: Spool) -> None:
    import pyarrow
    import pyarrow.parquet

    keys = list({key: None for _, _, summary in spool.results() for key in summary.get("scores", {})})
    own = [*_BEFORE_SCORES, *keys, *_AFTER_SCORES]
    # A separator at the end of each line makes a column with no name and no text.
    kept = [at for at, name in enumerate(columns) if name or any(cells[at] for cells, _, _ in spool.results())]
    names = _distinct([columns[at] or f"column_{at + 1}" for at in kept], own) + own
    text, count, number = pyarrow.string(), pyarrow.int64(), pyarrow.float64()
    types = [text] * len(kept) + [text, count, count] + [number] * len(keys) + [text] * len(_AFTER_SCORES)
    schema = pyarrow.schema(list(zip(names, types, strict=True)))
    rows = _rows(spool, kept, keys)
    with (
        replacing(folder / FILES[0]) as csv_path,
        replacing(folder / FILES[1]) as parquet_path,
        open(csv_path, "w", encoding="utf-8", newline="") as csv_file,
        open(parquet_path, "wb") as parquet_file,
        pyarrow.parquet.ParquetWriter(parquet_file, schema) as parquet,
    ):
        plain = csv.writer(csv_file)
        plain.writerow(map(_as_text, names))
        while batch := list(islice(rows, _ROWS_AT_ONCE)):
            plain.writerows(map(_as_text, row) for row in batch)
            parquet.write_table(pyarrow.table(list(map(list, zip(*batch, strict=True))), schema=schema))


def _rows(spool: Spool, kept: list[int], keys: list[str]) -> Iterator[list[Any]]:
    for cells, _, summary in spool.results():
        scores = map(summary.get("scores", {}).get, keys)
        row = [
            *(cells[at] for at in kept),
            *map(summary.get, _BEFORE_SCORES),
            *scores,
            *map(summary.get, _AFTER_SCORES),
        ]
        # A file's name need not be UTF-8.
        yield [cell.encode(errors="backslashreplace").decode() if isinstance(cell, str) else cell for cell in row]


def _distinct(columns: list[str], taken: list[str]) -> list[str]:
    """A carried column gives way to one of ours, and to an earlier one of its name."""
    names: list[str] = []
    for name in columns:
        while name in taken or name in names:
            name = f"input_{name}"
        names.append(name)
    return names


def _as_text(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
