"""Keeps the jobs and their outcomes in a temporary database, so that memory does not grow with the list."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from itertools import groupby, islice
from typing import Any

from .jobs import Job, is_url
from .outcome import FAILED, Outcome

# Each encode of a run has its own decoder and frames in flight.
_MOST_ENCODES = 16


class Spool:
    def __init__(self, jobs: Iterable[Job]) -> None:
        self._db = sqlite3.connect("")
        # Names are stored as JSON, which also holds those that are not UTF-8.
        self._db.executescript("""
            CREATE TABLE jobs (reference, distorted, is_url, cells, fault);
            CREATE TABLE outcomes (reference, distorted, code, summary, PRIMARY KEY (reference, distorted));
        """)
        self._db.executemany(
            "INSERT INTO jobs VALUES (?, ?, ?, ?, ?)",
            (
                (
                    *map(json.dumps, job[:2]),
                    is_url(job.distorted),
                    json.dumps(job.cells),
                    job.fault and json.dumps(job.fault),
                )
                for job in jobs
            ),
        )
        # A URL is paired as a stream, and so would be every file in a run with it.
        self._db.executescript("""
            CREATE TABLE pairs AS SELECT reference, distorted, is_url, min(rowid) AS position
                FROM jobs WHERE fault IS NULL GROUP BY reference, distorted;
            CREATE TABLE turns AS SELECT reference, is_url, distorted FROM pairs
                ORDER BY min(position) OVER (PARTITION BY reference, is_url), position;
        """)
        self.rows, self.pairs = (self._count(f"SELECT count(*) FROM {table}") for table in ("jobs", "pairs"))
        sizes = "SELECT count(*) AS size FROM pairs GROUP BY reference, is_url"
        self.title_count = self._count(f"SELECT total((size + {_MOST_ENCODES - 1}) / {_MOST_ENCODES}) FROM ({sizes})")

    def _count(self, query: str) -> int:
        return int(self._db.execute(query).fetchone()[0])

    def titles(self) -> Iterator[tuple[str, list[str]]]:
        """Each reference with its encodes, in the order of the list. A pair that is listed twice comes once."""
        for (reference, _), rows in groupby(self._db.execute("SELECT * FROM turns"), key=lambda row: row[:2]):
            while encodes := [json.loads(row[2]) for row in islice(rows, _MOST_ENCODES)]:
                yield json.loads(reference), encodes

    def faults(self) -> Iterator[tuple[list[str], str]]:
        for cells, fault in self._db.execute("SELECT cells, fault FROM jobs WHERE fault IS NOT NULL"):
            yield json.loads(cells), json.loads(fault)

    def add(self, reference: str, distorted: str, outcome: Outcome) -> None:
        values = (json.dumps(reference), json.dumps(distorted), outcome.code, json.dumps(outcome.summary))
        self._db.execute("INSERT OR REPLACE INTO outcomes VALUES (?, ?, ?, ?)", values)

    def results(self) -> Iterator[tuple[list[str], int, dict[str, Any]]]:
        """For each row of the list: its cells, its exit code and its summary."""
        query = """SELECT cells, fault, code, summary FROM jobs LEFT JOIN outcomes USING (reference, distorted)
            ORDER BY jobs.rowid"""
        for cells, fault, code, summary in self._db.execute(query):
            if fault:
                yield json.loads(cells), FAILED, {"status": "failed", "error": json.loads(fault)}
            else:
                yield json.loads(cells), code or 0, json.loads(summary) if summary else {"status": "pending"}
