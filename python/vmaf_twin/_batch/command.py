"""The `vmaf-batch` command."""

import os
import signal
import sqlite3
import sys
from argparse import Namespace
from collections import Counter
from typing import Any

from .._errors import Error, InputError, OptionError
from . import arguments, outcome, table
from .engine import Engine, Local
from .folder import Folder
from .from_csv import from_csv
from .from_folders import from_folders
from .run import Batch
from .spool import Spool
from .stamps import stamp_of_settings

_BAD_FLAGS, _INTERRUPTED = 2, 130


def main() -> int:
    try:
        return _run(*arguments.parse())
    except (Error, OSError, sqlite3.Error) as error:
        _say(f"error: {error}")
        return _BAD_FLAGS if isinstance(error, OptionError) else outcome.of_error(error).code
    except KeyboardInterrupt:
        return _INTERRUPTED


def _say(text: str) -> None:
    print(f"vmaf-batch: {text}", file=sys.stderr)


def _run(args: Namespace, options: dict[str, Any]) -> int:
    settings = stamp_of_settings(options)
    columns, spool = _read_jobs(args)
    folder = Folder(args.out)
    batch = Batch(_engine(args, options), folder, options, settings)
    for cells, fault in spool.faults():
        _say(": ".join(filter(None, [cells[1] or cells[0], fault])))
    # This comes after Ray has set its own handler.
    _interrupt_on_signals(batch)
    batch.run(spool, args.range_frames, args.quiet)
    table.write(args.out, columns, spool)

    counts = Counter((code, summary["status"]) for _, code, summary in spool.results())
    if not args.quiet:
        statuses: Counter[str] = Counter()
        for (_, status), count in counts.items():
            statuses[status] += count
        tally = ", ".join(f"{count} {status}" for status, count in statuses.most_common())
        _say(f"{tally}; {batch.skipped} skipped as done before; the table is {args.out / table.FILES[0]}")
    return _INTERRUPTED if batch.is_interrupted else min((code for code, _ in counts if code), default=0)


def _interrupt_on_signals(batch: Batch) -> None:
    """A `KeyboardInterrupt` could come while a future's lock is held, and its thread would then never end."""

    def interrupt(number: int, _: object) -> None:
        batch.is_interrupted = True
        signal.signal(number, signal.SIG_DFL)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, interrupt)


def _read_jobs(args: Namespace) -> tuple[list[str], Spool]:
    first, *second = args.inputs
    if os.path.realpath(first) in [os.path.realpath(args.out / name) for name in table.FILES]:
        raise InputError(f"the table would replace the list '{first}'; choose another folder for --out")
    listed = from_folders(first, second[0], args.out) if second else from_csv(first, args.encoding)
    spool = Spool(listed.jobs)
    if not spool.rows:
        raise InputError(f"'{first}' has no jobs")
    return listed.columns, spool


def _engine(args: Namespace, options: dict[str, Any]) -> Engine:
    if not args.ray:
        return Local(options, args.jobs)
    try:
        from .cluster import Cluster
    except ModuleNotFoundError as error:
        raise Error(f"--ray needs the extra vmaf-twin[ray]: {error}") from None
    return Cluster(args.ray, options, args.jobs)
