"""A job, and where its files are."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

INPUTS = ["reference", "distorted"]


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


def place(folder: str, name: str) -> str:
    return str(Path(folder, os.path.expanduser(name)))
