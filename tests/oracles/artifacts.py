"""What FFmpeg's four detectors say of each distorted picture."""

import itertools
import math
import re

import clip
import ffmpeg

pictures = clip.read()
frames = [distorted for _, distorted in pictures.pairs]
depth, options = pictures.depth, pictures.options


def black() -> list[float]:
    tag = "full" if pictures.color.get("range") == "full" else "limited"
    graph = f"setparams=range={tag},blackdetect=pix_th={options.get('black_level', 0.1)}"
    shares = re.findall(r"frame:\d+ picture_black_ratio:(\S+)", ffmpeg.log_of(graph, [frames], depth, level="debug"))
    # Six decimals are enough to recover the count.
    pixels = frames[0][0].size
    return [round(float(share) * pixels) / pixels for share in shares]


def is_frozen(two: tuple[clip.Planes, clip.Planes], noise: float) -> bool:
    """On a longer clip, the filter would compare with the frame at which the freeze began."""
    return "freeze_end" not in ffmpeg.log_of(f"freezedetect=n={noise:.12f}:d=0", [two], depth)


def difference(two: tuple[clip.Planes, clip.Planes]) -> float:
    """The filter does not print it, so this looks for the tolerance at which its answer changes."""
    low, high = 1e-5, 1.0
    while high > low * (1 + 1e-5):
        middle = math.sqrt(low * high)
        low, high = (low, middle) if is_frozen(two, middle) else (middle, high)
    return high


def of_one(frame: clip.Planes) -> list[float]:
    """blockdetect would add up the frames so far, and FFmpeg would dither deep samples to 8 bits."""
    luma = ((frame[0].astype(int) + (1 << depth - 8 >> 1)) >> depth - 8).clip(0, 255).astype("u1")
    log = ffmpeg.log_of("blockdetect,blurdetect,metadata=print", [[[luma]]], 8)
    values = [float(re.findall(rf"lavfi\.{key}=(\S+)", log)[0]) for key in ("block", "blur")]
    return [0 if math.isnan(value) else value for value in values]


steps = list(itertools.pairwise(frames))
blockiness, blur = zip(*map(of_one, frames), strict=True)
figures = {
    "black": black(),
    "freeze": [0.0, *(is_frozen(two, float(options.get("freeze_noise", 0.001))) for two in steps)],
    "blockiness": list(blockiness),
    "blur": list(blur),
}
if "debug" in options:
    figures["freeze_difference"] = [0.0, *map(difference, steps)]
clip.report(figures)
