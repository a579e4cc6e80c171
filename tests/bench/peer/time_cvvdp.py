"""Times ColorVideoVDP's own code on the CPU, with the arguments and the output of src/runner.rs."""

import resource
import sys
import tempfile
import time
from pathlib import Path

UNAVAILABLE = 3
# Enough that filling the temporal filters at the start counts for little.
LEAST_FRAMES = 9

try:
    import pycvvdp
    import torch
    from pycvvdp.video_source_yuv import video_source_yuv_file
except ImportError as cause:
    print(f"{cause}; `pip install cvvdp==0.5.7` gives python3 the peer", file=sys.stderr)
    sys.exit(UNAVAILABLE)


def peak_kib() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def main() -> None:
    _, threads, _, _, reference, distorted, width, height, depth, frames = sys.argv[1:11]
    torch.set_num_threads(int(threads))
    repeats = -(-LEAST_FRAMES // int(frames))
    with tempfile.TemporaryDirectory() as folder, torch.no_grad():
        files = []
        for name, clip in [("distorted", distorted), ("reference", reference)]:
            # Its reader takes the format from the name.
            file = Path(folder, f"{name}_{width}x{height}_{depth}b_420_709_30fps.yuv")
            file.write_bytes(Path(clip).read_bytes() * repeats)
            files.append(str(file))
        metric = pycvvdp.cvvdp(device=torch.device("cpu"), quiet=True)
        before, start = peak_kib(), time.perf_counter()
        metric.predict_video_source(video_source_yuv_file(*files))
        rate = repeats * int(frames) / (time.perf_counter() - start)
    print(rate, peak_kib() - before, 0)


main()
