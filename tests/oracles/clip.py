"""Reads the pictures that the parity gate gives an oracle, and prints the oracle's figures."""

import json
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Planes = list[Array]


@dataclass
class Clip:
    pairs: list[tuple[Planes, Planes]]
    depth: int
    # By FFmpeg's names. A missing tag is None.
    color: dict[str, str | None]
    rate: float
    options: dict[str, str]


def read() -> Clip:
    folder = Path(sys.argv[1])
    job = json.loads((folder / "job.json").read_text())
    samples = np.fromfile(folder / "pairs.yuv", "u1" if job["depth"] == 8 else "<u2")
    ends = np.cumsum([rows * columns for rows, columns in job["planes"]])
    pictures = [
        [plane.reshape(shape) for plane, shape in zip(np.split(picture, ends[:-1]), job["planes"], strict=True)]
        for picture in samples.reshape(-1, ends[-1])
    ]
    return Clip(
        pairs=list(zip(pictures[::2], pictures[1::2], strict=True)),
        depth=job["depth"],
        color=job["color"],
        rate=job["rate"][0] / job["rate"][1],
        options=dict(option.split("=") for option in job["options"].split(":") if option),
    )


def report(figures: Mapping[str, Sequence[Any]]) -> None:
    print(json.dumps({key: [float(value) for value in values] for key, values in figures.items()}))
