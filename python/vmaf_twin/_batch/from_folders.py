"""Makes the jobs by matching the files of two folders."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from .._errors import InputError
from .jobs import INPUTS, Job, JobList, place

# What often lies beside videos: text, subtitles and sound.
_NOT_VIDEOS = (
    *(".txt", ".md", ".log", ".json", ".jsonl", ".xml", ".csv", ".tsv", ".html", ".pdf", ".md5", ".db", ".ini"),
    *(".parquet", ".srt", ".vtt", ".sub", ".ass", ".ssa", ".ttml", ".scc", ".stl"),
    *(".wav", ".aif", ".aiff", ".flac", ".mp3", ".aac", ".m4a", ".mka", ".ac3", ".eac3", ".ec3", ".opus"),
)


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
        return Job(place(os.getcwd(), cells[0]), place(os.getcwd(), cells[1]), cells, fault)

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


def _videos(folder: Path, left_out: list[Path], below: str = "") -> Iterator[str]:
    """It follows links, but not into a folder that it is already in."""
    here = folder / below
    try:
        paths = sorted(path for path in here.iterdir() if not path.name.startswith("."))
    except OSError as cause:
        raise InputError(f"cannot read the folder '{here}': {cause.strerror}") from None
    left_out = [*left_out, here]
    # The folder's own files come first.
    for path in sorted(paths, key=Path.is_dir):
        name = os.path.join(below, path.name)
        if not path.is_dir():
            if path.suffix.lower() not in _NOT_VIDEOS:
                yield name
        elif os.path.realpath(path) not in map(os.path.realpath, left_out):
            yield from _videos(folder, left_out, name)
