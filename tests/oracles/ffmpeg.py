"""Runs FFmpeg's filters on a clip's pictures."""

import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

import imageio_ffmpeg

import clip


def log_of(
    graph: str, inputs: Sequence[Sequence[clip.Planes]], depth: int, rate: float = 25, level: str = "info"
) -> str:
    """Each input is a list of pictures."""
    first = inputs[0][0]
    height, width = first[0].shape
    name = "gray"
    if len(first) > 1:
        name = "yuv420p" if first[1].shape[0] < height else "yuv422p" if first[1].shape[1] < width else "yuv444p"
    name += f"{depth}le" if depth > 8 else ""
    command = [imageio_ffmpeg.get_ffmpeg_exe(), "-nostdin", "-nostats", "-loglevel", f"repeat+{level}"]
    # Its vector code for squared errors overflows at 16 bits.
    command += ["-cpuflags", "0"] if depth == 16 else []
    with tempfile.TemporaryDirectory() as folder:
        for index, pictures in enumerate(inputs):
            file = Path(folder, f"{index}.yuv")
            file.write_bytes(b"".join(plane.tobytes() for picture in pictures for plane in picture))
            command += f"-f rawvideo -pix_fmt {name} -s {width}x{height} -framerate {rate} -i".split() + [str(file)]
        command += ["-lavfi", graph, "-f", "null", "-"]
        return subprocess.run(command, capture_output=True, text=True, check=True).stderr
